//! Loads a scene's characters. The files of each are assembled into one model, which is then baked, unless
//! another kind or an earlier load has baked the same.

mod clips;
mod files;
mod input;
mod prototype;
mod rig;
mod surfaces;
#[cfg(test)]
mod tests;
mod wardrobe;
mod world;

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use self::files::{Files, Note};
use self::input::Assembled;
pub use self::prototype::Prototype;
pub use self::world::LoadedWorld;
use super::atlas::{self, Textures};
use super::{Cache, CharacterAsset, ClipRole, bake};
use crate::digest::Digest;
use crate::memory;
use crate::model::Model;
use crate::progress::Progress;
use crate::scene::{CrowdSpec, Key, Scene, SceneError};

/// A bounding radius of more than this many times the character's size comes from a clip that travels.
const MAX_RADIUS_PER_SIZE: f32 = 4.0;

#[derive(Clone, Default)]
pub struct LoadSettings {
    pub progress: Progress,
    /// Whether to make coarser LODs.
    pub simplify: bool,
    /// Whether to return the assembled models too. Only inspecting and exporting need them.
    pub keep_models: bool,
}

pub struct Loaded {
    /// One for each of the scene's characters.
    pub assets: Vec<Arc<CharacterAsset>>,
    /// The bake behind each asset. A later load finds it in the cache for as long as it is held.
    pub prototypes: Vec<Arc<Prototype>>,
    /// The model that each asset was baked from, or none without [`LoadSettings::keep_models`].
    pub models: Vec<Model>,
    pub world: Option<Arc<LoadedWorld>>,
    /// Every file that was read, the scene first.
    pub files: Vec<PathBuf>,
    pub warnings: Vec<String>,
}

/// The result is the same whatever `cache` holds.
pub fn load(scene: &Scene, settings: LoadSettings, cache: &Cache) -> Result<Loaded, SceneError> {
    let keys = bake_keys(scene, settings.simplify);
    let mut last_readers = HashMap::new();
    let mut seen_keys = HashSet::new();
    for (index, spec) in scene.description.characters.values().enumerate() {
        if seen_keys.insert(keys[index]) || settings.keep_models {
            last_readers.extend(files::named_by(scene, spec).into_iter().map(|path| (path, index)));
        }
    }

    let keep_models = settings.keep_models;
    let mut loader = Loader { files: Files::new(scene), cache, settings, preview: Textures::default() };
    let mut assets = Vec::new();
    let mut prototypes = Vec::new();
    let mut models = Vec::new();
    loader.files.needed_later = last_readers.keys().cloned().collect();
    for (index, &key) in keys.iter().enumerate() {
        loader.files.needed_later.retain(|path| last_readers[path] > index);
        let (prototype, model) = loader.prototype(index, key)?;
        assets.push(prototype.asset_for(scene, index)?);
        prototypes.push(prototype);
        models.extend(model.filter(|_| keep_models));
    }
    let world = world::load(&mut loader.files, cache, &loader.settings.progress)?;
    drop(loader);

    share_pages(&mut assets, cache);
    check_palettes_fit(scene, &assets)?;
    let (files, mut warnings) = read_notes(scene, &prototypes, world.as_deref());
    warnings.extend(assets.iter().flat_map(standing_walks));
    Ok(Loaded {
        assets: assets.into_iter().map(Arc::new).collect(),
        prototypes,
        models,
        world,
        files,
        warnings,
    })
}

/// One for each character. Loads with equal keys bake the same, while their files do not change.
pub fn bake_keys(scene: &Scene, simplify: bool) -> Vec<Digest> {
    (0..scene.description.characters.len()).map(|index| prototype::bake_key(scene, index, simplify)).collect()
}

struct Loader<'a> {
    files: Files<'a>,
    cache: &'a Cache,
    settings: LoadSettings,
    /// Of the last bake.
    preview: Textures,
}

