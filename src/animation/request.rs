//! The kernel's input for one character.

use glam::Vec3;

use crate::limits::LIMBS;

/// Everything that decides one character's pose. A pose never depends on the previous pose.
#[derive(Clone, Debug, Default)]
pub struct PoseRequest {
    /// Weights sum to 1. An empty list gives the rest pose, and so does a clip index that the rig does not
    /// have.
    pub clips: Vec<Sample>,
    /// Applied in order.
    pub layers: Vec<Sample>,
    /// `(channel, weight)`, replacing what the clips and layers give.
    pub morphs: Vec<(usize, f32)>,
    pub look: Goal,
    pub limbs: [Goal; LIMBS.max as usize],
}

/// A clip or layer of a rig, at a time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sample {
    pub index: usize,
    pub seconds: f32,
    pub weight: f32,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Goal {
    pub target_in_model: Vec3,
    /// 0 to 1.
    pub weight: f32,
}

impl PoseRequest {
    pub fn of_clip(index: usize, seconds: f32) -> Self {
        Self { clips: vec![Sample { index, seconds, weight: 1.0 }], ..Self::default() }
    }
}
