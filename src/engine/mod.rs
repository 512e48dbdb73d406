//! Loads a scene, and runs and times the stages of its frames.

mod access;
pub mod builtin;
mod cast;
mod dress;
mod error;
mod folders;
mod individual;
pub mod memory;
mod merged;
mod names;
mod options;
mod pick;
mod picture;
#[cfg(test)]
mod picture_tests;
mod source;
mod stages;
mod still;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use access::Palette;
pub use error::Error;
pub use folders::folders_named_by;
pub use individual::{Change, Individual};
pub use names::Names;
pub use options::Options;
pub use stages::{STAGES, STEP_SECONDS, StageTimes};
pub use still::Hero;

use self::memory::free_memory;
use crate::crowd::{Counts, Kind, Plan, Simulation};
use crate::frame::{DebugView, Frame};
use crate::limits;
use crate::render::{Gpu, Renderer, Settings};
use crate::scene::{Key, Scene, Shortcuts};

/// A scene, loaded and running. It needs neither a window nor a GPU.
pub struct Engine {
    pub(crate) scene: Scene,
    pub(crate) crowds: Simulation,
    pub(crate) frame: Frame,
    pub(crate) shortcuts: Shortcuts,
    /// The error allowed, in pixels, before `coarsening`.
    pub(crate) quality: f32,
    /// The factor by which the frame budget has raised it.
    pub(crate) coarsening: f32,
    /// Whether the camera still follows the scene's path.
    pub(crate) follows_path: bool,
    /// Of the last frame.
    pub(crate) counts: Counts,
    pub(crate) times: StageTimes,
    /// Every file that was read, the scene first.
    pub(crate) files: Vec<PathBuf>,
    pub(crate) warnings: Vec<String>,
    pub(crate) seed: u64,
    pub(crate) pool: Arc<rayon::ThreadPool>,
    /// The camera at time 0, then at each waypoint.
    path: Vec<(f32, crate::frame::Camera)>,
    /// The bytes that were free when the crowd had been spawned.
    free_memory: u64,
}

impl Engine {
    /// Loads a scene file, a built-in scene by its name, or a model file as a crowd of itself.
    pub fn load(path: impl AsRef<Path>, options: &Options) -> Result<Self, Error> {
        Self::new(source::read_scene(path.as_ref(), &options.parsed_overrides()?)?, options)
    }

    /// Loads a scene from its text. Its paths are relative to `folder`.
    pub fn from_toml(text: &str, folder: impl AsRef<Path>, options: &Options) -> Result<Self, Error> {
        Self::new(
            Scene::parse(&folder.as_ref().join("(scene)"), text, &options.parsed_overrides()?)?,
            options,
        )
    }

    fn new(scene: Scene, options: &Options) -> Result<Self, Error> {
        puffin::profile_function!();
        options.check()?;
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(options.threads)
            .thread_name(|index| format!("worker {index}"));
        let pool = Arc::new(
            pool.build().map_err(|error| Error::new(format!("cannot start the worker threads: {error}")))?,
        );
        let cast::Cast { kinds, files, warnings } = pool.install(|| cast::load(&scene, options.simplify))?;
        let description = &scene.description;
        let mut engine = Self {
            crowds: Simulation::new(kinds.into(), Vec::new(), 0),
            frame: Frame { size: options.size, ..Frame::default() },
            shortcuts: options.shortcuts(description.shortcuts),
            quality: description.render.quality,
            coarsening: 1.0,
            follows_path: true,
            counts: Counts::default(),
            times: StageTimes::default(),
            files,
            warnings,
            seed: options.seed.unwrap_or(description.seed),
            pool,
            path: Vec::new(),
            free_memory: 0,
            scene,
        };
        engine.populate(options.count, false)?;
        engine.warn_of_movers();
        Ok(engine)
    }

    fn warn_of_movers(&mut self) {
        /// Here an `f32` has steps of a millimetre, a twentieth of a walker's move in one frame.
        const FAR_METRES: f32 = 8192.0;
        for (index, (plan, spec)) in self.crowds.plans.iter().zip(&self.scene.description.crowds).enumerate()
        {
            let kind = &self.crowds.kinds[plan.kind];
            if plan.is_moved_twice(kind) {
                self.warnings.push(format!(
                    "crowd {index} has a `move` and plays a clip with root motion, and the two add up; \
                     `root_motion` can `remove` the clip's travel"
                ));
            }
            let [low, high] = plan.world_box(kind);
            let metres = low.abs().max(high.abs()).max_element();
            if metres > FAR_METRES && spec.movement.is_some() {
                self.warnings.push(format!(
                    "crowd {index} reaches {metres:.0} m from the origin; past {FAR_METRES} m, rounding changes \
                     the speed and the way of its `move`"
                ));
            }
        }
    }

