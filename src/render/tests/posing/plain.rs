//! The pose of a character of the test's scene, from its model's own nodes and curves.

use glam::{Affine3A, Quat, Vec3};

use crate::animation::{Goal, PoseRequest, Sample};
use crate::assets::assemble::fixtures::bone;
use crate::model::{Model, Pose};

/// The kind of character that [`pose`] knows.
pub const CITIZEN: &str = r#"
    [characters.citizen]
    model = "0.glb"
    layers.wave = { clip = "Wave", joints = "LeftShoulder", morphs = ["frown"], weight = 0 }
    layers.sway = { clip = "Talk", additive = true, weight = 0 }
    layers.chatter = { clip = "Chatter", additive = true, weight = 0 }
    look_at = { joints = { Neck = 0.4, Head = 1.0 }, limit = 50 }
    ik.leg = { joints = ["RightUpperLeg", "RightLowerLeg", "RightFoot"], bend = [0, 0, 1] }
    ik.arm = { joints = ["LeftUpperArm", "LeftLowerArm", "LeftHand"], bend = [0, 0, -1] }
    states.walk = { play = { Walk = 0.7, Run = 0.3 }, transitions = [{ to = "cheer", after = [0.1, 0.6], fade = 0.5 }] }
    states.cheer = { play = "Cheer", transitions = [{ to = "walk", after = [0.1, 0.6], fade = 0.5 }] }
"#;
/// The one morph that its crowds override, and the weight that they give it.
pub const HELD_MORPH: (&str, f32) = ("heavy", 0.6);
const LIMBS: [([&str; 3], Vec3); 2] = [
    (["RightUpperLeg", "RightLowerLeg", "RightFoot"], Vec3::Z),
    (["LeftUpperArm", "LeftLowerArm", "LeftHand"], Vec3::NEG_Z),
];

pub fn pose(model: &Model, request: &PoseRequest) -> Pose {
    let sampled = |sample: &Sample| match model.clips.get(sample.index) {
        Some(clip) => (Pose::sample(model, clip, sample.seconds), sample.weight),
        None => (Pose::rest(model), sample.weight),
    };
    let mut pose = Pose::blend(&request.clips.iter().map(sampled).collect::<Vec<_>>());
    for layer in &request.layers {
        let name = ["Wave", "Talk", "Chatter"][layer.index];
        let clip = model.clips.iter().find(|clip| clip.name == name).unwrap();
        let now = Pose::sample(model, clip, layer.seconds);
        if name == "Wave" {
            override_arm_and_frown(model, &mut pose, &now, layer.weight);
        } else {
            add(&mut pose, &Pose::sample(model, clip, 0.0), &now, layer.weight);
        }
    }
    if !request.morphs.is_empty() {
        targets(model, HELD_MORPH.0).for_each(|(node, target)| pose.weights[node][target] = HELD_MORPH.1);
    }
    if request.look.weight > 0.0 {
        look_at(model, &mut pose, bone(model, "Neck"), 0.4, request.look);
        look_at(model, &mut pose, bone(model, "Head"), 1.0, request.look);
    }
    for ((names, bend), goal) in LIMBS.into_iter().zip(request.limbs).filter(|(_, goal)| goal.weight > 0.0) {
        reach(model, &mut pose, names.map(|name| bone(model, name)), bend, goal);
    }
    pose
}

/// Each `(node, target)` of that name.
fn targets<'a>(model: &'a Model, name: &'a str) -> impl Iterator<Item = (usize, usize)> + 'a {
    model.nodes.iter().enumerate().filter_map(move |(index, node)| {
        Some((index, model.meshes[node.mesh?].target_names.iter().position(|other| other == name)?))
    })
}

fn override_arm_and_frown(model: &Model, pose: &mut Pose, layer: &Pose, weight: f32) {
    let shoulder = bone(model, "LeftShoulder");
    let is_in_arm = |node| node == shoulder || model.ancestors(node).any(|above| above == shoulder);
    pose.mix(layer, |node| if is_in_arm(node) { weight } else { 0.0 });
    for (node, target) in targets(model, "frown") {
        pose.weights[node][target] += (layer.weights[node][target] - pose.weights[node][target]) * weight;
    }
}

fn add(pose: &mut Pose, first: &Pose, now: &Pose, weight: f32) {
    for (node, local) in pose.parent_from_nodes.iter_mut().enumerate() {
        let from = first.parent_from_nodes[node];
        let to = now.parent_from_nodes[node];
        local.rotation *= Quat::IDENTITY.lerp(from.rotation.inverse() * to.rotation, weight);
        local.translation += (to.translation - from.translation) * weight;
        local.scale += (to.scale - from.scale) * weight;
        for (target, sum) in pose.weights[node].iter_mut().enumerate() {
            *sum += (now.weights[node][target] - first.weights[node][target]) * weight;
        }
    }
}

/// Turns `node` about its own origin by `rotation`, which is in model space.
fn rotate(model: &Model, pose: &mut Pose, node: usize, rotation: Quat) {
    let model_from_parent = pose.model_from_nodes(model)[model.nodes[node].parent.unwrap()];
    let parent_rotation = model_from_parent.to_scale_rotation_translation().1;
    let local = &mut pose.parent_from_nodes[node].rotation;
    *local = (parent_rotation.inverse() * rotation * parent_rotation * *local).normalize();
}

/// Unlike glam's, it does not round a small rotation to none.
fn arc(from: Vec3, to: Vec3) -> Quat {
    let axis = from.cross(to);
    Quat::from_scaled_axis(axis.normalize_or_zero() * axis.length().atan2(from.dot(to)))
}

fn look_at(model: &Model, pose: &mut Pose, node: usize, share: f32, goal: Goal) {
    let model_from_node: Affine3A = pose.model_from_nodes(model)[node];
    let at_rest = Pose::rest(model).model_from_nodes(model)[node];
    let forward = (model_from_node * at_rest.inverse()).transform_vector3(Vec3::Z);
    let wanted = arc(forward, goal.target_in_model - Vec3::from(model_from_node.translation));
    let limited = Quat::from_scaled_axis(wanted.to_scaled_axis().clamp_length_max(50_f32.to_radians()));
    rotate(model, pose, node, Quat::IDENTITY.lerp(limited, share * goal.weight));
}

fn reach(model: &Model, pose: &mut Pose, nodes: [usize; 3], bend: Vec3, goal: Goal) {
    let positions =
        |pose: &Pose| nodes.map(|node| Vec3::from(pose.model_from_nodes(model)[node].translation));
    let [root, middle, end] = positions(pose);
    let upper = root.distance(middle);
    let lower = middle.distance(end);
    let to_target = (end.lerp(goal.target_in_model, goal.weight) - root)
        .clamp_length((upper - lower).abs(), upper + lower);

    // Swing the limb onto the target, then open the root's angle to what the law of cosines says.
    let swing = arc(end - root, to_target);
    let sideways = swing * (middle - root + bend * upper * 1e-3).reject_from(end - root).normalize();
    let cosine =
        (upper * upper + to_target.length_squared() - lower * lower) / (2.0 * upper * to_target.length());
    let (sine, cosine) = cosine.clamp(-1.0, 1.0).acos().sin_cos();
    let opening = arc(swing * (middle - root), to_target.normalize() * cosine + sideways * sine);
    rotate(model, pose, nodes[0], opening * swing);

    let [_, middle, end] = positions(pose);
    rotate(model, pose, nodes[1], arc(end - middle, root + to_target - middle));
}
