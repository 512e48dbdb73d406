//! The times of a run's frames, in bounded memory, and their statistics.

use serde::Serialize;

use super::statistics;
use crate::random::Random;

/// Percentiles are exact up to this many frames. Beyond that, they come from a uniform sample of the frames.
const MAX_SAMPLES: usize = 1 << 15;

/// Statistics of one stage's times over a run, in milliseconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct TimeStats {
    pub p50: f32,
    pub p95: f32,
    pub p99: f32,
    pub max: f32,
    pub mean: f32,
    /// Half the width of a 95% confidence interval for `p50`, from how the median drifted during the run
    /// or differed between runs.
    pub noise: f32,
}

/// Collects `N` times for each frame, one per column.
pub struct Timings<const N: usize> {
    /// The sampled frames, each with its frame number.
    samples: Vec<(u64, [f32; N])>,
    frames: u64,
    sums: [f64; N],
    maxima: [f32; N],
    random: Random,
}

impl<const N: usize> Timings<N> {
    pub fn new() -> Self {
        Self { samples: Vec::new(), frames: 0, sums: [0.0; N], maxima: [0.0; N], random: Random::new(0) }
    }

    pub fn frames(&self) -> u64 {
        self.frames
    }

    /// Adds a frame, by reservoir sampling. Keeping every nth frame would alias with throttled posing.
    pub fn add(&mut self, times: [f32; N]) {
        for ((sum, max), time) in self.sums.iter_mut().zip(&mut self.maxima).zip(times) {
            *sum += f64::from(time);
            *max = max.max(time);
        }
        self.frames += 1;
        if self.samples.len() < MAX_SAMPLES {
            self.samples.push((self.frames, times));
        } else if let Some(sample) = self.samples.get_mut((self.random.bits() % self.frames) as usize) {
            *sample = (self.frames, times);
        }
    }

    /// The sampled times of one column, in frame order.
    pub fn column(&self, column: usize) -> Vec<f32> {
        let mut times: Vec<_> = self.samples.iter().map(|(frame, times)| (*frame, times[column])).collect();
        times.sort_unstable_by_key(|&(frame, _)| frame);
        times.into_iter().map(|(_, time)| time).collect()
    }

    pub fn spread(&self, column: usize) -> TimeStats {
        let mut times = self.column(column);
        let noise = noise(&mut times);
        let [p50, p95, p99] = percentiles(&mut times, [50, 95, 99]);
        let mean = (self.sums[column] / self.frames.max(1) as f64) as f32;
        TimeStats { p50, p95, p99, max: self.maxima[column], mean, noise }
    }
}

/// Nearest-rank percentiles, so that each result is a time that some frame took.
fn percentiles<const N: usize>(times: &mut [f32], percents: [usize; N]) -> [f32; N] {
    times.sort_unstable_by(f32::total_cmp);
    percents
        .map(|percent| (times.len() * percent).div_ceil(100).checked_sub(1).map_or(0.0, |rank| times[rank]))
}

/// Computes [`TimeStats::noise`]. Neighbouring frames are correlated, so the run is cut into batches, and the
/// batches' medians are the samples.
fn noise(times: &mut [f32]) -> f32 {
    const MAX_BATCHES: usize = 8;
    let length = times.len();
    let batches = length.min(MAX_BATCHES);
    let medians = (0..batches).map(|index| {
        percentiles(&mut times[index * length / batches..(index + 1) * length / batches], [50])[0]
    });
    statistics::noise(&Vec::from_iter(medians))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn timings(times: impl Iterator<Item = u32>) -> Timings<1> {
        let mut timings = Timings::new();
        times.for_each(|time| timings.add([time as f32]));
        timings
    }

    #[test]
    fn percentiles_are_by_nearest_rank() {
        let TimeStats { p50, p95, p99, max, mean, .. } = timings((1..=200).rev()).spread(0);
        assert_eq!([p50, p95, p99, max, mean], [100.0, 190.0, 198.0, 200.0, 100.5]);
        assert_eq!(timings(0..0).spread(0), TimeStats::default());
        assert_eq!(timings(7..8).spread(0).p99, 7.0);
    }

    #[test]
    fn drift_is_noise_and_a_lone_spike_is_not() {
        assert_eq!(timings((0..80).map(|frame| if frame == 9 { 500 } else { 10 })).spread(0).noise, 0.0);
        let halves = timings((0..80).map(|frame| if frame < 40 { 10 } else { 12 })).spread(0);
        assert!((halves.noise - 2.36 / 7.0_f32.sqrt()).abs() < 1e-5, "{halves:?}");
    }

    #[test]
    fn a_long_run_keeps_a_fair_sample_and_its_true_maximum() {
        let long = timings(0..1_000_000);
        let spread = long.spread(0);
        assert_eq!((long.samples.len(), long.frames(), spread.max), (MAX_SAMPLES, 1_000_000, 999_999.0));
        assert!((spread.p50 - 5e5).abs() < 1e4 && (spread.p95 - 9.5e5).abs() < 5e3, "{spread:?}");
    }
}
