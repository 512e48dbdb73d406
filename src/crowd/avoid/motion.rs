//! Integrates one step for a group, from its preferred velocities and its neighbours' influence, within its
//! limits of speed and acceleration.

use fearless_simd::{f32x8, prelude::*};
use fearless_simd_macros::simd;
use glam::Vec2;

use super::encounter::Influence;
use super::group::Group;
use super::lanes::{TINY, Vec2x8, ramp};

/// The rate, in 1/s, at which the velocity returns to the preferred one.
const RELAXATION_RATE: f32 = 3.0;
/// Below this fraction of its preferred speed, an agent begins to count as stalled.
const STALL: f32 = 0.55;
/// How readily a stalled agent gives up its course when obstructed.
const YIELD: f32 = 1.2;
/// The fraction of its preferred speed at which a blocked agent sets off to the right.
const LEAN_RIGHT: f32 = 0.7;
/// How strongly a blocked agent keeps to the side that it is already moving towards.
const COMMITMENT: f32 = 10.0;
/// The fraction of an overlap that one step undoes. With a larger one, agents with several overlaps would
/// overshoot.
const SEPARATION: f32 = 0.6;
/// Below this speed, in m/s, an agent that wants to stand stops dead.
const REST_SPEED: f32 = 0.02;
/// Radians. Its multiples point in well-spread directions.
const GOLDEN_ANGLE: f64 = 2.399_963_229_728_653;

#[derive(Clone, Copy, Default)]
pub struct Motion {
    pub position: Vec2,
    pub velocity: Vec2,
}

/// Fills one of `motions` for each agent in the group.
#[simd]
pub fn advance<S: Simd>(
    simd: S,
    group: &Group<S>,
    influence: &Influence<S>,
    seconds: f32,
    motions: &mut [Motion],
) {
    let zero = Vec2x8::splat(simd, Vec2::ZERO);
    let pull = (desired_velocity(simd, group, influence) - group.velocity) * RELAXATION_RATE;
    let acceleration = pull + influence.brake + Vec2x8::select(group.walks, influence.dodge, zero);

    // A backward Euler step in the agent's own velocity, so that stiff reactions cannot overshoot in a long step.
    let change = acceleration * (influence.stiffness + (RELAXATION_RATE + seconds.recip())).recip();
    let max_change = group.max_acceleration * seconds;
    let velocity = (group.velocity + change.limit(max_change)).limit(group.max_speed);
    let can_stop = velocity.length().simd_lt(REST_SPEED) & group.velocity.length().simd_le(max_change);
    let velocity = Vec2x8::select(can_stop & !group.walks, zero, velocity);

    // Separation changes the position but not the velocity, so it neither turns an agent nor flings it away.
    let mut separation = influence.separation;
    if influence.coincides.any_true() {
        let way_out = Vec2x8::from_fn(simd, |lane| way_out(group.rank[lane])) * group.radius;
        separation = separation + Vec2x8::select(influence.coincides, way_out, zero);
    }
    let drift = separation * (SEPARATION / seconds);
    let position = group.position + (velocity + drift).limit(group.max_speed) * seconds;

    for (lane, motion) in motions.iter_mut().enumerate() {
        *motion = Motion { position: position.lane(lane), velocity: velocity.lane(lane) };
    }
}

/// The preferred velocity, deflected sideways to the degree that the agent is both obstructed and stalled. As
/// a result, no agent pushes against those in front, a jam becomes a roundabout, and an agent at a gap that
/// is too narrow moves on to the next gap.
#[simd]
fn desired_velocity<S: Simd>(simd: S, group: &Group<S>, influence: &Influence<S>) -> Vec2x8<S> {
    let preferred = group.preferred_velocity;
    let per_speed = (preferred.length() + TINY).recip();
    let progress = group.velocity.dot(preferred) * per_speed * per_speed;
    let stalled = ramp(f32x8::splat(simd, 1.0) - progress * STALL.recip());
    let blocked = ramp(influence.obstruction * per_speed * YIELD) * stalled;
    let sidestep = group.velocity.dot(preferred.right()) * per_speed * per_speed;
    let side = sidestep.mul_add(COMMITMENT, LEAN_RIGHT).clamp(-1.0, 1.0);
    preferred + (preferred.right() * side - preferred) * blocked
}

fn way_out(rank: u32) -> Vec2 {
    Vec2::from_angle((f64::from(rank) * GOLDEN_ANGLE % std::f64::consts::TAU) as f32)
}
