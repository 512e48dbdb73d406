//! The pose in which a skeleton is compared with another.

use glam::{Affine3A, Mat3, Quat, Vec3};

use super::curves::{checked_inverse, decompose};
use super::names::NodeNames;
use crate::model::{Model, Pose};

/// Two joints count as posed alike if their rotations are within this many radians.
const SAME_POSE: f32 = 0.02;

/// A model at rest.
pub struct Rest<'a> {
    pub model: &'a Model,
    pub names: NodeNames,
    pub model_from_nodes: Vec<Affine3A>,
    /// Each node's rotation in model space. It is defined even where a scale is zero.
    pub rotations: Vec<Quat>,
}

impl<'a> Rest<'a> {
    pub fn new(model: &'a Model) -> Self {
        let mut rotations = vec![Quat::IDENTITY; model.nodes.len()];
        for index in model.parents_first() {
            let node = &model.nodes[index];
            let above = node.parent.map_or(Quat::IDENTITY, |parent| rotations[parent]);
            rotations[index] = (above * node.rest.rotation).normalize();
        }
        let model_from_nodes = Pose::rest(model).model_from_nodes(model);
        Self { model, names: NodeNames::new(model), model_from_nodes, rotations }
    }

    /// The model in the bind pose of its largest skin. A file may have been saved in mid-stride, and such a
    /// pose cannot be compared with another rig's.
    pub fn as_bound(model: &'a Model) -> Self {
        let mut rest = Self::new(model);
        for (node, bound_from_saved) in rest.moves_to_bind_pose().into_iter().flatten().enumerate() {
            rest.model_from_nodes[node] = bound_from_saved * rest.model_from_nodes[node];
            rest.rotations[node] = (decompose(bound_from_saved).rotation * rest.rotations[node]).normalize();
        }
        rest
    }

    /// For each node, the model-space transform from the saved pose to the bind pose. `None` if the saved
    /// pose is the bind pose, or if the inverse bind matrices give no plausible pose.
    fn moves_to_bind_pose(&self) -> Option<Vec<Affine3A>> {
        let model = self.model;
        let order = self.model.parents_first();
        let mut model_from_meshes = vec![None; model.nodes.len()];
        let skin = (0..model.skins.len()).max_by_key(|&skin| model.skins[skin].joints.len())?;
        for joint in &model.skins[skin].joints {
            model_from_meshes[joint.node] = Some(self.model_from_nodes[joint.node] * joint.joint_from_mesh);
        }
        // The joint that carries most others. Foot controls lie beside it, at any angle.
        let mut joints_within: Vec<usize> = model_from_meshes.iter().map(|it| it.is_some().into()).collect();
        for &node in order.iter().rev() {
            model.nodes[node].parent.inspect(|&parent| joints_within[parent] += joints_within[node]);
        }
        let joints = order.iter().rev().filter_map(|&node| Some((node, model_from_meshes[node]?)));
        let (top, at_top) = joints.max_by_key(|joint| joints_within[joint.0])?;
        let top_rotation = decompose(at_top).rotation;
        if model_from_meshes
            .iter()
            .flatten()
            .all(|&other| decompose(other).rotation.angle_between(top_rotation) < SAME_POSE)
        {
            return None;
        }

        // The top joint may lean in the saved pose too. Meshes are modelled along the axes, so snap its
        // rotation to them.
        let lean = Affine3A::from_quat(along_axes(top_rotation) * top_rotation.inverse());
        let pivot = self.position(top);
        let mut model_from_mesh =
            Affine3A::from_translation(pivot) * lean * Affine3A::from_translation(-pivot) * at_top;
        // It may be crouched or in the air as well. Meshes are modelled on the ground, where their node is.
        let ground = model
            .mesh_nodes()
            .find(|(_, node, _)| node.skin == Some(skin))
            .map(|(node, ..)| self.position(node).y);
        let (low, high) = self.span(model.skins[skin].joints.iter().map(|joint| joint.node));
        if let Some(ground) =
            ground.filter(|ground| (ground - model_from_mesh.translation.y).abs() < 0.25 * (high - low))
        {
            model_from_mesh.translation.y = ground;
        }
        let mut moves = vec![Affine3A::IDENTITY; model.nodes.len()];
        let mut stretched = 0;
        for node in order {
            let parent = model.nodes[node].parent;
            let inherited = parent.map_or(Affine3A::IDENTITY, |parent| moves[parent]);
            let own = model_from_meshes[node].and_then(checked_inverse);
            moves[node] = own.map_or(inherited, |mesh_from_model| model_from_mesh * mesh_from_model);
            if let Some(parent) = parent.filter(|_| node != top) {
                let here = self.position(node);
                let above = self.position(parent);
                let bound = moves[node].transform_point3(here).distance(inherited.transform_point3(above));
                stretched += usize::from((bound - here.distance(above)).abs() > 0.1 * here.distance(above));
            }
        }
        // Inverse bind matrices need not describe a pose at all. Changed bone lengths are the sign that they
        // do not.
        (stretched * 4 <= model_from_meshes.iter().flatten().count()).then_some(moves)
    }

    pub fn position(&self, node: usize) -> Vec3 {
        self.model_from_nodes[node].translation.into()
    }

    pub fn scale(&self, node: usize) -> f32 {
        self.model_from_nodes[node].matrix3.determinant().abs().cbrt()
    }

    /// The heights of the ground and of the highest of `nodes`. The ground is at the origin, unless one of
    /// `nodes` is lower.
    pub fn span(&self, nodes: impl Iterator<Item = usize>) -> (f32, f32) {
        nodes.map(|node| self.position(node).y).fold((0.0, 0.0), |(low, high), y| (y.min(low), y.max(high)))
    }
}

/// The axis-aligned rotation near `rotation`, or `rotation` itself if none is near.
pub fn along_axes(rotation: Quat) -> Quat {
    let snap =
        |axis: Vec3| (rotation * axis).map(|cosine| if cosine.abs() > 0.8 { cosine.signum() } else { 0.0 });
    let x = snap(Vec3::X);
    let y = snap(Vec3::Y);
    if x == Vec3::ZERO || y == Vec3::ZERO {
        rotation
    } else {
        Quat::from_mat3(&Mat3::from_cols(x, y, x.cross(y)))
    }
}