    /// Starts the scene again with `count` characters, or with as many as it says.
    /// With `hold_area`, they stand on the ground that the scene's own count would, seen by the same camera.
    pub(crate) fn populate(&mut self, count: Option<u64>, hold_area: bool) -> Result<(), Error> {
        let own: Vec<u64> =
            self.scene.description.crowds.iter().map(|crowd| crowd.count.unwrap_or(0)).collect();
        let counts = match count {
            Some(total) if total > 0 && own.is_empty() => {
                return Err(self
                    .scene
                    .error(&Key::new("crowds"), "there are no [[crowds]] to share the count")
                    .into());
            }
            Some(total) => share(limits::CHARACTERS.check(total).map(|()| total)?, &own),
            None => own.clone(),
        };
        let kinds = Arc::clone(&self.crowds.kinds);
        let plans = |counts: &[u64], hold_area: bool| -> Result<Vec<Plan>, Error> {
            let plans = counts.iter().zip(&own).enumerate().map(|(index, (&count, &own))| {
                let crowding = if hold_area { (count.max(1) as f32 / own.max(1) as f32).sqrt() } else { 1.0 };
                Plan::new(&self.scene, index, &kinds, count as u32, crowding)
            });
            Ok(plans.collect::<Result<_, _>>()?)
        };
        let (framed, plans) =
            (plans(if hold_area { &own } else { &counts }, false)?, plans(&counts, hold_area)?);

        // The old crowd goes first, so that two never have to fit in memory.
        self.crowds = Simulation::new(Arc::clone(&kinds), Vec::new(), 0);
        self.frame = Frame {
            size: self.frame.size,
            view: self.frame.view.clone(),
            regions: self.frame.retire_regions(),
            ..Frame::default()
        };
        let (needed, free) = (counts.iter().sum::<u64>() * MAX_BYTES_PER_CHARACTER, free_memory());
        if needed > free {
            let [needed, free] = [needed, free].map(|bytes| bytes / 1_000_000);
            return Err(Error::new(format!(
                "the crowd needs up to {needed} MB, and {free} MB of memory are free; lower the count"
            )));
        }
        self.path = picture::camera_path(&self.scene, &framed, &kinds, self.frame.size);
        self.frame.camera = self.path[0].1;
        self.frame.lighting =
            picture::lighting(&self.scene, &self.frame.camera, picture::largest(&plans, &kinds));
        self.crowds = Simulation::new(kinds, plans, self.seed);
        self.free_memory = free_memory();
        Ok(())
    }

    /// Starts a built-in scene again with a count that a software adapter can draw, unless `options`
    /// name one. Returns what to tell the user.
    pub(crate) fn suit_adapter(&mut self, gpu: &Gpu, options: &Options) -> Result<Option<String>, Error> {
        let (own, fewer) = (self.count(), builtin::SOFTWARE_COUNT);
        if !gpu.is_software() || options.count.is_some() || !builtin::holds(&self.scene.path) || own <= fewer
        {
            return Ok(None);
        }
        self.populate(Some(fewer), false)?;
        picture::keep_in_view(&mut self.path, &self.crowds.plans, &self.crowds.kinds);
        self.frame.camera = self.path[0].1;
        let adapter = Gpu::describe(&gpu.adapter);
        Ok(Some(format!("{adapter} is no GPU, so the scene has {fewer} characters; --count {own} gives all")))
    }

    /// The number of characters that the crowds were given.
    pub(crate) fn count(&self) -> u64 {
        self.crowds.plans.iter().map(|plan| u64::from(plan.count)).sum()
    }

    pub(crate) fn kinds(&self) -> &[Kind] {
        &self.crowds.kinds
    }

    pub(crate) fn set_view(&mut self, view: DebugView) -> Result<(), Error> {
        if let DebugView::Joint(name) = &view {
            let found = self
                .kinds()
                .iter()
                .map(|kind| crate::assets::assemble::find_bone(&kind.character.model, name));
            found
                .reduce(|first, next| first.or_else(|error| next.or(Err(error))))
                .transpose()
                .map_err(Error::new)?;
        }
        self.frame.view = view;
        Ok(())
    }

    /// A renderer for this scene's characters that draws to pictures of `format`.
    pub(crate) fn renderer(&self, gpu: &Gpu, format: wgpu::TextureFormat) -> Result<Renderer, Error> {
        let characters: Vec<_> = self.kinds().iter().map(|kind| Arc::clone(&kind.character)).collect();
        let render = &self.scene.description.render;
        let settings = Settings { format, msaa: render.msaa, compress_textures: render.compress_textures };
        Ok(Renderer::new(gpu, &characters, settings)?)
    }
}

/// An entity with every component, in a world that has just doubled, with its instance and draw lists.
const MAX_BYTES_PER_CHARACTER: u64 = 640;

/// `total` in proportion to `weights`, or evenly if they are all 0. The shares sum to exactly `total`.
fn share(total: u64, weights: &[u64]) -> Vec<u64> {
    let is_even = weights.iter().all(|&weight| weight == 0);
    let weights = weights.iter().map(|&weight| if is_even { 1 } else { weight });
    let sum: u64 = weights.clone().sum();
    let (mut passed, mut given) = (0, 0);
    let shares = weights.map(|weight| {
        passed += weight;
        let up_to_here = (total * passed).div_ceil(sum);
        up_to_here - std::mem::replace(&mut given, up_to_here)
    });
    shares.collect()
}
