//! One small record for each character that some view draws as an impostor, in place of an instance and its
//! entries in the draw lists. `shaders/impostors/rasterise.wgsl` reads them.
//!
//! A record is its position in three words, its facing in one, its palette's address in one, and then bit
//! fields: its views, its kind, its tints, and what it wears in each slot. Records are ordered by bands of distance,
//! nearest first, so that the shader can skip what nearer ones hide.

use std::sync::Arc;

use super::MAX_VIEWS;
use super::instances::{InstanceWriter, Visible};
use crate::assets::{CharacterAsset, OutfitChoices, Wardrobe};
use crate::crowd::Characters;

/// Impostors are drawn into a grid of cells. The main view has this many along the side of a pixel, for smooth edges.
pub const CELLS_PER_PIXEL_SIDE: u32 = 2;
/// The word of a record at which its bit fields start.
pub const FIRST_FIELD_WORD: u32 = 5;

/// The size of a grid that serves a picture of `size`, and shadow maps with `shadow_side` texels along a side.
pub fn grid_bytes(size: [u32; 2], shadow_side: u32) -> u64 {
    let [width, height] = size.map(|side| u64::from(side) * u64::from(CELLS_PER_PIXEL_SIDE));
    (width * height).max(u64::from(shadow_side).pow(2)) * size_of::<u32>() as u64
}

/// A character that is drawn as an impostor.
#[derive(Clone, Copy)]
pub struct Impostor {
    /// Its place among the chunk's visible characters.
    pub visible: u16,
    /// A bit for each view that draws it so.
    pub views: u8,
    /// Its band of distance.
    pub band: u8,
}

/// Sixteen to each doubling of distance. The first also takes all who are nearer, and the last all who are farther.
pub const BANDS: usize = 96;

impl Impostor {
    /// `smallness` is the error allowed in the main view, over the impostor's own.
    #[inline]
    pub fn band_of(smallness: f32) -> u8 {
        // The bits of a float rise with its logarithm.
        ((smallness.to_bits().saturating_sub(1f32.to_bits()) >> 19) as usize).min(BANDS - 1) as u8
    }
}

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
            KindFields { tints, slots }
        });
        let kinds = kinds.collect();
        Self { words: last_word as usize + 1, kind, kinds }
    }

    /// Writes a record for each of a chunk's `impostors`. `bands` has room for exactly those of each band.
    pub fn write(
        &self,
        assets: &[Arc<CharacterAsset>],
        writer: &InstanceWriter,
        chunk: &Characters,
        (visible, impostors): (&[Visible], &[Impostor]),
        mut bands: Vec<&mut [u32]>,
    ) {
        for impostor in impostors {
            let record =
                bands[usize::from(impostor.band)].split_off_mut(..self.words).expect("it was counted");
            let character = &visible[usize::from(impostor.visible)];
            let instance = writer.instance(chunk, character);
            let [x, y, z] = instance.position.map(f32::to_bits);
            let [facing_x, facing_z] = instance.facing.map(upper_half);
            record[..FIRST_FIELD_WORD as usize].copy_from_slice(&[
                x,
                y,
                z,
                facing_x | facing_z << 16,
                instance.palette,
            ]);
            self.write_fields(assets, chunk, character.row.into(), record);
            record[FIRST_FIELD_WORD as usize] |= u32::from(impostor.views);
        }
    }

    /// Writes the bit fields of the character in `row`, with no views. Returns what it shows in each slot.
    #[inline(always)]
    pub fn write_fields(
        &self,
        assets: &[Arc<CharacterAsset>],
        chunk: &Characters,
        row: usize,
        record: &mut [u32],
    ) -> OutfitChoices {
        let kind = usize::from(chunk.members[row].kind);
        let fields = &self.kinds[kind];
        let outfit = chunk.outfits.get(row).map_or(OutfitChoices::default(), |outfit| outfit.0);
        let shown = assets[kind].wardrobe.shown(outfit);
        const { assert!(Wardrobe::NOTHING.wrapping_add(1) == 0) };
        let options =
            fields.slots.iter().zip(shown).map(|(field, option)| (field, u32::from(option.wrapping_add(1))));

        // Fields lie in this order, so each word is gathered in a register and stored once.
        let mut word = self.kind.word;
        let mut bits = (kind as u32) << self.kind.shift;
        let tints = chunk.tints.get(row).map_or(0, |tints| tints.0);
        for (field, value) in std::iter::once((&fields.tints, tints)).chain(options) {
            if field.word != word {
                record[word as usize] = std::mem::take(&mut bits);
                word = field.word;
            }
            bits |= value << field.shift;
        }
        record[word as usize] = bits;
        shown
    }
}

/// The upper 16 bits of `number`, rounded. On a character of so few pixels, the rest moves nothing that shows.
fn upper_half(number: f32) -> u32 {
    number.to_bits().wrapping_add(0x8000) >> 16
}

/// Where a frame's impostors may lie.
#[derive(Clone, Copy, Debug)]
pub struct ImpostorExtent {
    /// A bit for each view that may have any.
    pub views: u8,
    /// The range of their depths along the main view's axis, in metres, among those that it shows.
    pub nearest: f32,
    pub farthest: f32,
}

impl ImpostorExtent {
    pub const EMPTY: Self = Self { views: 0, nearest: f32::INFINITY, farthest: 0.0 };

    pub fn join(self, other: Self) -> Self {
        Self {
            views: self.views | other.views,
            nearest: self.nearest.min(other.nearest),
            farthest: self.farthest.max(other.farthest),
        }
    }
}

/// A frame's records.
pub struct Impostors {
    pub layout: RecordLayout,
    pub records: Vec<u32>,
    pub extent: ImpostorExtent,
}

impl Impostors {
    pub fn new(assets: &[Arc<CharacterAsset>]) -> Self {
        Self { layout: RecordLayout::new(assets), records: Vec::new(), extent: ImpostorExtent::EMPTY }
    }

    /// Makes room for the chunks' `counts` of records in each band. Returns each chunk's share of each band.
    pub fn allocate<'a>(
        &mut self,
        counts: impl Iterator<Item = &'a [u32; BANDS]> + Clone,
    ) -> (&RecordLayout, Vec<Vec<&mut [u32]>>) {
        let words = self.layout.words;
        self.records.resize(counts.clone().flatten().sum::<u32>() as usize * words, 0);
        let mut shares: Vec<Vec<&mut [u32]>> = counts.clone().map(|_| Vec::new()).collect();
        let bands = if self.records.is_empty() { 0 } else { BANDS };
        let mut rest = &mut self.records[..];
        for band in 0..bands {
            for (share, counts) in shares.iter_mut().zip(counts.clone()) {
                share.push(rest.split_off_mut(..counts[band] as usize * words).expect("it was counted"));
            }
        }
        (&self.layout, shares)
    }

    pub fn clear(&mut self) {
        self.records.clear();
        self.extent = ImpostorExtent::EMPTY;
    }
}
