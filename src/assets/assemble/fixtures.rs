//! Small models for tests.

use glam::{Affine3A, Quat, Vec3, vec3};

use super::curves::decompose;
use super::find_bone;
use crate::model::{
    Clip, Delta, Image, Influences, Joint, Mesh, Model, Node, Pose, PosedPrimitive, Primitive, Property,
    Skin, Track, Transform,
};

pub const TIMES: [f32; 5] = [0.0, 0.21, 0.5, 0.83, 1.0];

/// A two-legged rig under a node `Armature`, with a mesh `body` that has a triangle on each bone.
#[derive(Clone, Copy)]
pub struct Biped {
    pub size: f32,
    /// The length of the forearms and upper arms, before scaling by `size`.
    pub arm: f32,
    /// Radians from a T pose down towards an A pose.
    pub arm_drop: f32,
    /// Rotates each bone's axes by a different multiple of this angle. At zero, the bones have the model's
    /// axes.
    pub axes: f32,
    pub armature: Transform,
    pub prefix: &'static str,
}

pub const BIPED: Biped =
    Biped { size: 1.0, arm: 0.3, arm_drop: 0.0, axes: 0.0, armature: Transform::IDENTITY, prefix: "" };

impl Biped {
    /// Each bone's name, parent node and position in model space.
    fn bones(self) -> Vec<(String, usize, Vec3)> {
        let trunk = [("hips", 0, 1.0), ("spine", 1, 1.3), ("head", 2, 1.6)];
        let mut bones = trunk.map(|(name, parent, y)| (name.to_owned(), parent, Vec3::Y * y)).to_vec();
        for (side, x) in [("l", 1.0), ("r", -1.0)] {
            let along = vec3(x * self.arm_drop.cos(), -self.arm_drop.sin(), 0.0) * self.arm;
            let shoulder = vec3(0.2 * x, 1.4, 0.0);
            let first = bones.len() + 1;
            let limbs = [
                ("arm", 2, shoulder),
                ("forearm", first, shoulder + along),
                ("hand", first + 1, shoulder + 2.0 * along),
                ("leg", 1, vec3(0.1 * x, 0.9, 0.0)),
                ("shin", first + 3, vec3(0.1 * x, 0.5, 0.0)),
                ("foot", first + 4, vec3(0.1 * x, 0.1, 0.0)),
                ("toe", first + 5, vec3(0.1 * x, 0.02, 0.15)),
            ];
            bones.extend(limbs.map(|(name, parent, place)| (format!("{name}.{side}"), parent, place)));
        }
        bones
    }

    pub fn build(self) -> Model {
        let mut nodes = vec![Node { name: "Armature".into(), rest: self.armature, ..Default::default() }];
        let mut model_from_nodes = vec![self.armature.to_affine()];
        let mut joints = Vec::new();
        let mut primitive = Primitive::default();
        for (name, parent, place) in self.bones() {
            let node = nodes.len();
            let place = place * self.size;
            let axes =
                Quat::from_axis_angle(vec3(1.0, 2.0, node as f32).normalize(), self.axes * node as f32);
            let model_from_joint =
                Affine3A::from_scale_rotation_translation(self.armature.scale, axes, place);
            let rest = decompose(model_from_nodes[parent].inverse() * model_from_joint);
            nodes.push(Node {
                name: format!("{}{name}", self.prefix),
                parent: Some(parent),
                rest,
                ..Default::default()
            });
            model_from_nodes.push(model_from_joint);
            joints.push(Joint { node, joint_from_mesh: model_from_joint.inverse() });

            let pairs = [(node as u16 - 1, 0.7), (parent.max(1) as u16 - 1, 0.3)];
            for axis in Vec3::AXES {
                primitive.indices.push(primitive.positions.len() as u32);
                primitive.positions.push(place + axis * 0.05 * self.size);
                primitive.normals.push((axis + Vec3::ONE).normalize());
                primitive.influences.extend(Influences::from_pairs(pairs));
            }
        }
        nodes.push(Node { name: "body".into(), mesh: Some(0), skin: Some(0), ..Default::default() });
        let meshes = vec![Mesh { primitives: vec![primitive], ..Default::default() }];
        Model { nodes, meshes, skins: vec![Skin { joints, ..Default::default() }], ..Default::default() }
    }

    /// The model with a one-second clip in which every bone rotates and the hips translate. The motion is the
    /// same in model space for any `axes`.
    pub fn dancing(self) -> Model {
        let mut model = self.build();
        let at_rest = Pose::rest(&model).model_from_nodes(&model);
        let mut tracks = Vec::new();
        for node in model.skins[0].joints.iter().map(|joint| joint.node) {
            let axis =
                decompose(at_rest[node]).rotation.inverse() * vec3(node as f32 - 6.0, 3.0, 4.0).normalize();
            let keys = [0.1, 0.6, -0.4]
                .map(|angle| model.nodes[node].rest.rotation * Quat::from_axis_angle(axis, angle));
            tracks.push(rotations(node, &[0.0, 0.4, 1.0], &keys));
        }
        let hips = [vec3(0.0, 0.9, 0.0), vec3(0.3, 1.1, 2.0)]
            .map(|it| at_rest[0].inverse().transform_point3(it * self.size));
        tracks.push(translations(1, &[0.0, 1.0], &hips));
        model.clips.push(Clip { name: "dance".into(), duration: 1.0, tracks });
        model
    }
}

