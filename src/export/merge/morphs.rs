//! Merges the morph targets of several meshes into one list.

use crate::assets::assemble::index_or_push;
use crate::assets::assemble::rebind::BoundMesh;
use crate::assets::assemble::weights::{Channel, gather};
use crate::model::{InBetween, Mesh, Model};

/// Writes the merged target names to `mesh`, and reorders the targets of all `parts` to match. Adds weight
/// tracks to the clips of `merged`, for the node that the caller will add next. Returns the default weights.
///
/// Targets with the same name are merged, unless `model` gives them different weights at some time.
pub fn merge(
    model: &Model,
    parts: &mut [(usize, BoundMesh)],
    mesh: &mut Mesh,
    merged: &mut Model,
) -> Vec<f32> {
    let mut merged_targets: Vec<(&str, Channel)> = Vec::new();
    let mut indices_of_parts = Vec::new();
    for (node, part) in &*parts {
        let mut indices: Vec<usize> = Vec::new();
        for (target, name) in part.mesh.target_names.iter().enumerate() {
            let channel = Channel { node: *node, target };
            let can_share = |&index: &usize| {
                let (other_name, other) = merged_targets[index];
                other_name == name
                    && !name.is_empty()
                    && !indices.contains(&index)
                    && have_equal_weights(model, other, channel)
            };
            let index = (0..merged_targets.len()).find(can_share).unwrap_or_else(|| {
                let taken = !name.is_empty() && mesh.target_names.contains(name);
                mesh.target_names.push(if taken {
                    format!("{}.{name}", model.nodes[*node].name)
                } else {
                    name.clone()
                });
                merged_targets.push((name, channel));
                merged_targets.len() - 1
            });
            indices.push(index);
        }
        for InBetween { channel, stops } in &part.mesh.in_betweens {
            let stops = stops.iter().map(|&(weight, target)| (weight, indices[target])).collect();
            index_or_push(&mut mesh.in_betweens, InBetween { channel: channel.clone(), stops });
        }
        indices_of_parts.push(indices);
    }

    let defaults: Vec<f32> =
        merged_targets.iter().map(|&(_, channel)| default_weight(model, channel)).collect();
    let channels: Vec<_> = merged_targets.iter().map(|&(_, channel)| Some(channel)).collect();
    for (clip, original) in merged.clips.iter_mut().zip(&model.clips) {
        clip.tracks.extend(gather(original, &channels, &defaults, merged.nodes.len()));
    }
    for ((_, part), indices) in parts.iter_mut().zip(indices_of_parts) {
        for primitive in &mut part.mesh.primitives {
            let own = std::mem::replace(&mut primitive.targets, vec![Vec::new(); defaults.len()]);
            own.into_iter().zip(&indices).for_each(|(deltas, &index)| primitive.targets[index] = deltas);
        }
    }
    defaults
}

fn default_weight(model: &Model, channel: Channel) -> f32 {
    model.nodes[channel.node].weights[channel.target]
}

fn have_equal_weights(model: &Model, a: Channel, b: Channel) -> bool {
    default_weight(model, a) == default_weight(model, b)
        && model.clips.iter().all(|clip| {
            // Keys that only repeat the default are the same as none.
            let keys = |channel| {
                let track = gather(clip, &[Some(channel)], &[0.0], 0)?;
                let is_constant = track.values.iter().all(|&weight| weight == default_weight(model, channel));
                (!is_constant).then_some((track.interpolation, track.times, track.values))
            };
            keys(a) == keys(b)
        })
}
