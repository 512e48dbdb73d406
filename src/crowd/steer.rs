//! Movement over the ground: root motion, goals, and the avoidance of others.

use glam::{Vec2, Vec3};
use rayon::prelude::*;

use super::advance::RootMotionDelta;
use super::avoid::{Agent, Avoidance};
use super::bounded::{FARTHEST, bounded};
use super::columns::columns;
use super::mover::Behaviour;
use super::parallel::{for_each, split};
use super::*;

/// How much faster than it likes a character will go to get out of the way.
const HURRY: f32 = 1.5;
/// Below this speed, in metres a second, a velocity says too little about the way to face.
const CREEP: f32 = 0.15;
/// An angle, in radians, too small to be worth turning by.
const STRAIGHT: f32 = 1e-5;
/// Avoidance is stable up to this step, so a longer one is taken in parts.
const MAX_STEP: f32 = 0.1;
/// A shorter step is too short to divide by, and moves nobody.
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
            // A steady turn covers the chord of an arc, which points half the turn ahead.
            let half = delta.rotation / 2.0;
            let chord =
                delta.translation * transform.scale * if half.abs() > 1e-4 { half.sin() / half } else { 1.0 };
            let half_turn = Vec2::from_angle(-half);
            transform.facing = half_turn.rotate(transform.facing);
            transform.position += transform.world_from_own() * Vec3::new(chord.x, 0.0, chord.y);
            transform.facing = half_turn.rotate(transform.facing).normalize_or(Vec2::Y);
        },
    );

    let parts = (seconds / MAX_STEP).ceil();
    for part in 0..parts as u32 {
        walk_alone(simulation, seconds / parts, part == 0);
        walk_among_others(simulation, seconds / parts, part == 0);
    }
}

fn walk_alone(Simulation { world, plans, random, .. }: &Simulation, seconds: f32, is_first_substep: bool) {
    let mut query = world.query::<(&Member, &mut Transform, &mut Mover)>().without::<&PersonalSpace>();
    for_each("walk", world, &mut query, |(member, transform, mover)| {
        let (behaviour, position) = (&plans[usize::from(member.crowd)].behaviour, transform.ground());
        mover.arrived &= !is_first_substep;
        behaviour.walk(mover, position, seconds, || member.wandering(*random));
        transform.set_ground(position + mover.velocity * seconds);
        turn(transform, mover.velocity, behaviour, seconds);
    });
}

columns! {
    /// A chunk of characters who avoid each other. Those without a mover are obstacles.
    struct Avoiders {
        read { members: Member, spaces: PersonalSpace }
        write { transforms: Transform }
        write_optional { movers: Mover }
    }
}

/// Copies the avoiders into one array of agents, lets them avoid each other, and copies the result back.
fn walk_among_others(simulation: &mut Simulation, seconds: f32, is_first_substep: bool) {
    let Simulation { world, plans, random, steering: Scratch { avoidance, agents }, .. } = simulation;
    Avoiders::with_chunks(world, |chunks| {
        agents.resize(chunks.iter().map(|chunk| chunk.indices.len()).sum(), Agent::default());
        if agents.is_empty() {
            return;
        }
        for_each_chunk(chunks, agents, |chunk, agents| {
            for ((agent, transform), space) in agents.iter_mut().zip(&*chunk.transforms).zip(chunk.spaces) {
                let radius = bounded(space.radius, 0.0, FARTHEST);
                *agent = Agent { position: transform.ground(), radius, ..Agent::default() };
            }
            for ((agent, mover), member) in agents.iter_mut().zip(&mut *chunk.movers).zip(chunk.members) {
                let behaviour = &plans[usize::from(member.crowd)].behaviour;
                mover.arrived &= !is_first_substep;
                agent.preferred_velocity =
                    behaviour.prefer(mover, agent.position, seconds, || member.wandering(*random));
                agent.velocity = mover.velocity;
                // A character that is slowing down from a run keeps the speed that it cannot shed yet.
                agent.max_speed = (HURRY * mover.speed_at(mover.pace.max(1.0)))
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
                    turn(transform, agent.velocity, &plans[usize::from(member.crowd)].behaviour, seconds);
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
    let parts = split(agents, chunks.iter().map(|chunk| chunk.indices.len()));
    chunks.par_iter_mut().zip(parts).for_each(|(chunk, agents)| {
        crate::profile::scope!("task", "agents");
        system(chunk, agents);
    });
}

/// Turns towards `velocity`, no faster than the behaviour allows.
#[inline]
fn turn(transform: &mut Transform, velocity: Vec2, behaviour: &Behaviour, seconds: f32) {
    let (ahead, aside) = (transform.facing.dot(velocity), transform.facing.perp_dot(velocity));
    // Most of a crowd stands, or already faces its way.
    if aside.abs() <= STRAIGHT * ahead || velocity.length_squared() == 0.0 {
        return;
    }
    let speed = velocity.length();
    // An angle's tangent is more than the angle, so stepping by it as a tangent stays within the limit.
    let most = behaviour.turning * seconds * (speed / CREEP).min(1.0);
    transform.facing = if aside.abs() <= most * ahead {
        velocity / speed
    } else {
        (transform.facing + transform.facing.perp() * most.copysign(aside)).normalize_or(Vec2::Y)
    };
}
