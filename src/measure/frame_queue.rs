//! The frames that the GPU has not finished, and the time that each frame counts for.
//!
//! A frame's time runs from the end of the wait for the frame before it to the end of the wait for itself.
//! These intervals leave no gap, and the last one ends with the GPU idle, so no work goes uncounted.

use std::collections::VecDeque;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use crate::render::{Gpu, GpuError};

/// The end of one frame's work on the GPU.
pub trait Fence {
    fn wait(self) -> Result<Wait, GpuError>;
}

pub struct Wait {
    pub began: Instant,
    pub ended: Instant,
    /// When the CPU first saw that the work was finished, which may be before the wait began.
    pub seen_finished: Instant,
}

pub struct GpuFence<'a> {
    gpu: &'a Gpu,
    submission: wgpu::SubmissionIndex,
    seen_finished: Arc<OnceLock<Instant>>,
}

impl<'a> GpuFence<'a> {
    /// A fence behind all that has been submitted to `gpu`.
    pub fn new(gpu: &'a Gpu) -> Self {
        let seen_finished = Arc::new(OnceLock::new());
        let stamp = Arc::clone(&seen_finished);
        gpu.queue.on_submitted_work_done(move || _ = stamp.set(Instant::now()));
        Self { gpu, submission: gpu.queue.submit([]), seen_finished }
    }
}

impl Fence for GpuFence<'_> {
    fn wait(self) -> Result<Wait, GpuError> {
        crate::profile::scope!("wait for GPU");
        let began = Instant::now();
        self.gpu.poll(wgpu::PollType::Wait { submission_index: Some(self.submission), timeout: None })?;
        let ended = Instant::now();
        Ok(Wait { began, ended, seen_finished: self.seen_finished.get().copied().unwrap_or(ended) })
    }
}

/// A frame that was submitted. `T` is what the caller wants back when it has finished.
pub struct Submitted<F, T> {
    pub fence: F,
    /// When its simulation began.
    pub started: Instant,
    /// The CPU's work on it, without any wait for an earlier frame.
    pub busy: Duration,
    pub record: T,
}

pub struct Finished<T> {
    pub interval: Duration,
    /// The part of `interval` in which the CPU only waited for this frame.
    pub waited: Duration,
    /// From the start of its simulation until the CPU saw it finished.
    pub latency: Duration,
    pub record: T,
}

pub struct FrameQueue<F, T> {
    /// Oldest first.
    frames: VecDeque<Submitted<F, T>>,
    max_frames: usize,
    last_wait_ended: Option<Instant>,
}

impl<F: Fence, T> FrameQueue<F, T> {
    pub fn new(max_frames: usize) -> Self {
        Self { frames: VecDeque::new(), max_frames, last_wait_ended: None }
    }

    pub fn push(&mut self, frame: Submitted<F, T>) {
        self.frames.push_back(frame);
    }

    /// If the queue is full, waits for its oldest frame.
    ///
    /// A newer frame stays queued even if it has finished too. Taking both would give one of them an interval
    /// of 0, and the next frame twice its share.
    pub fn make_room(&mut self) -> Result<Option<Finished<T>>, GpuError> {
        let oldest = (self.frames.len() >= self.max_frames).then(|| self.frames.pop_front()).flatten();
        oldest.map(|frame| self.finish(frame, Duration::ZERO)).transpose()
    }

    /// Waits for every frame.
    pub fn drain(&mut self) -> Result<Vec<Finished<T>>, GpuError> {
        // No more frames are being prepared, so these may finish faster than the CPU could ever supply them.
        // Each therefore counts for at least its own CPU work.
        let frames = std::mem::take(&mut self.frames).into_iter();
        frames.map(|frame| (frame.busy, frame)).map(|(busy, frame)| self.finish(frame, busy)).collect()
    }

    fn finish(&mut self, frame: Submitted<F, T>, min_interval: Duration) -> Result<Finished<T>, GpuError> {
        let wait = frame.fence.wait()?;
        let previous = self.last_wait_ended.replace(wait.ended);
        // If the queue ran empty, the time until this frame started belongs to no frame.
        let from = previous.map_or(frame.started, |previous| previous.max(frame.started));
        let interval = (wait.ended - from).max(min_interval);
        Ok(Finished {
            interval,
            waited: (wait.ended - wait.began).min(interval.saturating_sub(frame.busy)),
            latency: wait.seen_finished - frame.started,
            record: frame.record,
        })
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    /// Waiting moves a simulated clock on.
    struct FakeFence<'a> {
        now: &'a Cell<Instant>,
        finishes: Instant,
    }

    impl Fence for FakeFence<'_> {
        fn wait(self) -> Result<Wait, GpuError> {
            let began = self.now.get();
            self.now.set(began.max(self.finishes));
            Ok(Wait { began, ended: self.now.get(), seen_finished: self.finishes })
        }
    }

    const WARM_UP: usize = 5;

    /// The interval, wait and latency in milliseconds of each frame after the warm-up. Every frame takes the
    /// CPU `cpu_ms` to prepare and 1 ms to upload. The warm-up's frames take the GPU as long as the first.
    fn play(cpu_ms: u64, gpu_ms: &[u64], is_serial: bool) -> Vec<[u128; 3]> {
        let ms = Duration::from_millis;
        let now = Cell::new(Instant::now());
        let mut gpu_idle_at = now.get();
        let mut queue = FrameQueue::new(2);
        let mut finished = Vec::new();
        for &gpu_ms in [gpu_ms[0]; WARM_UP].iter().chain(gpu_ms) {
            let started = now.get();
            now.set(started + ms(cpu_ms));
            finished.extend(queue.make_room().unwrap());
            now.set(now.get() + ms(1));
            gpu_idle_at = gpu_idle_at.max(now.get()) + ms(gpu_ms);
            let fence = FakeFence { now: &now, finishes: gpu_idle_at };
            queue.push(Submitted { fence, started, busy: ms(cpu_ms + 1), record: () });
            assert!(queue.frames.len() <= 2);
            if is_serial {
                finished.extend(queue.drain().unwrap());
            }
        }
        finished.extend(queue.drain().unwrap());
        let measured = finished[WARM_UP..].iter();
        measured
            .map(|frame| [frame.interval, frame.waited, frame.latency].map(|time| time.as_millis()))
            .collect()
    }

    #[test]
    fn even_the_shortest_run_gives_the_time_of_the_slower_side() {
        for frames in 1..6 {
            assert_eq!(play(9, &vec![4; frames], false), vec![[10, 0, 14]; frames], "the CPU is slower");
            assert_eq!(play(9, &vec![30; frames], false), vec![[30, 20, 89]; frames], "the GPU is slower");
        }
    }

    #[test]
    fn a_slow_frame_counts_in_full_wherever_it_falls() {
        for slow in 1..4 {
            let mut gpu_ms = [30; 4];
            gpu_ms[slow] = 500;
            let intervals: Vec<_> = play(9, &gpu_ms, false).iter().map(|frame| frame[0]).collect();
            assert_eq!(intervals, gpu_ms.map(u128::from));
        }
        assert_eq!(play(9, &[4, 4, 500], false)[2][0], 500, "the last frame of a run that the CPU limits");
    }

    #[test]
    fn waiting_in_every_frame_adds_the_two_sides() {
        assert_eq!(play(9, &[4, 30], true), [[14, 4, 14], [40, 30, 40]]);
    }
}
