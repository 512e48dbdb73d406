//! The largest crowd whose 95th-percentile frame fits a budget.

use std::ops::ControlFlow;

use serde::Serialize;

use super::{Bottleneck, Monitor, Report, Schedule, Session};
use crate::engine::Engine;
use crate::error::{Error, ErrorKind};
use crate::format;
use crate::render::Gpu;

/// The search ends when the smallest count that misses the budget is within this fraction of the largest that
/// fits.
const TOLERANCE: f64 = 0.03;
const FIRST_COUNT: u64 = 16;

pub struct SearchSettings {
    pub budget_ms: f32,
    pub schedule: Schedule,
    pub hold_area: bool,
    pub max: u64,
}

#[derive(Debug, Default, Serialize)]
pub struct SearchResult {
    /// The largest number of characters measured to fit. Characters that an emitter had yet to spawn are not
    /// counted.
    pub count: u64,
    /// The stage that limited the smallest crowd that missed; or `memory`, `max-count` or `interrupt`.
    pub limited_by: &'static str,
    /// Of that same crowd. `None` if none was measured to miss, or if it could not be run.
    pub bottleneck: Option<Bottleneck>,
    /// Whether the graphics device failed, which ends the search early. `count` is then a lower bound.
    pub device_failed: bool,
    /// In the order tried.
    pub trials: Vec<Trial>,
    /// The run at `count`. `None` if not even one character fits.
    pub report: Option<Report>,
}

#[derive(Debug, Serialize)]
pub struct Trial {
    pub count: u64,
    pub fits: bool,
    /// `None` if the crowd could not be run, in which case `refusal` holds the error.
    pub p95_ms: Option<f32>,
    pub refusal: Option<String>,
}

impl SearchResult {
    /// The result of a search that [`find`] gave up on with `error`.
    pub fn refused(error: &Error, gpu: Option<&Gpu>, settings: &SearchSettings) -> Self {
        let mut result = Self::default();
        result.add_refusal(FIRST_COUNT.min(settings.max), error, gpu);
        result
    }

    fn add_refusal(&mut self, count: u64, error: &Error, gpu: Option<&Gpu>) {
        self.trials.push(Trial { count, fits: false, p95_ms: None, refusal: Some(error.to_string()) });
        self.limited_by = if error.kind() == ErrorKind::OutOfMemory { "memory" } else { "draw" };
        self.bottleneck = None;
        // `wgpu` reports a lost device only when it is polled.
        self.device_failed = gpu.is_some_and(|gpu| gpu.wait().is_err());
    }
}

/// Searches for the capacity, using `engine`'s current shortcuts.
pub fn find(
    engine: &mut Engine,
    gpu: Option<&Gpu>,
    settings: &SearchSettings,
    monitor: &dyn Monitor,
) -> Result<SearchResult, Error> {
    search(gpu, settings, |count| try_count(engine, gpu, settings, count, monitor))
}

fn search(
    gpu: Option<&Gpu>,
    settings: &SearchSettings,
    mut measure: impl FnMut(u64) -> Result<Report, Error>,
) -> Result<SearchResult, Error> {
    let mut result = SearchResult { limited_by: "max-count", ..SearchResult::default() };
    let mut range = SearchRange { fits: 0, misses: None, max: settings.max };
    let mut headroom = 1.0;
    while let Some(count) = range.next(headroom) {
        let report = match measure(count) {
            Ok(report) if report.interrupted => {
                return Ok(SearchResult { limited_by: "interrupt", bottleneck: None, ..result });
            }
            Ok(report) => report,
            // If a smaller crowd ran, the error is due to the crowd's size.
            Err(error) if result.report.is_some() => {
                range.misses = Some(count);
                result.add_refusal(count, &error, gpu);
                if result.device_failed {
                    break;
                }
                continue;
            }
            Err(error) => return Err(error),
        };
        let p95_ms = report.ms["frame"].p95;
        let fits = p95_ms <= settings.budget_ms;
        result.trials.push(Trial { count, fits, p95_ms: Some(p95_ms), refusal: None });
        if fits {
            range.fits = count;
            headroom = f64::from(settings.budget_ms / p95_ms);
            result.count = report.counts.simulated.get().round() as u64;
            result.report = Some(report);
        } else {
            range.misses = Some(count);
            result.limited_by = report.limiting_stage();
            result.bottleneck = Some(report.bottleneck);
        }
    }
    Ok(result)
}

