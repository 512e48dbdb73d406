//! Seeded random models that use every feature of a model file: any node order, non-uniform scale, several
//! skins, rigid meshes, sparse morphs, and tracks of every kind, each with its own key times.

use glam::{Quat, Vec3, Vec4};

use crate::model::*;
use crate::random::Random;

pub fn random_model(seed: u64) -> Model {
    let mut random = Random::new(seed);
    let mut model = Model { nodes: nodes(&mut random), ..Model::default() };
    let count = model.nodes.len();
    for number in 0..1 + random.below(3) {
        let node = (random.below(count / 3) * 3 + number) % count;
        // The first mesh is skinned, and the others may be rigid.
        let skin = (number == 0 || random.unit() < 0.5).then(|| skin(&mut random, &model));
        let mesh = mesh(&mut random, skin.as_ref().map_or(0, |skin| skin.joints.len()));
        let node = &mut model.nodes[node];
        node.weights = mesh.target_names.iter().map(|_| random.below(2) as f32 * 0.25).collect();
        node.mesh = Some(model.meshes.len());
        node.skin = skin.is_some().then_some(model.skins.len());
        model.meshes.push(mesh);
        model.skins.extend(skin);
    }
    model.clips = (0..3).map(|number| clip(&mut random, &model, number)).collect();
    model.validate().expect("random models are valid");
    model
}

/// The same, except that every scale is constant and uniform, and that all meshes end up at one scale.
pub fn random_rigid_model(seed: u64) -> Model {
    let mut model = random_model(seed);
    model.nodes.iter_mut().for_each(|node| node.rest.scale = Vec3::splat(node.rest.scale.x));
    model.clips.iter_mut().for_each(|clip| clip.tracks.retain(|track| track.property != Property::Scale));
    let mut random = Random::new(seed);
    let model_from_nodes = Pose::rest(&model).model_from_nodes(&model);
    let scale = Vec3::splat([1.0, 0.7, 1.6][seed as usize % 3]);
    for skin in &mut model.skins {
        let bind_shape =
            Transform { translation: point(&mut random, 0.2), rotation: rotation(&mut random), scale };
        for joint in &mut skin.joints {
            joint.joint_from_mesh = model_from_nodes[joint.node].inverse() * bind_shape.to_affine();
        }
    }
    // A mesh without a skin would have the scale of its node.
    for node in model.nodes.iter_mut().filter(|node| node.skin.is_none()) {
        node.mesh = None;
        node.weights.clear();
    }
    for clip in &mut model.clips {
        clip.tracks
            .retain(|track| track.property != Property::Weights || model.nodes[track.node].mesh.is_some());
    }
    model.validate().expect("random models are valid");
    model
}

fn point(random: &mut Random, half_side: f32) -> Vec3 {
    Vec3::from([(); 3].map(|()| random.between(-half_side, half_side)))
}

fn rotation(random: &mut Random) -> Quat {
    // Files hold quaternions of either sign.
    Quat::from_scaled_axis(point(random, 1.5)) * if random.unit() < 0.5 { 1.0 } else { -1.0 }
}

fn nodes(random: &mut Random) -> Vec<Node> {
    let count = 3 + random.below(40);
    let mut order: Vec<usize> = (0..count).collect();
    order.sort_by_cached_key(|_| random.bits());
    let mut nodes = vec![Node::default(); count];
    for (rank, &index) in order.iter().enumerate() {
        let scale = if random.unit() < 0.2 { Vec3::ONE + point(random, 0.3) } else { Vec3::ONE };
        nodes[index] = Node {
            name: format!("node {index}"),
            parent: (rank > 0 && random.unit() < 0.95).then(|| order[rank - 1 - random.below(rank.min(6))]),
            rest: Transform { translation: point(random, 0.3), rotation: rotation(random), scale },
            ..Node::default()
        };
    }
    nodes
}

