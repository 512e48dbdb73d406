//! What a frame holds in place of instances and draw lists, when the GPU is to decide those.

use bytemuck::Zeroable;

use super::lod::{HYSTERESIS, LodSelector, shadow_lod};
use super::room::Room;
use super::roster::Roster;
use super::rules::Rules;
use super::visibility::Visibility;
use super::{Settings, View};
use crate::assets::CharacterAsset;

pub struct GpuCulling {
    pub roster: Roster,
    pub room: Room,
    pub rules: Rules,
    settings: Settings,
    /// The largest scale of any character.
    max_scale: f32,
}

impl GpuCulling {
    pub fn new(roster: Roster, room: Room, view: &View, settings: &Settings, max_scale: f32) -> Self {
        let mut rules = Rules {
            eye: view.eye,
            hysteresis: HYSTERESIS,
            culls: settings.shortcuts.cull.into(),
            uses_lods: settings.uses_lods().into(),
            ..Rules::zeroed()
        };
        Visibility::new(view).describe(&mut rules);
        LodSelector::new(view, settings).describe(&mut rules);
        Self { roster, room, rules, settings: settings.clone(), max_scale }
    }

    /// The LOD that casts the shadows of characters at `main_lod`, in a map whose texels are `texel` metres wide.
    pub fn shadow_lod(&self, asset: &CharacterAsset, main_lod: usize, texel: f32) -> usize {
        shadow_lod(asset, main_lod, texel, self.max_scale, &self.settings)
    }
}
