//! A flow field: the way to the nearest goal from everywhere, which all who have that goal share.
//!
//! Dijkstra's search settles the cells by the walking distance of their centres. A cell's *exits* are its portals
//! into cells that were settled before it, so following them always ends at a goal. The distance is known at the ends
//! of an exit and interpolated between them, as in Ferguson and Stentz's Field D* (2005), so routes run at any angle.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use glam::Vec2;

use super::{Ground, HashMap, Location, Piece, Portal};

/// An exit is halved while its interpolated distance is wrong by more than this share of its length.
const MAX_BEND: f32 = 0.05;
/// How far along its route a walker looks, in columns. That smooths over the small cells along a slanting wall.
const LOOK_AHEAD_COLUMNS: f32 = 10.0;
/// A route for one walker is given up after this many cells.
const MAX_SEARCHED_CELLS: usize = 50_000;

#[derive(Debug, Default)]
pub struct Field {
    exits: Vec<Exit>,
    of_cells: HashMap<u32, Range<u32>>,
}

/// A part of a portal, or a piece of the goal.
#[derive(Clone, Copy, Debug)]
struct Exit {
    min: Vec2,
    max: Vec2,
    /// To the goal, from `min` and from `max`.
    metres: [f32; 2],
    /// The cell that it leads into, or [`Exit::GOAL`].
    to: u32,
}

/// Where a field sends a walker.
#[derive(Clone, Copy, Debug)]
pub struct Way {
    /// A point to walk straight to.
    pub aim: Vec2,
    /// What is left of the route. It is 0 within the goal.
    pub metres: f32,
}

impl Exit {
    const GOAL: u32 = u32::MAX;

    /// The best point to leave by, and the distance to the goal that way.
    #[inline]
    fn leave_from(&self, point: Vec2) -> (Vec2, f32) {
        let nearest = point.clamp(self.min, self.max);
        if self.to == Self::GOAL {
            return (nearest, nearest.distance(point));
        }
        let along = usize::from(self.min.x == self.max.x);
        let slope = (self.metres[1] - self.metres[0]) / (self.max[along] - self.min[along]);
        // On the best way, the sine of the angle to the portal's normal equals the slope.
        let sine = slope.clamp(-0.999, 0.999);
        let gap = (point[1 - along] - self.min[1 - along]).abs();
        let mut best = nearest;
        best[along] =
            (point[along] - gap * sine / (1.0 - sine * sine).sqrt()).clamp(self.min[along], self.max[along]);
        (best, best.distance(point) + self.metres[0] + slope * (best[along] - self.min[along]))
    }
}

fn best_of(exits: &[Exit], point: Vec2) -> Option<(&Exit, Vec2, f32)> {
    let ways = exits.iter().map(|exit| (exit, exit.leave_from(point)));
    ways.map(|(exit, (point, metres))| (exit, point, metres)).reduce(|a, b| if b.2 < a.2 { b } else { a })
}

