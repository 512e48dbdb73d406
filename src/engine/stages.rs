//! A frame, stage by stage. A stage has one name as function, profiler scope and report row.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::{Engine, Error, picture};
use crate::crowd::{Sight, advance, cull, pose, steer, think};
use crate::frame::fit_cascades;
use crate::render::{Gpu, Renderer};

/// The fixed step of headless runs.
pub const STEP_SECONDS: f32 = 1.0 / 60.0;
pub const STAGES: [&str; 7] = ["think", "advance", "steer", "cull", "pose", "upload", "draw"];
/// The stages before this one need no GPU.
const UPLOAD: usize = 5;
/// The longest step that can be asked for.
const MAX_SECONDS: f32 = 3600.0;

/// Milliseconds, in the order of [`STAGES`].
#[derive(Clone, Copy, Debug, Default)]
pub struct StageTimes(pub [f32; STAGES.len()]);

impl StageTimes {
    /// All stages before `upload`.
    pub fn cpu(&self) -> f32 {
        self.0[..UPLOAD].iter().sum()
    }
}

macro_rules! stage {
    ($times:expr, $name:literal, $work:expr) => {{
        puffin::profile_scope!($name);
        let (start, result) = (Instant::now(), $work);
        let index = STAGES.iter().position(|stage| *stage == $name).expect("a stage that is listed");
        $times.0[index] = start.elapsed().as_secs_f32() * 1e3;
        result
    }};
}

impl Engine {
    /// Moves the scene on by `seconds`, and poses whoever the camera needs.
    pub fn step(&mut self, seconds: f32) -> Result<(), Error> {
        if !(0.0..=MAX_SECONDS).contains(&seconds) {
            return Err(Error::new(format!("a step of {seconds} s; it must be between 0 and {MAX_SECONDS}")));
        }
        // One visit to the pool for both, since each has to wake a worker.
        Arc::clone(&self.pool).install(|| {
            self.simulate(seconds);
            self.look(seconds)
        })
    }

    /// The stages that never look at the camera.
    pub(crate) fn simulate(&mut self, seconds: f32) {
        let Self { crowds, times, .. } = self;
        self.pool.install(|| {
            stage!(times, "think", think(crowds, seconds));
            stage!(times, "advance", advance(crowds, seconds));
            stage!(times, "steer", steer(crowds, seconds));
        });
    }

    /// The stages that follow the camera and change no one, in a frame that lasts `seconds`.
    pub(crate) fn look(&mut self, seconds: f32) -> Result<(), Error> {
        self.aim_camera();
        let sight = Sight {
            shortcuts: self.shortcuts,
            quality: self.quality * self.coarsening,
            seconds: seconds.max(STEP_SECONDS),
            memory: self.free_memory,
        };
        let Self { crowds, frame, times, counts, .. } = self;
        self.pool.install(|| {
            *counts = stage!(times, "cull", cull(crowds, frame, sight))?;
            counts.active_morphs = stage!(times, "pose", pose(crowds, frame));
            Ok(())
        })
    }

    /// The name of each stage of the last step, in running order, and how long it took.
    pub fn stage_times(&self) -> impl Iterator<Item = (&'static str, Duration)> {
        STAGES
            .into_iter()
            .zip(self.times.0)
            .take(UPLOAD)
            .map(|(name, ms)| (name, Duration::from_secs_f32(ms / 1e3)))
    }

    /// Draws the last step. With `wait_for`, the `draw` stage lasts until that GPU has finished.
    /// Without, the GPU works on this frame while the next one is simulated.
    pub(crate) fn draw(
        &mut self,
        renderer: &mut Renderer,
        picture: &wgpu::TextureView,
        wait_for: Option<&Gpu>,
    ) -> Result<(), Error> {
        let Self { frame, times, .. } = self;
        stage!(times, "upload", self.pool.install(|| renderer.upload(frame)))?;
        stage!(
            times,
            "draw",
            renderer.draw(frame, picture).and_then(|()| wait_for.map_or(Ok(()), Gpu::wait))
        )?;
        Ok(())
    }

    /// Lets the scene's `budget_ms` steer its quality: quickly down after a slow frame, slowly back up.
    pub(crate) fn meet_budget(&mut self, frame_ms: f32) {
        const COARSEST: f32 = 32.0;
        if let Some(budget) = self.scene.description.render.budget_ms {
            let load = frame_ms / budget;
            let change = if load > 1.0 {
                load.sqrt().min(1.25)
            } else if load < 0.85 {
                0.98
            } else {
                1.0
            };
            self.coarsening = (self.coarsening * change).clamp(1.0, COARSEST);
        }
    }

    /// Puts the camera back where the scene has it now.
    pub(crate) fn reset_camera(&mut self) {
        (self.frame.camera, self.follows_path) =
            (picture::camera_at(&self.path, self.seconds() as f32), true);
    }

    fn aim_camera(&mut self) {
        let frame = &mut self.frame;
        if self.follows_path && self.path.len() > 1 {
            frame.camera = picture::camera_at(&self.path, self.crowds.seconds as f32);
        }
        let largest = picture::largest(&self.crowds.plans, &self.crowds.kinds);
        let fit = |shadows| {
            fit_cascades(
                &frame.camera,
                frame.size,
                frame.lighting.to_sun,
                shadows,
                largest.reach,
                largest.size,
            )
        };
        frame.cascades = frame.lighting.shadows.map(fit).unwrap_or_default();
    }
}
