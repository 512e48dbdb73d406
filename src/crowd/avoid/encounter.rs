//! What one neighbour asks of each agent in a group.
//!
//! Every term fades to zero at the edge of its range, so that motion is smooth.

use fearless_simd::{f32x8, mask32x8, prelude::*};
use fearless_simd_macros::simd;

use super::Agent;
use super::group::Group;
use super::lanes::{TINY, Vec2x8, ramp};

/// Agents plan with a velocity this much of the way to the preferred one, so one held up still looks for a way.
pub const INTENT: f32 = 0.3;
/// The gap, in metres, at which an agent notices someone behind it.
pub const SIGHT_BEHIND: f32 = 0.5;
/// Seconds of its own travel by which it sees further ahead.
pub const SIGHT_SECONDS: f32 = 2.0;
/// Bounds the search, in metres.
pub const MAX_SIGHT: f32 = 16.0;
/// A neighbour that cannot be reached within this time is ignored.
pub const HORIZON_SECONDS: f32 = 3.0;
/// The gap, in metres, that agents like to leave.
pub const CLEARANCE: f32 = 0.2;
/// Agents pass on the right unless that is this many metres out of their way. It breaks every mirror symmetry.
pub const KEEP_RIGHT: f32 = 0.08;
/// Added to the time until the closest approach, which bounds the urgency.
pub const REACTION_SECONDS: f32 = 0.25;
/// The dodge is `shortfall * (EARLY_DODGE / t + LATE_DODGE / t²)`, with `t` the time until the closest approach.
pub const EARLY_DODGE: f32 = 3.0;
pub const LATE_DODGE: f32 = 6.0;
/// An agent on a collision course brakes so as not to close the gap within this time.
pub const HEADWAY_SECONDS: f32 = 0.2;
/// Deceleration for each m/s by which it closes faster than that.
pub const BRAKE_RATE: f32 = 100.0;
/// The gap, in metres, at which it means to come to a halt.
pub const STANDOFF: f32 = 0.1;

/// The disc that an agent watches. It lies mostly ahead, since whoever comes from behind does the avoiding.
pub struct View<S: Simd> {
    pub center: Vec2x8<S>,
    pub radius: f32x8<S>,
    /// The velocity that the agent plans with.
    pub intent: Vec2x8<S>,
}

impl<S: Simd> View<S> {
    #[simd]
    pub fn of(simd: S, group: &Group<S>) -> Self {
        let intent = group.velocity + (group.preferred_velocity - group.velocity) * INTENT;
        let ahead = (intent * (SIGHT_SECONDS / 2.0)).limit(f32x8::splat(simd, MAX_SIGHT / 2.0));
        Self { center: group.position + ahead, radius: ahead.length() + group.radius + SIGHT_BEHIND, intent }
    }
}

/// The sum of what an agent's neighbours ask of it.
pub struct Influence<S: Simd> {
    /// Acceleration across the relative velocities, to miss them. Only those who walk follow it.
    pub dodge: Vec2x8<S>,
    /// Acceleration straight away from those that close in too fast.
    pub brake: Vec2x8<S>,
    /// How fast those two fall as the velocity follows them, in 1/s.
    pub stiffness: f32x8<S>,
    /// How much of the preferred velocity, in m/s, points at those within the clearance.
    pub obstruction: f32x8<S>,
    /// The displacement that would undo the agent's share of its overlaps.
    pub separation: Vec2x8<S>,
    /// Someone else is on the very same spot, which gives no direction to part in.
    pub coincides: mask32x8<S>,
}

impl<S: Simd> Influence<S> {
    /// The influence of the agents in the slots `others`.
    #[simd]
    pub fn of(simd: S, group: &Group<S>, view: &View<S>, sorted: &[Agent], others: &[u32]) -> Self {
        let mut influence = Self::none(simd);
        for &slot in others {
            influence.add(simd, group, view, &sorted[slot as usize], slot);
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

    /// `other` may be one of the group: with no offset, it asks nothing of itself.
    #[inline(always)]
    fn add(&mut self, simd: S, group: &Group<S>, view: &View<S>, other: &Agent, other_slot: u32) {
        let (zero, one) = (f32x8::splat(simd, 0.0), f32x8::splat(simd, 1.0));
        let (position, velocity) = (Vec2x8::splat(simd, other.position), Vec2x8::splat(simd, other.velocity));
        let offset = position - group.position;
        let distance = offset.length();
        let toward = offset * (one / (distance + TINY));
        let touching = group.radius + other.radius;
        let gap = distance - touching;

        // One that does not walk does not dodge either, which leaves it all to the agent.
        let share = if other.walks() { 0.5 } else { 1.0 };
        let sight = view.radius + other.radius;
        let weight = ramp((one - (position - view.center).length_squared() / (sight * sight)) * 3.0) * share;

        // The closest approach, if nobody changes plan, and by how much it falls short of the clearance.
        let closing = view.intent - velocity;
        let speed = closing.length() + TINY;
        let per_speed = one / speed;
        let forward = closing * per_speed;
        let (ahead, to_the_right) = (offset.dot(forward).max(zero), offset.dot(forward.right()));
        let side = one.copysign(-to_the_right + KEEP_RIGHT);
        let clear = touching + CLEARANCE;
        let shortfall = side.mul_add(to_the_right, clear).max(zero);

        // Dodge, from the horizon until the two draw level.
        let seconds_squared = (offset.length_squared() - clear * clear) * per_speed * per_speed;
        let fade = ramp((one - seconds_squared * HORIZON_SECONDS.powi(-2)).min(ahead) * 3.0);
        let urgency = one / ahead.mul_add(per_speed, REACTION_SECONDS);
        let dodge_rate = weight * fade * urgency.mul_add(LATE_DODGE, EARLY_DODGE);
        self.dodge = self.dodge + forward.right() * (side * dodge_rate * shortfall * urgency);
        self.stiffness += shortfall.simd_gt(zero).select(dodge_rate, zero);

        // Brake, as far as the dodge is failing.
        let closeness = (one - gap * CLEARANCE.recip()).max(zero);
        let danger = (fade * shortfall * CLEARANCE.recip()).max(closeness).min(one);
        // One that stands clears the way of a walker who is held up, and would otherwise wait for ever.
        let (room, wanted) =
            if other.is_held_up() { (CLEARANCE, other.preferred_velocity) } else { (0.0, other.velocity) };
        let standoff = group.walks.select(f32x8::splat(simd, STANDOFF), f32x8::splat(simd, room));
        let approach = group.velocity - Vec2x8::select(group.walks, velocity, Vec2x8::splat(simd, wanted));
        let excess = (standoff - gap).mul_add(HEADWAY_SECONDS.recip(), approach.dot(toward));
        let brakes = excess.simd_gt(zero) & distance.simd_gt(zero);
        let rate = brakes.select(weight * danger * BRAKE_RATE, zero);
        self.brake = self.brake - toward * (rate * excess);
        self.stiffness += rate;

        self.obstruction += group.preferred_velocity.dot(toward).max(zero) * closeness;
        let overlap_share = if other.max_speed > 0.0 { 0.5 } else { 1.0 };
        self.separation = self.separation + toward * (gap.min(zero) * overlap_share);
        self.coincides |= distance.simd_eq(zero) & group.slot.simd_ne(other_slot);
    }
}
