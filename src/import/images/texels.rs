//! Decodes the texel layouts of GPU texture files to RGBA.

use block_compression::decode as bc;

use crate::import::error::ReadError;

const OPAQUE: u8 = u8::MAX;

#[derive(Clone, Copy, Debug)]
pub enum Layout {
    /// Each pixel is a little-endian word of 1 to 4 bytes. `masks` selects its red, green, blue and alpha
    /// bits.
    Packed {
        bytes: usize,
        masks: [u32; 4],
    },
    Bc1 {
        has_alpha: bool,
    },
    Bc2,
    Bc3,
    Bc4,
    Bc5,
    Bc7,
}

impl Layout {
    pub const GREY: Self = Self::Packed { bytes: 1, masks: [0xFF, 0xFF, 0xFF, 0] };
    pub const RG: Self = Self::Packed { bytes: 2, masks: [0xFF, 0xFF00, 0, 0] };
    pub const RGB: Self = Self::Packed { bytes: 3, masks: [0xFF, 0xFF00, 0xFF_0000, 0] };
    pub const BGR: Self = Self::Packed { bytes: 3, masks: [0xFF_0000, 0xFF00, 0xFF, 0] };
    pub const BGRX: Self = Self::Packed { bytes: 4, masks: [0xFF_0000, 0xFF00, 0xFF, 0] };
    pub const RGBA: Self = Self::Packed { bytes: 4, masks: [0xFF, 0xFF00, 0xFF_0000, 0xFF00_0000] };
    pub const BGRA: Self = Self::Packed { bytes: 4, masks: [0xFF_0000, 0xFF00, 0xFF, 0xFF00_0000] };

    /// A block's side in pixels, and its size in bytes.
    fn block(self) -> (usize, usize) {
        match self {
            Self::Packed { bytes, .. } => (1, bytes),
            Self::Bc1 { .. } | Self::Bc4 => (4, 8),
            _ => (4, 16),
        }
    }

    pub fn byte_size(self, [width, height]: [usize; 2]) -> usize {
        let (side, bytes) = self.block();
        width.div_ceil(side) * height.div_ceil(side) * bytes
    }

    /// Decodes the image at the start of `data`. The width and the height must not be zero.
    pub fn decode(self, data: &[u8], [width, height]: [usize; 2]) -> Result<Vec<[u8; 4]>, ReadError> {
        let found = data.len();
        let needed = self.byte_size([width, height]);
        let short = || {
            ReadError::new(format_args!("it is cut short: it has {found} of its {needed} bytes of pixels"))
        };
        let (side, bytes) = self.block();
        let blocks = data.get(..needed).ok_or_else(short)?.chunks_exact(bytes);
        let mut pixels = vec![[0; 4]; width * height];
        let corners = (0..height).step_by(side).flat_map(|y| (0..width).step_by(side).map(move |x| (x, y)));
        let mut tile = [[0; 4]; 16];
        for (block, (left, top)) in blocks.zip(corners) {
            self.decode_block(block, &mut tile);
            let columns = side.min(width - left);
            for (y, row) in (top..height).zip(tile.chunks_exact(side).take(side)) {
                pixels[y * width + left..][..columns].copy_from_slice(&row[..columns]);
            }
        }
        Ok(pixels)
    }

    fn decode_block(self, block: &[u8], tile: &mut [[u8; 4]; 16]) {
        match self {
            Self::Packed { masks, .. } => tile[0] = unpack(block, masks),
            Self::Bc1 { has_alpha } => {
                bc::decode_block_bc1(block, tile.as_flattened_mut(), 16);
                if !has_alpha {
                    tile.iter_mut().for_each(|pixel| pixel[3] = OPAQUE);
                }
            }
            Self::Bc2 => bc::decode_block_bc2(block, tile.as_flattened_mut(), 16),
            Self::Bc3 => bc::decode_block_bc3(block, tile.as_flattened_mut(), 16),
            Self::Bc7 => bc::decode_block_bc7(block, tile.as_flattened_mut(), 16),
            Self::Bc4 => {
                let mut greys = [0; 16];
                bc::decode_block_bc4(block, &mut greys, 4);
                *tile = greys.map(|grey| [grey, grey, grey, OPAQUE]);
            }
            Self::Bc5 => {
                let mut normals_xy = [[0; 2]; 16];
                bc::decode_block_bc5(block, normals_xy.as_flattened_mut(), 8);
                *tile = normals_xy.map(reconstruct_normal);
            }
        }
    }
}

fn unpack(bytes: &[u8], masks: [u32; 4]) -> [u8; 4] {
    let word = bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte));
    std::array::from_fn(|channel| {
        let mask = u64::from(masks[channel]);
        let absent = if channel == 3 { OPAQUE } else { 0 };
        ((word & mask) * 255 + mask / 2).checked_div(mask).map_or(absent, |value| value as u8)
    })
}

/// BC5 holds normal maps, and stores only X and Y. Z follows from the normal's unit length.
fn reconstruct_normal([red, green]: [u8; 2]) -> [u8; 4] {
    let [x, y] = [red, green].map(|value| f32::from(value) / 127.5 - 1.0);
    let z = (1.0 - x * x - y * y).max(0.0).sqrt();
    [red, green, (z * 127.5 + 128.0) as u8, OPAQUE]
}
