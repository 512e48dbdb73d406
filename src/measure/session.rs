//! One headless run: frames at a fixed step, each timed to the end of the GPU's work.

use std::ops::ControlFlow;
use std::time::Instant;

use image::RgbImage;

use super::machine::{Machine, PeakMemory};
use super::report::{self, Build, MeanCounts, Report, SceneIdentity, Settings};
use super::schedule::Schedule;
use super::timings::Timings;
use crate::engine::{Engine, STAGES, STEP_SECONDS};
use crate::error::Error;
use crate::render::{Gpu, Offscreen, PASSES, Renderer};

/// The report's rows before those of the stages.
const TOTALS: [&str; 2] = ["frame", "cpu"];
const ROWS: usize = TOTALS.len() + STAGES.len();
const MAX_LISTED_FRAMES: usize = 1000;

/// Receives the progress of long work, and may interrupt the work.
pub trait Monitor {
    fn begin(&self, task: &str, steps: u64);
    fn advance(&self);
    fn is_interrupted(&self) -> bool;
}

struct RenderTarget<'a> {
    gpu: &'a Gpu,
    renderer: Renderer,
    picture: Offscreen,
}

pub struct Session<'a> {
    pub engine: &'a mut Engine,
    target: Option<RenderTarget<'a>>,
    times: Timings<ROWS>,
    pass_times: Timings<{ PASSES.len() }>,
    counts: MeanCounts,
    memory: PeakMemory,
    /// The schedule that was played last.
    schedule: Schedule,
    interrupted: bool,
}

impl<'a> Session<'a> {
    /// Without `gpu`, frames end after `pose`.
    pub fn new(engine: &'a mut Engine, gpu: Option<&'a Gpu>) -> Result<Self, Error> {
        engine.limit_posing_to(gpu);
        let target = gpu.map(|gpu| -> Result<RenderTarget, Error> {
            let picture = Offscreen::new(gpu, engine.size(), Offscreen::FORMAT)?;
            Ok(RenderTarget { gpu, renderer: engine.renderer(gpu, Offscreen::FORMAT)?, picture })
        });
        let target = target.transpose()?;
        // Loading is the profile's first frame.
        puffin::GlobalProfiler::lock().new_frame();
        Ok(Self {
            engine,
            target,
            times: Timings::new(),
            pass_times: Timings::new(),
            counts: MeanCounts::default(),
            memory: PeakMemory::new(),
            schedule: Schedule::bench(0.0, 0),
            interrupted: false,
        })
    }

    /// Like [`Self::new`], on a fresh crowd of `count` with no state left from earlier runs.
    pub fn restart(
        engine: &'a mut Engine,
        gpu: Option<&'a Gpu>,
        count: Option<u64>,
        hold_area: bool,
    ) -> Result<Self, Error> {
        engine.populate(count, hold_area)?;
        engine.reset_budget();
        PeakMemory::restart();
        Self::new(engine, gpu)
    }

    /// Warnings about settings that the adapter does not support.
    pub fn adapter_warnings(&self) -> &[String] {
        self.target.as_ref().map_or(&[], |target| &target.renderer.warnings)
    }

    /// `after_frame` runs outside the timed part, and is given the milliseconds of each measured frame.
    pub fn play(
        &mut self,
        task: &str,
        schedule: Schedule,
        monitor: &dyn Monitor,
        mut after_frame: impl FnMut(&Self, Option<f32>) -> Result<ControlFlow<()>, Error>,
    ) -> Result<(), Error> {
        self.schedule = schedule;
        let unmeasured = schedule.skipped.saturating_add(schedule.warm_up);
        let total = unmeasured.saturating_add(schedule.frames);
        monitor.begin(task, total);
        for index in 0..total {
            if monitor.is_interrupted() {
                self.interrupted = true;
                break;
            }
            let mut measured = None;
            if index < schedule.skipped {
                self.engine.simulate(STEP_SECONDS)?;
            } else {
                let is_measured = index >= unmeasured;
                measured = Some(self.frame(schedule.fps, is_measured)?).filter(|_| is_measured);
            }
            puffin::GlobalProfiler::lock().new_frame();
            self.memory.poll();
            monitor.advance();
            if after_frame(self, measured)?.is_break() {
                break;
            }
        }
        Ok(())
    }

    fn frame(&mut self, fps: u32, is_measured: bool) -> Result<f32, Error> {
        crate::profile::scope!("frame");
        let engine = &mut *self.engine;
        let steps = Schedule::STEPS_PER_SECOND.div_ceil(fps);
        let seconds = 1.0 / (fps * steps) as f32;
        (1..steps).try_for_each(|_| engine.step(seconds))?;

        let start = Instant::now();
        engine.step(seconds)?;
        if let Some(RenderTarget { gpu, renderer, picture }) = &mut self.target {
            engine.draw(renderer, &picture.view, Some(gpu))?;
        }
        let frame_ms = start.elapsed().as_secs_f32() * 1e3;

        let passes = self.target.as_mut().and_then(|target| target.renderer.pass_times());
        if is_measured {
            let mut row = [0.0; ROWS];
            let (totals, stages) = row.split_at_mut(TOTALS.len());
            totals.copy_from_slice(&[frame_ms, engine.times().cpu()]);
            stages.copy_from_slice(&engine.times().0);
            self.times.add(row);
            passes.into_iter().for_each(|passes| self.pass_times.add(passes));
            self.counts.add(engine.counts(), engine.quality_in_force());
        }
        engine.meet_budget(frame_ms);
        Ok(frame_ms)
    }

    /// The last measured frame. `None` if no frame was measured, or if nothing is drawn.
    pub fn picture(&self) -> Result<Option<RgbImage>, Error> {
        let Some(target) = self.target.as_ref().filter(|_| self.times.frames() > 0) else { return Ok(None) };
        let [width, height] = self.engine.size();
        let pixels = target.picture.read(target.gpu)?;
        let colors = pixels.as_chunks().0.iter().flat_map(|&[red, green, blue, _]| [red, green, blue]);
        Ok(RgbImage::from_raw(width, height, colors.collect()))
    }

    pub fn report(&mut self) -> Report {
        let engine = &*self.engine;
        let target = self.target.as_ref();
        let rows = TOTALS.into_iter().chain(STAGES).enumerate();
        let passes =
            PASSES.into_iter().enumerate().map(|(column, pass)| (pass, self.pass_times.spread(column)));
        let frame_ms = self.times.column(0);
        // The stride is odd, so that it does not alias with the period of throttled posing.
        let stride = frame_ms.len().div_ceil(MAX_LISTED_FRAMES) | 1;
        Report {
            peak_rss_bytes: self.memory.bytes(),
            peak_rss_sampled: self.memory.is_sampled(),
            version: report::VERSION,
            frames: self.times.frames(),
            threads: engine.threads(),
            state_hash: super::hash::state(engine),
            interrupted: self.interrupted,
            build: Build::THIS,
            machine: Machine::new(target.map(|target| target.gpu)),
            scene: SceneIdentity::new(engine),
            settings: Settings::new(engine, target.map(|target| &target.renderer), self.schedule),
            counts: self.counts.clone(),
            gpu_bytes: target.map_or(0, |target| target.renderer.bytes()),
            ms: rows.map(|(column, row)| (row, self.times.spread(column))).collect(),
            gpu_ms: (self.pass_times.frames() > 0).then(|| passes.collect()),
            frame_ms: frame_ms.into_iter().step_by(stride).collect(),
            warnings: [engine.warnings(), self.adapter_warnings()].concat(),
        }
    }
}
