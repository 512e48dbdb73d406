//! How fast the machine itself is during a run, from a fixed loop that the workers time between frames.
//!
//! A core that shares its units with a busy neighbour, or that has lowered its clock, can take nearly twice as long
//! for seconds on end. No counter of the system shows that, and a run inside such a spell looks perfectly steady.

use std::hint::black_box;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use glam::Vec4;

use super::TimeStats;
use super::statistics::median;
use super::timings::Timings;
use crate::engine::Engine;

const INTERVAL: Duration = Duration::from_millis(5);
/// A run in which the loop took this many times as long as in another was slowed by the machine.
const DISTURBED_SLOWDOWN: f32 = 1.1;

pub fn is_disturbed(reference_ms: f32, fastest_ms: f32) -> bool {
    reference_ms > fastest_ms * DISTURBED_SLOWDOWN
}

pub struct ReferenceLoop {
    times: Timings<1>,
    sampled_at: Option<Instant>,
}

impl ReferenceLoop {
    pub fn new() -> Self {
        Self { times: Timings::new(), sampled_at: None }
    }

    /// Takes a sample if one is due. Call it where no time is being measured, and the GPU is idle.
    pub fn poll(&mut self, engine: &Engine) {
        if self.sampled_at.is_some_and(|at| at.elapsed() < INTERVAL) {
            return;
        }
        let threads = engine.threads();
        let ready = AtomicUsize::new(0);
        let times = engine.on_each_worker(|| {
            // All start together, so that workers on one physical core slow each other alike in every sample.
            ready.fetch_add(1, Ordering::Relaxed);
            while ready.load(Ordering::Relaxed) < threads {
                std::thread::yield_now();
            }
            median([(); 3].map(|()| time_loop()))
        });
        self.times.add([times.iter().sum::<f32>() / threads as f32]);
        self.sampled_at = Some(Instant::now());
    }

    pub fn stats(&self) -> TimeStats {
        self.times.spread(0)
    }
}

/// In milliseconds, about 0.02. It keeps the SIMD units full, so it suffers from a neighbour as much as any stage.
/// Reports of different releases are compared by it, so it must not change.
fn time_loop() -> f32 {
    let mut values = [Vec4::ONE; 256];
    let offsets = black_box([Vec4::ONE; 256]);
    let started = Instant::now();
    for _ in 0..128 {
        for (value, &offset) in values.iter_mut().zip(&offsets) {
            *value = (*value * 0.5 + offset) * 0.5 + offset * 0.3;
        }
        black_box(&mut values);
    }
    started.elapsed().as_secs_f32() * 1e3
}
