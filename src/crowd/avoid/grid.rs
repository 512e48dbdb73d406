//! An unbounded uniform grid, hashed into a table whose size follows the number of agents.
//!
//! The cells of a row take consecutive buckets, so the agents along a part of a row have one run of
//! consecutive ranks. Each row starts at the previous row's start plus the table's size over the golden
//! ratio, which spreads any number of rows evenly. Distant cells may still share a bucket. That only adds
//! candidates, which the distance test drops.

use std::ops::Range;

use glam::{IVec2, Vec2};
use rayon::prelude::*;

use super::{Agent, TASK};

/// A cell's width and depth in metres. Deep rows make compact groups, and narrow columns make runs with few
/// needless agents.
const CELL: Vec2 = Vec2::new(1.5, 3.0);
/// Enough that the rows of one query never share a bucket.
const MIN_BUCKETS: usize = 4096;
/// A run is cut to this many agents, so that a heap of agents on one spot costs linear time.
pub const MAX_RUN: usize = 512;
/// The maximum distance, in columns, from the first agent of a group to any other.
const MAX_GROUP: f32 = 24.0;

#[derive(Default)]
pub struct Grid {
    cells_per_metre: Vec2,
    largest_radius: f32,
    /// The number of buckets minus one. That number is a power of two.
    mask: u32,
    row_stride: u32,
    /// The first rank in each bucket, followed by the number of agents.
    starts: Vec<u32>,
    order: Vec<u32>,
    ranks: Vec<u32>,
}

impl Grid {
    /// Ranks the agents with a counting sort: by bucket, and then by index.
    pub fn sort(&mut self, agents: &[Agent]) {
        let buckets = (2 * agents.len()).next_power_of_two().max(MIN_BUCKETS);
        self.mask = buckets as u32 - 1;
        self.row_stride = (buckets as f64 / std::f64::consts::GOLDEN_RATIO) as u32 | 1;
        self.largest_radius =
            agents.par_iter().with_min_len(TASK).map(|agent| agent.radius).reduce(|| 0.0, f32::max);
        // Cells grow with the largest agent, which bounds the number of rows that a query spans.
        self.cells_per_metre = (CELL * (self.largest_radius / CELL.y).max(1.0)).recip();

        // Each entry holds the agent's bucket until its rank is known.
        let mut ranks = std::mem::take(&mut self.ranks);
        let bucket_of = |agent: &Agent| self.bucket(self.cell(agent.position)) as u32;
        agents.par_iter().with_min_len(TASK).map(bucket_of).collect_into_vec(&mut ranks);

        self.starts.clear();
        self.starts.resize(buckets + 1, 0);
        for &bucket in &ranks {
            self.starts[bucket as usize] += 1;
        }
        let mut end = 0;
        for start in &mut self.starts {
            end += *start;
            *start = end;
        }
        self.order.resize(agents.len(), 0);
        for (index, rank) in ranks.iter_mut().enumerate().rev() {
            let start = &mut self.starts[*rank as usize];
            *start -= 1;
            *rank = *start;
            self.order[*start as usize] = index as u32;
        }
        self.ranks = ranks;
    }

    /// The index of the agent at each rank.
    pub fn order(&self) -> &[u32] {
        &self.order
    }

    /// The rank of each agent.
    pub fn ranks(&self) -> &[u32] {
        &self.ranks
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

    /// Visits runs of ranks that contain each agent in the box from `low` to `high` exactly once, and some
    /// agents outside it. A run longer than [`MAX_RUN`] is cut to the part around `own_rank` if it contains
    /// that rank, and otherwise to its middle.
    #[inline(always)]
    pub fn for_each_run(&self, low: Vec2, high: Vec2, own_rank: usize, mut visit: impl FnMut(Range<usize>)) {
        let low = self.cell(low);
        let high = self.cell(high);
        for row in low.y..high.y.saturating_add(1) {
            let mut first = self.bucket(IVec2::new(low.x, row));
            let last = self.bucket(IVec2::new(high.x, row));
            // Runs twice if the row wraps around the end of the table. Having one call site keeps `visit`
            // inlined.
            loop {
                let wraps = first > last;
                let end = if wraps { self.order.len() } else { self.starts[last + 1] as usize };
                visit(shorten(self.starts[first] as usize..end, own_rank));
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
fn shorten(run: Range<usize>, own_rank: usize) -> Range<usize> {
    if run.len() <= MAX_RUN {
        return run;
    }
    let middle = if run.contains(&own_rank) { own_rank } else { run.start.midpoint(run.end) };
    let start = middle.saturating_sub(MAX_RUN / 2).clamp(run.start, run.end - MAX_RUN);
    start..start + MAX_RUN
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::crowd::avoid::tests::motley;

    fn ranks_in(grid: &Grid, low: Vec2, high: Vec2, own_rank: usize) -> Vec<usize> {
        let mut ranks = Vec::new();
        grid.for_each_run(low, high, own_rank, |run| ranks.extend(run));
        ranks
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
                for rank in ranks_in(&grid, center - 40.0, center + 40.0, 0) {
                    visits[grid.order()[rank] as usize] += 1;
                }
                for (agent, visits) in agents.iter().zip(visits) {
                    let inside = (agent.position - center).abs().max_element() < 40.0;
                    assert!(visits == 1 || (visits == 0 && !inside));
                }
            }
        }
    }

    #[test]
    fn a_heap_is_cut_to_the_ranks_around_the_agent() {
        let mut grid = Grid::default();
        grid.sort(&vec![Agent::default(); 100_000]);
        for own_rank in [0, 50_000, 99_999] {
            let ranks = ranks_in(&grid, Vec2::NEG_ONE, Vec2::ONE, own_rank);
            assert!(ranks.len() == MAX_RUN && ranks.contains(&own_rank));
        }
    }
}
