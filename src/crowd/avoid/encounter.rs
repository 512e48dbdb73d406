//! The avoidance response of each agent in a group to one neighbour.
//!
//! Every term fades to zero at the edge of its range, so that motion is smooth.

use fearless_simd::{f32x8, mask32x8, prelude::*};
use fearless_simd_macros::simd;

use super::group::Group;
use super::{Agent, Traits};
use crate::crowd::lanes::{TINY, Vec2x8, ramp};

/// Agents plan with a velocity that is this fraction of the way from the actual to the preferred one, so that
/// a blocked agent still looks for a way round.
pub const INTENT: f32 = 0.3;
/// The gap, in metres, at which an agent notices a neighbour behind it.
pub const SIGHT_BEHIND: f32 = 0.5;
/// An agent sees further ahead than behind, by the distance that it covers in this many seconds.
pub const SIGHT_SECONDS: f32 = 2.0;
/// The maximum of that extra distance, in metres, which bounds the neighbour search.
pub const MAX_SIGHT: f32 = 16.0;
/// A neighbour that cannot be reached within this time is ignored.
pub const HORIZON_SECONDS: f32 = 3.0;
/// The gap, in metres, that agents like to leave.
pub const CLEARANCE: f32 = 0.2;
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
/// The gap, in metres, at which a braking agent aims to stop.
pub const STANDOFF: f32 = 0.1;

/// How far beyond its own rim an agent sees, if neither its speed nor its preferred speed is above `speed`.
pub fn sight_metres(speed: f32) -> f32 {
    (speed * SIGHT_SECONDS).min(MAX_SIGHT) + SIGHT_BEHIND
}

/// The disc in which an agent notices neighbours. It lies mostly ahead, because an agent that comes from
/// behind does the avoiding.
pub struct Perception<S: Simd> {
    pub center: Vec2x8<S>,
    pub radius: f32x8<S>,
    /// The velocity that the agent plans with.
    pub intent: Vec2x8<S>,
}

impl<S: Simd> Perception<S> {
    #[simd]
    pub fn of(simd: S, group: &Group<S>) -> Self {
        let intent = group.velocity + (group.preferred_velocity - group.velocity) * INTENT;
        let ahead = (intent * (SIGHT_SECONDS / 2.0)).limit(f32x8::splat(simd, MAX_SIGHT / 2.0));
        Self { center: group.position + ahead, radius: ahead.length() + group.radius + SIGHT_BEHIND, intent }
    }
}

/// The sum of an agent's responses to its neighbours.
pub struct Influence<S: Simd> {
    /// Acceleration perpendicular to the relative velocities, to miss the neighbours. Only walking agents
    /// apply it.
    pub dodge: Vec2x8<S>,
    /// Acceleration directly away from the neighbours that are closing too fast.
    pub brake: Vec2x8<S>,
    /// How fast `dodge` and `brake` decrease as the velocity responds to them, in 1/s.
    pub stiffness: f32x8<S>,
    /// The part of the preferred velocity, in m/s, that points at neighbours within the clearance.
    pub obstruction: f32x8<S>,
    /// The displacement that would undo the agent's share of its overlaps.
    pub separation: Vec2x8<S>,
    /// True if another agent has exactly the same position, which gives no direction in which to separate.
    pub coincides: mask32x8<S>,
}

impl<S: Simd> Influence<S> {
    /// The influence of the agents whose ranks are in `others`.
    #[simd]
    pub fn of(
        simd: S,
        group: &Group<S>,
        perception: &Perception<S>,
        sorted: &[Agent],
        others: &[u32],
    ) -> Self {
        let mut influence = Self::none(simd);
        for &rank in others {
            influence.add(simd, group, perception, &sorted[rank as usize], rank);
        }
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
            stiffness: zero,
            obstruction: zero,
            separation: nowhere,
            coincides,
        }
    }

    /// Adds the response to `other`. It may be a member of the group: in its own lane the offset is zero, so
    /// it adds nothing.
    #[inline(always)]
    fn add(&mut self, simd: S, group: &Group<S>, perception: &Perception<S>, other: &Agent, other_rank: u32) {
        let zero = f32x8::splat(simd, 0.0);
        let one = f32x8::splat(simd, 1.0);
        let position = Vec2x8::splat(simd, other.position);
        let velocity = Vec2x8::splat(simd, other.velocity);
        let offset = position - group.position;
        let distance = offset.length();
        let toward = offset * (one / (distance + TINY));
        let touching = group.radius + other.radius;
        let gap = distance - touching;

        // Two walking agents share the avoidance. A standing neighbour does not dodge, so the agent does all
        // of it.
        let share = 1.0 - 0.5 * f32::from(other.is(Traits::WALKS));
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
        self.stiffness += shortfall.simd_gt(zero).select(dodge_rate, zero);

        // Brake, to the degree that the dodge is failing.
        let closeness = (one - gap * CLEARANCE.recip()).max(zero);
        let danger = (fade * shortfall * CLEARANCE.recip()).max(closeness).min(one);
        // A standing agent makes way for a walker that it holds up, because the walker would otherwise wait
        // for ever.
        let (room, wanted) = if other.is(Traits::HELD_UP) {
            (CLEARANCE, other.preferred_velocity)
        } else {
            (0.0, other.velocity)
        };
        let standoff = group.walks.select(f32x8::splat(simd, STANDOFF), f32x8::splat(simd, room));
        let approach = group.velocity - Vec2x8::select(group.walks, velocity, Vec2x8::splat(simd, wanted));
        let excess = (standoff - gap).mul_add(HEADWAY_SECONDS.recip(), approach.dot(toward));
        let brakes = excess.simd_gt(zero) & distance.simd_gt(zero);
        let rate = brakes.select(weight * danger * BRAKE_RATE, zero);
        self.brake = self.brake - toward * (rate * excess);
        self.stiffness += rate;

        self.obstruction += group.preferred_velocity.dot(toward).max(zero) * closeness;
        let overlap_share = if other.is(Traits::MOVABLE) { 0.5 } else { 1.0 };
        self.separation = self.separation + toward * (gap.min(zero) * overlap_share);
        self.coincides |= distance.simd_eq(zero) & group.rank.simd_ne(other_rank);
    }
}
