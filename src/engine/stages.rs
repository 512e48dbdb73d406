//! A frame, stage by stage. A stage has one name as function, profiler scope and report row.

use std::sync::Arc;
use std::time::Duration;

use super::Engine;
use crate::crowd::{Characters, advance, steer, think};
use crate::error::{Error, ErrorKind};
use crate::prepare::{DebugView, Settings};

/// The fixed step of headless runs.
pub const STEP_SECONDS: f32 = 1.0 / 60.0;
pub const STAGES: [&str; 7] = ["think", "advance", "steer", "cull", "pose", "upload", "draw"];
/// How many of the stages need no GPU.
const CPU_STAGES: usize = 5;
const MAX_STEP_SECONDS: f32 = 3600.0;

/// Milliseconds, in the order of [`STAGES`].
#[derive(Clone, Copy, Debug, Default)]
pub struct StageTimes(pub [f32; STAGES.len()]);

impl StageTimes {
    /// The sum of the stages that need no GPU.
    pub fn cpu(&self) -> f32 {
        self.0[..CPU_STAGES].iter().sum()
    }
}

/// Runs `$work` in a profiler scope, and records its time under the same name.
macro_rules! stage {
    ($times:expr, $name:literal, $work:expr) => {{
        $crate::profile::scope!($name);
        let start = std::time::Instant::now();
        let result = $work;
        let index = $crate::engine::STAGES.iter().position(|stage| *stage == $name);
        $times.0[index.expect("a stage that is listed")] = start.elapsed().as_secs_f32() * 1e3;
        result
    }};
}

pub(super) use stage;

impl Engine {
    /// Moves the scene on by `seconds` and prepares a frame: [`simulate`](Self::simulate), then
    /// [`prepare`](Self::prepare).
    pub fn step(&mut self, seconds: f32) -> Result<(), Error> {
        // One visit to the pool for both, since each visit has to wake a worker.
        Arc::clone(&self.pool).install(|| {
            self.simulate(seconds)?;
            self.prepare()
        })
    }

    /// Moves the scene on by `seconds`, from 0 to 3,600, and poses nobody. The result never depends on a view.
    pub fn simulate(&mut self, seconds: f32) -> Result<(), Error> {
        if !(0.0..=MAX_STEP_SECONDS).contains(&seconds) {
            let cause = format!("a step of {seconds} s; it must be between 0 and {MAX_STEP_SECONDS}");
            return Err(Error::new(ErrorKind::InvalidArgument, cause));
        }
        let Self { simulation, times, .. } = self;
        *times = StageTimes::default();
        self.pool.install(|| {
            stage!(times, "think", think(simulation, seconds));
            stage!(times, "advance", advance(simulation, seconds));
            stage!(times, "steer", steer(simulation, seconds));
        });
        Ok(())
    }

    /// Prepares a [`frame`](Self::frame) of the characters as they are now, for the current camera or view.
    /// It changes no character. After an error the frame is empty.
    pub fn prepare(&mut self) -> Result<(), Error> {
        let now = self.seconds();
        let elapsed = self.prepared_at.replace(now).map(|before| (now - before) as f32);
        if elapsed == Some(0.0) {
            self.times = StageTimes::default();
        }
        let settings = Settings {
            shortcuts: self.tuning.shortcuts,
            pose: self.pose_in_force(),
            can_draw_impostors: self.can_draw_impostors(),
            culls_on_gpu: self.should_cull_on_gpu(),
            max_gpu_bytes: self.offload.max_bytes,
            quality: self.quality_in_force(),
            frame_seconds: elapsed.unwrap_or(0.0).max(STEP_SECONDS),
            max_palette_bytes: self.free_memory,
            debug_view: Some(self.tuning.debug_view.clone())
                .filter(|it| *it != DebugView::Navigation)
                .unwrap_or_default(),
        };
        let view = self.next_view();
        let index_bound = self.simulation.index_bound();

        let Self { simulation, preparer, times, .. } = self;
        self.pool.install(|| {
            Characters::with_chunks(&simulation.world, |chunks| {
                stage!(times, "cull", preparer.cull(chunks, index_bound, view, &settings))?;
                stage!(times, "pose", preparer.pose(chunks));
                Ok(())
            })
        })
    }

    /// The name of each stage of the last step, in running order, and how long it took. A stage that did not run took 0.
    pub fn stage_times(&self) -> impl Iterator<Item = (&'static str, Duration)> {
        let times = STAGES.into_iter().zip(self.times.0).take(CPU_STAGES);
        times.map(|(name, ms)| (name, Duration::from_secs_f32(ms / 1e3)))
    }
}
