//! A stocky, floppy-eared dog with a cream muzzle, bib, socks and tail tip.

use glam::{Vec3, vec3};

use super::rig::{CHEST, EAR, EAR_TIP, FRONT_LEG, HEAD, HIND_LEG, NECK, SKELETON, SPINE, TAIL, TAIL_TIP};
use crate::kit::curve::{arc, ease, euler_rotation, linear};
use crate::kit::occlusion::occluded;
use crate::kit::paint::{Finish, Paint};
use crate::kit::shape::{Shape, direction, squircle};
use crate::kit::skeleton::{HIPS, Joint, chain};
use crate::kit::textures::COAT;

static FUR_FINISH: Finish = Finish::textured("fur", 0xd9914a, 0.9, COAT);
const FUR: Paint = FUR_FINISH.paint();
const CREAM: Paint = Paint::matte(0xfaf0dc);
const DARK: Paint = Paint::gloss(0x2a1c20);

const HEAD_CENTRE: Vec3 = vec3(0.0, 0.6, 0.275);
const HEAD_RADII: Vec3 = vec3(0.158, 0.142, 0.145);

pub fn body() -> Shape {
    let limbs = leg(FRONT_LEG, CHEST, 0.068) + leg(HIND_LEG, HIPS, 0.084) + ear();
    let coat = trunk() + neck() + head() + tail() + limbs.paired(&SKELETON);
    occluded(coat, &[]) + eye().paired(&SKELETON)
}

fn trunk() -> Shape {
    let rings = [
        (-0.305, 0.0),
        (-0.285, 0.066),
        (-0.23, 0.122),
        (-0.14, 0.14),
        (-0.03, 0.143),
        (0.07, 0.153),
        (0.16, 0.146),
        (0.225, 0.112),
        (0.255, 0.06),
        (0.266, 0.0),
    ];
    Shape::tube(FUR, 16, &rings, |z| vec3(0.0, 0.345, z), |_| Vec3::Y, 1.03)
        .shaded(|at| 1.0 - 0.3 * ease(0.38, 0.48, at.y) * ease(0.16, 0.04, at.z))
        .patched(CREAM, |at| at.z > -0.14 && at.x.abs() < 0.345 - at.y || at.z > 0.225)
        .skinned(|at| chain(HIPS, &[(SPINE, -0.18, -0.03), (CHEST, -0.03, 0.1)], at.z))
}

fn neck() -> Shape {
    let path = |t| vec3(0.0, 0.37, 0.135).lerp(vec3(0.0, 0.57, 0.255), t);
    let rings = [(0.0, 0.115), (0.36, 0.108), (0.38, 0.12), (0.54, 0.117), (0.56, 0.1), (1.0, 0.095)];
    let neck = Shape::tube(FUR, 12, &rings, path, |_| Vec3::Z, 1.0).banded(Paint::matte(0xe0483c), 1..4);
    let tag = Shape::ball(Paint::gloss(0xffd23f), 8, 3, vec3(0.026, 0.009, 0.026))
        .rotated(euler_rotation(90.0, 0.0, 0.0));
    (neck + tag.at(vec3(0.0, 0.378, 0.298))).skinned(|at| {
        chain(
            CHEST,
            &[(NECK, 0.0, 0.4), (HEAD, 0.55, 1.0)],
            (at - path(0.0)).dot(path(1.0) - path(0.0)) / path(0.0).distance_squared(path(1.0)),
        )
    })
}

fn skull(azimuth: f32, elevation: f32) -> Vec3 {
    HEAD_CENTRE + squircle(direction(azimuth, elevation), 2.3) * HEAD_RADII
}

