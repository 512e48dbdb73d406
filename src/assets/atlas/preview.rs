//! The colours that baking reads. They are a passing copy, so that a run that draws nothing keeps no pixels.

use std::collections::HashMap;
use std::sync::Arc;

use glam::Vec2;

use super::tile::Tile;
use super::{Page, Textures, distinct_pages, paint};
use crate::error::Error;
use crate::model::MapKind;

/// A larger image is read from its first mip within this side. The finest simplified LOD is drawn at about
/// half as many pixels.
const MAX_SIDE: u32 = 1024;

/// `textures` with every base colour on a painted page of limited size. Pages that `earlier` has too are taken
/// from there, and not painted again. It serves only for [`sample`](super::sample), and has no bindings.
pub fn preview(textures: &Textures, earlier: Textures) -> Result<Textures, Error> {
    let first_level = |tile: &Tile| tile.size().max_element().div_ceil(MAX_SIDE).next_power_of_two().ilog2();
    let mut copies: HashMap<_, _> = earlier.pages.into_iter().map(|page| (page.key, page)).collect();
    let mut copy_of = |page: Page| Arc::clone(copies.entry(page.key).or_insert_with(|| Arc::new(page)));

    // The copy that each tile is on, and whether it has that copy to itself.
    let mut homes = HashMap::new();
    for page in &textures.pages {
        let tiles = page.tiles();
        if tiles.iter().all(|(tile, _)| first_level(tile) == 0) {
            let copy = copy_of(page.unpainted_copy());
            homes.extend(tiles.iter().map(|(tile, _)| (tile.key, (Arc::clone(&copy), false))));
        } else {
            // Shrinking the page as one would blur its small images too.
            let alone = |tile| copy_of(Page::whole(tile, first_level(tile) as usize));
            let pages = tiles.iter().map(|&(tile, _)| tile).map(alone);
            homes.extend(tiles.iter().zip(pages).map(|((tile, _), page)| (tile.key, (page, true))));
        }
    }
    drop(copies);

    let mut preview = Textures { materials: textures.materials.clone(), ..Textures::default() };
    let mut indices = HashMap::new();
    for placement in preview.materials.iter_mut().flat_map(|material| &mut material.maps).flatten() {
        let (page, is_alone) = &homes[&placement.tile];
        placement.page = *indices.entry(page.key).or_insert_with(|| {
            preview.pages.push(Arc::clone(page));
            preview.pages.len() - 1
        });
        if *is_alone {
            placement.offset = Vec2::ZERO;
            placement.size = Vec2::ONE;
        }
    }
    let colors = preview.materials.iter().filter_map(|material| material.maps[MapKind::BaseColor as usize]);
    paint(&distinct_pages(colors.map(|placement| &preview.pages[placement.page])))?;
    Ok(preview)
}
