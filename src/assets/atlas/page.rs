//! One texture of the GPU. Its layout is fixed at load, but it has pixels only once something reads them.

use std::sync::{Arc, OnceLock};

use glam::{UVec2, Vec2};

use super::compress::compress;
use super::tile::Tile;
use super::{PageKind, mips, shelves};
use crate::assets::sharing::get_or_make;
use crate::digest::Digest;
use crate::error::Error;
use crate::memory;
use crate::model::Wrap;

#[derive(Debug)]
pub struct Page {
    /// Pages with equal keys have the same pixels and sampler.
    pub key: Digest,
    pub kind: PageKind,
    pub width: u32,
    pub height: u32,
    /// For a page that is one whole image with a full mip chain: its wrap modes and its `nearest` flag, for
    /// the hardware sampler to apply. `None` for a packed page.
    pub sampler: Option<([Wrap; 2], bool)>,
    content: Content,
    mips: OnceLock<Vec<Vec<[u8; 4]>>>,
    blocks: OnceLock<Option<Vec<Vec<u8>>>>,
}

#[derive(Clone, Debug)]
enum Content {
    /// One tile, without its mips above `first_level`.
    Whole { tile: Arc<Tile>, first_level: usize },
    /// Each tile with the corner of its cell. Cells start and end on multiples of `padding`, which is a power
    /// of two. So down to the mip where the padding is one texel, no texel mixes two cells and no bilinear
    /// sample leaves its cell.
    Packed { cells: Vec<(Arc<Tile>, UVec2)>, padding: u32 },
}

impl Page {
    /// One white texel, to bind in place of a map that a material lacks.
    pub fn white() -> Self {
        Self::whole(&Arc::new(Tile::white()), 0)
    }

    pub(super) fn whole(tile: &Arc<Tile>, first_level: usize) -> Self {
        let size = mips::size_at(tile.size(), first_level);
        Self::new(Content::Whole { tile: Arc::clone(tile), first_level }, size)
    }

    /// Lays `tiles`, which are of one kind, on pages of at most `page_side` pixels a side. A tile that is too
    /// large to share a page gets one of its own.
    pub(super) fn pack(tiles: &[Arc<Tile>], page_side: u32) -> Vec<Self> {
        // A sixth mip doubles the padding, which only large images can afford.
        let padding = if tiles.iter().any(|tile| tile.size().min_element() >= 512) { 32 } else { 16 };
        let cells = tiles.iter().map(|tile| tile.cell_size(padding)).enumerate().collect();
        // Page sides are multiples of `4 * padding`, so that the last mip is whole compression blocks.
        let (layouts, oversized) = shelves::arrange(cells, page_side, 4 * padding);
        let packed = layouts.into_iter().map(|layout| match &layout.corners[..] {
            &[(only, _)] => Self::whole(&tiles[only], 0),
            corners => {
                let cells = corners.iter().map(|&(tile, corner)| (Arc::clone(&tiles[tile]), corner));
                Self::new(Content::Packed { cells: cells.collect(), padding }, layout.size)
            }
        });
        packed.chain(oversized.into_iter().map(|tile| Self::whole(&tiles[tile], 0))).collect()
    }

    fn new(content: Content, size: UVec2) -> Self {
        let (key, kind, sampler) = match &content {
            Content::Whole { tile, first_level } => {
                let sampler = (tile.source.wrap, tile.source.nearest);
                (Digest::of_value(&(tile.key, first_level)), tile.source.kind, Some(sampler))
            }
            Content::Packed { cells, padding } => {
                let places: Vec<_> = cells.iter().map(|(tile, corner)| (tile.key, corner)).collect();
                (Digest::of_value(&(places, padding, size)), cells[0].0.source.kind, None)
            }
        };
        let (width, height) = size.into();
        Self { key, kind, width, height, sampler, content, mips: OnceLock::new(), blocks: OnceLock::new() }
    }

    /// The same page, with pixels of its own.
    pub(super) fn unpainted_copy(&self) -> Self {
        Self::new(self.content.clone(), self.mip_size(0))
    }

