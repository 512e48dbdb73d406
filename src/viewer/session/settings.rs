//! The settings that can make a frame fail, and how they carry over when a scene is reloaded.

use super::Session;
use crate::engine::{Engine, Tuning};
use crate::error::Error;
use crate::prepare::DebugView;
use crate::scene::{PipelineSpec, Shortcuts};
use crate::viewer::selection;

#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    pub count: u64,
    pub shortcuts: Shortcuts,
    pub pipeline: PipelineSpec,
    pub quality: f32,
    pub debug_view: DebugView,
}

impl Settings {
    pub fn of(engine: &Engine) -> Self {
        let Tuning { shortcuts, pipeline, quality, debug_view } = engine.tuning().clone();
        Self { count: engine.count(), shortcuts, pipeline, quality, debug_view }
    }

    /// Changing the count restarts the scene. A camera that the user has moved keeps its position.
    fn apply(&self, engine: &mut Engine) -> Result<(), Error> {
        engine.set_debug_view(self.debug_view.clone())?;
        engine.set_shortcuts(self.shortcuts);
        engine.set_pipeline(self.pipeline);
        engine.set_quality(self.quality);
        if self.count == engine.count() {
            return Ok(());
        }
        let camera = engine.camera();
        let is_user_camera = !engine.follows_path();
        let populated = engine.populate(Some(self.count), false);
        if is_user_camera {
            engine.set_camera(camera);
        }
        populated
    }
}

impl Session {
    /// Applies `settings`. On failure, reports the error and restores the previous settings.
    pub(super) fn set(&mut self, settings: &Settings) {
        let before = Settings::of(&self.engine);
        if settings.count != before.count {
            // The new world reuses entity ids, so `followed` would point at a different character.
            self.followed = None;
        }
        if let Err(error) = settings.apply(&mut self.engine) {
            self.notices.report_error(error);
            before.apply(&mut self.engine).unwrap_or_else(|error| self.notices.report_error(error));
        }
    }

    pub fn remember_as_good(&mut self) {
        self.last_good = Some(Settings::of(&self.engine));
    }

    /// Recovers from a frame that failed. Restores the settings of the last good frame, or halves the count
    /// if those settings are already in use. Returns `error` if there is nothing to fall back to.
    pub fn roll_back(&mut self, error: Error) -> Result<(), Error> {
        let current = Settings::of(&self.engine);
        let fallback = match self.last_good.clone() {
            Some(good) if good != current => good,
            Some(_) if current.count > 0 => Settings { count: current.count / 2, ..current },
            _ => return Err(error),
        };
        self.notices.report_error(error);
        self.set(&fallback);
        self.remember_as_good();
        Ok(())
    }

    /// Sets up `engine` to replace the current engine, and prepares a trial frame. Returns the settings that
    /// the scene file gave.
    ///
    /// Reloading the same scene keeps the user's camera, and every setting that the file edit did not change.
    pub fn prepare_replacement(&self, engine: &mut Engine) -> Result<Settings, Error> {
        let file_settings = Settings::of(engine);
        engine.resize(self.engine.size());
        if engine.scene().path == self.engine.scene().path {
            let old = &self.file_settings;
            let live = Settings::of(&self.engine);
            let settings = Settings {
                count: merge_setting(old.count, file_settings.count, live.count),
                shortcuts: merge_setting(old.shortcuts, file_settings.shortcuts, live.shortcuts),
                pipeline: PipelineSpec {
                    cull: merge_setting(old.pipeline.cull, file_settings.pipeline.cull, live.pipeline.cull),
                    pose: merge_setting(old.pipeline.pose, file_settings.pipeline.pose, live.pipeline.pose),
                },
                quality: merge_setting(old.quality, file_settings.quality, live.quality),
                debug_view: DebugView::Shaded,
            };
            settings.apply(engine)?;
            if !self.engine.follows_path() {
                engine.set_camera(self.engine.camera());
            }
        }
        // The debug view's joint may no longer exist, which should not fail the reload.
        _ = engine.set_debug_view(self.engine.tuning().debug_view.clone());
        engine.prepare().map(|()| file_settings)
    }

    /// Switches to an engine from [`Self::prepare_replacement`]. Reloading the same scene keeps following the
    /// same character.
    pub fn replace_engine(&mut self, engine: Engine, file_settings: Settings) {
        let is_same_scene = engine.scene().path == self.engine.scene().path;
        let successor = self
            .followed()
            .filter(|_| is_same_scene)
            .and_then(|old| selection::entity_with_id(&engine, old.id));
        self.followed = successor.zip(self.followed.map(|(_, follow_camera)| follow_camera));
        self.engine = engine;
        self.file_settings = file_settings;
        self.notices.error = None;
        self.remember_as_good();
        self.notices.info(format!("loaded {}", self.engine.scene().path.display()));
    }
}

/// The file's new value if the edit changed it, and otherwise the user's live value.
fn merge_setting<T: PartialEq>(old_file: T, new_file: T, live: T) -> T {
    if new_file == old_file { live } else { new_file }
}
