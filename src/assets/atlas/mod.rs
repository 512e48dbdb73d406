//! Packs a character's textures into a few atlas pages, so that its materials share a binding and therefore a
//! draw call.
//!
//! Vertex UVs are not changed. A shader wraps them per fragment by [`Map::wrap`] and then samples
//! `offset + uv * size` with explicit gradients. [`sample`] does the same on the CPU.

mod compress;
mod join;
mod mips;
mod page;
mod preview;
mod sample;
pub mod shelves;
mod shrink;
#[cfg(test)]
mod tests;
pub mod texel;
mod tile;

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use glam::Vec2;
use indexmap::IndexMap;

use crate::digest::Digest;
use crate::model::{Image, Map, MapKind, Material};
pub use join::join_pages;
pub use page::{Page, paint, painting_bytes};
pub use preview::preview;
pub use sample::sample;
pub use shrink::shrink_images;
use tile::Tile;

/// The largest side of a page that holds several images.
pub const PAGE_SIDE: u32 = 4096;

#[derive(Clone, Debug, Default)]
pub struct Textures {
    pub pages: Vec<Arc<Page>>,
    /// At least one.
    pub bindings: Vec<Binding>,
    /// One per material given to [`pack`].
    pub materials: Vec<PlacedMaterial>,
    pub warnings: Vec<String>,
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
    /// The key of its tile.
    tile: Digest,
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

impl Textures {
    /// In pixels, or 0 without images.
    pub fn largest_image_side(&self) -> u32 {
        let used = self.materials.iter().flat_map(|material| &material.maps).flatten();
        let used: HashSet<Digest> = used.map(|placement| placement.tile).collect();
        let tiles =
            self.pages.iter().flat_map(|page| page.tiles()).filter(|(tile, _)| used.contains(&tile.key));
        tiles.map(|(tile, _)| tile.size().max_element()).max().unwrap_or(0)
    }

    /// The same textures on other pages, each of which holds all the tiles of the page that it replaces.
    pub fn with_pages(&self, replacement: impl Fn(&Arc<Page>) -> Arc<Page>) -> Self {
        let mut textures = Self { pages: self.pages.iter().map(replacement).collect(), ..self.clone() };
        let rectangles_on =
            |page: &Arc<Page>| page.tiles().into_iter().map(|(tile, place)| (tile.key, place)).collect();
        let rectangles: Vec<HashMap<Digest, [Vec2; 2]>> = textures.pages.iter().map(rectangles_on).collect();
        for placement in textures.materials.iter_mut().flat_map(|material| &mut material.maps).flatten() {
            [placement.offset, placement.size] = rectangles[placement.page][&placement.tile];
        }
        textures
    }
}

/// Each page once, in the order of first use.
pub fn distinct_pages<'a>(pages: impl IntoIterator<Item = &'a Arc<Page>>) -> Vec<&'a Page> {
    let mut seen = HashSet::new();
    pages.into_iter().filter(|page| seen.insert(Arc::as_ptr(page))).map(Arc::as_ref).collect()
}

/// Gives every image that `materials` use a place on a page, without decoding any. With `atlas`, images of a
/// kind share pages of at most `page_side` pixels a side. No image is ever shrunk.
pub fn pack(materials: &[Material], images: &[Image], atlas: bool, page_side: u32) -> Textures {
    let mut textures = Textures::default();
    let mut tiles = IndexMap::new();
    let mut uses = Vec::new();
    for (index, material) in materials.iter().enumerate() {
        for kind in MapKind::ALL {
            let Some((map, tile)) = Tile::of(material, kind, images, &mut textures.warnings) else {
                continue;
            };
            uses.push((index, kind, map, tile.key));
            tiles.entry(tile.key).or_insert_with(|| Arc::new(tile));
        }
    }

    for kind in [PageKind::Color, PageKind::Normal, PageKind::Data] {
        let members: Vec<Arc<Tile>> =
            tiles.values().filter(|tile| tile.source.kind == kind).cloned().collect();
        if !atlas {
            textures.pages.extend(members.iter().map(|tile| Arc::new(Page::whole(tile, 0))));
            continue;
        }
        textures.pages.extend(Page::pack(&members, page_side).into_iter().map(Arc::new));
        let oversized =
            members.iter().filter(|tile| members.len() > 1 && tile.size().max_element() > page_side);
        textures.warnings.extend(oversized.map(|tile| {
            let (width, height) = tile.size().into();
            format!(
                "image `{}` is {width}x{height}, which is more than an atlas page of {page_side} holds; it has \
                 a page of its own",
                tile.name
            )
        }));
    }

    let mut places = HashMap::new();
    for (index, page) in textures.pages.iter().enumerate() {
        places.extend(page.tiles().into_iter().map(|(tile, rectangle)| (tile.key, (index, rectangle))));
    }
    textures.materials = vec![PlacedMaterial::default(); materials.len()];
    for (material, kind, map, tile) in uses {
        let (page, [offset, size]) = places[&tile];
        textures.materials[material].maps[kind as usize] = Some(Placement { map, page, offset, size, tile });
    }
    textures.bindings = share_bindings(&mut textures.materials);
    textures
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
