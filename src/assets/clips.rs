//! Resamples clips into frames of whole rows, adding frames until the error at the vertices is within
//! tolerance.

use std::sync::atomic::{AtomicU64, Ordering};

use glam::{Quat, Vec4};
use rayon::prelude::*;

use super::error_bounds::ErrorBounds;
use super::morphs::Channels;
use super::skeleton::Skeleton;
use super::{BakeInput, ClipInfo, LayerPlan};
use crate::animation::{
    Block, Layer, Local, PackedClip, Rig, cells, cells_mut, rotation_in, set_rotation_in,
};
use crate::limits::{self, Exceeded};
use crate::model::{Clip, Interpolation, Property, Track};

/// The error allowed at a vertex, as a fraction of the model's size. It assumes that every joint's error is
/// at its worst and that the errors add up.
const TOLERANCE: f32 = 2.5e-4;
/// Limits a joint's rotation between neighbouring frames to 23 degrees, which the approximate normalisation
/// in blending needs.
const MIN_DOT: f32 = 0.98;
const MAX_HALVINGS: u32 = 12;

/// Fills the rig's clips and layers.
pub fn pack(
    input: &BakeInput,
    error_bounds: &ErrorBounds,
    channels: &Channels,
    skeleton: &mut Skeleton,
    size: f32,
) -> Result<Vec<ClipInfo>, Exceeded> {
    let packer = Packer { skeleton, error_bounds, channels, size, values: AtomicU64::new(0) };
    let packed: Result<Vec<_>, _> = input.model.clips.par_iter().map(|clip| packer.pack(clip)).collect();
    let (clips, info): (Vec<_>, _) = packed?.into_iter().unzip();
    let layers = input.layers.iter().map(|plan| {
        let clip = &clips[plan.clip];
        let clip = if plan.additive { clip.to_additive(skeleton.rig.layout) } else { clip.clone() };
        Layer { clip, mask: packer.mask(input, plan), additive: plan.additive }
    });
    skeleton.rig.layers = layers.collect();
    skeleton.rig.clips = clips.into();
    Ok(info)
}

struct Packer<'a> {
    skeleton: &'a Skeleton,
    error_bounds: &'a ErrorBounds,
    channels: &'a Channels,
    size: f32,
    /// Numbers stored so far, in all clips.
    values: AtomicU64,
}

type Row = Vec<Block>;

#[derive(Default)]
struct Frames {
    times: Vec<f32>,
    rows: Vec<Block>,
    error: f32,
}

