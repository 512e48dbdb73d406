//! Packs a character's textures into a few atlas pages, so that its materials share a binding and therefore a
//! draw call.
//!
//! Vertex UVs are not changed. A shader wraps them per fragment by [`Map::wrap`] and then samples
//! `offset + uv * size` with explicit gradients. [`sample`] does the same on the CPU.

mod compress;
mod mips;
mod sample;
pub mod shelves;
#[cfg(test)]
mod tests;
pub mod texel;
mod tile;

use std::cmp::Reverse;

use glam::{UVec2, Vec2};
use rayon::prelude::*;

use super::assemble::index_or_push;
use crate::model::{Image, Map, MapKind, Material, Wrap};
pub use compress::compress;
pub use sample::sample;
use shelves::Layout;
use tile::{Tile, TileSource};

#[derive(Clone, Debug, Default)]
pub struct Textures {
    pub pages: Vec<Page>,
    /// At least one.
    pub bindings: Vec<Binding>,
    /// One per material given to [`pack`].
    pub materials: Vec<PlacedMaterial>,
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Page {
    pub kind: PageKind,
    pub width: u32,
    pub height: u32,
    /// Level 0 first, with sides of `max(1, side >> level)`.
    pub mips: Vec<Vec<[u8; 4]>>,
    /// For a page that is one whole image with a full mip chain: its wrap modes and its `nearest` flag, for
    /// the hardware sampler to apply. `None` for a packed page.
    pub sampler: Option<([Wrap; 2], bool)>,
    /// The share of the page that images cover, padding not counted.
    pub fill: f32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PageKind {
    /// sRGB, with linear alpha.
    Color,
    Normal,
    Data,
}

/// The pages that are bound together, indexed by [`MapKind`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Binding {
    pub pages: [Option<usize>; MapKind::ALL.len()],
}

#[derive(Clone, Copy, Debug, Default)]
pub struct PlacedMaterial {
    pub binding: usize,
    /// Indexed by [`MapKind`].
    pub maps: [Option<Placement>; MapKind::ALL.len()],
}

/// Where a map's image lies. `offset` and `size` are in the page's UV.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Placement {
    pub map: Map,
    pub page: usize,
    pub offset: Vec2,
    pub size: Vec2,
}

impl PageKind {
    pub fn of(kind: MapKind) -> Self {
        match kind {
            MapKind::BaseColor | MapKind::Emissive => Self::Color,
            MapKind::Normal => Self::Normal,
            MapKind::MetalRough | MapKind::Occlusion => Self::Data,
        }
    }
}

impl Page {
    pub fn mip_size(&self, level: usize) -> UVec2 {
        mips::size_at(UVec2::new(self.width, self.height), level)
    }
}

/// Puts every image that `materials` use on a page. With `atlas`, images of a kind share pages of at
/// most `page_side` pixels a side. No image is ever shrunk.
pub fn pack(materials: &[Material], images: &[Image], atlas: bool, page_side: u32) -> Textures {
    let mut textures = Textures::default();
    let mut sources = Vec::new();
    let mut uses = Vec::new();
    for (index, material) in materials.iter().enumerate() {
        for kind in MapKind::ALL {
            let Some((map, source)) = TileSource::of(material, kind, images, &mut textures.warnings) else {
                continue;
            };
            uses.push((index, kind, map, index_or_push(&mut sources, source)));
        }
    }
    let tiles: Vec<Tile> = sources.par_iter().map(|source| Tile::new(source, images)).collect();

    let mut plans = Vec::new();
    for kind in [PageKind::Color, PageKind::Normal, PageKind::Data] {
        let members = (0..tiles.len()).filter(|&tile| tiles[tile].kind == kind);
        if atlas {
            plans.extend(plan_pages(&tiles, members.collect(), page_side, &mut textures.warnings));
        } else {
            plans.extend(members.map(Plan::Whole));
        }
    }
    textures.pages = plans.par_iter().map(|plan| plan.paint(&tiles)).collect();

    let mut rectangles = vec![(0, Vec2::ZERO, Vec2::ONE); tiles.len()];
    for (page, plan) in plans.iter().enumerate() {
        match plan {
            Plan::Whole(tile) => rectangles[*tile].0 = page,
            Plan::Packed { layout, padding } => {
                let to_uv = |pixels: UVec2| pixels.as_vec2() / layout.size.as_vec2();
                for &(tile, corner) in &layout.corners {
                    rectangles[tile] = (page, to_uv(corner + padding), to_uv(tiles[tile].size()));
                }
            }
        }
    }
    textures.materials = vec![PlacedMaterial::default(); materials.len()];
    for (material, kind, map, tile) in uses {
        let (page, offset, size) = rectangles[tile];
        textures.materials[material].maps[kind as usize] = Some(Placement { map, page, offset, size });
    }
    textures.bindings = share_bindings(&mut textures.materials);
    textures
}

