//! Stairs and railings.

use glam::{Vec3, vec3};

use super::palette::{IRON, WOOD};
use crate::kit::curve::steps;
use crate::kit::paint::Paint;
use crate::kit::shape::Shape;
use crate::kit::solids::{Span, about, block, floor, pane};

pub const MAX_RISER: f32 = 0.18;

/// Steps that go down toward +Z, from `height` at z = 0 to the ground at z = `length`.
pub fn flight(paint: Paint, x: Span, height: f32, length: f32) -> Shape {
    let count = (height / MAX_RISER - 1e-3).ceil();
    let [riser, tread] = [height / count, length / count];
    let step = |index: usize| {
        let top = height - riser * index as f32;
        let back = tread * index as f32;
        let front = back + tread;
        let cheeks = block(paint, x.clone(), 0.0..top, back..front);
        // Dark risers and a pale nose keep steps apart when the sun lights them evenly.
        let cheeks = [x.start, x.end].map(|side| cheeks.clone().only(|at| at.x == side));
        let nose = front - 0.06;
        cheeks.into_iter().sum::<Shape>()
            + floor(paint, x.clone(), top, back..nose).shaded(|_| 0.82)
            + floor(paint, x.clone(), top, nose..front)
            + pane(paint, x.clone(), top - riser..top, front).shaded(|_| 0.66)
    };
    (0..count as usize).map(step).sum()
}

/// Railings 1.05 m high, on level or sloping ground. The kerb and the rails leave no gap to walk through.
pub fn railing(kerb: Paint, from: Vec3, to: Vec3) -> Shape {
    let run = (to - from).with_y(0.0);
    let length = run.length();
    let rail = |paint, y: Span, half: f32| block(paint, 0.0..length, y, about(half));
    let post = block(IRON, about(0.04), 0.0..1.0, about(0.04)).without(|at| at.y > 0.5);
    let posts = post.along_x(steps(0.04, length - 0.04, (length / 2.0).ceil() as usize));
    let level =
        rail(kerb, 0.0..0.48, 0.1) + rail(IRON, 0.72..0.76, 0.02) + rail(WOOD, 0.98..1.05, 0.055) + posts;
    let across = vec3(-run.z, 0.0, run.x) / length;
    level.warped(|at| from.lerp(to, at.x / length) + across * at.z + Vec3::Y * at.y)
}

/// Railings through `(x, z)` corners at height `y`.
pub fn fence(kerb: Paint, y: f32, corners: &[(f32, f32)]) -> Shape {
    let corners: Vec<Vec3> = corners.iter().map(|&(x, z)| vec3(x, y, z)).collect();
    corners.windows(2).map(|ends| railing(kerb, ends[0], ends[1])).sum()
}

/// Two railed flights with a landing between them, going down toward +Z from `height` at z = 0.
pub fn staircase(paint: Paint, half_width: f32, height: f32) -> Shape {
    const LANDING: f32 = 1.8;
    let half = height / 2.0;
    let run = half * 2.0;
    let x = about(half_width);
    let upper = flight(paint, x.clone(), half, run).at(Vec3::Y * half);
    let lower = flight(paint, x.clone(), half, run).at(Vec3::Z * (run + LANDING));
    let landing = block(paint, x, 0.0..half, 0.0..run + LANDING);
    let slope = [(height, 0.0), (half, run), (half, run + LANDING), (0.0, run * 2.0 + LANDING)];
    let slope = slope.map(|(y, z)| vec3(half_width, y, z));
    let railings: Shape = slope.windows(2).map(|ends| railing(paint, ends[0], ends[1])).sum();
    upper + landing + lower + railings.mirrored()
}