/// Measures one count. Stops early once so many frames are late that the 95th percentile must miss the
/// budget.
fn try_count(
    engine: &mut Engine,
    gpu: Option<&Gpu>,
    settings: &SearchSettings,
    count: u64,
    monitor: &dyn Monitor,
) -> Result<Report, Error> {
    let mut session = Session::restart(engine, gpu, Some(count), settings.hold_area)?;
    let task = format::plural(count as usize, "character");
    let mut late_frames = 0;
    session.play(&task, settings.schedule, monitor, |_, frame_ms| {
        late_frames += u64::from(frame_ms.is_some_and(|ms| ms > settings.budget_ms));
        Ok(if late_frames > settings.schedule.frames / 20 {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        })
    })?;
    Ok(session.report())
}

/// The bounds of the search: the largest count known to fit, and the smallest known to miss.
struct SearchRange {
    fits: u64,
    misses: Option<u64>,
    max: u64,
}

impl SearchRange {
    /// The next count to try. `headroom` is the budget divided by the frame time at `fits`.
    fn next(&self, headroom: f64) -> Option<u64> {
        let fits = self.fits as f64;
        let guess = match self.misses {
            None if self.fits == 0 => FIRST_COUNT,
            None => (fits * (headroom * 1.1).clamp(1.5, 8.0)).ceil() as u64,
            Some(misses) if misses as f64 <= fits * (1.0 + TOLERANCE) => return None,
            Some(_) if self.fits == 0 => 1,
            Some(misses) => (fits * misses as f64).sqrt().ceil() as u64,
        };
        let max_candidate = self.misses.map_or(self.max, |misses| misses - 1);
        Some(guess.min(max_candidate)).filter(|&count| count > self.fits)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::Options;
    use crate::render::{AdapterChoice, GpuError};

    struct Silent;

    impl Monitor for Silent {
        fn begin(&self, _: &str, _: u64) {}

        fn advance(&self) {}

        fn is_interrupted(&self) -> bool {
            false
        }
    }

    /// A search that no crowd is too slow for. `before_trial` is given each count, and may fail its trial.
    fn search_with(before_trial: impl Fn(&Gpu, u64) -> Result<(), GpuError>) -> SearchResult {
        let scene = "render = { msaa = 1, shadows = false }
            characters.dog.model = 'dog.glb'
            crowds = [{ count = 1, play = 'Run' }]";
        let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/scenes/cast");
        let mut engine = Engine::from_toml(scene, folder, &Options::default().size(16, 16)).unwrap();
        let gpu = Gpu::headless(&AdapterChoice::default()).unwrap_or_else(|error| panic!("{error}"));
        let schedule = Schedule { warm_up: 1, ..Schedule::bench(0.0, 2) };
        let settings = SearchSettings { budget_ms: f32::MAX, schedule, hold_area: false, max: 1000 };
        let measure = |count| {
            before_trial(&gpu, count)?;
            try_count(&mut engine, Some(&gpu), &settings, count, &Silent)
        };
        search(Some(&gpu), &settings, measure).unwrap()
    }

    #[test]
    fn a_crowd_that_does_not_fit_on_the_device_is_a_miss_and_the_search_goes_on() {
        let result = search_with(|_, count| if count > 30 { Err(GpuError::OutOfMemory) } else { Ok(()) });
        assert_eq!((result.count, result.limited_by, result.device_failed), (30, "memory", false));
    }

    #[test]
    fn a_device_that_fails_leaves_the_largest_crowd_that_ran() {
        let result = search_with(|gpu, count| {
            if count > 128 {
                gpu.device.destroy();
            }
            Ok(())
        });
        assert_eq!((result.count, result.trials.len(), result.device_failed), (128, 3, true));
        assert!(result.trials[2].refusal.as_ref().unwrap().contains("graphics device failed"));
    }

    #[test]
    fn the_search_ends_at_or_just_below_the_true_capacity() {
        for capacity in [0, 1, 2, 15, 16, 17, 1003, 123_456, 1_000_000, 5_000_000] {
            let mut range = SearchRange { fits: 0, misses: None, max: 1_000_000 };
            let mut trials = 0;
            while let Some(count) = range.next(capacity as f64 / range.fits.max(1) as f64) {
                if count <= capacity {
                    range.fits = count
                } else {
                    range.misses = Some(count)
                }
                trials += 1;
            }
            let found = range.fits;
            let best = capacity.min(range.max);
            assert!(
                found <= best && found as f64 * (1.0 + TOLERANCE) >= best as f64,
                "{found} of {capacity}"
            );
            assert!(trials <= 14, "{trials} trials for {capacity}");
        }
    }
}
