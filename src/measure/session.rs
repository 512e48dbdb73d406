//! One headless run: frames at a fixed step, and their times.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use image::RgbImage;
use indexmap::IndexMap;

use super::bottleneck::Medians;
use super::frame_queue::Finished;
use super::machine::{Machine, PeakMemory};
use super::reference::ReferenceLoop;
use super::render_target::{MeasuredStages, RenderTarget};
use super::report::{self, Build, MeanCounts, Report, SceneIdentity, Settings};
use super::schedule::{Method, Schedule};
use super::timings::Timings;
use crate::engine::{Engine, STAGES, STEP_SECONDS};
use crate::error::Error;
use crate::render::Gpu;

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

pub struct Session<'a> {
    pub engine: &'a mut Engine,
    target: Option<RenderTarget<'a>>,
    times: Timings<ROWS>,
    latencies: Timings<1>,
    /// The CPU's waits for the GPU.
    waits: Timings<1>,
    counts: MeanCounts,
    memory: PeakMemory,
    reference: ReferenceLoop,
    /// The schedule that was played last.
    schedule: Schedule,
    interrupted: bool,
}

impl<'a> Session<'a> {
    /// Without `gpu`, frames end after `pose`.
    pub fn new(engine: &'a mut Engine, gpu: Option<&'a Gpu>) -> Result<Self, Error> {
        engine.prepare_for(gpu);
        let target = gpu.map(|gpu| RenderTarget::new(gpu, engine)).transpose()?;
        // Loading is the profile's first frame.
        puffin::GlobalProfiler::lock().new_frame();
        Ok(Self {
            engine,
            target,
            times: Timings::new(),
            latencies: Timings::new(),
            waits: Timings::new(),
            counts: MeanCounts::default(),
            memory: PeakMemory::new(),
            reference: ReferenceLoop::new(),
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
        // The buffers of the run before are only freed once the GPU has finished with them.
        gpu.map_or(Ok(()), Gpu::wait)?;
        engine.populate(count, hold_area)?;
        engine.reset_budget();
        PeakMemory::restart();
        Self::new(engine, gpu)
    }

    /// Warnings about settings that the adapter does not support.
    pub fn adapter_warnings(&self) -> &[String] {
        self.target.as_ref().map_or(&[], |target| &target.renderer.warnings)
    }

    /// `after_frame` is given the milliseconds of the measured frame that has just finished, if any. With
    /// [`Method::Pipelined`] that is an earlier frame than the engine's, and `after_frame` is timed too.
    pub fn play(
        &mut self,
        task: &str,
        schedule: Schedule,
        monitor: &dyn Monitor,
        mut after_frame: impl FnMut(&Self, Option<f32>) -> Result<ControlFlow<()>, Error>,
    ) -> Result<(), Error> {
        let method = if self.target.is_some() { schedule.method } else { Method::Serial };
        self.schedule = Schedule { method, ..schedule };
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
                // Between pipelined frames the loop would be timed, and would give the GPU time to catch up.
                if method == Method::Serial || index == schedule.skipped {
                    self.reference.poll(self.engine);
                }
                measured = self.frame(index >= unmeasured)?;
            }
            puffin::GlobalProfiler::lock().new_frame();
            self.memory.poll();
            monitor.advance();
            if after_frame(self, measured)?.is_break() {
                break;
            }
        }
        self.finish_frames_in_flight()?;
        self.reference.poll(self.engine);
        Ok(())
    }

    /// Plays a frame. Returns the milliseconds of the measured frame that finished meanwhile, if any.
    fn frame(&mut self, is_measured: bool) -> Result<Option<f32>, Error> {
        crate::profile::scope!("frame");
        let engine = &mut *self.engine;
        let steps = Schedule::STEPS_PER_SECOND.div_ceil(self.schedule.fps);
        let seconds = 1.0 / (self.schedule.fps * steps) as f32;
        (1..steps).try_for_each(|_| engine.step(seconds))?;

        let started = Instant::now();
        engine.step(seconds)?;
        let stepped = started.elapsed();
        let finished = match &mut self.target {
            Some(target) => target.draw(engine, started, is_measured, self.schedule.method)?,
            None => {
                let record = is_measured.then(|| engine.times());
                Some(Finished { interval: stepped, waited: Duration::ZERO, latency: stepped, record })
            }
        };
        if is_measured {
            let counts = self.target.as_mut().map_or(*engine.counts(), |target| target.renderer.counts());
            self.counts.add(&counts, engine.quality_in_force());
        }
        Ok(finished.and_then(|frame| self.count_finished(frame)))
    }

