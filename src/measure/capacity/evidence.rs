//! Which count to try next, when any one trial may be wrong.
//!
//! The search bisects between a count that fits and one that misses. Those two are found anew after each trial, as
//! the boundary that best agrees with all trials. So a count that missed once by bad luck is passed again.

use std::collections::BTreeMap;

/// The search ends when the smallest count that misses is within this fraction of the largest that fits.
const TOLERANCE: f64 = 0.03;
pub const FIRST_COUNT: u64 = 16;
/// How often both of those counts are tried.
const CONFIRMING_TRIALS: u32 = 3;
/// Noise only ever slows a trial, so one that fits outweighs this many that miss.
const FIT_WEIGHT: i64 = 2;
/// On a machine whose speed keeps changing, the trials may never agree.
const MAX_TRIALS: u32 = 60;

pub struct Evidence {
    /// By count.
    tallies: BTreeMap<u64, Tally>,
    max: u64,
}

#[derive(Clone, Copy, Default)]
struct Tally {
    fits: u32,
    misses: u32,
    /// The crowd could not be run, which is no matter of luck.
    is_refused: bool,
    /// The budget divided by the time of the fastest trial.
    headroom: f64,
}

impl Tally {
    fn trials(self) -> u32 {
        self.fits + self.misses
    }

    fn is_repeated(self) -> bool {
        self.is_refused || self.trials() >= CONFIRMING_TRIALS
    }
}

/// Neighbours among the counts that were tried.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bracket {
    /// 0 if none fits.
    pub fits: u64,
    pub misses: Option<u64>,
}

impl Evidence {
    pub fn new(max: u64) -> Self {
        Self { tallies: BTreeMap::new(), max }
    }

    /// `headroom` is the budget divided by the trial's time.
    pub fn add_trial(&mut self, count: u64, fits: bool, headroom: f64) {
        let tally = self.tallies.entry(count).or_default();
        tally.fits += u32::from(fits);
        tally.misses += u32::from(!fits);
        tally.headroom = tally.headroom.max(headroom);
    }

    pub fn add_refusal(&mut self, count: u64) {
        self.add_trial(count, false, 0.0);
        self.tallies.entry(count).or_default().is_refused = true;
    }

    /// Of boundaries that agree equally well with the trials, it takes the highest.
    pub fn bracket(&self) -> Bracket {
        let mut fits = 0;
        let mut lead = 0;
        let mut best_lead = 0;
        for (&count, tally) in self.tallies.iter().take_while(|(_, tally)| !tally.is_refused) {
            lead += FIT_WEIGHT * i64::from(tally.fits) - i64::from(tally.misses);
            if lead >= best_lead {
                best_lead = lead;
                fits = count;
            }
        }
        Bracket { fits, misses: self.first_above(fits) }
    }

    fn first_above(&self, count: u64) -> Option<u64> {
        self.tallies.range(count + 1..).next().map(|(&count, _)| count)
    }

    /// The bracket, widened to the trials that contradict it. At most one trial below the first count missed, and
    /// none fitted from the second on.
    pub fn interval(&self) -> (u64, Option<u64>) {
        let tallies = || self.tallies.iter().map(|(&count, &tally)| (count, tally));
        let mut missed =
            tallies().flat_map(|(count, tally)| std::iter::repeat_n(count, tally.misses as usize));
        let low = self.bracket().fits.min(missed.nth(1).unwrap_or(u64::MAX));
        let runnable = tallies().take_while(|(_, tally)| !tally.is_refused);
        let largest_fit = runnable.filter(|(_, tally)| tally.fits > 0).last().map_or(0, |(count, _)| count);
        (low, self.first_above(largest_fit))
    }

    /// `None` once the answer is confirmed, or if it has taken too many trials.
    pub fn next(&self) -> Option<u64> {
        let trials: u32 = self.tallies.values().map(|tally| tally.trials()).sum();
        self.open_question().filter(|_| trials < MAX_TRIALS)
    }

    pub fn is_confirmed(&self) -> bool {
        self.open_question().is_none()
    }

    fn open_question(&self) -> Option<u64> {
        let bracket = self.bracket();
        let tally = |count: u64| self.tallies.get(&count).copied().unwrap_or_default();
        let below = tally(bracket.fits);
        let open_fit =
            Some(bracket.fits).filter(|&count| count > 0 && (!below.is_repeated() || below.fits < 2));
        let open_miss = bracket.misses.filter(|&count| !tally(count).is_repeated());

        // A count that has both fitted and missed, or that missed although a smaller one left room for it.
        let room = bracket.fits as f64 * below.headroom;
        let contradiction =
            open_fit.filter(|_| below.misses > 0).or(open_miss.filter(|&count| count as f64 * 1.1 < room));
        let least_tried = open_miss.into_iter().chain(open_fit).min_by_key(|&count| tally(count).trials());
        contradiction.or_else(|| self.narrow(bracket, below.headroom)).or(least_tried)
    }

