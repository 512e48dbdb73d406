//! Curves of any kind (Euler angles, Béziers, pivots) into linear keys that follow them closely.
//!
//! The file's own key times are kept. A span between two is halved until a straight line, or for
//! a rotation a slerp, stays within tolerance of the curve.

use glam::Vec4;

use crate::import::error::Fault;
use crate::limits::{CLIP_SECONDS, KEY_VALUES};
use crate::model::{Interpolation, Property, Track, Transform};

/// How far a line may stray from its curve, as a share of the value: 0.1 mm in a metre, or 0.01°.
const TOLERANCE: f32 = 1e-4;
/// Seconds. A shorter span is not split.
const MIN_SPAN: f64 = 5e-4;
/// Seconds to either side of a key at which a jump shows.
const INSTANT: f64 = 1e-9;
/// Off-centre and irrational, so that neither an S-curve nor whole turns pass for a line.
const PROBES: [f64; 3] = [0.5, 0.211_324_865, 0.788_675_135];

/// The part of a file's time that a clip plays, and the keys of the curves to follow in it.
pub struct Timeline {
    /// The file's time, in seconds, that becomes the clip's time 0.
    pub start: f64,
    pub end: f64,
    /// In any order, within the clip or not.
    pub key_times: Vec<f64>,
    /// Keys no farther apart than this are samples already. A line joins them, as the curve between
    /// may swing through a flip of Euler angles that no frame shows.
    pub frame: f64,
}

/// Fits the tracks of one file, and refuses a file that asks for keys out of all proportion.
pub struct KeyFitter {
    allowed: usize,
    /// Numbers in the keys that were fitted, and in the tracks that were made of them.
    fitted: usize,
    stored: usize,
}

impl KeyFitter {
    pub fn new(file_bytes: usize) -> Self {
        Self { allowed: (150_000 + 4 * file_bytes) * <Transform as Sample>::MIN_COST, fitted: 0, stored: 0 }
    }

    /// Tracks for a node's transform. A property that is not `keyed` (translation, rotation, scale)
    /// gets one only if it leaves `rest`, so that it keeps the proportions of any rig it plays on.
    pub fn transform_tracks(
        &mut self,
        node: usize,
        rest: Transform,
        keyed: [bool; 3],
        timeline: Timeline,
        parent_from_node_at: impl Fn(f64) -> Transform,
    ) -> Result<Vec<Track>, Fault> {
        let keys = self.fit(timeline, &parent_from_node_at)?;
        let mut tracks = Vec::new();
        for (property, keyed) in
            [Property::Translation, Property::Rotation, Property::Scale].into_iter().zip(keyed)
        {
            let of = |transform: &Transform| match property {
                Property::Translation => transform.translation.extend(0.0),
                Property::Rotation => Vec4::from(transform.rotation),
                _ => transform.scale.extend(0.0),
            };
            if keyed || keys.iter().any(|(_, key)| of(key) != of(&rest)) {
                let width = if property == Property::Rotation { 4 } else { 3 };
                let write =
                    |key: &Transform, row: &mut [f32]| row.copy_from_slice(&of(key).to_array()[..width]);
                tracks.push(self.track(node, property, width, &keys, write)?);
            }
        }
        Ok(tracks)
    }

    /// A track of a node's morph weights, in which `weights_at` gives those of the `driven` targets.
    pub fn weight_track(
        &mut self,
        node: usize,
        rest: &[f32],
        driven: &[usize],
        timeline: Timeline,
        weights_at: impl Fn(f64) -> Vec<f32>,
    ) -> Result<Track, Fault> {
        let keys = self.fit(timeline, &weights_at)?;
        self.track(node, Property::Weights, rest.len(), &keys, |weights, row| {
            row.copy_from_slice(rest);
            driven.iter().zip(weights).for_each(|(&target, &weight)| row[target] = weight);
        })
    }

