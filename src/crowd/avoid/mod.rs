//! Local avoidance: each agent predicts its closest approach to its neighbours and steps aside in good time.
//!
//! Agents react to the time left until they meet, not to distance. That idea is from Karamouzas, Skinner and
//! Guy, "Universal Power Law Governing Pedestrian Interactions" (2014). Their force is singular at grazing
//! contact, so this module uses a bounded dodge and a brake instead. Each step also undoes a part of any
//! overlap, by moving positions directly.
//!
//! Agents are sorted into a grid, and an agent's *rank* is its index in that sorted order. Up to eight nearby
//! agents with consecutive ranks are tested against their neighbours together, one in each SIMD lane. They
//! read only the state from before the step, in an order that depends only on the input, so the number of
//! threads does not change the result.

mod encounter;
mod grid;
mod group;
mod lanes;
mod motion;
mod neighbours;
#[cfg(test)]
mod plain;
#[cfg(test)]
mod tests;

use fearless_simd::{Level, Simd, dispatch};
use fearless_simd_macros::simd;
use glam::Vec2;
use rayon::prelude::*;

use encounter::{Influence, Perception};
use grid::Grid;
use group::Group;
use lanes::LANES;
use motion::Motion;
use neighbours::Neighbours;

/// Agents in one rayon task.
const TASK: usize = 1024;

/// A disc on the ground, as (x, z), in metres and seconds. Every value is finite, and the scalars are not
/// negative.
#[derive(Clone, Copy, Debug, Default)]
pub struct Agent {
    pub position: Vec2,
    pub velocity: Vec2,
    /// Zero for a standing agent, which leaves the dodging to walking agents and gives way only when pressed.
    pub preferred_velocity: Vec2,
    pub radius: f32,
    /// Limits all movement, including overlap correction. Zero for an immovable agent.
    pub max_speed: f32,
    pub max_acceleration: f32,
}

impl Agent {
    fn walks(&self) -> bool {
        self.max_speed > 0.0 && self.preferred_velocity != Vec2::ZERO
    }

    /// True if the agent wants to walk but hardly moves. Standing agents make way only for such an agent,
    /// because making way for every passer-by would keep a crowd shuffling.
    fn is_held_up(&self) -> bool {
        const SHARE: f32 = 0.15;
        self.max_speed > 0.0
            && self.velocity.length_squared() < SHARE * SHARE * self.preferred_velocity.length_squared()
    }
}

/// Scratch memory, proportional to the number of agents. Nothing in it carries over from one step to the next.
#[derive(Default)]
pub struct Avoidance {
    grid: Grid,
    /// The agents before the step, by rank.
    sorted: Vec<Agent>,
    /// The agents' state after the step, by rank.
    motions: Vec<Motion>,
}

impl Avoidance {
    /// Writes each agent's position and velocity `seconds` later, on the current rayon pool. Stable up to 0.1 s.
    pub fn step(&mut self, agents: &mut [Agent], seconds: f32) {
        if seconds <= 0.0 {
            return;
        }
        let Self { grid, sorted, motions } = self;
        {
            crate::profile::scope!("task", "grid");
            grid.sort(agents);
            let in_order = grid.order().par_iter().with_min_len(TASK).map(|&index| agents[index as usize]);
            in_order.collect_into_vec(sorted);
        }

        let level = Level::new();
        motions.resize(agents.len(), Motion::default());
        motions.par_chunks_mut(TASK).enumerate().for_each(|(task, motions)| {
            crate::profile::scope!("task", "avoidance");
            dispatch!(level, simd => steer(simd, sorted, grid, task * TASK, seconds, motions));
        });

        agents.par_iter_mut().zip(grid.ranks()).with_min_len(TASK).for_each(|(agent, &rank)| {
            Motion { position: agent.position, velocity: agent.velocity } = motions[rank as usize];
        });
    }
}

/// Fills `motions` for the agents from `first_rank` on.
#[simd]
fn steer<S: Simd>(
    simd: S,
    sorted: &[Agent],
    grid: &Grid,
    first_rank: usize,
    seconds: f32,
    motions: &mut [Motion],
) {
    let end = first_rank + motions.len();
    let mut neighbours = Neighbours::new();
    let mut rank = first_rank;
    while rank < end {
        let ranks = rank..rank + grid.count_side_by_side(&sorted[rank..end.min(rank + LANES)]);
        let group = Group::load(simd, sorted, ranks.clone());
        let perception = Perception::of(simd, &group);
        let others = neighbours.find(simd, grid, sorted, &group, &perception);
        let influence = Influence::of(simd, &group, &perception, sorted, others);
        let motions = &mut motions[ranks.start - first_rank..ranks.end - first_rank];
        motion::advance(simd, &group, &influence, seconds, motions);
        rank = ranks.end;
    }
}
