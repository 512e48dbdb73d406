//! A number for every draw that a view can have, in the order of drawing: by kind, level and piece.

use std::ops::Range;

use fearless_simd::{prelude::*, u8x64};
use fearless_simd_macros::simd;

use super::buckets::Buckets;
use super::findings::Entry;
use crate::assets::{CharacterAsset, MAX_LODS, OutfitChoices, Wardrobe};
use crate::crowd::Kind;
use crate::frame::Draw;
use crate::limits::SLOTS;

/// The most characters that are sorted into lists together: one for each bit of a mask.
pub const RUN: usize = u64::BITS as usize;

pub struct Keys {
    pub kinds: Vec<KindKeys>,
    pub count: usize,
}

pub struct KindKeys {
    first: usize,
    /// At each level: the parts, then the merged outfits, then the skeleton.
    pieces: usize,
    /// The parts of each slot, and last the merged outfits.
    slots: Vec<Range<usize>>,
    /// No part hides another and no outfit is merged, so the choices alone say what is drawn.
    is_plain: bool,
}

impl Keys {
    pub fn new(kinds: &[Kind]) -> Self {
        let mut count = 0;
        let kinds = kinds.iter().map(|kind| {
            let keys = KindKeys::new(count, &kind.character.wardrobe);
            count += MAX_LODS * keys.pieces;
            keys
        });
        Self { kinds: kinds.collect(), count }
    }

    /// The draw of `key`, with no members yet.
    pub fn draw(&self, key: usize) -> Draw {
        let character = self.kinds.partition_point(|kind| kind.first <= key) - 1;
        let KindKeys { first, pieces, .. } = self.kinds[character];
        Draw { character, level: (key - first) / pieces, piece: (key - first) % pieces, members: 0..0 }
    }
}

impl KindKeys {
    fn new(first: usize, wardrobe: &Wardrobe) -> Self {
        let slots =
            (0..wardrobe.slots.len()).map(|slot| wardrobe.first_part(slot)..wardrobe.first_part(slot + 1));
        let parts = wardrobe.parts().count();
        Self {
            first,
            pieces: parts + wardrobe.merged.len() + 1,
            slots: slots.chain(std::iter::once(parts..parts + wardrobe.merged.len())).collect(),
            is_plain: wardrobe.merged.is_empty() && wardrobe.parts().all(|(_, option)| option.hides == 0),
        }
    }

    /// Whether there is only one piece to wear.
    pub fn is_one_piece(&self) -> bool {
        self.pieces == 2
    }

    pub fn key(&self, level: usize, piece: usize) -> usize {
        self.first + level * self.pieces + piece
    }

    pub fn skeleton(&self, level: usize) -> usize {
        self.key(level, self.pieces - 1)
    }

    /// Adds each of at most [`RUN`] characters, given with its level, to the list of each piece that it shows.
    ///
    /// A list takes all of its wearers at once. One by one, each store would wait for its list to be found.
    #[simd]
    pub fn add<S: Simd>(
        &self,
        simd: S,
        draws: &mut Buckets<Entry>,
        character: &CharacterAsset,
        wearers: impl Iterator<Item = (Entry, u8, OutfitChoices)>,
    ) {
        let (wardrobe, slots) = (&character.wardrobe, self.slots.len() - 1);
        let (mut entries, mut levels, mut all) = ([Entry::default(); RUN], [0; RUN], 0_u64);
        let mut columns = [[Wardrobe::NOTHING; RUN]; SLOTS.max as usize + 1];
        for (index, (entry, level, outfit)) in (0..RUN).zip(wearers) {
            (entries[index], levels[index], all) = (entry, level, all | 1 << index);
            let shown = if self.is_plain { outfit } else { wardrobe.shown(outfit) };
            match wardrobe.merged.iter().position(|merged| *merged == shown) {
                Some(merged) => columns[slots][index] = merged as u8,
                None => {
                    columns[..slots].iter_mut().zip(shown).for_each(|(column, choice)| column[index] = choice)
                }
            }
        }

        let those_with =
            |column: &[u8; RUN], value| u8x64::from_slice(simd, column).simd_eq(value).to_bitmask();
        for (pieces, choices) in self.slots.iter().zip(&columns) {
            let mut left = all & !those_with(choices, Wardrobe::NOTHING);
            while left != 0 {
                let first = left.trailing_zeros() as usize;
                let mut alike =
                    left & those_with(choices, choices[first]) & those_with(&levels, levels[first]);
                left &= !alike;
                let (level, piece) = (usize::from(levels[first]), pieces.start + usize::from(choices[first]));
                if piece < pieces.end && !character.submeshes(level, piece).is_empty() {
                    draws.list(self.key(level, piece)).extend((0..alike.count_ones()).map(|_| {
                        let index = alike.trailing_zeros() as usize;
                        alike &= alike - 1;
                        entries[index % RUN]
                    }));
                }
            }
        }
    }
}
