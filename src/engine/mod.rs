//! The public face: loads a scene, runs the stages of its frames, and hands out the results.

mod access;
#[cfg(feature = "render")]
mod admission;
mod camera_path;
mod diagram;
mod directing;
#[cfg(feature = "render")]
mod drawing;
mod errors;
mod folders;
mod names;
mod options;
mod populate;
mod reuse;
mod source;
mod stages;
mod still;
mod techniques;
#[cfg(test)]
mod tests;
mod tooling;
mod viewing;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use self::techniques::Offload;
pub use access::Palette;
#[cfg(feature = "cli")]
pub use drawing::NO_COMPUTE_WARNING;
pub use folders::folders_named_by;
pub use names::Names;
pub use options::Options;
pub use reuse::{Baked, bake_keys};
pub use stages::{STAGES, STEP_SECONDS, StageTimes};
pub use still::{Still, find_kind};
pub use tooling::Tuning;

use self::camera_path::CameraPath;
use self::populate::MaxExtent;
use crate::assets::world::Scenery;
use crate::assets::{self, Cache, CharacterAsset, LoadSettings, LoadedWorld, Prototype};
use crate::crowd::{JointId, Kind, Saddle, Simulation, Venue};
use crate::error::{Error, ErrorKind};
use crate::model::Model;
use crate::prepare::{Camera, DebugView, Preparer, View};
use crate::scene::{CharacterBuilder, Scene};

/// A scene, loaded and running. It needs neither a window nor a GPU.
pub struct Engine {
    scene: Scene,
    assets: Vec<Arc<CharacterAsset>>,
    /// Held so that later loads through `cache` find them.
    prototypes: Vec<Arc<Prototype>>,
    level: Option<Arc<LoadedWorld>>,
    cache: Arc<Cache>,
    /// Every file that was read, the scene first.
    files: Vec<PathBuf>,
    warnings: Vec<String>,
    seed: u64,
    pool: Arc<rayon::ThreadPool>,

    simulation: Simulation,
    /// Those that [`Self::ride`] has baked, by the mount's kind and joint.
    saddles: HashMap<(u16, Option<JointId>), Arc<Saddle>>,
    preparer: Preparer,
    /// The simulated time of the last frame that was prepared.
    prepared_at: Option<f64>,
    times: StageTimes,
    /// The bytes that were free just after the crowd was spawned.
    free_memory: u64,
    max_extent: MaxExtent,

    camera: Camera,
    camera_path: CameraPath,
    /// False once the camera has been set from outside.
    follows_path: bool,
    /// The size of the camera's picture, in pixels.
    size: [u32; 2],
    /// A program's own view, which replaces the camera.
    view: Option<View>,
    tuning: Tuning,
    /// For the navigation view.
    diagram: Option<Arc<Scenery>>,
    offload: Offload,
    /// The factor by which the scene's `budget_ms` has raised the error allowed.
    coarsening: f32,
}

impl Engine {
    /// Loads a scene file, a built-in scene by its name, or a model file as a crowd of itself.
    pub fn load(path: impl AsRef<Path>, options: &Options) -> Result<Self, Error> {
        let scene = source::read_scene(path.as_ref(), &options.parsed_overrides()?)?;
        Ok(Self::new(scene, options, false)?.0)
    }

    /// Loads a scene from its text. Its paths are relative to `folder`.
    pub fn from_toml(text: &str, folder: impl AsRef<Path>, options: &Options) -> Result<Self, Error> {
        Ok(Self::parse(text, folder.as_ref(), options, false)?.0)
    }

    /// With `keep_models`, it also gives the assembled model that each asset was baked from.
    pub(crate) fn parse(
        text: &str,
        folder: &Path,
        options: &Options,
        keep_models: bool,
    ) -> Result<(Self, Vec<Model>), Error> {
        Self::new(
            Scene::parse(&folder.join("(scene)"), text, &options.parsed_overrides()?)?,
            options,
            keep_models,
        )
    }

    /// Loads kinds of character that were described in code. Nobody exists until you [`spawn`](Self::spawn) them.
    pub fn from_characters(characters: &[CharacterBuilder], options: &Options) -> Result<Self, Error> {
        let scene = Scene::from_characters(characters, &options.parsed_overrides()?)?;
        Ok(Self::new(scene, options, false)?.0)
    }

    /// As [`Self::load`], and also gives the assembled model that each asset was baked from.
    pub(crate) fn load_with_models(path: &Path, options: &Options) -> Result<(Self, Vec<Model>), Error> {
        Self::new(source::read_scene(path, &options.parsed_overrides()?)?, options, true)
    }

    fn new(scene: Scene, options: &Options, keep_models: bool) -> Result<(Self, Vec<Model>), Error> {
        crate::profile::function!();
        options.check()?;
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(options.threads)
            .thread_name(|index| format!("worker {index}"))
            .build()
            .map_err(|error| {
                Error::new(ErrorKind::Io, format!("cannot start the worker threads: {error}"))
            })?;
        let settings =
            LoadSettings { simplify: options.simplify, keep_models, progress: options.progress.clone() };
        let loaded = pool.install(|| assets::load(&scene, settings, &options.cache))?;
        let venue =
            Arc::new(pool.install(|| Venue::new(&scene, loaded.world.as_ref().map(|world| &world.asset)))?);
        let kinds = loaded.assets.iter().map(|asset| Kind::new(&scene, Arc::clone(asset), &venue));
        let kinds = kinds.collect::<Result<_, _>>()?;
        let description = &scene.description;
        let mut engine = Self {
            prototypes: loaded.prototypes,
            level: loaded.world,
            cache: Arc::clone(&options.cache),
            files: loaded.files,
            warnings: loaded.warnings,
            seed: options.seed.unwrap_or(description.seed),
            pool: Arc::new(pool),
            simulation: Simulation::empty(kinds, venue),
            saddles: HashMap::new(),
            preparer: Preparer::new(Vec::new()),
            prepared_at: None,
            times: StageTimes::default(),
            free_memory: 0,
            max_extent: MaxExtent::default(),
            camera: Camera::default(),
            camera_path: CameraPath::default(),
            follows_path: true,
            size: options.size,
            view: None,
            tuning: Tuning {
                shortcuts: options.shortcuts(description.shortcuts),
                pipeline: description.pipeline,
                quality: description.render.quality,
                debug_view: DebugView::default(),
            },
            diagram: None,
            offload: Offload::LIBRARY,
            coarsening: 1.0,
            assets: loaded.assets,
            scene,
        };
        engine.populate(options.count, false)?;
        engine.warn_of_movers();
        Ok((engine, loaded.models))
    }
}

impl std::fmt::Debug for Engine {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut fields = f.debug_struct("Engine");
        fields.field("scene", &self.scene.path).field("seconds", &self.seconds()).finish_non_exhaustive()
    }
}
