//! Battle gear. An army wears a great many of these, so they have few triangles and no morphs.

use glam::{Vec3, vec3};

use super::body::ELBOW_RINGS;
use super::head::{CENTRE, surface};
use super::rig::{ARMPIT, HAND, HEAD, SKELETON, WRIST, arm_tube, model_from_hand, skirt_weights};
use super::tops::trunk;
use crate::kit::curve::{arc, cos, ease, euler_rotation, mix, sin, steps};
use crate::kit::paint::{Finish, Paint};
use crate::kit::shape::Shape;

static TEAM_FINISH: Finish = Finish::plain("team", 0xd8453c, 0.7);
const TEAM: Paint = TEAM_FINISH.paint();
const STEEL: Paint = Paint::gloss(0xcfd6df);
const IRON: Paint = Paint::gloss(0x98a3b3);
const MAIL: Paint = Paint::matte(0x77818f);
const GOLD: Paint = Paint::gloss(0xf2c14e);
const LEATHER: Paint = Paint::matte(0x6e4429);
const WOOD: Paint = Paint::matte(0xb9854c);
const LINEN: Paint = Paint::matte(0xfaf3e2);

/// Leans a weapon away from the head, since the grip joint stays level while the citizen walks.
fn held(upright: Shape) -> Shape {
    upright.rotated(euler_rotation(12.0, 0.0, 6.0))
}

/// A profile of `(y, half width)` with its edges fore and aft.
fn blade(profile: &[(f32, f32)]) -> Shape {
    Shape::lathe(STEEL, 4, profile).warped(|at| at * vec3(0.36, 1.0, 1.0))
}

fn shaft(top: f32) -> Shape {
    Shape::lathe(WOOD, 5, &[(-0.55, 0.0), (-0.54, 0.02), (top, 0.018)])
}

pub fn sword() -> Shape {
    let hilt = Shape::lathe(LEATHER, 5, &[(-0.13, 0.0), (-0.1, 0.036), (-0.07, 0.018), (0.08, 0.02)]);
    let rings = [(-1.0, 0.0), (-0.85, 0.028), (0.0, 0.022), (0.85, 0.028), (1.0, 0.0)];
    let guard = Shape::tube(GOLD, 4, &rings, |t| vec3(0.0, 0.085 + 0.02 * t * t, 0.12 * t), |_| Vec3::Y, 1.0);
    held(hilt.banded(GOLD, 0..2) + guard + blade(&[(0.09, 0.044), (0.56, 0.052), (0.7, 0.0)]))
}

pub fn spear() -> Shape {
    let tassel = Shape::lathe(TEAM, 5, &[(1.1, 0.0), (1.12, 0.055), (1.27, 0.02)]);
    held(shaft(1.26) + tassel + blade(&[(1.25, 0.02), (1.36, 0.065), (1.6, 0.0)]))
}

pub fn banner() -> Shape {
    let finial = Shape::lathe(GOLD, 5, &[(2.1, 0.016), (2.16, 0.045), (2.28, 0.0)]);
    // Two sheets back to back, which spares the swallow tail a double-sided material.
    let face = |from: f32, to: f32, offset: f32| {
        Shape::sheet(TEAM, &steps(from, to, 5), &[-1.0, -0.25, 0.0, 0.25, 1.0], |along, up: f32| {
            let length = along * (0.75 + 0.3 * up.abs());
            vec3(
                length,
                1.76 + up * (0.32 - 0.06 * length) - 0.08 * length * length,
                0.06 * sin(length * 420.0) + offset,
            )
        })
        .banded(LINEN, 1..3)
    };
    // It flies out to the side, and so lies flat when its bearer falls.
    let cloth = (face(0.0, 1.0, 0.002) + face(1.0, 0.0, -0.002)).rotated(euler_rotation(0.0, 180.0, 0.0));
    held(shaft(2.1) + finial + cloth)
}

