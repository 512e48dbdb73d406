//! The bones that all humanoids have in common, and the way that a model faces.

use std::collections::BTreeMap;
use std::fmt;

use glam::{Quat, Vec3};

/// The character's own left or right. Facing +Z, its left is +X.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Side {
    Left,
    Right,
}

impl Side {
    pub const BOTH: [Self; 2] = [Self::Left, Self::Right];

    /// The direction of this side, on a character that faces +Z.
    pub fn outward(self) -> Vec3 {
        [Vec3::X, Vec3::NEG_X][self as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Finger {
    Thumb,
    Index,
    Middle,
    Ring,
    Little,
}

impl Finger {
    pub const ALL: [Self; 5] = [Self::Thumb, Self::Index, Self::Middle, Self::Ring, Self::Little];
    pub const JOINTS: u8 = 3;
}

/// It displays as its name in VRM 1.0, such as `leftUpperArm`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Bone {
    Hips,
    Spine,
    Chest,
    UpperChest,
    Neck,
    Head,
    Shoulder(Side),
    UpperArm(Side),
    LowerArm(Side),
    Hand(Side),
    UpperLeg(Side),
    LowerLeg(Side),
    Foot(Side),
    Toes(Side),
    /// The number counts from 0 at the hand.
    Finger(Side, Finger, u8),
}

impl Bone {
    pub const TRUNK: [Self; 6] =
        [Self::Hips, Self::Spine, Self::Chest, Self::UpperChest, Self::Neck, Self::Head];

    pub fn arm(side: Side) -> [Self; 3] {
        [Self::UpperArm(side), Self::LowerArm(side), Self::Hand(side)]
    }

    pub fn leg(side: Side) -> [Self; 3] {
        [Self::UpperLeg(side), Self::LowerLeg(side), Self::Foot(side)]
    }

    /// Those of one side, each after the bone that carries it.
    pub fn of_side(side: Side) -> impl Iterator<Item = Self> {
        let fingers = Finger::ALL
            .into_iter()
            .flat_map(move |finger| (0..Finger::JOINTS).map(move |joint| Self::Finger(side, finger, joint)));
        let arm = [Self::Shoulder(side)].into_iter().chain(Self::arm(side));
        arm.chain(Self::leg(side)).chain([Self::Toes(side)]).chain(fingers)
    }

    pub fn all() -> impl Iterator<Item = Self> {
        Self::TRUNK.into_iter().chain(Side::BOTH.into_iter().flat_map(Self::of_side))
    }

    /// Those without which a rig is no humanoid. Simple rigs have no bones for hands, feet or a head.
    pub fn required() -> impl Iterator<Item = Self> {
        let limbs =
            |side| [Self::UpperArm, Self::LowerArm, Self::UpperLeg, Self::LowerLeg].map(|bone| bone(side));
        [Self::Hips].into_iter().chain(Side::BOTH.into_iter().flat_map(limbs))
    }

    /// The next bone towards the hips, whether or not a rig has it.
    pub fn carrier(self) -> Option<Self> {
        Some(match self {
            Self::Hips => return None,
            Self::Spine | Self::UpperLeg(_) => Self::Hips,
            Self::Chest => Self::Spine,
            Self::UpperChest => Self::Chest,
            Self::Neck | Self::Shoulder(_) => Self::UpperChest,
            Self::Head => Self::Neck,
            Self::UpperArm(side) => Self::Shoulder(side),
            Self::LowerArm(side) => Self::UpperArm(side),
            Self::Hand(side) => Self::LowerArm(side),
            Self::LowerLeg(side) => Self::UpperLeg(side),
            Self::Foot(side) => Self::LowerLeg(side),
            Self::Toes(side) => Self::Foot(side),
            Self::Finger(side, _, 0) => Self::Hand(side),
            Self::Finger(side, finger, joint) => Self::Finger(side, finger, joint - 1),
        })
    }

    /// The same bone of the other side.
    pub fn mirrored(self) -> Self {
        let twins = Self::of_side(Side::Left).zip(Self::of_side(Side::Right));
        twins
            .flat_map(|(left, right)| [(left, right), (right, left)])
            .find(|it| it.0 == self)
            .map_or(self, |it| it.1)
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::all().find(|bone| bone.to_string() == name)
    }
}

impl fmt::Display for Bone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (side, name) = match *self {
            Self::Hips => return f.write_str("hips"),
            Self::Spine => return f.write_str("spine"),
            Self::Chest => return f.write_str("chest"),
            Self::UpperChest => return f.write_str("upperChest"),
            Self::Neck => return f.write_str("neck"),
            Self::Head => return f.write_str("head"),
            Self::Shoulder(side) => (side, "Shoulder".to_owned()),
            Self::UpperArm(side) => (side, "UpperArm".to_owned()),
            Self::LowerArm(side) => (side, "LowerArm".to_owned()),
            Self::Hand(side) => (side, "Hand".to_owned()),
            Self::UpperLeg(side) => (side, "UpperLeg".to_owned()),
            Self::LowerLeg(side) => (side, "LowerLeg".to_owned()),
            Self::Foot(side) => (side, "Foot".to_owned()),
            Self::Toes(side) => (side, "Toes".to_owned()),
            Self::Finger(side, finger, joint) => {
                let joints = match finger {
                    Finger::Thumb => ["Metacarpal", "Proximal", "Distal"],
                    _ => ["Proximal", "Intermediate", "Distal"],
                };
                (side, format!("{finger:?}{}", joints[usize::from(joint)]))
            }
        };
        write!(f, "{}{name}", ["left", "right"][side as usize])
    }
}

