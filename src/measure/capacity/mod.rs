//! The largest crowd whose 95th-percentile frame fits a budget.

mod evidence;

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use serde::Serialize;

use self::evidence::{Bracket, Evidence, FIRST_COUNT};
use super::load::is_busy;
use super::reference::is_disturbed;
use super::{Bottleneck, Budget, LoadMeter, Measure, Monitor, Report, Schedule, Session};
use crate::engine::Engine;
use crate::error::{Error, ErrorKind};
use crate::format;
use crate::render::Gpu;

pub struct SearchSettings {
    pub budget: Budget,
    pub schedule: Schedule,
    pub hold_area: bool,
    pub max: u64,
    /// The time to spend on disturbed trials. After that they count, since that seems to be how the machine is.
    pub patience: Duration,
}

#[derive(Debug, Default, Serialize)]
pub struct SearchResult {
    /// The largest number of characters measured to fit. Characters that an emitter had yet to spawn are not
    /// counted.
    pub count: u64,
    /// Those of them that are on screen.
    pub drawn: u64,
    /// Below the first count at most one trial missed, and from the second on none fitted. The second is `None` if
    /// the largest crowd that was tried has fitted.
    pub interval: (u64, Option<u64>),
    /// Whether repeated trials at `count` and just above it bore the answer out.
    pub confirmed: bool,
    /// The stage that limited the smallest crowd that missed; or `memory`, `max-count` or `interrupt`.
    pub limited_by: &'static str,
    /// Of that same crowd. `None` if none was measured to miss, or if it could not be run.
    pub bottleneck: Option<Bottleneck>,
    /// Whether the graphics device failed, which ends the search early. `count` is then a lower bound.
    pub device_failed: bool,
    /// As in a report, over the whole search.
    pub other_load: Option<f32>,
    /// Whether other programs ran, or the machine was slowed for too long to wait.
    pub busy: bool,
    /// In the order tried.
    pub trials: Vec<Trial>,
    /// A run at `count`. `None` if not even one character fits.
    pub report: Option<Report>,
}

#[derive(Debug, Serialize)]
pub struct Trial {
    pub count: u64,
    pub fits: bool,
    /// `None` if the crowd could not be run, in which case `refusal` holds the error.
    pub p95_ms: Option<f32>,
    pub refusal: Option<String>,
    /// Whether it missed by no more than the machine itself was slowed, and so did not count.
    pub disturbed: bool,
}

impl SearchResult {
    /// The result of a search that [`find`] gave up on with `error`.
    pub fn refused(error: &Error, gpu: Option<&Gpu>, settings: &SearchSettings) -> Self {
        let mut result = Self { limited_by: limit_of(error), ..Self::default() };
        result.add_refusal(FIRST_COUNT.min(settings.max), error, gpu);
        result
    }

    pub fn disturbed_trials(&self) -> usize {
        self.trials.iter().filter(|trial| trial.disturbed).count()
    }

    fn add_refusal(&mut self, count: u64, error: &Error, gpu: Option<&Gpu>) {
        self.trials.push(Trial {
            count,
            fits: false,
            p95_ms: None,
            refusal: Some(error.to_string()),
            disturbed: false,
        });
        // `wgpu` reports a lost device only when it is polled.
        self.device_failed = gpu.is_some_and(|gpu| gpu.wait().is_err());
    }

    /// Takes the answer from `evidence`. `report` is of the count that fits.
    fn conclude(&mut self, evidence: &Evidence, report: Option<Report>) {
        self.interval = evidence.interval();
        self.confirmed = evidence.is_confirmed();
        if let Some(Report { counts, settings, .. }) = &report {
            // Emitters may not have filled the count.
            let living =
                |count: u64| (count as f64 * counts.simulated.get() / settings.count as f64).round() as u64;
            self.count = counts.simulated.get().round() as u64;
            self.drawn = counts.drawn.get().round() as u64;
            self.interval = (living(self.interval.0), self.interval.1.map(living));
        }
        self.report = report;
    }
}

fn limit_of(refusal: &Error) -> &'static str {
    if refusal.kind() == ErrorKind::OutOfMemory { "memory" } else { "draw" }
}

/// Searches for the capacity, using `engine`'s current shortcuts.
pub fn find(
    engine: &mut Engine,
    gpu: Option<&Gpu>,
    settings: &SearchSettings,
    monitor: &dyn Monitor,
) -> Result<SearchResult, Error> {
    let meter = LoadMeter::start();
    let result = search(gpu, settings, |count| try_count(engine, gpu, settings, count, monitor))?;
    let other_load = meter.other_load();
    Ok(SearchResult { other_load, busy: result.busy || is_busy(other_load), ..result })
}

