//! The bit fields of a record: its views, its kind, its tints, and what it wears in each slot.

use std::ops::Range;
use std::sync::Arc;

use fearless_simd::{prelude::*, u32x8};
use fearless_simd_macros::simd;

use crate::assets::CharacterAsset;
use crate::crowd::Characters;
use crate::gather::{GROUP, gather, group_at};
use crate::prepare::MAX_VIEWS;
use crate::prepare::measure::PerCharacter;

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
        let none = u32x8::splat(simd, 0);
        let (mut spare_outfits, mut spare_tints) = (None, None);
        for group in 0..rows.len().div_ceil(GROUP) {
            // Fields lie in the order in which they are added, so each word is gathered in a register.
            let mut packer =
                Packer { words, group, word: 0, bits: u32x8::splat(simd, (kind as u32) << self.kind.shift) };
            if !tints.is_empty() {
                let tints = group_at(tints, group * GROUP, &mut spare_tints);
                packer.add(fields.tints, u32x8::from_fn(simd, |lane| tints[lane].0));
            }
            let mut choices = [none; 4];
            if !outfits.is_empty() {
                let outfits = group_at(outfits, group * GROUP, &mut spare_outfits);
                let [a, b, c, d] = gather(simd, outfits, |outfit| {
                    bytemuck::cast::<_, [u32; 4]>(outfit.0).map(|word| f32::from_bits(u32::from_le(word)))
                });
                choices = [a.to_bits(), b.to_bits(), c.to_bits(), d.to_bits()];
            }
            // Twin of `Wardrobe::shown`.
            let mut hidden = none;
            for &(slot, option, hides) in &fields.hiders {
                hidden |= choice_in(&choices, slot).simd_eq(option).select(u32x8::splat(simd, hides), none);
            }
            for (slot, (&field, &options)) in fields.slots.iter().zip(&fields.option_counts).enumerate() {
                let choice = choice_in(&choices, slot);
                let is_shown = choice.simd_lt(options) & (hidden & 1 << slot).simd_eq(0);
                packer.add(field, is_shown.select(choice + 1, none));
            }
            packer.move_to(self.words - FIRST_FIELD_WORD as usize);
        }
    }
}

#[inline(always)]
fn choice_in<S: Simd>(choices: &[u32x8<S>; 4], slot: usize) -> u32x8<S> {
    choices[slot / 4 % 4] >> (8 * (slot as u32 % 4)) & 0xFF
}

/// Fills the words of one group, in order.
struct Packer<'a, S: Simd> {
    words: &'a mut FieldWords,
    group: usize,
    word: usize,
    bits: u32x8<S>,
}

impl<S: Simd> Packer<'_, S> {
    #[inline(always)]
    fn add(&mut self, field: Field, value: u32x8<S>) {
        self.move_to((field.word - FIRST_FIELD_WORD) as usize);
        self.bits |= value << field.shift;
    }

    /// Stores every word before `word`.
    #[inline(always)]
    fn move_to(&mut self, word: usize) {
        while self.word < word {
            self.bits.store_array(&mut self.words[self.word][self.group]);
            self.bits = u32x8::splat(self.bits.simd, 0);
            self.word += 1;
        }
    }
}