/// The node of each humanoid bone that a rig has. No node is two bones.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Humanoid(BTreeMap<Bone, usize>);

impl Humanoid {
    pub fn get(&self, bone: Bone) -> Option<usize> {
        self.0.get(&bone).copied()
    }

    /// Takes `node` from any other bone that had it.
    pub fn set(&mut self, bone: Bone, node: Option<usize>) {
        self.0.retain(|&other, &mut own| other != bone && Some(own) != node);
        self.0.extend(node.map(|node| (bone, node)));
    }

    pub fn bone_of(&self, node: usize) -> Option<Bone> {
        self.iter().find(|entry| entry.1 == node).map(|entry| entry.0)
    }

    pub fn iter(&self) -> impl Iterator<Item = (Bone, usize)> + '_ {
        self.0.iter().map(|(&bone, &node)| (bone, node))
    }

    /// The [required](Bone::required) bones that it lacks.
    pub fn missing(&self) -> Vec<Bone> {
        Bone::required().filter(|bone| !self.0.contains_key(bone)).collect()
    }

    pub fn is_complete(&self) -> bool {
        self.missing().is_empty()
    }
}

impl FromIterator<(Bone, usize)> for Humanoid {
    fn from_iter<I: IntoIterator<Item = (Bone, usize)>>(bones: I) -> Self {
        let mut humanoid = Self::default();
        bones.into_iter().for_each(|(bone, node)| humanoid.set(bone, Some(node)));
        humanoid
    }
}

/// The way that a model faces in its file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub enum Forward {
    /// As in glTF, FBX and VRM 1.0.
    #[default]
    #[serde(rename = "+z", alias = "+Z", alias = "z", alias = "Z")]
    PositiveZ,
    /// Towards +X.
    #[serde(rename = "+x", alias = "+X", alias = "x", alias = "X")]
    PositiveX,
    /// As in VRM 0.x.
    #[serde(rename = "-z", alias = "-Z")]
    NegativeZ,
    /// Towards -X.
    #[serde(rename = "-x", alias = "-X")]
    NegativeX,
}

impl Forward {
    const ALL: [Self; 4] = [Self::PositiveZ, Self::PositiveX, Self::NegativeZ, Self::NegativeX];

    pub(crate) fn nearest(direction: Vec3) -> Self {
        let quarter_turns = (direction.x.atan2(direction.z) / std::f32::consts::FRAC_PI_2).round();
        Self::ALL[(quarter_turns as i32).rem_euclid(4) as usize]
    }

    /// From +Z towards +X.
    pub(crate) fn degrees(self) -> f32 {
        90.0 * self as u8 as f32
    }

    /// The rotation that takes +Z to this direction.
    pub(crate) fn rotation(self) -> Quat {
        let half = std::f32::consts::FRAC_1_SQRT_2;
        let [sin, cos] = [[0.0, 1.0], [half, half], [1.0, 0.0], [-half, half]][self as usize];
        Quat::from_xyzw(0.0, sin, 0.0, cos)
    }
}

impl fmt::Display for Forward {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["+z", "+x", "-z", "-x"][*self as usize])
    }
}
