//! A group of movers in the middle of a step, and the parts of that step that need no goal.

use fearless_simd::{f32x8, mask32x8, prelude::*};
use glam::Vec2;

use crate::crowd::avoid::RELAXATION_RATE;
use crate::crowd::lanes::{TINY, Vec2x8};
use crate::crowd::mover::Response;
use crate::gather::{GROUP, gather};

/// The multiple of its preferred speed that a character may reach to avoid others.
pub const MAX_SPEED_FACTOR: f32 = 1.5;
/// Below this speed, in m/s, an avoiding character that wants to stand stops dead.
pub const REST_SPEED: f32 = 0.02;
/// Below this speed, in m/s, the velocity's direction is unreliable, so turning slows in proportion.
pub const FULL_TURN_RATE_SPEED: f32 = 0.15;
/// Errors of heading below this many radians, and of velocity below this share of the speed, are only rounding.
/// They are not corrected, so a character that walks straight on changes nothing but its position.
const NEGLIGIBLE: f32 = 1e-5;

#[derive(Clone, Copy)]
pub struct Stride<S: Simd> {
    /// As the transforms hold it, which may be out of range.
    pub position: Vec2x8<S>,
    pub facing: Vec2x8<S>,
    /// Before the step.
    pub velocity: Vec2x8<S>,
    pub preferred_velocity: Vec2x8<S>,
    /// For those that avoid.
    pub max_speed: f32x8<S>,
    /// The most that this step may change the velocity and the heading by.
    pub max_change: f32x8<S>,
    pub max_radians: f32x8<S>,
}

/// How a group moves in a step.
#[derive(Clone, Copy)]
pub struct Motion<S: Simd> {
    pub velocity: Vec2x8<S>,
    /// With the drift.
    pub ground_velocity: Vec2x8<S>,
    pub is_movable: mask32x8<S>,
}

impl<S: Simd> Stride<S> {
    #[inline(always)]
    pub fn still(simd: S) -> Self {
        let zero = Vec2x8::splat(simd, Vec2::ZERO);
        Self {
            position: zero,
            facing: zero,
            velocity: zero,
            preferred_velocity: zero,
            max_speed: zero.x,
            max_change: zero.x,
            max_radians: zero.x,
        }
    }

    /// For those that do not avoid: accelerates towards the preferred velocity.
    #[inline(always)]
    pub fn unhindered(&self) -> Motion<S> {
        let Self { mut velocity, preferred_velocity, max_change, .. } = *self;
        let error_squared = (preferred_velocity - velocity).length_squared();
        let is_settled = error_squared.simd_le(preferred_velocity.length_squared() * NEGLIGIBLE.powi(2));
        if is_settled.any_false() {
            velocity = Vec2x8::select(is_settled, velocity, velocity.towards(preferred_velocity, max_change));
        }
        Motion { velocity, ground_velocity: velocity, is_movable: mask32x8::splat(max_change.simd, true) }
    }

    /// Integrates each lane's reaction, within its limits of speed and acceleration.
    #[inline(always)]
    pub fn giving_way(&self, seconds: f32, responses: &mut [Response; GROUP]) -> Motion<S> {
        let Self { velocity: before, preferred_velocity, max_change, .. } = *self;
        let simd = max_change.simd;
        let [stiffness, x, z, _] = gather(simd, responses, |Response { reaction: it, .. }| {
            [it.stiffness, it.push.x, it.push.y, it.separation.x]
        });
        let speed_before = before.length();
        // A character that is slowing from a run may exceed the limit until it has had time to brake.
        let max_speed = self.max_speed.max(speed_before - max_change);

        // A backward Euler step, so that stiff reactions cannot overshoot in a long step.
        let acceleration =
            (preferred_velocity - before) * RELAXATION_RATE + Vec2x8 { x, z } - before * stiffness;
        let response_seconds = (stiffness + (RELAXATION_RATE + seconds.recip())).recip();
        let mut velocity =
            before + acceleration * response_seconds.min(max_change / (acceleration.length() + TINY));
        let is_too_fast = velocity.is_longer_than(max_speed);
        if is_too_fast.any_true() {
            // Braking and a sideways change must not add up to more than the limit.
            velocity =
                Vec2x8::select(is_too_fast, before.towards(velocity.limit(max_speed), max_change), velocity);
        }
        let can_stop =
            velocity.length_squared().simd_lt(REST_SPEED * REST_SPEED) & speed_before.simd_le(max_change);
        let velocity = Vec2x8::select(
            can_stop & preferred_velocity.is_zero(),
            Vec2x8::splat(simd, Vec2::ZERO),
            velocity,
        );

        // Drift moves a character without turning it. It shares the limit of acceleration with the character's
        // own velocity, so that limit holds for the path over the ground.
        let [separation_x, separation_z, x, z] = gather(simd, responses, |it| {
            [it.reaction.separation.x, it.reaction.separation.y, it.drift.x, it.drift.y]
        });
        let separation = Vec2x8 { x: separation_x, z: separation_z };
        let drift = Vec2x8 { x, z };
        let is_free = separation.is_zero() & drift.is_zero();
        let mut ground_velocity = velocity;
        if is_free.any_false() {
            let wanted =
                Vec2x8::select(separation.is_zero(), velocity, (velocity + separation).limit(max_speed));
            ground_velocity = Vec2x8::select(is_free, velocity, (before + drift).towards(wanted, max_change));
            let drift = ground_velocity - velocity;
            (0..GROUP).for_each(|lane| responses[lane].drift = drift.lane(lane));
        }
        Motion { velocity, ground_velocity, is_movable: max_speed.simd_gt(0.0) }
    }

    /// The facings after a turn towards `velocity`, if anyone turns. One that `avoids` and is only being pushed keeps
    /// its facing.
    #[inline(always)]
    pub fn turned(&self, velocity: Vec2x8<S>, avoids: bool) -> Option<Vec2x8<S>> {
        let Self { facing, max_radians, .. } = *self;
        let ahead = facing.dot(velocity);
        let aside = facing.right().dot(velocity);
        let mut turns = !velocity.is_zero() & !aside.abs().simd_le(ahead * NEGLIGIBLE);
        if avoids {
            turns &= !self.preferred_velocity.is_zero();
        }
        if !turns.any_true() {
            return None;
        }
        // Using `max_angle` as a tangent rotates by `atan(max_angle)`, which is smaller, so the limit holds.
        let max_angle = max_radians * (velocity.length() * FULL_TURN_RATE_SPEED.recip()).min(1.0);
        let is_within_reach = aside.abs().simd_le(max_angle * ahead);
        let turned =
            Vec2x8::select(is_within_reach, velocity, facing + facing.right() * max_angle.copysign(aside));
        let length = turned.length();
        // The facing that a program wrote may have had no direction.
        let is_valid = length.simd_gt(1e-18) & length.simd_lt(f32::MAX);
        let unit = Vec2x8 { x: turned.x / length, z: turned.z / length };
        Some(Vec2x8::select(
            turns,
            Vec2x8::select(is_valid, unit, Vec2x8::splat(length.simd, Vec2::Y)),
            facing,
        ))
    }
}