fn search(
    gpu: Option<&Gpu>,
    settings: &SearchSettings,
    mut run: impl FnMut(u64) -> Result<Report, Error>,
) -> Result<SearchResult, Error> {
    let budget = settings.budget;
    let mut result = SearchResult::default();
    let mut evidence = Evidence::new(settings.max);
    // By count: its last run that fitted, and what limited its last that did not.
    let mut reports = HashMap::new();
    let mut limits = HashMap::new();
    let mut is_interrupted = false;
    let mut fastest_reference_ms = f32::INFINITY;
    let mut waited = Duration::ZERO;
    while let Some(count) = evidence.next().filter(|_| !is_interrupted && !result.device_failed) {
        let started = Instant::now();
        match run(count) {
            Ok(report) if report.interrupted => is_interrupted = true,
            Ok(report) => {
                let p95_ms = budget.p95_ms(&report);
                let fits = budget.is_met_by(&report);
                let reference = report.reference_ms;
                fastest_reference_ms = fastest_reference_ms.min(reference.p50);
                let is_excused = !fits
                    && is_disturbed(reference.p95, fastest_reference_ms)
                    && p95_ms * fastest_reference_ms / reference.p95 <= budget.ms;
                let disturbed = is_excused && waited < settings.patience;
                result.busy |= is_excused && !disturbed;
                result.trials.push(Trial { count, fits, p95_ms: Some(p95_ms), refusal: None, disturbed });
                if disturbed {
                    waited += started.elapsed();
                    continue;
                }
                evidence.add_trial(count, fits, f64::from(budget.ms / p95_ms));
                if fits {
                    reports.insert(count, report);
                } else {
                    let measure = budget.measure;
                    limits
                        .insert(count, (measure.limiting_stage(&report), Some(measure.bottleneck(&report))));
                }
            }
            // If a smaller crowd ran, the error is due to the crowd's size.
            Err(error) if !reports.is_empty() => {
                result.add_refusal(count, &error, gpu);
                evidence.add_refusal(count);
                limits.insert(count, (limit_of(&error), None));
            }
            Err(error) => return Err(error),
        }
    }
    let Bracket { fits, misses } = evidence.bracket();
    (result.limited_by, result.bottleneck) = match misses {
        _ if is_interrupted => ("interrupt", None),
        Some(count) => limits[&count],
        None => ("max-count", None),
    };
    result.conclude(&evidence, reports.remove(&fits));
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
    session.play(&task, settings.schedule, monitor, |session, frame_ms| {
        let ms = match settings.budget.measure {
            Measure::Frame => frame_ms,
            Measure::Cpu => frame_ms.map(|_| session.engine.times().cpu()),
        };
        late_frames += u64::from(ms.is_some_and(|ms| ms > settings.budget.ms));
        Ok(if late_frames > settings.schedule.frames / 20 {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        })
    })?;
    Ok(session.report())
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
        let budget = Budget { ms: f32::MAX, measure: Measure::Frame };
        let settings =
            SearchSettings { budget, schedule, hold_area: false, max: 1000, patience: Duration::ZERO };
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
        assert_eq!((result.interval, result.confirmed), ((30, Some(31)), true));
    }

    /// A machine that fits 5,000 in the budget, and that is 1.6 times slower in the trials that `is_slowed` picks.
    fn search_slowed(patience: Duration, is_slowed: impl Fn(u32) -> bool) -> SearchResult {
        let mut report = search_with(|_, _| Ok(())).report.unwrap();
        let budget = Budget { ms: 5.0, measure: Measure::Frame };
        let settings = SearchSettings {
            budget,
            schedule: Schedule::bench(0.0, 1),
            hold_area: false,
            max: 100_000,
            patience,
        };
        let mut trials = 0..;
        let run = |count| {
            let slowdown = if is_slowed(trials.next().unwrap()) { 1.6 } else { 1.0 };
            report.settings.count = count;
            report.ms["frame"].p95 = count as f32 / 1000.0 * slowdown;
            report.reference_ms.p50 = slowdown;
            report.reference_ms.p95 = slowdown;
            Ok(report.clone())
        };
        search(None, &settings, run).unwrap()
    }

    #[test]
    fn a_slow_spell_of_the_machine_is_waited_out_and_an_endless_one_is_named() {
        let answer = |result: &SearchResult| result.report.as_ref().unwrap().settings.count;
        let spell = search_slowed(Duration::MAX, |trial| (3..40).contains(&trial));
        assert!((4850..=5000).contains(&answer(&spell)) && spell.confirmed && !spell.busy);
        let endless = search_slowed(Duration::ZERO, |trial| trial >= 3);
        assert!((3030..=3125).contains(&answer(&endless)) && endless.busy);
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
}
