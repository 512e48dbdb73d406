//! Where a mount's clips take the joint that carries a rider.

use glam::Vec3;

use super::fade::Fade;
use super::playback::playing;
use super::{Blend, ClipId, Playback};
use crate::animation::{PoseRequest, Poser};
use crate::assets::CharacterAsset;

const SAMPLES_PER_SECOND: f32 = 60.0;
const MAX_SAMPLES: usize = 4096;

/// For each kind of mount, the path of the joint that carries a rider, in the model's space: one for each clip, and
/// then the rest pose. A kind without one carries it at its origin.
///
/// Posing a joint takes a microsecond, and looking it up a hundredth of that.
#[derive(Debug, Default)]
pub struct Saddle(Vec<Vec<Vec<Vec3>>>);

impl Saddle {
    pub fn add(&mut self, kind: usize, asset: &CharacterAsset, node: usize) {
        let mut poser = Poser::default();
        let mut at =
            |request: PoseRequest| Vec3::from(asset.model_from_node(&mut poser, &request, node).translation);
        let mut paths: Vec<Vec<Vec3>> = Vec::new();
        for (index, clip) in asset.clips.iter().enumerate() {
            let spans = ((clip.duration * SAMPLES_PER_SECOND).ceil() as usize).clamp(1, MAX_SAMPLES);
            paths.push(
                (0..=spans)
                    .map(|it| at(PoseRequest::of_clip(index, clip.duration * it as f32 / spans as f32)))
                    .collect(),
            );
        }
        paths.push(vec![at(PoseRequest::default()); 2]);
        self.0.resize(self.0.len().max(kind + 1), Vec::new());
        self.0[kind] = paths;
    }

    /// `None` for a kind without a joint.
    pub(super) fn in_model(
        &self,
        kind: u16,
        playback: &Playback,
        blend: Option<&Blend>,
        fade: Option<&Fade>,
    ) -> Option<Vec3> {
        let paths = self.0.get(usize::from(kind)).filter(|paths| !paths.is_empty())?;
        let at = |clip: ClipId, progress: f32| {
            let path = &paths[clip.index().min(paths.len() - 1)];
            let place = progress * (path.len() - 1) as f32;
            let before = (place as usize).min(path.len() - 2);
            path[before].lerp(path[before + 1], place - before as f32)
        };
        let current: Vec3 =
            playing(playback, blend).map(|(clip, weight)| at(clip, playback.progress()) * weight).sum();
        let Some(fade) = fade.filter(|fade| fade.is_active()) else { return Some(current) };
        let outgoing =
            fade.outgoing().iter().map(|old| at(old.playback.clip, old.playback.progress()) * old.weight);
        Some(outgoing.sum::<Vec3>().lerp(current, fade.incoming()))
    }
}
