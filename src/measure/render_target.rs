//! The GPU's side of a headless run: the picture, the frames in flight, and the times of their passes.

use std::time::Instant;

use indexmap::IndexMap;

use super::frame_queue::{Finished, FrameQueue, GpuFence, Submitted};
use super::schedule::Method;
use super::timings::{TimeStats, Timings};
use crate::engine::{Engine, StageTimes};
use crate::error::Error;
use crate::render::{FRAMES_IN_FLIGHT, Gpu, Offscreen, PASSES, PassTimes, Renderer};

/// The stage times of a frame that is measured. `None` for a frame of the warm-up.
pub type MeasuredStages = Option<StageTimes>;

pub struct RenderTarget<'a> {
    pub gpu: &'a Gpu,
    pub renderer: Renderer,
    pub picture: Offscreen,
    queue: FrameQueue<GpuFence<'a>, MeasuredStages>,
    /// The frames that were drawn before the first measured one.
    warm_up_frames: u64,
    pass_times: Timings<{ PASSES.len() }>,
}

impl<'a> RenderTarget<'a> {
    pub fn new(gpu: &'a Gpu, engine: &Engine) -> Result<Self, Error> {
        Ok(Self {
            gpu,
            picture: Offscreen::new(gpu, engine.size(), Offscreen::FORMAT)?,
            renderer: engine.renderer(gpu, Offscreen::FORMAT)?,
            queue: FrameQueue::new(FRAMES_IN_FLIGHT),
            warm_up_frames: 0,
            pass_times: Timings::new(),
        })
    }

    /// Submits the engine's frame, whose step began at `started`. Returns the frame that it had to wait for.
    pub fn draw(
        &mut self,
        engine: &mut Engine,
        started: Instant,
        is_measured: bool,
        method: Method,
    ) -> Result<Option<Finished<MeasuredStages>>, Error> {
        let stepped = started.elapsed();
        let earlier = self.queue.make_room()?;
        let resumed = Instant::now();
        let timed = self.renderer.timer.collect(self.gpu);
        self.add_pass_times(timed);
        engine.draw(&mut self.renderer, &self.picture.view, None)?;
        self.warm_up_frames += u64::from(!is_measured);
        let fence = GpuFence::new(self.gpu);
        let submitting = resumed.elapsed();
        // Some drivers block in a submission until the one before it is done. So the timer's and the fence's
        // submissions count towards `draw`, or the GPU's time would show in no stage.
        let mut stages = engine.times();
        let [.., upload, draw] = &mut stages.0;
        *draw = submitting.as_secs_f32() * 1e3 - *upload;
        let record = is_measured.then_some(stages);
        self.queue.push(Submitted { fence, started, busy: stepped + submitting, record });
        Ok(match method {
            Method::Pipelined => earlier,
            Method::Serial => self.queue.drain()?.pop(),
        })
    }

    /// Waits for the frames in flight and for their timestamps, and returns those frames.
    pub fn finish(&mut self) -> Result<Vec<Finished<MeasuredStages>>, Error> {
        let frames = self.queue.drain()?;
        let timed = self.renderer.timer.collect_all(self.gpu)?;
        self.add_pass_times(timed);
        Ok(frames)
    }

    /// `None` if the GPU timed no measured frame.
    pub fn pass_stats(&self) -> Option<IndexMap<&'static str, TimeStats>> {
        let rows =
            PASSES.into_iter().enumerate().map(|(column, pass)| (pass, self.pass_times.spread(column)));
        (self.pass_times.frames() > 0).then(|| rows.collect())
    }

    fn add_pass_times(&mut self, frames: Vec<(u64, PassTimes)>) {
        for (_, times) in frames.into_iter().filter(|&(frame, _)| frame >= self.warm_up_frames) {
            self.pass_times.add(times);
        }
    }
}
