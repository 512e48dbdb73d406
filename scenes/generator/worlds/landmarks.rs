//! The town hall, the fountain and the bandstand.

use glam::{Vec3, vec3};

use super::furniture::{clock, flagpole};
use super::houses::{arch, arched_window, pitched_roof};
use super::palette::{DARK_WOOD, GOLD, RED, SLATE, STONE, TEAL, WHITE, masonry, paving, roofing};
use crate::kit::curve::{arc, ease, mix, steps};
use crate::kit::paint::Paint;
use crate::kit::shape::{Shape, direction};
use crate::kit::solids::{about, block, polygon, spire};

pub const HALL_HALF_WIDTH: f32 = 22.0;
pub const HALL_DEPTH: f32 = 14.0;
const COPPER: Paint = Paint::matte(0x63b5a0);

pub fn column(radius: f32, height: f32) -> Shape {
    let shaft = Shape::lathe(WHITE, 10, &[(0.0, radius), (height, radius * 0.82)]);
    let cushion = |y: f32| block(STONE, about(radius * 1.3), y..y + 0.5, about(radius * 1.3));
    cushion(0.0) + shaft + cushion(height - 0.5)
}

/// Its front is at z = 0, behind a portico.
pub fn town_hall() -> Shape {
    const HEIGHT: f32 = 11.0;
    let plaster = Paint::matte(0xf4d698);
    let tiles = roofing(0xc45f48);
    let course = |paint, y, out: f32| block(paint, about(HALL_HALF_WIDTH + out), y, -HALL_DEPTH - out..out);
    let walls = course(masonry(0xeee0c6), 0.0..5.0, 0.0)
        + course(WHITE, 5.0..5.35, 0.15)
        + course(plaster, 5.35..HEIGHT - 0.5, 0.0)
        + course(WHITE, HEIGHT - 0.5..HEIGHT, 0.25);
    let bay = arched_window(0.85, 2.9).at(Vec3::Y * 1.2) + arched_window(0.85, 3.2).at(Vec3::Y * 6.3);
    let wings = bay.clone().along_x(steps(9.0, 19.5, 3))
        + bay.along_x([-3.5, 0.0, 3.5]).turned(90.0).at(vec3(HALL_HALF_WIDTH, 0.0, -HALL_DEPTH / 2.0));
    let door = arch(WHITE, 1.45, 4.3, 0.05)
        + arch(DARK_WOOD, 1.15, 4.0, 0.1)
        + arched_window(0.85, 3.2).at(Vec3::Y * 6.3);
    let roof = pitched_roof(tiles, plaster, HALL_DEPTH / 2.0, 5.0, HALL_HALF_WIDTH).turned(90.0);
    let portico = column(0.5, 10.0).at(Vec3::Z * 3.0).along_x([-6.0, -2.0, 2.0, 6.0])
        + block(WHITE, about(6.9), 10.0..HEIGHT + 0.05, 0.0..3.8)
        + pitched_roof(tiles, plaster, 6.9, 3.4, 4.5).at(vec3(0.0, HEIGHT + 0.05, -0.8))
        + arched_window(0.8, 1.4).at(vec3(0.0, HEIGHT + 0.65, 3.7));
    let middle = Vec3::Z * -HALL_DEPTH / 2.0;
    walls
        + wings.mirrored()
        + door.along_x([-4.0, 0.0, 4.0])
        + portico
        + (roof + clock_tower(plaster)).at(middle + Vec3::Y * HEIGHT)
}

fn clock_tower(plaster: Paint) -> Shape {
    let profile = [
        (0.0, 3.0),
        (10.5, 3.0),
        (10.5, 3.4),
        (11.0, 3.4),
        (11.0, 2.3),
        (14.6, 2.3),
        (14.6, 2.7),
        (15.0, 2.7),
        (15.0, 0.0),
    ];
    let shaft = spire(WHITE, &profile).banded(plaster, [0, 4]);
    let face = clock(1.9).at(vec3(0.0, 7.8, 3.0))
        + arch(SLATE, 0.6, 2.4, 2.35).along_x([-0.9, 0.9]).at(Vec3::Y * 11.6);
    let onion = [(15.0, 2.1), (15.9, 2.6), (17.0, 2.4), (18.1, 1.4), (19.0, 0.5), (20.6, 0.1)];
    shaft + face.around(4) + Shape::lathe(COPPER, 12, &onion) + flagpole(RED, 4.5).at(Vec3::Y * 20.4)
}

