//! Where a character looks, when its crowd has a `look_at`.

use glam::Vec3;

use super::bounded::bounded;
use super::{Kind, LookAt, Transform};
use crate::random::Random;
use crate::scene::GazeSpec;

/// Chooses things to look at, and moves the [`LookAt`] between them.
#[derive(Clone, Copy)]
pub struct Gaze {
    seconds_left: f32,
    /// A point in the world, or for a glance a direction in the character's own frame.
    interest: Vec3,
    weight: f32,
    /// From the eyes, in the character's own frame.
    offset: Vec3,
    random: Random,
}

impl Gaze {
    /// The share of the way to a new target that is covered in a second, as a rate.
    const QUICKNESS: f32 = 5.0;

    pub fn new(random: Random) -> Self {
        Self { seconds_left: 0.0, interest: Vec3::Z, weight: 0.0, offset: Vec3::Z, random }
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
            (self.seconds_left, self.weight) =
                (self.random.within(spec.every), self.random.within(spec.weight));
            self.interest = match spec.targets.len() {
                0 => Vec3::new(self.random.between(-1.3, 1.3), self.random.between(-0.15, 0.2), 1.0) * 8.0,
                count => spec.targets[self.random.below(count)].0.into(),
            };
        }
        let eyes = transform.position + Vec3::Y * (kind.asset.eye_height * transform.scale);
        let world_from_own = transform.world_from_own();
        let wanted = if spec.targets.is_empty() {
            self.interest
        } else {
            world_from_own.transpose() * (self.interest - eyes)
        };
        // Interest fades as a target passes behind, where the head would have to flip sides.
        let in_front = bounded(wanted.z / wanted.length().max(1e-6) * 2.5 + 1.0, 0.0, 1.0);
        let weight = bounded(weight, 0.0, 1.0);
        let ease = (Self::QUICKNESS * seconds).min(1.0);
        let distance = wanted.length();
        self.offset = self.offset.lerp(wanted.with_z(wanted.z.max(0.0)).normalize_or(Vec3::Z), ease);
        LookAt {
            target: eyes + world_from_own * self.offset * distance,
            weight: weight + (self.weight * in_front - weight) * ease,
            directed: false,
        }
    }
}
