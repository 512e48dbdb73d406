//! The skull, on which face, hair and hats are laid out by azimuth and elevation.

use glam::{Quat, Vec2, Vec3, vec2, vec3};

use super::rig::{HEAD, SKELETON};
use crate::kit::curve::{arc, bump, ease, euler_rotation};
use crate::kit::paint::{Finish, Paint};
use crate::kit::shape::{Shape, direction, squircle};
use crate::kit::textures::CHEEKS;

pub const CENTRE: Vec3 = vec3(0.0, 1.425, 0.015);
const RADII: Vec3 = vec3(0.232, 0.222, 0.212);
const SQUARENESS: f32 = 2.4;

static SKIN_FINISH: Finish = Finish::textured("skin", 0xf2b994, 0.65, CHEEKS);
pub const SKIN: Paint = SKIN_FINISH.paint();

/// Maps skin other than the face's to a blank part of the texture.
pub fn bare(skin: Shape) -> Shape {
    skin.mapped(|_| Vec2::splat(0.125))
}

/// The point `lift` metres above the skull.
pub fn surface(azimuth: f32, elevation: f32, lift: f32) -> Vec3 {
    let outward = direction(azimuth, elevation);
    let cheeks = 1.0 + 0.045 * bump(-24.0, 42.0, elevation) * ease(-0.6, 0.3, outward.z);
    let nape = 1.0 - 0.1 * ease(-0.2, -0.8, outward.y) * ease(0.2, -0.6, outward.z);
    CENTRE + squircle(outward, SQUARENESS) * RADII * cheeks * nape + outward * lift
}

/// Turns +Z to point out of the head.
pub fn facing(azimuth: f32, elevation: f32) -> Quat {
    euler_rotation(-elevation, azimuth, 0.0)
}

/// A flattened tube along an arc of `(azimuth, elevation, lift)`: a brow, or a lock of hair.
pub fn stroke(paint: Paint, sides: usize, rings: &[(f32, f32)], depth: f32, points: [Vec3; 3]) -> Shape {
    let path = |t| {
        let point = arc(points, t);
        surface(point.x, point.y, point.z)
    };
    Shape::tube(paint, sides, rings, path, |centre| centre - CENTRE, depth)
}

/// Skull, ears and nose.
pub fn head() -> Shape {
    // Most of the columns are in front, since hair hides the back.
    let azimuths = [0.0, 15.0, 30.0, 45.0, 61.0, 78.0, 97.0, 120.0, 148.0, 180.0_f32];
    let azimuths: Vec<f32> = azimuths[1..].iter().rev().map(|azimuth| -azimuth).chain(azimuths).collect();
    let elevations = [-90.0, -66.0, -52.0, -40.0, -28.0, -15.0, 0.0, 17.0, 36.0, 60.0, 90.0];
    let skull =
        Shape::sheet(SKIN, &azimuths, &elevations, |azimuth, elevation| surface(azimuth, elevation, 0.0))
            .mapped(|vertex| {
                let azimuth = azimuths[(vertex.uv.x * (azimuths.len() - 1) as f32).round() as usize];
                let elevation = (vertex.position - CENTRE).normalize().y.asin().to_degrees();
                vec2(0.5 + azimuth / 360.0, 0.5 - elevation / 180.0)
            });
    let nose = Shape::dome(SKIN, 8, 3, vec3(0.035, 0.028, 0.046)).at(surface(0.0, -17.0, -0.01));
    (skull + bare(nose + ear().paired(&SKELETON))).on(HEAD)
}

fn ear() -> Shape {
    let bowl = [(-0.03, 0.022), (-0.006, 0.05), (0.014, 0.043), (0.002, 0.0)];
    Shape::lathe(SKIN, 8, &bowl)
        .shaded(|position| if position.with_y(0.0).length() < 0.01 { 0.62 } else { 1.0 })
        .rotated(euler_rotation(90.0, 0.0, 0.0))
        .warped(|position| position * vec3(0.84, 1.05, 1.0))
        .rotated(euler_rotation(0.0, 42.0, -8.0))
        .at(surface(90.0, -12.0, 0.01))
}
