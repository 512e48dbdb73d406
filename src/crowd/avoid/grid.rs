//! An unbounded uniform grid, folded into a table whose size follows the number of agents.
//!
//! A row of cells takes consecutive buckets, so the agents along a stretch of it are one run of slots. Each row starts
//! a golden section of the table after the last, which spreads any number of rows evenly. Distant cells may still
//! share a bucket: that adds candidates, which the distance test drops.

use std::ops::Range;

use glam::{IVec2, Vec2};
use rayon::prelude::*;

use super::{Agent, TASK};

/// Metres. Deep rows make compact groups, and narrow columns make tight runs.
const CELL: Vec2 = Vec2::new(1.5, 3.0);
/// Enough that the rows of one query never share a bucket.
const MIN_BUCKETS: usize = 4096;
/// A run is cut to this many slots, so that a heap of agents on one spot costs linear time.
pub const MAX_RUN: usize = 512;
/// Columns by which an agent may lie from the first of its group.
const MAX_GROUP: f32 = 24.0;

#[derive(Default)]
pub struct Grid {
    cells_per_metre: Vec2,
    largest_radius: f32,
    /// The number of buckets, a power of two, less one.
    mask: u32,
    row_stride: u32,
    /// Each bucket's first slot, then the number of agents.
    starts: Vec<u32>,
    order: Vec<u32>,
    slots: Vec<u32>,
}

impl Grid {
    /// Gives every agent a slot, by bucket and then by index.
    pub fn sort(&mut self, agents: &[Agent]) {
        let buckets = (2 * agents.len()).next_power_of_two().max(MIN_BUCKETS);
        self.mask = buckets as u32 - 1;
        self.row_stride = (buckets as f64 / std::f64::consts::GOLDEN_RATIO) as u32 | 1;
        self.largest_radius =
            agents.par_iter().with_min_len(TASK).map(|agent| agent.radius).reduce(|| 0.0, f32::max);
        // Cells grow with giants, which bounds the rows that a query spans.
        self.cells_per_metre = (CELL * (self.largest_radius / CELL.y).max(1.0)).recip();

        // Each entry holds the agent's bucket until its slot is known.
        let mut slots = std::mem::take(&mut self.slots);
        let bucket_of = |agent: &Agent| self.bucket(self.cell(agent.position)) as u32;
        agents.par_iter().with_min_len(TASK).map(bucket_of).collect_into_vec(&mut slots);

        self.starts.clear();
        self.starts.resize(buckets + 1, 0);
        for &bucket in &slots {
            self.starts[bucket as usize] += 1;
        }
        let mut end = 0;
        for start in &mut self.starts {
            end += *start;
            *start = end;
        }
        self.order.resize(agents.len(), 0);
        for (index, slot) in slots.iter_mut().enumerate().rev() {
            let start = &mut self.starts[*slot as usize];
            *start -= 1;
            *slot = *start;
            self.order[*start as usize] = index as u32;
        }
        self.slots = slots;
    }

    /// The agent in each slot.
    pub fn order(&self) -> &[u32] {
        &self.order
    }

    /// The slot of each agent.
    pub fn slots(&self) -> &[u32] {
        &self.slots
    }

    pub fn largest_radius(&self) -> f32 {
        self.largest_radius
    }

    /// How many of these agents, from the first on, are close enough to share one search. At least one.
    #[inline(always)]
    pub fn count_side_by_side(&self, sorted: &[Agent]) -> usize {
        let is_close = |agent: &&Agent| {
            let cells = ((agent.position - sorted[0].position) * self.cells_per_metre).abs();
            cells.x <= MAX_GROUP && cells.y <= 2.0
        };
        1 + sorted[1..].iter().take_while(is_close).count()
    }

    /// Visits runs of slots that hold, once each, the agents in the box from `low` to `high`, and some others.
    /// An overlong run is cut to the part around `own_slot`, if it has that slot, or else to its middle.
    #[inline(always)]
    pub fn for_each_run(&self, low: Vec2, high: Vec2, own_slot: usize, mut visit: impl FnMut(Range<usize>)) {
        let (low, high) = (self.cell(low), self.cell(high));
        for row in low.y..high.y.saturating_add(1) {
            let mut first = self.bucket(IVec2::new(low.x, row));
            let last = self.bucket(IVec2::new(high.x, row));
            // Twice if the row wraps around the table's end. One call site keeps `visit` inlined.
            loop {
                let wraps = first > last;
                let end = if wraps { self.order.len() } else { self.starts[last + 1] as usize };
                visit(shorten(self.starts[first] as usize..end, own_slot));
                if !wraps {
                    break;
                }
                first = 0;
            }
        }
    }

    #[inline(always)]
    fn cell(&self, position: Vec2) -> IVec2 {
        // Truncation makes the cells along the axes twice as large, which is harmless and cheaper than flooring.
        (position * self.cells_per_metre).as_ivec2()
    }

    #[inline(always)]
    fn bucket(&self, cell: IVec2) -> usize {
        ((cell.y as u32).wrapping_mul(self.row_stride).wrapping_add(cell.x as u32) & self.mask) as usize
    }
}

#[inline(always)]
fn shorten(run: Range<usize>, own_slot: usize) -> Range<usize> {
    if run.len() <= MAX_RUN {
        return run;
    }
    let middle = if run.contains(&own_slot) { own_slot } else { run.start.midpoint(run.end) };
    let start = middle.saturating_sub(MAX_RUN / 2).clamp(run.start, run.end - MAX_RUN);
    start..start + MAX_RUN
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::crowd::avoid::tests::motley;

    fn slots_in(grid: &Grid, low: Vec2, high: Vec2, own_slot: usize) -> Vec<usize> {
        let mut slots = Vec::new();
        grid.for_each_run(low, high, own_slot, |run| slots.extend(run));
        slots
    }

    #[test]
    fn runs_hold_each_agent_in_the_box_once() {
        for side in [100.0, 400.0, 1e6] {
            let agents = motley(2000, side, 9);
            let mut grid = Grid::default();
            grid.sort(&agents);
            assert_eq!(grid.starts.len(), MIN_BUCKETS + 1);
            for center in agents.iter().take(50).map(|agent| agent.position) {
                let mut visits = vec![0; agents.len()];
                for slot in slots_in(&grid, center - 40.0, center + 40.0, 0) {
                    visits[grid.order()[slot] as usize] += 1;
                }
                for (agent, visits) in agents.iter().zip(visits) {
                    let inside = (agent.position - center).abs().max_element() < 40.0;
                    assert!(visits == 1 || (visits == 0 && !inside));
                }
            }
        }
    }

    #[test]
    fn a_heap_is_cut_to_the_slots_around_the_agent() {
        let mut grid = Grid::default();
        grid.sort(&vec![Agent::default(); 100_000]);
        for own_slot in [0, 50_000, 99_999] {
            let slots = slots_in(&grid, Vec2::NEG_ONE, Vec2::ONE, own_slot);
            assert!(slots.len() == MAX_RUN && slots.contains(&own_slot));
        }
    }
}
