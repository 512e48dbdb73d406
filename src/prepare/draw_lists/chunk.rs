//! One chunk's share of the draw lists.

use super::keys::DrawKeys;
use crate::prepare::MAX_VIEWS;
use crate::prepare::buckets::Buckets;

/// An instance's number within its chunk, and below that a bit for each view that needs it.
#[derive(Clone, Copy, Default)]
pub struct Entry(u32);

impl Entry {
    #[inline]
    pub fn new(instance: usize, views: u32) -> Self {
        Self((instance as u32) << MAX_VIEWS | views)
    }

    pub fn instance(self) -> u32 {
        self.0 >> MAX_VIEWS
    }

    pub fn is_in(self, view: usize) -> bool {
        self.0 >> view & 1 != 0
    }

    pub fn only_in(self, view: usize) -> Self {
        Self::new(self.instance() as usize, 1 << view)
    }
}

/// How many entries a list has, and how many of them each view needs.
#[derive(Clone, Copy, Default)]
pub struct ListCounts {
    pub entries: u32,
    pub in_view: [u32; MAX_VIEWS],
}

impl ListCounts {
    fn of(entries: &[Entry]) -> Self {
        let in_view = |view| entries.iter().map(|entry| u32::from(entry.is_in(view))).sum();
        Self { entries: entries.len() as u32, in_view: std::array::from_fn(in_view) }
    }

    pub fn add(&mut self, other: &Self) {
        self.entries += other.entries;
        self.in_view.iter_mut().zip(other.in_view).for_each(|(sum, count)| *sum += count);
    }
}

/// A list of entries for each draw key. All views share the lists.
pub struct ChunkDraws {
    lists: Buckets<Entry>,
    /// One for each list, as of the last [`Self::count_views`].
    counts: Vec<ListCounts>,
}

impl ChunkDraws {
    pub fn new(keys: &DrawKeys) -> Self {
        Self { lists: Buckets::new(keys.count), counts: Vec::new() }
    }

    pub fn clear(&mut self) {
        self.lists.clear();
    }

    #[inline(always)]
    pub fn push(&mut self, key: usize, entry: Entry) {
        self.lists.list(key).push(entry);
    }

    /// How many entries of the list of `key` a view needs, or all views together.
    pub fn count(&self, key: usize, view: Option<usize>) -> usize {
        let counts = self.lists.place(key).map(|place| &self.counts[place]);
        counts.map_or(0, |counts| view.map_or(counts.entries, |view| counts.in_view[view])) as usize
    }

    pub fn entries(&self, key: usize) -> &[Entry] {
        self.lists.get(key)
    }

    pub fn count_views(&mut self) {
        self.counts.clear();
        self.counts.extend(self.lists.iter().map(|(_, entries)| ListCounts::of(entries)));
    }

    /// The key of each list in use, and its counts.
    pub fn counts(&self) -> impl Iterator<Item = (usize, &ListCounts)> {
        self.lists.iter().map(|(key, _)| key).zip(&self.counts)
    }
}
