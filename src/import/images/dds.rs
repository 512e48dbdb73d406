//! DirectDraw Surface files. The `image` crate reads only BC1 to BC3, in multiples of four.

use super::texels::Layout;
use crate::import::error::ReadError;

pub const SIGNATURE: &[u8] = b"DDS ";

// Byte offsets in the file.
const HEIGHT: usize = 12;
const WIDTH: usize = 16;
const FORMAT_FLAGS: usize = 80;
const FOUR_CC: usize = 84;
const BIT_COUNT: usize = 88;
const MASKS: usize = 92;
const HEADER_END: usize = 128;
const DX10_HEADER_END: usize = 148;

// Bits of the format flags.
const HAS_ALPHA: u32 = 0x1;
const HAS_FOUR_CC: u32 = 0x4;
const IS_GREY: u32 = 0x2_0000;

pub fn size(bytes: &[u8]) -> Result<[u32; 2], ReadError> {
    Ok([word(bytes, WIDTH)?, word(bytes, HEIGHT)?])
}

/// The largest level of the first surface.
pub fn decode(bytes: &[u8], size: [usize; 2]) -> Result<Vec<[u8; 4]>, ReadError> {
    let flags = word(bytes, FORMAT_FLAGS)?;
    let (layout, start) = match &word(bytes, FOUR_CC)?.to_le_bytes() {
        _ if flags & HAS_FOUR_CC == 0 => (packed_layout(bytes, flags)?, HEADER_END),
        b"DX10" => (dxgi_layout(word(bytes, HEADER_END)?)?, DX10_HEADER_END),
        b"DXT1" => (Layout::Bc1 { has_alpha: true }, HEADER_END),
        b"DXT3" => (Layout::Bc2, HEADER_END),
        b"DXT5" => (Layout::Bc3, HEADER_END),
        b"ATI1" | b"BC4U" => (Layout::Bc4, HEADER_END),
        b"ATI2" | b"BC5U" => (Layout::Bc5, HEADER_END),
        other => {
            return Err(ReadError::new(format_args!(
                "DDS format \"{}\" is not supported",
                other.escape_ascii()
            )));
        }
    };
    layout.decode(bytes.get(start..).unwrap_or_default(), size)
}

fn packed_layout(bytes: &[u8], flags: u32) -> Result<Layout, ReadError> {
    let bits = word(bytes, BIT_COUNT)?;
    if ![8, 16, 24, 32].contains(&bits) {
        return Err(ReadError::new(format_args!("DDS pixels of {bits} bits are not supported")));
    }
    let mask = |channel: usize| word(bytes, MASKS + 4 * channel);
    let [red, green, blue] =
        if flags & IS_GREY == 0 { [mask(0)?, mask(1)?, mask(2)?] } else { [mask(0)?; 3] };
    let alpha = if flags & HAS_ALPHA == 0 { 0 } else { mask(3)? };
    Ok(Layout::Packed { bytes: bits as usize / 8, masks: [red, green, blue, alpha] })
}

/// Each range holds a format's typeless, linear and sRGB variants.
fn dxgi_layout(format: u32) -> Result<Layout, ReadError> {
    Ok(match format {
        27..=29 => Layout::RGBA,
        48 | 49 => Layout::RG,
        60 | 61 => Layout::GREY,
        70..=72 => Layout::Bc1 { has_alpha: true },
        73..=75 => Layout::Bc2,
        76..=78 => Layout::Bc3,
        79 | 80 => Layout::Bc4,
        82 | 83 => Layout::Bc5,
        87 | 90 | 91 => Layout::BGRA,
        88 | 92 | 93 => Layout::BGRX,
        97..=99 => Layout::Bc7,
        _ => return Err(ReadError::new(format_args!("DXGI format {format} is not supported"))),
    })
}

fn word(bytes: &[u8], start: usize) -> Result<u32, ReadError> {
    let word = bytes.get(start..).and_then(<[u8]>::first_chunk);
    word.map(|&word| u32::from_le_bytes(word)).ok_or_else(|| ReadError::new("the DDS header is cut short"))
}
