//! Unbounded uniform grids, one for each class of size, hashed into tables whose size follows the number of agents.
//! A giant therefore does not widen anyone's search for small neighbours.
//!
//! The cells of a row take consecutive buckets, so the agents along a part of a row have one run of
//! consecutive ranks. Each row starts at the previous row's start plus the table's size over the golden
//! ratio, which spreads any number of rows evenly. Distant cells may still share a bucket. That only adds
//! candidates, which the distance test drops.

use std::ops::Range;

use glam::{IVec2, Vec2};
use rayon::prelude::*;

use super::Agent;
use crate::crowd::sort::Sorted;

/// A cell's width and depth in metres, for the smallest class. Deep rows make compact groups, and narrow columns
/// make runs with few needless agents.
const CELL: Vec2 = Vec2::new(1.5, 3.0);
/// The largest radius of the smallest class. Each further class, and its cells, are four times as large.
const SMALL_RADIUS: f32 = 0.75;
/// Enough for any radius that a step lets through.
const CLASSES: usize = 17;
/// Enough that the rows of an ordinary search never share a bucket.
const MIN_BUCKETS: usize = 4096;
/// A run is cut to this many agents for every [`RUN_COLUMNS`] columns or part of them, so that a heap of agents on one
/// spot costs linear time.
const MAX_RUN: usize = 512;
const RUN_COLUMNS: usize = 32;
/// A whole table is searched in pieces so small that only a heap of agents fills [`MAX_RUN`] with one.
const PIECE_BUCKETS: u32 = 16;
/// The maximum distance, in columns and rows of the smallest class, from the first agent of a group to any other.
const MAX_GROUP: Vec2 = Vec2::new(24.0, 2.0);

#[derive(Default)]
pub struct Grid {
    tables: [Table; CLASSES],
    /// Those that have agents.
    classes_in_use: Vec<usize>,
    sorted: Sorted<Agent>,
    /// Whether the agents' heights count.
    pub has_floors: bool,
}

/// The grid of one class.
#[derive(Clone, Copy, Default)]
struct Table {
    cells_per_metre: Vec2,
    largest_radius: f32,
    /// Where its buckets start among those of all classes.
    first_bucket: usize,
    /// The number of its buckets minus one. That number is a power of two.
    mask: u32,
    row_stride: u32,
}

#[inline(always)]
fn class_of(agent: &Agent) -> usize {
    // The bits of a float rise by 2²⁴ when it is multiplied by four.
    (agent.radius.to_bits().saturating_sub(SMALL_RADIUS.to_bits()).div_ceil(1 << 24) as usize)
        .min(CLASSES - 1)
}

fn cell_size(class: usize) -> Vec2 {
    CELL * (1u64 << (2 * class)) as f32
}

/// How many of these agents, from the first on, are close and alike enough to share one search. At least one.
#[inline(always)]
pub fn count_side_by_side(sorted: &[Agent]) -> usize {
    let class = class_of(&sorted[0]);
    let max_offset = MAX_GROUP * CELL;
    let is_close = |agent: &&Agent| (agent.position - sorted[0].position).abs().cmple(max_offset).all();
    // Classes lie in ascending order, so the last agent tells whether all are of one.
    let alike = if class_of(&sorted[sorted.len() - 1]) == class { sorted } else { &sorted[..1] };
    1 + alike[1..].iter().take_while(is_close).count()
}

/// For each class, how many agents it has and their largest radius.
fn census(parts: &[&[Agent]]) -> [(usize, f32); CLASSES] {
    let join = |a: (usize, f32), b: (usize, f32)| (a.0 + b.0, a.1.max(b.1));
    let of_part = |agents: &&[Agent]| {
        crate::profile::scope!("task", "census");
        let mut classes = [(0, 0.0); CLASSES];
        for alike in agents.chunk_by(|a, b| a.radius == b.radius) {
            let class = &mut classes[class_of(&alike[0])];
            *class = join(*class, (alike.len(), alike[0].radius));
        }
        classes
    };
    let join_all = |a: [_; CLASSES], b: [_; CLASSES]| std::array::from_fn(|class| join(a[class], b[class]));
    parts.par_iter().map(of_part).reduce(|| [(0, 0.0); CLASSES], join_all)
}

impl Grid {
    /// Ranks the agents: by class, by bucket, and then in the order given.
    pub fn sort(&mut self, parts: &[&[Agent]]) {
        let mut first_bucket = 0;
        self.classes_in_use.clear();
        for (class, (count, largest_radius)) in census(parts).into_iter().enumerate().filter(|it| it.1.0 > 0)
        {
            let buckets = (2 * count).next_power_of_two().max(MIN_BUCKETS);
            self.classes_in_use.push(class);
            self.tables[class] = Table {
                cells_per_metre: cell_size(class).recip(),
                largest_radius,
                first_bucket,
                mask: buckets as u32 - 1,
                row_stride: (buckets as f64 / std::f64::consts::GOLDEN_RATIO) as u32 | 1,
            };
            first_bucket += buckets;
        }
        self.sorted.sort(parts, first_bucket, |agent| {
            let table = &self.tables[class_of(agent)];
            table.bucket(table.cell(agent.position)) as u32
        });
    }

    /// By rank.
    #[inline(always)]
    pub fn agents(&self) -> &[Agent] {
        self.sorted.items()
    }

