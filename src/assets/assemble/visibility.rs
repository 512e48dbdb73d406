//! Expresses visibility in what every renderer and every level of detail already has: joints.
//!
//! A mesh that clips show and hide is bound to copies of its joints, below one node that a track scales to zero.
//! All its vertices then fall on one point, and no triangle is drawn.

use std::collections::BTreeMap;

use glam::Vec3;

use super::AssembleError;
use super::rebind::BoundMesh;
use crate::limits::{KEY_VALUES, NODES};
use crate::model::{Joint, Model, Node, Property, Skin, Track, Transform};

/// Takes out the meshes that are never shown, and every [`Property::Visibility`] track. Returns each node that was
/// copied, with its copy.
pub fn apply_visibility(model: &mut Model) -> Result<Vec<(usize, usize)>, AssembleError> {
    // By node, and then by clip.
    let mut switches: BTreeMap<usize, BTreeMap<usize, Track>> = BTreeMap::new();
    for (index, clip) in model.clips.iter_mut().enumerate() {
        for track in clip.tracks.extract_if(.., |track| track.property == Property::Visibility) {
            switches.entry(track.node).or_default().insert(index, track);
        }
    }
    switches.retain(|&node, tracks| {
        let at_rest = f32::from(!model.nodes[node].is_hidden);
        model.nodes[node].mesh.is_some()
            && tracks.values().flat_map(|track| &track.values).any(|&it| it != at_rest)
    });

    for (_, node) in model
        .nodes
        .iter_mut()
        .enumerate()
        .filter(|(index, node)| node.is_hidden && !switches.contains_key(index))
    {
        node.mesh = None;
        node.weights.clear();
    }
    for clip in &mut model.clips {
        clip.tracks
            .retain(|track| track.property != Property::Weights || model.nodes[track.node].mesh.is_some());
    }
    let mut copies = Vec::new();
    let mut key_values = 0;
    for (node, tracks) in switches {
        copies.extend(bind_to_switch(model, node, &tracks, &mut key_values)?);
    }
    Ok(copies)
}

fn bind_to_switch(
    model: &mut Model,
    node: usize,
    tracks: &BTreeMap<usize, Track>,
    key_values: &mut usize,
) -> Result<BTreeMap<usize, usize>, AssembleError> {
    let Some(mesh) = model.nodes[node].mesh else { return Ok(BTreeMap::new()) };
    let BoundMesh { mesh, joints } = BoundMesh::new(model, node, &model.meshes[mesh]);
    let name = model.nodes[node].name.clone();
    let top = model.common_ancestor(joints.iter().map(|joint| joint.node));
    let switch = model.nodes.len();
    let scale = Vec3::splat((!std::mem::take(&mut model.nodes[node].is_hidden)).into());
    let rest = Transform { scale, ..Transform::IDENTITY };
    model.nodes.push(Node { name: format!("{name} (visibility)"), parent: top, rest, ..Node::default() });

    // The switch stands in for the top joint.
    let mut copies: BTreeMap<usize, usize> = BTreeMap::new();
    let copy_of = |copies: &BTreeMap<usize, usize>, node: Option<usize>| {
        node.and_then(|it| copies.get(&it).copied()).unwrap_or(switch)
    };
    for joint in &joints {
        let missing: Vec<usize> = model
            .ancestors(joint.node)
            .take_while(|&it| Some(it) != top && !copies.contains_key(&it))
            .collect();
        NODES.check(model.nodes.len() + missing.len())?;
        for original in missing.into_iter().rev() {
            let Node { name: own, parent, rest, .. } = &model.nodes[original];
            let copy = Node {
                name: format!("{own} (for {name})"),
                parent: Some(copy_of(&copies, *parent)),
                rest: *rest,
                ..Node::default()
            };
            copies.insert(original, model.nodes.len());
            model.nodes.push(copy);
        }
    }
    for (index, clip) in model.clips.iter_mut().enumerate() {
        let moving = clip.tracks.iter().filter(|track| track.property.is_transform());
        let mut added: Vec<Track> = moving
            .filter_map(|track| Some(Track { node: *copies.get(&track.node)?, ..track.clone() }))
            .collect();
        added.extend(tracks.get(&index).map(|track| {
            let values = track.values.iter().flat_map(|&is_shown| [is_shown; 3]).collect();
            Track { node: switch, property: Property::Scale, values, ..track.clone() }
        }));
        *key_values += added.iter().map(|track| track.values.len()).sum::<usize>();
        KEY_VALUES.check(*key_values)?;
        clip.tracks.append(&mut added);
    }

    let joints =
        joints.iter().map(|joint| Joint { node: copy_of(&copies, Some(joint.node)), ..*joint }).collect();
    model.nodes[node].mesh = Some(model.meshes.len());
    model.nodes[node].skin = Some(model.skins.len());
    model.meshes.push(mesh);
    model.skins.push(Skin { name, joints });
    Ok(copies)
}
