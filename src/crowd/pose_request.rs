//! Builds the posing kernel's [`PoseRequest`] from a character's components.

use glam::{Affine3A, Vec3};
use hecs::Entity;

use super::playback::{CYCLE, playing};
use super::runs::mask_of;
use super::sanitize::{MAX_COORDINATE, clamp_or_min};
use super::{Characters, ClipId, Kind, Simulation};
use crate::animation::{Goal, PoseRequest, Sample};
use crate::assets::CharacterAsset;
use crate::gather::prefetch_after;
use crate::simd::prefetch_item;

impl Characters<'_> {
    /// A bit for each character of a run whose pose is one clip and no more: no blend, fade, layer, look-at or IK.
    #[inline(always)]
    pub fn playing_one_clip(&self, rows: std::ops::Range<usize>) -> u64 {
        // The columns' lengths come first, since they need no character's memory.
        if !self.layers.is_empty() || !self.looks.is_empty() || !self.reaches.is_empty() {
            return 0;
        }
        prefetch_after(self.blends, rows.start, rows.len());
        let blending =
            self.blends.get(rows.clone()).map_or(0, |blends| mask_of(blends, |blend| blend.len() > 1));
        !(blending | self.fades.get(rows).map_or(0, |fades| mask_of(fades, super::fade::Fade::is_active)))
    }

    /// Asks for the memory that [`Self::write_request`] will read.
    #[inline]
    pub fn prefetch_request(&self, row: usize) {
        prefetch_item(self.playbacks, row);
        prefetch_item(self.blends, row);
        prefetch_item(self.fades, row);
        prefetch_item(self.layers, row);
        prefetch_item(self.morphs, row);
        if !self.looks.is_empty() || !self.reaches.is_empty() {
            prefetch_item(self.transforms, row);
            prefetch_item(self.looks, row);
            prefetch_item(self.reaches, row);
        }
    }

    /// Overwrites `request` for the character in `row`, reusing the request's allocations.
    #[inline]
    pub fn write_request(&self, row: usize, asset: &CharacterAsset, request: &mut PoseRequest) {
        let playback = &self.playbacks[row];
        request.clips.clear();
        let mut add = |clip: ClipId, progress: f32, weight: f32| {
            if let Some(info) = asset.clips.get(clip.index()) {
                request.clips.push(Sample { index: clip.index(), seconds: progress * info.duration, weight });
            }
        };
        if self.blends.is_empty() && self.fades.is_empty() {
            add(playback.clip, playback.progress(), 1.0);
        } else {
            let fade = self.fades.get(row).filter(|fade| !fade.outgoing().is_empty());
            let incoming = fade.map_or(1.0, |fade| fade.incoming());
            for old in fade.map_or(&[][..], |fade| fade.outgoing()) {
                add(old.playback.clip, old.playback.progress(), old.weight * (1.0 - incoming));
            }
            for (clip, weight) in playing(playback, self.blends.get(row)) {
                add(clip, playback.progress(), weight * incoming);
            }
            // Any remaining weight goes to the rest pose, which is requested by an out-of-range clip index.
            let rest_weight = 1.0 - request.clips.iter().map(|sample| sample.weight).sum::<f32>();
            if rest_weight > 1e-4 {
                request.clips.push(Sample { index: asset.clips.len(), seconds: 0.0, weight: rest_weight });
            }
        }

        request.layers.clear();
        if let Some(layers) = self.layers.get(row) {
            for (index, (layer, &clip)) in layers.0.iter().zip(&asset.layer_clips).enumerate() {
                if layer.weight > 0.0 {
                    let seconds = layer.phase as f32 / CYCLE as f32 * asset.clips[clip].duration;
                    request.layers.push(Sample { index, seconds, weight: layer.weight });
                }
            }
        }

        request.morphs.clear();
        for (morph, weight) in self.morphs.get(row).map_or(&[][..], |overrides| &overrides.weights) {
            if let Some(morph) = asset.morphs.get(morph.0) {
                morph.add_channel_weights(*weight, &mut request.morphs);
            }
        }

        request.look = Goal::default();
        request.limbs = Default::default();
        if !self.looks.is_empty() || !self.reaches.is_empty() {
            self.write_goals(row, asset, request);
        }
    }

    fn write_goals(&self, row: usize, asset: &CharacterAsset, request: &mut PoseRequest) {
        let transform = &self.transforms[row];
        let goal = |target_in_character: Vec3, weight: f32| {
            let target_in_model =
                target_in_character / (transform.scale * asset.scale) - Vec3::Y * asset.lift;
            let is_in_range = target_in_model.abs().cmplt(Vec3::splat(MAX_COORDINATE * 1e3)).all();
            if is_in_range {
                Goal { target_in_model, weight: clamp_or_min(weight, 0.0, 1.0) }
            } else {
                Goal::default()
            }
        };
        let character_from_world =
            |point: Vec3| transform.world_from_character().transpose() * (point - transform.position);
        if let Some(look) = self.looks.get(row) {
            request.look = goal(character_from_world(look.target), look.weight);
        }
        for (out, limb) in
            request.limbs.iter_mut().zip(self.reaches.get(row).into_iter().flat_map(|reach| &reach.0))
        {
            *out = goal(
                if limb.carried { limb.target * transform.scale } else { character_from_world(limb.target) },
                limb.weight,
            );
        }
    }
}

/// One character's current pose request and transform, independent of any view.
pub struct Snapshot<'a> {
    pub kind: &'a Kind,
    pub request: PoseRequest,
    pub world_from_model: Affine3A,
}

impl Simulation {
    /// `None` if `entity` is not a character.
    pub fn snapshot(&self, entity: Entity) -> Option<Snapshot<'_>> {
        Characters::with_entity(&self.world, entity, |character| {
            let kind = &self.kinds[usize::from(character.members[0].kind)];
            let mut request = PoseRequest::default();
            character.write_request(0, &kind.asset, &mut request);
            Snapshot {
                kind,
                request,
                world_from_model: character.transforms[0].world_from_model(&kind.asset),
            }
        })
    }
}
