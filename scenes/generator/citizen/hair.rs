//! Hair styles: a shell over the skull, with locks laid on it.

use glam::{Vec3, vec3};

use super::head::{facing, stroke, surface};
use super::rig::{CHEST, HEAD, SKELETON};
use crate::kit::curve::{bump, cos, ease, euler_rotation, mix, noise, steps};
use crate::kit::paint::{Finish, Paint};
use crate::kit::shape::Shape;
use crate::kit::skeleton::chain;
use crate::kit::textures::STRANDS;

static HAIR_FINISH: Finish = Finish::textured("hair", 0x6b4028, 0.55, STRANDS);
pub const HAIR: Paint = HAIR_FINISH.paint();
pub const RIBBON: Paint = Paint::matte(0xf06a6a);

/// The `(azimuth, elevation)` of the hair's edge, from the brow round to the nape.
type Hairline = [(f32, f32)];

pub const CROPPED: &Hairline = &[
    (0.0, 36.0),
    (24.0, 35.0),
    (46.0, 30.0),
    (62.0, 12.0),
    (70.0, -14.0),
    (80.0, -12.0),
    (92.0, 2.0),
    (110.0, -20.0),
    (132.0, -38.0),
    (156.0, -44.0),
    (180.0, -47.0),
];

const SHOULDER_LENGTH: &Hairline = &[
    (0.0, 38.0),
    (24.0, 34.0),
    (46.0, 24.0),
    (57.0, -4.0),
    (63.0, -42.0),
    (78.0, -47.0),
    (95.0, -44.0),
    (112.0, -50.0),
    (129.0, -47.0),
    (146.0, -54.0),
    (163.0, -50.0),
    (180.0, -56.0),
];

/// A shell from `hairline` up to the elevation `top`, `thickness(azimuth, elevation)` deep, with a rolled edge.
pub fn shell(hairline: &Hairline, top: f32, bands: usize, thickness: impl Fn(f32, f32) -> f32) -> Shape {
    let right = hairline[1..].iter().rev().map(|&(azimuth, edge)| (-azimuth, edge));
    let columns: Vec<_> = right.chain(hairline.iter().copied()).collect();
    let rows: Vec<Option<f32>> =
        [None].into_iter().chain(steps(0.0, 1.0, bands).into_iter().map(Some)).collect();
    let shell = Shape::sheet(HAIR, &columns, &rows, |(azimuth, edge), row| match row {
        None => surface(azimuth, edge - 1.5, -0.012),
        Some(height) => {
            let elevation = mix(edge + 2.0, top.max(edge + 4.0), height);
            surface(azimuth, elevation, thickness(azimuth, elevation))
        }
    });
    shell.tiled(5.0, 1.0)
}

/// A tapering lock along an arc of `(azimuth, elevation, lift)`.
pub fn lock(width: f32, points: [[f32; 3]; 3]) -> Shape {
    let rings = [(0.0, 0.45), (0.25, 0.92), (0.52, 1.0), (0.78, 0.68), (1.0, 0.0)];
    stroke(HAIR, 6, &rings.map(|(t, share)| (t, share * width)), 0.55, points.map(Vec3::from))
}

/// A parting on the left, with the fringe swept across to the right.
pub fn short() -> Shape {
    let shell = shell(CROPPED, 90.0, 7, |_, elevation| 0.02 + 0.028 * ease(-20.0, 50.0, elevation));
    let fringe = [
        lock(0.07, [[42.0, 60.0, 0.03], [-8.0, 52.0, 0.075], [-56.0, 22.0, 0.022]]),
        lock(0.06, [[40.0, 52.0, 0.025], [8.0, 42.0, 0.065], [-24.0, 23.0, 0.018]]),
        lock(0.07, [[70.0, 72.0, 0.03], [-40.0, 76.0, 0.085], [-74.0, 38.0, 0.05]]),
        lock(0.052, [[34.0, 56.0, 0.025], [52.0, 44.0, 0.06], [62.0, 16.0, 0.024]]),
        lock(0.055, [[175.0, 86.0, 0.02], [175.0, 66.0, 0.07], [182.0, 46.0, 0.088]]),
    ];
    (shell + fringe.into_iter().sum()).on(HEAD)
}

