//! Morph weight tracks, rebuilt for a mesh with other targets.

use super::curves::{Keys, linear};
use super::spelling::bare;
use crate::model::{Clip, Interpolation, Model, Property, Track};

/// One morph weight of a model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Channel {
    pub node: usize,
    pub target: usize,
}

impl Channel {
    pub fn track(self, clip: &Clip) -> Option<&Track> {
        clip.tracks.iter().rfind(|track| track.node == self.node && track.property == Property::Weights)
    }
}

/// The channels of `model` that can drive morph target number `target` of another mesh, best first. They are
/// the channels called `name`, led by those of `twin`, which is that mesh's own node in `model`. An unnamed
/// target matches only the same number on `twin`.
pub fn channels_named(model: &Model, name: &str, target: usize, twin: Option<usize>) -> Vec<Channel> {
    let mut found = Vec::new();
    for (node, _, mesh) in model.mesh_nodes() {
        for (index, other) in mesh.target_names.iter().enumerate() {
            let same = match name {
                "" => other.is_empty() && index == target && Some(node) == twin,
                _ => bare(other) == bare(name),
            };
            if same {
                found.push(((Some(node) != twin, other != name), Channel { node, target: index }));
            }
        }
    }
    found.sort_by_key(|found| found.0);
    found.into_iter().map(|found| found.1).collect()
}

/// The first of `channels` that `clip` drives.
pub fn first_driven(channels: &[Channel], clip: &Clip) -> Option<Channel> {
    channels.iter().copied().find(|channel| channel.track(clip).is_some())
}

/// A weight track for `node`, in which each weight follows its channel in `clip` or else holds its default.
/// `None` if `clip` drives none of the channels.
pub fn gather(clip: &Clip, channels: &[Option<Channel>], defaults: &[f32], node: usize) -> Option<Track> {
    let column = |channel: &Option<Channel>| channel.and_then(|it| Some((it.track(clip)?, it.target)));
    let columns: Vec<Option<(&Track, usize)>> = channels.iter().map(column).collect();
    let mut tracks: Vec<&Track> = columns.iter().flatten().map(|column| column.0).collect();
    tracks.sort_by_key(|track| track.node);
    tracks.dedup_by_key(|track| track.node);
    let first = *tracks.first()?;

    if tracks.iter().all(|track| (&track.times, track.interpolation) == (&first.times, first.interpolation)) {
        let per_key = first.values_per_key();
        let mut values = Vec::new();
        for row in 0..first.times.len() * per_key {
            let is_tangent = row % per_key != per_key / 2;
            values.extend(columns.iter().zip(defaults).map(|(column, &default)| match column {
                Some((track, target)) => track.values[row * track.width() + target],
                None if is_tangent => 0.0,
                None => default,
            }));
        }
        return Some(Track { node, values, times: first.times.clone(), ..*first });
    }

    let curved = tracks.iter().any(|track| track.interpolation == Interpolation::CubicSpline);
    let keys = Keys::new(&tracks, if curved { clip.duration } else { 0.0 });
    let mut values = defaults.repeat(keys.times.len());
    for track in tracks {
        let mut sampled = vec![0.0; track.width()];
        for (row, &time) in values.chunks_mut(defaults.len()).zip(&keys.samples) {
            track.sample(time, &mut sampled);
            for (value, column) in row.iter_mut().zip(&columns) {
                if let Some((_, target)) = column.filter(|column| column.0.node == track.node) {
                    *value = sampled[target];
                }
            }
        }
    }
    Some(linear(node, Property::Weights, keys.times, values))
}
