//! Which frames a headless run skips, warms up on and measures.

use serde::Serialize;

use crate::engine::STEP_SECONDS;

/// How a run's frames follow each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Method {
    /// The CPU prepares a frame while the GPU draws earlier ones, as in the window.
    Pipelined,
    /// Each frame is finished before the next begins. Work between frames is then not timed, and does not
    /// give the GPU time to catch up.
    Serial,
}

/// The frames of a run, in order.
#[derive(Clone, Copy, Debug)]
pub struct Schedule {
    /// Steps that are only simulated.
    pub skipped: u64,
    /// Frames that are drawn and not counted.
    pub warm_up: u64,
    pub frames: u64,
    /// Frames per second of simulated time. Below 60, each frame runs several equal steps and draws the last.
    pub fps: u32,
    /// A run that draws nothing is serial whatever this says.
    pub method: Method,
}

impl Schedule {
    pub(super) const STEPS_PER_SECOND: u32 = (1.0 / STEP_SECONDS).round() as u32;

    /// A benchmark of `frames`, `start_seconds` into the scene.
    pub fn bench(start_seconds: f32, frames: u64) -> Self {
        let skipped = (f64::from(start_seconds) * f64::from(Self::STEPS_PER_SECOND)).round() as u64;
        Self { skipped, warm_up: 5, frames, fps: Self::STEPS_PER_SECOND, method: Method::Pipelined }
    }
}
