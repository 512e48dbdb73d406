//! Compresses pages into BC7 and BC5 blocks.

use block_compression::encode::compress_rgba8;
use block_compression::{BC7Settings, CompressionVariant};
use glam::UVec2;
use rayon::prelude::*;

use super::{Page, PageKind};

/// The same in both formats.
const BLOCK_BYTES: usize = 16;

/// Each mip as rows of 4x4 blocks: BC5 (X and Y) for normals, and BC7 for the rest. A mip that is not a whole
/// number of blocks is padded by repeating its edge. `None` if mip 0 is not a whole number of blocks, because
/// GPUs refuse such a texture.
pub fn compress(page: &Page) -> Option<Vec<Vec<u8>>> {
    if !page.width.is_multiple_of(4) || !page.height.is_multiple_of(4) {
        return None;
    }
    let variant = match page.kind {
        PageKind::Normal => CompressionVariant::BC5,
        _ if page.mips()[0].iter().all(|pixel| pixel[3] == 255) => {
            CompressionVariant::BC7(BC7Settings::opaque_ultra_fast())
        }
        _ => CompressionVariant::BC7(BC7Settings::alpha_ultrafast()),
    };
    let mips = page.mips().par_iter().enumerate();
    Some(mips.map(|(level, pixels)| compress_mip(variant, pixels, page.mip_size(level))).collect())
}

fn compress_mip(variant: CompressionVariant, pixels: &[[u8; 4]], size: UVec2) -> Vec<u8> {
    let width = size.x as usize;
    let height = size.y as usize;
    let mut blocks = vec![0; width.div_ceil(4) * height.div_ceil(4) * BLOCK_BYTES];
    blocks.par_chunks_mut(width.div_ceil(4) * BLOCK_BYTES).enumerate().for_each(|(row, blocks)| {
        let mut previous: Option<([[u8; 4]; 16], &[u8])> = None;
        for (column, block) in blocks.chunks_mut(BLOCK_BYTES).enumerate() {
            let texels: [[u8; 4]; 16] = std::array::from_fn(|texel| {
                let x = column * 4 + texel % 4;
                let y = row * 4 + texel / 4;
                pixels[y.min(height - 1) * width + x.min(width - 1)]
            });
            // Gaps, padding and flat colour make long runs of equal blocks, which need encoding only once.
            match previous {
                Some((same, encoded)) if same == texels => block.copy_from_slice(encoded),
                _ => compress_rgba8(variant, texels.as_flattened(), block, 4, 4, 16),
            }
            previous = Some((texels, block));
        }
    });
    blocks
}
