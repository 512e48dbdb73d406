//! A group of movers in lanes, and how those that avoid move: by their own velocity, and by the drift with which
//! others push them.

use fearless_simd::{f32x8, mask32x8, prelude::*, u32x8};
use glam::Vec2;

use crate::crowd::Mover;
use crate::crowd::avoid::RELAXATION_RATE;
use crate::crowd::lanes::{Vec2x8, clamp_or_min};
use crate::crowd::mover::Response;
use crate::gather::{GROUP, gather};
use crate::scene::MAX_SPEED;

/// The multiple of its preferred speed that a character may reach to avoid others.
pub const MAX_SPEED_FACTOR: f32 = 1.5;
/// Below this speed, in m/s, an avoiding character that wants to stand stops dead.
pub const REST_SPEED: f32 = 0.02;

/// The fields of a group's movers.
pub struct Movers<S: Simd> {
    pub speed: f32x8<S>,
    pub pace: f32x8<S>,
    pub velocity: Vec2x8<S>,
    pub goal: Vec2x8<S>,
    pub distance_budget: f32x8<S>,
    pub flags: u32x8<S>,
}

impl<S: Simd> Movers<S> {
    #[inline(always)]
    pub fn load(simd: S, movers: &[Mover; GROUP]) -> Self {
        let [speed, pace, x, z] =
            gather(simd, movers, |it| [it.speed, it.pace, it.velocity.x, it.velocity.y]);
        let velocity = Vec2x8 { x, z };
        let [x, z, distance_budget, flags] =
            gather(simd, movers, |it| [it.goal.x, it.goal.y, it.distance_budget, f32::from_bits(it.flags)]);
        Self { speed, pace, velocity, goal: Vec2x8 { x, z }, distance_budget, flags: flags.to_bits() }
    }

    #[inline(always)]
    pub fn are(&self, flag: u32) -> mask32x8<S> {
        (self.flags & flag).simd_ne(0)
    }
}

/// How a group that avoids moves in a step.
pub struct Motion<S: Simd> {
    pub velocity: Vec2x8<S>,
    /// With the drift.
    pub ground_velocity: Vec2x8<S>,
    pub is_movable: mask32x8<S>,
}

impl<S: Simd> Motion<S> {
    /// Integrates each lane's reaction, within its limits of speed and acceleration.
    #[inline(always)]
    pub fn of(
        simd: S,
        movers: &Movers<S>,
        preferred_velocity: Vec2x8<S>,
        max_change: f32x8<S>,
        seconds: f32,
        responses: &mut [Response; GROUP],
    ) -> Self {
        let zero = Vec2x8::splat(simd, Vec2::ZERO);
        let [stiffness, x, z, _] = gather(simd, responses, |Response { reaction: it, .. }| {
            [it.stiffness, it.push.x, it.push.y, it.separation.x]
        });
        let before = movers.velocity;
        let speed_before = before.length();
        // A character that is slowing from a run may exceed the limit until it has had time to brake.
        let max_speed = clamp_or_min(movers.speed * movers.pace.max(1.0), 0.0, MAX_SPEED) * MAX_SPEED_FACTOR;
        let max_speed = max_speed.max(speed_before - max_change);
        let is_movable = max_speed.simd_gt(0.0);

        // A backward Euler step, so that stiff reactions cannot overshoot in a long step.
        let acceleration =
            (preferred_velocity - before) * RELAXATION_RATE + Vec2x8 { x, z } - before * stiffness;
        let change = acceleration * (stiffness + (RELAXATION_RATE + seconds.recip())).recip();
        let mut velocity = before + change.limit(max_change);
        let is_too_fast = velocity.is_longer_than(max_speed);
        if is_too_fast.any_true() {
            // Braking and a sideways change must not add up to more than the limit.
            velocity =
                Vec2x8::select(is_too_fast, before.towards(velocity.limit(max_speed), max_change), velocity);
        }
        let can_stop =
            velocity.length_squared().simd_lt(REST_SPEED * REST_SPEED) & speed_before.simd_le(max_change);
        let velocity = Vec2x8::select(can_stop & preferred_velocity.is_zero(), zero, velocity);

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
        Self { velocity, ground_velocity, is_movable }
    }
}
