//! What Throng's own window, commands and measurements may ask of an engine, beyond the public API.

use std::path::PathBuf;

use hecs::Entity;

use super::{Engine, StageTimes};
use crate::assets::world::WorldAsset;
use crate::crowd::{Characters, Kind, Snapshot, Venue};
use crate::error::{Error, ErrorKind};
use crate::prepare::{Counts, DebugView};
use crate::scene::{PipelineSpec, Scene, Shortcuts};

/// The settings that can change while a scene runs.
#[derive(Clone, Debug, PartialEq)]
pub struct Tuning {
    pub shortcuts: Shortcuts,
    /// As asked for. What cannot run falls back on the CPU.
    pub pipeline: PipelineSpec,
    /// The error that shortcuts may cause, in pixels.
    pub quality: f32,
    pub debug_view: DebugView,
}

impl Engine {
    /// From now on, prepares frames with the instructions of `level`, and with impostors if `has_impostors`.
    #[cfg(test)]
    pub(crate) fn prepare_with(&mut self, level: fearless_simd::Level, has_impostors: bool) {
        self.preparer.simd = level;
        self.offload = if has_impostors { super::Offload::UNDRAWN } else { super::Offload::LIBRARY };
    }

    #[cfg(test)]
    pub(crate) fn plans(&self) -> &[crate::crowd::Plan] {
        &self.simulation.plans
    }

    pub(crate) fn scene(&self) -> &Scene {
        &self.scene
    }

    /// Every file that was read, the scene first.
    pub(crate) fn files(&self) -> &[PathBuf] {
        &self.files
    }

    pub(crate) fn world_asset(&self) -> Option<&WorldAsset> {
        self.level.as_ref().map(|level| &level.asset)
    }

    pub(crate) fn venue(&self) -> &Venue {
        &self.simulation.venue
    }

    pub(crate) fn seed(&self) -> u64 {
        self.seed
    }

    pub(crate) fn threads(&self) -> usize {
        self.pool.current_num_threads()
    }

    /// Runs `work` on all worker threads at once.
    pub(crate) fn on_each_worker<T: Send>(&self, work: impl Fn() -> T + Sync) -> Vec<T> {
        self.pool.broadcast(|_| work())
    }

    pub(crate) fn kinds(&self) -> &[Kind] {
        &self.simulation.kinds
    }

    /// The number of characters that the crowds were given.
    pub(crate) fn count(&self) -> u64 {
        self.simulation.plans.iter().map(|plan| u64::from(plan.count)).sum()
    }

    /// Of the last frame.
    pub(crate) fn counts(&self) -> &Counts {
        self.preparer.counts()
    }

    /// Of the last frame.
    pub(crate) fn times(&self) -> StageTimes {
        self.times
    }

    /// `None` if `entity` is not a character.
    pub(crate) fn snapshot(&self, entity: Entity) -> Option<Snapshot<'_>> {
        self.simulation.snapshot(entity)
    }

    /// The LOD that a character had in the last frame.
    pub(crate) fn lod(&self, entity: Entity) -> Option<usize> {
        Characters::with_entity(&self.simulation.world, entity, |character| self.preparer.lod(&character))
    }

    /// The size of the camera's picture, in pixels.
    pub(crate) fn size(&self) -> [u32; 2] {
        self.size
    }

    pub(crate) fn resize(&mut self, size: [u32; 2]) {
        self.size = size;
    }

    /// Whether the camera is still where the scene puts it.
    pub(crate) fn follows_path(&self) -> bool {
        self.follows_path
    }

    /// Puts the camera back on the scene's path.
    pub(crate) fn reset_camera(&mut self) {
        self.camera = self.camera_path.at(self.seconds() as f32);
        self.follows_path = true;
    }

    pub(crate) fn tuning(&self) -> &Tuning {
        &self.tuning
    }

    pub(crate) fn set_shortcuts(&mut self, shortcuts: Shortcuts) {
        self.tuning.shortcuts = shortcuts;
    }

    pub(crate) fn set_pipeline(&mut self, pipeline: PipelineSpec) {
        self.tuning.pipeline = pipeline;
    }

    pub(crate) fn set_quality(&mut self, quality: f32) {
        self.tuning.quality = quality;
    }

    /// Fails for a joint that no kind of character has, and for the navigation of a scene without a world.
    pub(crate) fn set_debug_view(&mut self, debug_view: DebugView) -> Result<(), Error> {
        if let DebugView::Joint(name) = &debug_view {
            let found = self.assets.iter().map(|asset| asset.node_names.require(name));
            let any = found.reduce(|first, next| first.or_else(|error| next.or(Err(error))));
            any.transpose().map_err(|cause| Error::new(ErrorKind::UnknownName, cause))?;
        }
        self.diagram = if debug_view == DebugView::Navigation { self.draw_diagram()? } else { None };
        self.tuning.debug_view = debug_view;
        Ok(())
    }

    /// The error allowed in pixels, after the scene's `budget_ms` has raised it.
    pub(crate) fn quality_in_force(&self) -> f32 {
        self.tuning.quality * self.coarsening
    }

    /// Lets the scene's `budget_ms` steer the quality: quickly coarser after a slow frame, and slowly back.
    pub(crate) fn meet_budget(&mut self, frame_ms: f32) {
        const MAX_COARSENING: f32 = 32.0;
        let Some(budget_ms) = self.scene.description.render.budget_ms else { return };
        let change = match frame_ms / budget_ms {
            load if load > 1.0 => load.sqrt().min(1.25),
            load if load < 0.85 => 0.98,
            _ => 1.0,
        };
        self.coarsening = (self.coarsening * change).clamp(1.0, MAX_COARSENING);
    }

    /// Forgets what [`Self::meet_budget`] has done.
    pub(crate) fn reset_budget(&mut self) {
        self.coarsening = 1.0;
    }
}
