//! A football pitch, long in X, with its markings and goals.

use glam::{Vec3, vec3};

use super::furniture::flagpole;
use super::palette::{WHITE, YELLOW, grass};
use crate::kit::curve::{arc, steps};
use crate::kit::shape::{Shape, direction};
use crate::kit::solids::{about, floor};

pub const HALF_LENGTH: f32 = 52.5;
pub const HALF_WIDTH: f32 = 34.0;
/// Lines are wider than the laws allow, so that they show from the top row.
const HALF_LINE: f32 = 0.1;
const LINE_HEIGHT: f32 = 0.012;

/// Mown in stripes, out to `half_x` and `half_z`.
pub fn pitch(half_x: f32, half_z: f32) -> Shape {
    let edges = [&[-half_x][..], &steps(-HALF_LENGTH, HALF_LENGTH, 18), &[half_x]].concat();
    let stripe = |(index, x): (usize, &[f32])| {
        floor(grass([0x63ad4c, 0x76bd57][index % 2]), x[0]..x[1], 0.0, about(half_z))
    };
    let corner = flagpole(YELLOW, 1.7).at(vec3(HALF_LENGTH, 0.0, HALF_WIDTH)).mirrored();
    let end = markings().at(Vec3::Y * LINE_HEIGHT) + goal().at(Vec3::X * HALF_LENGTH) + corner;
    edges.windows(2).enumerate().map(stripe).sum::<Shape>() + end.around(2)
}

/// The +X half's lines.
fn markings() -> Shape {
    let area = |depth: f32, half: f32| {
        let front = HALF_LENGTH - depth;
        let side = |z: f32| floor(WHITE, front..HALF_LENGTH, 0.0, z - HALF_LINE..z + HALF_LINE);
        side(half)
            + side(-half)
            + floor(WHITE, front - HALF_LINE..front + HALF_LINE, 0.0, about(half + HALF_LINE))
    };
    let curve = |centre: f32, radius: f32, from: f32, to: f32| {
        Shape::sheet(WHITE, &steps(from, to, 16), &[HALF_LINE, -HALF_LINE], |azimuth, out| {
            Vec3::X * centre + direction(azimuth, 0.0) * (radius + out)
        })
    };
    let penalty = HALF_LENGTH - 11.0;
    let boxes = [(HALF_LENGTH, HALF_WIDTH), (0.0, HALF_WIDTH), (16.5, 20.16), (5.5, 9.16)];
    boxes.into_iter().map(|(depth, half)| area(depth, half)).sum::<Shape>()
        + curve(0.0, 9.15, 0.0, 180.0)
        + curve(penalty, 9.15, -143.0, -37.0)
        + curve(penalty, HALF_LINE, 0.0, 360.0)
}

/// Its mouth is at x = 0, and its net hangs toward +X.
fn goal() -> Shape {
    const HALF_MOUTH: f32 = 3.66;
    const HEIGHT: f32 = 2.44;
    let net = |t: f32, z: f32| arc([vec3(0.0, HEIGHT, z), vec3(1.9, HEIGHT, z), vec3(2.2, 0.0, z)], t);
    let cord = |from, to| Shape::rod(WHITE, 3, 0.016, from, to).flat();
    let bar = |from, to| Shape::rod(WHITE, 8, 0.08, from, to);
    let rungs = steps(0.0, 1.0, 8);
    let across = rungs.iter().map(|&t| cord(net(t, -HALF_MOUTH), net(t, HALF_MOUTH)));
    let down = steps(-HALF_MOUTH, HALF_MOUTH, 14)
        .into_iter()
        .flat_map(|z| [0.0, 0.25, 0.5, 0.75].map(|t| cord(net(t, z), net(t + 0.25, z))));
    let sides = [-HALF_MOUTH, HALF_MOUTH].into_iter().flat_map(|z| {
        let hanging = rungs[1..7].iter().map(move |&t| cord(net(t, z), net(t, z).with_y(0.0)));
        hanging.chain([bar(Vec3::Z * z, net(0.0, z))])
    });
    across.chain(down).chain(sides).sum::<Shape>()
        + bar(net(0.0, -HALF_MOUTH - 0.08), net(0.0, HALF_MOUTH + 0.08))
}
