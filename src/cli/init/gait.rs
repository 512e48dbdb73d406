//! The clips with which a character stands, walks and runs.

use crate::assets::assemble::{Feet, extract_root_motion};
use crate::assets::{CharacterAsset, ClipRole};
use crate::model::Model;

#[derive(Default)]
pub struct Locomotion {
    /// Slowest first.
    pub clips: Vec<String>,
    /// Those of `clips` that have root motion.
    pub travelling: Vec<String>,
    /// In metres a second, if the clips make a gait: each is faster than the one before.
    pub walking_speed: Option<f32>,
}

impl Locomotion {
    /// `asset` was baked from `model`, whose clips lose their root motion.
    pub fn find(asset: &CharacterAsset, model: &mut Model) -> Self {
        let moving = || asset.clips.iter().enumerate().filter(|(_, clip)| clip.moves);
        let feet = Feet::new(model);
        let mut found = Self::default();
        let mut speeds = Vec::new();
        for role in ClipRole::GAIT {
            let Some(clip) = role.find(moving().map(|(index, clip)| (index, clip.name.as_str()))) else {
                continue;
            };
            let name = &asset.clips[clip].name;
            found.clips.push(name.clone());
            found.travelling.extend(extract_root_motion(model, clip).map(|_| name.clone()));
            speeds.push((role, feet.ground_speed(&model.clips[clip]).max(0.0) * asset.scale));
        }
        let is_gait = speeds.iter().all(|&(role, speed)| role == ClipRole::Idle || speed > 0.0)
            && speeds.is_sorted_by(|slower, faster| slower.1 < faster.1);
        found.walking_speed =
            speeds.iter().find(|(role, _)| is_gait && *role != ClipRole::Idle).map(|clip| clip.1);
        found
    }
}
