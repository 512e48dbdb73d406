//! Footwear: outlines stacked from the sole up to the ankle.

use glam::vec3;

use super::rig::{FOOT, SKELETON, shoe_weights};
use crate::kit::curve::{arc, cos, ease, mix};
use crate::kit::paint::{Finish, Paint};
use crate::kit::shape::{Shape, direction, squircle};
use crate::kit::textures;

static CANVAS: Finish = Finish::textured("shoes", 0xf0b23c, 0.85, textures::CANVAS);
static SUEDE: Finish = Finish::textured("shoes", 0x9a6238, 0.75, textures::COAT);
static LEATHER: Finish = Finish::plain("shoes", 0x6e3b2a, 0.4);
const RUBBER: Paint = Paint::matte(0xf7f4ec);
const TREAD: Paint = Paint::matte(0x40322c);
const BUCKLE: Paint = Paint::matte(0xe8c063);

/// Where the sole ends, behind and ahead of the ankle.
pub const HEEL: f32 = -0.078;
const TOE: f32 = 0.2;

/// Outlines of `(y, half width, back, front)` above a flat underside.
fn last(paint: Paint, outlines: &[(f32, f32, f32, f32)]) -> Shape {
    let outlines = [&[(0.0, 0.0, 0.06, 0.06), (0.0, 0.074, HEEL, TOE)], outlines].concat();
    Shape::loft(paint, 12, &outlines, |azimuth, (y, width, back, front)| {
        let outward = squircle(direction(azimuth, 0.0), 2.0 + 0.6 * ease(0.14, 0.08, y));
        let toe_box = 1.0 + 0.1 * cos(azimuth) * ease(0.13, 0.08, y);
        vec3(outward.x * width * toe_box, y, mix(back, front, 0.5 + 0.5 * outward.z))
    })
}

/// A strap that arches over the instep, with its top at `(y, z)`.
fn strap(paint: Paint, half_length: f32, radius: f32, y: f32, z: f32) -> Shape {
    let drop = half_length * 0.3;
    let points = [
        vec3(-half_length, y - drop, z - drop),
        vec3(0.0, y + drop, z + drop),
        vec3(half_length, y - drop, z - drop),
    ];
    Shape::tube(
        paint,
        3,
        &[0.0, 0.5, 1.0].map(|t| (t, radius)),
        |t| arc(points, t),
        |_| vec3(0.0, -1.0, -0.6),
        0.8,
    )
}

fn pair(left: Shape) -> Shape {
    left.at(SKELETON.position(FOOT).with_y(0.0)).skinned(shoe_weights).paired(&SKELETON)
}

pub fn sneakers() -> Shape {
    let outlines = [
        (0.034, 0.078, -0.083, 0.206),
        (0.038, 0.072, -0.078, 0.198),
        (0.07, 0.07, -0.078, 0.19),
        (0.092, 0.065, -0.075, 0.158),
        (0.108, 0.061, -0.071, 0.112),
        (0.142, 0.057, -0.064, 0.062),
        (0.135, 0.0, 0.0, 0.0),
    ];
    let upper =
        last(CANVAS.paint(), &outlines).banded(RUBBER, 0..3).patched(RUBBER, |centre| centre.z > 0.14);
    pair(upper + strap(RUBBER, 0.034, 0.009, 0.115, 0.106) + strap(RUBBER, 0.032, 0.009, 0.133, 0.08))
}

/// The shaft is wider than any trouser leg, so trousers look tucked in.
pub fn boots() -> Shape {
    let suede = SUEDE.paint();
    let outlines = [
        (0.032, 0.08, -0.086, 0.208),
        (0.085, 0.073, -0.082, 0.192),
        (0.122, 0.076, -0.082, 0.125),
        (0.15, 0.085, -0.084, 0.092),
        (0.225, 0.086, -0.078, 0.098),
        (0.275, 0.095, -0.084, 0.108),
        (0.27, 0.0, 0.012, 0.012),
    ];
    pair(last(suede, &outlines).banded(TREAD, 0..2).banded(suede.toned(200), 6..8))
}

pub fn loafers() -> Shape {
    let leather = LEATHER.paint();
    let outlines = [
        (0.02, 0.076, -0.081, 0.204),
        (0.062, 0.069, -0.077, 0.19),
        (0.092, 0.06, -0.07, 0.125),
        (0.106, 0.054, -0.06, 0.058),
        (0.185, 0.054, -0.049, 0.06),
        (0.18, 0.0, 0.005, 0.005),
    ];
    let upper = last(leather, &outlines).banded(TREAD, 0..2).banded(RUBBER, 5..7);
    pair(upper + strap(BUCKLE, 0.036, 0.011, 0.099, 0.108))
}