fn head() -> Shape {
    let azimuths =
        [-180.0, -145.0, -112.0, -82.0, -55.0, -30.0, -7.0, 7.0, 30.0, 55.0, 82.0, 112.0, 145.0, 180.0];
    let skull =
        Shape::sheet(FUR, &azimuths, &[-90.0, -60.0, -36.0, -14.0, 8.0, 30.0, 50.0, 70.0, 90.0], skull)
            .patched(CREAM, |at| at.z > HEAD_CENTRE.z && at.x.abs() < (at.z - HEAD_CENTRE.z) * 0.12);
    let muzzle = Shape::dome(CREAM, 10, 4, vec3(0.1, 0.068, 0.135)).at(vec3(0.0, 0.556, 0.365));
    let chin = Shape::dome(CREAM, 8, 2, vec3(0.066, 0.034, 0.125)).rotated(euler_rotation(16.0, 0.0, 0.0));
    let nose = Shape::ball(DARK, 8, 4, vec3(0.035, 0.025, 0.026)).at(vec3(0.0, 0.586, 0.486));
    let lolling = |t| arc([vec3(0.0, 0.512, 0.42), vec3(0.0, 0.508, 0.485), vec3(0.0, 0.452, 0.48)], t);
    let rings = [(0.0, 0.025), (0.5, 0.03), (0.85, 0.026), (1.0, 0.0)];
    let tongue = Shape::tube(Paint::matte(0xf07c8a), 6, &rings, lolling, |_| vec3(0.0, 1.0, 1.0), 0.3);
    (skull + muzzle + chin.at(vec3(0.0, 0.515, 0.35)) + nose + tongue).on(HEAD)
}

fn eye() -> Shape {
    let glint =
        Shape::dome(Paint::matte(0xffffff), 6, 1, vec3(0.008, 0.008, 0.003)).at(vec3(0.004, 0.011, 0.011));
    let eye = Shape::dome(DARK, 10, 2, vec3(0.026, 0.032, 0.013)) + glint;
    eye.rotated(euler_rotation(-10.0, 24.0, 0.0)).at(skull(29.0, 15.0) - Vec3::Z * 0.003).on(HEAD)
}

fn ear() -> Shape {
    let path = |t| arc([vec3(0.08, 0.7, 0.255), vec3(0.205, 0.76, 0.255), vec3(0.178, 0.49, 0.27)], t);
    let rings =
        [(0.0, 0.03), (0.25, 0.046), (0.5, 0.06), (0.75, 0.07), (0.9, 0.06), (0.98, 0.034), (1.0, 0.0)];
    Shape::tube(FUR.toned(170), 8, &rings, path, |centre| centre - HEAD_CENTRE, 0.44)
        .skinned(|at| chain(HEAD, &[(EAR, 0.0, 0.07), (EAR_TIP, 0.1, 0.22)], at.distance(path(0.0))))
}

fn tail() -> Shape {
    let path = |t| arc([vec3(0.0, 0.39, -0.23), vec3(0.0, 0.45, -0.41), vec3(0.0, 0.62, -0.345)], t);
    let rings = [(0.0, 0.036), (0.25, 0.034), (0.5, 0.042), (0.72, 0.043), (0.9, 0.027), (1.0, 0.0)];
    let tail = Shape::tube(FUR, 8, &rings, path, |_| Vec3::X, 1.0).banded(CREAM, 3..5);
    tail.skinned(|at| chain(HIPS, &[(TAIL, 0.02, 0.09), (TAIL_TIP, 0.12, 0.22)], at.distance(path(0.0))))
}

/// The left leg that starts at `upper`, with a `haunch` of that radius where it meets `girdle`.
fn leg(upper: Joint, girdle: Joint, haunch: f32) -> Shape {
    let joints = [upper + 2, upper + 1, upper].map(|joint| SKELETON.position(joint));
    // Height, radius, and how far the toes push the ring forward.
    let rings = [
        (0.0, 0.0, 0.015),
        (0.0, 0.048, 0.015),
        (0.032, 0.054, 0.017),
        (0.066, 0.047, 0.004),
        (0.115, 0.046, 0.0),
        (0.19, haunch * 0.84, 0.0),
        (0.26, haunch * 0.95, 0.0),
        (0.335, haunch, 0.0),
        (0.385, haunch * 0.7, 0.0),
        (0.41, 0.0, 0.0),
    ];
    let leg = Shape::loft(FUR, 10, &rings, |azimuth, (y, radius, toes)| {
        let centre = linear(&joints.map(|joint| (joint.y, joint)), y).with_y(y);
        let tucked = Vec3::NEG_X * 0.035 * ease(0.27, 0.41, y);
        centre
            + tucked
            + direction(azimuth, 0.0) * vec3(radius.min(0.068), 0.0, radius * (1.0 + toes * 8.0))
            + Vec3::Z * toes
    });
    let handovers = [(upper, 0.44, 0.3), (upper + 1, 0.24, 0.14), (upper + 2, 0.11, 0.04)];
    leg.banded(CREAM, 0..4).skinned(|at| chain(girdle, &handovers, at.y))
}
