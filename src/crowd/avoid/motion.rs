//! One agent's step, from its wish and its neighbours' influence, within its limits.

use glam::Vec2;

use super::Agent;
use super::neighbours::Influence;

/// The rate, in 1/s, at which the velocity returns to the preferred one.
const RESOLVE: f32 = 3.0;
/// The part of its braking that a blocked agent turns into a step to the right.
const VEER: f32 = 0.3;
/// The rate, in 1/s, at which overlaps are undone.
const SEPARATION_RATE: f32 = 10.0;
/// Below this speed, in m/s, an agent that wants to stand stops dead.
const REST_SPEED: f32 = 0.02;
/// Radians. Its multiples point in well-spread directions.
const GOLDEN_ANGLE: f64 = 2.399_963_229_728_653;

#[derive(Clone, Copy, Default)]
pub struct Motion {
    pub position: Vec2,
    pub velocity: Vec2,
}

/// `index` tells apart agents that are otherwise the same.
#[inline(always)]
pub fn advance(agent: &Agent, index: u32, influence: &Influence, seconds: f32) -> Motion {
    let mut acceleration = (agent.preferred_velocity - agent.velocity) * RESOLVE + influence.brake;
    if agent.walks() {
        // Dodges to both sides of a gap that is too narrow cancel. Veering takes the agent along the obstacle.
        let wish = agent.preferred_velocity;
        let blocked = (-influence.brake.dot(wish)).max(0.0) / wish.length_squared().max(f32::MIN_POSITIVE);
        acceleration += influence.dodge + wish.perp() * (blocked * VEER);
    }
    // A backward Euler step in the agent's own velocity, so that stiff braking cannot overshoot in a long step.
    let change = acceleration * (seconds / (1.0 + (RESOLVE + influence.stiffness) * seconds));
    let most_change = agent.max_acceleration * seconds;
    let mut velocity = limit(agent.velocity + limit(change, most_change), agent.max_speed);
    if !agent.walks() && velocity.length_squared() < REST_SPEED.powi(2) && agent.velocity.length() <= most_change {
        velocity = Vec2::ZERO;
    }

    // Separation moves the agent without entering its velocity, so it neither turns nor flings it.
    let mut separation = influence.separation;
    if influence.coincides {
        separation += Vec2::from_angle((f64::from(index) * GOLDEN_ANGLE % std::f64::consts::TAU) as f32) * agent.radius;
    }
    let drift = separation * (SEPARATION_RATE / (1.0 + 2.0 * SEPARATION_RATE * seconds));
    Motion { position: agent.position + limit(velocity + drift, agent.max_speed) * seconds, velocity }
}

#[inline(always)]
fn limit(vector: Vec2, length: f32) -> Vec2 {
    vector.clamp_length_max(length.max(0.0))
}