    /// The rank of each agent of one of the parts that were sorted.
    pub fn ranks(&self, part: usize) -> impl Iterator<Item = usize> {
        self.sorted.ranks(part)
    }

    /// Visits runs of ranks that contain exactly once each agent that touches the box from `low` to `high`, and
    /// some agents that do not. A run that is too long is cut to the part around `own_rank` if it contains
    /// that rank, and otherwise to its middle.
    #[inline(always)]
    pub fn for_each_run(&self, low: Vec2, high: Vec2, own_rank: usize, mut visit: impl FnMut(Range<usize>)) {
        for table in self.classes_in_use.iter().map(|&class| &self.tables[class]) {
            let low = table.cell(low - table.largest_radius);
            let high = table.cell(high + table.largest_radius);
            let rows = u64::from(high.y.abs_diff(low.y)) + 1;
            let columns = u64::from(high.x.abs_diff(low.x)) + 1;
            // In a larger box two rows could share buckets. It has about as many cells as the table, so it takes
            // the whole table, in pieces.
            let is_large = rows.saturating_mul(rows + columns) > u64::from(table.mask / 3);
            let max_len = MAX_RUN * if is_large { 1 } else { (columns as usize).div_ceil(RUN_COLUMNS) };
            let end_bucket = table.first_bucket + table.mask as usize + 1;
            for row in 0..if is_large { (table.mask + 1) / PIECE_BUCKETS } else { rows as u32 } {
                let (mut first, last) = if is_large {
                    let first = table.first_bucket + (row * PIECE_BUCKETS) as usize;
                    (first, first + PIECE_BUCKETS as usize - 1)
                } else {
                    let y = low.y + row as i32;
                    (table.bucket(low.with_y(y)), table.bucket(high.with_y(y)))
                };
                // Runs twice if the row wraps around the end of the table. Having one call site keeps `visit`
                // inlined.
                loop {
                    let wraps = first > last;
                    let end = self.sorted.start(if wraps { end_bucket } else { last + 1 });
                    visit(shorten(self.sorted.start(first)..end, own_rank, max_len));
                    if !wraps {
                        break;
                    }
                    first = table.first_bucket;
                }
            }
        }
    }
}

impl Table {
    #[inline(always)]
    fn cell(&self, position: Vec2) -> IVec2 {
        // Truncation makes the cells along the axes twice as large, which is harmless and cheaper than flooring.
        (position * self.cells_per_metre).as_ivec2()
    }

    #[inline(always)]
    fn bucket(&self, cell: IVec2) -> usize {
        let place = (cell.y as u32).wrapping_mul(self.row_stride).wrapping_add(cell.x as u32) & self.mask;
        self.first_bucket + place as usize
    }
}

#[inline(always)]
fn shorten(run: Range<usize>, own_rank: usize, max_len: usize) -> Range<usize> {
    if run.len() <= max_len {
        return run;
    }
    let middle = if run.contains(&own_rank) { own_rank } else { run.start.midpoint(run.end) };
    let start = middle.saturating_sub(max_len / 2).clamp(run.start, run.end - max_len);
    start..start + max_len
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::crowd::avoid::motley;

    fn grid_of(agents: &[Agent]) -> Grid {
        let mut grid = Grid::default();
        grid.sort(&[agents]);
        grid
    }

    fn ranks_in(grid: &Grid, center: Vec2, half_side: f32, own_rank: usize) -> Vec<usize> {
        let mut ranks = Vec::new();
        grid.for_each_run(center - half_side, center + half_side, own_rank, |run| ranks.extend(run));
        ranks
    }

    #[test]
    fn runs_hold_each_agent_that_touches_the_box_once() {
        for side in [100.0, 400.0, 1e6] {
            let mut agents = motley(2000, side, 9);
            agents[0].radius = 30.0;
            agents[1].radius = 1e9;
            let grid = grid_of(&agents);
            for (agent, half_side) in
                agents.iter().take(60).zip([3.0, 25.0, 29.0, 40.0, 300.0, 2e9].iter().cycle())
            {
                let mut visits = vec![0; agents.len()];
                ranks_in(&grid, agent.position, *half_side, 0).into_iter().for_each(|rank| visits[rank] += 1);
                for (other, visits) in grid.agents().iter().zip(visits) {
                    let touches =
                        (other.position - agent.position).abs().max_element() < half_side + other.radius;
                    assert!(visits == 1 || (visits == 0 && !touches));
                }
            }
        }
    }

    #[test]
    fn a_distant_giant_adds_no_candidates() {
        let mut agents = motley(2000, 100.0, 9);
        let candidates = |agents: &[Agent]| ranks_in(&grid_of(agents), Vec2::splat(20.0), 3.0, 0).len();
        let alone = candidates(&agents);
        agents.push(Agent { position: Vec2::splat(900.0), radius: 30.0, ..Agent::default() });
        assert!(alone < 60 && candidates(&agents) == alone, "{alone}");
    }

    #[test]
    fn a_heap_is_cut_to_the_ranks_around_the_agent() {
        let grid = grid_of(&vec![Agent::default(); 100_000]);
        for own_rank in [0, 50_000, 99_999] {
            let ranks = ranks_in(&grid, Vec2::ZERO, 1.0, own_rank);
            assert!(ranks.len() == MAX_RUN && ranks.contains(&own_rank));
        }
    }
}
