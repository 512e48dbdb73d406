//! Passes visibility down the hierarchy, so that each mesh's own node says all about it.

use crate::limits::{Exceeded, KEY_VALUES};
use crate::model::{Model, Property, Track};

/// Hides each node while its parent is hidden, if `inherits` says so for that node. The model must be valid.
///
/// Tracks are left only on the nodes that hold a mesh or may stand for one, as in a file of clips.
pub fn inherit(model: &mut Model, inherits: impl Fn(usize) -> bool) -> Result<(), Exceeded> {
    let order = model.parents_first();
    let parents: Vec<Option<usize>> =
        model.nodes.iter().enumerate().map(|(index, node)| node.parent.filter(|_| inherits(index))).collect();
    let is_hidden_itself: Vec<bool> = model.nodes.iter().map(|node| node.is_hidden).collect();
    for &node in &order {
        model.nodes[node].is_hidden |= parents[node].is_some_and(|parent| model.nodes[parent].is_hidden);
    }

    let children = model.children();
    let mut work = 0;
    for clip in &mut model.clips {
        if clip.tracks.iter().all(|track| track.property != Property::Visibility) {
            continue;
        }
        let mut tracks: Vec<Option<Track>> = vec![None; order.len()];
        for track in clip.tracks.extract_if(.., |track| track.property == Property::Visibility) {
            let node = track.node;
            tracks[node] = Some(track);
        }
        for &node in &order {
            let own = tracks[node].take();
            let above = parents[node].and_then(|parent| tracks[parent].as_ref());
            let is_hidden_above = parents[node].is_some_and(|parent| model.nodes[parent].is_hidden);
            let is_shown_at = |time| {
                own.as_ref().map_or(!is_hidden_itself[node], |track| track.is_shown_at(time))
                    && above.map_or(!is_hidden_above, |track| track.is_shown_at(time))
            };
            let mut times: Vec<f32> =
                own.iter().chain(above).flat_map(|track| &track.times).copied().collect();
            work += 1 + times.len();
            KEY_VALUES.check(work)?;
            times.sort_by(f32::total_cmp);
            let mut keys: Vec<(f32, bool)> =
                times.into_iter().map(|time| (time, is_shown_at(time))).collect();
            keys.dedup_by_key(|key| key.1);
            if keys.iter().any(|&(_, is_shown)| is_shown == model.nodes[node].is_hidden) {
                let track = Track::visibility(node, keys);
                let may_be_mesh =
                    own.is_some() || model.nodes[node].mesh.is_some() || children[node].is_empty();
                clip.tracks.extend(may_be_mesh.then(|| track.clone()));
                tracks[node] = Some(track);
            }
        }
    }
    Ok(())
}
