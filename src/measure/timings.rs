//! The times of a run's frames, in bounded memory, and their statistics.

use serde::Serialize;

use crate::random::Random;

/// Up to this many frames, percentiles are exact. Past it, they are those of a uniform sample.
const MAX_KEPT: usize = 1 << 15;

/// The milliseconds of one stage over a run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Spread {
    pub p50: f32,
    pub p95: f32,
    pub p99: f32,
    pub max: f32,
    pub mean: f32,
    /// Half the width of a 95% interval for `p50`, from how the median drifted during the run.
    pub noise: f32,
}

/// `N` times for each frame.
pub struct Timings<const N: usize> {
    /// Each with its frame's number.
    kept: Vec<(u64, [f32; N])>,
    frames: u64,
    sums: [f64; N],
    maxima: [f32; N],
    random: Random,
}

impl<const N: usize> Timings<N> {
    pub fn new() -> Self {
        Self { kept: Vec::new(), frames: 0, sums: [0.0; N], maxima: [0.0; N], random: Random::new(0) }
    }

    pub fn frames(&self) -> u64 {
        self.frames
    }

    /// Reservoir sampling, since keeping every nth frame would fall in step with throttled posing.
    pub fn add(&mut self, times: [f32; N]) {
        for ((sum, most), time) in self.sums.iter_mut().zip(&mut self.maxima).zip(times) {
            (*sum, *most) = (*sum + f64::from(time), most.max(time));
        }
        self.frames += 1;
        if self.kept.len() < MAX_KEPT {
            self.kept.push((self.frames, times));
        } else if let Some(place) = self.kept.get_mut((self.random.bits() % self.frames) as usize) {
            *place = (self.frames, times);
        }
    }

    /// The kept times of one column, in the order of their frames.
    pub fn column(&self, column: usize) -> Vec<f32> {
        let mut times: Vec<_> = self.kept.iter().map(|(frame, times)| (*frame, times[column])).collect();
        times.sort_unstable_by_key(|&(frame, _)| frame);
        times.into_iter().map(|(_, time)| time).collect()
    }

    pub fn spread(&self, column: usize) -> Spread {
        let mut times = self.column(column);
        let noise = noise(&mut times);
        let [p50, p95, p99] = percentiles(&mut times, [50, 95, 99]);
        let mean = (self.sums[column] / self.frames.max(1) as f64) as f32;
        Spread { p50, p95, p99, max: self.maxima[column], mean, noise }
    }
}

/// By nearest rank, so each is a time that some frame took.
fn percentiles<const N: usize>(times: &mut [f32], percents: [usize; N]) -> [f32; N] {
    times.sort_unstable_by(f32::total_cmp);
    percents
        .map(|percent| (times.len() * percent).div_ceil(100).checked_sub(1).map_or(0.0, |rank| times[rank]))
}

/// Neighbouring frames are alike, so the run is cut into stretches and their medians are the samples.
fn noise(times: &mut [f32]) -> f32 {
    /// Student's t at 97.5%, for two to eight stretches.
    const T: [f32; 7] = [12.71, 4.30, 3.18, 2.78, 2.57, 2.45, 2.36];
    let (length, stretches) = (times.len(), times.len().min(T.len() + 1));
    let Some(t) = stretches.checked_sub(2).map(|index| T[index]) else { return 0.0 };
    let medians: Vec<f32> = (0..stretches)
        .map(|index| {
            percentiles(&mut times[index * length / stretches..(index + 1) * length / stretches], [50])[0]
        })
        .collect();
    let count = stretches as f32;
    let mean = medians.iter().sum::<f32>() / count;
    let variance = medians.iter().map(|median| (median - mean).powi(2)).sum::<f32>() / (count - 1.0);
    t * (variance / count).sqrt()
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
        let Spread { p50, p95, p99, max, mean, .. } = timings((1..=200).rev()).spread(0);
        assert_eq!([p50, p95, p99, max, mean], [100.0, 190.0, 198.0, 200.0, 100.5]);
        assert_eq!(timings(0..0).spread(0), Spread::default());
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
        assert_eq!((long.kept.len(), long.frames(), spread.max), (MAX_KEPT, 1_000_000, 999_999.0));
        assert!((spread.p50 - 5e5).abs() < 1e4 && (spread.p95 - 9.5e5).abs() < 5e3, "{spread:?}");
    }
}
