//! Local avoidance: each agent anticipates its closest approach to its neighbours and steps aside in good time.
//!
//! Agents react to the time left until they meet, and not to distance. That idea is from Karamouzas, Skinner
//! and Guy, "Universal Power Law Governing Pedestrian Interactions" (2014), but the force here is not theirs,
//! which is singular at grazing contact. It is a bounded dodge and a brake. Each step also undoes a part of any
//! overlap, by moving positions directly.
//!
//! Agents are sorted into a grid, and eight that lie side by side meet their neighbours together, one in each SIMD
//! lane. They read only the state before the step, in an order that the input fixes, so threads change nothing.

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

use encounter::{Influence, View};
use grid::Grid;
use group::Group;
use lanes::LANES;
use motion::Motion;
use neighbours::Neighbours;

/// Agents in one rayon task.
const TASK: usize = 1024;

/// A disc on the ground, as (x, z), in metres and seconds. Every value is finite, and the scalars are not negative.
#[derive(Clone, Copy, Debug, Default)]
pub struct Agent {
    pub position: Vec2,
    pub velocity: Vec2,
    /// Zero for one that stands: it leaves the dodging to those who walk, and gives way only when pressed.
    pub preferred_velocity: Vec2,
    pub radius: f32,
    /// Bounds all movement, overlap correction too. Zero for one that cannot be moved.
    pub max_speed: f32,
    pub max_acceleration: f32,
}

impl Agent {
    fn walks(&self) -> bool {
        self.max_speed > 0.0 && self.preferred_velocity != Vec2::ZERO
    }

    /// It wants to walk, and hardly moves. Making way for every passer-by would keep a crowd shuffling.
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
    /// The agents before the step, by slot.
    sorted: Vec<Agent>,
    /// Their state after it, by slot.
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
            puffin::profile_scope!("task", "grid");
            grid.sort(agents);
            let in_order = grid.order().par_iter().with_min_len(TASK).map(|&index| agents[index as usize]);
            in_order.collect_into_vec(sorted);
        }

        let level = Level::new();
        motions.resize(agents.len(), Motion::default());
        motions.par_chunks_mut(TASK).enumerate().for_each(|(task, motions)| {
            puffin::profile_scope!("task", "avoidance");
            dispatch!(level, simd => steer(simd, sorted, grid, task * TASK, seconds, motions));
        });

        agents.par_iter_mut().zip(grid.slots()).with_min_len(TASK).for_each(|(agent, &slot)| {
            Motion { position: agent.position, velocity: agent.velocity } = motions[slot as usize];
        });
    }
}

/// Fills `motions` for the agents from `first_slot` on.
#[simd]
fn steer<S: Simd>(
    simd: S,
    sorted: &[Agent],
    grid: &Grid,
    first_slot: usize,
    seconds: f32,
    motions: &mut [Motion],
) {
    let end = first_slot + motions.len();
    let mut neighbours = Neighbours::new();
    let mut slot = first_slot;
    while slot < end {
        let slots = slot..slot + grid.count_side_by_side(&sorted[slot..end.min(slot + LANES)]);
        let group = Group::load(simd, sorted, slots.clone());
        let view = View::of(simd, &group);
        let others = neighbours.find(simd, grid, sorted, &group, &view);
        let influence = Influence::of(simd, &group, &view, sorted, others);
        let motions = &mut motions[slots.start - first_slot..slots.end - first_slot];
        motion::advance(simd, &group, &influence, seconds, motions);
        slot = slots.end;
    }
}
