//! What an agent decides at its turn, from its neighbours' influence.

use fearless_simd::{f32x8, mask32x8, prelude::*};
use fearless_simd_macros::simd;
use glam::Vec2;

use super::Traits;
use super::encounter::Influence;
use super::group::Group;
use super::sweep::ROUND_SECONDS;
use crate::crowd::lanes::{TINY, Vec2x8, ramp};
use crate::gather::GROUP;

/// The rate, in 1/s, at which the velocity returns to the preferred one.
pub const RELAXATION_RATE: f32 = 3.0;
/// Below this fraction of its preferred speed, an agent begins to count as stalled.
const STALL: f32 = 0.55;
/// How readily a stalled agent gives up its course when obstructed.
const YIELD: f32 = 1.2;
/// The fraction of its preferred speed at which a blocked agent sets off to the right.
const LEAN_RIGHT: f32 = 0.7;
/// How strongly a blocked agent keeps to the side that it is already moving towards.
const COMMITMENT: f32 = 10.0;
/// The fraction of an overlap that one round undoes. With a larger one, agents with several overlaps would
/// overshoot.
const SEPARATION: f32 = 0.6;
/// Radians. Its multiples point in well-spread directions.
const GOLDEN_ANGLE: f64 = 2.399_963_229_728_653;

/// Until its next turn, an agent accelerates by `push - stiffness * velocity`, on top of relaxing towards its
/// preferred velocity. That is the neighbours' influence as a linear function of the agent's own velocity, so it
/// eases off as the agent gives way. All zeros for an agent with nobody near.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Reaction {
    /// In 1/s.
    pub stiffness: f32,
    /// In m/s².
    pub push: Vec2,
    /// The drift, in m/s, that would undo its overlaps.
    pub separation: Vec2,
}

/// Fills one of `reactions` for each agent in the group.
#[simd]
pub fn decide<S: Simd>(simd: S, group: &Group<S>, influence: &Influence<S>, reactions: &mut [Reaction]) {
    let zero = Vec2x8::splat(simd, Vec2::ZERO);
    let force = deflection(simd, group, influence) * RELAXATION_RATE
        + influence.brake
        + Vec2x8::select(group.is(Traits::WALKS), influence.dodge, zero);

    // The change of velocity at which all forces would balance. Neighbours at the sides hardly resist a change
    // forward or back, so the stiffness that counts is the one along that change.
    let [by_x, by_z] = influence.stiffness;
    let (xx, xz, zz) = (by_x.x + RELAXATION_RATE, by_x.z, by_z.z + RELAXATION_RATE);
    let total = force + (group.preferred_velocity - group.velocity) * RELAXATION_RATE;
    let change = Vec2x8 { x: zz * total.x - xz * total.z, z: xx * total.z - xz * total.x }
        * (xx * zz - xz * xz).recip();
    let resistance = by_x * change.x + by_z * change.z;
    let stiffness = (resistance.dot(change) / (change.length_squared() + TINY)).max(0.0);
    let push = force - resistance + (group.velocity + change) * stiffness;

    let separation = separating_drift(simd, group, influence.separation, influence.coincides);

    for (lane, reaction) in (0..GROUP).zip(reactions) {
        let stiffness = stiffness[lane];
        *reaction = Reaction { stiffness, push: push.lane(lane), separation: separation.lane(lane) };
    }
}

/// The drift that makes up for `separation` over a few rounds. An agent that `coincides` with another has no
/// direction to go by, and is given one.
#[inline(always)]
pub fn separating_drift<S: Simd>(
    simd: S,
    group: &Group<S>,
    mut separation: Vec2x8<S>,
    coincides: mask32x8<S>,
) -> Vec2x8<S> {
    if coincides.any_true() {
        let way_out = Vec2x8::from_fn(simd, |lane| way_out(group.rank[lane])) * group.radius;
        separation = separation + Vec2x8::select(coincides, way_out, Vec2x8::splat(simd, Vec2::ZERO));
    }
    separation * (SEPARATION / ROUND_SECONDS)
}

/// What turns the preferred velocity sideways, to the degree that the agent is both obstructed and stalled. As
/// a result, no agent pushes against those in front, a jam becomes a roundabout, and an agent at a gap that
/// is too narrow moves on to the next gap.
#[simd]
fn deflection<S: Simd>(simd: S, group: &Group<S>, influence: &Influence<S>) -> Vec2x8<S> {
    let preferred = group.preferred_velocity;
    let per_speed = (preferred.length() + TINY).recip();
    let progress = group.velocity.dot(preferred) * per_speed * per_speed;
    let stalled = ramp(f32x8::splat(simd, 1.0) - progress * STALL.recip());
    let blocked = ramp(influence.obstruction * per_speed * YIELD) * stalled;
    let sidestep = group.velocity.dot(preferred.right()) * per_speed * per_speed;
    let side = sidestep.mul_add(COMMITMENT, LEAN_RIGHT).clamp(-1.0, 1.0);
    (preferred.right() * side - preferred) * blocked
}

fn way_out(rank: u32) -> Vec2 {
    Vec2::from_angle((f64::from(rank) * GOLDEN_ANGLE % std::f64::consts::TAU) as f32)
}
