//! The largest crowd whose 95th-percentile frame fits a budget.

use std::ops::ControlFlow;

use serde::Serialize;

use super::{Monitor, Report, Schedule, Session};
use crate::engine::Engine;
use crate::error::Error;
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
    /// The slowest stage of the smallest crowd that missed; or `memory`, `max-count` or `interrupt`.
    pub limited_by: &'static str,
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

/// Searches for the capacity, using `engine`'s current shortcuts.
pub fn find(
    engine: &mut Engine,
    gpu: Option<&Gpu>,
    settings: &SearchSettings,
    monitor: &dyn Monitor,
) -> Result<SearchResult, Error> {
    let mut result = SearchResult { limited_by: "max-count", ..SearchResult::default() };
    let mut range = SearchRange { fits: 0, misses: None, max: settings.max };
    let mut headroom = 1.0;
    while let Some(count) = range.next(headroom) {
        let (report, refusal) = match try_count(engine, gpu, settings, count, monitor) {
            Ok(report) if report.interrupted => {
                return Ok(SearchResult { limited_by: "interrupt", ..result });
            }
            Ok(report) => (Some(report), None),
            // If a smaller crowd ran and the device still works, the error can only be due to the crowd's
            // size.
            Err(error) if result.report.is_some() && gpu.is_none_or(|gpu| gpu.check().is_ok()) => {
                (None, Some(error.to_string()))
            }
            Err(error) => return Err(error),
        };
        let p95_ms = report.as_ref().map(|report| report.ms["frame"].p95);
        let fitting_ms = p95_ms.filter(|&ms| ms <= settings.budget_ms);
        result.trials.push(Trial { count, fits: fitting_ms.is_some(), p95_ms, refusal });
        if let Some(ms) = fitting_ms {
            range.fits = count;
            headroom = f64::from(settings.budget_ms / ms);
            result.count = report.as_ref().map_or(0, |report| report.counts.simulated.get().round() as u64);
            result.report = report;
        } else {
            range.misses = Some(count);
            result.limited_by = report.and_then(|report| report.slowest_stage()).unwrap_or("memory");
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
