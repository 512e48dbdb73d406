//! A scalar, all-pairs reference for the influences, against which the grid and the SIMD code are tested.

use fearless_simd::{Level, Simd, dispatch, prelude::*};
use glam::{Mat2, Vec2};

use super::encounter::*;
use super::grid::{Grid, count_side_by_side};
use super::group::Group;
use super::neighbours::Candidates;
use super::perception::*;
use super::{Agent, Traits, motley};
use crate::gather::GROUP;

#[derive(Debug, Default)]
struct Plain {
    dodge: Vec2,
    brake: Vec2,
    stiffness: Mat2,
    obstruction: f32,
    separation: Vec2,
    coincides: bool,
}

fn all_pairs(agents: &[Agent], own: usize) -> Plain {
    let ramp = |value: f32| value.clamp(0.0, 1.0);
    let agent = agents[own];
    let intent = agent.velocity.lerp(agent.preferred_velocity, INTENT);
    let look = (intent * SIGHT_SECONDS).clamp_length_max(MAX_SIGHT) / 2.0;
    let mut sum = Plain { stiffness: Mat2::ZERO, ..Plain::default() };
    for other in agents[..own].iter().chain(&agents[own + 1..]) {
        let offset = other.position - agent.position;
        let Some(toward) = offset.try_normalize() else {
            sum.coincides = true;
            continue;
        };
        let touching = agent.radius + other.radius;
        let gap = offset.length() - touching;
        let sight = look.length() + touching + SIGHT_BEHIND;
        let attention = ramp(3.0 - 3.0 * (offset.distance(look) / sight).powi(2));
        let weight = attention * if other.is(Traits::WALKS) { 0.5 } else { 1.0 };

        let closeness = (1.0 - gap / CLEARANCE).max(0.0);
        let mut danger = closeness;
        let closing = intent - other.velocity;
        if offset.dot(closing) > 0.0 {
            let seconds = offset.dot(closing) / closing.length_squared();
            let right = closing.normalize().perp();
            let away = if offset.dot(right) < KEEP_RIGHT { right } else { -right };
            let shortfall = touching + CLEARANCE + offset.dot(away);
            let tangent_squared = offset.length_squared() - (touching + CLEARANCE).powi(2);
            let nearness = 1.0 - tangent_squared / (closing * HORIZON_SECONDS).length_squared();
            let fade = ramp(3.0 * nearness.min(seconds * closing.length()));
            if shortfall > 0.0 {
                let rate = weight * fade * (EARLY_DODGE + LATE_DODGE / (seconds + REACTION_SECONDS));
                sum.dodge += away * rate * shortfall / (seconds + REACTION_SECONDS);
                sum.stiffness += Mat2::IDENTITY * rate;
                danger = danger.max(fade * shortfall / CLEARANCE);
            }
        }

        let (room, theirs) = match (agent.is(Traits::WALKS), other.is(Traits::HELD_UP)) {
            (true, _) => (gap - STANDOFF, other.velocity),
            (false, true) => (gap - CLEARANCE, other.preferred_velocity),
            (false, false) => (gap, other.velocity),
        };
        let excess = (agent.velocity - theirs).dot(toward) - room / HEADWAY_SECONDS;
        if excess > 0.0 {
            let rate = weight * ramp(danger) * BRAKE_RATE;
            sum.brake -= toward * rate * excess;
            let projection = |axis: Vec2| Mat2::from_cols(axis * axis.x, axis * axis.y);
            sum.stiffness += (projection(toward) + projection(toward.perp()) * SIDEWAYS_STIFFNESS) * rate;
        }
        sum.obstruction += agent.preferred_velocity.dot(toward).max(0.0) * closeness;
        sum.separation += toward * gap.min(0.0) * if other.is(Traits::MOVABLE) { 0.5 } else { 1.0 };
    }
    sum
}

fn compare<S: Simd>(simd: S, agents: &[Agent]) {
    let mut grid = Grid::default();
    grid.sort(&[agents]);
    let sorted = grid.agents();
    let mut rank = 0;
    let mut dodging = 0;
    let mut braking = 0;
    while rank < sorted.len() {
        let count = count_side_by_side(&sorted[rank..sorted.len().min(rank + GROUP)]);
        let group = Group::consecutive(simd, sorted, rank..rank + count);
        let perception = Perception::of(simd, &group);
        let others =
            Candidates::default().find(simd, &grid, &group, perception.center, perception.radius).to_vec();
        let fast = Influence::of(simd, &group, &perception, &grid, &others);
        for lane in 0..count {
            let plain = all_pairs(sorted, rank + lane);
            for (what, fast, plain) in [
                ("dodge", fast.dodge.lane(lane), plain.dodge),
                ("brake", fast.brake.lane(lane), plain.brake),
                ("separation", fast.separation.lane(lane), plain.separation),
                ("stiffness", fast.stiffness[0].lane(lane), plain.stiffness.x_axis),
                ("stiffness", fast.stiffness[1].lane(lane), plain.stiffness.y_axis),
                ("obstruction", Vec2::splat(fast.obstruction[lane]), Vec2::splat(plain.obstruction)),
            ] {
                assert!(
                    fast.distance(plain) < 1e-3 * (1.0 + plain.length()),
                    "{what}: {fast} is not {plain}"
                );
            }
            assert_eq!(fast.coincides.test(lane), plain.coincides);
            dodging += usize::from(plain.dodge != Vec2::ZERO);
            braking += usize::from(plain.brake != Vec2::ZERO);
        }
        rank += count;
    }
    assert!(dodging.min(braking) > agents.len() / 10, "too few encounters to tell: {dodging}, {braking}");
}

#[test]
fn grid_and_simd_find_the_same_influences_as_all_pairs() {
    // The agents are sparse enough for rows to share buckets, and lie across the origin, where rows wrap
    // around the table.
    let mut agents = motley(500, 35.0, 1);
    agents.extend(motley(300, 200.0, 2));
    agents.extend_from_within(..20);
    for level in crate::simd::levels() {
        dispatch!(level, simd => compare(simd, &agents));
    }
}

#[test]
fn a_giant_sees_and_is_seen_from_its_rim() {
    let mut agents = motley(300, 50.0, 3);
    agents[0] = Agent { radius: 12.0, ..Agent::default() };
    agents[1].radius = 70.0;
    agents[1].position.x = 90.0;
    dispatch!(Level::new(), simd => compare(simd, &agents));
}

#[test]
fn large_agents_around_a_dense_crowd_miss_neither_each_other_nor_it() {
    let mut agents = motley(7000, 110.0, 4);
    for (index, agent) in agents[..12].iter_mut().enumerate() {
        agent.radius = if index == 0 { 40.0 } else { 4.0 };
        agent.position = Vec2::new([20.0, -100.0, 100.0][index.div_ceil(6)], 7.0 * (index % 6) as f32);
    }
    dispatch!(Level::new(), simd => compare(simd, &agents));
}
