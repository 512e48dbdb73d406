//! What culling leaves for posing and for the draw lists.

use super::buckets::Buckets;
use super::regions::PERIODS;
use crate::assets::MAX_LODS;
use crate::frame::VIEWS;

/// A character to pose: its row in the chunk, and its place among the chunk's instances.
#[derive(Clone, Copy)]
pub struct Job {
    pub row: u32,
    pub instance: u32,
}

/// What one chunk's task found.
pub struct Findings {
    /// The row of each instance.
    pub rows: Vec<u32>,
    /// Instances by the key of their draw.
    pub draws: Buckets<Entry>,
    /// One for each list of `draws`.
    pub tallies: Vec<Tally>,
    /// By kind, level and rate: see [`job_parts`].
    pub jobs: Buckets<Job>,
    /// For each rate.
    pub texels: [usize; 3],
    pub drawn: [usize; MAX_LODS],
    /// Of any character, seen or not.
    pub largest_scale: f32,
}

pub fn job_key(kind: usize, level: usize, rate: usize) -> usize {
    (kind * MAX_LODS + level) * PERIODS.len() + rate
}

/// The kind, level and rate of a job's key.
pub fn job_parts(key: usize) -> (usize, usize, usize) {
    (key / PERIODS.len() / MAX_LODS, key / PERIODS.len() % MAX_LODS, key % PERIODS.len())
}

/// An instance within its chunk, and a bit for each view that needs it.
#[derive(Clone, Copy, Default)]
pub struct Entry(u32);

impl Entry {
    #[inline]
    pub fn new(instance: u32, views: u32) -> Self {
        Self(instance << VIEWS | views)
    }

    pub fn instance(self) -> u32 {
        self.0 >> VIEWS
    }

    pub fn is_in(self, view: usize) -> bool {
        self.0 >> view & 1 != 0
    }
}

/// How many entries a list has, and how many of them each view needs.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub entries: u32,
    pub in_views: [u32; VIEWS],
}

impl Tally {
    pub fn of(entries: &[Entry]) -> Self {
        let in_view = |view| entries.iter().map(|entry| u32::from(entry.is_in(view))).sum();
        Self { entries: entries.len() as u32, in_views: std::array::from_fn(in_view) }
    }

    pub fn add(&mut self, other: &Self) {
        self.entries += other.entries;
        self.in_views.iter_mut().zip(other.in_views).for_each(|(sum, count)| *sum += count);
    }
}
