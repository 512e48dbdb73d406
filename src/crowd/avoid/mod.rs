//! Local avoidance: each agent predicts its closest approach to its neighbours and steps aside in good time.
//!
//! Agents react to the time left until they meet, not to distance. That idea is from Karamouzas, Skinner and
//! Guy, "Universal Power Law Governing Pedestrian Interactions" (2014). Their force is singular at grazing
//! contact, so this module uses a bounded dodge and a brake instead. Agents that overlap also drift apart.
//!
//! An agent decides on a [`Reaction`] ten times a second, and every step integrates it. The [`sweep`] says
//! whose turn it is.
//!
//! Those agents and their surroundings are sorted into a grid, and an agent's *rank* is its index in that sorted
//! order. Up to eight nearby agents with consecutive ranks are tested against their neighbours together, one in
//! each SIMD lane. They read only the input, in an order that depends only on the input, so the number of
//! threads does not change the result.

mod agent;
mod encounter;
mod grid;
mod group;
mod neighbours;
pub mod pedestrian;
mod perception;
#[cfg(test)]
mod plain;
mod reaction;
pub mod sweep;

use fearless_simd::{Level, dispatch, prelude::*};
use fearless_simd_macros::simd;
use rayon::prelude::*;

#[cfg(test)]
pub use agent::motley;
pub use agent::{Agent, Traits};
pub use perception::sight_metres;
pub use reaction::{RELAXATION_RATE, Reaction};

use self::encounter::Influence;
use self::grid::Grid;
use self::group::Group;
use self::neighbours::Candidates;
use self::perception::Perception;
use super::parallel::MAX_BATCH;
use crate::gather::GROUP;

/// Agents in one rayon task.
const TASK: usize = 256;

/// Memory that is reused from step to step. Nothing in it carries over.
#[derive(Default)]
pub struct Avoidance {
    grid: Grid,
    /// By rank.
    reactions: Vec<Reaction>,
}

impl Avoidance {
    /// Decides the reaction of each agent whose turn it is, on the current rayon pool. How the agents are cut
    /// into `parts` makes no difference.
    pub fn react(&mut self, parts: &[&[Agent]], has_floors: bool) {
        let Self { grid, reactions } = self;
        grid.sort(parts);
        grid.has_floors = has_floors;
        let level = Level::new();
        reactions.resize(grid.agents().len().max(reactions.len()), Reaction::default());
        reactions[..grid.agents().len()].par_chunks_mut(TASK).with_max_len(MAX_BATCH).enumerate().for_each(
            |(task, reactions)| {
                crate::profile::scope!("task", "avoidance");
                dispatch!(level, simd => react(simd, grid, task * TASK, reactions));
            },
        );
    }

    /// For each agent of a part, its reaction. That means nothing unless it was the agent's turn.
    pub fn reactions(&self, part: usize) -> impl Iterator<Item = &Reaction> {
        self.grid.ranks(part).map(|rank| &self.reactions[rank])
    }
}

/// Fills `reactions` for the agents from `first_rank` on.
#[simd]
fn react<S: Simd>(simd: S, grid: &Grid, first_rank: usize, reactions: &mut [Reaction]) {
    let sorted = &grid.agents()[..first_rank + reactions.len()];
    let mut candidates = Candidates::default();
    let mut seen = Vec::new();
    let mut rank = first_rank;
    while let Some(skipped) = sorted[rank..].iter().position(|agent| agent.is(Traits::DUE)) {
        rank += skipped;
        let ranks = rank..rank + grid::count_side_by_side(&sorted[rank..sorted.len().min(rank + GROUP)]);
        let group = Group::consecutive(simd, sorted, ranks.clone());
        let reactions = &mut reactions[ranks.start - first_rank..ranks.end - first_rank];
        let pedestrians = group.is(Traits::PEDESTRIAN | Traits::WALKS).to_bitmask();
        if group.is(Traits::DUE).to_bitmask() & !pedestrians != 0 {
            let perception = Perception::of(simd, &group);
            let others = candidates.find(simd, grid, &group, perception.center, perception.radius);
            reaction::decide(
                simd,
                &group,
                &Influence::of(simd, &group, &perception, grid, others),
                reactions,
            );
        }
        if pedestrians != 0 {
            pedestrian::react(simd, grid, &group, &mut candidates, &mut seen, pedestrians, reactions);
        }
        rank = ranks.end;
    }
}
