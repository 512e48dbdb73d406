//! A kind of character: its baked asset, and the animation graph that the scene defines for it.

use std::sync::Arc;

use super::Venue;
use super::components::{MorphId, Parameters};
use super::graph::{Clips, Effects, Gait, GraphNames, State};
use super::notice::{Sense, Signal};
use super::playback::{Blend, ClipId};
use crate::assets::CharacterAsset;
use crate::lookup::find;
use crate::scene::{CharacterSpec, Key, Scene, SceneError};

pub struct Kind {
    pub asset: Arc<CharacterAsset>,
    /// The scene's definition, kept for the names of layers, limbs, states and parameters.
    pub spec: CharacterSpec,
    pub clips: Clips,
    pub(super) gaits: Vec<Gait>,
    pub(super) states: Vec<State>,
    /// Each layer's clip and speed.
    pub(super) layers: Vec<(ClipId, f32)>,
    pub(super) parameters: Parameters,
    pub(super) senses: Vec<Sense>,
    /// By event.
    pub(super) signals: Vec<Option<Signal>>,
    /// Whether some state has an effect of any kind, a radius, or looks at or reaches for the target.
    pub(super) has_effects: bool,
    pub(super) changes_radius: bool,
    pub(super) attends: bool,
}

impl Kind {
    pub fn new(scene: &Scene, asset: Arc<CharacterAsset>, venue: &Venue) -> Result<Self, SceneError> {
        let key = |table| Key::new("characters").join(&asset.name).join(table);
        let spec = &scene.description.characters[&asset.name];
        let mut clips = Clips::new(&asset);
        clips.add_events(scene, &key("events"), spec)?;

        let layers = asset.layer_clips.iter().zip(spec.layers.values());
        let layers = layers.map(|(&clip, layer)| (ClipId(clip as u16), layer.speed)).collect();
        let gaits = spec
            .gaits
            .iter()
            .map(|(name, gait)| Gait::new(scene, &key("gaits").join(name), &asset, &clips, name, gait));
        let gaits: Vec<Gait> = gaits.collect::<Result<_, _>>()?;
        let graph_names = GraphNames { spec, clips: &clips, gaits: &gaits };
        let states = spec
            .states
            .iter()
            .map(|(name, state)| State::new(scene, &key("states").join(name), graph_names, venue, state));
        let states: Vec<State> = states.collect::<Result<_, _>>()?;

        let mut parameters = Parameters::default();
        parameters.0.iter_mut().zip(spec.parameters.values()).for_each(|(value, start)| *value = *start);
        let senses =
            spec.senses.iter().map(|(name, sense)| Sense::new(scene, &key("senses").join(name), sense));
        let mut signals = vec![None; clips.event_names.len()];
        for (event, signal) in &spec.signals {
            let key = key("signals").join(event);
            let event =
                find("event", event, clips.event_names.iter()).map_err(|cause| scene.error(&key, cause))?;
            signals[event] = Some(Signal::new(scene, &key, spec, signal)?);
        }
        let effects = || states.iter().map(|state| &state.effects);
        Ok(Self {
            senses: senses.collect::<Result<_, _>>()?,
            signals,
            has_effects: effects().any(Effects::does_anything),
            changes_radius: effects().any(|effects| effects.radius.is_some()),
            attends: effects().any(Effects::attends),
            spec: spec.clone(),
            asset,
            clips,
            gaits,
            states,
            layers,
            parameters,
        })
    }

    pub(super) fn graph_names(&self) -> GraphNames<'_> {
        GraphNames { spec: &self.spec, clips: &self.clips, gaits: &self.gaits }
    }

    pub fn gait(&self, name: &str) -> Result<Blend, String> {
        find("gait", name, self.spec.gaits.keys()).map(|index| Blend::of_gait(index as u16))
    }

    pub fn morph(&self, name: &str) -> Result<MorphId, String> {
        find("morph", name, self.asset.morphs.iter().map(|morph| &morph.name)).map(MorphId)
    }
}
