//! The skin below the head, as far as any outfit shows it.

use glam::{Vec3, vec3};

use super::head::{SKIN, bare};
use super::rig::{
    CHEST, ELBOW, HAND, HEAD, NECK, SKELETON, WRIST, arm_tube, arm_weights, leg_axis, model_from_hand,
    trunk_weights,
};
use crate::kit::curve::arc;
use crate::kit::shape::{Shape, direction};
use crate::kit::skeleton::chain;

/// Sleeves and trouser legs bend at these same rings, and so stay clear of the skin.
pub const ELBOW_RINGS: [f32; 3] = [ELBOW - 0.05, ELBOW, ELBOW + 0.05];
pub const KNEE_RINGS: [f32; 3] = [0.35, 0.41, 0.47];

pub fn limbs() -> Shape {
    let neck = Shape::lathe(SKIN, 8, &[(1.12, 0.088), (1.18, 0.07), (1.25, 0.074)])
        .skinned(|position| chain(CHEST, &[(NECK, 1.12, 1.19), (HEAD, 1.18, 1.26)], position.y));
    bare(neck + (arm() + hand() + leg()).paired(&SKELETON))
}

fn arm() -> Shape {
    let [above, elbow, below] = ELBOW_RINGS;
    arm_tube(
        SKIN,
        8,
        &[
            (0.1, 0.054),
            (above, 0.054),
            (elbow, 0.056),
            (below, 0.053),
            (WRIST - 0.02, 0.043),
            (WRIST + 0.025, 0.034),
        ],
    )
}

fn hand() -> Shape {
    let palm_path = |t| arc([vec3(0.0, -0.03, 0.0), vec3(-0.014, 0.1, 0.0), vec3(0.018, 0.162, 0.0)], t);
    let rings = [(0.0, 0.036), (0.16, 0.06), (0.4, 0.07), (0.68, 0.068), (0.9, 0.047), (1.0, 0.0)];
    let palm = Shape::tube(SKIN, 10, &rings, palm_path, |_| Vec3::X, 0.63);
    let thumb_path =
        |t| arc([vec3(0.006, 0.015, 0.02), vec3(0.014, 0.032, 0.078), vec3(0.028, 0.088, 0.098)], t);
    let rings = [(0.0, 0.032), (0.5, 0.029), (0.86, 0.023), (1.0, 0.0)];
    let thumb = Shape::tube(SKIN, 6, &rings, thumb_path, |_| Vec3::X, 1.0);
    (palm + thumb).rotated(model_from_hand()).at(SKELETON.position(HAND)).skinned(arm_weights)
}

fn leg() -> Shape {
    let [below, knee, above] = KNEE_RINGS;
    let rings = [(0.1, 0.045), (0.25, 0.055), (below, 0.061), (knee, 0.066), (above, 0.066), (0.57, 0.07)];
    Shape::loft(SKIN, 8, &rings, |azimuth, (y, radius)| leg_axis(y) + direction(azimuth, 0.0) * radius)
        .skinned(trunk_weights)
}