impl Loader<'_> {
    /// The prototype of character `index`, with the ground speeds that it needs, and its model if that was read.
    fn prototype(
        &mut self,
        index: usize,
        key: Digest,
    ) -> Result<(Arc<Prototype>, Option<Model>), SceneError> {
        let cached = self.cache.prototypes.get(key).filter(|found| self.files.are_unchanged(&found.notes));
        let (prototype, mut model) = match cached {
            Some(prototype) => (prototype, None),
            None => self.bake(index).map(|(prototype, model)| (Arc::new(prototype), Some(model)))?,
        };
        self.cache.prototypes.insert(key, &prototype);

        let unmeasured = prototype.unmeasured_clips(&self.files.scene.description.characters[index]);
        if model.is_none() && (self.settings.keep_models || !unmeasured.is_empty()) {
            let mut input = self.assemble(index)?.input;
            input.add_default_material();
            input.model.repairs.clear();
            model = Some(input.model);
            // A file may have been saved since it was checked, and then this model is not the prototype's.
            if !self.files.are_unchanged(&prototype.notes) {
                return self.prototype(index, key);
            }
        }
        if let Some(model) = model.as_ref().filter(|_| !unmeasured.is_empty()) {
            prototype.measure_ground_speeds(model, &unmeasured);
        }
        Ok((prototype, model))
    }

    fn assemble(&mut self, index: usize) -> Result<Assembled, SceneError> {
        self.files.notes.clear();
        let assembled = input::assemble(&mut self.files, index);
        self.files.release_models();
        assembled
    }

    fn bake(&mut self, index: usize) -> Result<(Prototype, Model), SceneError> {
        let Assembled { mut input, model_height, root_motions, default_clip } = self.assemble(index)?;
        input.simplify = self.settings.simplify;
        let key = Key::new("characters").join(&input.name).join("model");
        let (mut asset, mut model) = bake(input, &mut self.preview)
            .map_err(|error| self.files.scene.error(&key, &error).with_kind(error.kind()))?;
        self.cache.share(&mut asset);
        asset.default_clip = default_clip.or(asset.default_clip);
        for (clip, motion) in root_motions {
            asset.clips[clip].root_motion = Some(motion);
        }

        model.repairs.drain(..).for_each(|repair| self.files.warn(repair));
        let radius_per_size = asset.bounds.radius / asset.bounds.size();
        if radius_per_size > MAX_RADIUS_PER_SIZE {
            self.files.warn(format!(
                "its clips can take it {radius_per_size:.0} times its size from its place, so culling and \
                 levels of detail save little; `root_motion` takes the travel out of a clip"
            ));
        }
        Ok((Prototype::new(asset, model_height, std::mem::take(&mut self.files.notes)), model))
    }
}

fn crowds_of(scene: &Scene, character: usize) -> impl Iterator<Item = &CrowdSpec> {
    let crowds = scene.description.crowds.iter().enumerate();
    crowds.filter(move |&(index, _)| scene.character_of(index) == character).map(|(_, crowd)| crowd)
}

/// Moves kinds that have only some of their images in common onto the same pages.
fn share_pages(assets: &mut [CharacterAsset], cache: &Cache) {
    let mut joined = atlas::join_pages(assets.iter().map(|asset| &*asset.textures), atlas::PAGE_SIDE);
    joined.values_mut().for_each(|page| cache.pages.share(page.key, page));
    for asset in assets {
        if asset.textures.pages.iter().any(|page| joined[&page.key].key != page.key) {
            asset.textures = Arc::new(asset.textures.with_pages(|page| Arc::clone(&joined[&page.key])));
        }
    }
}

/// Frames hold a copy of all baked palettes.
fn check_palettes_fit(scene: &Scene, assets: &[CharacterAsset]) -> Result<(), SceneError> {
    let sizes = assets.iter().map(|asset| (Arc::as_ptr(&asset.shared), size_of_val(&*asset.shared.texels)));
    let bytes: usize = sizes.collect::<HashMap<_, _>>().values().sum();
    memory::require("joining the baked palettes of all kinds", bytes as u64)
        .map_err(|error| scene.error(&Key::new("characters"), &error).with_kind(error.kind()))
}

/// The files and the warnings of all kinds and of the world. A file's repairs are given once, however many kinds read it.
fn read_notes(
    scene: &Scene,
    prototypes: &[Arc<Prototype>],
    world: Option<&LoadedWorld>,
) -> (Vec<PathBuf>, Vec<String>) {
    let mut files = vec![scene.path.clone()];
    let mut warnings = Vec::new();
    let mut listed = HashSet::new();
    let of_kinds =
        scene.description.characters.keys().zip(prototypes).map(|(name, it)| (name.as_str(), &it.notes));
    for (name, notes) in of_kinds.chain(world.map(|world| ("world", &world.notes))) {
        for note in notes {
            match note {
                Note::Read(file) if listed.insert(&file.path) => {
                    files.push(file.path.clone());
                    files.extend_from_slice(&file.dependencies);
                    warnings.extend(
                        file.repairs.iter().map(|repair| format!("{}: {repair}", file.path.display())),
                    );
                }
                Note::Warning(warning) => warnings.push(format!("{name}: {warning}")),
                Note::Read(_) | Note::Matched { .. } => {}
            }
        }
    }
    (files, warnings)
}

/// A warning for each walk or run of a gait whose feet were measured as not going forward.
fn standing_walks(asset: &CharacterAsset) -> impl Iterator<Item = String> {
    let walks = asset
        .clips
        .iter()
        .filter(|clip| matches!(ClipRole::of(&clip.name), Some(ClipRole::Walk | ClipRole::Run)));
    walks.filter(|clip| clip.ground_speed.is_some_and(|speed| speed <= 0.0)).map(|clip| {
        format!(
            "{}: the feet of clip `{}` give a ground speed of 0; a clip that travels needs `root_motion` \"remove\", \
             and a model that faces another way needs `forward`",
            asset.name, clip.name
        )
    })
}
