//! Repairs that may be needed on every vertex, counted so that each makes one sentence.

use std::collections::BTreeMap;

/// How often each repair was made in a mesh, by the words that describe it.
#[derive(Default)]
pub struct Tally(BTreeMap<&'static str, usize>);

impl Tally {
    pub fn add(&mut self, repair: &'static str, times: impl Into<usize>) {
        if let times @ 1.. = times.into() {
            *self.0.entry(repair).or_default() += times;
        }
    }

    /// A sentence for each repair, about the mesh that `label` names.
    pub fn sentences(&self, label: &str) -> impl Iterator<Item = String> {
        self.0.iter().map(move |(repair, times)| format!("{label} has {repair} ({times})."))
    }
}
