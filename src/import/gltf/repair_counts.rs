//! Counts repairs that may be needed on every vertex, so that each kind of repair makes only one note.

use std::collections::BTreeMap;

/// How often each repair was made in a mesh, by the words that describe it.
#[derive(Default)]
pub struct RepairCounts(BTreeMap<&'static str, usize>);

impl RepairCounts {
    pub fn add(&mut self, repair: &'static str, count: impl Into<usize>) {
        if let count @ 1.. = count.into() {
            *self.0.entry(repair).or_default() += count;
        }
    }

    /// A note for each kind of repair, about the mesh that `label` names.
    pub fn notes(&self, label: &str) -> impl Iterator<Item = String> {
        self.0.iter().map(move |(repair, count)| format!("{label} has {repair} ({count})."))
    }
}
