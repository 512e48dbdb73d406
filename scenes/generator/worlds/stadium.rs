//! A bowl of two tiers. It is a ring of sections, straight along the sides and wedge-shaped in the corners.
//!
//! A section faces +Z, with its front at z = 0 and half an aisle on either side.

use glam::{Vec3, vec3};
use throng::internal::model::Model;

use super::furniture::{SEAT_DEPTH, SEAT_HEIGHT, flagpole};
use super::houses::arch;
use super::lettering::{sign, text};
use super::level::{Level, Site};
use super::palette::{BLUE, FESTIVE, RED, SLATE, STEEL, TEAL, WHITE, YELLOW, grass, masonry};
use super::pitch::{self, pitch};
use super::plants::{LEAVES, tree};
use super::stairs::MAX_RISER;
use crate::kit::curve::{cos, euler_rotation, sin, steps};
use crate::kit::paint::Paint;
use crate::kit::shape::Shape;
use crate::kit::solids::{Span, about, block, floor, pane, spire};

const CONCRETE: Paint = Paint::matte(0xd9d2c5);
const SECTION_WIDTH: f32 = 17.0;
/// Straight sections on each side, starting with the one at -Z.
const SIDES: [usize; 4] = [6, 4, 6, 4];
const CORNER_RADIUS: f32 = 9.0;
const WEDGES: usize = 4;
const WEDGE_ANGLE: f32 = 90.0 / WEDGES as f32;
const HALF_AISLE: f32 = 0.6;
const ROW_DEPTH: f32 = 1.0;
/// From a row's front edge to its sitters' origins. It leaves 0.05 m behind the seat for a backrest.
const FOOTROOM: f32 = ROW_DEPTH + SEAT_DEPTH.start - 0.05;
/// The rows of each tier, and the risers from one row to the next.
const TIERS: [(usize, usize); 2] = [(28, 2), (34, 3)];
/// The depth of the walkway behind each tier.
const WALKWAY: f32 = 3.0;

/// One level of the terraces: a row of seats, or a walkway.
struct Terrace {
    /// The z of its back and front.
    z: Span,
    y: f32,
    /// How many risers lead up to it.
    risers: usize,
    /// `None` for a walkway.
    tier: Option<usize>,
}

/// A section's plan: it is `2 * half_front` wide in front, and each side flares by `flare` degrees.
#[derive(Clone, Copy)]
struct Plan {
    half_front: f32,
    flare: f32,
}

impl Plan {
    fn half_width(self, z: f32) -> f32 {
        self.half_front - z * sin(self.flare) / cos(self.flare)
    }

    /// Stretches a shape from x = -1..1 to the section's width, less `inset` on either side.
    fn fit(self, inset: f32, shape: Shape) -> Shape {
        shape.warped(|at| at.with_x(at.x * (self.half_width(at.z) - inset)))
    }
}

