//! Makes clips follow glTF's rules. A clip has at least one channel, and at most one for each property. Key
//! times increase strictly from 0 or later. The last key is at the clip's duration, because glTF stores no
//! duration.

use std::collections::HashSet;

use crate::model::{Clip, Interpolation, Node, Property, Track};

/// The count of linear segments that replace each span of a spline that has to be trimmed.
const SPLINE_SEGMENTS: usize = 256;

/// A clip without tracks gets one that holds `first_node` at rest.
pub fn conform(clip: &mut Clip, first_node: &Node) {
    let mut driven = HashSet::new();
    clip.tracks.reverse();
    clip.tracks.retain(|track| driven.insert((track.node, track.property)));
    clip.tracks.reverse();
    if clip.tracks.is_empty() {
        let property = Property::Translation;
        let values = first_node.rest.translation.to_array().into();
        clip.tracks.push(Track {
            node: 0,
            property,
            interpolation: Interpolation::Step,
            times: vec![0.0],
            values,
        });
    }
    for track in &mut clip.tracks {
        trim(track, clip.duration);
        separate_equal_times(track);
        if track.times.len() == 1 && track.interpolation == Interpolation::CubicSpline {
            track.values = track.key(0).to_vec();
            track.interpolation = Interpolation::Step;
        }
    }
    if clip.tracks.iter().all(|track| track.times.last() < Some(&clip.duration)) {
        hold_until(&mut clip.tracks[0], clip.duration);
    }
}

/// Replaces the keys outside `0..=duration` by the values at those two ends.
fn trim(track: &mut Track, duration: f32) {
    let is_inside = |time: &f32| (0.0..=duration).contains(time);
    if track.times.iter().all(is_inside) {
        return;
    }
    // A trimmed spline is resampled as linear keys. A rotation spline cannot be split exactly, because its
    // keys must have unit length.
    let is_spline = track.interpolation == Interpolation::CubicSpline;
    let (interpolation, segments) =
        if is_spline { (Interpolation::Linear, SPLINE_SEGMENTS) } else { (track.interpolation, 1) };
    let mut keys = vec![(0.0, sample(track, 0.0))];
    for (key, &time) in track.times.iter().enumerate() {
        keys.push((time, track.key(key).to_vec()));
        let span = track.times.get(key + 1).map_or(0.0, |next| next - time);
        let between = (1..segments).map(|segment| time + span * segment as f32 / segments as f32);
        keys.extend(between.filter(|&t| time < t && t < time + span).map(|t| (t, sample(track, t))));
    }
    keys.push((duration, sample(track, duration)));
    let (times, values): (_, Vec<_>) = keys.into_iter().filter(|key| is_inside(&key.0)).unzip();
    *track = Track { interpolation, times, values: values.concat(), ..*track };
}

fn sample(track: &Track, time: f32) -> Vec<f32> {
    let mut value = vec![0.0; track.width()];
    match track.property {
        Property::Rotation => track.sample_rotation(time).write_to_slice(&mut value),
        _ => track.sample(time, &mut value),
    }
    value
}

/// Two keys at one time make a jump, at which the later key applies. The earlier key is moved back by the
/// smallest `f32` step.
fn separate_equal_times(track: &mut Track) {
    for key in (1..track.times.len()).rev() {
        track.times[key - 1] = track.times[key - 1].min(track.times[key].next_down());
    }
    let before_zero = track.times.partition_point(|&time| time < 0.0);
    track.values.drain(..before_zero * track.width() * track.values_per_key());
    track.times.drain(..before_zero);
}

fn hold_until(track: &mut Track, time: f32) {
    let last = track.key(track.times.len() - 1).to_vec();
    if track.interpolation == Interpolation::CubicSpline {
        let zero_tangent = vec![0.0; last.len()];
        track.values.truncate(track.values.len() - last.len());
        track.values.extend([&zero_tangent, &zero_tangent, &last, &zero_tangent].into_iter().flatten());
    } else {
        track.values.extend(last);
    }
    track.times.push(time);
}