/// Three tiers of water in a basin 5 m in radius.
pub fn fountain() -> Shape {
    let water = Paint::gloss(0x62c3dc);
    let spray = Paint::gloss(0xd5f1fa);
    let rim = [(0.0, 4.9), (0.5, 4.9), (0.5, 5.05), (0.68, 5.05), (0.68, 4.5), (0.48, 4.5)];
    let ripples = [4.5, 3.7, 3.45, 3.2, 2.9, 2.0, 0.0].map(|radius| (0.5, radius));
    let pool = Shape::lathe(water, 28, &ripples).banded(spray, [2]).banded(Paint::gloss(0x92d9ea), [1, 3]);
    let bowl = |foot: f32, y: f32, radius: f32| {
        let profile = [
            (foot, 0.42),
            (mix(foot, y, 0.25), 0.2),
            (y - radius * 0.4, 0.2),
            (y - radius * 0.2, 0.8),
            (y, 1.0),
            (y, 0.88),
            (y - 0.04, 0.86),
            (y - 0.04, 0.0),
        ];
        Shape::lathe(STONE, 18, &profile.map(|(y, share)| (y, share * radius)))
            .banded(water, [6])
            .shaded(|at| mix(0.75, 1.0, ease(foot, y, at.y)))
    };
    // Each jet is an arc of `(height, distance out)`.
    let jet = |points: [(f32, f32); 3]| {
        let rings: Vec<_> = steps(0.0, 1.0, 6).into_iter().map(|t| (t, mix(0.035, 0.075, t))).collect();
        Shape::tube(spray, 6, &rings, |t| arc(points.map(|(y, z)| vec3(0.0, y, z)), t), |_| Vec3::X, 1.0)
    };
    let jets = jet([(2.1, 2.1), (2.5, 3.1), (0.45, 3.3)]).around(10)
        + jet([(3.5, 1.1), (3.7, 1.65), (2.05, 1.75)]).around(7)
        + jet([(4.3, 0.0), (5.9, 0.55), (3.45, 0.85)]).around(5);
    let finial = Shape::lathe(GOLD, 10, &[(3.4, 0.3), (3.7, 0.12), (3.95, 0.32), (4.2, 0.28), (4.45, 0.0)]);
    Shape::lathe(STONE, 28, &rim) + pool + bowl(0.4, 2.1, 2.2) + bowl(2.0, 3.5, 1.2) + finial + jets
}

/// An octagonal stage with steps all round, under a striped roof.
pub fn bandstand() -> Shape {
    const STEPS: usize = 5;
    const RISER: f32 = 0.17;
    const RADIUS: f32 = 4.6;
    const EAVES: f32 = 4.3;
    let step = |index: usize| {
        let radius = RADIUS + 0.45 * (STEPS - 1 - index) as f32;
        [(RISER * index as f32, radius), (RISER * (index + 1) as f32, radius)]
    };
    let stage = RISER * STEPS as f32;
    let profile: Vec<_> = (0..STEPS).flat_map(step).chain([(stage, 0.0)]).collect();
    let base = Shape::lathe(STONE, 8, &profile)
        .banded(Paint::matte(0xbfb29c), (0..STEPS).map(|step| step * 2))
        .banded(paving(0xe0b48c), [STEPS * 2 - 1]);
    let posts = column(0.15, EAVES - stage).at(vec3(0.0, stage, RADIUS - 0.5)).around(8);
    let canopy = [(EAVES, 5.2), (EAVES + 0.7, 3.0), (EAVES + 1.6, 1.2), (EAVES + 2.7, 0.0)];
    let gore = |paint, from: f32| {
        let edge = |azimuth: f32, (y, radius): (f32, f32)| direction(azimuth, 0.0) * radius + Vec3::Y * y;
        let scallop = [(0.0, 0.0), (0.0, 0.25), (4.0, 0.45), (11.0, 0.45), (15.0, 0.25), (15.0, 0.0)];
        Shape::sheet(paint, &[from, from + 15.0], &canopy, edge)
            + polygon(paint, scallop.map(|(along, drop)| edge(from + along, (EAVES - drop, 5.2))))
    };
    let roof = (gore(TEAL, 0.0) + gore(WHITE, 15.0)).two_sided().around(12);
    base.flat() + posts + roof + flagpole(RED, 2.0).at(Vec3::Y * (EAVES + 2.6))
}