fn skin(random: &mut Random, model: &Model) -> Skin {
    let model_from_nodes = Pose::rest(model).model_from_nodes(model);
    let scale = Vec3::splat(if model.nodes.len().is_multiple_of(3) { 0.7 } else { 1.0 });
    let bind_shape = Transform { translation: point(random, 0.2), rotation: rotation(random), scale };
    let nodes = (0..model.nodes.len()).filter(|&node| node == 0 || random.unit() < 0.7);
    let joint =
        |node| Joint { node, joint_from_mesh: model_from_nodes[node].inverse() * bind_shape.to_affine() };
    Skin { name: String::new(), joints: nodes.map(joint).collect() }
}

fn mesh(random: &mut Random, joints: usize) -> Mesh {
    const VERTICES: u32 = 60;
    let mut primitive = Primitive { indices: (0..VERTICES).collect(), ..Primitive::default() };
    for _ in 0..VERTICES {
        primitive.positions.push(point(random, 1.0));
        primitive.normals.push(point(random, 1.0).normalize());
        let pairs =
            (0..1 + random.below(8)).map(|_| (random.below(joints) as u16, random.between(0.05, 1.0)));
        primitive.influences.extend(Influences::from_pairs(pairs).filter(|_| joints > 0));
    }
    let targets = [0, 3, 40][random.below(3)];
    for _ in 0..targets {
        let moved: Vec<u32> = (0..VERTICES).filter(|_| random.unit() < 0.3).collect();
        let delta = |vertex| Delta {
            vertex,
            position: point(random, 0.05),
            normal: point(random, 0.05),
            tangent: Vec3::ZERO,
        };
        primitive.targets.push(moved.into_iter().map(delta).collect());
    }
    let target_names = (0..targets).map(|target| format!("shape {target}")).collect();
    Mesh { primitives: vec![primitive], target_names, ..Mesh::default() }
}

fn clip(random: &mut Random, model: &Model, number: usize) -> Clip {
    let duration = random.between(0.5, 2.0);
    let mut tracks = Vec::new();
    for (index, node) in model.nodes.iter().enumerate() {
        let chances = [
            (Property::Rotation, 0.7),
            (Property::Translation, 0.2),
            (Property::Scale, 0.1),
            (Property::Weights, if node.weights.is_empty() { 0.0 } else { 0.7 }),
        ];
        for (property, chance) in chances {
            if random.unit() < chance {
                tracks.push(track(random, index, node, property, duration));
            }
        }
    }
    Clip { name: format!("clip {number}"), duration, tracks }
}

fn track(random: &mut Random, index: usize, node: &Node, property: Property, duration: f32) -> Track {
    let interpolation =
        [Interpolation::Step, Interpolation::Linear, Interpolation::CubicSpline][random.below(3)];
    let keys = 1 + random.below(4);
    let times =
        (0..keys).map(|key| (key as f32 + random.between(0.0, 0.7)) / keys as f32 * duration).collect();
    let mut values = Vec::new();
    for _ in 0..keys {
        let value: Vec<f32> = match property {
            Property::Translation => point(random, 0.3).to_array().into(),
            Property::Scale => (Vec3::ONE + point(random, 0.3)).to_array().into(),
            // A spline between opposite signs would pass near zero, where it has no direction.
            Property::Rotation if interpolation == Interpolation::CubicSpline => {
                Vec4::from(Quat::from_scaled_axis(point(random, 0.8))).to_array().into()
            }
            Property::Rotation => rotation(random).to_array().into(),
            Property::Weights | Property::Visibility => {
                let weight = |_| if random.unit() < 0.5 { 0.0 } else { random.between(-0.5, 1.5) };
                node.weights.iter().map(weight).collect()
            }
        };
        let tangents = if interpolation == Interpolation::CubicSpline { value.len() } else { 0 };
        values.extend((0..tangents).map(|_| random.between(-0.3, 0.3)));
        values.extend(value);
        values.extend((0..tangents).map(|_| random.between(-0.3, 0.3)));
    }
    Track { node: index, property, interpolation, times, values }
}
