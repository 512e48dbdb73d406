//! Trousers and the skirt. Above the hem of the tops they are all the same narrow waist.

use glam::{Vec3, vec2, vec3};

use super::body::KNEE_RINGS;
use super::rig::{CROTCH, SKELETON, leg_axis, skirt_weights, trunk_weights};
use crate::kit::curve::{cos, ease, mix, sin};
use crate::kit::paint::{Finish, Paint};
use crate::kit::shape::{Shape, direction, squircle};
use crate::kit::textures::{CANVAS, CREASE, DENIM, PLEATS};

static JEANS: Finish = Finish::textured("legs", 0x41679c, 0.9, DENIM);
static CHINO: Finish = Finish::textured("legs", 0xc9a46b, 0.85, CANVAS);
static WORSTED: Finish = Finish::textured("legs", 0x4a4e63, 0.8, CREASE);
static POPLIN: Finish = Finish::textured("legs", 0x3c8d8f, 0.85, PLEATS);
const TURN_UP: Paint = Paint::matte(0xd9dee6);
const PIPING: Paint = Paint::matte(0xf7f2e8);

const SIDES: usize = 10;
const WAIST: f32 = 0.79;

/// Both legs, from `rings` of `(y, radius)` below the crotch.
fn trouser_legs(paint: Paint, rings: &[(f32, f32)]) -> Shape {
    let rings = [rings, &[(CROTCH, 0.095), (0.665, 0.096), (0.73, 0.092), (WAIST, 0.075)]].concat();
    let left = Shape::loft(paint, SIDES, &rings, |azimuth, (y, radius)| {
        let round = leg_axis(y) + direction(azimuth, 0.0) * radius;
        let point =
            mix(round, half_pelvis(azimuth, radius).with_y(y), ease(CROTCH - 0.06, CROTCH + 0.065, y));
        let on_inseam = y >= CROTCH && (azimuth + 90.0).abs() < 30.0;
        if on_inseam { point.with_x(0.0) } else { point }
    });
    left.without(|position| position.x < 1e-4)
        .mapped(|vertex| vec2(vertex.uv.x, (WAIST - vertex.position.y) / 0.7))
        .skinned(trunk_weights)
        .paired(&SKELETON)
}

/// The cross-section of the left leg at the seat: a D, with its flat side against the right leg.
fn half_pelvis(azimuth: f32, radius: f32) -> Vec3 {
    let size = vec3(radius + 0.1, 0.0, radius + 0.04);
    if sin(azimuth) > -0.1 {
        squircle(direction(mix(90.0, azimuth.abs(), 0.72), 0.0), 2.3) * size
    } else {
        Vec3::Z * size.z * (cos(azimuth) * 1.25).clamp(-1.0, 1.0)
    }
}

fn knee(radius: f32) -> [(f32, f32); 4] {
    let [below, knee, above] = KNEE_RINGS;
    [(below, radius - 0.003), (knee, radius + 0.003), (above, radius + 0.004), (0.54, 0.089)]
}

pub fn jeans() -> Shape {
    let turn_up = [(0.15, 0.03), (0.145, 0.076), (0.19, 0.078), (0.195, 0.069)];
    trouser_legs(JEANS.paint(), &[turn_up, knee(0.078)].concat()).banded(TURN_UP, 0..3)
}

pub fn trousers() -> Shape {
    let shin = [(0.135, 0.03), (0.128, 0.073), (0.25, 0.074)];
    trouser_legs(WORSTED.paint(), &[&shin[..], &knee(0.081)].concat())
}

pub fn shorts() -> Shape {
    let cloth = CHINO.paint();
    let rings = [(0.48, 0.03), (0.465, 0.093), (0.505, 0.096), (0.51, 0.089), (0.55, 0.091)];
    trouser_legs(cloth, &rings).banded(cloth.toned(222), 0..3)
}

pub fn skirt() -> Shape {
    const PLEAT_COUNT: f32 = 12.0;
    // Height, half width, half depth, depth of the pleats.
    let rows = [
        (0.56, 0.0, 0.0, 0.0),
        (0.475, 0.245, 0.2, 0.04),
        (0.465, 0.262, 0.215, 0.04),
        (0.495, 0.256, 0.209, 0.037),
        (0.58, 0.236, 0.187, 0.028),
        (0.665, 0.214, 0.162, 0.014),
        (0.73, 0.192, 0.138, 0.0),
        (WAIST, 0.17, 0.115, 0.0),
    ];
    let skirt = Shape::loft(POPLIN.paint(), 24, &rows, |azimuth, (y, width, depth, pleat)| {
        let fold = 1.0 + pleat * cos(azimuth * PLEAT_COUNT);
        squircle(direction(azimuth, 0.0), 2.2) * vec3(width, 0.0, depth) * fold + Vec3::Y * y
    });
    skirt
        .banded(POPLIN.paint().toned(150), 0..2)
        .banded(PIPING, [2])
        .tiled(PLEAT_COUNT, 1.0)
        .skinned(skirt_weights)
}