/// In the space of `LeftLowerArm`, on the side of the back of the hand.
pub fn shield() -> Shape {
    let profile =
        [(0.0, 0.0), (0.0, 0.27), (0.03, 0.265), (0.036, 0.232), (0.062, 0.075), (0.1, 0.05), (0.112, 0.0)];
    let disc = Shape::lathe(TEAM, 12, &profile).banded(WOOD, [0]).banded(STEEL, 1..3).banded(GOLD, 4..6);
    let face = model_from_hand() * euler_rotation(0.0, 0.0, 90.0);
    disc.at(Vec3::Y * 0.068).rotated(face).at(SKELETON.offset(HAND) * 0.75)
}

/// A painted cap, since an army is mostly seen from above. It reaches the nape, and is worn in place of hair.
pub fn helmet() -> Shape {
    let edge = |azimuth: f32| mix(24.0, -42.0, ease(48.0, 125.0, azimuth.abs()));
    let band = |azimuth: f32| 26.0 + 14.0 * cos(azimuth);
    let cap = Shape::loft(TEAM, 12, &[0, 1, 2, 3, 4, 5, 6], |azimuth, row| {
        let band = band(azimuth);
        let (elevation, lift) = [
            (edge(azimuth), -0.015),
            (edge(azimuth), 0.05),
            (band - 14.0, 0.045),
            (band, 0.045),
            (mix(band, 90.0, 0.36), 0.046),
            (mix(band, 90.0, 0.72), 0.062),
            (90.0, 0.09),
        ][row];
        surface(azimuth, elevation, lift)
    });
    let rings = [(0.0, 0.02), (0.4, 0.03), (0.85, 0.024), (1.0, 0.0)];
    let ridge = |t| surface(0.0, mix(76.0, -4.0, t), mix(0.075, 0.03, t));
    let nasal = Shape::tube(IRON, 4, &rings, ridge, |centre| centre - CENTRE, 0.6);
    let path = |t| arc([surface(0.0, 88.0, 0.07), vec3(0.0, 1.95, -0.06), vec3(0.0, 1.76, -0.26)], t);
    let rings = [(0.0, 0.02), (0.16, 0.022), (0.42, 0.07), (0.75, 0.075), (1.0, 0.0)];
    let plume = Shape::tube(TEAM, 5, &rings, path, |_| Vec3::X, 0.8).banded(GOLD, [0]);
    (cap.banded(MAIL, 0..2).banded(IRON, [2]).banded(IRON, [5]) + nasal + plume).on(HEAD)
}

/// A belted surcoat with sleeves of mail, worn in place of a top.
pub fn tabard() -> Shape {
    // Height, and slack over a close-fitting top.
    let rows = [
        (0.66, -0.04),
        (0.62, 0.05),
        (0.665, 0.042),
        (0.79, 0.012),
        (0.845, 0.012),
        (1.0, 0.014),
        (1.085, 0.01),
        (1.145, 0.01),
        (1.178, 0.004),
    ];
    let coat = Shape::loft(TEAM, 10, &rows, |azimuth, (y, slack)| trunk(azimuth, y, slack));
    let coat = coat.banded(LINEN, [1]).banded(LEATHER, [3]).banded(MAIL, [7]);
    let stud = |paint, radii, y| Shape::dome(paint, 4, 1, radii).at(trunk(0.0, y, 0.01));
    let badges = stud(GOLD, vec3(0.045, 0.04, 0.014), 0.817) + stud(LINEN, vec3(0.065, 0.085, 0.016), 0.98);
    let [above, elbow, below] = ELBOW_RINGS.map(|distance| (distance, 0.072));
    let rings = [
        (-ARMPIT, 0.066),
        (0.0, 0.088),
        (0.09, 0.084),
        above,
        elbow,
        below,
        (WRIST - 0.01, 0.062),
        (WRIST - 0.01, 0.02),
    ];
    let sleeve = arm_tube(MAIL, 8, &rings).banded(TEAM, 0..2).banded(LEATHER, 5..7);
    (coat + badges).skinned(skirt_weights) + sleeve.paired(&SKELETON)
}
