//! Cuts a level into a quadtree of tiles, as small as its walls and edges make them and no smaller.

use std::sync::atomic::{AtomicU64, Ordering};

use glam::{IVec2, Vec2, Vec3, Vec3Swizzles};
use rayon::prelude::*;

use super::columns::{self, BORDER, Columns, Floor, Span};
use super::patches::{self, LEVEL_METRES, Patch};
use super::tile::{LEAF, ROOT, Tile};
use super::{HashMap, Relief, Walker};
use crate::limits::{self, Exceeded};
use crate::model::area_vector;

/// A route may be wrong by about the side of a cell, so a level is at least this many cells across.
const MIN_CELLS_ACROSS: f32 = 64.0;

pub enum Content {
    /// One patch for each floor.
    Plain(Vec<Patch>),
    /// The triangles that touch a smallest tile or its border.
    Detail(Vec<u32>),
}

pub struct Level<'a> {
    triangles: &'a [[Vec3; 3]],
    walker: Walker,
    is_open: bool,
    traits: Vec<Traits>,
    /// Where tiles are kept to `max_side` metres.
    focus: [Vec2; 2],
    max_side: f32,
    tiles: AtomicU64,
    listed_triangles: AtomicU64,
}

#[derive(Clone, Copy)]
struct Traits {
    is_steep: bool,
    /// Whether the surface ends, turns steep or folds back at the edge from each corner to the next.
    ends: [bool; 3],
}

impl<'a> Level<'a> {
    pub fn new(
        triangles: &'a [[Vec3; 3]],
        walker: Walker,
        open: Option<[Vec2; 2]>,
    ) -> Result<Self, Exceeded> {
        let corners =
            triangles.as_flattened().iter().map(|corner| corner.xz()).chain(open.into_iter().flatten());
        let [min, max] =
            corners.map(|it| [it; 2]).reduce(|[a, b], [c, d]| [a.min(c), b.max(d)]).unwrap_or_default();
        limits::GROUND_COLUMNS.check(((-min).max(max).max_element() / walker.column()) as u64)?;
        Ok(Self {
            triangles,
            walker,
            is_open: open.is_some(),
            traits: traits(triangles, walker),
            focus: [min, max],
            max_side: ((max - min).max_element() / MIN_CELLS_ACROSS).max((2 * LEAF) as f32 * walker.column()),
            tiles: AtomicU64::new(0),
            listed_triangles: AtomicU64::new(0),
        })
    }

    fn is_steep(&self, triangle: u32) -> bool {
        self.traits[triangle as usize].is_steep
    }

    pub fn tiles(&self) -> Result<Vec<(Tile, Content)>, Exceeded> {
        let all: Vec<u32> = (0..self.triangles.len() as u32).collect();
        self.divide(Tile::quarters(IVec2::splat(-ROOT), ROOT), &all)
    }

    /// The patches of a smallest tile, from the `triangles` of its [`Content::Detail`].
    pub fn patches(&self, columns: &mut Columns, tile: Tile, triangles: &[u32]) -> Vec<Patch> {
        let triangles = triangles.iter().map(|&it| (self.triangles[it as usize], self.is_steep(it)));
        patches::cut(columns.floors(tile, triangles, self.walker, self.is_open), tile, self.walker)
    }

    fn divide(&self, tiles: [Tile; 4], triangles: &[u32]) -> Result<Vec<(Tile, Content)>, Exceeded> {
        let quarters: Result<Vec<_>, _> =
            tiles.into_par_iter().map(|tile| self.fill(tile, triangles)).collect();
        Ok(quarters?.into_iter().flatten().collect())
    }

    fn fill(&self, tile: Tile, candidates: &[u32]) -> Result<Vec<(Tile, Content)>, Exceeded> {
        // A margin that grows with the tile keeps neighbours alike in size.
        let margin = (tile.side / 4).max(BORDER + 1);
        let around =
            [tile.min - margin, tile.min + tile.side + margin].map(|it| it.as_vec2() * self.walker.column());
        let flat = |triangle: u32| self.triangles[triangle as usize].map(|corner| corner.xz());
        let triangles: Vec<u32> =
            candidates.iter().copied().filter(|&it| touches(flat(it), around)).collect();
        if !self.is_open && triangles.iter().all(|&triangle| self.is_steep(triangle)) {
            return Ok(Vec::new());
        }
        let has_detail = triangles.iter().any(|&triangle| {
            let (Traits { is_steep, ends }, corners) = (self.traits[triangle as usize], flat(triangle));
            let edge = |from: usize| [corners[from], corners[from], corners[(from + 1) % 3]];
            is_steep || (0..3).any(|from| ends[from] && touches(edge(from), around))
        });
        let is_in_focus = around[0].cmple(self.focus[1]).all() && around[1].cmpge(self.focus[0]).all();
        let is_too_large = is_in_focus && tile.side as f32 * self.walker.column() > self.max_side;
        let content = match (!has_detail && !is_too_large).then(|| self.planes(tile, &triangles)).flatten() {
            Some(patches) => Content::Plain(patches),
            None if tile.side > LEAF => {
                return self.divide(Tile::quarters(tile.min, tile.side / 2), &triangles);
            }
            None => {
                count(&self.listed_triangles, triangles.len(), limits::GROUND_TRIANGLES)?;
                Content::Detail(triangles)
            }
        };
        count(&self.tiles, 1, limits::GROUND_TILES)?;
        Ok(vec![(tile, content)])
    }

