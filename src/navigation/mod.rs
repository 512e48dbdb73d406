//! Walkable ground from a level's triangles: heights, walls and routes.
//!
//! The ground is a navigation mesh of axis-aligned rectangles, called *cells*. It holds the points where a walker's
//! centre may be, so it ends about a radius short of every wall. Any part of a cell's edge that is no *portal* into
//! another cell is a wall. Cells only say where one may walk: heights come from the triangles.
//!
//! [`tiling`] cuts the level into a quadtree of tiles. A plain tile is one cell for each of its floors, however large
//! it is. Only the smallest tiles, along walls and edges, are cut into [`columns`], as Recast does with a whole level.
//! Points on the ground are x and z, in metres.

mod columns;
mod field;
mod patches;
mod portals;
mod region;
mod tile;
mod tiling;
mod walking;

use std::ops::Range;

use foldhash::fast::FixedState;
use glam::{Vec2, Vec3};
use rayon::prelude::*;

pub use self::field::Field;
pub use self::region::{Piece, Region};
use self::tile::Tile;
use self::tiling::Content;
pub use self::walking::Surface;
use crate::limits::{self, Exceeded};
use crate::progress::Progress;
use crate::triangle_tree::TriangleTree;

type HashMap<K, V> = std::collections::HashMap<K, V, FixedState>;

/// The body that decides what is walkable, in metres.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Walker {
    pub radius: f32,
    pub height: f32,
    /// At most a third of `height`.
    pub step: f32,
    pub slope_degrees: f32,
}

impl Walker {
    /// The side of a column. Ground ends two to three columns short of a wall.
    fn column(&self) -> f32 {
        self.radius / 2.5
    }

    /// How far a cell's plane may lie from its floor. Two floors side by side are at most a step apart, or else at
    /// least `height - step`. With this tolerance, half of `height` between two planes tells the cases apart.
    fn tolerance(&self) -> f32 {
        self.height / 12.0
    }
}

#[derive(Debug)]
pub struct Ground {
    walker: Walker,
    /// The steepest rise for each metre that a sole follows.
    max_slope: f32,
    /// Whether an endless floor lies at a height of 0.
    is_open: bool,
    cells: Vec<Cell>,
    portals: Vec<Portal>,
    /// The cells of each tile that has any.
    tiles: HashMap<Tile, Range<u32>>,
    /// In square metres, from the largest down.
    island_areas: Vec<f32>,
    triangles: TriangleTree,
}

#[derive(Clone, Debug)]
pub struct Cell {
    pub min: Vec2,
    pub max: Vec2,
    /// Its plane: the height at its centre, and the rise for each metre along x and z.
    height: f32,
    pub slope: Vec2,
    pub relief: Relief,
    /// About the highest step within it or to a neighbour.
    pub bump: f32,
    /// Cells of one island can be reached from each other. Island 0 is the largest.
    pub island: u32,
    portals: Range<u32>,
}

/// How closely a cell's triangles follow its plane.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Relief {
    /// The plane is level, and exact.
    Level,
    /// Without steps.
    Smooth,
    Rough,
}

#[derive(Clone, Copy, Debug)]
struct Portal {
    to: u32,
    /// Twice the axis that crosses it, and 1 more on the cell's `max` side.
    side: u8,
    /// Along the other axis.
    span: [f32; 2],
}

/// A point within a cell.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Location {
    pub cell: u32,
    pub point: Vec2,
}

impl Cell {
    pub fn center(&self) -> Vec2 {
        self.min.midpoint(self.max)
    }

    /// The height of its plane.
    pub fn height_at(&self, point: Vec2) -> f32 {
        self.height + self.slope.dot(point - self.center())
    }

    fn contains(&self, point: Vec2) -> bool {
        point.cmpge(self.min).all() && point.cmple(self.max).all()
    }
}

