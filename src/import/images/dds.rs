//! DirectDraw Surface files. `ddsfile` parses the header, and [`Layout`] decodes the texels.
//!
//! The `image` crate's DDS decoder is not used, because it reads only BC1 to BC3, with sides that are
//! multiples of four.

use ddsfile::{Dds, DxgiFormat, PixelFormat, PixelFormatFlags};

use super::texels::Layout;
use crate::import::error::ReadError;

pub const SIGNATURE: &[u8] = b"DDS ";
/// The signature, the header and the optional DX10 header.
const MAX_HEADER_BYTES: usize = 148;

pub fn size(bytes: &[u8]) -> Result<[u32; 2], ReadError> {
    let (dds, _) = split_header(bytes)?;
    Ok([dds.header.width, dds.header.height])
}

/// Decodes the largest mip level of the first surface.
pub fn decode(bytes: &[u8], size: [usize; 2]) -> Result<Vec<[u8; 4]>, ReadError> {
    let (dds, texels) = split_header(bytes)?;
    let layout = match (&dds.header10, &dds.header.spf.fourcc) {
        (Some(header), _) => dxgi_layout(header.dxgi_format),
        (None, Some(code)) => four_cc_layout(code.0.to_le_bytes()),
        (None, None) => packed_layout(&dds.header.spf),
    };
    layout?.decode(texels, size)
}

/// The parsed header, and the bytes that follow it.
///
/// Use only the header's fields. The size methods of `Dds` multiply them without checking for overflow.
fn split_header(bytes: &[u8]) -> Result<(Dds, &[u8]), ReadError> {
    // `Dds::read` copies everything after the header, so it is given only the start of the file.
    let start = &bytes[..bytes.len().min(MAX_HEADER_BYTES)];
    let dds = Dds::read(start).map_err(|error| match error {
        ddsfile::Error::Io(_) => ReadError::new("the DDS header is cut short"),
        error => ReadError::new(format_args!("the DDS header is not valid: {error}")),
    })?;
    let header_bytes = start.len() - dds.data.len();
    Ok((dds, &bytes[header_bytes..]))
}

fn four_cc_layout(code: [u8; 4]) -> Result<Layout, ReadError> {
    Ok(match &code {
        b"DXT1" => Layout::Bc1 { has_alpha: true },
        b"DXT3" => Layout::Bc2,
        b"DXT5" => Layout::Bc3,
        b"ATI1" | b"BC4U" => Layout::Bc4,
        b"ATI2" | b"BC5U" => Layout::Bc5,
        _ => {
            return Err(ReadError::new(format_args!(
                "DDS format \"{}\" is not supported",
                code.escape_ascii()
            )));
        }
    })
}

fn packed_layout(format: &PixelFormat) -> Result<Layout, ReadError> {
    let bits =
        format.rgb_bit_count.ok_or_else(|| ReadError::new("its DDS pixels are neither RGB nor luminance"))?;
    if ![8, 16, 24, 32].contains(&bits) {
        return Err(ReadError::new(format_args!("DDS pixels of {bits} bits are not supported")));
    }
    let alpha = format.a_bit_mask.unwrap_or(0);
    let [red, green, blue] = if format.flags.contains(PixelFormatFlags::LUMINANCE) {
        // `ddsfile` drops the luminance mask. In L8, L16, A4L4 and A8L8 it is every bit that is not alpha.
        [(u32::MAX >> (32 - bits)) & !alpha; 3]
    } else {
        [format.r_bit_mask, format.g_bit_mask, format.b_bit_mask].map(Option::unwrap_or_default)
    };
    Ok(Layout::Packed { bytes: bits as usize / 8, masks: [red, green, blue, alpha] })
}

fn dxgi_layout(format: DxgiFormat) -> Result<Layout, ReadError> {
    use DxgiFormat::*;
    Ok(match format {
        R8G8B8A8_Typeless | R8G8B8A8_UNorm | R8G8B8A8_UNorm_sRGB => Layout::RGBA,
        R8G8_Typeless | R8G8_UNorm => Layout::RG,
        R8_Typeless | R8_UNorm => Layout::GREY,
        BC1_Typeless | BC1_UNorm | BC1_UNorm_sRGB => Layout::Bc1 { has_alpha: true },
        BC2_Typeless | BC2_UNorm | BC2_UNorm_sRGB => Layout::Bc2,
        BC3_Typeless | BC3_UNorm | BC3_UNorm_sRGB => Layout::Bc3,
        BC4_Typeless | BC4_UNorm => Layout::Bc4,
        BC5_Typeless | BC5_UNorm => Layout::Bc5,
        B8G8R8A8_Typeless | B8G8R8A8_UNorm | B8G8R8A8_UNorm_sRGB => Layout::BGRA,
        B8G8R8X8_Typeless | B8G8R8X8_UNorm | B8G8R8X8_UNorm_sRGB => Layout::BGRX,
        BC7_Typeless | BC7_UNorm | BC7_UNorm_sRGB => Layout::Bc7,
        _ => return Err(ReadError::new(format_args!("DXGI format {} is not supported", format as u32))),
    })
}