pub fn stadium() -> Model {
    let mut level = Level::default();
    let half_x = SIDES[0] as f32 * SECTION_WIDTH / 2.0 + CORNER_RADIUS;
    let half_z = SIDES[1] as f32 * SECTION_WIDTH / 2.0 + CORNER_RADIUS;
    level.add("Turf", pitch(half_x, half_z));
    level.place("Pitch", about(pitch::HALF_LENGTH), 0.0, about(pitch::HALF_WIDTH));

    let terraces = terraces();
    let top = &terraces[terraces.len() - 1];
    let straight = Plan { half_front: SECTION_WIDTH / 2.0, flare: 0.0 };
    let flare = WEDGE_ANGLE / 2.0;
    let wedge = Plan { half_front: CORNER_RADIUS * sin(flare), flare };
    let mut kind =
        |plan: Plan, seats: [Paint; 2]| (plan, level.piece("Section", section(plan, &terraces, seats)));
    let kinds = [kind(straight, [RED, BLUE]), kind(straight, [BLUE, TEAL]), kind(wedge, [YELLOW, YELLOW])];
    let hoardings = FESTIVE.map(|paint| level.piece("Hoarding", hoarding(paint)));
    let flags = FESTIVE.map(|cloth| level.piece("Flag", flagpole(cloth, 8.0)));
    let tree = level.piece("Tree", tree(LEAVES, 7, 6));
    let floodlight = level.piece("Floodlight", floodlight(top.y + 24.0));

    // Walks round the front of the stands, from one section's corner to the next.
    let mut corner = Site::on_ground(CORNER_RADIUS - half_x, -half_z, 0.0);
    let ring = (0..4).flat_map(|side| [vec![side % 2; SIDES[side]], vec![2; WEDGES]].concat());
    for (index, kind) in ring.enumerate() {
        let (plan, piece) = kinds[kind];
        let site = corner.turned(-plan.flare).moved(Vec3::X * plan.half_front);
        corner = site.moved(Vec3::X * plan.half_front).turned(-plan.flare);
        level.put(piece, site);
        level.put_scaled(tree, site.moved(Vec3::Z * (top.z.start - 13.0)), 2.0);
        level.put(flags[index % flags.len()], site.moved(vec3(0.0, top.y + 7.0, top.z.start - 0.3)));
        if plan.flare == 0.0 {
            level.put(hoardings[index % hoardings.len()], site.moved(Vec3::Z * 2.5));
        } else if corner.yaw.rem_euclid(90.0) == 45.0 {
            level.put(floodlight, corner.moved(Vec3::Z * (top.z.start - 4.5)));
        }
        for row in terraces.iter().filter(|terrace| terrace.tier.is_some()) {
            let z = row.z.end - FOOTROOM;
            let length = 2.0 * (plan.half_width(z) - HALF_AISLE - 0.1);
            level.row("Seats", site.moved(vec3(0.0, row.y, z)), length);
        }
    }
    let board = sign(SLATE, YELLOW, "THRONG", 9.0).at(Vec3::Y * 6.5)
        + block(STEEL, 10.0..10.8, 0.0..2.0, about(0.4)).mirrored();
    level.add(
        "Scoreboards",
        board.at(vec3(0.0, top.y + 7.5, top.z.start - half_x + 2.0)).turned(90.0).around(2),
    );
    level.model
}

/// From the pitch upward.
fn terraces() -> Vec<Terrace> {
    let mut terraces = Vec::new();
    let mut front = 0.0;
    let mut y = 0.0;
    for (tier, (rows, risers)) in TIERS.into_iter().enumerate() {
        for row in 0..=rows {
            let depth = if row < rows { ROW_DEPTH } else { WALKWAY };
            y += MAX_RISER * risers as f32;
            terraces.push(Terrace { z: front - depth..front, y, risers, tier: (row < rows).then_some(tier) });
            front -= depth;
        }
    }
    terraces
}

/// `seats` is the colour of each tier.
fn section(plan: Plan, terraces: &[Terrace], seats: [Paint; 2]) -> Shape {
    let terrace = |Terrace { z, y, risers, tier }: &Terrace| {
        let below = y - MAX_RISER * *risers as f32;
        let concrete = floor(CONCRETE, about(1.0), *y, z.clone())
            + pane(CONCRETE, about(1.0), below..*y, z.end).shaded(|_| 0.7);
        let bench = tier.map(|tier| bench(seats[tier]).at(vec3(0.0, *y, z.end - FOOTROOM)));
        let steps = aisle_steps(*risers).at(vec3(0.0, below, z.end));
        let steps = steps.warped(|at| at.with_x(at.x + plan.half_width(at.z))).mirrored();
        plan.fit(0.0, concrete) + plan.fit(HALF_AISLE, bench.unwrap_or_default()) + steps
    };
    terraces.iter().map(terrace).sum::<Shape>() + facade(plan, &terraces[terraces.len() - 1])
}