impl Field {
    pub fn towards<'a>(ground: &Ground, goal: impl IntoIterator<Item = &'a Piece>) -> Self {
        crate::profile::function!();
        let mut field = Self::search(ground, goal, None);
        field.exits.shrink_to_fit();
        field
    }

    /// For one walker: a point in each cell between two locations, the last first.
    pub fn route(ground: &Ground, from: Location, to: Location) -> Option<Vec<Location>> {
        if ground.cell(from.cell).island != ground.cell(to.cell).island {
            return None;
        }
        let field = Self::search(ground, [&Piece::at(to)], Some(from));
        let mut route: Vec<Location> = field.trace(ground, from).collect();
        route.reverse();
        (!route.is_empty()).then_some(route)
    }

    /// With `only_for`, it is an A* search that ends once that location has a way.
    fn search<'a>(
        ground: &Ground,
        goal: impl IntoIterator<Item = &'a Piece>,
        only_for: Option<Location>,
    ) -> Self {
        let mut field = Self::default();
        let mut goal_exits: HashMap<u32, Vec<Exit>> = HashMap::default();
        let mut queue = BinaryHeap::new();
        let entry = |cell: u32, metres: f32| {
            let estimate = only_for.map_or(0.0, |start| start.point.distance(ground.cell(cell).center()));
            // The bits of floats that are not negative rise with their values.
            Reverse(((metres + estimate).to_bits(), cell))
        };
        for &Piece { cell, min, max } in goal {
            let exit = Exit { min, max, metres: [0.0; 2], to: Exit::GOAL };
            goal_exits.entry(cell).or_default().push(exit);
            queue.push(entry(cell, exit.leave_from(ground.cell(cell).center()).1));
        }
        let mut exits = Vec::new();
        while let Some(Reverse((_, index))) = queue.pop() {
            if field.of_cells.contains_key(&index) {
                continue;
            }
            exits.clear();
            exits.extend(goal_exits.remove(&index).into_iter().flatten());
            let mut later = Vec::new();
            for portal in ground.portals_of(ground.cell(index)) {
                match field.exits_of(portal.to) {
                    [] => later.push(portal),
                    beyond => add_exits(
                        whole_exit(ground, index, portal, portal.to, beyond),
                        beyond,
                        ground,
                        &mut exits,
                    ),
                }
            }
            field.of_cells.insert(index, field.exits.len() as u32..(field.exits.len() + exits.len()) as u32);
            field.exits.extend_from_slice(&exits);
            if only_for.is_some_and(|start| start.cell == index || field.of_cells.len() > MAX_SEARCHED_CELLS)
            {
                break;
            }
            for portal in later {
                let back = whole_exit(ground, index, portal, index, &exits);
                queue.push(entry(portal.to, back.leave_from(ground.cell(portal.to).center()).1));
            }
        }
        field
    }

    #[inline]
    fn exits_of(&self, cell: u32) -> &[Exit] {
        self.of_cells.get(&cell).map_or(&[], |range| &self.exits[range.start as usize..range.end as usize])
    }

    /// The walking distance to the goal, if there is a way.
    pub fn metres(&self, from: Location) -> Option<f32> {
        best_of(self.exits_of(from.cell), from.point).map(|(.., metres)| metres)
    }

    pub fn reaches(&self, cell: u32) -> bool {
        self.of_cells.contains_key(&cell)
    }

    /// The next point of the route, whether that is its end, and the distance from `from` to the goal.
    #[inline]
    fn step(&self, ground: &Ground, from: Location) -> Option<(Location, bool, f32)> {
        let (exit, point, metres) = best_of(self.exits_of(from.cell), from.point)?;
        let is_last = exit.to == Exit::GOAL;
        let cell = if is_last { from.cell } else { exit.to };
        // A little way in, so that a walker who gets there has surely crossed.
        let [min, max] =
            if is_last { [exit.min, exit.max] } else { [ground.cell(cell).min, ground.cell(cell).max] };
        let inset = ((max - min) / 4.0).min(Vec2::splat(ground.walker.column() / 4.0));
        Some((Location { cell, point: point.max(min + inset).min(max - inset) }, is_last, metres))
    }

    /// A point in each cell of the route from `from`, and then one in the goal.
    pub fn trace(&self, ground: &Ground, from: Location) -> impl Iterator<Item = Location> {
        let first = self.step(ground, from);
        let steps =
            std::iter::successors(first, |&(at, is_last, _)| self.step(ground, at).filter(|_| !is_last));
        steps.map(|(location, ..)| location)
    }

    pub fn way(&self, ground: &Ground, from: Location) -> Option<Way> {
        const MAX_STEPS: usize = 8;
        let look_ahead = LOOK_AHEAD_COLUMNS * ground.walker.column();
        let (mut aim, mut is_last, metres) = self.step(ground, from)?;
        for _ in 0..MAX_STEPS {
            if is_last || aim.point.distance_squared(from.point) >= look_ahead * look_ahead {
                break;
            }
            match self.step(ground, aim).filter(|&(next, ..)| ground.sees(from, next)) {
                Some(next) => (aim, is_last, _) = next,
                None => break,
            }
        }
        Some(Way { aim: aim.point, metres })
    }
}

/// A portal of cell `owner` as an exit into `to`, which is either of its cells and has the exits `beyond`.
fn whole_exit(ground: &Ground, owner: u32, portal: &Portal, to: u32, beyond: &[Exit]) -> Exit {
    let (cell, axis) = (ground.cell(owner), usize::from(portal.side / 2));
    // Routes keep off the very corners.
    let inset = ground.walker.column() / 4.0;
    let [min, max] = [portal.span[0] + inset, portal.span[1] - inset].map(|along| {
        let mut end = Vec2::splat(along);
        end[axis] = if portal.side % 2 == 1 { cell.max[axis] } else { cell.min[axis] };
        end
    });
    Exit { min, max, metres: [min, max].map(|end| metres_by(beyond, end)), to }
}

fn metres_by(exits: &[Exit], point: Vec2) -> f32 {
    best_of(exits, point).map_or(f32::INFINITY, |(.., metres)| metres)
}

fn add_exits(exit: Exit, beyond: &[Exit], ground: &Ground, out: &mut Vec<Exit>) {
    let (middle, length) = (exit.min.midpoint(exit.max), exit.min.distance(exit.max));
    if length > LOOK_AHEAD_COLUMNS * ground.walker.column() {
        let metres = metres_by(beyond, middle);
        if (metres - exit.metres[0].midpoint(exit.metres[1])).abs() > MAX_BEND * length {
            add_exits(Exit { max: middle, metres: [exit.metres[0], metres], ..exit }, beyond, ground, out);
            return add_exits(
                Exit { min: middle, metres: [metres, exit.metres[1]], ..exit },
                beyond,
                ground,
                out,
            );
        }
    }
    out.push(exit);
}
