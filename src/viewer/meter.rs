//! Recent frame times, and means of them that hold still long enough to be read.

use std::collections::VecDeque;

use sysinfo::System;

use crate::engine::{STAGES, StageTimes, memory};
use crate::render::PASSES;

/// The frames in the graph.
pub const HISTORY: usize = 116;
/// How long a reading is gathered for, and then shown.
const READING_MS: f32 = 400.0;

/// Means, in milliseconds.
#[derive(Clone, Copy, Default)]
pub struct Reading {
    pub frame: f32,
    pub stages: [f32; STAGES.len()],
    /// `None` where the adapter has no timestamps.
    pub passes: Option<[f32; PASSES.len()]>,
}

#[derive(Default)]
pub struct Meter {
    /// Milliseconds, oldest first.
    pub history: VecDeque<f32>,
    pub reading: Reading,
    pub resident_bytes: Option<u64>,
    pub gpu_bytes: u64,
    /// The reading that is being gathered, and its frames so far.
    next: Reading,
    frames: f32,
    system: System,
}

impl Meter {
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
        let (next, share) = (&mut self.next, self.frames.recip());
        let add = |(mean, ms): (&mut f32, f32)| *mean += (ms - *mean) * share;
        add((&mut next.frame, ms));
        next.stages.iter_mut().zip(stages.0).for_each(add);
        if let Some(passes) = passes {
            next.passes.get_or_insert(passes).iter_mut().zip(passes).for_each(add);
        }
        if next.frame * self.frames >= READING_MS || self.history.len() == 1 {
            (self.reading, self.frames) = (std::mem::take(next), 0.0);
            (self.resident_bytes, self.gpu_bytes) = (memory::resident_bytes(&mut self.system), gpu_bytes);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reading_is_the_mean_of_its_frames_and_holds_until_the_next() {
        let mut meter = Meter::default();
        let mut record = |ms: f32| {
            meter.record(ms, StageTimes([ms / 10.0; STAGES.len()]), Some([ms / 2.0; PASSES.len()]), 0);
            (meter.reading.frame, meter.reading.stages[0], meter.reading.passes.unwrap()[0])
        };
        let first = record(10.0);
        assert_eq!([first, record(100.0), record(300.0)], [(10.0, 1.0, 5.0), first, (200.0, 20.0, 100.0)]);
    }
}
