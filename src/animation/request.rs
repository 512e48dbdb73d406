//! What the kernel is told of one character.

use glam::Vec3;

use crate::limits::LIMBS;

/// Everything that decides one character's pose. There is no previous pose in it.
#[derive(Clone, Debug, Default)]
pub struct PoseRequest {
    /// Weights sum to 1. None at all, or one that the rig does not have, gives the rest pose.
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
