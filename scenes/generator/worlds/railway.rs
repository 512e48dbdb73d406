//! Trains and track. Both run along X.

use glam::{Vec3, vec3};

use super::palette::{DARK_WOOD, GLASS, SLATE, STEEL, WHITE, YELLOW};
use crate::kit::curve::{euler_rotation, mix, steps};
use crate::kit::paint::Paint;
use crate::kit::shape::{Shape, direction, squircle};
use crate::kit::solids::{about, block, floor, pane, polygon};

/// From one coupling to the next.
pub const CAR_LENGTH: f32 = 14.0;
pub const CAR_HALF_WIDTH: f32 = 1.5;
pub const TRACK_LENGTH: f32 = 14.0;
const HALF_BODY: f32 = CAR_LENGTH / 2.0 - 0.3;
pub const BALLAST: Paint = Paint::matte(0xa3988c);
const ROOF: Paint = Paint::matte(0xd5d9de);

/// Half of the body's outline as `(y, z)`: skirt, livery, window band, stripe and roof.
const OUTLINE: [(f32, f32); 9] = [
    (0.05, 1.4),
    (0.3, 1.5),
    (1.1, 1.5),
    (2.35, 1.5),
    (2.6, 1.48),
    (2.95, 1.28),
    (3.2, 0.85),
    (3.3, 0.4),
    (3.33, 0.0),
];

/// Sections of `(x, width, height)`, with the last two as shares of the outline's.
fn shell(livery: Paint, sections: &[(f32, f32, f32)]) -> Shape {
    let half =
        Shape::sheet(ROOF, sections, &OUTLINE, |(x, width, height), (y, z)| vec3(x, y * height, z * width));
    let half = half.banded(SLATE, [0]).banded(livery, [1, 3]).banded(WHITE, [2]);
    half.turned(90.0).mirrored().turned(-90.0)
}

/// A low-floor car with three open doors a side.
pub fn car(livery: Paint) -> Shape {
    let body = shell(
        livery,
        &[(-HALF_BODY, 0.0, 1.0), (-HALF_BODY, 1.0, 1.0), (HALF_BODY, 1.0, 1.0), (HALF_BODY, 0.0, 1.0)],
    );
    let doorway =
        pane(Paint::matte(0x6b5b48), about(0.65), 0.05..2.25, 0.06).shaded(|at| mix(1.0, 0.3, at.y / 2.25));
    let leaf = pane(YELLOW, 0.65..1.05, 0.1..2.3, 0.06) + pane(GLASS, 0.73..0.97, 1.1..2.1, 0.08);
    let doors = (doorway + leaf.mirrored()).along_x([-4.9, 0.0, 4.9]);
    let outline = (0..12).map(|corner| squircle(direction(15.0 - 30.0 * corner as f32, 0.0), 6.0));
    let glass = polygon(GLASS, outline.map(|at| vec3(at.x * 0.6, 1.75 + at.z * 0.44, 0.03)));
    let windows = glass.shaded(|at| at.y - 1.15).along_x([-3.1, -1.8, 1.8, 3.1]);
    let vents = block(STEEL, about(1.1), 3.2..3.55, about(0.6)).along_x([-3.5, 3.5]);
    let gangway = block(SLATE, about(CAR_LENGTH / 2.0), 0.0..2.8, about(1.25));
    body + (doors + windows).at(Vec3::Z * CAR_HALF_WIDTH).around(2) + vents + gangway
}

/// A rounded nose for the +X end of a [`car`].
pub fn cab(livery: Paint) -> Shape {
    let sections = [
        (0.0, 1.0, 1.0),
        (1.0, 0.98, 0.98),
        (1.7, 0.88, 0.94),
        (2.15, 0.66, 0.9),
        (2.35, 0.06, 0.88),
        (2.35, 0.0, 0.88),
    ];
    let nose = shell(livery, &sections.map(|(x, width, height)| (x + HALF_BODY, width, height)));
    let glazed = nose
        .patched(Paint::gloss(0x26384c), |at| at.x > HALF_BODY + 1.0 && (1.1..2.0).contains(&at.y))
        .patched(YELLOW, |at| at.x > HALF_BODY + 1.7 && (0.4..1.0).contains(&at.y));
    let lamp = Shape::dome(Paint::gloss(0xfff3c4), 8, 2, vec3(0.17, 0.17, 0.12))
        .rotated(euler_rotation(0.0, 12.0, 0.0));
    glazed + lamp.at(vec3(0.65, 0.65, HALF_BODY + 2.22)).mirrored().turned(90.0)
}

pub fn track() -> Shape {
    let half = TRACK_LENGTH / 2.0;
    let ballast = floor(BALLAST, about(half), 0.02, about(2.0));
    let sleeper = block(DARK_WOOD, about(0.14), 0.0..0.07, about(1.2));
    let rail = block(STEEL, about(half), 0.07..0.18, 0.68..0.77);
    ballast + sleeper.along_x(steps(0.5 - half, half - 0.5, 13)) + rail.around(2)
}
