//! Steering on a world of bare movers. `tests/library/movement.rs` has whole scenes.

mod avoidance;
mod gazes;
mod plain;

use fearless_simd::Level;
use glam::{Vec2, Vec3};
use hecs::{Entity, World};

use super::stride::MAX_SPEED_FACTOR;
use super::{Followers, Steering};
use crate::crowd::avoid::{self, Traits};
use crate::crowd::behaviour::Behaviour;
use crate::crowd::layout::Layout;
use crate::crowd::{Member, Mover, PersonalSpace, Transform};
use crate::random::Random;

const FRAME: f32 = 1.0 / 60.0;
const MAX_STEP: f32 = 0.1;

/// A character that avoids.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Agent {
    position: Vec2,
    velocity: Vec2,
    radius: f32,
    max_speed: f32,
    max_acceleration: f32,
}

fn person(position: Vec2) -> Agent {
    Agent { position, velocity: Vec2::ZERO, radius: 0.3, max_speed: 1.95, max_acceleration: 6.0 }
}

/// `keys` are those of a crowd's `move`.
fn behaviour(keys: &str) -> Behaviour {
    Behaviour::new(Some(&toml::from_str(keys).unwrap()), &layout(), false)
}

fn no_followers(seconds: f32) -> Followers<'static> {
    Followers { kinds: &[], plans: &[], ground: None, spots: &[], seconds }
}

fn layout() -> Layout {
    Layout::new(&Default::default(), 2.0, 100)
}

/// Agents that walk to their goals at two thirds of their top speed, and stand there.
#[derive(Default)]
struct Walk {
    agents: Vec<Agent>,
    goals: Vec<Vec2>,
    entities: Vec<Entity>,
    behaviours: Vec<Behaviour>,
    world: World,
    steering: Steering,
}

impl Walk {
    /// Agents of every size and speed, some standing and some immovable, strewn over a square with overlaps.
    fn motley(count: usize, side: f32, seed: u64) -> Self {
        let mut walk = Self::default();
        for (index, it) in avoid::motley(count, side, seed).into_iter().enumerate() {
            let speed = it.preferred_velocity.length().max(it.velocity.length());
            let max_acceleration = 2.0 + (index % 7) as f32;
            let agent = Agent {
                velocity: it.velocity,
                radius: it.radius,
                max_speed: 1.5 * speed,
                max_acceleration,
                ..person(it.position)
            };
            match it.is(Traits::WALKS) {
                true => walk.add(agent, it.position + it.preferred_velocity * 100.0),
                false => walk.add_standing(agent),
            }
        }
        walk
    }

    fn add(&mut self, agent: Agent, goal: Vec2) {
        let known =
            self.behaviours.iter().position(|behaviour| behaviour.acceleration == agent.max_acceleration);
        let crowd = known.unwrap_or(self.behaviours.len()) as u16;
        if known.is_none() {
            self.behaviours
                .push(behaviour(&format!("kind = 'stand'\nacceleration = {}", agent.max_acceleration)));
        }
        self.entities.push(self.world.spawn((
            Member { id: self.agents.len() as u32, kind: 0, crowd },
            Transform::at(Vec3::new(agent.position.x, 0.0, agent.position.y)),
            Mover { velocity: agent.velocity, ..Mover::towards(goal, agent.max_speed / MAX_SPEED_FACTOR) },
            PersonalSpace::new(agent.radius),
        )));
        self.agents.push(agent);
        self.goals.push(goal);
    }

    /// Adds one that wants to stand wherever it is pushed.
    fn add_standing(&mut self, agent: Agent) {
        self.add(agent, agent.position);
        self.world.query_one_mut::<&mut Mover>(*self.entities.last().unwrap()).unwrap().pace = 0.0;
    }

    fn add_block(&mut self, count: usize, spacing: f32, center: Vec2, by: Vec2) {
        let side = (count as f32).sqrt().ceil() as usize;
        for index in 0..count {
            let cell = Vec2::new((index % side) as f32, (index / side) as f32) - (side - 1) as f32 / 2.0;
            let start = center + cell * spacing;
            self.add(person(start), start + by);
        }
    }

    fn step(&mut self, seconds: f32) {
        let behaviours: Vec<_> = self.behaviours.iter().collect();
        self.steering.run(&mut self.world, &behaviours, Random::new(0), &no_followers(seconds), Level::new());
        for (agent, &entity) in self.agents.iter_mut().zip(&self.entities) {
            let (transform, mover) = self.world.query_one_mut::<(&Transform, &Mover)>(entity).unwrap();
            (agent.position, agent.velocity) = (transform.ground(), mover.velocity);
        }
    }

    /// Calls `watch` with the agents before and after each step.
    fn run(&mut self, seconds: f32, step: f32, mut watch: impl FnMut(&[Agent], &[Agent])) {
        for _ in 0..(seconds / step).round() as usize {
            let before = self.agents.clone();
            self.step(step);
            watch(&before, &self.agents);
        }
    }

    fn all_arrived(&self) -> bool {
        self.agents.iter().zip(&self.goals).all(|(agent, goal)| agent.position.distance(*goal) < 1.0)
    }
}
