//! Movement over the ground: root motion, goals, and the avoidance of others.

use glam::{Vec2, Vec3};
use rayon::prelude::*;

use super::advance::RootMotionDelta;
use super::avoid::{Agent, Avoidance};
use super::bounded::{FARTHEST, bounded};
use super::mover::Behaviour;
use super::parallel::{batches, for_each};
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
pub struct Avoiders {
    avoidance: Avoidance,
    agents: Vec<Agent>,
}

pub fn steer(crowds: &mut Simulation, seconds: f32) {
    if seconds < MIN_STEP {
        return;
    }
    let world = &crowds.world;
    for_each(
        "root motion",
        world,
        &mut world.query::<(&mut Transform, &RootMotionDelta)>(),
        |(transform, travel)| {
            // A steady turn covers the chord of an arc, which points half the turn ahead.
            let half = travel.turn / 2.0;
            let chord =
                travel.distance * transform.scale * if half.abs() > 1e-4 { half.sin() / half } else { 1.0 };
            let half_turn = Vec2::from_angle(-half);
            transform.facing = half_turn.rotate(transform.facing);
            transform.position += transform.world_from_own() * Vec3::new(chord.x, 0.0, chord.y);
            transform.facing = half_turn.rotate(transform.facing).normalize_or(Vec2::Y);
        },
    );

    let parts = (seconds / MAX_STEP).ceil();
    for part in 0..parts as u32 {
        walk_alone(crowds, seconds / parts, part == 0);
        walk_among_others(crowds, seconds / parts, part == 0);
    }
}

fn walk_alone(Simulation { world, plans, random, .. }: &Simulation, seconds: f32, is_first_part: bool) {
    let mut query = world.query::<(&Member, &mut Transform, &mut Mover)>().without::<&PersonalSpace>();
    for_each("walk", world, &mut query, |(member, transform, mover)| {
        let (behaviour, position) = (&plans[usize::from(member.crowd)].behaviour, transform.ground());
        mover.arrived &= !is_first_part;
        behaviour.walk(mover, position, seconds, || member.wandering(*random));
        transform.set_ground(position + mover.velocity * seconds);
        turn(transform, mover.velocity, behaviour, seconds);
    });
}

fn walk_among_others(crowds: &mut Simulation, seconds: f32, is_first_part: bool) {
    type Avoider<'a> = (&'a Member, &'a mut Transform, Option<&'a mut Mover>, &'a PersonalSpace);
    let Simulation { world, plans, random, avoidance: Avoiders { avoidance, agents }, .. } = crowds;
    let matching = world.archetypes().filter(|archetype| archetype.satisfies::<Avoider>());
    let task_size = parallel::task_size(world);
    let task_sizes: Vec<usize> =
        matching.flat_map(|archetype| chunks::sizes(archetype.len() as usize, task_size)).collect();
    agents.resize(task_sizes.iter().sum(), Agent::default());
    if agents.is_empty() {
        return;
    }
    let for_each_agent =
        |agents: &mut [Agent], system: &(dyn Fn(hecs::Batch<Avoider>, &mut [Agent]) + Sync)| {
            let shares = chunks::split(agents, task_sizes.iter().copied());
            batches(world, &mut world.query::<Avoider>()).into_par_iter().zip(shares).for_each(
                |(batch, agents)| {
                    puffin::profile_scope!("task", "agents");
                    system(batch, agents);
                },
            );
        };

    for_each_agent(agents, &|batch, agents| {
        for ((member, transform, mover, space), agent) in batch.zip(agents) {
            *agent = Agent {
                position: transform.ground(),
                radius: bounded(space.radius, 0.0, FARTHEST),
                ..Agent::default()
            };
            let Some(mover) = mover else { continue };
            let behaviour = &plans[usize::from(member.crowd)].behaviour;
            mover.arrived &= !is_first_part;
            agent.preferred_velocity =
                behaviour.prefer(mover, agent.position, seconds, || member.wandering(*random));
            agent.velocity = mover.velocity;
            // One that is slowing down from a run may not be stopped short.
            agent.max_speed = (HURRY * mover.speed_at(mover.pace.max(1.0)))
                .max(mover.velocity.length() - behaviour.acceleration * seconds);
            agent.max_acceleration = behaviour.acceleration;
        }
    });
    avoidance.step(agents, seconds);
    for_each_agent(agents, &|batch, agents| {
        for ((member, transform, mover, _), agent) in batch.zip(agents) {
            let Some(mover) = mover else { continue };
            mover.velocity = agent.velocity;
            transform.set_ground(agent.position);
            // One that is only being pushed keeps facing as it was.
            if agent.preferred_velocity != Vec2::ZERO {
                turn(transform, agent.velocity, &plans[usize::from(member.crowd)].behaviour, seconds);
            }
        }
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
