//! The plain evaluator. It defines the correct pose, and is written for reading and not for speed.

use glam::{Affine3A, Mat3A, Vec3, Vec3A};

use super::{Clip, Model, Primitive, Property, Transform, blend_joints, smooth_normals};

/// The local transform and morph weights of every node of a model.
#[derive(Clone, Debug, PartialEq)]
pub struct Pose {
    pub parent_from_nodes: Vec<Transform>,
    pub weights: Vec<Vec<f32>>,
}

/// The vertices of one primitive in model space, in the file's order.
#[derive(Clone, Debug)]
pub struct PosedPrimitive {
    pub node: usize,
    pub primitive: usize,
    pub positions: Vec<Vec3>,
    pub normals: Vec<Vec3>,
}

impl Pose {
    /// At `(clip, seconds)`, or at rest.
    pub fn at(model: &Model, clip_and_time: Option<(usize, f32)>) -> Self {
        clip_and_time
            .map_or_else(|| Self::rest(model), |(clip, time)| Self::sample(model, &model.clips[clip], time))
    }

    pub fn rest(model: &Model) -> Self {
        Self {
            parent_from_nodes: model.nodes.iter().map(|node| node.rest).collect(),
            weights: model.nodes.iter().map(|node| node.weights.clone()).collect(),
        }
    }

    /// The rest pose, with whatever `clip` drives taken at `time`.
    pub fn sample(model: &Model, clip: &Clip, time: f32) -> Self {
        let mut pose = Self::rest(model);
        for track in &clip.tracks {
            let local = &mut pose.parent_from_nodes[track.node];
            match track.property {
                Property::Translation => local.translation = track.sample_vec3(time),
                Property::Rotation => local.rotation = track.sample_rotation(time),
                Property::Scale => local.scale = track.sample_vec3(time),
                Property::Weights => track.sample(time, &mut pose.weights[track.node]),
                Property::Visibility => {}
            }
        }
        pose
    }

    pub fn model_from_nodes(&self, model: &Model) -> Vec<Affine3A> {
        let mut model_from_nodes = vec![Affine3A::IDENTITY; model.nodes.len()];
        for node in model.parents_first() {
            let model_from_parent =
                model.nodes[node].parent.map_or(Affine3A::IDENTITY, |parent| model_from_nodes[parent]);
            model_from_nodes[node] = model_from_parent * self.parent_from_nodes[node].to_affine();
        }
        model_from_nodes
    }

    /// Every primitive that the model shows, morphed and then skinned.
    pub fn deform(&self, model: &Model) -> Vec<PosedPrimitive> {
        let model_from_nodes = self.model_from_nodes(model);
        let mut posed = Vec::new();
        for (index, node, mesh) in model.mesh_nodes() {
            for (number, primitive) in mesh.primitives.iter().enumerate() {
                let (mut positions, mut normals) = morph(primitive, &self.weights[index]);
                for (vertex, (position, normal)) in positions.iter_mut().zip(&mut normals).enumerate() {
                    let mut model_from_mesh = model_from_nodes[index];
                    if let (Some(skin), Some(influences)) = (node.skin, primitive.influences.get(vertex)) {
                        let matrices = influences.iter().map(|(joint, weight)| {
                            let joint = model.skins[skin].joints[joint];
                            (model_from_nodes[joint.node] * joint.joint_from_mesh, weight)
                        });
                        model_from_mesh = blend_joints(matrices, influences.dual_share);
                    }
                    *position = model_from_mesh.transform_point3(*position);
                    *normal = transform_normal(model_from_mesh.matrix3, *normal);
                }
                posed.push(PosedPrimitive { node: index, primitive: number, positions, normals });
            }
        }
        posed
    }
}

fn morph(primitive: &Primitive, weights: &[f32]) -> (Vec<Vec3>, Vec<Vec3>) {
    let mut positions = primitive.positions.clone();
    let mut normals = primitive.normals.clone();
    for (deltas, &weight) in primitive.targets.iter().zip(weights) {
        for delta in deltas {
            positions[delta.vertex as usize] += delta.position * weight;
            if let Some(normal) = normals.get_mut(delta.vertex as usize) {
                *normal += delta.normal * weight;
            }
        }
    }
    if normals.is_empty() {
        normals = smooth_normals(&positions, &primitive.indices);
    }
    (positions, normals)
}

/// Transforms and normalises a normal. The result is correct under non-uniform scale, points outward under a
/// mirror, and is finite even if `matrix` is singular.
pub fn transform_normal(matrix: Mat3A, normal: Vec3) -> Vec3 {
    let Mat3A { x_axis: x, y_axis: y, z_axis: z } = matrix;
    let cofactors = Mat3A::from_cols(y.cross(z), z.cross(x), x.cross(y));
    let outward = if matrix.determinant() < 0.0 { -1.0 } else { 1.0 };
    (cofactors * Vec3A::from(normal) * outward).normalize_or(Vec3A::Y).into()
}
