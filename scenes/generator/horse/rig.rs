//! The horse's skeleton. Its back is one bone, so that the saddle sits firmly.

use crate::kit::skeleton::{Bone, HIPS, Joint, ROOT, Skeleton};

pub const SADDLE: Joint = 2;
pub const NECK: Joint = 3;
pub const HEAD: Joint = 4;
pub const TAIL: Joint = 5;
pub const TAIL_TIP: Joint = 6;
pub const FRONT_LEG: Joint = 7;
pub const FRONT_SHIN: Joint = 8;
pub const FRONT_HOOF: Joint = 9;
pub const HIND_LEG: Joint = 10;
pub const HIND_SHIN: Joint = 11;
pub const HIND_HOOF: Joint = 12;

pub static SKELETON: Skeleton = Skeleton {
    middle: &[
        Bone::ROOT,
        Bone::new("Hips", ROOT, [0.0, 0.92, -0.05]),
        Bone::new("Saddle", HIPS, [0.0, 1.24, -0.05]),
        Bone::new("Neck", HIPS, [0.0, 1.05, 0.42]),
        Bone::new("Head", NECK, [0.0, 1.56, 0.72]),
        Bone::new("Tail", HIPS, [0.0, 1.1, -0.7]),
        Bone::new("TailTip", TAIL, [0.0, 0.92, -0.95]),
    ],
    left: &[
        Bone::new("FrontLeg", HIPS, [0.17, 0.88, 0.38]),
        Bone::new("FrontShin", FRONT_LEG, [0.17, 0.46, 0.41]),
        Bone::new("FrontHoof", FRONT_SHIN, [0.17, 0.12, 0.38]),
        Bone::new("HindLeg", HIPS, [0.18, 0.88, -0.46]),
        Bone::new("HindShin", HIND_LEG, [0.18, 0.46, -0.56]),
        Bone::new("HindHoof", HIND_SHIN, [0.18, 0.12, -0.5]),
    ],
};
