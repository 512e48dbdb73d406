//! The controls that the citizen's clips are written in.

use std::ops::{Add, Mul};

use glam::{Quat, Vec3};

use super::rig::{
    CHEST, FOOT, GRIP, HAND, HEAD, LOWER_ARM, NECK, SHOULDER, SKELETON, SPINE, TOES, UPPER_ARM,
    model_from_hand,
};
use crate::kit::curve::{ease, euler_rotation};
use crate::kit::posture::{Posture, frame};
use crate::kit::skeleton::{HIPS, Side};
use crate::kit::stride::Footfall;

/// The angles of an arm, from hanging straight down with the palm to the thigh.
#[derive(Clone, Copy)]
pub struct Arm {
    /// The arm's forward swing.
    pub swing: f32,
    /// The arm's lift out to the side and upward.
    pub spread: f32,
    /// The upper arm's twist, which turns the bent forearm outward.
    pub twist: f32,
    pub elbow: f32,
    /// The hand's roll, which turns the palm up.
    pub palm: f32,
    /// The hand's bend toward the thumb.
    pub wrist: f32,
}

impl Arm {
    pub const RELAXED: Self =
        Self { swing: -4.0, spread: 19.0, twist: 0.0, elbow: 22.0, palm: -8.0, wrist: 4.0 };
    /// The right arm is a little more bent, which keeps a prop clear of the leg.
    pub const CARRYING: Self =
        Self { swing: -7.0, spread: 21.0, twist: 10.0, elbow: 50.0, palm: 4.0, wrist: 12.0 };

    pub fn at_ease(side: Side) -> Self {
        if side == Side::Left { Self::RELAXED } else { Self::CARRYING }
    }

    fn zip(self, other: Self, join: impl Fn(f32, f32) -> f32) -> Self {
        Self {
            swing: join(self.swing, other.swing),
            spread: join(self.spread, other.spread),
            twist: join(self.twist, other.twist),
            elbow: join(self.elbow, other.elbow),
            palm: join(self.palm, other.palm),
            wrist: join(self.wrist, other.wrist),
        }
    }
}

impl Add for Arm {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.zip(other, f32::add)
    }
}

impl Mul<f32> for Arm {
    type Output = Self;

    fn mul(self, scale: f32) -> Self {
        self.zip(self, |angle, _| angle * scale)
    }
}

/// A posture with its trunk set. `hips`, `chest` and `head` are orientations in model space.
pub fn trunk(shift: Vec3, hips: Quat, chest: Quat, head: Quat) -> Posture {
    let mut posture = Posture { shift, ..Posture::rest(&SKELETON) };
    posture.orient(HIPS, hips);
    posture.orient(SPINE, hips.slerp(chest, 0.5));
    posture.orient(CHEST, chest);
    posture.orient(NECK, chest.slerp(head, 0.4));
    posture.orient(HEAD, head);
    posture
}

pub fn set_arm(posture: &mut Posture, side: Side, arm: Arm) {
    let upper = SKELETON.offset(LOWER_ARM);
    let lower = SKELETON.offset(HAND);
    let hinge = upper.cross(lower).normalize();
    let hanging = frame(Vec3::NEG_Y, Vec3::NEG_X) * frame(upper, hinge).inverse();
    let shoulder = euler_rotation(0.0, -0.08 * arm.swing, 24.0 * ease(30.0, 150.0, arm.spread) - 2.0);
    let raised = euler_rotation(-arm.swing, 0.0, arm.spread) * euler_rotation(0.0, arm.twist, 0.0) * hanging;
    let elbow = Quat::from_axis_angle(hinge, arm.elbow.to_radians() - upper.angle_between(lower));
    let hand = model_from_hand() * euler_rotation(arm.wrist, -arm.palm, 0.0) * model_from_hand().inverse();
    for (joint, rotation) in
        [(SHOULDER, shoulder), (UPPER_ARM, shoulder.inverse() * raised), (LOWER_ARM, elbow), (HAND, hand)]
    {
        posture.rotations[SKELETON.on(side, joint)] = side.rotation(rotation);
    }
    level_grip(posture, side);
}

/// Keeps a cup upright and a bag hanging, whatever the arm does.
pub fn level_grip(posture: &mut Posture, side: Side) {
    posture.orient(SKELETON.on(side, GRIP), Quat::IDENTITY);
}

/// Places a foot, turned out by `splay`. The footfall is given for the left foot, and mirrored for the right.
pub fn set_foot(posture: &mut Posture, side: Side, footfall: &Footfall, splay: f32) {
    let ankle = side.point(SKELETON.position(FOOT) + footfall.offset);
    let pitched = |pitch| euler_rotation(pitch, splay * side.sign(), 0.0);
    posture.two_bone_ik(SKELETON.on(side, FOOT), ankle, pitched(0.0) * Vec3::Z);
    posture.orient(SKELETON.on(side, FOOT), pitched(footfall.pitch));
    posture.orient(SKELETON.on(side, TOES), pitched(footfall.toe_pitch));
}
