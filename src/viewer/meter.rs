//! Recent frame times, and averages that update slowly enough to read.

use std::collections::VecDeque;

use sysinfo::System;

use crate::engine::{STAGES, StageTimes};
use crate::memory;
use crate::prepare::Counts;
use crate::render::PASSES;

/// The number of frames in the graph.
pub const HISTORY: usize = 116;
/// Times are averaged over this long, and each average is shown for as long.
const AVERAGING_WINDOW_MS: f32 = 400.0;

/// Means, in milliseconds.
#[derive(Clone, Copy, Default)]
pub struct Averages {
    pub frame: f32,
    pub stages: [f32; STAGES.len()],
    /// `None` where the adapter has no timestamps.
    pub passes: Option<[f32; PASSES.len()]>,
}

#[derive(Default)]
pub struct FrameMeter {
    /// Milliseconds, oldest first.
    pub history: VecDeque<f32>,
    pub averages: Averages,
    pub resident_bytes: Option<u64>,
    pub gpu_bytes: u64,
    /// Of the latest frame, after occlusion culling.
    pub counts: Counts,
    /// The averages being accumulated, and the number of frames in them.
    next: Averages,
    frames: f32,
    system: System,
}

impl FrameMeter {
    pub fn record(
        &mut self,
        ms: f32,
        stages: StageTimes,
        passes: Option<[f32; PASSES.len()]>,
        gpu_bytes: u64,
    ) {
        if self.history.len() == HISTORY {
            self.history.pop_front();
        }
        self.history.push_back(ms);

        self.frames += 1.0;
        let next = &mut self.next;
        let weight = self.frames.recip();
        let add = |(mean, ms): (&mut f32, f32)| *mean += (ms - *mean) * weight;
        add((&mut next.frame, ms));
        next.stages.iter_mut().zip(stages.0).for_each(add);
        if let Some(passes) = passes {
            next.passes.get_or_insert(passes).iter_mut().zip(passes).for_each(add);
        }
        if next.frame * self.frames >= AVERAGING_WINDOW_MS || self.history.len() == 1 {
            self.averages = std::mem::take(next);
            self.frames = 0.0;
            self.resident_bytes = memory::resident_bytes(&mut self.system);
            self.gpu_bytes = gpu_bytes;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn averages_cover_their_window_and_hold_until_the_next_window_ends() {
        let mut meter = FrameMeter::default();
        let mut record = |ms: f32| {
            meter.record(ms, StageTimes([ms / 10.0; STAGES.len()]), Some([ms / 2.0; PASSES.len()]), 0);
            (meter.averages.frame, meter.averages.stages[0], meter.averages.passes.unwrap()[0])
        };
        let first = record(10.0);
        assert_eq!([first, record(100.0), record(300.0)], [(10.0, 1.0, 5.0), first, (200.0, 20.0, 100.0)]);
    }
}
