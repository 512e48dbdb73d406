//! One linear track in place of several tracks, whose keys and interpolations may differ.

use glam::Quat;

use super::{Interpolation, Property, Track, Transform};

/// Keys a second for resampling. A combination of curves is not linear between their keys, so it needs extra
/// ones.
const RESAMPLING_RATE: f32 = 120.0;

/// Key times for one linear track that replaces several tracks.
pub struct Keys {
    pub times: Vec<f32>,
    /// The time at which to sample each key. The first of the two keys at a jump is sampled just before the
    /// jump.
    pub samples: Vec<f32>,
}

impl Keys {
    /// The keys of all of `tracks`, and a fine grid from 0 to `grid_end`.
    pub fn new(tracks: &[&Track], grid_end: f32) -> Self {
        let steps = (grid_end * RESAMPLING_RATE).ceil().max(1.0) as usize;
        Self::with_times(tracks, (0..=steps).map(|step| grid_end * (step as f32 / steps as f32)))
    }

    /// The keys of all of `tracks`, and `times`.
    pub fn with_times(tracks: &[&Track], times: impl Iterator<Item = f32>) -> Self {
        let mut keys: Vec<(f32, f32)> = times.map(|time| (time, time)).collect();
        // The tracks of a baked clip all have the same times.
        let alike = tracks.chunk_by(|a, b| (&a.times, a.interpolation) == (&b.times, b.interpolation));
        for track in alike.map(|alike| alike[0]) {
            keys.extend(track.times.iter().map(|&time| (time, time)));
            let steps = track.interpolation == Interpolation::Step;
            let jumps = track.times.windows(2).filter(|pair| steps || pair[0] == pair[1]);
            keys.extend(jumps.map(|pair| (pair[1], pair[1].next_down())));
        }
        keys.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
        keys.dedup();
        let (times, samples) = keys.into_iter().unzip();
        Self { times, samples }
    }

    /// A track for each of [`Property::TRANSFORM`].
    pub fn transform_tracks(&self, node: usize, at: impl Fn(f32) -> Transform) -> [Track; 3] {
        let mut tracks =
            Property::TRANSFORM.map(|property| Track::linear(node, property, self.times.clone(), Vec::new()));
        let mut previous = Quat::IDENTITY;
        for &time in &self.samples {
            let Transform { translation, rotation, scale } = at(time);
            previous = if rotation.dot(previous) < 0.0 { -rotation } else { rotation };
            tracks[0].values.extend(translation.to_array());
            tracks[1].values.extend(previous.to_array());
            tracks[2].values.extend(scale.to_array());
        }
        tracks
    }
}

/// A weight track for `node`. Each weight follows one number of another track, given as `(track, index)`, or else
/// holds its default. `None` if no weight follows any.
pub fn join_weights(
    node: usize,
    columns: &[Option<(&Track, usize)>],
    defaults: &[f32],
    duration: f32,
) -> Option<Track> {
    let mut tracks: Vec<&Track> = columns.iter().flatten().map(|column| column.0).collect();
    tracks.sort_by_key(|&track| std::ptr::from_ref(track));
    tracks.dedup_by_key(|track| std::ptr::from_ref(*track));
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
        return Some(Track {
            node,
            property: Property::Weights,
            values,
            times: first.times.clone(),
            ..*first
        });
    }

    let curved = tracks.iter().any(|track| track.interpolation == Interpolation::CubicSpline);
    let keys = Keys::new(&tracks, if curved { duration } else { 0.0 });
    let mut values = defaults.repeat(keys.times.len());
    for track in tracks {
        let followers = columns.iter().enumerate().filter_map(|(weight, column)| {
            column.filter(|column| std::ptr::eq(column.0, track)).map(|(_, index)| (weight, index))
        });
        let followers: Vec<_> = followers.collect();
        let mut sampled = vec![0.0; track.width()];
        for (row, &time) in values.chunks_mut(defaults.len()).zip(&keys.samples) {
            track.sample(time, &mut sampled);
            followers.iter().for_each(|&(weight, index)| row[weight] = sampled[index]);
        }
    }
    Some(Track::linear(node, Property::Weights, keys.times, values))
}
