//! The dog's skeleton.

use crate::kit::skeleton::{Bone, HIPS, Joint, ROOT, Skeleton};

pub const SPINE: Joint = 2;
pub const CHEST: Joint = 3;
pub const NECK: Joint = 4;
pub const HEAD: Joint = 5;
pub const TAIL: Joint = 6;
pub const TAIL_TIP: Joint = 7;
pub const EAR: Joint = 8;
pub const EAR_TIP: Joint = 9;
pub const FRONT_LEG: Joint = 10;
pub const FRONT_SHIN: Joint = 11;
pub const FRONT_PAW: Joint = 12;
pub const HIND_LEG: Joint = 13;
pub const HIND_SHIN: Joint = 14;
pub const HIND_PAW: Joint = 15;

pub static SKELETON: Skeleton = Skeleton {
    middle: &[
        Bone::ROOT,
        Bone::new("Hips", ROOT, [0.0, 0.36, -0.17]),
        Bone::new("Spine", HIPS, [0.0, 0.36, -0.03]),
        Bone::new("Chest", SPINE, [0.0, 0.36, 0.11]),
        Bone::new("Neck", CHEST, [0.0, 0.42, 0.17]),
        Bone::new("Head", NECK, [0.0, 0.53, 0.24]),
        Bone::new("Tail", HIPS, [0.0, 0.42, -0.26]),
        Bone::new("TailTip", TAIL, [0.0, 0.51, -0.35]),
    ],
    left: &[
        Bone::new("Ear", HEAD, [0.115, 0.71, 0.25]),
        Bone::new("EarTip", EAR, [0.185, 0.62, 0.25]),
        Bone::new("FrontLeg", CHEST, [0.088, 0.33, 0.13]),
        Bone::new("FrontShin", FRONT_LEG, [0.088, 0.19, 0.1]),
        Bone::new("FrontPaw", FRONT_SHIN, [0.088, 0.05, 0.13]),
        Bone::new("HindLeg", HIPS, [0.092, 0.33, -0.19]),
        Bone::new("HindShin", HIND_LEG, [0.092, 0.19, -0.155]),
        Bone::new("HindPaw", HIND_SHIN, [0.092, 0.05, -0.2]),
    ],
};
