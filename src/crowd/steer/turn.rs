//! Turns characters towards their velocities.
//!
//! A turn is a long chain of roots and divisions, at the end of another. Turns are therefore put off until there are
//! several, which a processor can then overlap.

use fearless_simd::{f32x8, mask32x8, prelude::*};
use glam::Vec2;

use crate::crowd::Transform;
use crate::crowd::lanes::Vec2x8;
use crate::gather::GROUP;

/// Below this speed, in m/s, the velocity's direction is unreliable, so turning slows in proportion.
pub const FULL_TURN_RATE_SPEED: f32 = 0.15;
/// Heading errors smaller than this are not corrected.
const MIN_TURN_RADIANS: f32 = 1e-5;
const MAX_PENDING: usize = 8;

/// The groups in which someone is still to turn.
pub struct Turns<S: Simd> {
    pending: [Turn<S>; MAX_PENDING],
    /// Their new facings. Updating the old ones in place would compile to masked stores, which are slow.
    turned: [Vec2x8<S>; MAX_PENDING],
    len: usize,
}

#[derive(Clone, Copy)]
struct Turn<S: Simd> {
    group: usize,
    facing: Vec2x8<S>,
    velocity: Vec2x8<S>,
    turns: mask32x8<S>,
    /// At full rate.
    max_radians: f32x8<S>,
}

impl<S: Simd> Turns<S> {
    #[inline(always)]
    pub fn new(simd: S) -> Self {
        let zero = Vec2x8::splat(simd, Vec2::ZERO);
        let none = Turn {
            group: 0,
            facing: zero,
            velocity: zero,
            turns: mask32x8::splat(simd, false),
            max_radians: zero.x,
        };
        Self { pending: [none; MAX_PENDING], turned: [zero; MAX_PENDING], len: 0 }
    }

    /// The lanes that `may_turn` will turn towards `velocity`, by at most `max_radians`.
    #[inline(always)]
    pub fn add(
        &mut self,
        group: usize,
        facing: Vec2x8<S>,
        velocity: Vec2x8<S>,
        may_turn: mask32x8<S>,
        max_radians: f32x8<S>,
    ) {
        let is_aligned = facing.right().dot(velocity).abs().simd_le(facing.dot(velocity) * MIN_TURN_RADIANS);
        let turns = may_turn & !is_aligned;
        if turns.any_true() {
            self.pending[self.len] = Turn { group, facing, velocity, turns, max_radians };
            self.len += 1;
        }
    }

    #[inline(always)]
    pub fn is_full(&self) -> bool {
        self.len == MAX_PENDING
    }

    #[inline(always)]
    pub fn apply(&mut self, transforms: &mut [[Transform; GROUP]]) {
        let pending = &self.pending[..std::mem::take(&mut self.len)];
        for (&Turn { facing, velocity, max_radians, .. }, turned) in pending.iter().zip(&mut self.turned) {
            let aside = facing.right().dot(velocity);
            // Using `max_angle` as a tangent rotates by `atan(max_angle)`, which is smaller, so the limit holds.
            let max_angle = max_radians * (velocity.length() * FULL_TURN_RATE_SPEED.recip()).min(1.0);
            let is_within_reach = aside.abs().simd_le(max_angle * facing.dot(velocity));
            *turned = Vec2x8::select(
                is_within_reach,
                velocity,
                facing + facing.right() * max_angle.copysign(aside),
            );
        }
        for (turn, turned) in pending.iter().zip(&mut self.turned) {
            let length = turned.length();
            let unit = Vec2x8 { x: turned.x / length, z: turned.z / length };
            // The facing that a program wrote may have had no direction.
            let is_valid = (unit.length_squared() - 1.0).abs().simd_lt(1e-4);
            let unit = Vec2x8::select(is_valid, unit, Vec2x8::splat(length.simd, Vec2::Y));
            *turned = Vec2x8::select(turn.turns, unit, turn.facing);
        }
        for (turn, turned) in pending.iter().zip(&self.turned) {
            (0..GROUP).for_each(|lane| transforms[turn.group][lane].facing = turned.lane(lane));
        }
    }
}
