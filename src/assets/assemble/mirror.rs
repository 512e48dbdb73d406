//! Swaps the left and the right of a clip.
//!
//! Each node takes the motion of its twin, reflected. The twins' own axes need not be mirror images, so a constant
//! rotation on either side of each key makes up for that, and the keys keep their times.

use std::collections::HashMap;

use glam::{Affine3A, Mat3, Quat, Vec3};

use super::bone_tracks::map_vectors;
use super::curves::{Curves, decompose, inverse_or_identity};
use super::rest::Rest;
use crate::model::{Model, Property, Track};

/// Twins lie within this fraction of the rig's size of each other's mirror image.
const MAX_ASYMMETRY: f32 = 0.05;
/// A node with more children than this is a heap of props, and they keep their own motion.
const MAX_SIBLINGS: usize = 256;

/// The model faces +Z. Nodes without a twin, and morphs without one, keep their own tracks.
pub fn mirror(model: &mut Model, clip: usize) {
    let rest = Rest::as_bound(model);
    let twins = twins(&rest);
    let curves = Curves::new(model, &model.clips[clip]);
    // Reflecting X and then negating is half a turn about X. Negating on both sides of a key changes nothing.
    let half_turn = Quat::from_xyzw(1.0, 0.0, 0.0, 0.0);
    let twin_from_node = |node: Option<usize>| {
        node.map_or(half_turn, |it| {
            rest.rotations[twins[it].unwrap_or(it)].inverse() * half_turn * rest.rotations[it]
        })
    };
    let bound = |node: usize| {
        let parent =
            model.nodes[node].parent.map_or(Affine3A::IDENTITY, |parent| rest.model_from_nodes[parent]);
        decompose(inverse_or_identity(parent) * rest.model_from_nodes[node])
    };

    let mut tracks = Vec::new();
    for (node, twin) in twins.iter().enumerate().filter_map(|(node, twin)| Some((node, (*twin)?))) {
        let [translation, rotation, scale] = curves.tracks[twin];
        let outer = twin_from_node(model.nodes[node].parent).inverse();
        let inner = twin_from_node(Some(node));
        let mut reflection = Affine3A::from_mat3(-Mat3::from_quat(outer));
        reflection.translation =
            (bound(node).translation - reflection.transform_vector3(bound(twin).translation)).into();
        tracks.extend(translation.map(|track| map_vectors(track, node, reflection)));

        // A twin without keys holds its saved pose, which need not mirror this node's.
        let held = Track::linear(
            twin,
            Property::Rotation,
            vec![0.0],
            model.nodes[twin].rest.rotation.to_array().into(),
        );
        let mut rotated = Track { node, ..rotation.unwrap_or(&held).clone() };
        rotated
            .values
            .chunks_mut(4)
            .for_each(|key| (outer * Quat::from_slice(key) * inner).write_to_slice(key));
        let is_at_rest = rotated.sample_rotation(0.0).dot(model.nodes[node].rest.rotation).abs() > 1.0 - 1e-6;
        tracks.extend((rotation.is_some() || !is_at_rest).then_some(rotated));

        let axes = Mat3::from_cols_array(
            &Mat3::from_quat(inner.inverse()).to_cols_array().map(|cosine| cosine * cosine),
        );
        tracks.extend(scale.map(|track| map_vectors(track, node, Affine3A::from_mat3(axes))));
    }
    let kept = model.clips[clip]
        .tracks
        .iter()
        .filter(|track| !track.property.is_transform() || twins[track.node].is_none());
    tracks.extend(kept.map(|track| {
        if track.property == Property::Weights { swap_weights(model, track) } else { track.clone() }
    }));
    model.clips[clip].tracks = tracks;
}

/// Each node's twin, which is itself for a node in the middle. A twin is a child of the parent's twin.
fn twins(rest: &Rest) -> Vec<Option<usize>> {
    let model = rest.model;
    let children = model.children();
    let roots: Vec<usize> =
        (0..model.nodes.len()).filter(|&node| model.nodes[node].parent.is_none()).collect();
    let joints: Vec<Vec3> =
        model.skins.iter().flat_map(|skin| &skin.joints).map(|joint| rest.position(joint.node)).collect();
    let all = || (0..model.nodes.len()).map(|node| rest.position(node)).collect();
    let bones: Vec<Vec3> = if joints.is_empty() { all() } else { joints };
    let (low, high) =
        bones.iter().fold((Vec3::MAX, Vec3::MIN), |(low, high), &it| (low.min(it), high.max(it)));
    // Bones that start at one point, as collarbones may, are told apart by where their children are.
    let mut far = Vec::from_iter((0..model.nodes.len()).map(|node| rest.position(node)));
    for node in model.parents_first().into_iter().rev().filter(|&node| !children[node].is_empty()) {
        far[node] =
            children[node].iter().map(|&child| far[child]).sum::<Vec3>() / children[node].len() as f32;
    }
    let middle = low.x.midpoint(high.x);
    let gap = |a: Vec3, b: Vec3| a.with_x(2.0 * middle - a.x).distance(b);

    let mut twins = vec![None; model.nodes.len()];
    for node in model.parents_first() {
        let parent = model.nodes[node].parent;
        let siblings = parent.map_or(Some(&roots), |parent| twins[parent].map(|twin: usize| &children[twin]));
        let Some(siblings) = siblings.filter(|siblings| siblings.len() <= MAX_SIBLINGS) else { continue };
        let listed = model.humanoid.bone_of(node).and_then(|bone| model.humanoid.get(bone.mirrored()));
        let apart = |other: usize| gap(rest.position(node), rest.position(other));
        let rank = |other: usize| (apart(other) + gap(far[node], far[other]), other != node);
        let near =
            siblings.iter().copied().filter(|&other| apart(other) <= MAX_ASYMMETRY * low.distance(high));
        let nearest =
            near.min_by(|&a, &b| rank(a).partial_cmp(&rank(b)).unwrap_or(std::cmp::Ordering::Equal));
        // What carries the whole body is its own twin, wherever it lies.
        let is_carrier = siblings.contains(&node)
            && model.humanoid.iter().next().is_some_and(|(_, hips)| model.is_within(hips, node));
        twins[node] =
            listed.filter(|twin| siblings.contains(twin)).or(is_carrier.then_some(node)).or(nearest);
    }
    twins
}

/// Swaps the weights of targets such as `blinkLeft` and `blinkRight`.
fn swap_weights(model: &Model, track: &Track) -> Track {
    const SIDES: [(&str, &str); 6] =
        [("Left", "Right"), ("left", "right"), ("_L", "_R"), ("_l", "_r"), (".L", ".R"), (".l", ".r")];
    let names = model.nodes[track.node].mesh.map_or(&[][..], |mesh| &model.meshes[mesh].target_names);
    let indices: HashMap<&str, usize> = names.iter().map(String::as_str).zip(0..).collect();
    let twin_of = |name: &String| {
        SIDES.iter().find_map(|(left, right)| indices.get(&*format!("{}{right}", name.strip_suffix(left)?)))
    };
    let mut swapped = track.clone();
    for (left, &right) in names.iter().enumerate().filter_map(|(left, name)| Some((left, twin_of(name)?))) {
        swapped.values.chunks_mut(names.len()).for_each(|row| row.swap(left, right));
    }
    swapped
}
