//! Joins the floors of a tile's columns into few rectangles, each close to a plane.

use glam::{IVec2, Vec2};

use super::tile::{LEAF, Tile};
use super::{Relief, Walker};

/// A patch whose heights differ by no more than this is level.
pub const LEVEL_METRES: f32 = 1e-3;

/// A cell before it is linked. `min` and `max` count columns.
#[derive(Clone, Copy, Debug)]
pub struct Patch {
    pub min: IVec2,
    pub max: IVec2,
    /// In metres, at its centre.
    pub height: f32,
    /// The rise for each metre.
    pub slope: Vec2,
    pub relief: Relief,
    /// About the highest step within it.
    pub bump: f32,
}

/// Uses up `floors`, which has the heights in each column of `tile`, row by row.
///
/// Aligned squares seed the patches, the largest first, since a small square gives a poor slope on stairs.
pub fn cut(floors: &mut [Vec<f32>], tile: Tile, walker: Walker) -> Vec<Patch> {
    let mut cutter = Cutter { floors, walker };
    let mut patches = Vec::new();
    for side in (0..=LEAF.ilog2()).rev().map(|power| 1 << power) {
        for min in rectangle(IVec2::ZERO, IVec2::splat(LEAF / side)).map(|at| at * side) {
            for number in (0..cutter.at(min).len()).rev() {
                let seed = cutter.seed(min, side, cutter.at(min)[number]);
                let patch = seed.map(|seed| cutter.grow_and_take(seed));
                patches.extend(patch.map(|it| Patch {
                    min: it.min + tile.min,
                    max: it.max + tile.min,
                    ..it
                }));
            }
        }
    }
    patches
}

struct Cutter<'a> {
    floors: &'a mut [Vec<f32>],
    walker: Walker,
}

impl Cutter<'_> {
    fn at(&self, column: IVec2) -> &[f32] {
        &self.floors[(column.y * LEAF + column.x) as usize]
    }

    /// The square that is joined to the floor at `corner_height`, if it is whole and close to a plane.
    fn seed(&self, min: IVec2, side: i32, corner_height: f32) -> Option<Patch> {
        let (mut row_start, mut previous) = (corner_height, corner_height);
        let (mut sum, mut moments, mut spread) = (0.0, Vec2::ZERO, 0.0);
        for column in rectangle(min, min + side) {
            let beside = if column.x == min.x { row_start } else { previous };
            previous = *self.at(column).iter().find(|&height| (height - beside).abs() <= self.walker.step)?;
            row_start = if column.x == min.x { previous } else { row_start };
            let offset = ((column - min).as_vec2() - (side - 1) as f32 / 2.0) * self.walker.column();
            sum += previous - corner_height;
            moments += offset * (previous - corner_height);
            spread += offset.x * offset.x;
        }
        let height = corner_height + sum / (side * side) as f32;
        let slope = if side > 1 { moments / spread } else { Vec2::ZERO };
        let seed = Patch { min, max: min + side, height, slope, relief: Relief::Rough, bump: 0.0 };
        self.fits(&seed, seed.min, seed.max).then_some(seed)
    }

    /// The number of the floor in `column` that lies on the plane of `patch`.
    fn on_plane(&self, patch: &Patch, column: IVec2) -> Option<usize> {
        let height = self.plane(patch, column.as_vec2() + 0.5);
        self.at(column).iter().position(|it| (it - height).abs() <= self.walker.tolerance())
    }

    fn plane(&self, patch: &Patch, point_in_columns: Vec2) -> f32 {
        let offset = point_in_columns - (patch.min + patch.max).as_vec2() / 2.0;
        patch.height + patch.slope.dot(offset) * self.walker.column()
    }

    fn fits(&self, patch: &Patch, min: IVec2, max: IVec2) -> bool {
        min.min_element() >= 0
            && max.max_element() <= LEAF
            && rectangle(min, max).all(|column| self.on_plane(patch, column).is_some())
    }

    fn grow_and_take(&mut self, seed: Patch) -> Patch {
        let (mut min, mut max) = (seed.min, seed.max);
        for along in [IVec2::X, IVec2::Y] {
            let across = IVec2::ONE - along;
            while self.fits(&seed, max * along + min * across, max + along) {
                max += along;
            }
            while self.fits(&seed, min - along, min * along + max * across) {
                min -= along;
            }
        }
        let (mut lowest, mut highest) = (f32::MAX, f32::MIN);
        let mut max_error = 0.0_f32;
        for column in rectangle(min, max) {
            let number = self.on_plane(&seed, column).expect("it was found to fit");
            let height = self.floors[(column.y * LEAF + column.x) as usize].remove(number);
            (lowest, highest) = (lowest.min(height), highest.max(height));
            max_error = max_error.max((height - self.plane(&seed, column.as_vec2() + 0.5)).abs());
        }
        // On a slope, a patch of one row across it has equal heights too.
        if highest - lowest <= LEVEL_METRES && (max - min).min_element() > 1 {
            return Patch { min, max, height: highest, slope: Vec2::ZERO, relief: Relief::Level, bump: 0.0 };
        }
        Patch {
            min,
            max,
            height: self.plane(&seed, (min + max).as_vec2() / 2.0),
            bump: 2.0 * max_error,
            ..seed
        }
    }
}

fn rectangle(min: IVec2, max: IVec2) -> impl Iterator<Item = IVec2> {
    (min.y..max.y).flat_map(move |z| (min.x..max.x).map(move |x| IVec2::new(x, z)))
}
