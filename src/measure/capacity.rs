//! The largest crowd whose 95th-percentile frame fits a budget.

use std::ops::ControlFlow;

use serde::Serialize;

use super::{Monitor, Report, Schedule, Session};
use crate::engine::Engine;
use crate::error::Error;
use crate::format;
use crate::render::Gpu;

/// The search ends when the count that misses is within this share of the one that fits.
const PRECISION: f64 = 0.03;
const FIRST_COUNT: u64 = 16;

pub struct Question {
    pub budget_ms: f32,
    pub schedule: Schedule,
    pub hold_area: bool,
    pub max: u64,
}

#[derive(Debug, Default, Serialize)]
pub struct Answer {
    /// The most characters that were seen to fit. Those that an emitter had yet to spawn do not count.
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
    /// `None` for a crowd that was refused.
    pub p95_ms: Option<f32>,
    pub refusal: Option<String>,
}

/// With the shortcuts that `engine` has now.
pub fn find(
    engine: &mut Engine,
    gpu: Option<&Gpu>,
    question: &Question,
    monitor: &dyn Monitor,
) -> Result<Answer, Error> {
    let mut answer = Answer { limited_by: "max-count", ..Answer::default() };
    let mut bracket = Bracket { fits: 0, misses: None, max: question.max };
    let mut headroom = 1.0;
    while let Some(count) = bracket.next(headroom) {
        let (report, refusal) = match try_count(engine, gpu, question, count, monitor) {
            Ok(report) if report.interrupted => return Ok(Answer { limited_by: "interrupt", ..answer }),
            Ok(report) => (Some(report), None),
            // Where a smaller crowd ran and the device still works, only the size can be at fault.
            Err(error) if answer.report.is_some() && gpu.is_none_or(|gpu| gpu.check().is_ok()) => {
                (None, Some(error.to_string()))
            }
            Err(error) => return Err(error),
        };
        let p95_ms = report.as_ref().map(|report| report.ms["frame"].p95);
        let fitting_ms = p95_ms.filter(|&ms| ms <= question.budget_ms);
        answer.trials.push(Trial { count, fits: fitting_ms.is_some(), p95_ms, refusal });
        if let Some(ms) = fitting_ms {
            (bracket.fits, headroom) = (count, f64::from(question.budget_ms / ms));
            answer.count = report.as_ref().map_or(0, |report| report.counts.simulated.get().round() as u64);
            answer.report = report;
        } else {
            bracket.misses = Some(count);
            answer.limited_by = report.and_then(|report| report.slowest_stage()).unwrap_or("memory");
        }
    }
    Ok(answer)
}

/// Ends as soon as so many frames are late that the 95th percentile must be.
fn try_count(
    engine: &mut Engine,
    gpu: Option<&Gpu>,
    question: &Question,
    count: u64,
    monitor: &dyn Monitor,
) -> Result<Report, Error> {
    let mut session = Session::restart(engine, gpu, Some(count), question.hold_area)?;
    let (task, mut late) = (format::plural(count as usize, "character"), 0);
    session.play(&task, question.schedule, monitor, |_, frame_ms| {
        late += u64::from(frame_ms.is_some_and(|ms| ms > question.budget_ms));
        Ok(if late > question.schedule.frames / 20 {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        })
    })?;
    Ok(session.report())
}

/// The counts between which the answer lies.
struct Bracket {
    fits: u64,
    misses: Option<u64>,
    max: u64,
}

impl Bracket {
    /// `headroom` is the budget over the time that `fits` took.
    fn next(&self, headroom: f64) -> Option<u64> {
        let fits = self.fits as f64;
        let guess = match self.misses {
            None if self.fits == 0 => FIRST_COUNT,
            None => (fits * (headroom * 1.1).clamp(1.5, 8.0)).ceil() as u64,
            Some(misses) if misses as f64 <= fits * (1.0 + PRECISION) => return None,
            Some(_) if self.fits == 0 => 1,
            Some(misses) => (fits * misses as f64).sqrt().ceil() as u64,
        };
        let highest = self.misses.map_or(self.max, |misses| misses - 1);
        Some(guess.min(highest)).filter(|&count| count > self.fits)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_search_ends_at_or_just_below_the_truth() {
        for truth in [0, 1, 2, 15, 16, 17, 1003, 123_456, 1_000_000, 5_000_000] {
            let mut bracket = Bracket { fits: 0, misses: None, max: 1_000_000 };
            let mut trials = 0;
            while let Some(count) = bracket.next(truth as f64 / bracket.fits.max(1) as f64) {
                if count <= truth {
                    bracket.fits = count
                } else {
                    bracket.misses = Some(count)
                }
                trials += 1;
            }
            let (found, best) = (bracket.fits, truth.min(bracket.max));
            assert!(found <= best && found as f64 * (1.0 + PRECISION) >= best as f64, "{found} of {truth}");
            assert!(trials <= 14, "{trials} trials for {truth}");
        }
    }
}
