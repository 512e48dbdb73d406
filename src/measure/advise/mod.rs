//! What to cut: tries changes to a scene, and ranks them by what they save, beside what they cost.

mod advice;
mod candidates;
mod harm;
mod selection;
mod shapes;
mod timing;

use indexmap::IndexMap;

pub use self::advice::{Advice, Change, Proposal, Ranking};
use self::candidates::{Candidate, Candidates, Cost, NotTried};
use self::harm::{Harm, Original};
use self::selection::Saving;
use self::timing::{Timed, Timings};
use super::runs::Runner;
use super::work::COUNTERS;
use super::{Budget, LoadMeter, Measure, Report, VERSION};
use crate::error::Error;
use crate::render::Gpu;

/// Unless the frames are given, a run has as many as take this long, within these bounds.
const RUN_MS: f32 = 250.0;
const MIN_FRAMES: u64 = 3;
const MAX_FRAMES: u64 = 120;
/// Unless the runs are given, each change has the first number, or the second if a frame takes longer than a run should.
const RUNS: usize = 9;
const SLOW_RUNS: usize = 3;
/// Any change is a little harm, so that a proposal holds none that it does not need.
const MIN_HARM: f32 = 1e-3;

pub struct Settings {
    pub frames: Option<u64>,
    /// Of each change.
    pub runs: Option<usize>,
    pub measure: Measure,
    pub budget: Option<Budget>,
    pub ranking: Ranking,
}

/// `picture_gpu` draws the pictures, which a run that draws nothing may have too. `None` if Ctrl-C came before
/// anything was measured.
pub fn advise(
    mut runner: Runner,
    settings: &Settings,
    picture_gpu: Option<&Gpu>,
) -> Result<Option<Advice>, Error> {
    runner.schedule.frames = MIN_FRAMES;
    let probe = runner.run("first run", &[])?;
    let fitting_frames = ((RUN_MS / probe.ms["frame"].p50) as u64).clamp(MIN_FRAMES, MAX_FRAMES);
    runner.schedule.frames = settings.frames.unwrap_or(fitting_frames);
    let runs = settings.runs.unwrap_or(if probe.ms["frame"].p50 > RUN_MS { SLOW_RUNS } else { RUNS });
    let Candidates { list, mut not_tried } = Candidates::new(&runner.load(&[])?, &probe);

    // Holding each change's assets saves baking them again for each of its runs.
    let mut baked = Vec::new();
    let mut candidates = Vec::new();
    runner.monitor.begin("baking", list.len() as u64);
    for candidate in list.into_iter().take_while(|_| !runner.monitor.is_interrupted()) {
        match runner.load(&candidate.set) {
            Ok(engine) => {
                baked.push(engine.baked());
                candidates.push(candidate);
            }
            Err(error) => not_tried.push(NotTried { name: candidate.name, why: error.to_string() }),
        }
        runner.monitor.advance();
    }

    let meter = LoadMeter::start();
    let sets = Vec::from_iter(candidates.iter().map(|candidate| &candidate.set[..]));
    let Timings { baseline, changes } = timing::time(&runner, &sets, runs, settings.measure)?;
    if baseline.frames == 0 {
        return Ok(None);
    }
    let baseline = Report { other_load: meter.other_load(), ..baseline };
    let mut advice = Advice::new(baseline, settings, runs, not_tried);
    for (candidate, timed) in candidates.into_iter().zip(changes) {
        let why = match timed {
            Ok(Some(timed)) if !falls_back(&timed.report, &advice.baseline) => {
                advice.changes.push(Change::new(candidate, timed, advice.baseline_ms()));
                continue;
            }
            Ok(Some(_)) => "it cannot run with this scene and adapter".into(),
            Ok(None) => "the run was interrupted".into(),
            Err(error) => error.to_string(),
        };
        advice.not_tried.push(NotTried { name: candidate.name, why });
    }

    let original =
        Original::new(&runner, picture_gpu.filter(|_| !runner.monitor.is_interrupted()), &advice.baseline)
            .or_else(|error| {
                advice.notes.push(format!("There are no pictures: {error}."));
                Original::new(&runner, None, &advice.baseline)
            })?;
    runner.monitor.begin("comparing shapes and pictures", advice.changes.len() as u64);
    for change in advice.changes.iter_mut().take_while(|_| !runner.monitor.is_interrupted()) {
        change.measure_harm(&original, &mut advice.notes);
        runner.monitor.advance();
    }
    advice.changes.sort_by(|a, b| settings.ranking.best_first(a, b));

    if let Some(budget) = settings.budget {
        let (mut proposal, error) = propose(&runner, &advice, budget);
        advice.notes.extend(error.map(|error| format!("A faster set of changes could not be run: {error}.")));
        proposal.change.measure_harm(&original, &mut advice.notes);
        advice.proposal = Some(proposal);
    }
    advice.interrupted = runner.monitor.is_interrupted();
    advice.thinning = original.thinning;
    advice.picture = original.into_picture();
    advice.add_caveats();
    Ok(Some(advice))
}

