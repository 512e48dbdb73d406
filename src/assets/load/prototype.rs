//! What kinds with the same files and baking settings have in common, and what each of them adds.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use super::files::Note;
use super::{input, wardrobe};
use crate::assets::CharacterAsset;
use crate::assets::assemble::Feet;
use crate::digest::Digest;
use crate::model::Model;
use crate::scene::{CharacterSpec, Key, LayerSpec, PartSpec, RootMotionSpec, Scene, SceneError};

/// One bake.
pub struct Prototype {
    /// With the default lift, and all the root motion that was taken out. The other keys that [`bake_key`]
    /// leaves out are those of the kind that was baked.
    asset: CharacterAsset,
    model_height: Option<f32>,
    pub(super) notes: Vec<Note>,
    /// By clip, as far as some kind's gaits have needed them.
    ground_speeds: Mutex<HashMap<usize, f32>>,
}

/// Kinds of `scene` with equal keys have the same prototype, while their files do not change.
///
/// It leaves out only what baking is known not to read, so a new key of the scene counts unless it is named here.
pub fn bake_key(scene: &Scene, index: usize, simplify: bool) -> Digest {
    let spec = &scene.description.characters[index];
    let parts = || spec.slots.values().flat_map(|options| options.iter());
    // The error of an authored LOD is in metres, so the scale decides where it is used.
    let has_authored_lods = !spec.lods.is_empty() || parts().any(|part| !part.lods.is_empty());
    let slots = spec.slots.iter().map(|(name, options)| {
        (name, Vec::from_iter(options.iter().map(|part| PartSpec { weight: 1.0, ..PartSpec::clone(part) })))
    });
    let layers = spec.layers.values().map(|layer| LayerSpec { weight: 1.0, speed: 1.0, ..layer.clone() });
    let rest = CharacterSpec {
        scale: spec.scale.filter(|_| has_authored_lods),
        height: spec.height.filter(|_| has_authored_lods),
        like: None,
        lift: None,
        senses: Default::default(),
        signals: Default::default(),
        gaits: Default::default(),
        states: Default::default(),
        parameters: Default::default(),
        events: Default::default(),
        // These count only in part.
        slots: Default::default(),
        layers: Default::default(),
        tints: Default::default(),
        root_motion: Default::default(),
        ..spec.clone()
    };
    Digest::of_value(&(
        (scene.resolve(""), rest, Vec::from_iter(slots), Vec::from_iter(layers)),
        (Vec::from_iter(spec.tints.keys()), Vec::from_iter(spec.root_motion.keys())),
        (
            input::held_morphs(scene, index),
            input::builds_to_keep(scene, index),
            wardrobe::outfit_lists(scene, index),
        ),
        (scene.description.render.atlas, scene.is_bare_model, simplify),
    ))
}

impl Prototype {
    pub(super) fn new(asset: CharacterAsset, model_height: Option<f32>, notes: Vec<Note>) -> Self {
        Self { asset, model_height, notes, ground_speeds: Mutex::default() }
    }

    /// The clips whose ground speeds the gaits of `spec` need, and that have not been measured.
    pub(super) fn unmeasured_clips(&self, spec: &CharacterSpec) -> Vec<usize> {
        let clips = self.asset.clips.iter().enumerate();
        let unmeasured =
            clips.filter(|(clip, info)| lacks_speed(spec, &info.name) && self.ground_speed(*clip).is_none());
        unmeasured.map(|(clip, _)| clip).collect()
    }

    /// `model` must be the one that was baked.
    pub(super) fn measure_ground_speeds(&self, model: &Model, clips: &[usize]) {
        let feet = Feet::new(model);
        let speeds = Vec::from_iter(clips.iter().map(|&clip| (clip, feet.ground_speed(&model.clips[clip]))));
        self.ground_speeds.lock().unwrap_or_else(PoisonError::into_inner).extend(speeds);
    }

    fn ground_speed(&self, clip: usize) -> Option<f32> {
        self.ground_speeds.lock().unwrap_or_else(PoisonError::into_inner).get(&clip).copied()
    }

    /// The asset of the scene's character `index`.
    pub(super) fn asset_for(&self, scene: &Scene, index: usize) -> Result<CharacterAsset, SceneError> {
        let (name, spec) = scene.description.characters.get_index(index).expect("a character of the scene");
        let mut asset = self.asset.clone();
        asset.name.clone_from(name);
        asset.scale = input::scale(scene, &Key::new("characters").join(name), spec, self.model_height)?;
        asset.lift = spec.lift.map_or(asset.lift, |metres| metres / asset.scale);
        asset.eye_height = (asset.eyes_in_model + asset.lift) * asset.scale;
        asset.tints = input::tints(spec);
        for (slot, options) in asset.wardrobe.slots.iter_mut().zip(spec.slots.values()) {
            slot.options
                .iter_mut()
                .zip(options.iter())
                .for_each(|(option, part)| option.weight = part.weight);
        }
        for (clip, info) in asset.clips.iter_mut().enumerate() {
            info.root_motion.take_if(|_| spec.root_motion.get(&info.name) != Some(&RootMotionSpec::Extract));
            info.ground_speed = self.ground_speed(clip).filter(|_| lacks_speed(spec, &info.name));
        }
        Ok(asset)
    }
}

/// Whether a gait of `spec` plays `clip` without giving its ground speed.
fn lacks_speed(spec: &CharacterSpec, clip: &str) -> bool {
    spec.gaits.values().any(|gait| gait.speeds().contains(&(clip, None)))
}
