//! What `advise` finds, as JSON and in words.

use std::cmp::Ordering;
use std::str::FromStr;

use image::RgbImage;
use indexmap::IndexMap;
use serde::Serialize;

use super::candidates::{Cost, NotTried};
use super::harm::Harm;
use crate::lookup::unknown_name;
use crate::measure::work::COUNTERS;
use crate::measure::{Measure, Report};

/// How many of a change's counts of work the table gives.
const MAX_LISTED_COUNTS: usize = 3;

#[derive(Serialize)]
pub struct Advice {
    pub version: u32,
    pub measure: Measure,
    pub rank_by: Ranking,
    /// Of each change.
    pub runs: usize,
    pub interrupted: bool,
    /// Best first.
    pub changes: Vec<Change>,
    /// `None` without a budget.
    pub proposal: Option<Proposal>,
    pub not_tried: Vec<NotTried>,
    /// What a reader must know before trusting it.
    pub notes: Vec<String>,
    /// Of all runs of the unchanged scene.
    pub baseline: Report,
    /// Of the unchanged scene.
    #[serde(skip)]
    pub picture: Option<RgbImage>,
    /// The pictures show one character in this many.
    #[serde(skip)]
    pub(super) thinning: u64,
}

#[derive(Serialize)]
pub struct Change {
    pub name: String,
    /// As `--set` takes them.
    pub set: Vec<String>,
    /// Of the median. Negative for a change that costs time.
    pub saves_ms: f32,
    pub noise_ms: f32,
    /// The counts with the change, by their keys in the report.
    pub work: IndexMap<&'static str, f64>,
    /// What it gives up, in words.
    pub loses: Vec<&'static str>,
    #[serde(flatten)]
    pub harm: Harm,
    #[serde(skip)]
    pub(super) subject: String,
    #[serde(skip)]
    pub(super) cost: Cost,
}

/// A set of changes, as it was run.
#[derive(Serialize)]
pub struct Proposal {
    pub budget_ms: f32,
    pub p95_ms: f32,
    pub meets_budget: bool,
    /// Their names. Empty if the scene meets the budget as it is, or if nothing surely saves time.
    pub changes: Vec<String>,
    /// All of them together.
    #[serde(flatten)]
    pub change: Change,
    pub report: Report,
}

/// `"time"`, or the key of a count of work.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Ranking(&'static str);

impl Ranking {
    const TIME: &str = "time";

    pub fn name(self) -> &'static str {
        self.0
    }

    /// Time decides between changes that leave the same work.
    pub(super) fn best_first(self, a: &Change, b: &Change) -> Ordering {
        let work = |change: &Change| change.work.get(self.0).copied().unwrap_or(0.0);
        work(a).total_cmp(&work(b)).then(b.saves_ms.total_cmp(&a.saves_ms))
    }
}

impl FromStr for Ranking {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let known = || [Self::TIME].into_iter().chain(COUNTERS.iter().map(|counter| counter.key));
        known().find(|&key| key == text).map(Self).ok_or_else(|| unknown_name("count", text, known()))
    }
}

impl Advice {
    pub(super) fn add_caveats(&mut self) {
        let baseline = &self.baseline;
        let caveats = [
            (
                baseline.machine.software_adapter && self.measure == Measure::Frame,
                "It cannot tell what triangles, textures, shadows, MSAA or a technique cost on a GPU. The counts of \
                 work and the pictures hold anywhere: see --rank-by. For the CPU's share, use --no-render.",
            ),
            (!baseline.settings.render, "What a change saves the GPU shows only in the counts of work."),
            (
                self.interrupted && !baseline.interrupted,
                "The advice was interrupted: this is what it had measured.",
            ),
        ];
        let own = caveats.into_iter().filter_map(|(applies, caveat)| applies.then_some(caveat));
        // The adapter's caveat comes first, and the first two of these continue it.
        let mut of_report = baseline.caveats();
        let first = of_report.next();
        let caveats = Vec::from_iter(first.into_iter().chain(own).chain(of_report).map(String::from));
        self.notes.splice(..0, caveats);
        if self.picture.is_some() && self.thinning > 1 {
            self.notes
                .push(format!("The pictures show one character in {}, to be drawn in time.", self.thinning));
        }
    }