/// From x = -1 to 1, with as few faces as will do, since there are thousands.
fn bench(paint: Paint) -> Shape {
    let Span { start: back, end: front } = SEAT_DEPTH;
    let seat = block(paint, about(1.0), 0.0..SEAT_HEIGHT, back..front).without(|at| at.z == back);
    let rest = pane(paint, about(1.0), SEAT_HEIGHT..0.82, back).two_sided();
    // The gradients keep empty rows from merging into one sheet of colour.
    seat.shaded(|at| 0.4 + 0.6 * at.y / SEAT_HEIGHT)
        + rest.shaded(|at| if at.y > SEAT_HEIGHT { 1.0 } else { 0.35 })
}

/// The steps in half an aisle, which ends at x = 0, before a terrace whose front is at z = 0.
fn aisle_steps(risers: usize) -> Shape {
    let tread = ROW_DEPTH / risers as f32;
    let step = |index: usize| {
        let top = MAX_RISER * index as f32;
        let front = tread * (risers - index) as f32;
        let step = block(WHITE, -HALF_AISLE..0.0, top - MAX_RISER..top, 0.0..front);
        step.without(|at| at.z == 0.0)
            .without(|at| at.x == 0.0)
            .without(|at| at.y < top)
            .shaded(|at| if at.y < top { 0.55 } else { 0.9 })
    };
    (1..risers).map(step).sum()
}

/// The outer wall with its arcades, the lawn outside it, and the vaulted canopy over the top rows.
fn facade(plan: Plan, top: &Terrace) -> Shape {
    const OVERHANG: f32 = 7.0;
    let back = top.z.start;
    let eaves = top.y + 7.0;
    let wall = block(masonry(0xf0dcba), about(1.0), 0.0..eaves, back - 0.6..back)
        .without(|at| at.x > 0.0)
        .without(|at| at.x < 0.0);
    let storeys = [0.0, 10.0, 20.0];
    let courses = storeys.map(|y| block(RED, about(1.0), y + 8.4..y + 9.2, back - 0.9..back - 0.6));
    let bays = steps(-0.66, 0.66, 2).into_iter().map(|share| share * plan.half_width(back));
    let arcade = |height: f32| {
        (arch(WHITE, 2.1, height + 0.4, 0.05) + arch(SLATE, 1.7, height, 0.1)).along_x(bays.clone())
    };
    let outside = storeys.map(|y| arcade(6.5).turned(180.0).at(vec3(0.0, y, back - 0.6)));
    let vault = Shape::sheet(WHITE, &steps(-1.0, 1.0, 9), &[1.0, 0.0], |x, out| {
        vec3(x, eaves + (0.3 + 2.4 * (1.0 - x * x)) * out, back - 0.6 + OVERHANG * out)
    });
    let lawn = floor(grass(0x93bf62), about(1.0), 0.0, back - 20.0..back - 7.0);
    let shell = lawn
        + wall
        + courses.into_iter().sum()
        + vault.patched(RED, |at| ((at.x + 1.0) * 4.5) as usize % 2 == 1).two_sided();
    plan.fit(0.0, shell) + outside.into_iter().sum() + arcade(4.0).at(vec3(0.0, top.y, back))
}

fn hoarding(paint: Paint) -> Shape {
    let words = text(WHITE, "THRONG", 0.6).at(vec3(0.0, 0.46, 0.1)).along_x([-3.6, 3.6]);
    block(paint, about(SECTION_WIDTH / 2.0 - 1.0), 0.0..0.9, about(0.08)) + words
}

fn floodlight(height: f32) -> Shape {
    let mast = spire(WHITE, &[(0.0, 1.5), (height, 0.5)]);
    let lamp = Shape::dome(Paint::gloss(0xfff6cf), 8, 2, vec3(0.95, 0.95, 0.4));
    let lamps = [-2.3, 0.0, 2.3].map(|y| lamp.clone().at(vec3(0.0, y, 0.4)).along_x(steps(-4.6, 4.6, 4)));
    let head = block(SLATE, about(6.1), about(3.8), about(0.4)) + lamps.into_iter().sum();
    mast + head.rotated(euler_rotation(20.0, 0.0, 0.0)).at(vec3(0.0, height + 1.0, 1.0))
}
