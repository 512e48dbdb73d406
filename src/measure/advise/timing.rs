//! What changes save, from runs that alternate with runs of the unchanged scene.
//!
//! A machine's speed drifts by more than most changes save. So each run is held against the unchanged runs just
//! before and after it, and the saving is the median over the rounds in which the machine kept its speed.

use glam::FloatExt;

use crate::error::Error;
use crate::measure::reference::is_disturbed;
use crate::measure::runs::{Runner, combine};
use crate::measure::statistics::{median, noise};
use crate::measure::{Measure, Report};

/// The changes that are run between two runs of the unchanged scene.
const CHANGES_PER_BASELINE: usize = 2;

/// A run's median, and that of the reference loop.
#[derive(Clone, Copy)]
struct Sample {
    ms: f32,
    reference_ms: f32,
}

/// One run of a change, against the unchanged runs around it.
#[derive(Clone, Copy)]
struct Round {
    saved_share: f32,
    /// How many times slower the machine was on the slower side.
    imbalance: f32,
}

pub struct Timed {
    /// Of all its runs.
    pub report: Report,
    /// Of the unchanged scene's time.
    pub saved_share: f32,
    pub noise_share: f32,
}

pub struct Timings {
    /// Of all runs of the unchanged scene.
    pub baseline: Report,
    /// For each change. `None` if Ctrl-C came before its first run.
    pub changes: Vec<Result<Option<Timed>, Error>>,
}

/// Runs the scene `rounds` times with each of `sets`. Fails only if the unchanged scene does.
pub fn time(runner: &Runner, sets: &[&[String]], rounds: usize, measure: Measure) -> Result<Timings, Error> {
    let mut baseline = Ok(Vec::new());
    let mut changes = Vec::from_iter(sets.iter().map(|_| Ok(Vec::new())));
    let played = play_rounds(sets.len(), rounds, |round, change| {
        let runs: &mut Result<Vec<Report>, Error> =
            change.map_or(&mut baseline, |change| &mut changes[change]);
        let reports = runs.as_mut().ok()?;
        let set = change.map_or(&[][..], |change| sets[change]);
        match runner.run(&format!("round {} of {rounds}", round + 1), set) {
            Ok(report) => {
                let sample = Sample { ms: measure.of(&report).p50, reference_ms: report.reference_ms.p50 };
                let is_whole = !report.interrupted;
                reports.push(report);
                is_whole.then_some(sample)
            }
            Err(error) => {
                *runs = Err(error);
                None
            }
        }
    });

    let baseline = combine(baseline?);
    let unchanged = measure.of(&baseline);
    let timed = |runs: Vec<Report>, shares: &[f32]| {
        let report = combine(runs);
        let noise_share = match shares {
            [_] => unchanged.noise.hypot(measure.of(&report).noise) / unchanged.p50.max(f32::MIN_POSITIVE),
            _ => noise(shares),
        };
        Timed { saved_share: median(shares.iter().copied()), noise_share, report }
    };
    let shares = Vec::from_iter(played.into_iter().map(balanced_shares));
    let changes = changes.into_iter().zip(&shares);
    let changes =
        changes.map(|(runs, shares)| runs.map(|runs| (!shares.is_empty()).then(|| timed(runs, shares))));
    Ok(Timings { changes: changes.collect(), baseline })
}

/// The rounds of each of `count` changes. `run` is given the round and a change, or `None` for the unchanged scene.
/// All ends if the unchanged scene gives no sample.
fn play_rounds(
    count: usize,
    rounds: usize,
    mut run: impl FnMut(usize, Option<usize>) -> Option<Sample>,
) -> Vec<Vec<Round>> {
    let mut played = vec![Vec::new(); count];
    let Some(mut before) = run(0, None) else { return played };
    for round in 0..rounds {
        // Each round starts one later, so that a change does not always follow the same one.
        let order = Vec::from_iter((0..count).map(|place| (place + round) % count));
        for group in order.chunks(CHANGES_PER_BASELINE) {
            let samples = Vec::from_iter(group.iter().map(|&change| run(round, Some(change))));
            let Some(after) = run(round, None) else { return played };
            for (place, (&change, sample)) in group.iter().zip(samples).enumerate() {
                let along = (place + 1) as f32 / (group.len() + 1) as f32;
                let unchanged_ms = before.ms.lerp(after.ms, along).max(f32::MIN_POSITIVE);
                let reference_ms = before.reference_ms.lerp(after.reference_ms, along);
                played[change].extend(sample.map(|sample| Round {
                    saved_share: 1.0 - sample.ms / unchanged_ms,
                    imbalance: (sample.reference_ms / reference_ms).max(reference_ms / sample.reference_ms),
                }));
            }
            before = after;
        }
    }
    played
}

/// The shares saved in the rounds in which the machine kept its speed, or else in the steadier half.
fn balanced_shares(mut rounds: Vec<Round>) -> Vec<f32> {
    rounds.sort_by(|a, b| a.imbalance.total_cmp(&b.imbalance));
    let balanced = rounds.partition_point(|round| !is_disturbed(round.imbalance, 1.0));
    rounds.truncate(balanced.max(rounds.len() / 2 + 1));
    rounds.into_iter().map(|round| round.saved_share).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const SAVED: [f32; 5] = [0.0, 0.05, 0.5, -0.1, 0.2];

    /// `slowdown` is given the number of the run. The reference loop sees that only if `is_seen`.
    fn shares_with(is_seen: bool, slowdown: impl Fn(u32) -> Option<f32>) -> Vec<Vec<f32>> {
        let mut runs = 0..;
        let played = play_rounds(SAVED.len(), 7, |_, change| {
            let slowdown = slowdown(runs.next()?)?;
            let ms = 10.0 * slowdown * (1.0 - change.map_or(0.0, |change| SAVED[change]));
            Some(Sample { ms, reference_ms: if is_seen { slowdown } else { 1.0 } })
        });
        played.into_iter().map(balanced_shares).collect()
    }

    fn spell(run: u32) -> Option<f32> {
        Some(if (12..30).contains(&run) { 1.6 } else { 1.0 })
    }

    #[test]
    fn neither_drift_nor_a_slow_spell_is_taken_for_a_saving() {
        for shares in [shares_with(false, |run| Some(1.0 + run as f32 / 20.0)), shares_with(false, spell)] {
            for (shares, expected) in shares.iter().zip(SAVED) {
                assert_eq!(shares.len(), 7);
                assert!(
                    (median(shares.iter().copied()) - expected).abs() < 1e-5,
                    "{shares:?} for {expected}"
                );
            }
        }
    }

    #[test]
    fn the_edges_of_a_spell_that_the_reference_loop_sees_add_no_noise() {
        let most_noise =
            |is_seen| shares_with(is_seen, spell).iter().map(|shares| noise(shares)).fold(0.0, f32::max);
        assert!(most_noise(false) > 0.05 && most_noise(true) < 1e-5);
    }

    #[test]
    fn an_interruption_keeps_the_runs_that_lie_between_two_unchanged_ones() {
        let shares = shares_with(true, |run| (run < 6).then_some(1.0));
        assert_eq!(Vec::from_iter(shares.iter().map(Vec::len)), [1, 1, 0, 0, 0]);
    }
}
