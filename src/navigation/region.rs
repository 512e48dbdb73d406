//! The ground within a box.

use glam::{Vec2, Vec3, Vec3Swizzles};

use super::{Ground, Location};

/// The part of a cell that lies in a region. It may be a single point.
#[derive(Clone, Copy, Debug)]
pub struct Piece {
    pub cell: u32,
    pub min: Vec2,
    pub max: Vec2,
}

impl Piece {
    pub fn at(Location { cell, point }: Location) -> Self {
        Self { cell, min: point, max: point }
    }

    pub fn area(&self) -> f32 {
        (self.max - self.min).element_product()
    }
}

#[derive(Clone, Debug, Default)]
pub struct Region {
    pub pieces: Vec<Piece>,
}

impl Region {
    pub fn within(ground: &Ground, [min, max]: [Vec3; 2]) -> Self {
        // A box that is drawn to the floor must not miss it by rounding.
        let heights = min.y - ground.walker.tolerance()..=max.y + ground.walker.tolerance();
        let mut pieces = Vec::new();
        for (cell, index) in ground.cells.iter().zip(0..) {
            let mut pending = Vec::new();
            let mut next =
                Some([cell.min.max(min.xz()), cell.max.min(max.xz())]).filter(|[a, b]| a.cmplt(*b).all());
            // A sloping cell may leave the box through its top or its bottom. Then its halves are tried.
            while let Some([min, max]) = next.take().or_else(|| pending.pop()) {
                let (middle, rise) =
                    (cell.height_at(min.midpoint(max)), cell.slope.abs() * (max - min) / 2.0);
                let [low, high] = [middle - rise.element_sum(), middle + rise.element_sum()];
                let is_thin = high - low <= ground.walker.step.max(ground.walker.tolerance());
                if heights.contains(&middle)
                    && (is_thin || (heights.contains(&low) && heights.contains(&high)))
                {
                    pieces.push(Piece { cell: index, min, max });
                } else if !is_thin && low <= *heights.end() && high >= *heights.start() {
                    let half = (max - min) * Vec2::AXES[rise.max_position()] / 2.0;
                    pending.extend([[min, max - half], [min + half, max]]);
                }
            }
        }
        Self { pieces }
    }

    /// In square metres.
    pub fn area(&self) -> f32 {
        self.pieces.iter().map(|piece| f64::from(piece.area())).sum::<f64>() as f32
    }

    /// The points of a hexagonal lattice that lie in it. No two on one floor are nearer than `spacing`.
    pub fn lattice(&self, spacing: f32) -> impl Iterator<Item = (Location, &Piece)> {
        let pitch = Vec2::new(spacing, spacing * 3f32.sqrt() / 2.0).as_dvec2();
        let origin =
            self.pieces.iter().fold(Vec2::MAX, |min, piece| min.min(piece.min)).as_dvec2() + pitch / 4.0;
        self.pieces.iter().flat_map(move |piece| {
            let [min, max] = [piece.min, piece.max].map(|corner| (corner.as_dvec2() - origin) / pitch);
            (min.y.ceil() as i64..max.y.ceil() as i64).flat_map(move |row| {
                let shift = (row & 1) as f64 / 2.0;
                ((min.x - shift).ceil() as i64..(max.x - shift).ceil() as i64).map(move |column| {
                    let point = origin + glam::DVec2::new(column as f64 + shift, row as f64) * pitch;
                    (Location { cell: piece.cell, point: point.as_vec2().clamp(piece.min, piece.max) }, piece)
                })
            })
        })
    }
}
