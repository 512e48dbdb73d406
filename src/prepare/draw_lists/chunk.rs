//! One chunk's share of the draw lists.

use fearless_simd::{prelude::*, u8x64};
use fearless_simd_macros::simd;

use super::keys::{DrawKeys, KindKeys};
use crate::assets::{CharacterAsset, OutfitChoices, Wardrobe};
use crate::limits::SLOTS;
use crate::prepare::MAX_VIEWS;
use crate::prepare::buckets::Buckets;

/// A chunk is taken in runs of at most this many characters of one kind: one for each bit of a mask.
pub const MAX_RUN: usize = u64::BITS as usize;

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

    /// The list of `key`, to add to.
    #[inline]
    pub fn list(&mut self, key: usize) -> &mut Vec<Entry> {
        self.lists.list(key)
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

    /// Adds each of at most [`MAX_RUN`] characters, given with its LOD and outfit, to the list of every mesh that it shows.
    ///
    /// Byte comparisons find all wearers of one mesh as a bit mask, and the list takes them at once. Adding
    /// characters one by one is slower, because each store must wait for its list to be looked up.
    #[simd]
    pub fn add_outfits<S: Simd>(
        &mut self,
        simd: S,
        keys: &KindKeys,
        asset: &CharacterAsset,
        wearers: impl Iterator<Item = (Entry, u8, OutfitChoices)>,
    ) {
        // Transpose the outfits into one column for each slot.
        let wardrobe = &asset.wardrobe;
        let merged_column = keys.slot_meshes.len() - 1;
        let mut entries = [Entry::default(); MAX_RUN];
        let mut lods = [0; MAX_RUN];
        let mut columns = [[Wardrobe::NOTHING; MAX_RUN]; SLOTS.max as usize + 1];
        for (index, (entry, lod, outfit)) in (0..MAX_RUN).zip(wearers) {
            entries[index] = entry;
            lods[index] = lod;
            let shown = if keys.shows_choices { outfit } else { wardrobe.shown(outfit) };
            match wardrobe.merged.iter().position(|merged| *merged == shown) {
                Some(merged) => columns[merged_column][index] = merged as u8,
                None => columns[..merged_column]
                    .iter_mut()
                    .zip(shown)
                    .for_each(|(column, choice)| column[index] = choice),
            }
        }

        let equal_to =
            |column: &[u8; MAX_RUN], value| u8x64::from_slice(simd, column).simd_eq(value).to_bitmask();
        for (meshes, choices) in keys.slot_meshes.iter().zip(&columns) {
            let mut remaining = !equal_to(choices, Wardrobe::NOTHING);
            while remaining != 0 {
                let first = remaining.trailing_zeros() as usize;
                let mut alike = remaining & equal_to(choices, choices[first]) & equal_to(&lods, lods[first]);
                remaining &= !alike;
                let lod = usize::from(lods[first]);
                let mesh = meshes.start + usize::from(choices[first]);
                if mesh < meshes.end && !asset.submeshes(lod, mesh).is_empty() {
                    self.list(keys.mesh(lod, mesh)).extend((0..alike.count_ones()).map(|_| {
                        let index = alike.trailing_zeros() as usize;
                        alike &= alike - 1;
                        entries[index % MAX_RUN]
                    }));
                }
            }
        }
    }
}
