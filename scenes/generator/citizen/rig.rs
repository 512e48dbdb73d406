//! The citizen's skeleton, and the skin weights that body and clothes share.
//!
//! Weights are functions of position alone, so that one layer never moves through another.

use glam::{Quat, Vec3};

use crate::kit::curve::{arc, ease, linear, mix};
use crate::kit::paint::Paint;
use crate::kit::posture::frame;
use crate::kit::shape::Shape;
use crate::kit::skeleton::{Bone, HIPS, Joint, ROOT, Skeleton, chain};

pub const SPINE: Joint = 2;
pub const CHEST: Joint = 3;
pub const NECK: Joint = 4;
pub const HEAD: Joint = 5;
pub const SHOULDER: Joint = 6;
pub const UPPER_ARM: Joint = 7;
pub const LOWER_ARM: Joint = 8;
pub const HAND: Joint = 9;
pub const GRIP: Joint = 10;
pub const UPPER_LEG: Joint = 11;
pub const LOWER_LEG: Joint = 12;
pub const FOOT: Joint = 13;
pub const TOES: Joint = 14;

pub static SKELETON: Skeleton = Skeleton {
    middle: &[
        Bone::ROOT,
        Bone::new("Hips", ROOT, [0.0, 0.76, 0.0]),
        Bone::new("Spine", HIPS, [0.0, 0.86, 0.0]),
        Bone::new("Chest", SPINE, [0.0, 0.99, 0.0]),
        Bone::new("Neck", CHEST, [0.0, 1.16, 0.0]),
        Bone::new("Head", NECK, [0.0, 1.24, 0.0]),
    ],
    left: &[
        Bone::new("Shoulder", CHEST, [0.06, 1.1, 0.0]),
        Bone::new("UpperArm", SHOULDER, [0.19, 1.085, 0.0]),
        Bone::new("LowerArm", UPPER_ARM, [0.338, 0.937, -0.015]),
        Bone::new("Hand", LOWER_ARM, [0.472, 0.803, 0.01]),
        Bone::new("Grip", HAND, [0.497, 0.7, 0.025]),
        Bone::new("UpperLeg", HIPS, [0.1, 0.72, 0.0]),
        Bone::new("LowerLeg", UPPER_LEG, [0.1, 0.41, 0.025]),
        Bone::new("Foot", LOWER_LEG, [0.1, 0.11, 0.0]),
        Bone::new("Toes", FOOT, [0.1, 0.02, 0.11]),
    ],
};

/// Distances down the arm from the shoulder.
pub const ARMPIT: f32 = 0.09;
pub const ELBOW: f32 = 0.21;
pub const WRIST: f32 = 0.4;
/// The height at which the legs part.
pub const CROTCH: f32 = 0.6;

/// The middle of the left arm, at a distance from the shoulder.
pub fn arm_axis(distance: f32) -> Vec3 {
    let [shoulder, elbow, wrist] = [UPPER_ARM, LOWER_ARM, HAND].map(|joint| SKELETON.position(joint));
    if distance < ARMPIT {
        // Sleeves curve in over the shoulder and end inside the chest.
        let inside = shoulder + Vec3::new(-ARMPIT, 0.004, 0.0);
        arc([inside, shoulder, mix(shoulder, elbow, ARMPIT / ELBOW)], 0.5 + 0.5 * distance / ARMPIT)
    } else if distance < ELBOW {
        mix(shoulder, elbow, distance / ELBOW)
    } else {
        mix(elbow, wrist, (distance - ELBOW) / (WRIST - ELBOW))
    }
}

pub fn distance_down_arm(position: Vec3) -> f32 {
    let shoulder = SKELETON.position(UPPER_ARM);
    (position - shoulder).dot((SKELETON.position(HAND) - shoulder).normalize())
}

/// The middle of the left leg, at a height.
pub fn leg_axis(y: f32) -> Vec3 {
    let joints = [FOOT, LOWER_LEG, UPPER_LEG].map(|joint| SKELETON.position(joint));
    linear(&joints.map(|joint| (joint.y, joint)), y).with_y(y)
}

/// At rest. In the left hand's space the fingers point up Y, the palm faces X and the thumb is on +Z.
pub fn model_from_hand() -> Quat {
    frame(SKELETON.offset(HAND), SKELETON.offset(HAND).cross(Vec3::Z))
}

/// A skinned tube down the left arm, with rings of `(distance, radius)`.
pub fn arm_tube(paint: Paint, sides: usize, rings: &[(f32, f32)]) -> Shape {
    Shape::tube(paint, sides, rings, arm_axis, |_| Vec3::Z, 1.0).skinned(arm_weights)
}

pub fn arm_weights(position: Vec3) -> Vec<(Joint, f32)> {
    let handovers = [
        (UPPER_ARM, -0.085, 0.06),
        (LOWER_ARM, ELBOW - 0.06, ELBOW + 0.06),
        (HAND, WRIST - 0.025, WRIST + 0.03),
    ];
    chain(SHOULDER, &handovers, distance_down_arm(position))
}

/// From the neck to the ankles, on either side.
pub fn trunk_weights(position: Vec3) -> Vec<(Joint, f32)> {
    weights_with_split(position, 0.07 * ease(CROTCH - 0.08, CROTCH + 0.04, position.y) + 1e-4)
}

/// Like [`trunk_weights`], for cloth that spans both legs.
pub fn skirt_weights(position: Vec3) -> Vec<(Joint, f32)> {
    weights_with_split(position.with_y(position.y.max(0.52)), 0.1)
}

/// The thighs share the cloth within `split` of the middle.
fn weights_with_split(position: Vec3, split: f32) -> Vec<(Joint, f32)> {
    let Vec3 { x, y, .. } = position;
    let on_legs = ease(0.8, 0.56, y);
    let on_shoulder = 0.7 * ease(0.08, 0.2, x.abs()) * ease(0.96, 1.1, y);
    let spine = chain(HIPS, &[(SPINE, 0.78, 0.92), (CHEST, 0.9, 1.05)], y);
    let leg = chain(UPPER_LEG, &[(LOWER_LEG, 0.49, 0.33), (FOOT, 0.18, 0.08)], y);
    let left = ease(-split, split, x);
    let mut weights: Vec<_> =
        spine.iter().map(|&(joint, weight)| (joint, weight * (1.0 - on_legs - on_shoulder))).collect();
    for (joint, weight) in leg.iter().map(|pair| (pair.0, pair.1 * on_legs)).chain([(SHOULDER, on_shoulder)])
    {
        weights.extend([(joint, weight * left), (SKELETON.opposite(joint), weight * (1.0 - left))]);
    }
    weights
}

/// For the left shoe. Its shaft follows the shin as trousers do.
pub fn shoe_weights(position: Vec3) -> Vec<(Joint, f32)> {
    let on_toes = ease(0.07, 0.15, position.z) * ease(0.15, 0.12, position.y);
    let on_shin = ease(0.08, 0.18, position.y) * (1.0 - on_toes);
    vec![(LOWER_LEG, on_shin), (FOOT, 1.0 - on_shin - on_toes), (TOES, on_toes)]
}