enum Plan {
    Whole(usize),
    /// Cells start and end on multiples of `padding`, which is a power of two. So down to the mip where the
    /// padding is one texel, no texel mixes two cells and no bilinear sample leaves its cell.
    Packed {
        layout: Layout,
        padding: u32,
    },
}

/// The pages for `members`, which are tiles of one kind.
fn plan_pages(tiles: &[Tile], members: Vec<usize>, page_side: u32, warnings: &mut Vec<String>) -> Vec<Plan> {
    // A sixth mip doubles the padding, which only large images can afford.
    let large = members.iter().any(|&tile| tiles[tile].size().min_element() >= 512);
    let padding = if large { 32 } else { 16 };
    let cells = members.iter().map(|&tile| (tile, tiles[tile].cell_size(padding))).collect();
    // Page sides are multiples of `4 * padding`, so that the last mip is whole compression blocks.
    let (layouts, oversized) = shelves::arrange(cells, page_side, 4 * padding);
    if members.len() > 1 {
        warnings.extend(oversized.iter().map(|&tile| {
            let Image { name, width, height, .. } = &*tiles[tile].image;
            format!(
                "image `{name}` is {width}x{height}, which with padding is more than an atlas page of \
                 {page_side} holds; it has a page of its own"
            )
        }));
    }
    let packed = layouts.into_iter().map(|layout| match layout.corners[..] {
        [(only, _)] => Plan::Whole(only),
        _ => Plan::Packed { layout, padding },
    });
    packed.chain(oversized.into_iter().map(Plan::Whole)).collect()
}

impl Plan {
    fn paint(&self, tiles: &[Tile]) -> Page {
        let (layout, padding) = match self {
            Self::Whole(tile) => return tiles[*tile].whole_page(),
            Self::Packed { layout, padding } => (layout, *padding),
        };
        let members = || layout.corners.iter().map(|&(tile, _)| &tiles[tile]);
        let cells: Vec<_> =
            layout.corners.par_iter().map(|&(tile, _)| tiles[tile].cell_mips(padding)).collect();
        let paint_level = |level: u32| {
            let size = layout.size >> level;
            // Gaps are opaque, so that a page of opaque images can still use the faster opaque compression.
            let mut pixels = vec![[0, 0, 0, 255]; size.element_product() as usize];
            for (&(tile, corner), mips) in layout.corners.iter().zip(&cells) {
                let corner = corner >> level;
                let width = (tiles[tile].cell_size(padding).x >> level) as usize;
                let rows = pixels.chunks_mut(size.x as usize).skip(corner.y as usize);
                for (row, source) in rows.zip(mips[level as usize].chunks(width)) {
                    row[corner.x as usize..][..width].copy_from_slice(source);
                }
            }
            pixels
        };
        let covered: usize = members().map(|tile| tile.image.pixels.len()).sum();
        Page {
            kind: tiles[layout.corners[0].0].kind,
            width: layout.size.x,
            height: layout.size.y,
            mips: (0..=padding.ilog2()).map(paint_level).collect(),
            sampler: None,
            fill: covered as f32 / layout.size.element_product() as f32,
        }
    }
}

/// Gives each material the binding that already has the most of its pages and no conflicting page. Materials
/// with many maps choose first, because the others fit in more bindings.
fn share_bindings(materials: &mut [PlacedMaterial]) -> Vec<Binding> {
    let mut bindings = vec![Binding::default()];
    let mut order: Vec<&mut PlacedMaterial> = materials.iter_mut().collect();
    order.sort_by_key(|material| Reverse(material.maps.iter().flatten().count()));
    for material in order {
        let wanted = material.maps.map(|placement| Some(placement?.page));
        let shared_pages = |binding: &Binding| {
            let mut both = binding.pages.iter().zip(wanted).filter_map(|(bound, page)| bound.zip(page));
            both.try_fold(0, |count, (bound, page)| (bound == page).then_some(count + 1))
        };
        let fitting = bindings.iter().enumerate().filter_map(|(index, it)| Some((index, shared_pages(it)?)));
        let best = fitting.min_by_key(|&(_, shared)| Reverse(shared));
        material.binding = best.map_or(bindings.len(), |(index, _)| index);
        if best.is_none() {
            bindings.push(Binding::default());
        }
        for (bound, page) in bindings[material.binding].pages.iter_mut().zip(wanted) {
            *bound = bound.or(page);
        }
    }
    bindings
}