pub fn rotations(node: usize, times: &[f32], keys: &[Quat]) -> Track {
    Track::linear(
        node,
        Property::Rotation,
        times.to_vec(),
        keys.iter().flat_map(|key| key.to_array()).collect(),
    )
}

pub fn translations(node: usize, times: &[f32], keys: &[Vec3]) -> Track {
    Track::linear(
        node,
        Property::Translation,
        times.to_vec(),
        keys.iter().flat_map(|key| key.to_array()).collect(),
    )
}

pub fn weights(node: usize, times: &[f32], values: &[f32]) -> Track {
    Track::linear(node, Property::Weights, times.to_vec(), values.to_vec())
}

pub fn bone(model: &Model, name: &str) -> usize {
    find_bone(model, name).unwrap()
}

pub fn triangle() -> Primitive {
    let positions = vec![vec3(0.1, 0.0, 0.0), vec3(0.0, 0.2, 0.0), vec3(0.0, 0.0, 0.3)];
    let normal = (positions[1] - positions[0]).cross(positions[2] - positions[0]).normalize();
    Primitive { positions, normals: vec![normal; 3], indices: vec![0, 1, 2], ..Default::default() }
}

/// Adds a rigid mesh, and returns its node.
pub fn add_prop(
    model: &mut Model,
    name: &str,
    parent: Option<usize>,
    rest: Transform,
    primitive: Primitive,
) -> usize {
    model.nodes.push(Node {
        name: name.into(),
        parent,
        rest,
        mesh: Some(model.meshes.len()),
        ..Default::default()
    });
    model.meshes.push(Mesh { primitives: vec![primitive], ..Default::default() });
    model.nodes.len() - 1
}

/// Gives the mesh of `node` a morph target that changes the position and the normal of one vertex.
pub fn add_target(model: &mut Model, node: usize, name: &str, vertex: u32, default: f32) {
    let mesh = &mut model.meshes[model.nodes[node].mesh.unwrap()];
    mesh.target_names.push(name.into());
    let delta =
        Delta { vertex, position: vec3(0.1, 0.2, 0.3), normal: vec3(0.3, -0.2, 0.0), ..Default::default() };
    mesh.primitives.iter_mut().for_each(|primitive| primitive.targets.push(vec![delta]));
    model.nodes[node].weights.push(default);
}

pub fn askew() -> Transform {
    Transform {
        translation: vec3(0.1, 0.2, -0.3),
        rotation: Quat::from_rotation_x(0.7),
        scale: vec3(1.5, 0.5, 1.0),
    }
}

pub fn image(width: u32, height: u32, pixel: impl Fn(u32, u32) -> [u8; 4]) -> Image {
    let pixels = (0..width * height).map(|index| pixel(index % width, index / width)).collect();
    Image { name: "image".into(), width, height, pixels }
}

/// An opaque image that differs for each `seed`, and in which no two neighbouring pixels are equal.
pub fn noise(width: u32, height: u32, seed: u32) -> Image {
    image(width, height, |x, y| {
        let mixed = (x * 7919 + y * 104_729 + seed * 31 + 1).wrapping_mul(0x9E37_79B9);
        let [_, r, g, b] = (mixed ^ mixed >> 15).wrapping_mul(0x85EB_CA6B).to_le_bytes();
        [r, g, b, 255]
    })
}

/// What a valid `model` shows at `time` of its first clip.
pub fn posed(model: &Model, time: f32) -> Vec<PosedPrimitive> {
    model.validate().unwrap();
    Pose::sample(model, &model.clips[0], time).deform(model)
}

pub fn model_from_nodes(model: &Model, time: f32) -> Vec<Affine3A> {
    Pose::sample(model, &model.clips[0], time).model_from_nodes(model)
}

#[track_caller]
pub fn assert_near(found: Vec3, expected: Vec3) {
    assert!(found.distance(expected) < 1e-4, "found {found}, expected {expected}");
}

/// Asserts that the positions and normals are the same and in the same order, however they are divided into
/// primitives.
#[track_caller]
pub fn assert_same_vertices(found: &[PosedPrimitive], expected: &[PosedPrimitive]) {
    let [found, expected] = [found, expected].map(|posed| {
        let positions = posed.iter().flat_map(|it| &it.positions);
        let normals = posed.iter().flat_map(|it| &it.normals);
        positions.chain(normals).copied().collect::<Vec<_>>()
    });
    assert!(!found.is_empty() && found.len() == expected.len(), "{} against {}", found.len(), expected.len());
    for (found, expected) in found.into_iter().zip(expected) {
        assert_near(found, expected);
    }
}
