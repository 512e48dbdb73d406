//! Trousers and the skirt. Above the hem of the tops they are all the same narrow waist.

use glam::{Vec3, vec2, vec3};

use super::body::KNEE_RINGS;
use super::rig::{CROTCH, SKELETON, leg_axis, skirt_weights, trunk_weights};
use crate::kit::curve::{cos, ease, mix};
use crate::kit::paint::{Finish, Paint};
use crate::kit::shape::{Shape, direction, squircle};
use crate::kit::textures::{CANVAS, DENIM, PLEATS};

static JEANS: Finish = Finish::textured("legs", 0x41679c, 0.9, DENIM);
static CHINO: Finish = Finish::textured("legs", 0xc9a46b, 0.85, CANVAS);
static WORSTED: Finish = Finish::textured("legs", 0x4a4e63, 0.8, DENIM);
static POPLIN: Finish = Finish::textured("legs", 0x3c8d8f, 0.85, PLEATS);
const TURN_UP: Paint = Paint::matte(0xd9dee6);
const PIPING: Paint = Paint::matte(0xf7f2e8);

const SIDES: usize = 10;
const WAIST: f32 = 0.79;

/// Both legs, from `rings` of `(y, radius)` below the crotch.
fn trouser_legs(paint: Paint, rings: &[(f32, f32)], trim: Paint, trimmed_bands: usize) -> Shape {
    let rings = [rings, &[(CROTCH, 0.095), (0.665, 0.096), (0.73, 0.092), (WAIST, 0.075)]].concat();
    let left = Shape::loft(paint, SIDES, &rings, |azimuth, (y, radius)| {
        let round = leg_axis(y) + direction(azimuth, 0.0) * radius;
        // Toward the seat the ring becomes half of the pelvis, flat against the other half.
        let outward = squircle(direction(((azimuth.abs() - 90.0) * 0.72 + 90.0).copysign(1.0), 0.0), 2.3);
        let half_pelvis = if azimuth >= -1.0 && azimuth < 179.0 || azimuth.abs() > 179.0 {
            outward * vec3(0.1 + radius, 0.0, radius + 0.04)
        } else {
            Vec3::Z
                * (radius + 0.04)
                * cos(azimuth).signum()
                * if cos(azimuth).abs() > 0.5 { 1.0 } else { 0.4 }
        };
        let point = mix(round, half_pelvis.with_y(y), ease(CROTCH - 0.06, CROTCH + 0.065, y));
        if y >= CROTCH && cos(azimuth).abs() < 0.5 && azimuth < 0.0 { point.with_x(0.0) } else { point }
    });
    left.without(|position| position.x < 1e-4)
        .banded(trim, 0..trimmed_bands)
        .mapped(|vertex| vec2(vertex.uv.x, (WAIST - vertex.position.y) / 0.7))
        .skinned(trunk_weights)
        .paired(&SKELETON)
}

fn knee(radius: f32) -> [(f32, f32); 4] {
    let [below, knee, above] = KNEE_RINGS;
    [(below, radius - 0.003), (knee, radius), (above, radius + 0.004), (0.54, 0.089)]
}

pub fn jeans() -> Shape {
    let turn_up = [(0.15, 0.03), (0.145, 0.076), (0.19, 0.078), (0.195, 0.069)];
    trouser_legs(JEANS.paint(), &[turn_up, knee(0.078)].concat(), TURN_UP, 3)
}

pub fn trousers() -> Shape {
    let cloth = WORSTED.paint();
    trouser_legs(
        cloth,
        &[&[(0.135, 0.03), (0.128, 0.073), (0.25, 0.074)], &knee(0.081)[..]].concat(),
        cloth,
        0,
    )
}

pub fn shorts() -> Shape {
    let cloth = CHINO.paint();
    let rings = [(0.48, 0.03), (0.465, 0.093), (0.505, 0.096), (0.51, 0.089), (0.55, 0.091)];
    trouser_legs(cloth, &rings, cloth.toned(222), 3)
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
