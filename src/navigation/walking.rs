//! Moves over the ground, and finds its height.

use glam::{BVec2, Vec2, Vec3};

use super::{Ground, Location, Relief};
use crate::triangle_tree::Hit;

/// The level's own surface at a location.
#[derive(Clone, Copy, Debug)]
pub struct Surface {
    pub height: f32,
    /// The rise for each metre along x and z.
    pub slope: Vec2,
    /// A box within the cell, in which that plane stays close to the surface.
    pub valid: [Vec2; 2],
}

impl Ground {
    /// Walks straight towards `target`, and stops at the first wall. Also gives the axis that crosses that wall.
    #[inline]
    pub fn walk(&self, mut at: Location, target: Vec2) -> (Location, Option<usize>) {
        // Every cell that it enters lies further along x or z, so this ends.
        loop {
            let cell = self.cell(at.cell);
            if cell.contains(target) {
                return (Location { point: target, ..at }, None);
            }
            let way = target - at.point;
            let bound = target.clamp(cell.min, cell.max);
            let shares = Vec2::select(bound.cmpeq(target), Vec2::INFINITY, (bound - at.point) / way);
            let axis = usize::from(shares.y < shares.x);
            at.point = (at.point + way * shares[axis]).clamp(cell.min, cell.max);
            at.point[axis] = bound[axis];
            let (side, along) = (2 * axis as u8 + u8::from(way[axis] > 0.0), at.point[1 - axis]);
            let mut portals = self.portals_of(cell).iter();
            match portals.find(|it| it.side == side && it.span[0] <= along && along <= it.span[1]) {
                Some(portal) => at.cell = portal.to,
                None => return (at, Some(axis)),
            }
        }
    }

    /// Walks towards `target`, and slides along the walls that it meets. Also gives the axes that walls blocked.
    pub fn slide(&self, mut at: Location, mut target: Vec2) -> (Location, BVec2) {
        let mut blocked = BVec2::FALSE;
        loop {
            let (reached, wall) = self.walk(at, target);
            let Some(axis) = wall else { return (reached, blocked) };
            at = reached;
            target[axis] = at.point[axis];
            blocked.set(axis, true);
        }
    }

    /// Whether a straight walk leads from one location to the other.
    pub fn sees(&self, from: Location, to: Location) -> bool {
        let (reached, wall) = self.walk(from, to.point);
        let rise = self.cell(reached.cell).height_at(to.point) - self.cell(to.cell).height_at(to.point);
        wall.is_none() && rise.abs() <= self.walker.height / 2.0
    }

    pub fn surface(&self, Location { cell, point }: Location) -> Surface {
        let cell = self.cell(cell);
        let height = cell.height_at(point);
        if cell.relief == Relief::Level {
            return Surface { height, slope: Vec2::ZERO, valid: [cell.min, cell.max] };
        }
        let [top] = self.tops_near([Vec3::new(point.x, height, point.y)]);
        let (found, size) = top.unzip();
        let (height, slope) = found.unwrap_or((height, cell.slope));
        let column = self.walker.column();
        let reach = match cell.relief {
            Relief::Smooth => (size.unwrap_or(0.0) / 8.0).clamp(column / 2.0, 4.0 * column),
            _ => column / 2.0,
        };
        Surface { height, slope, valid: [(point - reach).max(cell.min), (point + reach).min(cell.max)] }
    }

    /// The height and the slope of what a foot would be set on, about a step above or below each of `positions`, which
    /// lie close together. It need not be ground for a walker's centre.
    pub fn footholds<const N: usize>(&self, positions: [Vec3; N]) -> [Option<(f32, Vec2)>; N] {
        self.tops_near(positions).map(|top| top.map(|(plane, _)| plane))
    }

    pub fn position(&self, location: Location) -> Vec3 {
        Vec3::new(location.point.x, self.surface(location).height, location.point.y)
    }

    /// The height and the slope of the highest surface near each position, and the size of its triangle in metres.
    fn tops_near<const N: usize>(&self, positions: [Vec3; N]) -> [Option<((f32, Vec2), f32)>; N] {
        let reach = self.walker.step + self.walker.tolerance();
        let hits =
            self.triangles.first_hits(positions.map(|it| it + Vec3::Y * reach), Vec3::NEG_Y, 2.0 * reach);
        std::array::from_fn(|index| {
            self.top_of(hits[index], self.is_open && positions[index].y.abs() <= reach)
        })
    }

    /// The higher of a `hit` and the open ground.
    fn top_of(&self, hit: Option<Hit>, is_open_here: bool) -> Option<((f32, Vec2), f32)> {
        let on_level = hit.map(|hit| {
            let [a, b, c] = self.triangles.triangles()[hit.triangle];
            let normal = (b - a).cross(c - a);
            let slope = Vec2::new(normal.x, normal.z) / -normal.y;
            let slope = if slope.length() <= self.max_slope { slope } else { Vec2::ZERO };
            ((hit.barycentric.dot(Vec3::new(a.y, b.y, c.y)), slope), normal.length().sqrt())
        });
        let on_open_ground = is_open_here.then_some(((0.0, Vec2::ZERO), 0.0));
        on_level.filter(|((height, _), _)| !is_open_here || *height >= 0.0).or(on_open_ground)
    }
}
