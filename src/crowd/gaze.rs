//! Chooses look-at targets for the characters of a crowd that has a `look_at`.

use glam::Vec3;

use super::sanitize::clamp_or_min;
use super::{Kind, LookAt, Transform};
use crate::random::Random;
use crate::scene::GazeSpec;

/// Picks a new target at intervals, and eases the [`LookAt`] towards it.
#[derive(Clone, Copy)]
pub struct Gaze {
    seconds_left: f32,
    /// A point in world space, or a direction in character space if the crowd lists no targets.
    target: Vec3,
    weight: f32,
    /// The smoothed look direction from the eyes, in character space.
    direction: Vec3,
    random: Random,
}

impl Gaze {
    /// The rate of exponential smoothing towards a new target, per second.
    const SMOOTHING_RATE: f32 = 5.0;

    pub fn new(random: Random) -> Self {
        Self { seconds_left: 0.0, target: Vec3::Z, weight: 0.0, direction: Vec3::Z, random }
    }

    #[inline]
    pub fn step(
        &mut self,
        spec: &GazeSpec,
        kind: &Kind,
        transform: &Transform,
        weight: f32,
        seconds: f32,
    ) -> LookAt {
        self.seconds_left -= seconds;
        if self.seconds_left <= 0.0 {
            self.seconds_left = self.random.within(spec.every);
            self.weight = self.random.within(spec.weight);
            self.target = match spec.targets.len() {
                0 => Vec3::new(self.random.between(-1.3, 1.3), self.random.between(-0.15, 0.2), 1.0) * 8.0,
                count => spec.targets[self.random.below(count)].0.into(),
            };
        }
        let eyes = transform.position + Vec3::Y * (kind.asset.eye_height * transform.scale);
        let world_from_character = transform.world_from_character();
        let target_in_character = if spec.targets.is_empty() {
            self.target
        } else {
            world_from_character.transpose() * (self.target - eyes)
        };
        // Fade the weight out as the target passes behind the character, where the head would flip sides.
        let in_front = clamp_or_min(
            target_in_character.z / target_in_character.length().max(1e-6) * 2.5 + 1.0,
            0.0,
            1.0,
        );
        let weight = clamp_or_min(weight, 0.0, 1.0);
        let ease = (Self::SMOOTHING_RATE * seconds).min(1.0);
        let distance = target_in_character.length();
        self.direction = self
            .direction
            .lerp(target_in_character.with_z(target_in_character.z.max(0.0)).normalize_or(Vec3::Z), ease);
        LookAt {
            target: eyes + world_from_character * self.direction * distance,
            weight: weight + (self.weight * in_front - weight) * ease,
            is_user_controlled: false,
        }
    }
}
