//! Smaller copies of a model's images, filtered as their mips are.

use super::mips;
use super::tile::Tile;
use crate::error::Error;
use crate::memory;
use crate::model::{Image, MapKind, Material};

/// The decoded image and its mips, some of which are held as floats.
const BYTES_PER_PIXEL: u64 = 8;

/// Replaces each image that `materials` use with its first mip of at most `max_side` pixels a side.
pub fn shrink_images(materials: &[Material], images: &mut [Image], max_side: usize) -> Result<(), Error> {
    for material in materials {
        // An opacity map is shrunk by itself, as plain data.
        let mut opacity = Material::default();
        opacity.maps[MapKind::Occlusion as usize] = material.opacity_map;
        let others = Material { opacity_map: None, ..material.clone() };
        for (material, kind) in
            MapKind::ALL.map(|kind| (&others, kind)).into_iter().chain([(&opacity, MapKind::Occlusion)])
        {
            let Some((map, tile)) = Tile::of(material, kind, images, &mut Vec::new()) else { continue };
            let size_at = |level| mips::size_at(tile.size(), level);
            let level = (0..tile.mip_count())
                .take_while(|&level| size_at(level).max_element() as usize > max_side)
                .count();
            if level > 0 {
                let image = &mut images[map.image];
                let bytes = image.pixels.count() as u64 * BYTES_PER_PIXEL;
                memory::require(format_args!("shrinking image `{}`", image.name), bytes)?;
                image.width = size_at(level).x;
                image.height = size_at(level).y;
                image.pixels = tile.mips(level).swap_remove(0).into();
            }
        }
    }
    Ok(())
}
