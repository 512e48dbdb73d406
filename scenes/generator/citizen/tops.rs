//! Shirts and jackets. All hang over the waistband, so that any top fits with any legwear.

use glam::{Vec3, vec2, vec3};

use super::body::ELBOW_RINGS;
use super::rig::{ARMPIT, SKELETON, WRIST, arm_tube, distance_down_arm, trunk_weights};
use crate::kit::curve::{arc, cos, ease, euler_rotation, linear, mix, steps};
use crate::kit::paint::{Finish, Paint};
use crate::kit::shape::{Shape, direction, squircle};
use crate::kit::textures::{CANVAS, CHECK, KNIT, KNIT_NORMALS, RIBS};

static FLANNEL: Finish = Finish::textured("top", 0xe8604c, 0.85, CHECK);
static WOOL: Finish =
    Finish { normal_map: Some(KNIT_NORMALS), ..Finish::textured("top", 0xf0b23c, 0.9, KNIT) };
static RIBBING: Finish = Finish::textured("top", 0xf0b23c, 0.9, RIBS);
static DRILL: Finish = Finish::textured("top", 0x3f9c84, 0.7, CANVAS);
static FLEECE: Finish = Finish::textured("top", 0x8a6fd1, 0.95, CANVAS);
static JERSEY: Finish = Finish::textured("top", 0x2f6fb8, 0.9, CANVAS);
const COTTON: Paint = Paint::matte(0xf7f2e8);
const BRASS: Paint = Paint::matte(0xe8c063);

const SIDES: usize = 14;
const SLEEVE_SIDES: usize = 10;
const HEM: f32 = 0.73;
const NECKLINE: f32 = 1.178;
/// Height, and half the width and depth of a close-fitting top there.
const TRUNK: [(f32, Vec3); 7] = [
    (HEM, vec3(0.208, 0.0, 0.156)),
    (0.81, vec3(0.203, 0.0, 0.16)),
    (0.9, vec3(0.192, 0.0, 0.157)),
    (1.0, vec3(0.19, 0.0, 0.15)),
    (1.085, vec3(0.188, 0.0, 0.132)),
    (1.145, vec3(0.15, 0.0, 0.102)),
    (NECKLINE, vec3(0.07, 0.0, 0.062)),
];

/// The point `slack` metres outside a close-fitting top.
pub fn trunk(azimuth: f32, y: f32, slack: f32) -> Vec3 {
    let outward = squircle(direction(azimuth, 0.0), 2.3);
    outward * (linear(&TRUNK, y) + slack) + Vec3::Y * (y + slack * ease(1.085, NECKLINE, y))
}

/// Rows of `(y, slack)` from the hem up. The first band turns under the hem, and the last two close over the shoulders.
fn torso(paint: Paint, rows: &[(f32, f32)]) -> Shape {
    let shoulders = [(1.145, rows[rows.len() - 1].1), (NECKLINE, 0.0)];
    let rows = [&[(HEM + 0.012, -0.05)], rows, &shoulders].concat();
    Shape::loft(paint, SIDES, &rows, |azimuth, (y, slack)| trunk(azimuth, y, slack))
}

/// Rows of a torso that hangs straight.
fn loose(slack: f32) -> [(f32, f32); 5] {
    [HEM, 0.81, 0.9, 1.0, 1.085].map(|y| (y, slack))
}

/// Rows of a torso that a ribbed band gathers at the hem.
fn gathered(slack: f32) -> [(f32, f32); 6] {
    [(HEM, -0.002), (0.772, 0.0), (0.8, slack), (0.9, slack), (1.0, slack * 0.8), (1.085, slack * 0.5)]
}

/// A sloping shoulder, and then `rings` of `(distance, radius)`.
fn sleeve(paint: Paint, radius: f32, rings: &[(f32, f32)]) -> Shape {
    let shoulder = [(-ARMPIT, 0.066), (-0.035, radius), (0.015, radius * 1.03), (0.07, radius)];
    arm_tube(paint, SLEEVE_SIDES, &[&shoulder, rings].concat())
}

fn long_sleeve(paint: Paint, cuff: Paint, radius: f32) -> Shape {
    let [above, elbow, below] = ELBOW_RINGS.map(|distance| (distance, radius - 0.004));
    let end = [
        (WRIST - 0.065, radius - 0.007),
        (WRIST - 0.05, 0.055),
        (WRIST - 0.005, 0.053),
        (WRIST - 0.008, 0.02),
    ];
    sleeve(paint, radius, &[&[above, elbow, below], &end[..]].concat()).banded(cuff, 8..10)
}

