//! A big-headed pony with a blaze, feathered socks, a saddle and a bridle.

use glam::{Vec3, vec3};

use super::rig::{FRONT_LEG, HEAD, HIND_LEG, NECK, SADDLE, SKELETON, TAIL, TAIL_TIP};
use crate::kit::curve::{arc, cos, ease, euler_rotation, linear, sin, steps};
use crate::kit::occlusion::occluded;
use crate::kit::paint::{Finish, Paint};
use crate::kit::shape::{Shape, direction};
use crate::kit::skeleton::{HIPS, Joint, chain};

static COAT_FINISH: Finish = Finish::plain("coat", 0xb9743f, 0.7);
static CLOTH_FINISH: Finish = Finish::plain("cloth", 0xd8453c, 0.85);
const COAT: Paint = COAT_FINISH.paint();
const CLOTH: Paint = CLOTH_FINISH.paint();
const MANE: Paint = Paint::matte(0x45302a);
const CREAM: Paint = Paint::matte(0xfaf0dc);
const MUZZLE: Paint = Paint::matte(0xecd2b8);
const LEATHER: Paint = Paint::matte(0x6e4429);
const GOLD: Paint = Paint::matte(0xf2c14e);
const DARK: Paint = Paint::gloss(0x2a1c20);

const BARREL_HEIGHT: f32 = 0.9;
const POLL: Vec3 = vec3(0.0, 1.69, 0.6);
const NOSE: Vec3 = vec3(0.0, 1.33, 1.22);

pub fn body() -> Shape {
    let left = leg(FRONT_LEG, 0.125) + leg(HIND_LEG, 0.17) + ear();
    let coat = barrel() + neck() + head() + tail() + tack() + left.paired(&SKELETON);
    occluded(coat, &[]) + eye_and_nostril().paired(&SKELETON)
}

fn barrel() -> Shape {
    let rings = [
        (-0.78, 0.0),
        (-0.72, 0.17),
        (-0.56, 0.285),
        (-0.36, 0.3),
        (-0.05, 0.28),
        (0.3, 0.295),
        (0.52, 0.25),
        (0.65, 0.13),
        (0.68, 0.0),
    ];
    Shape::tube(COAT, 14, &rings, |z| vec3(0.0, BARREL_HEIGHT, z), |_| Vec3::Y, 1.04).on(HIPS)
}

fn neck() -> Shape {
    let path = |t| arc([vec3(0.0, 0.95, 0.36), vec3(0.0, 1.3, 0.56), vec3(0.0, 1.62, 0.7)], t);
    let rings = [(0.0, 0.21), (0.3, 0.19), (0.65, 0.15), (1.0, 0.125)];
    let neck = Shape::tube(COAT, 10, &rings, path, |_| Vec3::Z, 1.25);
    // The mane runs up the crest and ends in a forelock. Rings that swell and shrink part it into locks.
    let crest = |t| arc([vec3(0.0, 1.17, 0.24), vec3(0.0, 2.02, 0.5), vec3(0.0, 1.73, 0.9)], t);
    let rings = [
        (0.0, 0.0),
        (0.07, 0.1),
        (0.15, 0.07),
        (0.22, 0.115),
        (0.32, 0.08),
        (0.42, 0.115),
        (0.56, 0.075),
        (0.8, 0.085),
        (1.0, 0.0),
    ];
    let mane = Shape::tube(MANE, 5, &rings, crest, |_| Vec3::X, 0.8);
    (neck + mane).skinned(|at| chain(HIPS, &[(NECK, 1.0, 1.3), (HEAD, 1.42, 1.66)], at.y))
}

fn head() -> Shape {
    let rings = [
        (0.0, 0.0),
        (0.06, 0.115),
        (0.22, 0.18),
        (0.42, 0.178),
        (0.62, 0.14),
        (0.68, 0.138),
        (0.84, 0.142),
        (0.96, 0.098),
        (1.0, 0.0),
    ];
    let azimuths = [-180.0, -135.0, -90.0, -50.0, -12.0, 12.0, 50.0, 90.0, 135.0, 180.0];
    let skull =
        Shape::sheet(COAT, &azimuths, &rings, |azimuth, (along, radius)| on_head(azimuth, along, radius));
    let blazed = skull.patched(CREAM, |at| at.x.abs() < 0.01 && at.z > 0.82 && at.y > 1.45);
    blazed.banded(CLOTH, [4]).banded(MUZZLE, 5..8).on(HEAD)
}

