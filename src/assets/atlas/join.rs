//! Pages for several kinds of character, so that an image that they have in common is painted and uploaded once.

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::IndexMap;

use super::{Page, Textures};
use crate::digest::Digest;

/// For each page of `all`, by its key, the page that replaces it. Pages with a tile in common are joined where
/// one page holds all their tiles in less memory. No kind has more pages afterwards, or more draw calls.
pub fn join_pages<'a>(all: impl Iterator<Item = &'a Textures>, page_side: u32) -> HashMap<Digest, Arc<Page>> {
    let originals: Vec<&Arc<Page>> = all.flat_map(|textures| &textures.pages).collect();
    let mut joined: Vec<Arc<Page>> = Vec::new();
    // Indices into `joined`: the pages that hold each tile, and the one that replaces each original.
    let mut holders: HashMap<Digest, Vec<usize>> = HashMap::new();
    let mut replacements = HashMap::new();
    for page in originals {
        if replacements.contains_key(&page.key) {
            continue;
        }
        let tiles = page.tiles();
        let mut related: Vec<usize> =
            tiles.iter().filter_map(|(tile, _)| holders.get(&tile.key)).flatten().copied().collect();
        related.sort_unstable();
        related.dedup();
        let found =
            related.into_iter().find_map(|index| Some((index, join(&joined[index], page, page_side)?)));
        let index = if let Some((index, both)) = found {
            joined[index] = both;
            index
        } else {
            joined.push(Arc::clone(page));
            joined.len() - 1
        };
        tiles.iter().for_each(|(tile, _)| holders.entry(tile.key).or_default().push(index));
        replacements.insert(page.key, index);
    }
    replacements.into_iter().map(|(key, index)| (key, Arc::clone(&joined[index]))).collect()
}

fn join(first: &Arc<Page>, second: &Page, page_side: u32) -> Option<Arc<Page>> {
    let mut tiles: IndexMap<_, _> =
        first.tiles().into_iter().map(|(tile, _)| (tile.key, Arc::clone(tile))).collect();
    let count = tiles.len();
    tiles.extend(second.tiles().into_iter().map(|(tile, _)| (tile.key, Arc::clone(tile))));
    if tiles.len() == count {
        return Some(Arc::clone(first));
    }
    let [both] = Page::pack(&Vec::from_iter(tiles.into_values()), page_side).try_into().ok()?;
    (both.bytes() < first.bytes() + second.bytes()).then(|| Arc::new(both))
}