/// A band round the neck, `height` tall.
fn neckband(paint: Paint, height: f32) -> Shape {
    Shape::loft(paint, SIDES, &[0, 1, 2, 3], |azimuth, row| {
        let seam = 1.16 - 0.006 * cos(azimuth);
        let top = direction(azimuth, 0.0) * 0.092 + Vec3::Y * (NECKLINE + height - 0.012 * cos(azimuth));
        [trunk(azimuth, seam, -0.004), trunk(azimuth, seam + 0.004, 0.01), top, top * vec3(0.7, 1.0, 0.7)]
            [row]
    })
}

/// A turned-down collar, open `gap` degrees to either side, whose points reach down to `tip`.
fn collar(paint: Paint, gap: f32, tip: f32, slack: f32) -> Shape {
    // Azimuth at the fold, and azimuth and height at the outer edge.
    let columns = [
        (gap, gap + 17.0, tip),
        (45.0, 56.0, 1.135),
        (85.0, 88.0, 1.155),
        (130.0, 130.0, 1.148),
        (180.0, 180.0, 1.142),
    ];
    let half = Shape::sheet(paint, &columns, &[0, 1, 2, 3, 4], |(inner, outer, y), row| {
        let fold = direction(inner, 0.0) * 0.092 + Vec3::Y * mix(1.172, 1.215, ease(0.0, 80.0, inner));
        let edge = trunk(outer, y, slack + 0.014);
        let roll = mix(edge, fold, 0.5) + direction(inner, 40.0) * 0.011;
        [trunk(outer, y + 0.004, slack - 0.008), edge, roll, fold, fold * vec3(0.65, 0.99, 0.65)][row]
    });
    half.paired(&SKELETON)
}

/// A raised piece of cloth between two azimuths, which `span(y)` gives for each height.
fn patch(paint: Paint, columns: usize, heights: &[f32], slack: f32, span: impl Fn(f32) -> [f32; 2]) -> Shape {
    let rimmed = |values: &[f32]| {
        let inner = values.iter().map(|&value| (value, true));
        [(values[0], false)]
            .into_iter()
            .chain(inner)
            .chain([(values[values.len() - 1], false)])
            .collect::<Vec<_>>()
    };
    Shape::sheet(paint, &rimmed(&steps(0.0, 1.0, columns)), &rimmed(heights), |(across, a), (y, b)| {
        let [from, to] = span(y);
        trunk(mix(from, to, across), y, slack + if a && b { 0.007 } else { -0.008 })
    })
}

fn button(paint: Paint, azimuth: f32, y: f32, slack: f32) -> Shape {
    Shape::dome(paint, 6, 1, vec3(0.014, 0.014, 0.008))
        .rotated(euler_rotation(0.0, azimuth, 0.0))
        .at(trunk(azimuth, y, slack))
}

/// Maps a pattern whose tile is about `tile` metres square onto a torso and a sleeve, and joins them to `details`.
fn sew(tile: f32, torso: Shape, sleeve: Shape, details: Shape) -> Shape {
    let around_torso = (1.15 / tile).round();
    let around_sleeve = (0.43 / tile).round();
    let torso = torso.mapped(|vertex| vec2(vertex.uv.x * around_torso, vertex.uv.y * 0.6 / tile));
    let sleeve =
        sleeve.mapped(|vertex| vec2(vertex.uv.x * around_sleeve, distance_down_arm(vertex.position) / tile));
    (torso + details).skinned(trunk_weights) + sleeve.paired(&SKELETON)
}

pub fn shirt() -> Shape {
    let cloth = FLANNEL.paint();
    let sleeve = sleeve(cloth, 0.071, &[(0.115, 0.069), (0.12, 0.076), (0.155, 0.074), (0.15, 0.03)]);
    let placket = patch(cloth.toned(235), 1, &[HEM, 0.81, 0.9, 1.0, 1.085, 1.145], -0.002, |_| [-6.0, 6.0]);
    let buttons = [0.81, 0.93, 1.05].into_iter().map(|y| button(COTTON, 0.0, y, 0.006)).sum();
    let details = placket.tiled(0.1, 0.1) + buttons + collar(COTTON, 2.0, 1.09, 0.0);
    sew(0.115, torso(cloth, &loose(0.0)), sleeve.banded(COTTON, 4..7), details)
}

