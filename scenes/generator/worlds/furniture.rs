//! Street furniture.

use glam::{Vec3, vec3};

use super::level::{Level, Piece, Site};
use super::palette::{DARK_WOOD, FESTIVE, GOLD, IRON, SLATE, WHITE, WOOD};
use crate::kit::curve::{cos, euler_rotation, pick, sin, steps};
use crate::kit::paint::Paint;
use crate::kit::shape::Shape;
use crate::kit::solids::{Span, about, block, pane, polygon, spire};

/// The seat that the seated clips expect, with the sitter's origin at the origin.
pub const SEAT_HEIGHT: f32 = 0.45;
pub const SEAT_DEPTH: Span = -0.65..-0.25;
/// Where strings of flags are tied to a lamp post.
pub const LAMP_HOOK_HEIGHT: f32 = 4.3;

/// A park bench for four.
pub struct Bench(Piece);

impl Bench {
    const HALF_LENGTH: f32 = 1.4;

    pub fn new(level: &mut Level) -> Self {
        let slat = |y: Span, z: Span| block(WOOD, about(Self::HALF_LENGTH + 0.1), y, z);
        let Span { start: back, end: front } = SEAT_DEPTH;
        let seat = [back, back + 0.205].map(|z| slat(SEAT_HEIGHT - 0.05..SEAT_HEIGHT, z..z + 0.195));
        let rest = [0.56, 0.75].map(|y| slat(y..y + 0.15, back - 0.04..back));
        let leg = |height: f32, z: f32| block(IRON, about(0.035), 0.0..height, z - 0.06..z);
        let arm = block(IRON, about(0.045), 0.62..0.67, back - 0.1..front + 0.02);
        let end = (leg(0.92, back - 0.04) + leg(0.62, front) + arm).at(Vec3::X * (Self::HALF_LENGTH + 0.1));
        Self(level.piece("Seat", seat.into_iter().chain(rest).sum::<Shape>() + end.mirrored()))
    }

    /// `site` is where the middle sitter's origin goes.
    pub fn put(&self, level: &mut Level, site: Site) {
        level.put(self.0, site);
        level.row("Bench", site, 2.0 * Self::HALF_LENGTH - 0.3);
    }
}

pub fn lamp_post() -> Shape {
    let profile = [(0.0, 0.2), (0.55, 0.17), (0.75, 0.085), (4.3, 0.055), (4.42, 0.15)];
    let lantern = spire(Paint::gloss(0xffeeb8), &[(4.42, 0.13), (4.95, 0.23)]);
    let cap = spire(IRON, &[(4.95, 0.0), (4.95, 0.3), (5.18, 0.06), (5.4, 0.0)]);
    Shape::lathe(IRON, 8, &profile) + lantern + cap
}

/// A string of flags that sags between two points.
pub fn bunting(from: Vec3, to: Vec3) -> Shape {
    let count = (from.distance(to) / 0.6) as usize;
    let string = |flag: f32| {
        let t = flag / count as f32;
        from.lerp(to, t) - Vec3::Y * 3.2 * t * (1.0 - t)
    };
    let flag = |index: usize| {
        let [left, right, next] = [0.0, 0.7, 1.0].map(|along| string(index as f32 + along));
        let cord = polygon(WHITE, [left, next, next + Vec3::Y * 0.025, left + Vec3::Y * 0.025]);
        cord + polygon(FESTIVE[index % FESTIVE.len()], [left, left.midpoint(right) - Vec3::Y * 0.45, right])
    };
    (0..count).map(flag).sum::<Shape>().two_sided()
}

/// Striped cloth that slopes down from the X axis to a scalloped edge `depth` along Z.
pub fn awning(stripe: Paint, half_width: f32, depth: f32, drop: f32) -> Shape {
    let edges = steps(-half_width, half_width, (half_width / 0.45) as usize * 2 + 1);
    let strip = |(index, edge): (usize, &[f32])| {
        let paint = if index % 2 == 0 { stripe } else { WHITE };
        let at = |along: f32, below: f32| vec3(edge[0] + (edge[1] - edge[0]) * along, -drop - below, depth);
        let slope = [at(0.0, 0.0), at(1.0, 0.0), Vec3::X * edge[1], Vec3::X * edge[0]];
        let scallop =
            [at(0.0, 0.0), at(0.0, 0.16), at(0.3, 0.28), at(0.7, 0.28), at(1.0, 0.16), at(1.0, 0.0)];
        polygon(paint, slope).two_sided() + polygon(paint, scallop).two_sided()
    };
    edges.windows(2).enumerate().map(strip).sum()
}

/// A market stall with crates of fruit.
pub fn stall(stripe: Paint, seed: i32) -> Shape {
    let table =
        block(stripe, about(1.6), 0.0..0.7, about(0.8)) + block(WOOD, about(1.7), 0.7..0.78, about(0.9));
    let post = block(DARK_WOOD, 1.58..1.66, 0.78..2.8, 0.78..0.86).mirrored();
    let roof = awning(stripe, 1.95, 1.35, 0.75).at(Vec3::Y * 3.3);
    let produce = |index: i32| {
        let color = pick(&[0xe2483c, 0xf59a30, 0xf7d548, 0x8cc24a, 0x8a55b0], seed + 1, index);
        let fruit = Shape::dome(Paint::gloss(color), 6, 2, vec3(0.15, 0.15, 0.2))
            .rotated(euler_rotation(-90.0, 0.0, 0.0));
        let heap = fruit.at(vec3(0.0, 0.94, 0.16)).along_x([-0.28, 0.0, 0.28]).around(2);
        (block(DARK_WOOD, about(0.46), 0.78..0.94, about(0.35)) + heap).at(vec3(
            index as f32 * 1.03,
            0.0,
            0.47,
        ))
    };
    table + (post + roof + (-1..=1).map(produce).sum()).around(2)
}

/// A face of `radius` that looks along +Z, at ten past ten.
pub fn clock(radius: f32) -> Shape {
    let disc = |paint, size: f32, z: f32| {
        polygon(
            paint,
            (0..20).map(|corner| 18.0 * corner as f32).map(|at| vec3(cos(at) * size, sin(at) * size, z)),
        )
    };
    let mark = |reach: Span, half: f32, angle: f32| {
        pane(SLATE, about(half), reach, 0.09).rotated(euler_rotation(0.0, 0.0, -angle))
    };
    let hours: Shape = (0..12).map(|hour| mark(0.76..0.92, 0.03, 30.0 * hour as f32)).sum();
    let hands = mark(-0.1..0.5, 0.055, -55.0) + mark(-0.1..0.72, 0.04, 60.0);
    (disc(GOLD, 1.14, 0.03) + disc(WHITE, 1.0, 0.06) + hours + hands).warped(|at| at * radius)
}

/// A pennant on a pole of `height`.
pub fn flagpole(cloth: Paint, height: f32) -> Shape {
    let pennant = Shape::sheet(cloth, &steps(0.0, 1.0, 6), &[-1.0, 1.0], |along, edge: f32| {
        vec3(0.42 * along, 0.88 - 0.04 * along + 0.1 * edge * (1.0 - 0.9 * along), 0.035 * sin(along * 450.0))
    });
    let pole =
        Shape::lathe(WHITE, 6, &[(-0.1, 0.014), (1.0, 0.01), (1.02, 0.024), (1.05, 0.0)]).banded(GOLD, 1..3);
    (pole + pennant.two_sided()).warped(|at| at * height)
}