/// Azimuth 0 is the ridge of the nose. `along` runs from 0 at the poll to 1 at the nose.
fn on_head(azimuth: f32, along: f32, radius: f32) -> Vec3 {
    let ridge = (NOSE - POLL).normalize().cross(Vec3::X);
    POLL.lerp(NOSE, along) + (ridge * cos(azimuth) * 1.08 - Vec3::X * sin(azimuth)) * radius
}

fn ear() -> Shape {
    let ear = Shape::lathe(COAT, 5, &[(0.0, 0.04), (0.09, 0.055), (0.22, 0.0)]).banded(COAT.toned(190), [1]);
    ear.rotated(euler_rotation(4.0, 0.0, -20.0)).at(vec3(0.095, 1.74, 0.68)).on(HEAD)
}

fn eye_and_nostril() -> Shape {
    let glint = Shape::dome(CREAM, 4, 1, vec3(0.013, 0.013, 0.005)).at(vec3(-0.008, 0.018, 0.018));
    let eye = Shape::dome(DARK, 8, 2, vec3(0.04, 0.048, 0.022)) + glint;
    let nostril = Shape::dome(MANE, 5, 1, vec3(0.02, 0.028, 0.012));
    let eye = eye.rotated(euler_rotation(-20.0, 64.0, 0.0)).at(on_head(-62.0, 0.38, 0.168));
    (eye + nostril.rotated(euler_rotation(-18.0, 30.0, 0.0)).at(on_head(-40.0, 0.93, 0.105))).on(HEAD)
}

fn tail() -> Shape {
    let path = |t| arc([vec3(0.0, 1.06, -0.66), vec3(0.0, 1.22, -1.04), vec3(0.0, 0.42, -0.98)], t);
    let rings = [(0.0, 0.045), (0.2, 0.06), (0.45, 0.11), (0.7, 0.125), (0.88, 0.08), (1.0, 0.0)];
    Shape::tube(MANE, 8, &rings, path, |_| Vec3::X, 0.85)
        .skinned(|at| chain(HIPS, &[(TAIL, 0.03, 0.16), (TAIL_TIP, 0.26, 0.5)], at.distance(path(0.0))))
}

/// The saddle cloth with its trim, and the saddle.
fn tack() -> Shape {
    let angles = [-112.0, -100.0, -66.0, -33.0, 0.0, 33.0, 66.0, 100.0, 112.0];
    let cloth = Shape::sheet(CLOTH, &[-0.46, -0.05, 0.28], &angles, |z, angle: f32| {
        // Below the widest part of the barrel, the cloth hangs straight.
        let x = 0.32 * sin(angle.clamp(-90.0, 90.0));
        vec3(x, BARREL_HEIGHT + cos(angle) * if angle.abs() > 90.0 { 0.6 } else { 0.328 }, z)
    });
    // Depth along the back, half the width, and the height of the top.
    let sections = [
        (-0.33, 0.0, 1.22),
        (-0.31, 0.16, 1.34),
        (-0.2, 0.2, 1.25),
        (0.08, 0.19, 1.24),
        (0.19, 0.1, 1.33),
        (0.22, 0.0, 1.22),
    ];
    let saddle = Shape::sheet(LEATHER, &sections, &steps(-90.0, 90.0, 4), |(z, width, top), angle| {
        vec3(width * sin(angle), 1.13 + (top - 1.13) * cos(angle).max(0.0).sqrt(), z)
    });
    (cloth.banded(GOLD, [0, 7]) + saddle).on(SADDLE)
}

/// The left leg that starts at `upper`, with a `haunch` of that radius.
fn leg(upper: Joint, haunch: f32) -> Shape {
    let joints = [upper + 2, upper + 1, upper].map(|joint| SKELETON.position(joint)).map(|at| (at.y, at));
    let rings = [
        (0.0, 0.0),
        (0.0, 0.1),
        (0.075, 0.088),
        (0.08, 0.108),
        (0.25, 0.066),
        (0.46, 0.078),
        (0.64, haunch * 0.8),
        (0.86, haunch),
        (1.06, 0.0),
    ];
    let leg = Shape::loft(COAT, 9, &rings, |azimuth, (y, radius)| {
        let tucked = Vec3::NEG_X * 0.05 * ease(0.8, 1.06, y);
        linear(&joints, y).with_y(y) + tucked + direction(azimuth, 0.0) * vec3(radius.min(0.125), 0.0, radius)
    });
    let handovers = [(upper, 1.04, 0.7), (upper + 1, 0.56, 0.36), (upper + 2, 0.24, 0.09)];
    leg.banded(MANE, 0..2).banded(CREAM, 2..4).skinned(|at| chain(HIPS, &handovers, at.y))
}
