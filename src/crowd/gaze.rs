//! Chooses look-at targets for the characters of a crowd that has a `look_at`.

use glam::{Vec3, Vec3A, Vec4};

use super::sanitize::clamp_or_min;
use super::{LookAt, Transform};
use crate::random::Random;
use crate::scene::GazeSpec;

/// The rate of exponential smoothing towards a new target, per second.
const SMOOTHING_RATE: f32 = 5.0;
/// How far ahead a character glances if the crowd lists no targets, in metres.
const GLANCE_METRES: f32 = 10.0;

/// Picks a new target at intervals, and eases the [`LookAt`] towards it.
#[derive(Clone, Copy)]
pub struct Gaze {
    /// A point in world space, or a direction in character space if the crowd lists no targets. Then the weight.
    goal: Vec4,
    /// The smoothed look direction from the eyes, in character space.
    direction: Vec3,
    seconds_left: f32,
}

/// Draws a character's targets. It is apart from [`Gaze`], which every step reads.
#[derive(Clone, Copy)]
pub struct GazeRandom(pub Random);

impl Gaze {
    pub const NEW: Self = Self { goal: Vec4::ZERO, direction: Vec3::Z, seconds_left: 0.0 };

    /// Counts down to the next pick, and returns whether it is due.
    #[inline(always)]
    pub fn tick(&mut self, seconds: f32) -> bool {
        self.seconds_left -= seconds;
        self.seconds_left <= 0.0
    }

    #[cold]
    pub fn pick(&mut self, spec: &GazeSpec, GazeRandom(random): &mut GazeRandom) {
        self.seconds_left = random.within(spec.every);
        let weight = random.within(spec.weight);
        let target = match spec.targets.len() {
            0 => Vec3::new(random.between(-1.3, 1.3), random.between(-0.15, 0.2), 1.0).normalize(),
            count => spec.targets[random.below(count)].0.into(),
        };
        self.goal = target.extend(weight);
    }

    /// The share of the way to its goal that a gaze covers in a step of `seconds`.
    pub fn ease(seconds: f32) -> f32 {
        (SMOOTHING_RATE * seconds).min(1.0)
    }

    /// Eases `look` towards the goal. `eye_height` is in metres, at a scale of 1.
    #[inline(always)]
    pub fn follow(
        &mut self,
        look: &mut LookAt,
        transform: &Transform,
        eye_height: f32,
        has_targets: bool,
        ease: f32,
    ) {
        let eyes = Vec3A::from(transform.position) + Vec3A::Y * (eye_height * transform.scale);
        let (goal, distance) =
            if has_targets { self.aim(eyes, transform) } else { (self.goal, GLANCE_METRES) };
        let current = self.direction.extend(clamp_or_min(look.weight, 0.0, 1.0));
        let eased = current + (goal - current) * ease;
        self.direction = eased.truncate();
        look.weight = eased.w;
        look.target = (eyes + transform.world_from_character() * Vec3A::from_vec4(eased) * distance).into();
    }

    /// The direction to the target in character space with the weight that suits it, and the target's distance.
    #[inline(always)]
    fn aim(&self, eyes: Vec3A, transform: &Transform) -> (Vec4, f32) {
        let offset = transform.world_from_character().transpose_mul_vec3a(Vec3A::from_vec4(self.goal) - eyes);
        let distance = offset.length();
        // Fade the weight out as the target passes behind the character, where the head would flip sides.
        let in_front = clamp_or_min(offset.z / distance.max(1e-6) * 2.5 + 1.0, 0.0, 1.0);
        (offset.with_z(offset.z.max(0.0)).normalize_or(Vec3A::Z).extend(self.goal.w * in_front), distance)
    }
}