/// Whether a change asked for another technique, and got the baseline's.
fn falls_back(changed: &Report, baseline: &Report) -> bool {
    changed.settings.asked != baseline.settings.asked
        && changed.settings.pipeline == baseline.settings.pipeline
}

/// The first set that meets `budget` when it is run, or else the last one that ran. Also returns the error if a set
/// failed, which ends the search.
fn propose(runner: &Runner, advice: &Advice, budget: Budget) -> (Proposal, Option<Error>) {
    let baseline = &advice.baseline;
    let sure = advice.changes.iter().enumerate().filter(|(_, change)| change.saves_ms > change.noise_ms);
    let savings = sure.map(|(index, change)| Saving {
        index,
        subject: &change.subject,
        time_left: (1.0 - change.saves_ms / advice.baseline_ms()).max(0.0),
        harm: change.harm_score().max(0.0) + MIN_HARM,
    });
    let proposal_of = |members: &[&Change], timed: Timed| {
        let names = Vec::from_iter(members.iter().map(|change| change.name.clone()));
        let set = members.iter().flat_map(|change| change.set.clone()).collect();
        let candidate =
            Candidate { name: names.join("; "), set, subject: String::new(), cost: Cost::Nothing };
        Proposal {
            budget_ms: budget.ms,
            p95_ms: budget.p95_ms(&timed.report),
            meets_budget: budget.is_met_by(&timed.report) && !timed.report.interrupted,
            changes: names,
            report: timed.report.clone(),
            change: Change {
                loses: members.iter().flat_map(|change| change.loses.clone()).collect(),
                ..Change::new(candidate, timed, advice.baseline_ms())
            },
        }
    };

    let mut failure = None;
    let mut proposal =
        proposal_of(&[], Timed { report: baseline.clone(), saved_share: 0.0, noise_share: 0.0 });
    selection::search(&Vec::from_iter(savings), budget.p95_ms(baseline) / budget.ms, |indices| {
        let members = Vec::from_iter(indices.iter().map(|&index| &advice.changes[index]));
        let set = Vec::from_iter(members.iter().flat_map(|change| change.set.clone()));
        let timed = runner.load(&set).map(|engine| engine.baked()).and_then(|_baked| {
            timing::time(runner, &[&set], advice.runs, budget.measure)?.changes.swap_remove(0)
        });
        proposal = proposal_of(&members, timed.map_err(|error| failure = Some(error)).ok()??);
        Some(proposal.p95_ms / budget.ms)
    });
    (proposal, failure)
}

impl Advice {
    fn new(baseline: Report, settings: &Settings, runs: usize, not_tried: Vec<NotTried>) -> Self {
        Self {
            version: VERSION,
            measure: settings.measure,
            rank_by: settings.ranking,
            runs,
            interrupted: false,
            changes: Vec::new(),
            proposal: None,
            not_tried,
            notes: Vec::new(),
            baseline,
            picture: None,
            thinning: 1,
        }
    }
}

impl Change {
    fn new(candidate: Candidate, timed: Timed, baseline_ms: f32) -> Self {
        let Candidate { name, set, subject, cost } = candidate;
        let work = COUNTERS.iter().map(|counter| (counter.key, (counter.of)(&timed.report)));
        Self {
            name,
            set,
            saves_ms: timed.saved_share * baseline_ms,
            noise_ms: timed.noise_share * baseline_ms,
            work: IndexMap::from_iter(work),
            loses: match cost {
                Cost::Nothing => Vec::new(),
                Cost::Shape(words) | Cost::Picture(words) => vec![words],
            },
            harm: Harm::default(),
            subject,
            cost,
        }
    }

    /// A failure goes to `notes`, since the times are worth having without it.
    fn measure_harm(&mut self, original: &Original, notes: &mut Vec<String>) {
        match original.harm_of(&self.set) {
            Ok(harm) => self.harm = harm,
            Err(error) => notes.push(format!("What `{}` costs was not measured: {error}.", self.name)),
        }
    }

    /// From 0 for none to about 1: what it takes off the picture's SSIM. Without pictures, it is the pose error in
    /// metres, and a cost that was not measured counts as worse than any that was.
    fn harm_score(&self) -> f32 {
        match (self.cost, self.harm.ssim, self.harm.pose_error_mm) {
            (Cost::Nothing, ..) => 0.0,
            (_, Some(ssim), _) => 1.0 - ssim,
            (Cost::Shape(_), _, Some(mm)) => (mm / 1e3).min(1.0),
            _ => 1.1,
        }
    }
}
