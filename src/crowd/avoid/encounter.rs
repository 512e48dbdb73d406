//! The avoidance response of each agent in a group to one neighbour.
//!
//! Every term fades to zero at the edge of its range, so that motion is smooth.

use fearless_simd::{f32x8, mask32x8, prelude::*};
use fearless_simd_macros::simd;

use super::grid::Grid;
use super::group::Group;
use super::neighbours::{for_each_neighbour, matters};
use super::perception::{CLEARANCE, HORIZON_SECONDS, Perception};
use super::{Agent, Traits};
use crate::crowd::lanes::{TINY, Vec2x8, ramp};

/// An agent passes on the right, unless that is more than this many metres out of its way. The bias breaks
/// every mirror symmetry.
pub const KEEP_RIGHT: f32 = 0.08;
/// Added to the time until the closest approach, so that the urgency (the reciprocal of that time) is
/// bounded.
pub const REACTION_SECONDS: f32 = 0.25;
/// The dodge is `shortfall * (EARLY_DODGE / t + LATE_DODGE / t²)`, with `t` the time until the closest approach.
pub const EARLY_DODGE: f32 = 3.0;
pub const LATE_DODGE: f32 = 6.0;
/// An agent on a collision course brakes so as not to close the gap within this time.
pub const HEADWAY_SECONDS: f32 = 0.2;
/// The deceleration for each m/s of closing speed above what [`HEADWAY_SECONDS`] allows.
pub const BRAKE_RATE: f32 = 100.0;
/// The share of a brake's stiffness that also resists moving sideways. With all of it, a ring that closes in on its
/// centre brakes too slowly. With none, agents in a crush slip past each other and overshoot.
pub const SIDEWAYS_STIFFNESS: f32 = 0.25;
/// The gap, in metres, at which a braking agent aims to stop.
pub const STANDOFF: f32 = 0.1;

/// The sum of an agent's responses to its neighbours.
pub struct Influence<S: Simd> {
    /// Acceleration perpendicular to the relative velocities, to miss the neighbours. Only walking agents
    /// apply it.
    pub dodge: Vec2x8<S>,
    /// Acceleration directly away from the neighbours that are closing too fast.
    pub brake: Vec2x8<S>,
    /// How fast `dodge` and `brake` decrease as the velocity responds to them, in 1/s: the columns of a
    /// symmetric matrix.
    pub stiffness: [Vec2x8<S>; 2],
    /// The part of the preferred velocity, in m/s, that points at neighbours within the clearance.
    pub obstruction: f32x8<S>,
    /// The displacement that would undo the agent's share of its overlaps.
    pub separation: Vec2x8<S>,
    /// True if another agent has exactly the same position, which gives no direction in which to separate.
    pub coincides: mask32x8<S>,
}

impl<S: Simd> Influence<S> {
    /// The influence of those of `candidates` that matter.
    #[simd]
    pub fn of(
        simd: S,
        group: &Group<S>,
        perception: &Perception<S>,
        grid: &Grid,
        candidates: &[u32],
    ) -> Self {
        let mut influence = Self::none(simd);
        for_each_neighbour(
            simd,
            grid,
            group,
            candidates,
            #[inline(always)]
            |other: &Agent| matters(simd, group, perception, other),
            #[inline(always)]
            |other| influence.add(simd, group, perception, &other),
        );
        influence
    }

    #[inline(always)]
    fn none(simd: S) -> Self {
        let zero = f32x8::splat(simd, 0.0);
        let nowhere = Vec2x8 { x: zero, z: zero };
        let coincides = mask32x8::splat(simd, false);
        Self {
            dodge: nowhere,
            brake: nowhere,
            stiffness: [nowhere; 2],
            obstruction: zero,
            separation: nowhere,
            coincides,
        }
    }

    /// Adds the response to `other`, lane by lane. An agent's offset from itself is zero, which adds nothing.
    #[inline(always)]
    fn add(&mut self, simd: S, group: &Group<S>, perception: &Perception<S>, other: &Group<S>) {
        let zero = f32x8::splat(simd, 0.0);
        let one = f32x8::splat(simd, 1.0);
        let half = f32x8::splat(simd, 0.5);
        let Group { position, velocity, .. } = *other;
        let walks = group.is(Traits::WALKS);
        let offset = position - group.position;
        let distance = offset.length();
        let toward = offset * (one / (distance + TINY));
        let touching = group.radius + other.radius;
        let gap = distance - touching;

        // Two walking agents share the avoidance. A standing neighbour does not dodge, so the agent does all
        // of it.
        let share = other.is(Traits::WALKS).select(half, one);
        let sight = perception.radius + other.radius;
        let weight =
            ramp((one - (position - perception.center).length_squared() / (sight * sight)) * 3.0) * share;

        // The closest approach if both keep their velocity, and by how much it falls short of the clearance.
        let closing = perception.intent - velocity;
        let speed = closing.length() + TINY;
        let per_speed = one / speed;
        let forward = closing * per_speed;
        let ahead = offset.dot(forward).max(zero);
        let to_the_right = offset.dot(forward.right());
        let side = one.copysign(-to_the_right + KEEP_RIGHT);
        let clear = touching + CLEARANCE;
        let shortfall = side.mul_add(to_the_right, clear).max(zero);

        // Dodge, from when the neighbour comes within the time horizon until the two agents draw level.
        let seconds_squared = (offset.length_squared() - clear * clear) * per_speed * per_speed;
        let fade = ramp((one - seconds_squared * HORIZON_SECONDS.powi(-2)).min(ahead) * 3.0);
        let urgency = one / ahead.mul_add(per_speed, REACTION_SECONDS);
        let dodge_rate = weight * fade * urgency.mul_add(LATE_DODGE, EARLY_DODGE);
        self.dodge = self.dodge + forward.right() * (side * dodge_rate * shortfall * urgency);
        let dodge_stiffness = shortfall.simd_gt(zero).select(dodge_rate, zero);

        // Brake, to the degree that the dodge is failing.
        let closeness = (one - gap * CLEARANCE.recip()).max(zero);
        let danger = (fade * shortfall * CLEARANCE.recip()).max(closeness).min(one);
        // A standing agent makes way for a walker that it holds up, because the walker would otherwise wait
        // for ever.
        let makes_way = other.is(Traits::HELD_UP) & !walks;
        let standoff = walks.select(zero + STANDOFF, makes_way.select(zero + CLEARANCE, zero));
        let approach = group.velocity - Vec2x8::select(makes_way, other.preferred_velocity, velocity);
        let excess = (standoff - gap).mul_add(HEADWAY_SECONDS.recip(), approach.dot(toward));
        let brakes = excess.simd_gt(zero) & distance.simd_gt(zero);
        let rate = brakes.select(weight * danger * BRAKE_RATE, zero);
        self.brake = self.brake - toward * (rate * excess);
        let sideways_rate = rate * SIDEWAYS_STIFFNESS;
        let along = toward * (rate - sideways_rate);
        self.stiffness[0] = self.stiffness[0] + along * toward.x;
        self.stiffness[1] = self.stiffness[1] + along * toward.z;
        self.stiffness[0].x += sideways_rate + dodge_stiffness;
        self.stiffness[1].z += sideways_rate + dodge_stiffness;

        self.obstruction += group.preferred_velocity.dot(toward).max(zero) * closeness;
        let overlap_share = other.is(Traits::MOVABLE).select(half, one);
        self.separation = self.separation + toward * (gap.min(zero) * overlap_share);
        self.coincides |= distance.simd_eq(zero) & group.rank.simd_ne(other.rank);
    }
}
