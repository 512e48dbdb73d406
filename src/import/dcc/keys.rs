//! Fits linear keys to curves of any kind (Euler angles, Béziers, pivots).
//!
//! The file's own key times are kept. The span between two keys is halved until a straight line, or for a
//! rotation a slerp, stays within tolerance of the curve.

use glam::Vec4;

use crate::import::error::ReadError;
use crate::limits::{CLIP_SECONDS, KEY_VALUES};
use crate::model::{Interpolation, Property, Track, Transform};

/// The largest error of a fitted line, relative to the value: 0.1 mm in a metre, or 0.01°.
const TOLERANCE: f32 = 1e-4;
/// A span shorter than this is not split.
const MIN_SPAN_SECONDS: f64 = 5e-4;
/// A curve is sampled this long before and after each key, to detect a jump at the key.
const JUMP_PROBE_SECONDS: f64 = 1e-9;
/// Where a span is compared with its curve, as fractions of the span. Two are off-centre and irrational, so
/// that neither an S-curve nor full revolutions are mistaken for a line.
const PROBES: [f64; 3] = [0.5, 0.211_324_865, 0.788_675_135];

/// The range of the file's time that a clip plays, and the key times of the curves to fit.
pub struct Timeline {
    /// The file's time, in seconds, that becomes the clip's time 0.
    pub start: f64,
    pub end: f64,
    /// In any order. Times outside the clip are ignored.
    pub key_times: Vec<f64>,
    /// Keys at most this far apart are taken as baked samples, and joined by a line. The curve between them
    /// may swing through a flip of Euler angles that no frame shows.
    pub frame_seconds: f64,
}

/// Fits the tracks of one file, and refuses a file whose curves need far more keys than its size explains.
pub struct KeyFitter {
    budget: usize,
    /// The count of numbers evaluated so far, which must stay within `budget`.
    work_done: usize,
    /// The count of numbers in the finished tracks.
    stored_values: usize,
}

impl KeyFitter {
    pub fn new(file_bytes: usize) -> Self {
        Self {
            budget: (150_000 + 4 * file_bytes) * <Transform as Sample>::MIN_COST,
            work_done: 0,
            stored_values: 0,
        }
    }

    /// Fits tracks to a node's transform. `keyed` says whether the file keys translation, rotation and scale.
    /// A property without keys gets a track only if it differs from `rest`, so that the clip keeps the
    /// proportions of any rig that plays it.
    pub fn transform_tracks(
        &mut self,
        node: usize,
        rest: Transform,
        keyed: [bool; 3],
        timeline: Timeline,
        parent_from_node_at: impl Fn(f64) -> Transform,
    ) -> Result<Vec<Track>, ReadError> {
        let keys = self.fit(timeline, &parent_from_node_at)?;
        let mut tracks = Vec::new();
        for (property, keyed) in
            [Property::Translation, Property::Rotation, Property::Scale].into_iter().zip(keyed)
        {
            let value_of = |transform: &Transform| match property {
                Property::Translation => transform.translation.extend(0.0),
                Property::Rotation => Vec4::from(transform.rotation),
                _ => transform.scale.extend(0.0),
            };
            if keyed || keys.iter().any(|(_, key)| value_of(key) != value_of(&rest)) {
                let width = if property == Property::Rotation { 4 } else { 3 };
                let write = |key: &Transform, row: &mut [f32]| {
                    row.copy_from_slice(&value_of(key).to_array()[..width])
                };
                tracks.push(self.track(node, property, width, &keys, write)?);
            }
        }
        Ok(tracks)
    }

    /// Fits a track to a node's morph weights. `weights_at` returns the weights of the `driven` targets only.
    pub fn weight_track(
        &mut self,
        node: usize,
        rest: &[f32],
        driven: &[usize],
        timeline: Timeline,
        weights_at: impl Fn(f64) -> Vec<f32>,
    ) -> Result<Track, ReadError> {
        let keys = self.fit(timeline, &weights_at)?;
        self.track(node, Property::Weights, rest.len(), &keys, |weights, row| {
            row.copy_from_slice(rest);
            driven.iter().zip(weights).for_each(|(&target, &weight)| row[target] = weight);
        })
    }

