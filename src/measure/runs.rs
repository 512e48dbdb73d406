//! Several runs of one scene. They show the noise between runs, of which one run knows nothing.

use std::ops::ControlFlow;
use std::path::PathBuf;

use indexmap::IndexMap;

use super::statistics::{median, noise};
use super::{Monitor, Report, Schedule, Session, TimeStats};
use crate::engine::{Baked, Engine, Options};
use crate::error::Error;
use crate::prepare::DebugView;
use crate::render::Gpu;

/// One run in this many counts towards the times, and at least enough to show the noise between them.
const RUNS_PER_COUNTED_RUN: usize = 5;
const MIN_COUNTED_RUNS: usize = 3;

/// Runs a scene again and again. Each run has its own threads, crowd and renderer, since where those land in the
/// machine is part of the noise. Only the baked assets are kept.
pub struct Runner<'a> {
    scene: PathBuf,
    options: Options,
    debug_view: DebugView,
    _baked: Baked,
    pub gpu: Option<&'a Gpu>,
    pub schedule: Schedule,
    pub monitor: &'a dyn Monitor,
}

impl<'a> Runner<'a> {
    /// Takes over from `engine`, which was loaded from `scene` with `options`.
    pub fn new(
        engine: Engine,
        (scene, options): (PathBuf, Options),
        gpu: Option<&'a Gpu>,
        schedule: Schedule,
        monitor: &'a dyn Monitor,
    ) -> Self {
        let options = engine.share_with(options);
        let debug_view = engine.tuning().debug_view.clone();
        Self { scene, options, debug_view, _baked: engine.baked(), gpu, schedule, monitor }
    }

    /// The scene with the overrides `set` after its own.
    pub fn load(&self, set: &[String]) -> Result<Engine, Error> {
        let mut engine = Engine::load(&self.scene, &set.iter().fold(self.options.clone(), Options::set))?;
        engine.set_debug_view(self.debug_view.clone())?;
        Ok(engine)
    }

    pub fn run(&self, task: &str, set: &[String]) -> Result<Report, Error> {
        // The buffers of the run before are only freed once the GPU has finished with them.
        self.gpu.map_or(Ok(()), Gpu::wait)?;
        let mut engine = self.load(set)?;
        let mut session = Session::new(&mut engine, self.gpu)?;
        session.play(task, self.schedule, self.monitor, |_, _| Ok(ControlFlow::Continue(())))?;
        Ok(session.report())
    }
}

/// One report for `runs`, of which there is at least one. A run that was interrupted counts only if it is the first.
///
/// A shared machine moves between speeds for seconds at a time, so the median of all runs follows its neighbours.
/// They can only slow a run, so each time is the median over the fastest runs.
pub fn combine(mut runs: Vec<Report>) -> Report {
    let interrupted = runs.iter().any(|run| run.interrupted);
    if runs.len() > 1 {
        runs.retain(|run| !run.interrupted);
    }
    let run_ms = Vec::from_iter(runs.iter().map(|run| run.ms["frame"].p50));
    // Later runs also hold what the allocator and the driver kept from earlier ones.
    let peak_rss_bytes = runs[0].peak_rss_bytes;
    runs.sort_by(|a, b| a.ms["frame"].p50.total_cmp(&b.ms["frame"].p50));
    let counted_runs = counted(runs.len());
    Report {
        interrupted,
        runs: runs.len(),
        counted_runs,
        run_ms,
        peak_rss_bytes,
        ms: combine_tables(&Vec::from_iter(runs.iter().map(|run| &run.ms))).unwrap_or_default(),
        gpu_ms: combine_tables(&Vec::from_iter(runs.iter().flat_map(|run| &run.gpu_ms))),
        latency_ms: combine_rows(runs.iter().map(|run| run.latency_ms)),
        wait_ms: combine_rows(runs.iter().map(|run| run.wait_ms)),
        reference_ms: combine_rows(runs.iter().map(|run| run.reference_ms)),
        ..runs[(counted_runs - 1) / 2].clone()
    }
}

fn counted(runs: usize) -> usize {
    (runs / RUNS_PER_COUNTED_RUN).max(MIN_COUNTED_RUNS).min(runs)
}

type Table = IndexMap<&'static str, TimeStats>;

fn combine_tables(tables: &[&Table]) -> Option<Table> {
    let names = tables.first()?.keys();
    Some(names.map(|&name| (name, combine_rows(tables.iter().map(|table| table[name])))).collect())
}

/// `all` has one row of each run, from the fastest run on.
fn combine_rows(all: impl ExactSizeIterator<Item = TimeStats> + Clone) -> TimeStats {
    let rows = all.clone().take(counted(all.len()));
    let middle = |of: fn(TimeStats) -> f32| median(rows.clone().map(of));
    let p50 = middle(|row| row.p50);
    let among_fastest = noise(&Vec::from_iter(rows.clone().map(|row| row.p50)));
    // Where most runs were slowed, the fastest probably were too, however well they agree.
    let to_typical_run = (median(all.map(|row| row.p50)) - p50).abs();
    TimeStats {
        p50,
        p95: middle(|row| row.p95),
        p99: middle(|row| row.p99),
        mean: middle(|row| row.mean),
        noise: middle(|row| row.noise).max(among_fastest).max(to_typical_run),
        max: rows.map(|row| row.max).fold(0.0, f32::max),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn steady(ms: f32) -> TimeStats {
        TimeStats { p50: ms, p95: ms, p99: ms, max: ms, mean: ms, noise: 0.01 }
    }

    #[test]
    fn the_fastest_fifth_of_the_runs_counts_and_at_least_three() {
        assert_eq!([1, 9, 25].map(counted), [1, 3, 5]);
        assert_eq!(combine_rows([steady(2.0)].into_iter()), steady(2.0));
    }

    #[test]
    fn a_few_slow_runs_change_nothing_and_many_are_noise() {
        let combined = |times: [f32; 7]| combine_rows(times.map(steady).into_iter());
        assert_eq!(combined([1.0, 1.0, 1.0, 1.0, 1.5, 1.5, 9.0]), steady(1.0));
        assert_eq!(combined([1.0, 1.0, 1.0, 1.5, 1.5, 1.5, 9.0]), TimeStats { noise: 0.5, ..steady(1.0) });
    }
}
