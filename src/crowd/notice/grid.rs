//! Finds those near a point, among the characters that one sense notices.
//!
//! The grid wraps around, so its size follows their number and not their spread. Cells that share a bucket lie far
//! apart, and the test of distance tells them apart.

use std::ops::ControlFlow;

use glam::{IVec2, Vec2, Vec3, Vec3Swizzles};
use hecs::Entity;
use rayon::prelude::*;

use crate::crowd::sort::Sorted;

const CELL_METRES: f32 = 2.0;
/// A search for the nearest ends after this many in range, so that a heap of characters takes linear time.
const MAX_CANDIDATES: usize = 2048;
/// The bounds of no point.
const EMPTY: [Vec2; 2] = [Vec2::MAX, Vec2::MIN];

#[derive(Clone, Copy)]
pub struct Entry {
    pub position: Vec3,
    pub entity: Entity,
}

impl Default for Entry {
    fn default() -> Self {
        Self { position: Vec3::ZERO, entity: Entity::DANGLING }
    }
}

#[derive(Default)]
pub struct Grid {
    /// Columns and rows, each a power of two.
    size: IVec2,
    entries: Sorted<Entry>,
    bounds: [Vec2; 2],
}

impl Grid {
    pub fn fill(&mut self, parts: &[Vec<Entry>]) {
        let parts: Vec<&[Entry]> = parts.iter().map(Vec::as_slice).filter(|part| !part.is_empty()).collect();
        let join = |[a, b]: [Vec2; 2], [c, d]: [Vec2; 2]| [a.min(c), b.max(d)];
        let bounds_of = |part: &&[Entry]| part.iter().map(|entry| [entry.position.xz(); 2]).fold(EMPTY, join);
        self.bounds = parts.par_iter().map(bounds_of).reduce(|| EMPTY, join);
        let count: usize = parts.iter().map(|part| part.len()).sum();
        let max_side = (2 * count.isqrt()).clamp(16, 2048) as f32;
        let cells = ((self.bounds[1] - self.bounds[0]) / CELL_METRES).max(Vec2::ZERO) + 2.0;
        let size = cells.min(Vec2::splat(max_side)).as_uvec2().map(u32::next_power_of_two).as_ivec2();
        let bucket_of = |entry: &Entry| bucket(size, cell(entry.position.xz())) as u32;
        self.entries.sort(&parts, size.element_product() as usize, bucket_of);
        self.size = size;
    }

    /// The nearest within `metres` of `center` that is `wanted`.
    pub fn nearest(&self, center: Vec2, metres: f32, wanted: impl Fn(&Entry) -> bool) -> Option<Entry> {
        let mut nearest = None;
        let mut candidates = 0;
        self.search(center, metres, |entry, distance, reach| {
            if wanted(entry) && (distance < *reach || nearest.is_none()) {
                (nearest, *reach) = (Some(*entry), distance);
            }
            candidates += 1;
            if candidates < MAX_CANDIDATES { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        nearest
    }

    pub fn for_each_within(&self, center: Vec2, metres: f32, mut visit: impl FnMut(&Entry)) {
        self.search(center, metres, |entry, _, _| {
            visit(entry);
            ControlFlow::Continue(())
        });
    }

    /// Visits each entry within reach once, the nearest rows first. `visit` gets its distance, and may shorten the reach.
    fn search(
        &self,
        center: Vec2,
        mut reach: f32,
        mut visit: impl FnMut(&Entry, f32, &mut f32) -> ControlFlow<()>,
    ) {
        if self.entries.items().is_empty()
            || center.max(self.bounds[0]).min(self.bounds[1]).distance(center) > reach
        {
            return;
        }
        // From outside its bounds, the nearest row is the one at their edge.
        let own_row = cell(center.max(self.bounds[0]).min(self.bounds[1])).y;
        let mut rows_seen = 0;
        let rows = cell(self.bounds[0]).y..=cell(self.bounds[1]).y;
        for step in 0.. {
            let rows_away = (step + 1) / 2;
            if (rows_away - 1) as f32 * CELL_METRES > reach
                || rows_seen == self.size.y.min(rows.end() - rows.start() + 1)
            {
                return;
            }
            let row = own_row + if step % 2 == 0 { rows_away } else { -rows_away };
            if !rows.contains(&row) {
                continue;
            }
            rows_seen += 1;
            let [first, last] = [-reach, reach].map(|offset| cell(center + offset).x);
            let row_start = bucket(self.size, IVec2::new(0, row));
            let from = bucket(self.size, IVec2::new(first, row));
            let to = from + (i64::from(last) - i64::from(first) + 1).min(self.size.x.into()) as usize;
            let row_end = row_start + self.size.x as usize;
            for buckets in [from..to.min(row_end), row_start..row_start + to.saturating_sub(row_end)] {
                for entry in
                    &self.entries.items()[self.entries.start(buckets.start)..self.entries.start(buckets.end)]
                {
                    let squared = entry.position.xz().distance_squared(center);
                    if squared <= reach * reach && visit(entry, squared.sqrt(), &mut reach).is_break() {
                        return;
                    }
                }
            }
        }
    }
}

fn bucket(size: IVec2, cell: IVec2) -> usize {
    let wrapped = cell & (size - 1);
    (wrapped.y * size.x + wrapped.x) as usize
}

fn cell(point: Vec2) -> IVec2 {
    // Without SSE4.1, `floor` is a call.
    let (cells, truncated) = (point / CELL_METRES, (point / CELL_METRES).as_ivec2());
    truncated.saturating_sub(IVec2::from(truncated.as_vec2().cmpgt(cells)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Random;

    #[test]
    fn it_finds_the_same_as_a_look_at_everyone_even_where_it_wraps() {
        let mut random = Random::new(1);
        let mut world = hecs::World::new();
        let mut found = 0;
        for (count, side) in [(0, 10.0), (1, 3.0), (5, 500.0), (300, 20.0), (300, 400.0)] {
            let mut point = || Vec3::new(random.between(-side, side), 0.0, random.between(-side, side));
            let entries: Vec<Entry> =
                (0..count).map(|_| Entry { position: point(), entity: world.spawn(()) }).collect();
            let mut grid = Grid::default();
            grid.fill(&Vec::from_iter(entries.chunks(70).map(Vec::from)));
            for metres in [0.5, 3.0, 25.0, 300.0, 1e9].repeat(40) {
                let center = point().xz() * 1.5;
                let distance = |entry: &Entry| entry.position.xz().distance(center);
                let mut plain: Vec<Entry> =
                    entries.iter().copied().filter(|entry| distance(entry) <= metres).collect();
                let mut fast = Vec::new();
                grid.for_each_within(center, metres, |entry| fast.push(entry.entity));
                fast.sort();
                assert_eq!(fast, Vec::from_iter(plain.iter().map(|entry| entry.entity)));
                plain.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
                assert_eq!(
                    grid.nearest(center, metres, |_| true).map(|it| it.entity),
                    plain.first().map(|it| it.entity)
                );
                found += fast.len();
            }
        }
        assert!(found > 1000);
    }
}