    /// The floors of a tile that no wall or edge comes near, if each is close to a plane.
    fn planes(&self, tile: Tile, triangles: &[u32]) -> Option<Vec<Patch>> {
        let [min, max] = [tile.min, tile.min + tile.side].map(|it| it.as_vec2() * self.walker.column());
        let (center, half_side) = (min.midpoint(max), (max.x - min.x) / 2.0);
        let offsets: [Vec2; 9] =
            std::array::from_fn(|at| Vec2::new((at % 3) as f32 - 1.0, (at / 3) as f32 - 1.0));
        let samples = offsets.map(|offset| self.floors_at(center + offset * half_side, triangles));
        if samples.iter().any(|floors| floors.len() != samples[0].len()) {
            return None;
        }
        let corners = triangles.iter().flat_map(|&triangle| self.triangles[triangle as usize]);
        let mut within: Vec<Vec3> =
            corners.filter(|it| it.xz().cmpge(min).all() && it.xz().cmple(max).all()).collect();
        let mut patches = Vec::new();
        for floor in 0..samples[0].len() {
            let heights =
                || offsets.iter().zip(&samples).map(|(&offset, floors)| (offset, floors[floor].height));
            let height = samples[4][floor].height;
            let slope =
                heights().map(|(offset, it)| offset * (it - height)).sum::<Vec2>() / (6.0 * half_side);
            let error = |offset: Vec2, it: f32| (it - height - slope.dot(offset)).abs();
            let mut max_error =
                heights().map(|(offset, it)| error(offset * half_side, it)).fold(0.0, f32::max);
            for corner in within.extract_if(.., |it| error(it.xz() - center, it.y) <= self.walker.tolerance())
            {
                max_error = max_error.max(error(corner.xz() - center, corner.y));
            }
            if max_error > self.walker.tolerance() {
                return None;
            }
            let is_level = max_error + slope.length() * half_side <= LEVEL_METRES;
            let (relief, slope) =
                if is_level { (Relief::Level, Vec2::ZERO) } else { (Relief::Smooth, slope) };
            patches.push(Patch {
                min: tile.min,
                max: tile.min + tile.side,
                height,
                slope,
                relief,
                bump: 0.0,
            });
        }
        // A corner on none of the floors may be a bump between the samples.
        within.is_empty().then_some(patches)
    }

    fn floors_at(&self, point: Vec2, triangles: &[u32]) -> Vec<Floor> {
        let heights = triangles.iter().filter_map(|&triangle| {
            let [a, b, c] = self.triangles[triangle as usize].map(|corner| corner.as_dvec3());
            let [to_a, to_b, to_c] = [a, b, c].map(|corner| corner.xz() - point.as_dvec2());
            let areas = glam::DVec3::new(to_b.perp_dot(to_c), to_c.perp_dot(to_a), to_a.perp_dot(to_b));
            let shares = areas / areas.element_sum();
            (shares.min_element() >= -1e-9)
                .then_some((shares.x * a.y + shares.y * b.y + shares.z * c.y) as f32)
        });
        let mut spans: Vec<Span> = heights.chain(self.is_open.then_some(0.0)).map(Span::of_floor).collect();
        columns::floors_among(&mut spans, self.walker).collect()
    }
}

/// Adds to a total that all threads share. Whether it passes `limit` does not depend on their order.
fn count(total: &AtomicU64, more: usize, limit: limits::Limit) -> Result<(), Exceeded> {
    let is_within = total.fetch_add(more as u64, Ordering::Relaxed) + more as u64 <= limit.max;
    limit.check(if is_within { 0 } else { u64::MAX })
}

fn traits(triangles: &[[Vec3; 3]], walker: Walker) -> Vec<Traits> {
    // The margin keeps a ramp of exactly the limit walkable.
    let min_rise = f64::from((walker.slope_degrees + 0.01).to_radians().cos());
    let is_steep = |&triangle: &[Vec3; 3]| area_vector(triangle).normalize().y.abs() < min_rise;
    // Each edge's ends in one order, and the side of it that the triangle lies on as seen from above.
    let edges = |triangle: [Vec3; 3]| {
        let side = area_vector(triangle).y.signum() as i32;
        let bits = triangle.map(|corner| (corner + 0.0).to_array().map(f32::to_bits));
        [0, 1, 2]
            .map(|from| [bits[from], bits[(from + 1) % 3]])
            .map(|[a, b]| if a < b { ([a, b], side) } else { ([b, a], -side) })
    };
    let mut balances: HashMap<_, i32> = HashMap::default();
    for (edge, side) in triangles.iter().filter(|it| !is_steep(it)).copied().flat_map(edges) {
        *balances.entry(edge).or_default() += side;
    }
    let traits = triangles.par_iter().map(|triangle| Traits {
        is_steep: is_steep(triangle),
        ends: edges(*triangle).map(|(edge, _)| balances.get(&edge) != Some(&0)),
    });
    traits.collect()
}

/// Whether a triangle, which may have no area, overlaps a box.
fn touches(corners: [Vec2; 3], [min, max]: [Vec2; 2]) -> bool {
    let [a, b, c] = corners;
    if a.max(b).max(c).cmplt(min).any() || a.min(b).min(c).cmpgt(max).any() {
        return false;
    }
    let (center, half) = (min.midpoint(max).as_dvec2(), (max - min).as_dvec2() / 2.0);
    let [a, b, c] = corners.map(|corner| corner.as_dvec2() - center);
    [b - a, c - b, a - c].iter().all(|edge| {
        let reach = edge.perp().abs().dot(half);
        let [a, b, c] = [a, b, c].map(|corner| edge.perp_dot(corner));
        a.min(b).min(c) <= reach && a.max(b).max(c) >= -reach
    })
}
