//! The squares of the quadtree that a level is cut into.

use glam::{IVec2, Vec2};

use crate::limits;

/// The side of the smallest tile, in columns.
pub const LEAF: i32 = 16;
/// The side of each of the four tiles around the origin that hold all others.
pub const ROOT: i32 = limits::GROUND_COLUMNS.max as i32;

/// A square, in columns from the origin. `side` is a power of two, and divides `min`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Tile {
    pub min: IVec2,
    pub side: i32,
}

impl Tile {
    /// Every square that could be the tile of a point in columns, from the smallest up.
    pub fn all_around(point: Vec2) -> impl Iterator<Item = Self> {
        let column = point.floor().as_ivec2();
        (LEAF.ilog2()..=ROOT.ilog2())
            .map(move |power| Self { min: column >> power << power, side: 1 << power })
    }

    pub fn quarters(min: IVec2, side: i32) -> [Self; 4] {
        [IVec2::ZERO, IVec2::X, IVec2::Y, IVec2::ONE].map(|corner| Self { min: min + corner * side, side })
    }
}
