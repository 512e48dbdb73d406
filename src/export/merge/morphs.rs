//! One list of morph targets for meshes that each had their own.

use crate::assets::assemble::index_or_push;
use crate::assets::assemble::rebind::BoundMesh;
use crate::assets::assemble::weights::{Channel, gather};
use crate::model::{InBetween, Mesh, Model};

/// Names the targets of `mesh`, gives all `parts` that list, and adds weight tracks to `merged` for the
/// node that will be its next. Returns the default weights.
///
/// Targets of one name become one, unless `model` gives them different weights at some time.
pub fn unite(
    model: &Model,
    parts: &mut [(usize, BoundMesh)],
    mesh: &mut Mesh,
    merged: &mut Model,
) -> Vec<f32> {
    let mut united: Vec<(&str, Channel)> = Vec::new();
    let mut places_of_parts = Vec::new();
    for (node, part) in &*parts {
        let mut places: Vec<usize> = Vec::new();
        for (target, name) in part.mesh.target_names.iter().enumerate() {
            let channel = Channel { node: *node, target };
            let joins = |&place: &usize| {
                let (other_name, other) = united[place];
                other_name == name
                    && !name.is_empty()
                    && !places.contains(&place)
                    && in_step(model, other, channel)
            };
            let place = (0..united.len()).find(joins).unwrap_or_else(|| {
                let taken = !name.is_empty() && mesh.target_names.contains(name);
                mesh.target_names.push(if taken {
                    format!("{}.{name}", model.nodes[*node].name)
                } else {
                    name.clone()
                });
                united.push((name, channel));
                united.len() - 1
            });
            places.push(place);
        }
        for InBetween { channel, stops } in &part.mesh.in_betweens {
            let stops = stops.iter().map(|&(weight, target)| (weight, places[target])).collect();
            index_or_push(&mut mesh.in_betweens, InBetween { channel: channel.clone(), stops });
        }
        places_of_parts.push(places);
    }

    let defaults: Vec<f32> = united.iter().map(|&(_, channel)| default(model, channel)).collect();
    let channels: Vec<_> = united.iter().map(|&(_, channel)| Some(channel)).collect();
    for (clip, original) in merged.clips.iter_mut().zip(&model.clips) {
        clip.tracks.extend(gather(original, &channels, &defaults, merged.nodes.len()));
    }
    for ((_, part), places) in parts.iter_mut().zip(places_of_parts) {
        for primitive in &mut part.mesh.primitives {
            let own = std::mem::replace(&mut primitive.targets, vec![Vec::new(); defaults.len()]);
            own.into_iter().zip(&places).for_each(|(deltas, &place)| primitive.targets[place] = deltas);
        }
    }
    defaults
}

fn default(model: &Model, channel: Channel) -> f32 {
    model.nodes[channel.node].weights[channel.target]
}

fn in_step(model: &Model, a: Channel, b: Channel) -> bool {
    default(model, a) == default(model, b)
        && model.clips.iter().all(|clip| {
            // Keys that only repeat the default are the same as none.
            let keys = |channel| {
                let track = gather(clip, &[Some(channel)], &[0.0], 0)?;
                let idle = track.values.iter().all(|&weight| weight == default(model, channel));
                (!idle).then_some((track.interpolation, track.times, track.values))
            };
            keys(a) == keys(b)
        })
}