pub fn long() -> Shape {
    let shell = shell(SHOULDER_LENGTH, 90.0, 9, |azimuth, elevation| {
        let fall = ease(10.0, -48.0, elevation) * mix(0.03, 0.065, ease(60.0, 120.0, azimuth.abs()));
        let waves = 0.007 * cos(azimuth * 360.0 / 34.0) * ease(50.0, -20.0, elevation);
        0.034 + 0.018 * bump(-8.0, 50.0, elevation) + fall + waves
    });
    let fringe = [
        lock(0.075, [[-18.0, 62.0, 0.02], [26.0, 36.0, 0.06], [60.0, 2.0, 0.035]]),
        lock(0.055, [[-20.0, 54.0, 0.02], [-6.0, 34.0, 0.05], [24.0, 22.0, 0.012]]),
        lock(0.062, [[-14.0, 60.0, 0.02], [-48.0, 40.0, 0.06], [-60.0, -4.0, 0.035]]),
    ];
    // Behind the ears the hair continues down the back, where it follows the chest joint.
    let falling = shell.warped(|point| {
        point + vec3(0.0, -0.125, -0.062) * ease(1.4, 1.16, point.y) * ease(0.04, -0.14, point.z)
    });
    (falling + fringe.into_iter().sum()).skinned(|point| chain(HEAD, &[(CHEST, 1.3, 0.95)], point.y))
}

pub fn bun() -> Shape {
    let shell = shell(CROPPED, 90.0, 7, |_, elevation| 0.018 + 0.014 * ease(-20.0, 40.0, elevation));
    let curtain = lock(0.062, [[-3.0, 54.0, 0.012], [36.0, 36.0, 0.05], [70.0, -4.0, 0.016]]);
    let profile = [
        (0.0, 0.06),
        (0.03, 0.072),
        (0.045, 0.06),
        (0.075, 0.1),
        (0.125, 0.105),
        (0.168, 0.066),
        (0.18, 0.0),
    ];
    let knot = Shape::lathe(HAIR, 10, &profile).banded(RIBBON, 0..2).tiled(3.0, 1.0);
    let knot = knot.rotated(euler_rotation(-38.0, 0.0, 0.0)).at(surface(180.0, 56.0, 0.008));
    (shell + curtain.paired(&SKELETON) + knot).on(HEAD)
}

pub fn curly() -> Shape {
    // The elevation of each ring of curls, and their azimuths.
    const CURLS: [(f32, &[f32]); 5] = [
        (80.0, &[170.0]),
        (46.0, &[-94.0, -46.0, -2.0, 42.0, 90.0, 146.0, -150.0]),
        (21.0, &[-72.0, 70.0, 116.0, -118.0, 178.0]),
        (0.0, &[-150.0, 148.0]),
        (-21.0, &[-132.0, 130.0, 180.0]),
    ];
    let depth = |elevation| 0.022 + 0.03 * ease(-30.0, 50.0, elevation);
    let curl = |azimuth: f32, elevation: f32| {
        let radius = 0.098 + 0.014 * noise(azimuth as i32, 1) + 0.0002 * elevation;
        Shape::lathe(HAIR, 8, &[(-0.55, 0.72), (0.1, 0.98), (0.58, 0.64), (0.76, 0.0)])
            .warped(|point| facing(azimuth, elevation) * euler_rotation(90.0, 0.0, 0.0) * point * radius)
            .at(surface(azimuth, elevation, depth(elevation) - 0.025))
    };
    let curls =
        CURLS.iter().flat_map(|&(elevation, ring)| ring.iter().map(move |&azimuth| curl(azimuth, elevation)));
    (shell(CROPPED, 90.0, 3, |_, elevation| depth(elevation)).shaded(|_| 0.8) + curls.sum()).on(HEAD)
}
