//! The bit fields of a record: its views, its kind, its tints, and what it wears in each slot.

use std::ops::Range;
use std::sync::Arc;

use fearless_simd::{prelude::*, u32x8};
use fearless_simd_macros::simd;

use crate::assets::CharacterAsset;
use crate::crowd::Characters;
use crate::crowd::runs::{MAX_RUN, PerCharacter, groups};
use crate::gather::{GROUP, gather, group_at, prefetch_after};
use crate::prepare::MAX_VIEWS;

/// The word of a record at which its bit fields start.
pub const FIRST_FIELD_WORD: u32 = 5;
/// One for the views and the kind, one for the tints, and one for every four slots.
const MAX_FIELD_WORDS: usize = 2 + crate::limits::SLOTS.max as usize / 4;

/// Each word of the bit fields, for each character of a run.
pub type FieldWords = [PerCharacter<u32>; MAX_FIELD_WORDS];

/// A bit field of a record. It lies within one word.
#[derive(Clone, Copy, Debug, Default)]
pub struct Field {
    pub word: u32,
    pub shift: u32,
    pub bits: u32,
}

impl Field {
    #[cfg(feature = "render")]
    pub fn mask(self) -> u32 {
        ((1u64 << self.bits) - 1) as u32
    }

    fn next(self, bits: u32) -> Self {
        let shift = self.shift + self.bits;
        if shift + bits.max(1) <= u32::BITS {
            Self { word: self.word, shift, bits }
        } else {
            Self { word: self.word + 1, shift: 0, bits }
        }
    }
}

pub struct KindFields {
    pub tints: Field,
    /// Each holds the option's index plus one, or 0 for nothing.
    pub slots: Vec<Field>,
    /// For each slot.
    option_counts: Vec<u32>,
    /// Each option that hides others: its slot, its index, and a bit for each slot that it hides.
    hiders: Vec<(usize, u32, u32)>,
}

/// Where a scene's records keep what. All kinds have records of the same length.
pub struct RecordLayout {
    pub words: usize,
    pub kind: Field,
    pub kinds: Vec<KindFields>,
}

impl RecordLayout {
    pub fn new(assets: &[Arc<CharacterAsset>]) -> Self {
        let bits_for = |max: usize| usize::BITS - max.leading_zeros();
        let views = Field { word: FIRST_FIELD_WORD, shift: 0, bits: MAX_VIEWS as u32 };
        let kind = views.next(bits_for(assets.len().saturating_sub(1)));
        let mut last_word = kind.word;
        let kinds = assets.iter().map(|asset| {
            let tints = kind.next(4 * asset.tints.len() as u32);
            let mut last = tints;
            let slots = asset.wardrobe.slots.iter().map(|slot| {
                last = last.next(bits_for(slot.options.len()));
                last
            });
            let slots = slots.collect();
            last_word = last_word.max(last.word);
            let option_counts = asset.wardrobe.slots.iter().map(|slot| slot.options.len() as u32).collect();
            let options = asset.wardrobe.slots.iter().enumerate().flat_map(|(index, slot)| {
                (0..).zip(&slot.options).map(move |(number, option)| (index, number, u32::from(option.hides)))
            });
            KindFields {
                tints,
                slots,
                option_counts,
                hiders: options.filter(|option| option.2 != 0).collect(),
            }
        });
        let kinds = kinds.collect();
        Self { words: last_word as usize + 1, kind, kinds }
    }

    /// Packs the fields of a run of characters of `kind`, with no views.
    #[simd]
    pub fn pack_fields<S: Simd>(
        &self,
        simd: S,
        kind: usize,
        chunk: &Characters,
        rows: Range<usize>,
        words: &mut FieldWords,
    ) {
        let fields = &self.kinds[kind];
        let outfits = chunk.outfits.get(rows.clone()).unwrap_or_default();
        let tints = chunk.tints.get(rows.clone()).unwrap_or_default();
        let groups = groups(rows.len());
        let words = &mut words[..self.words - FIRST_FIELD_WORD as usize];
        words.fill(Default::default());
        words[0] = [[(kind as u32) << self.kind.shift; GROUP]; _];
        let word_of = |field: &Field| (field.word - FIRST_FIELD_WORD) as usize;
        for (word, tints) in words[word_of(&fields.tints)].as_flattened_mut().iter_mut().zip(tints) {
            *word |= tints.0 << fields.tints.shift;
        }

        // The choices of four slots to a word.
        let mut choices = [PerCharacter::<u32>::default(); 4];
        let mut spare = None;
        for group in groups.clone() {
            if !outfits.is_empty() {
                prefetch_after(outfits, group * GROUP, GROUP);
                let gathered = gather(simd, group_at(outfits, group * GROUP, &mut spare), |outfit| {
                    std::array::from_fn(|word| f32::from_le_bytes(outfit.0.as_chunks().0[word]))
                });
                for (choices, gathered) in choices.iter_mut().zip(gathered) {
                    gathered.to_bits().store_array(&mut choices[group]);
                }
            }
        }

        // Twin of `Wardrobe::shown`.
        let none = u32x8::splat(simd, 0);
        let mut hidden = [none; MAX_RUN / GROUP];
        for &(slot, option, hides) in &fields.hiders {
            for group in groups.clone() {
                hidden[group] |=
                    choice_in(simd, &choices, slot, group).simd_eq(option).select(none + hides, none);
            }
        }
        let may_hide = fields.hiders.iter().fold(0, |slots, hider| slots | hider.2);
        for (slot, (field, &options)) in fields.slots.iter().zip(&fields.option_counts).enumerate() {
            let words = &mut words[word_of(field)];
            for group in groups.clone() {
                let choice = choice_in(simd, &choices, slot, group);
                let mut is_shown = choice.cast_signed().simd_lt(options as i32);
                if may_hide >> slot & 1 != 0 {
                    is_shown &= (hidden[group] & 1 << slot).simd_eq(0);
                }
                let value = ((choice + 1) & is_shown.to_vector().cast_unsigned()) << field.shift;
                (u32x8::load_array_ref(simd, &words[group]) | value).store_array(&mut words[group]);
            }
        }
    }
}

#[inline(always)]
fn choice_in<S: Simd>(simd: S, choices: &[PerCharacter<u32>; 4], slot: usize, group: usize) -> u32x8<S> {
    u32x8::load_array_ref(simd, &choices[slot / 4 % 4][group]) >> (8 * (slot as u32 % 4)) & 0xFF
}