    /// Each tile, with its offset and its size in the page's UV.
    pub(super) fn tiles(&self) -> Vec<(&Arc<Tile>, [Vec2; 2])> {
        let to_uv = |pixels: UVec2| pixels.as_vec2() / self.mip_size(0).as_vec2();
        match &self.content {
            Content::Whole { tile, .. } => vec![(tile, [Vec2::ZERO, Vec2::ONE])],
            Content::Packed { cells, padding } => cells
                .iter()
                .map(|(tile, corner)| (tile, [corner + padding, tile.size()].map(to_uv)))
                .collect(),
        }
    }

    /// The share of the page that images cover, padding not counted.
    pub fn fill(&self) -> f32 {
        let covered: u32 = self.tiles().iter().map(|(tile, _)| tile.size().element_product()).sum();
        covered as f32 / self.mip_size(0).element_product() as f32
    }

    pub fn mip_size(&self, level: usize) -> UVec2 {
        mips::size_at(UVec2::new(self.width, self.height), level)
    }

    fn mip_count(&self) -> usize {
        match &self.content {
            Content::Whole { tile, first_level } => tile.mip_count() - first_level,
            Content::Packed { padding, .. } => padding.ilog2() as usize + 1,
        }
    }

    /// Of all its mips, uncompressed.
    pub fn bytes(&self) -> u64 {
        (0..self.mip_count()).map(|level| 4 * self.mip_size(level).as_u64vec2().element_product()).sum()
    }

    pub fn is_painted(&self) -> bool {
        self.mips.get().is_some()
    }

    /// Level 0 first, with sides of `max(1, side >> level)`. The first call paints them. Call [`paint`]
    /// before reading them on many threads, each of which would paint them otherwise.
    pub fn mips(&self) -> &[Vec<[u8; 4]>] {
        get_or_make(&self.mips, || match &self.content {
            Content::Whole { tile, first_level } => tile.mips(*first_level),
            Content::Packed { cells, padding } => self.paint_cells(cells, *padding),
        })
        .as_slice()
    }

    /// The mips as [`compress`] gives them. The first call compresses them.
    pub fn blocks(&self) -> Option<&[Vec<u8>]> {
        get_or_make(&self.blocks, || compress(self)).as_deref()
    }

    /// One tile at a time, so that only one image is ever decoded.
    fn paint_cells(&self, cells: &[(Arc<Tile>, UVec2)], padding: u32) -> Vec<Vec<[u8; 4]>> {
        // Gaps are opaque, so that a page of opaque images can still use the faster opaque compression.
        let blank = |level| vec![[0, 0, 0, 255]; self.mip_size(level).element_product() as usize];
        let mut mips: Vec<_> = (0..self.mip_count()).map(blank).collect();
        for (tile, corner) in cells {
            for (level, (mip, cell)) in mips.iter_mut().zip(tile.cell_mips(padding)).enumerate() {
                let corner = *corner >> level as u32;
                let width = (tile.cell_size(padding).x >> level) as usize;
                let rows = mip.chunks_mut(self.mip_size(level).x as usize).skip(corner.y as usize);
                for (row, source) in rows.zip(cell.chunks(width)) {
                    row[corner.x as usize..][..width].copy_from_slice(source);
                }
                memory::release(cell);
            }
        }
        mips
    }
}

impl Drop for Page {
    fn drop(&mut self) {
        self.mips.take().into_iter().flatten().for_each(memory::release);
    }
}

/// The memory that painting takes for those of `pages` that have no pixels yet.
pub fn painting_bytes(pages: &[&Page]) -> u64 {
    let unpainted = || pages.iter().filter(|page| !page.is_painted());
    let scratch = unpainted().flat_map(|page| page.tiles()).map(|(tile, _)| tile.scratch_bytes()).max();
    unpainted().map(|page| page.bytes()).sum::<u64>() + scratch.unwrap_or(0)
}

/// Gives all `pages` their pixels, or none of them if those do not fit in memory.
pub fn paint(pages: &[&Page]) -> Result<(), Error> {
    crate::profile::function!();
    memory::require("decoding the textures", painting_bytes(pages))?;
    for page in pages {
        page.mips();
    }
    Ok(())
}