    /// The median time of the unchanged scene.
    pub fn baseline_ms(&self) -> f32 {
        self.measure.of(&self.baseline).p50
    }

    /// A header and a row for each change.
    pub fn table(&self) -> Vec<Vec<String>> {
        let header =
            ["", "change", "saves ms", "noise", "share", "pose mm", "SSIM", "work"].map(String::from);
        let rows = self.changes.iter().enumerate().map(|(index, change)| {
            let or_dash = |figure: Option<String>| figure.unwrap_or("-".into());
            vec![
                (index + 1).to_string(),
                change.name.clone(),
                format!("{:.3}", change.saves_ms),
                format!("±{:.3}", change.noise_ms),
                self.share_text(change),
                or_dash(change.harm.pose_error_mm.map(|mm| format!("{mm:.1}"))),
                or_dash(change.harm.ssim.map(|ssim| format!("{ssim:.3}"))),
                self.work_text(change),
            ]
        });
        [header.to_vec()].into_iter().chain(rows).collect()
    }

    /// The share of the time that `change` saves.
    pub fn share_text(&self, change: &Change) -> String {
        if change.saves_ms.abs() <= change.noise_ms {
            return "cannot tell".into();
        }
        format!("{:.0}%", change.saves_ms / self.baseline_ms() * 100.0)
    }

    /// The counts that `change` moves most, led by the one that ranks it.
    pub fn work_text(&self, change: &Change) -> String {
        let percents = COUNTERS.iter().filter_map(|counter| {
            let before = (counter.of)(&self.baseline);
            let percent = (change.work[counter.key] / before - 1.0) * 100.0;
            (percent.abs() >= 1.0).then_some((counter.key, percent))
        });
        let mut percents = Vec::from_iter(percents);
        percents.sort_by_key(|&(key, percent)| (key != self.rank_by.0, -percent.abs().min(1e6) as i64));
        let texts = percents.into_iter().take(MAX_LISTED_COUNTS).map(|(key, percent)| match percent {
            f64::INFINITY => format!("{key} from 0"),
            _ => format!("{key} {percent:+.0}%"),
        });
        Vec::from_iter(texts).join(", ")
    }

    /// One sentence on `proposal`.
    pub fn verdict(&self, proposal: &Proposal) -> String {
        let Proposal { budget_ms, p95_ms, .. } = proposal;
        let time = format!("the p95 {} takes {p95_ms:.3} ms", self.measure);
        match (proposal.meets_budget, proposal.changes.is_empty()) {
            (true, true) => format!("The scene meets {budget_ms} ms as it is: {time}."),
            (true, false) => format!("These changes meet {budget_ms} ms. Run together, {time}."),
            (false, _) if self.interrupted => format!("Nothing was confirmed to meet {budget_ms} ms."),
            (false, true) => format!("No change surely saves time, and {time}, over {budget_ms} ms."),
            (false, false) => format!("Even the fastest set of changes misses {budget_ms} ms: {time}."),
        }
    }
}

impl Change {
    /// Its overrides, as a POSIX shell takes them.
    pub fn flags(&self) -> String {
        let flags = self.set.iter().map(|set| {
            match set.chars().all(|letter| letter.is_alphanumeric() || "._-=".contains(letter)) {
                true => format!("--set {set}"),
                false => format!("--set '{}'", set.replace('\'', r"'\''")),
            }
        });
        Vec::from_iter(flags).join(" ")
    }

    pub fn loses_text(&self) -> String {
        if self.loses.is_empty() { "nothing".into() } else { self.loses.join("; ") }
    }
}
