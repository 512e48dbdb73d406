//! Movement over the ground: root motion, goals, and the avoidance of others.

use glam::{Vec2, Vec3};
use rayon::prelude::*;

use super::advance::RootMotionDelta;
use super::avoid::{Agent, Avoidance};
use super::columns::columns;
use super::mover::Behaviour;
use super::parallel::{for_each, split};
use super::sanitize::{MAX_COORDINATE, clamp_or_min};
use super::{Member, Mover, PersonalSpace, Simulation, Transform};

/// The multiple of its preferred speed that a character may reach to avoid others.
const MAX_SPEED_FACTOR: f32 = 1.5;
/// Below this speed, in metres per second, the velocity's direction is unreliable, so turning slows in
/// proportion.
const FULL_TURN_RATE_SPEED: f32 = 0.15;
/// Heading errors smaller than this are not corrected.
const MIN_TURN_RADIANS: f32 = 1e-5;
/// Avoidance is stable up to this many seconds per step, so longer steps are split into substeps.
const MAX_STEP: f32 = 0.1;
/// Steps shorter than this are skipped, because dividing by them is unsafe.
const MIN_STEP: f32 = 1e-9;

#[derive(Default)]
pub struct Scratch {
    avoidance: Avoidance,
    agents: Vec<Agent>,
}

pub fn steer(simulation: &mut Simulation, seconds: f32) {
    if seconds < MIN_STEP {
        return;
    }
    let world = &simulation.world;
    for_each(
        "root motion",
        world,
        &mut world.query::<(&mut Transform, &RootMotionDelta)>(),
        |(transform, delta)| {
            // A constant turn moves along the chord of an arc, and the chord points along half of the
            // rotation.
            let half_angle = delta.rotation / 2.0;
            let chord = delta.translation
                * transform.scale
                * if half_angle.abs() > 1e-4 { half_angle.sin() / half_angle } else { 1.0 };
            let half_rotation = Vec2::from_angle(-half_angle);
            transform.facing = half_rotation.rotate(transform.facing);
            transform.position += transform.world_from_character() * Vec3::new(chord.x, 0.0, chord.y);
            transform.facing = half_rotation.rotate(transform.facing).normalize_or(Vec2::Y);
        },
    );

    let substeps = (seconds / MAX_STEP).ceil();
    for substep in 0..substeps as u32 {
        move_without_avoidance(simulation, seconds / substeps, substep == 0);
        move_with_avoidance(simulation, seconds / substeps, substep == 0);
    }
}

fn move_without_avoidance(
    Simulation { world, plans, random, .. }: &Simulation,
    seconds: f32,
    is_first_substep: bool,
) {
    let mut query = world.query::<(&Member, &mut Transform, &mut Mover)>().without::<&PersonalSpace>();
    for_each("walk", world, &mut query, |(member, transform, mover)| {
        let behaviour = &plans[usize::from(member.crowd)].behaviour;
        let position = transform.ground();
        mover.arrived &= !is_first_substep;
        behaviour.walk(mover, position, seconds, || member.wander_random(*random));
        transform.set_ground(position + mover.velocity * seconds);
        turn_towards(transform, mover.velocity, behaviour, seconds);
    });
}

columns! {
    /// A chunk of characters that avoid each other. Characters without a mover are obstacles.
    struct Avoiders {
        read { members: Member, spaces: PersonalSpace }
        write { transforms: Transform }
        write_optional { movers: Mover }
    }
}

/// Copies the avoiders into one array of agents, lets them avoid each other, and copies the result back.
fn move_with_avoidance(simulation: &mut Simulation, seconds: f32, is_first_substep: bool) {
    let Simulation { world, plans, random, steering: Scratch { avoidance, agents }, .. } = simulation;
    Avoiders::with_chunks(world, |chunks| {
        agents.resize(chunks.iter().map(|chunk| chunk.indices.len()).sum(), Agent::default());
        if agents.is_empty() {
            return;
        }
        for_each_chunk(chunks, agents, |chunk, agents| {
            for ((agent, transform), space) in agents.iter_mut().zip(&*chunk.transforms).zip(chunk.spaces) {
                let radius = clamp_or_min(space.radius, 0.0, MAX_COORDINATE);
                *agent = Agent { position: transform.ground(), radius, ..Agent::default() };
            }
            for ((agent, mover), member) in agents.iter_mut().zip(&mut *chunk.movers).zip(chunk.members) {
                let behaviour = &plans[usize::from(member.crowd)].behaviour;
                mover.arrived &= !is_first_substep;
                agent.preferred_velocity =
                    behaviour
                        .preferred_velocity(mover, agent.position, seconds, || member.wander_random(*random));
                agent.velocity = mover.velocity;
                // A character that is slowing from a run may exceed the limit until it has had time to brake.
                agent.max_speed = (MAX_SPEED_FACTOR * mover.speed_at(mover.pace.max(1.0)))
                    .max(mover.velocity.length() - behaviour.acceleration * seconds);
                agent.max_acceleration = behaviour.acceleration;
            }
        });
        avoidance.step(agents, seconds);
        for_each_chunk(chunks, agents, |chunk, agents| {
            let movers = chunk.movers.iter_mut().zip(&mut *chunk.transforms).zip(chunk.members);
            for (((mover, transform), member), agent) in movers.zip(agents) {
                mover.velocity = agent.velocity;
                transform.set_ground(agent.position);
                // A character that is only being pushed keeps its facing.
                if agent.preferred_velocity != Vec2::ZERO {
                    turn_towards(
                        transform,
                        agent.velocity,
                        &plans[usize::from(member.crowd)].behaviour,
                        seconds,
                    );
                }
            }
        });
    });
}

/// Runs `system` on every chunk in parallel, together with that chunk's part of `agents`.
fn for_each_chunk(
    chunks: &mut [Avoiders],
    agents: &mut [Agent],
    system: impl Fn(&mut Avoiders, &mut [Agent]) + Sync,
) {
    let agent_chunks = split(agents, chunks.iter().map(|chunk| chunk.indices.len()));
    chunks.par_iter_mut().zip(agent_chunks).for_each(|(chunk, agents)| {
        crate::profile::scope!("task", "agents");
        system(chunk, agents);
    });
}

/// Turns towards `velocity`, no faster than the behaviour allows.
#[inline]
fn turn_towards(transform: &mut Transform, velocity: Vec2, behaviour: &Behaviour, seconds: f32) {
    let ahead = transform.facing.dot(velocity);
    let aside = transform.facing.perp_dot(velocity);
    // Early out: most characters stand still, or already face along their velocity.
    if aside.abs() <= MIN_TURN_RADIANS * ahead || velocity.length_squared() == 0.0 {
        return;
    }
    let speed = velocity.length();
    // Using `max_angle` as a tangent rotates by `atan(max_angle)`, which is smaller, so the limit holds.
    let max_angle = behaviour.turn_rate * seconds * (speed / FULL_TURN_RATE_SPEED).min(1.0);
    transform.facing = if aside.abs() <= max_angle * ahead {
        velocity / speed
    } else {
        (transform.facing + transform.facing.perp() * max_angle.copysign(aside)).normalize_or(Vec2::Y)
    };
}