    /// Returns the fitted keys, with times counted from the clip's start.
    fn fit<S: Sample>(
        &mut self,
        timeline: Timeline,
        at: &impl Fn(f64) -> S,
    ) -> Result<Vec<(f32, S)>, ReadError> {
        let Timeline { start, end, key_times: mut times, frame_seconds } = timeline;
        CLIP_SECONDS.check((end - start).ceil() as u64)?;
        self.charge(times.len() / 4)?;
        times.retain(|&time| start < time && time < end);
        times.extend([start, end]);
        times.sort_by(f64::total_cmp);
        times.dedup();

        let in_clip = |time: f64| (time - start) as f32;
        let mut keys = vec![(0.0, at(start))];
        for span in times.windows(2) {
            let after_start = at(span[0] + JUMP_PROBE_SECONDS);
            let before_end = at(span[1] - JUMP_PROBE_SECONDS);
            let at_end = at(span[1]);
            if !keys.last().is_some_and(|(_, key)| key.is_near(&after_start)) {
                keys.push((in_clip(span[0]).next_up().min(in_clip(span[1])), after_start.clone()));
            }
            let jumps = !at_end.is_near(&before_end);
            let mut from = (span[0], after_start);
            let mut pending = vec![(span[1], if jumps { before_end } else { at_end.clone() })];
            while let Some(to) = pending.pop() {
                let length = to.0 - from.0;
                let deviates = |&t: &f64| !from.1.mix(&to.1, t as f32).is_near(&at(from.0 + length * t));
                let is_curved = span[1] - span[0] > frame_seconds && PROBES.iter().any(deviates);
                if is_curved && length > MIN_SPAN_SECONDS {
                    let middle = from.0 + length / 2.0;
                    pending.extend([to, (middle, at(middle))]);
                } else {
                    // A real curve is this rough only at a discontinuity. Such keys cost more, so that a
                    // curve of noise exhausts the budget early.
                    self.charge(to.1.cost() * if is_curved { 20 } else { 1 })?;
                    let before = keys.last().map_or(0.0, |key| key.0);
                    keys.push((in_clip(to.0).max(before), to.1.clone()));
                    from = to;
                }
            }
            if jumps {
                keys.push((in_clip(span[1]), at_end));
            }
        }
        Ok(keys)
    }

    /// Charges work to the budget, in numbers evaluated.
    pub fn charge(&mut self, numbers: usize) -> Result<(), ReadError> {
        self.work_done += numbers;
        if self.work_done > self.budget {
            return Err(ReadError::new(format_args!(
                "its curves take more than {} numbers to follow, the limit for a file of this size; \
                 export it with baked animation",
                self.budget
            )));
        }
        Ok(())
    }

    /// Builds a track from `keys`, without the keys inside a run of equal values.
    fn track<S>(
        &mut self,
        node: usize,
        property: Property,
        width: usize,
        keys: &[(f32, S)],
        write: impl Fn(&S, &mut [f32]),
    ) -> Result<Track, ReadError> {
        KEY_VALUES.check(self.stored_values + keys.len() * width)?;
        let mut times = Vec::<f32>::new();
        let mut values = Vec::new();
        let mut row = vec![0.0; width];
        for (time, key) in keys {
            write(key, &mut row);
            if times.len() >= 2 && values.rchunks(width).take(2).all(|earlier| earlier == row) {
                times.pop();
            } else {
                values.extend_from_slice(&row);
            }
            times.push(*time);
        }
        if times.len() == 2 && values[..width] == values[width..] {
            times.truncate(1);
            values.truncate(width);
        }
        self.stored_values += values.len();
        Ok(Track { node, property, interpolation: Interpolation::Linear, times, values })
    }
}

/// The value of a set of curves at one time.
trait Sample: Clone {
    const MIN_COST: usize = 10;

    fn mix(&self, other: &Self, amount: f32) -> Self;
    /// Also true if either sample is NaN: splitting would not help, and validation refuses NaN later.
    fn is_near(&self, other: &Self) -> bool;
    fn cost(&self) -> usize {
        Self::MIN_COST
    }
}

