//! The least harmful set of changes that meets a budget.
//!
//! Changes are taken to save their shares of the time one after another, and their harms to add up. That is only a
//! forecast, since two changes may save the same work. So a set is run, and one that misses corrects the forecast.

/// The sets that are run before the fastest of all.
const MAX_FORECASTS: usize = 4;

/// A change that saves time.
pub struct Saving<'a> {
    pub index: usize,
    /// Savings with the same subject exclude each other.
    pub subject: &'a str,
    /// The share of the time that is left, from 0 to 1.
    pub time_left: f32,
    /// Above 0.
    pub harm: f32,
}

#[derive(Clone, Debug)]
struct Set {
    indices: Vec<usize>,
    time_left: f32,
    harm: f32,
}

/// Runs sets of `savings`, from the least harmful that may do, until one meets the budget or the fastest has missed it.
///
/// `load` is the unchanged scene's time divided by the budget. `run` is given the indices of a set, and returns that
/// set's load, or `None` to stop.
pub fn search(savings: &[Saving], load: f32, mut run: impl FnMut(&[usize]) -> Option<f32>) {
    let sets = efficient_sets(savings);
    let mut tried = 0;
    let mut last_load = load;
    for attempt in 0.. {
        let needed = sets[tried].time_left / last_load;
        let forecast =
            sets.iter().position(|set| set.time_left <= needed).filter(|_| attempt < MAX_FORECASTS);
        let next = forecast.unwrap_or(sets.len() - 1);
        if last_load <= 1.0 || next <= tried {
            return;
        }
        let Some(load) = run(&sets[next].indices) else { return };
        tried = next;
        last_load = load;
    }
}

/// The sets that are faster than every less harmful one, from the empty set to the fastest.
fn efficient_sets(savings: &[Saving]) -> Vec<Set> {
    let mut sets = vec![Set { indices: Vec::new(), time_left: 1.0, harm: 0.0 }];
    let subjects = indexmap::IndexSet::<&str>::from_iter(savings.iter().map(|saving| saving.subject));
    for subject in subjects {
        let extended = savings.iter().filter(|saving| saving.subject == subject).flat_map(|saving| {
            sets.iter().map(|set| Set {
                indices: [&set.indices[..], &[saving.index]].concat(),
                time_left: set.time_left * saving.time_left,
                harm: set.harm + saving.harm,
            })
        });
        let mut all = Vec::from_iter(extended.chain(sets.iter().cloned()));
        all.sort_by(|a, b| a.harm.total_cmp(&b.harm).then(a.time_left.total_cmp(&b.time_left)));
        all.dedup_by(|next, kept| next.time_left >= kept.time_left);
        sets = all;
    }
    sets
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Subject, share of the time left, and harm.
    const CHANGES: [(&str, f32, f32); 5] = [
        ("pose", 0.3, 0.5),
        ("quality", 0.8, 0.02),
        ("quality", 0.6, 0.1),
        ("joints", 0.7, 0.03),
        ("cull", 0.95, 0.001),
    ];

    /// The sets that are run, where the changes of a set really leave `time_left(set)`.
    fn sets_run(load: f32, time_left: impl Fn(&[usize]) -> f32) -> Vec<Vec<usize>> {
        let savings = CHANGES.iter().enumerate();
        let savings =
            savings.map(|(index, &(subject, time_left, harm))| Saving { index, subject, time_left, harm });
        let mut sets = Vec::new();
        search(&Vec::from_iter(savings), load, |set| {
            sets.push(set.to_vec());
            Some(load * time_left(set))
        });
        sets
    }

    fn as_forecast(set: &[usize]) -> f32 {
        set.iter().map(|&index| CHANGES[index].1).product()
    }

    #[test]
    fn several_small_changes_beat_one_harmful_one() {
        assert_eq!(sets_run(0.9, as_forecast), [[0; 0]; 0]);
        assert_eq!(sets_run(1.04, as_forecast), [[4]]);
        assert_eq!(sets_run(1.7, as_forecast), [[1, 3]]);
        assert_eq!(sets_run(2.3, as_forecast), [[2, 3]]);
        assert_eq!(sets_run(3.0, as_forecast), [[0]]);
    }

    #[test]
    fn a_set_that_misses_is_followed_by_a_faster_one() {
        let overlapping = |set: &[usize]| set.iter().map(|&index| CHANGES[index].1).fold(1.0, f32::min);
        let sets = sets_run(1.6, overlapping);
        assert!(sets.len() > 1 && overlapping(&sets[0]) * 1.6 > 1.0, "{sets:?}");
        assert!(sets.last().unwrap().contains(&2) && !sets.last().unwrap().contains(&0), "{sets:?}");
    }

    #[test]
    fn the_last_forecast_is_kept_if_it_meets_the_budget() {
        let runs = std::cell::Cell::new(0);
        let sets =
            sets_run(1.01, |_| if runs.replace(runs.get() + 1) + 1 < MAX_FORECASTS { 1.0 } else { 0.9 });
        assert_eq!(sets.len(), MAX_FORECASTS);
    }

    #[test]
    fn a_budget_out_of_reach_gets_the_fastest_set_with_one_change_for_each_subject() {
        assert_eq!(sets_run(100.0, as_forecast), [[0, 2, 3, 4]]);
    }
}