impl Ground {
    /// Either side of a triangle may be walked on. With `open`, the level stands on an endless floor at a height of 0,
    /// and routes are planned as closely within that box as within the level.
    pub fn build(
        mut triangles: Vec<[Vec3; 3]>,
        walker: Walker,
        open: Option<[Vec2; 2]>,
        progress: &Progress,
    ) -> Result<Self, Exceeded> {
        crate::profile::function!();
        triangles.retain(|&triangle| crate::model::area_vector(triangle).try_normalize().is_some());
        let level = tiling::Level::new(&triangles, walker, open)?;
        let tiles = level.tiles()?;
        let task = progress.begin("finding the ground", tiles.len());
        let patches =
            tiles.into_par_iter().map_init(columns::Columns::default, |columns, (tile, content)| {
                task.advance();
                match content {
                    Content::Plain(patches) => (tile, patches),
                    Content::Detail(triangles) => (tile, level.patches(columns, tile, &triangles)),
                }
            });
        let patches: Vec<_> = patches.filter(|(_, patches)| !patches.is_empty()).collect();

        let mut tiles = HashMap::default();
        let mut all = Vec::new();
        for (tile, patches) in patches {
            tiles.insert(tile, all.len() as u32..(all.len() + patches.len()) as u32);
            all.extend(patches);
        }
        limits::GROUND_CELLS.check(all.len())?;
        let ((cells, portals, island_areas), triangles) =
            rayon::join(|| portals::link(&all, walker), || TriangleTree::new(triangles));
        let max_slope = (walker.slope_degrees + 1.0).to_radians().tan();
        Ok(Self {
            walker,
            max_slope,
            is_open: open.is_some(),
            cells,
            portals,
            tiles,
            island_areas,
            triangles,
        })
    }

    pub fn walker(&self) -> Walker {
        self.walker
    }

    pub fn is_open(&self) -> bool {
        self.is_open
    }

    pub fn cells(&self) -> &[Cell] {
        &self.cells
    }

    #[inline]
    pub fn cell(&self, index: u32) -> &Cell {
        &self.cells[index as usize]
    }

    /// In square metres, from the largest down.
    pub fn island_areas(&self) -> &[f32] {
        &self.island_areas
    }

    /// All of the level, walkable or not.
    pub fn triangles(&self) -> &TriangleTree {
        &self.triangles
    }

    /// The cells of the tile that holds `point`.
    fn cells_around(&self, point: Vec2) -> Range<u32> {
        let cells = Tile::all_around(point / self.walker.column()).find_map(|tile| self.tiles.get(&tile));
        cells.cloned().unwrap_or_default()
    }

    /// A location on each floor at `point`.
    pub fn floors_at(&self, point: Vec2) -> impl Iterator<Item = Location> {
        let nearest = self.cells_around(point).map(move |cell| self.nearest_in(cell, point));
        // Rounding may have put the point a hair outside its tile.
        nearest.filter(move |at| at.point.distance(point) <= self.walker.column() / 8.0)
    }

    fn nearest_in(&self, cell: u32, point: Vec2) -> Location {
        Location { cell, point: point.max(self.cell(cell).min).min(self.cell(cell).max) }
    }

    /// About the nearest ground within `max_metres` across, in a cell that is `wanted`. Height counts fourfold, so the
    /// floor that one stands beside wins over the one overhead.
    pub fn nearest(
        &self,
        position: Vec3,
        max_metres: f32,
        wanted: impl Fn(&Cell) -> bool,
    ) -> Option<Location> {
        const DIRECTIONS: usize = 16;
        let point = Vec2::new(position.x, position.z);
        let (mut least, mut best) = (f32::INFINITY, None);
        let (mut radius, mut last_cells) = (0.0, 0..0);
        loop {
            for direction in 0..if radius == 0.0 { 1 } else { DIRECTIONS } {
                let angle = direction as f32 * std::f32::consts::TAU / DIRECTIONS as f32;
                let cells = self.cells_around(point + Vec2::from_angle(angle) * radius);
                let is_new = std::mem::replace(&mut last_cells, cells.clone()) != cells;
                for at in cells.filter(|_| is_new).map(|cell| self.nearest_in(cell, point)) {
                    let (cell, across) = (self.cell(at.cell), at.point.distance(point));
                    let rise =
                        ((cell.height_at(at.point) - position.y).abs() - self.walker.tolerance()).max(0.0);
                    if across <= max_metres && across + 4.0 * rise < least && wanted(cell) {
                        (least, best) = (across + 4.0 * rise, Some(at));
                    }
                }
            }
            if least.min(max_metres) <= radius {
                return best;
            }
            radius = radius * 1.25 + self.walker.column() * (tile::LEAF / 2) as f32;
        }
    }

    #[inline]
    fn portals_of(&self, cell: &Cell) -> &[Portal] {
        &self.portals[cell.portals.start as usize..cell.portals.end as usize]
    }
}
