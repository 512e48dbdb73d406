//! Hats, each with the hair that shows below it, and glasses.

use glam::{Vec2, Vec3, vec3};

use super::face::{EYE_AZIMUTH, EYE_ELEVATION};
use super::hair::{CROPPED, HAIR, RIBBON, lock, shell};
use super::head::{CENTRE, surface};
use super::rig::{HEAD, SKELETON};
use crate::kit::curve::{arc, cos, euler_rotation, mix, sin, steps};
use crate::kit::paint::{Finish, Paint};
use crate::kit::shape::{Shape, direction};
use crate::kit::textures;

static TWILL: Finish = Finish::textured("hat", 0xe2533f, 0.85, textures::PANELS);
static WOOL: Finish = Finish::textured("hat", 0xf0b23c, 0.95, textures::RIBS);
static STRAW: Finish = Finish::textured("straw", 0xffffff, 0.8, textures::STRAW);
static BRIM: Finish =
    Finish { cutout: true, ..Finish::textured("straw", 0xffffff, 0.8, textures::STRAW_BRIM) };
const POMPOM: Paint = Paint::matte(0xfaf3e6);
const FRAME: Paint = Paint::gloss(0x3a2a2c);

fn hair_below() -> Shape {
    shell(CROPPED, 26.0, 2, |_, _| 0.02)
}

/// The elevation of a hat's edge, which sits higher in front.
fn edge(azimuth: f32) -> f32 {
    17.0 + 13.0 * cos(azimuth)
}

/// Rows of `(share of the way from edge to top, lift)`.
fn crown(paint: Paint, rows: &[(f32, f32)]) -> Shape {
    Shape::loft(paint, 16, rows, |azimuth, (height, lift)| {
        surface(azimuth, mix(edge(azimuth), 90.0, height), lift)
    })
}

pub fn cap() -> Shape {
    let twill = TWILL.paint();
    let crown = crown(
        twill,
        &[(0.0, -0.005), (0.0, 0.036), (0.2, 0.044), (0.42, 0.058), (0.68, 0.068), (1.0, 0.072)],
    );
    let rows = [(0.0, -0.008), (0.92, -0.008), (1.0, 0.002), (0.92, 0.012), (0.0, 0.016)];
    let visor = Shape::sheet(twill.toned(200), &steps(-62.0, 62.0, 8), &rows, |azimuth, (out, rise)| {
        let length = 0.17 * cos(azimuth * 1.42).powf(0.6) * out;
        let droop = length * (-0.06 + 0.4 * sin(azimuth).powi(2));
        surface(azimuth, edge(azimuth) + 1.0, 0.024)
            + direction(azimuth * 0.3, 0.0) * length
            + Vec3::Y * (rise - droop)
    });
    let button =
        Shape::dome(POMPOM, 6, 2, vec3(0.024, 0.024, 0.018)).rotated(euler_rotation(-90.0, 0.0, 0.0));
    let tuft = lock(0.036, [[48.0, 32.0, 0.0], [54.0, 20.0, 0.03], [58.0, 2.0, 0.012]]).paired(&SKELETON);
    // The visor takes its texture from between two seams.
    let visor = visor.tiled(0.1, 1.0).mapped(|vertex| vertex.uv + Vec2::X * 0.03);
    (hair_below() + tuft + crown + visor + button.at(surface(0.0, 90.0, 0.069))).on(HEAD)
}

pub fn beanie() -> Shape {
    let wool = WOOL.paint();
    let rows = [
        (-0.02, 0.0),
        (-0.02, 0.052),
        (0.2, 0.064),
        (0.23, 0.044),
        (0.42, 0.062),
        (0.62, 0.08),
        (0.82, 0.091),
        (1.0, 0.095),
    ];
    let crown = crown(wool, &rows).banded(wool.toned(228), 0..3).tiled(10.0, 1.0);
    let pompom = Shape::ball(POMPOM, 10, 6, Vec3::splat(0.062)).at(surface(180.0, 86.0, 0.135));
    let fringe = lock(0.045, [[30.0, 40.0, 0.0], [6.0, 27.0, 0.028], [-26.0, 22.0, 0.008]])
        + lock(0.036, [[30.0, 38.0, 0.0], [48.0, 24.0, 0.028], [58.0, 4.0, 0.012]]);
    (hair_below() + fringe + crown + pompom).on(HEAD)
}

pub fn straw_hat() -> Shape {
    let profile = [(0.0, 0.252), (0.055, 0.243), (0.13, 0.215), (0.178, 0.14), (0.19, 0.0)];
    let crown = Shape::lathe(STRAW.paint(), 16, &profile).tiled(14.0, 4.0).banded(WOOL.paint(), [0]);
    let brim = Shape::loft(
        BRIM.paint(),
        16,
        &[(-0.012, 0.395), (-0.014, 0.315), (0.004, 0.21)],
        |azimuth, (y, radius)| {
            direction(azimuth, 0.0) * radius + Vec3::Y * (y + (radius - 0.21) * 0.1 * cos(azimuth * 2.0))
        },
    );
    let brim = brim.mapped(|vertex| vertex.uv.with_y(0.99 - 0.98 * vertex.uv.y)).tiled(12.0, 1.0);
    let hat = (crown + brim).rotated(euler_rotation(-17.0, 0.0, 0.0)).at(CENTRE + vec3(0.0, 0.1, -0.028));

    let path = |t| arc([surface(118.0, -22.0, 0.0), vec3(0.27, 1.32, -0.13), vec3(0.255, 1.17, -0.13)], t);
    let rings =
        [(0.0, 0.05), (0.22, 0.032), (0.34, 0.033), (0.5, 0.055), (0.7, 0.056), (0.88, 0.034), (1.0, 0.0)];
    let pigtail = Shape::tube(HAIR, 8, &rings, path, |_| Vec3::Z, 1.0).banded(RIBBON, [1]);
    let curtain = lock(0.054, [[-2.0, 46.0, 0.0], [40.0, 32.0, 0.03], [67.0, 0.0, 0.016]]);
    (hair_below() + (pigtail + curtain).paired(&SKELETON) + hat).on(HEAD)
}

pub fn glasses() -> Shape {
    const RADIUS: f32 = 0.064;
    const WIRE: f32 = 0.0085;
    let centre = surface(EYE_AZIMUTH, EYE_ELEVATION, 0.024).with_x(0.092);
    let rim = |angle: f32| {
        centre + euler_rotation(0.0, 12.0, 0.0) * vec3(cos(angle), 0.92 * sin(angle), 0.0) * RADIUS
    };
    let rings: Vec<_> = steps(0.0, 1.0, 13).into_iter().map(|t| (t, WIRE)).collect();
    let lens = Shape::tube(FRAME, 3, &rings, |t| rim(t * 360.0), |_| Vec3::NEG_Z, 1.0);
    let hinge = surface(56.0, 0.0, 0.016);
    let temple = Shape::rod(FRAME, 3, WIRE, rim(0.0), hinge)
        + Shape::rod(FRAME, 3, WIRE, hinge, surface(88.0, 0.0, 0.006));
    let bridge = Shape::rod(FRAME, 3, WIRE, rim(162.0), rim(162.0) * vec3(-1.0, 1.0, 1.0));
    ((lens + temple).paired(&SKELETON) + bridge).on(HEAD)
}