impl Packer<'_> {
    fn rig(&self) -> &Rig {
        &self.skeleton.rig
    }

    fn pack(&self, clip: &Clip) -> Result<(PackedClip, ClipInfo), Exceeded> {
        let tracks: Vec<&Track> = clip.tracks.iter().filter(|track| self.is_sampled(track)).collect();
        let inside = |time: &f32| *time > 0.0 && *time <= clip.duration;
        let keys = sorted(
            tracks.iter().flat_map(|track| &track.times).copied().chain([clip.duration]).filter(inside),
        );
        let jumps = sorted(tracks.iter().flat_map(|track| jump_times(track)).filter(inside));

        let mut frames = Frames::default();
        let mut from = (0.0, self.row_at(&tracks, 0.0, &self.rig().rest));
        self.push(&mut frames, &from)?;
        for time in keys {
            let jumps_here = jumps.binary_search_by(|jump| jump.total_cmp(&time)).is_ok();
            let before = self.row_at(&tracks, if jumps_here { time.next_down() } else { time }, &from.1);
            from = self.refine(&tracks, &mut frames, &from, (time, before), 0)?;
            if jumps_here {
                let after = self.row_at(&tracks, time, &from.1);
                if cells(&after) != cells(&from.1) {
                    from.1 = after;
                    self.push(&mut frames, &from)?;
                }
            }
        }

        let mut rows = frames.rows.chunks(self.rig().layout.blocks().max(1));
        let first = rows.next().unwrap_or_default();
        let moves = rows.any(|row| self.distance(first, row) > TOLERANCE * self.size);
        let info = ClipInfo {
            name: clip.name.clone(),
            duration: clip.duration,
            resampling_error: frames.error,
            moves,
            ..ClipInfo::default()
        };
        Ok((PackedClip::new(&frames.times, frames.rows), info))
    }

    /// Adds the frames after `from`, up to and including `to`, halving the interval until a lerp follows the
    /// curves. Returns the last frame, whose rotations may have been negated to stay in one hemisphere.
    fn refine(
        &self,
        tracks: &[&Track],
        frames: &mut Frames,
        from: &(f32, Row),
        mut to: (f32, Row),
        depth: u32,
    ) -> Result<(f32, Row), Exceeded> {
        let min_dot = self.align(&mut to.1, &from.1);
        let error_at = |fraction: f32| {
            let mut lerped = from.1.clone();
            for (a, b) in cells_mut(&mut lerped).iter_mut().zip(cells(&to.1)) {
                *a = Vec4::from(*a).lerp(Vec4::from(*b), fraction).to_array();
            }
            self.distance(&lerped, &self.row_at(tracks, from.0 + (to.0 - from.0) * fraction, &lerped))
        };
        let middle = from.0.midpoint(to.0);
        let can_split = depth < MAX_HALVINGS && from.0.next_up() < middle && middle < to.0.next_down();
        // A lerp is farthest from a slerp at 0.21 and 0.79 of the interval, and from a spline near the
        // middle.
        let error = if can_split || depth > 0 {
            [0.21, 0.5, 0.79].map(error_at).into_iter().fold(0.0, f32::max)
        } else {
            0.0
        };
        if can_split && (error > TOLERANCE * self.size || min_dot < MIN_DOT) {
            let middle =
                self.refine(tracks, frames, from, (middle, self.row_at(tracks, middle, &from.1)), depth + 1)?;
            return self.refine(tracks, frames, &middle, to, depth + 1);
        }
        frames.error = frames.error.max(error);
        self.push(frames, &to)?;
        Ok(to)
    }

    fn push(&self, frames: &mut Frames, (time, row): &(f32, Row)) -> Result<(), Exceeded> {
        frames.times.push(*time);
        frames.rows.extend_from_slice(row);
        let added = (row.len() * Block::NUMBERS) as u64;
        limits::KEY_VALUES.check(self.values.fetch_add(added, Ordering::Relaxed) + added)
    }

    /// The index in a row of the rotation or the cell that a track drives, if the rig has one for it.
    fn cell_of(&self, node: usize, property: Property) -> Option<usize> {
        let joint = self.skeleton.anchors[node].joint;
        let Local::Keyed { rotation, translation, scale, .. } = self.rig().joints[joint].local else {
            return None;
        };
        let cell = match property {
            Property::Translation => translation,
            Property::Rotation => Some(rotation),
            Property::Scale => scale,
            Property::Weights | Property::Visibility => None,
        };
        cell.filter(|_| self.skeleton.nodes[joint] == node)
    }

    fn is_sampled(&self, track: &Track) -> bool {
        let leads_a_channel =
            || self.channels.of_nodes[track.node].iter().any(|&c| self.channels.sources[c].0 == track.node);
        self.cell_of(track.node, track.property).is_some()
            || (track.property == Property::Weights && leads_a_channel())
    }

    fn weights<'r>(&self, row: &'r mut [Block]) -> &'r mut [f32] {
        cells_mut(&mut row[self.rig().layout.rotations + self.rig().layout.vectors..]).as_flattened_mut()
    }

    /// The exact pose at `time`, with each rotation in the same hemisphere as its counterpart in `near`.
    fn row_at(&self, tracks: &[&Track], time: f32, near: &[Block]) -> Row {
        let mut row = self.rig().rest.clone();
        for track in tracks {
            match (self.cell_of(track.node, track.property), track.property) {
                (Some(index), Property::Rotation) => {
                    set_rotation_in(&mut row, index, track.sample_rotation(time))
                }
                (Some(cell), _) => track.sample(time, &mut cells_mut(&mut row)[cell][..3]),
                (None, _) => {
                    let mut weights = vec![0.0; track.width()];
                    track.sample(time, &mut weights);
                    for (&channel, weight) in self.channels.of_nodes[track.node].iter().zip(weights) {
                        self.weights(&mut row)[channel] = weight;
                    }
                }
            }
        }
        self.align(&mut row, near);
        row
    }

    /// Negates the rotations of `row` that are not in the same hemisphere as those of `near`. Returns the
    /// smallest dot product between the two rows' rotations.
    fn align(&self, row: &mut [Block], near: &[Block]) -> f32 {
        (0..self.rig().layout.rotation_count()).fold(1.0, |smallest, index| {
            let ours = rotation_in(row, index);
            let dot = ours.dot(rotation_in(near, index));
            if dot.is_sign_negative() {
                set_rotation_in(row, index, -ours);
            }
            smallest.min(dot.abs())
        })
    }

    /// An upper estimate of the distance between the positions that rows `a` and `b` give to a vertex or a
    /// socket.
    fn distance(&self, a: &[Block], b: &[Block]) -> f32 {
        let pair = |cell: usize| (Vec4::from(cells(a)[cell]), Vec4::from(cells(b)[cell]));
        let apart = |cell: Option<usize>| cell.map(pair).map_or(0.0, |(a, b)| a.distance(b));
        let mut errors: Vec<f32> = Vec::with_capacity(self.rig().joints.len());
        for (joint, &node) in self.rig().joints.iter().zip(&self.skeleton.nodes) {
            let mut error = joint.parent.map_or(0.0, |parent| errors[parent]);
            if let Local::Keyed { rotation, translation, scale, .. } = joint.local {
                let bound = &self.error_bounds.nodes[node];
                let [a, b] = [a, b].map(|row| Vec4::from(rotation_in(row, rotation)));
                let radians = 2.0 * a.normalize().distance(b.normalize() * a.dot(b).signum());
                let radius_in_model = bound.max_parent_scale * bound.subtree_radius.unwrap_or(0.0);
                error += bound.max_parent_scale * apart(translation) + radius_in_model * apart(scale);
                error += radians * (radius_in_model * bound.max_scale).max(0.05 * self.size);
            }
            errors.push(error);
        }
        let first_weight = self.rig().layout.rotations + self.rig().layout.vectors;
        let weights =
            a[first_weight..].iter().zip(&b[first_weight..]).flat_map(|(a, b)| a.0.into_iter().zip(b.0));
        errors.into_iter().fold(0.0, f32::max)
            + self.error_bounds.largest_morph * weights.map(|(a, b)| (a - b).abs()).sum::<f32>()
    }

    fn mask(&self, input: &BakeInput, plan: &LayerPlan) -> Row {
        let model = &input.model;
        let tracks = &input.model.clips[plan.clip].tracks;
        let mut mask = vec![Block::default(); self.rig().layout.blocks()];
        for &node in &self.skeleton.nodes {
            let share = match &plan.joints {
                Some(shares) => model
                    .ancestors(node)
                    .find_map(|above| shares.iter().find(|share| share.0 == above))
                    .map_or(0.0, |share| share.1),
                None => tracks.iter().any(|track| track.node == node && track.property.is_transform()).into(),
            };
            if let Some(index) = self.cell_of(node, Property::Rotation) {
                set_rotation_in(&mut mask, index, Quat::from_array([share; 4]));
            }
            let properties = [Property::Translation, Property::Scale];
            for cell in properties.into_iter().filter_map(|property| self.cell_of(node, property)) {
                cells_mut(&mut mask)[cell] = [share; 4];
            }
        }
        let channels: Vec<usize> = match &plan.morphs {
            Some(names) => {
                let named = self.channels.morphs.iter().filter(|morph| names.contains(&morph.name));
                let mut pairs = Vec::new();
                named.for_each(|morph| morph.add_channel_weights(1.0, &mut pairs));
                pairs.into_iter().map(|(channel, _)| channel).collect()
            }
            None => {
                let tracks = tracks.iter().filter(|track| track.property == Property::Weights);
                let moved = tracks.flat_map(|track| {
                    let defaults = &model.nodes[track.node].weights;
                    let channels = &self.channels.of_nodes[track.node];
                    let is_moved = move |&target: &usize| {
                        (0..track.times.len()).any(|key| track.key(key)[target] != defaults[target])
                    };
                    (0..channels.len()).filter(is_moved).map(move |target| channels[target])
                });
                moved.collect()
            }
        };
        channels.into_iter().for_each(|channel| self.weights(&mut mask)[channel] = 1.0);
        mask
    }
}

/// The times at which a track's value may be discontinuous.
fn jump_times(track: &Track) -> impl Iterator<Item = f32> {
    let is_jump = |span: &&[f32]| track.interpolation == Interpolation::Step || span[0] == span[1];
    track.times.windows(2).filter(is_jump).map(|span| span[1])
}

fn sorted(times: impl Iterator<Item = f32>) -> Vec<f32> {
    let mut times: Vec<f32> = times.collect();
    times.sort_by(f32::total_cmp);
    times.dedup();
    times
}
