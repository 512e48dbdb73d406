//! A kind of character: what was baked, and what its scene says about how it moves.

use std::sync::Arc;

use glam::Vec2;

use super::gait::Gait;
use super::graph::State;
use super::playback::CYCLE;
use super::{Blend, ClipId, EventId, MorphId, Parameters};
use crate::bake::Character;
use crate::bake::assemble::RootMotion;
use crate::lookup::find;
use crate::scene::{CharacterSpec, Key, Scene, SceneError};

pub struct Kind {
    pub character: Arc<Character>,
    /// The scene's words, for the names of layers, limbs, states and parameters.
    pub spec: CharacterSpec,
    /// Plays when a crowd or a state names no clip.
    pub first_moving_clip: ClipId,
    pub(super) clips: Vec<ClipRules>,
    pub event_names: Vec<String>,
    pub(super) gaits: Vec<Gait>,
    pub(super) states: Vec<State>,
    /// Each layer's clip and speed.
    pub(super) layers: Vec<(ClipId, f32)>,
    pub(super) parameters: Parameters,
}

#[derive(Clone, Debug, Default)]
pub struct ClipRules {
    pub duration: f32,
    /// The inverse of the duration, or 0 for a clip without length.
    pub lengths_a_second: f32,
    /// Each with its progress in fixed point.
    pub events: Vec<(u32, EventId)>,
    /// Metres, as x and z in the character's own frame, and radians, for each length played.
    pub travel: Option<(Vec2, f32)>,
}

static NO_RULES: ClipRules =
    ClipRules { duration: 0.0, lengths_a_second: 0.0, events: Vec::new(), travel: None };

impl Kind {
    /// `root_motions` are those that move the character, with their clips.
    pub fn new(
        scene: &Scene,
        character: Arc<Character>,
        root_motions: &[(usize, RootMotion)],
    ) -> Result<Self, SceneError> {
        let key = Key::new("characters").join(&character.name);
        let spec = &scene.description.characters[&character.name];
        let clips = character.clips.iter().map(|clip| ClipRules {
            duration: clip.duration,
            lengths_a_second: Some(clip.duration.recip()).filter(|rate| rate.is_finite()).unwrap_or(0.0),
            ..ClipRules::default()
        });
        let first_moving = character.clips.iter().position(|clip| clip.moves);
        let mut kind = Self {
            first_moving_clip: first_moving.map_or(ClipId::REST, |clip| ClipId(clip as u16)),
            clips: clips.collect(),
            character,
            spec: spec.clone(),
            event_names: Vec::new(),
            gaits: Vec::new(),
            states: Vec::new(),
            layers: Vec::new(),
            parameters: Parameters::default(),
        };
        for (clip, motion) in root_motions {
            let (velocity, turn) = motion.velocity(1.0);
            kind.clips[*clip].travel = Some((velocity * kind.character.scale, turn));
        }
        kind.parameters.0.iter_mut().zip(spec.parameters.values()).for_each(|(value, start)| *value = *start);
        kind.add_events(scene, &key.join("events"), spec)?;
        for (name, layer) in &spec.layers {
            let clip = kind
                .clip(&layer.clip)
                .map_err(|cause| scene.error(&key.join("layers").join(name).join("clip"), cause))?;
            kind.layers.push((clip, layer.speed));
        }
        for (name, gait) in &spec.gaits {
            kind.gaits.push(Gait::new(scene, &key.join("gaits").join(name), &kind, name, gait)?);
        }
        for (name, state) in &spec.states {
            kind.states.push(State::new(scene, &key.join("states").join(name), &kind, state)?);
        }
        Ok(kind)
    }

    fn add_events(&mut self, scene: &Scene, key: &Key, spec: &CharacterSpec) -> Result<(), SceneError> {
        for (clip_name, events) in &spec.events {
            let clip = self.clip(clip_name).map_err(|cause| scene.error(&key.join(clip_name), cause))?;
            let rules = &mut self.clips[clip.index()];
            for (name, times) in events {
                let key = key.join(clip_name).join(name);
                let known = self.event_names.iter().position(|known| known == name);
                let event = known.unwrap_or(self.event_names.len());
                crate::limits::NAMED_ITEMS
                    .check(event + 1)
                    .map_err(|exceeded| scene.error(&key, exceeded))?;
                self.event_names.extend(known.is_none().then(|| name.clone()));
                for &time in times.iter() {
                    if !(0.0..=rules.duration).contains(&time) {
                        let cause =
                            format!("{time} s is outside `{clip_name}`, which lasts {} s", rules.duration);
                        return Err(scene.error(&key, cause));
                    }
                    let progress = f64::from(time) / f64::from(rules.duration) * CYCLE as f64;
                    rules.events.push((progress as u32, EventId(event as u16)));
                }
            }
        }
        Ok(())
    }

    #[inline]
    pub(super) fn rules(&self, clip: ClipId) -> &ClipRules {
        self.clips.get(clip.index()).unwrap_or(&NO_RULES)
    }

    pub fn clip(&self, name: &str) -> Result<ClipId, String> {
        find("clip", name, self.character.clips.iter().map(|clip| &clip.name))
            .map(|index| ClipId(index as u16))
    }

    pub fn gait(&self, name: &str) -> Result<Blend, String> {
        find("gait", name, self.spec.gaits.keys()).map(|index| Blend::of_gait(index as u16))
    }

    pub fn morph(&self, name: &str) -> Result<MorphId, String> {
        find("morph", name, self.character.morphs.iter().map(|morph| &morph.name)).map(MorphId)
    }
}