    fn finish_frames_in_flight(&mut self) -> Result<(), Error> {
        let Some(target) = &mut self.target else { return Ok(()) };
        for frame in target.finish()? {
            self.add_times(&frame);
        }
        Ok(())
    }

    /// Lets a frame steer the scene's budget. Returns its milliseconds if it is a measured one.
    fn count_finished(&mut self, frame: Finished<MeasuredStages>) -> Option<f32> {
        self.add_times(&frame);
        self.engine.meet_budget(milliseconds(frame.interval));
        frame.record.map(|_| milliseconds(frame.interval))
    }

    fn add_times(&mut self, frame: &Finished<MeasuredStages>) {
        let Some(mut stages) = frame.record else { return };
        let [interval, waited, latency] = [frame.interval, frame.waited, frame.latency].map(milliseconds);
        // Waiting for the GPU is part of `draw`, the last stage.
        stages.0[STAGES.len() - 1] += waited;
        let mut row = [0.0; ROWS];
        let (totals, stage_times) = row.split_at_mut(TOTALS.len());
        totals.copy_from_slice(&[interval, stages.cpu()]);
        stage_times.copy_from_slice(&stages.0);
        self.times.add(row);
        self.latencies.add([latency]);
        self.waits.add([waited]);
    }

    /// The last frame that was played. `None` if no frame was measured, or if nothing is drawn.
    pub fn picture(&self) -> Result<Option<RgbImage>, Error> {
        let Some(target) = self.target.as_ref().filter(|_| self.times.frames() > 0) else { return Ok(None) };
        super::picture::read(&target.picture, self.engine.size(), target.gpu).map(Some)
    }

    pub fn report(&mut self) -> Report {
        let engine = &*self.engine;
        let target = self.target.as_ref();
        let rows = TOTALS.into_iter().chain(STAGES).enumerate();
        let frame_ms = self.times.column(0);
        // The stride is odd, so that it does not alias with the period of throttled posing.
        let stride = frame_ms.len().div_ceil(MAX_LISTED_FRAMES) | 1;
        let ms: IndexMap<_, _> = rows.map(|(column, row)| (row, self.times.spread(column))).collect();
        let gpu_ms = target.and_then(RenderTarget::pass_stats);
        let wait_ms = self.waits.spread(0);
        let gpu_upload = gpu_ms.as_ref().map_or(0.0, |passes| passes["upload"].p50);
        let medians = Medians {
            frame: ms["frame"].p50,
            cpu: ms["cpu"].p50,
            upload: ms["upload"].p50,
            draw: ms["draw"].p50,
            wait: if self.schedule.method == Method::Pipelined { wait_ms.p50 } else { 0.0 },
            gpu_upload,
            gpu_passes: gpu_ms.iter().flatten().map(|(_, stats)| stats.p50).sum::<f32>() - gpu_upload,
        };
        Report {
            peak_rss_bytes: self.memory.bytes(),
            peak_rss_sampled: self.memory.is_sampled(),
            version: report::VERSION,
            frames: self.times.frames(),
            runs: 1,
            run_ms: vec![ms["frame"].p50],
            counted_runs: 1,
            reference_ms: self.reference.stats(),
            other_load: None,
            threads: engine.threads(),
            state_hash: super::hash::state(engine),
            interrupted: self.interrupted,
            build: Build::THIS,
            machine: Machine::new(target.map(|target| target.gpu)),
            scene: SceneIdentity::new(engine),
            settings: Settings::new(engine, target.map(|target| &target.renderer), self.schedule),
            counts: self.counts.clone(),
            gpu_bytes: target.map_or(0, |target| target.renderer.bytes()),
            method: self.schedule.method,
            bottleneck: medians.bottleneck(),
            ms,
            latency_ms: self.latencies.spread(0),
            wait_ms,
            gpu_ms,
            frame_ms: frame_ms.into_iter().step_by(stride).collect(),
            warnings: [engine.warnings(), self.adapter_warnings()].concat(),
        }
    }
}

fn milliseconds(time: Duration) -> f32 {
    time.as_secs_f32() * 1e3
}
