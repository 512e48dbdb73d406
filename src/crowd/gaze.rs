//! Chooses look-at targets for the characters of a crowd that has a `look_at`.

use fearless_simd::{f32x8, mask32x8, prelude::*};
use fearless_simd_macros::simd;
use glam::Vec3;

use super::lanes::{TINY, clamp_or_min};
use super::runs::{everyone, groups};
use super::{LookAt, Transform};
use crate::gather::{GROUP, gather, group_at, prefetch_after, scatter, set_bits};
use crate::random::Random;
use crate::scene::GazeSpec;

/// The rate of exponential smoothing towards a new target, per second.
const SMOOTHING_RATE: f32 = 5.0;
/// How far ahead a character glances if the crowd lists no targets, in metres.
const GLANCE_METRES: f32 = 10.0;

/// Picks a new target at intervals, and eases the [`LookAt`] towards it.
#[derive(Clone, Copy, Debug)]
#[repr(C)] // Every step loads it as two runs of four words.
pub struct Gaze {
    /// A point in world space, or a direction in character space if the crowd lists no targets.
    target: Vec3,
    weight: f32,
    /// The smoothed look direction from the eyes, in character space.
    direction: Vec3,
    seconds_left: f32,
}

/// Draws a character's targets. It is apart from [`Gaze`], which every step reads.
#[derive(Clone, Copy)]
pub struct GazeRandom(pub Random);

impl Gaze {
    pub fn new(spec: &GazeSpec, random: &mut GazeRandom) -> Self {
        let mut gaze = Self { target: Vec3::Z, weight: 0.0, direction: Vec3::Z, seconds_left: 0.0 };
        gaze.pick(spec, random);
        gaze
    }

    fn pick(&mut self, spec: &GazeSpec, GazeRandom(random): &mut GazeRandom) {
        self.seconds_left = random.within(spec.every);
        self.weight = random.within(spec.weight);
        self.target = match spec.targets.len() {
            0 => Vec3::new(random.between(-1.3, 1.3), random.between(-0.15, 0.2), 1.0).normalize(),
            count => spec.targets[random.below(count)].0.into(),
        };
    }
}

/// Part of a run, all of one crowd.
pub struct Gazers<'a> {
    pub spec: &'a GazeSpec,
    /// In metres, at a scale of 1.
    pub eye_height: f32,
    pub transforms: &'a [Transform],
    pub gazes: &'a mut [Gaze],
    pub randoms: &'a mut [GazeRandom],
    pub looks: &'a mut [LookAt],
}

impl Gazers<'_> {
    #[simd]
    pub fn step<S: Simd>(&mut self, simd: S, seconds: f32) {
        let ease = (SMOOTHING_RATE * seconds).min(1.0);
        let mut due = 0;
        let (mut spare_gazes, mut spare_looks, mut spare_transforms) = (None, None, None);
        for first in groups(self.gazes.len()).map(|group| group * GROUP) {
            prefetch_after(self.gazes, first, GROUP);
            prefetch_after(self.looks, first, GROUP);
            let transforms = group_at(self.transforms, first, &mut spare_transforms);
            let ([x, y, z], [sin, cos], scale) = Transform::gather(simd, transforms);
            let eyes = [x, y + scale * self.eye_height, z];

            let gazes = group_at(self.gazes, first, &mut spare_gazes);
            let mut goal = gather(simd, gazes, |it| [it.target.x, it.target.y, it.target.z, it.weight]);
            let mut distance = f32x8::splat(simd, GLANCE_METRES);
            if !self.spec.targets.is_empty() {
                let [x, y, z] = [goal[0] - eyes[0], goal[1] - eyes[1], goal[2] - eyes[2]];
                (goal, distance) = aim([x * cos - z * sin, y, x * sin + z * cos], goal[3]);
            }
            let [x, y, z, seconds_left] =
                gather(simd, gazes, |it| [it.direction.x, it.direction.y, it.direction.z, it.seconds_left]);
            let [x, y, z] = [x + (goal[0] - x) * ease, y + (goal[1] - y) * ease, z + (goal[2] - z) * ease];
            let seconds_left = seconds_left - seconds;
            due |= seconds_left.simd_le(0.0).to_bitmask() << first;
            scatter([x, y, z, seconds_left], &mut self.gazes[first..], |gaze, [x, y, z, seconds_left]| {
                (gaze.direction, gaze.seconds_left) = (Vec3::new(x, y, z), seconds_left);
            });

            let looks = group_at(self.looks, first, &mut spare_looks);
            let [_, _, _, weight] =
                gather(simd, looks, |it| [it.target.x, it.target.y, it.target.z, it.weight]);
            let weight = clamp_or_min(weight, 0.0, 1.0);
            let look = [
                eyes[0] + (x * cos + z * sin) * distance,
                eyes[1] + y * distance,
                eyes[2] + (z * cos - x * sin) * distance,
                weight + (goal[3] - weight) * ease,
            ];
            scatter(look, &mut self.looks[first..], |look, [x, y, z, weight]| {
                if !(look.is_user_controlled | look.is_on_target) {
                    (look.target, look.weight) = (Vec3::new(x, y, z), weight);
                }
            });
        }
        self.pick(due & everyone(self.gazes.len()));
    }

    #[inline(never)]
    fn pick(&mut self, places: u64) {
        set_bits(places).for_each(|place| self.gazes[place].pick(self.spec, &mut self.randoms[place]));
    }
}

/// For a target at `offset` from the eyes in character space: the direction to look in with the weight that suits
/// it, and the target's distance.
#[inline(always)]
fn aim<S: Simd>([x, y, z]: [f32x8<S>; 3], weight: f32x8<S>) -> ([f32x8<S>; 4], f32x8<S>) {
    let zero = f32x8::splat(x.simd, 0.0);
    let across_squared = x * x + y * y;
    let distance = (across_squared + z * z).sqrt();
    // Fade the weight out as the target passes behind the character, where the head would flip sides.
    let in_front = clamp_or_min(z / (distance + TINY) * 2.5 + 1.0, 0.0, 1.0);
    let z = z.max(0.0);
    let per_length = (across_squared + z * z).sqrt().recip();
    // A target straight behind has no direction, and neither has one seen from a transform that is not finite.
    let is_valid: mask32x8<S> = per_length.is_finite() & distance.is_finite();
    let direction = [
        is_valid.select(x * per_length, zero),
        is_valid.select(y * per_length, zero),
        is_valid.select(z * per_length, zero + 1.0),
        weight * in_front,
    ];
    (direction, distance)
}
