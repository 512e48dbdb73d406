//! One frame of a clip in the making, with forward and inverse kinematics.

use glam::{Mat3, Quat, Vec3};

use super::skeleton::{HIPS, Joint, Skeleton};

/// A limb never straightens past this fraction of its length, because its middle joint would snap straight.
const MAX_EXTENSION: f32 = 0.998;

pub struct Posture {
    pub skeleton: &'static Skeleton,
    /// Each joint's rotation, relative to its parent.
    pub rotations: Vec<Quat>,
    /// The hips' translation from their rest position.
    pub shift: Vec3,
}

impl Posture {
    pub fn rest(skeleton: &'static Skeleton) -> Self {
        Self { skeleton, rotations: vec![Quat::IDENTITY; skeleton.joint_count()], shift: Vec3::ZERO }
    }

    /// In model space.
    pub fn orientation(&self, joint: Joint) -> Quat {
        self.parent_orientation(joint) * self.rotations[joint]
    }

    /// In model space.
    pub fn position(&self, joint: Joint) -> Vec3 {
        let parent = self.skeleton.parent(joint).map_or(Vec3::ZERO, |parent| self.position(parent));
        let shift = if joint == HIPS { self.shift } else { Vec3::ZERO };
        parent + self.parent_orientation(joint) * self.skeleton.offset(joint) + shift
    }

    /// Where a point of the rest pose goes if it follows `joint`.
    pub fn carry(&self, joint: Joint, at_rest: Vec3) -> Vec3 {
        self.position(joint) + self.orientation(joint) * (at_rest - self.skeleton.position(joint))
    }

    /// Sets the model-space orientation of `joint`.
    pub fn orient(&mut self, joint: Joint, orientation: Quat) {
        self.rotations[joint] = (self.parent_orientation(joint).inverse() * orientation).normalize();
    }

    /// Two-bone IK: puts `end` on `target` by rotating its parent and grandparent. The middle joint points
    /// toward `pole`, and bends about the same hinge as at rest.
    pub fn two_bone_ik(&mut self, end: Joint, target: Vec3, pole: Vec3) {
        let upper = end - 2;
        let middle = end - 1;
        let first = self.skeleton.offset(middle);
        let second = self.skeleton.offset(end);
        let a = first.length();
        let b = second.length();
        let (along, distance) = (target - self.position(upper)).normalize_and_length();
        let distance = distance.min((a + b) * MAX_EXTENSION);
        let advance = (a * a - b * b + distance * distance) / (2.0 * distance);
        let outward = pole.reject_from(along).normalize();
        let bend = along * advance + outward * (a * a - advance * advance).max(0.0).sqrt();
        let hinge = outward.cross(along);
        let hinge_at_rest = first.cross(second);
        self.orient(upper, frame(bend, hinge) * frame(first, hinge_at_rest).inverse());
        self.orient(middle, frame(along * distance - bend, hinge) * frame(second, hinge_at_rest).inverse());
    }

    fn parent_orientation(&self, joint: Joint) -> Quat {
        self.skeleton.parent(joint).map_or(Quat::IDENTITY, |parent| self.orientation(parent))
    }
}

/// The rotation that takes Y to `along`, and X as near to `across` as it can.
pub fn frame(along: Vec3, across: Vec3) -> Quat {
    let y = along.normalize();
    let z = across.cross(along).normalize();
    Quat::from_mat3(&Mat3::from_cols(y.cross(z), y, z))
}
