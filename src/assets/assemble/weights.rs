//! Morph weight tracks, rebuilt for a mesh with other targets.

use super::spelling::bare;
use crate::model::{Clip, Model, Property, Track, join_weights};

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
    join_weights(node, &columns, defaults, clip.duration)
}
