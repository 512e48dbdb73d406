//! What a rig's hierarchy, names and vertices say about each of its nodes.

use glam::Vec3;

use super::vocabulary::Name;
use super::{pair, trunk_axis};
use crate::assets::assemble::names::Role;
use crate::assets::assemble::rest::Rest;
use crate::model::{Bone, Humanoid, Model, Side};

/// The vertices that follow a node more than any other.
#[derive(Clone, Copy, Default)]
pub struct Load {
    pub count: usize,
    /// Of their positions, in the node's space.
    sum: Vec3,
}

/// One for each node. A rigid mesh counts for its parent.
pub fn vertex_loads(model: &Model) -> Vec<Load> {
    let mut loads = vec![Load::default(); model.nodes.len()];
    for (index, node, mesh) in model.mesh_nodes() {
        let rigid = node.parent.map_or((index, Default::default()), |parent| (parent, node.rest.to_affine()));
        for primitive in &mesh.primitives {
            for (vertex, &position) in primitive.positions.iter().enumerate() {
                let skinned = node.skin.zip(primitive.influences.get(vertex)).map(|(skin, influences)| {
                    let joint = model.skins[skin].joints[usize::from(influences.joints[0])];
                    (joint.node, joint.joint_from_mesh)
                });
                let (carrier, carrier_from_mesh) = skinned.unwrap_or(rigid);
                loads[carrier].count += 1;
                loads[carrier].sum += carrier_from_mesh.transform_point3(position);
            }
        }
    }
    loads
}

pub struct Anatomy<'a> {
    pub rest: &'a Rest<'a>,
    pub names: Vec<Name>,
    /// Without the meshes that only hang on the skeleton.
    pub children: Vec<Vec<usize>>,
    pub depths: Vec<usize>,
    pub loads: Vec<Load>,
    /// Whether the node or a descendant has a load. True for all nodes of a file without meshes.
    pub carries: Vec<bool>,
    /// The length of the longest chain of bones below the node.
    reaches: Vec<f32>,
    pub has_meshes: bool,
}

impl<'a> Anatomy<'a> {
    pub fn new(rest: &'a Rest<'a>) -> Self {
        let model = rest.model;
        let order = model.parents_first();
        let loads = vertex_loads(model);
        let has_meshes = loads.iter().any(|load| load.count > 0);
        let mut children = model.children();
        let is_only_a_mesh = |&node: &usize| model.nodes[node].name.is_empty() && children[node].is_empty();
        let is_bone =
            |node: usize| rest.names.roles[node] != Role::Mesh || !children[node].iter().all(is_only_a_mesh);
        let is_bone: Vec<bool> = (0..order.len()).map(is_bone).collect();
        children.iter_mut().for_each(|children| children.retain(|&child| is_bone[child]));

        let mut depths = vec![0; order.len()];
        for &node in &order {
            depths[node] = model.nodes[node].parent.map_or(0, |parent| depths[parent] + 1);
        }
        let mut carries: Vec<bool> = loads.iter().map(|load| load.count > 0 || !has_meshes).collect();
        let mut reaches = vec![0.0f32; order.len()];
        for &node in order.iter().rev() {
            let Some(parent) = model.nodes[node].parent else { continue };
            carries[parent] |= carries[node];
            if is_bone[node] {
                let length = rest.position(node).distance(rest.position(parent));
                reaches[parent] = reaches[parent].max(reaches[node] + length);
            }
        }
        let names = model
            .nodes
            .iter()
            .zip(is_bone)
            .map(|(node, is_bone)| Name::parse(if is_bone { &node.name } else { "" }));
        Self { rest, names: names.collect(), children, depths, loads, carries, reaches, has_meshes }
    }

    pub fn position(&self, node: usize) -> Vec3 {
        self.rest.position(node)
    }

    pub fn distance(&self, from: usize, to: usize) -> f32 {
        self.position(from).distance(self.position(to))
    }

    /// The length of the longest chain from the parent of `node` through `node`.
    pub fn reach(&self, node: usize) -> f32 {
        self.reaches[node]
            + self.rest.model.nodes[node].parent.map_or(0.0, |parent| self.distance(parent, node))
    }

    /// The child in which a limb goes on.
    pub fn main_child(&self, node: usize) -> Option<usize> {
        let children = self.children[node].iter().copied().filter(|&child| !self.names[child].is_control);
        children.max_by(|&a, &b| {
            self.carries[a].cmp(&self.carries[b]).then(self.reach(a).total_cmp(&self.reach(b)))
        })
    }

    /// Whether both feet point behind the body, as they do if its left and right have been mixed up.
    pub fn has_feet_backwards(&self, humanoid: &Humanoid) -> bool {
        let position = |node| self.position(node);
        let [hips, shoulders] = trunk_axis(humanoid, position);
        let [left, right] = pair(humanoid, Bone::UpperLeg, position);
        let up = (shoulders - hips).normalize_or_zero();
        let ahead = (left - right).cross(up).normalize_or_zero();
        let pointing_ahead = Side::BOTH.into_iter().filter_map(|side| {
            let (knee, foot) = (humanoid.get(Bone::LowerLeg(side))?, humanoid.get(Bone::Foot(side))?);
            let load = self.loads[foot];
            let to_toes = match humanoid.get(Bone::Toes(side)) {
                Some(toes) => position(toes) - position(foot),
                None => {
                    self.rest.model_from_nodes[foot].transform_vector3(load.sum / load.count.max(1) as f32)
                }
            };
            let is_standing = (position(knee) - position(foot)).normalize_or_zero().dot(up) > 0.8;
            is_standing.then(|| to_toes.normalize_or_zero().dot(ahead))
        });
        // In mid-stride only one foot stands.
        pointing_ahead.reduce(f32::max).is_some_and(|most| most < -0.3)
    }
}
