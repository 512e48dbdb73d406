//! Samples functions of phase, from 0 to 1, into clips.

use glam::Quat;
use throng::internal::model::{Clip, Interpolation, Property, Track};

use super::curve::steps;
use super::posture::Posture;
use super::skeleton::HIPS;

#[derive(Clone, Copy)]
pub struct Timing {
    pub frames: usize,
    pub keys_per_second: f32,
}

impl Timing {
    /// At 30 keys a second.
    pub const fn frames(frames: usize) -> Self {
        Self { frames, keys_per_second: 30.0 }
    }

    pub fn seconds(self) -> f32 {
        self.frames as f32 / self.keys_per_second
    }

    pub fn clip(self, name: &str, tracks: Vec<Track>) -> Clip {
        Clip { name: name.into(), duration: self.seconds(), tracks }
    }

    /// A clip of the body alone, which ends in the pose that it starts in.
    pub fn cycle(self, name: &str, posture: impl Fn(f32) -> Posture) -> Clip {
        self.clip(name, self.body(posture))
    }

    /// A clip of the body alone, which ends at phase 1.
    pub fn one_way(self, name: &str, posture: impl Fn(f32) -> Posture) -> Clip {
        let postures: Vec<Posture> = steps(0.0, 1.0, self.frames).into_iter().map(posture).collect();
        self.clip(name, self.joint_tracks(&postures))
    }

    pub fn body(self, posture: impl Fn(f32) -> Posture) -> Vec<Track> {
        self.joint_tracks(&self.sample(posture))
    }

    /// The hips' translation, and the rotation of every joint that leaves its rest.
    fn joint_tracks(self, postures: &[Posture]) -> Vec<Track> {
        let hips = postures.iter().flat_map(|key| (key.skeleton.offset(HIPS) + key.shift).to_array());
        let mut tracks = vec![self.track(HIPS, Property::Translation, hips.collect())];
        for joint in 0..postures[0].rotations.len() {
            let keys = postures.iter().map(|key| key.rotations[joint]);
            if keys.clone().any(|rotation| rotation != Quat::IDENTITY) {
                let values = keys.flat_map(|key| (if key.w < 0.0 { -key } else { key }).to_array());
                tracks.push(self.track(joint, Property::Rotation, values.collect()));
            }
        }
        tracks
    }

    /// Ends at phase 1, so a cycle's weights must end as they start.
    pub fn weights(self, node: usize, weights: impl Fn(f32) -> Vec<f32>) -> Track {
        self.track(
            node,
            Property::Weights,
            steps(0.0, 1.0, self.frames).into_iter().flat_map(weights).collect(),
        )
    }

    /// Samples `value` at each key. The last key repeats the first, so that the clip loops.
    fn sample<T>(self, value: impl Fn(f32) -> T) -> Vec<T> {
        (0..=self.frames).map(|frame| value((frame % self.frames) as f32 / self.frames as f32)).collect()
    }

    fn track(self, node: usize, property: Property, values: Vec<f32>) -> Track {
        let times = (0..=self.frames).map(|frame| frame as f32 / self.keys_per_second).collect();
        Track { node, property, interpolation: Interpolation::Linear, times, values }
    }
}