    /// Keys in the clip's time.
    fn fit<S: Sample>(&mut self, timeline: Timeline, at: &impl Fn(f64) -> S) -> Result<Vec<(f32, S)>, Fault> {
        let Timeline { start, end, key_times: mut times, frame } = timeline;
        CLIP_SECONDS.check((end - start).ceil() as u64)?;
        self.spend(times.len() / 4)?;
        times.retain(|&time| start < time && time < end);
        times.extend([start, end]);
        times.sort_by(f64::total_cmp);
        times.dedup();

        let in_clip = |time: f64| (time - start) as f32;
        let mut keys = vec![(0.0, at(start))];
        for span in times.windows(2) {
            let (leaving, arriving) = (at(span[0] + INSTANT), at(span[1] - INSTANT));
            let landed = at(span[1]);
            if !keys.last().is_some_and(|(_, key)| key.is_near(&leaving)) {
                keys.push((in_clip(span[0]).next_up().min(in_clip(span[1])), leaving.clone()));
            }
            let jumps = !landed.is_near(&arriving);
            let mut from = (span[0], leaving);
            let mut pending = vec![(span[1], if jumps { arriving } else { landed.clone() })];
            while let Some(to) = pending.pop() {
                let length = to.0 - from.0;
                let strays = |&t: &f64| !from.1.mix(&to.1, t as f32).is_near(&at(from.0 + length * t));
                let is_bent = span[1] - span[0] > frame && PROBES.iter().any(strays);
                if is_bent && length > MIN_SPAN {
                    let middle = from.0 + length / 2.0;
                    pending.extend([to, (middle, at(middle))]);
                } else {
                    // A real curve is this rough only at a break, so noise runs out of allowance early.
                    self.spend(to.1.cost() * if is_bent { 20 } else { 1 })?;
                    let before = keys.last().map_or(0.0, |key| key.0);
                    keys.push((in_clip(to.0).max(before), to.1.clone()));
                    from = to;
                }
            }
            if jumps {
                keys.push((in_clip(span[1]), landed));
            }
        }
        Ok(keys)
    }

    /// Counts work against the allowance, in numbers evaluated.
    pub fn spend(&mut self, numbers: usize) -> Result<(), Fault> {
        self.fitted += numbers;
        if self.fitted > self.allowed {
            return Err(Fault::new(format_args!(
                "its curves take more than {} numbers to follow, the limit for a file of this size; \
                 export it with baked animation",
                self.allowed
            )));
        }
        Ok(())
    }

    /// Leaves out the keys inside a run of equal values.
    fn track<S>(
        &mut self,
        node: usize,
        property: Property,
        width: usize,
        keys: &[(f32, S)],
        write: impl Fn(&S, &mut [f32]),
    ) -> Result<Track, Fault> {
        KEY_VALUES.check(self.stored + keys.len() * width)?;
        let (mut times, mut values) = (Vec::<f32>::new(), Vec::new());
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
        self.stored += values.len();
        Ok(Track { node, property, interpolation: Interpolation::Linear, times, values })
    }
}

/// What a set of curves gives at one time.
trait Sample: Clone {
    const MIN_COST: usize = 10;

    fn mix(&self, other: &Self, amount: f32) -> Self;
    /// True too where either is NaN: splitting would not help, and validation refuses it.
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
        // A long journey is held as tightly as a stride, for as long as f32 can tell.
        let distance = self.translation.length();
        let reach = distance.clamp(0.1, 1.0).max(distance * 0.01);
        let (ours, theirs) = (Vec4::from(self.rotation), Vec4::from(other.rotation));
        let errors = [
            self.translation.distance(other.translation) / reach,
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

    fn fit(key_times: &[f64], at: impl Fn(f64) -> Transform) -> Result<Vec<Track>, Fault> {
        let (start, end) = (key_times[0], key_times[key_times.len() - 1]);
        let timeline = Timeline { start, end, key_times: key_times.to_vec(), frame: 0.0 };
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
    fn whole_turns_between_two_keys_are_not_lost() {
        let turn = |time: f64| Quat::from_rotation_y((time * 8.0 * std::f64::consts::TAU) as f32);
        let tracks =
            fit(&[0.0, 1.0], |time| Transform { rotation: turn(time), ..Transform::IDENTITY }).unwrap();
        for time in (0..100).map(|step| step as f32 / 100.0) {
            assert!((tracks[0].sample_rotation(time) * Vec3::X).distance(turn(time.into()) * Vec3::X) < 3e-4);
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
        let fault = fit(&[0.0, 3600.0], |time| along_x((time * 1e6).sin())).unwrap_err();
        assert!(fault.to_string().contains("more than 1500000 numbers"), "{fault}");
    }
}
