//! Symmetric skeletons whose joints all rest with the model's own axes.

use glam::{Affine3A, Quat, Vec3, vec3};
use throng::internal::model::{self, Model, Node, Skin, Transform};

use super::curve::ease;

/// An index into a skeleton: the middle bones, then the left ones, then the right ones.
pub type Joint = usize;

pub struct Bone {
    pub name: &'static str,
    pub parent: Option<Joint>,
    /// At rest, in model space.
    pub position: Vec3,
}

impl Bone {
    pub const ROOT: Self = Self { name: "Root", parent: None, position: Vec3::ZERO };

    pub const fn new(name: &'static str, parent: Joint, [x, y, z]: [f32; 3]) -> Self {
        Self { name, parent: Some(parent), position: vec3(x, y, z) }
    }
}

pub const ROOT: Joint = 0;
/// The only joint that translates.
pub const HIPS: Joint = 1;

#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Left,
    Right,
}

impl Side {
    pub const BOTH: [Self; 2] = [Self::Left, Self::Right];

    /// The sign of X on this side.
    pub fn sign(self) -> f32 {
        if self == Self::Left { 1.0 } else { -1.0 }
    }

    /// Mirrors a point of the left side onto this side, if that is the right.
    pub fn point(self, left: Vec3) -> Vec3 {
        left.with_x(left.x * self.sign())
    }

    pub fn rotation(self, left: Quat) -> Quat {
        Quat::from_xyzw(left.x, left.y * self.sign(), left.z * self.sign(), left.w)
    }
}

pub struct Skeleton {
    pub middle: &'static [Bone],
    pub left: &'static [Bone],
}

impl Skeleton {
    pub fn joint_count(&self) -> usize {
        self.middle.len() + 2 * self.left.len()
    }

    pub fn opposite(&self, joint: Joint) -> Joint {
        match self.bone(joint).1 {
            None => joint,
            Some(Side::Left) => joint + self.left.len(),
            Some(Side::Right) => joint - self.left.len(),
        }
    }

    /// The twin on `side` of a left joint.
    pub fn on(&self, side: Side, left: Joint) -> Joint {
        if side == Side::Left { left } else { self.opposite(left) }
    }

    pub fn parent(&self, joint: Joint) -> Option<Joint> {
        let (bone, side) = self.bone(joint);
        bone.parent.map(|parent| self.on(side.unwrap_or(Side::Left), parent))
    }

    pub fn position(&self, joint: Joint) -> Vec3 {
        let (bone, side) = self.bone(joint);
        side.unwrap_or(Side::Left).point(bone.position)
    }

    /// The joint's rest offset from its parent.
    pub fn offset(&self, joint: Joint) -> Vec3 {
        self.position(joint) - self.parent(joint).map_or(Vec3::ZERO, |parent| self.position(parent))
    }

    pub fn name(&self, joint: Joint) -> String {
        let (bone, side) = self.bone(joint);
        side.map_or("", |side| if side == Side::Left { "Left" } else { "Right" }).to_owned() + bone.name
    }

    /// A model whose first nodes are the joints, in order, with one skin over them all.
    pub fn model(&self) -> Model {
        let node = |joint| Node {
            name: self.name(joint),
            parent: self.parent(joint),
            rest: Transform { translation: self.offset(joint), ..Default::default() },
            ..Default::default()
        };
        let bind =
            |node| model::Joint { node, joint_from_mesh: Affine3A::from_translation(-self.position(node)) };
        let skin = Skin { name: "Skeleton".into(), joints: (0..self.joint_count()).map(bind).collect() };
        Model { nodes: (0..self.joint_count()).map(node).collect(), skins: vec![skin], ..Default::default() }
    }

    fn bone(&self, joint: Joint) -> (&Bone, Option<Side>) {
        match joint.checked_sub(self.middle.len()) {
            None => (&self.middle[joint], None),
            Some(limb) => (&self.left[limb % self.left.len()], Some(Side::BOTH[limb / self.left.len()])),
        }
    }
}

/// Skin weights at `x` along a chain. For each `(joint, from, to)`, the weight passes from the earlier joints
/// to `joint` as `x` goes from `from` to `to`.
pub fn chain(first: Joint, handovers: &[(Joint, f32, f32)], x: f32) -> Vec<(Joint, f32)> {
    let mut weights = vec![(first, 1.0)];
    for &(joint, from, to) in handovers {
        let share = ease(from, to, x);
        weights.iter_mut().for_each(|pair| pair.1 *= 1.0 - share);
        weights.push((joint, share));
    }
    weights
}