impl Sample for Transform {
    fn mix(&self, other: &Self, amount: f32) -> Self {
        self.slerp(*other, amount)
    }

    fn is_near(&self, other: &Self) -> bool {
        // The tolerance is absolute from 1 m to 100 m, so that long travel is fitted as tightly as a stride.
        // Beyond that it grows with the distance, because `f32` loses precision.
        let distance = self.translation.length();
        let error_scale = distance.clamp(0.1, 1.0).max(distance * 0.01);
        let ours = Vec4::from(self.rotation);
        let theirs = Vec4::from(other.rotation);
        let errors = [
            self.translation.distance(other.translation) / error_scale,
            ours.distance(theirs).min(ours.distance(-theirs)),
            self.scale.distance(other.scale) / self.scale.length().max(1e-3),
        ];
        !errors.iter().any(|&error| error > TOLERANCE)
    }
}

impl Sample for Vec<f32> {
    fn mix(&self, other: &Self, amount: f32) -> Self {
        self.iter().zip(other).map(|(from, to)| from + (to - from) * amount).collect()
    }

    fn is_near(&self, other: &Self) -> bool {
        !self.iter().zip(other).any(|(ours, theirs)| (ours - theirs).abs() > TOLERANCE * ours.abs().max(1.0))
    }

    fn cost(&self) -> usize {
        self.len().max(Self::MIN_COST)
    }
}

#[cfg(test)]
mod tests {
    use glam::{Quat, Vec3};

    use super::*;

    fn fit(key_times: &[f64], at: impl Fn(f64) -> Transform) -> Result<Vec<Track>, ReadError> {
        let start = key_times[0];
        let end = key_times[key_times.len() - 1];
        let timeline = Timeline { start, end, key_times: key_times.to_vec(), frame_seconds: 0.0 };
        KeyFitter::new(0).transform_tracks(0, Transform::IDENTITY, [false; 3], timeline, at)
    }

    fn along_x(x: f64) -> Transform {
        Transform { translation: Vec3::X * x as f32, ..Transform::IDENTITY }
    }

    #[test]
    fn a_line_keeps_its_two_keys_and_starts_at_zero() {
        let tracks = fit(&[2.0, 5.0], along_x).unwrap();
        assert_eq!(tracks.len(), 1);
        assert_eq!(tracks[0].times, [0.0, 3.0]);
        assert_eq!(tracks[0].values, [2.0, 0.0, 0.0, 5.0, 0.0, 0.0]);
    }

    #[test]
    fn full_revolutions_between_two_keys_are_not_lost() {
        let rotation = |time: f64| Quat::from_rotation_y((time * 8.0 * std::f64::consts::TAU) as f32);
        let tracks =
            fit(&[0.0, 1.0], |time| Transform { rotation: rotation(time), ..Transform::IDENTITY }).unwrap();
        for time in (0..100).map(|step| step as f32 / 100.0) {
            assert!(
                (tracks[0].sample_rotation(time) * Vec3::X).distance(rotation(time.into()) * Vec3::X) < 3e-4
            );
        }
    }

    #[test]
    fn jumps_fall_on_the_right_side_of_their_keys() {
        let at_key = &fit(&[0.0, 1.0, 2.0], |time| along_x(time.floor())).unwrap()[0];
        assert_eq!([0.999, 1.0, 1.999, 2.0].map(|time| at_key.sample_vec3(time).x), [0.0, 1.0, 1.0, 2.0]);
        let after_key = &fit(&[0.0, 1.0, 2.0], |time| along_x(time.ceil())).unwrap()[0];
        assert_eq!([0.0, 0.001, 1.0, 1.001].map(|time| after_key.sample_vec3(time).x), [0.0, 1.0, 1.0, 2.0]);
    }

    #[test]
    fn an_hour_of_noise_is_refused() {
        let error = fit(&[0.0, 3600.0], |time| along_x((time * 1e6).sin())).unwrap_err();
        assert!(error.to_string().contains("more than 1500000 numbers"), "{error}");
    }
}