    /// A count inside `bracket`, unless that is narrow enough.
    fn narrow(&self, bracket: Bracket, headroom: f64) -> Option<u64> {
        let fits = bracket.fits as f64;
        let guess = match bracket.misses {
            None if bracket.fits == 0 => FIRST_COUNT,
            None => (fits * (headroom * 1.1).clamp(1.1, 8.0)).ceil() as u64,
            Some(misses) if misses as f64 <= fits * (1.0 + TOLERANCE) => return None,
            Some(_) if bracket.fits == 0 => 1,
            Some(misses) => (fits * misses as f64).sqrt().ceil() as u64,
        };
        let max_candidate = bracket.misses.map_or(self.max, |misses| misses - 1);
        Some(guess.min(max_candidate)).filter(|&count| count > bracket.fits)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Random;

    const MAX: u64 = 1_000_000;

    /// A search on a machine that fits `capacity`, and whose nth trial takes `slowdown(n)` times as long as it should.
    /// Also returns the number of trials.
    fn search(capacity: u64, mut slowdown: impl FnMut(u32) -> f64) -> (Evidence, u32) {
        let mut evidence = Evidence::new(MAX);
        let mut trials = 0;
        while let Some(count) = evidence.next() {
            let headroom = capacity as f64 / count as f64 / slowdown(trials);
            evidence.add_trial(count, headroom >= 1.0, headroom);
            trials += 1;
        }
        (evidence, trials)
    }

    #[track_caller]
    fn assert_finds(evidence: &Evidence, capacity: u64) {
        let found = evidence.bracket().fits;
        assert!(
            found <= capacity && found as f64 * (1.0 + TOLERANCE) >= capacity as f64,
            "{found} of {capacity}"
        );
        assert!(evidence.is_confirmed());
    }

    #[test]
    fn the_search_ends_at_or_just_below_the_true_capacity() {
        for capacity in [0, 1, 2, 15, 16, 17, 1003, 123_456, 1_000_000, 5_000_000] {
            let (evidence, trials) = search(capacity, |_| 1.0);
            assert_finds(&evidence, capacity.min(MAX));
            let Bracket { fits, misses } = evidence.bracket();
            assert_eq!(evidence.interval(), (fits, misses));
            // Fourteen to find it, and four to confirm it.
            assert!(trials <= 18, "{trials} trials for {capacity}");
        }
    }

    #[test]
    fn one_slow_trial_does_not_change_the_answer_wherever_it_falls() {
        for (slow_trial, factor) in (0..18).flat_map(|trial| [(trial, 1.3), (trial, 1e4)]) {
            let (evidence, _) = search(20_000, |trial| if trial == slow_trial { factor } else { 1.0 });
            assert_finds(&evidence, 20_000);
            assert_eq!(evidence.interval().0, evidence.bracket().fits);
        }
    }

    #[test]
    fn searches_agree_although_every_fifth_trial_is_far_too_slow() {
        let found = (0..40).map(|seed| {
            let mut random = Random::new(seed);
            let slowdown =
                |_| f64::from(random.between(1.0, 1.06) * if random.unit() < 0.2 { 1.7 } else { 1.0 });
            search(20_000, slowdown).0.bracket().fits
        });
        let mut found = Vec::from_iter(found);
        found.sort_unstable();
        assert!(found[2] as f64 * 1.15 >= found[39] as f64 && found[39] <= 20_000, "{found:?}");
    }

    #[test]
    fn a_machine_that_slows_down_widens_the_interval_and_one_that_keeps_slowing_confirms_nothing() {
        let (evidence, _) = search(20_000, |trial| if trial < 9 { 1.0 } else { 1.25 });
        let (low, high) = evidence.interval();
        assert!(
            low <= evidence.bracket().fits && high.unwrap() as f64 > low as f64 * 1.1,
            "{low} to {high:?}"
        );

        let (evidence, trials) = search(20_000, |trial| 1.1_f64.powi(trial as i32));
        assert_eq!((evidence.is_confirmed(), trials), (false, MAX_TRIALS));
    }
}
