//! A kind of character: its baked asset, and the animation graph that the scene defines for it.

use std::sync::Arc;

use super::components::{MorphId, Parameters};
use super::graph::{Clips, Gait, GraphNames, State};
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
}

impl Kind {
    pub fn new(scene: &Scene, asset: Arc<CharacterAsset>) -> Result<Self, SceneError> {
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
            .map(|(name, state)| State::new(scene, &key("states").join(name), graph_names, state));
        let states = states.collect::<Result<_, _>>()?;

        let mut parameters = Parameters::default();
        parameters.0.iter_mut().zip(spec.parameters.values()).for_each(|(value, start)| *value = *start);
        Ok(Self { asset, spec: spec.clone(), clips, gaits, states, layers, parameters })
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
