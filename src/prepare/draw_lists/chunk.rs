//! One chunk's share of the draw lists.

use fearless_simd::{prelude::*, u8x64};
use fearless_simd_macros::simd;

use super::keys::{DrawKeys, KindKeys};
use crate::assets::Wardrobe;
use crate::crowd::Outfit;
use crate::crowd::runs::MAX_RUN;
use crate::gather::set_bits;
use crate::limits::SLOTS;
use crate::prepare::MAX_VIEWS;
use crate::prepare::buckets::Buckets;

/// From this many meshes in a slot on, few characters of a run wear the same one, so they are added one by one.
const MANY_MESHES: usize = 24;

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

    /// Adds the characters of a run that have a bit in `wearers`, all at `lod`, to the list of each mesh that they show.
    ///
    /// Byte comparisons find all wearers of one mesh as a bit mask, and the list takes them at once. Adding
    /// characters one by one is slower, because each store must wait for its list to be looked up.
    #[simd]
    pub fn add_outfits<S: Simd>(
        &mut self,
        simd: S,
        (keys, wardrobe, lod): (&KindKeys, &Wardrobe, usize),
        wearers: u64,
        outfits: &[Outfit],
        entries: &[Entry; MAX_RUN],
    ) {
        let slots = wardrobe.slots.len();
        let mut columns = [[0; MAX_RUN]; SLOTS.max as usize + 1];
        if outfits.is_empty() {
            let (shown, merged) = keys.shown(wardrobe, Default::default());
            columns[..slots].iter_mut().zip(shown).for_each(|(column, choice)| column.fill(choice));
            columns[slots].fill(merged);
        } else {
            for place in set_bits(wearers).map(|place| place % MAX_RUN) {
                let (shown, merged) = keys.shown(wardrobe, outfits[place].0);
                columns[..slots].iter_mut().zip(shown).for_each(|(column, choice)| column[place] = choice);
                columns[slots][place] = merged;
            }
        }
        for (meshes, choices) in keys.columns().zip(&columns) {
            let lanes = u8x64::load_array_ref(simd, choices);
            let mut remaining =
                wearers & lanes.simd_lt(meshes.len().min(Wardrobe::NOTHING.into()) as u8).to_bitmask();
            let key_of = |place: usize| keys.mesh(lod, meshes.start + usize::from(choices[place]));
            if meshes.len() >= MANY_MESHES {
                set_bits(remaining).for_each(|place| self.push(key_of(place), entries[place]));
                continue;
            }
            while let Some(first) = set_bits(remaining).next() {
                let mut alike = remaining & lanes.simd_eq(choices[first]).to_bitmask();
                remaining &= !alike;
                self.lists.list(key_of(first)).extend((0..alike.count_ones()).map(|_| {
                    let place = alike.trailing_zeros() as usize;
                    alike &= alike - 1;
                    entries[place % MAX_RUN]
                }));
            }
        }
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
