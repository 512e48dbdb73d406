//! One small record for each character that some view draws as an impostor, in place of an instance and its
//! entries in the draw lists. `shaders/impostors/rasterise.wgsl` reads them.
//!
//! A record is its position in three words, its facing in one, its palette's address in one, and then bit
//! fields: its views, its kind, its tints, and what it wears in each slot. Records are ordered by bands of distance,
//! nearest first, so that the shader can skip what nearer ones hide.

mod fields;
mod staged_run;

use std::ops::Range;
use std::sync::Arc;

use fearless_simd::{Level, dispatch, f32x8, prelude::*, u32x8};
use fearless_simd_macros::simd;

pub use fields::{FIRST_FIELD_WORD, Field, FieldWords, KindFields, RecordLayout};

use self::staged_run::{RunSource, StagedRun};
use super::instances::InstanceWriter;
use super::verdict::Verdicts;
use crate::assets::CharacterAsset;
use crate::crowd::Characters;
use crate::crowd::runs::{PerCharacter, everyone, take_alike};
use crate::gather::prefetch_after;

/// Impostors are drawn into a grid of cells. The main view has this many along the side of a pixel, for smooth edges.
pub const CELLS_PER_PIXEL_SIDE: u32 = 2;

/// The size of a grid that serves a picture of `size`, and shadow maps with `shadow_side` texels along a side.
pub fn grid_bytes(size: [u32; 2], shadow_side: u32) -> u64 {
    let [width, height] = size.map(|side| u64::from(side) * u64::from(CELLS_PER_PIXEL_SIDE));
    (width * height).max(u64::from(shadow_side).pow(2)) * size_of::<u32>() as u64
}

/// Sixteen to each doubling of distance. The first also takes all who are nearer, and the last all who are farther.
pub const BANDS: usize = 96;

/// `smallness` is the error allowed in the main view, over the impostor's own.
#[inline(always)]
pub fn bands_of<S: Simd>(smallness: f32x8<S>) -> u32x8<S> {
    // The bits of a float rise with its logarithm.
    ((smallness.to_bits().max(1f32.to_bits()) - 1f32.to_bits()) >> 19).min(BANDS as u32 - 1)
}

/// The impostors of one chunk.
pub struct ChunkImpostors {
    batches: Vec<Batch>,
    in_band: [u32; BANDS],
    /// The bands that have any.
    bands: Range<usize>,
}

/// Those of one run that are in one band.
struct Batch {
    /// A bit for each, from `first_row` on.
    members: u64,
    first_row: u16,
    kind: u16,
    band: u8,
}

impl Default for ChunkImpostors {
    fn default() -> Self {
        Self { batches: Vec::new(), in_band: [0; BANDS], bands: 0..0 }
    }
}

impl ChunkImpostors {
    pub fn clear(&mut self) {
        self.batches.clear();
        self.in_band[std::mem::take(&mut self.bands)].fill(0);
    }

    /// Adds the characters of a run that have a bit in `impostors`.
    #[simd]
    pub fn add<S: Simd>(
        &mut self,
        simd: S,
        kind: usize,
        first_row: usize,
        mut impostors: u64,
        bands: &PerCharacter<u32>,
    ) {
        while let Some((index, members)) = take_alike(simd, bands, &mut impostors) {
            let start = if self.batches.is_empty() { index } else { self.bands.start.min(index) };
            self.bands = start..self.bands.end.max(index + 1);
            self.in_band[index] += members.count_ones();
            self.batches.push(Batch {
                members,
                first_row: first_row as u16,
                kind: kind as u16,
                band: index as u8,
            });
        }
    }

    /// Writes a record for each. `bands` is what [`Impostors::allocate`] gave for this chunk.
    pub fn write(
        &self,
        level: Level,
        layout: &RecordLayout,
        writer: &InstanceWriter,
        (chunk, decided): (&Characters, &Verdicts),
        mut bands: Vec<&mut [u32]>,
    ) {
        let mut staged = StagedRun::new();
        for run in self.batches.chunk_by(|a, b| a.first_row == b.first_row) {
            let first_row = usize::from(run[0].first_row);
            let len = run.iter().fold(0, |all, batch| all | batch.members).ilog2() as usize + 1;
            let rows = first_row..first_row + len;
            let source = RunSource { layout, writer, chunk, decided, kind: run[0].kind.into(), rows };
            let is_whole = run[0].members == everyone(len);
            if !is_whole {
                dispatch!(level, simd => staged.fill(simd, &source));
            }
            for batch in run {
                let band = &mut bands[usize::from(batch.band) - self.bands.start];
                let records = band.split_off_mut(..batch.members.count_ones() as usize * layout.words);
                let records = records.expect("they were counted");
                if is_whole {
                    dispatch!(level, simd => staged.write_whole(simd, &source, records));
                } else {
                    // A store that misses the cache holds up all those after it, which make the next run.
                    prefetch_after(records, records.len(), records.len());
                    staged.copy_to(batch.members, records, layout.words);
                }
            }
        }
    }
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

    /// Makes room for the impostors of `chunks`. Returns each chunk's share of each of its bands.
    pub fn allocate<'a>(
        &mut self,
        chunks: impl Iterator<Item = &'a ChunkImpostors> + Clone,
    ) -> (&RecordLayout, Vec<Vec<&mut [u32]>>) {
        let words = self.layout.words;
        let mut in_band = [0; BANDS];
        for chunk in chunks.clone() {
            chunk.bands.clone().for_each(|band| in_band[band] += chunk.in_band[band] as usize * words);
        }
        self.records.resize(in_band.iter().sum(), 0);
        let mut bands = crate::crowd::split(&mut self.records, in_band.into_iter());
        let shares = chunks.map(|chunk| {
            let share = |band: usize| bands[band].split_off_mut(..chunk.in_band[band] as usize * words);
            chunk.bands.clone().map(share).map(|share| share.expect("it was counted")).collect()
        });
        (&self.layout, shares.collect())
    }

    pub fn clear(&mut self) {
        self.records.clear();
        self.extent = ImpostorExtent::EMPTY;
    }
}
