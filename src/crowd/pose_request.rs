//! From a character's components to what the kernel needs to pose it.

use glam::{Affine3A, Vec3};
use hecs::Entity;

use super::bounded::{FARTHEST, bounded};
use super::chunks::Chunk;
use super::playback::{CYCLE, playing};
use super::{ClipId, Kind, Simulation};
use crate::animation::{Goal, PoseRequest, Sample};

impl Chunk<'_> {
    /// Rewrites `request`, keeping its memory.
    #[inline]
    pub fn write_request(&self, row: usize, kind: &Kind, request: &mut PoseRequest) {
        let playback = &self.playbacks[row];
        request.clips.clear();
        let mut add = |clip: ClipId, progress: f32, weight: f32| {
            if let Some(rules) = kind.clips.rules.get(clip.index()) {
                request.clips.push(Sample {
                    index: clip.index(),
                    seconds: progress * rules.duration,
                    weight,
                });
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
            // What is left belongs to the rest pose, which plays in place of a clip that does not exist.
            let rest = 1.0 - request.clips.iter().map(|sample| sample.weight).sum::<f32>();
            if rest > 1e-4 {
                request.clips.push(Sample { index: kind.clips.rules.len(), seconds: 0.0, weight: rest });
            }
        }

        request.layers.clear();
        if let Some(layers) = self.layers.get(row) {
            for (index, (layer, &(clip, _))) in
                layers.0.iter().zip(&kind.layers).enumerate().filter(|entry| entry.1.0.weight > 0.0)
            {
                let seconds = layer.phase as f32 / CYCLE as f32 * kind.clips.of(clip).duration;
                request.layers.push(Sample { index, seconds, weight: layer.weight });
            }
        }

        request.morphs.clear();
        for (morph, weight) in self.morphs.get(row).map_or(&[][..], |held| &held.weights) {
            if let Some(morph) = kind.character.morphs.get(morph.0) {
                morph.add_channel_weights(*weight, &mut request.morphs);
            }
        }

        (request.look, request.limbs) = Default::default();
        if !self.looks.is_empty() || !self.reaches.is_empty() {
            self.write_goals(row, kind, request);
        }
    }

    fn write_goals(&self, row: usize, kind: &Kind, request: &mut PoseRequest) {
        let (transform, character) = (&self.transforms[row], &kind.character);
        let goal = |own: Vec3, weight: f32| {
            let target_in_model = own / (transform.scale * character.scale) - Vec3::Y * character.lift;
            let is_somewhere = target_in_model.abs().cmplt(Vec3::splat(FARTHEST * 1e3)).all();
            if is_somewhere {
                Goal { target_in_model, weight: bounded(weight, 0.0, 1.0) }
            } else {
                Goal::default()
            }
        };
        let own_from_world =
            |point: Vec3| transform.world_from_own().transpose() * (point - transform.position);
        if let Some(look) = self.looks.get(row) {
            request.look = goal(own_from_world(look.target), look.weight);
        }
        for (out, limb) in
            request.limbs.iter_mut().zip(self.reaches.get(row).into_iter().flat_map(|reach| &reach.0))
        {
            *out = goal(
                if limb.carried { limb.target * transform.scale } else { own_from_world(limb.target) },
                limb.weight,
            );
        }
    }
}

impl Simulation {
    /// What poses `entity` as it is now, whatever the camera sees: its kind, its request and `world_from_model`.
    pub fn request(&self, entity: Entity) -> Option<(&Kind, PoseRequest, Affine3A)> {
        Chunk::of_entity(&self.world, entity, |chunk| {
            let (kind, mut request) =
                (&self.kinds[usize::from(chunk.members[0].kind)], PoseRequest::default());
            chunk.write_request(0, kind, &mut request);
            (kind, request, chunk.transforms[0].world_from_model(&kind.character))
        })
    }
}