pub fn sweater() -> Shape {
    let wool = WOOL.paint();
    let ribbing = RIBBING.paint().toned(232);
    let torso = torso(wool, &gathered(0.018)).banded(ribbing, 0..2);
    sew(0.105, torso, long_sleeve(wool, ribbing, 0.076), neckband(ribbing, 0.04).tiled(7.0, 1.0))
}

pub fn jacket() -> Shape {
    const SLACK: f32 = 0.014;
    let cloth = DRILL.paint();
    let opening = |y| 13.0 + 12.0 * ease(0.92, 1.145, y);
    let rows =
        [(HEM + 0.012, -0.05), (HEM - 0.008, SLACK)].into_iter().chain(loose(SLACK).into_iter().skip(1));
    let rows: Vec<_> = rows.chain([(1.145, 0.008), (NECKLINE, 0.0)]).collect();
    // Each front edge turns in to meet the shirt below.
    let columns: Vec<_> =
        [(0.0, -0.03)].into_iter().chain(steps(0.0, 1.0, 6).into_iter().map(|t| (t, 0.0))).collect();
    let half = Shape::sheet(cloth, &columns, &rows, |(around, sunk), (y, slack)| {
        trunk(mix(opening(y), 180.0, around), y, slack + sunk)
    });
    let undershirt =
        Shape::sheet(COTTON, &[-30.0, 0.0, 30.0], &TRUNK, |azimuth, (y, _)| trunk(azimuth, y, -0.003));
    let pocket = patch(cloth.toned(215), 2, &[0.82, 0.855], SLACK, |_| [28.0, 56.0]);
    let buttons = [0.9, 0.99].into_iter().map(|y| button(BRASS, opening(y) + 8.0, y, SLACK - 0.002)).sum();
    let details =
        undershirt + (pocket + buttons).paired(&SKELETON) + collar(cloth.toned(215), 24.0, 1.07, SLACK);
    sew(0.2, half.paired(&SKELETON), long_sleeve(cloth, cloth.toned(215), 0.075), details)
}

pub fn hoodie() -> Shape {
    const SLACK: f32 = 0.02;
    let cloth = FLEECE.paint();
    let ribbing = FLEECE.paint().toned(220);
    // A roll of cloth from the throat round to the other side of it, fullest at the back.
    let round_neck = |t: f32| {
        let azimuth = t * 360.0;
        let behind = 0.5 - 0.5 * cos(t * 360.0);
        direction(azimuth, 0.0) * vec3(0.125, 0.0, mix(0.118, 0.165, behind))
            + Vec3::Y * (1.125 + 0.075 * behind.sqrt() - 0.07 * behind * behind)
    };
    let rings: Vec<_> =
        steps(0.0, 1.0, 10).into_iter().map(|t| (t, mix(0.018, 0.072, 0.5 - 0.5 * cos(t * 360.0)))).collect();
    let hood = Shape::tube(cloth.toned(240), 6, &rings, round_neck, |_| Vec3::Y, 1.15);
    let cord = |t| arc([trunk(12.0, 1.125, 0.012), trunk(15.0, 1.07, 0.034), trunk(13.0, 0.99, 0.026)], t);
    let cord = Shape::tube(
        COTTON,
        3,
        &[(0.0, 0.008), (0.5, 0.008), (0.95, 0.01), (1.0, 0.0)],
        cord,
        |_| Vec3::Z,
        1.0,
    );
    let pouch =
        patch(ribbing, 3, &[0.805, 0.915], SLACK, |y| if y > 0.9 { [-25.0, 25.0] } else { [-40.0, 40.0] });
    let torso = torso(cloth, &gathered(SLACK)).banded(ribbing, 0..2);
    sew(0.2, torso, long_sleeve(cloth, ribbing, 0.077), hood + cord.paired(&SKELETON) + pouch)
}

/// The pale stripes are bands of the mesh, since a texture could only darken the tint.
pub fn stripes() -> Shape {
    let cloth = JERSEY.paint();
    let rows: Vec<_> = steps(HEM, 1.085, 8).into_iter().map(|y| (y, 0.0)).collect();
    let [above, elbow, below] = ELBOW_RINGS;
    let rings = [(0.115, 0.068), (above, 0.066), (elbow, 0.064), (below, 0.064), (0.305, 0.061), (0.3, 0.02)];
    let sleeve = sleeve(cloth, 0.07, &rings).banded(COTTON, [3, 5, 7]);
    sew(0.2, torso(cloth, &rows).banded(COTTON, [2, 4, 6, 8]), sleeve, neckband(COTTON, 0.014))
}
