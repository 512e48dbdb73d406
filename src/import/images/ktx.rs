//! KTX2 files: uncompressed or BC texels, with or without Zstandard, and Basis Universal.

use std::io::Read;

use basisu::{DecodeFlags, TargetFormat, Transcoder};
use ktx2::{Format, Header, LevelIndex, ParseError, SupercompressionScheme};
use ruzstd::decoding::StreamingDecoder;

use super::texels::Layout;
use crate::import::error::ReadError;

pub const SIGNATURE: &[u8] = &ktx2::MAGIC;

pub fn size(bytes: &[u8]) -> Result<[u32; 2], ReadError> {
    let (header, _) = headers(bytes)?;
    Ok([header.pixel_width, header.pixel_height.max(1)])
}

/// Decodes the largest mip level.
pub fn decode(bytes: &[u8], size: [usize; 2]) -> Result<Vec<[u8; 4]>, ReadError> {
    let (header, level) = headers(bytes)?;
    if header.pixel_depth > 1 || header.layer_count > 1 || header.face_count > 1 {
        return Err(ReadError::new("it is a cube map, an array or a volume"));
    }
    let range = level.byte_offset as usize..level.byte_offset.saturating_add(level.byte_length) as usize;
    let data = bytes.get(range).ok_or(ParseError::UnexpectedEnd)?;
    // The transcoder trusts these ranges to lie within the file.
    if header.index.sgd_byte_offset.saturating_add(header.index.sgd_byte_length) > bytes.len() as u64 {
        return Err(ParseError::UnexpectedEnd.into());
    }
    let Some(format) = header.format else { return transcode(bytes, size, level) };
    let layout = layout(format)?;
    match header.supercompression_scheme {
        None => layout.decode(data, size),
        Some(SupercompressionScheme::Zstandard) => {
            let mut inflated = Vec::new();
            StreamingDecoder::new(data)?.take(layout.byte_size(size) as u64).read_to_end(&mut inflated)?;
            layout.decode(&inflated, size)
        }
        Some(other) => {
            Err(ReadError::new(format_args!("KTX2 supercompression by {other:?} is not supported")))
        }
    }
}

fn headers(bytes: &[u8]) -> Result<(Header, LevelIndex), ParseError> {
    let (header, rest) = bytes.split_first_chunk().ok_or(ParseError::UnexpectedEnd)?;
    let level = rest.first_chunk().ok_or(ParseError::UnexpectedEnd)?;
    Ok((Header::from_bytes(header)?, LevelIndex::from_bytes(level)))
}

fn transcode(bytes: &[u8], size: [usize; 2], level: LevelIndex) -> Result<Vec<[u8; 4]>, ReadError> {
    let damaged = |error| ReadError::new(format_args!("its Basis Universal data cannot be read ({error:?})"));
    // The transcoder allocates what the level claims. No Basis block is larger than one of BC7.
    if level.uncompressed_byte_length > Layout::Bc7.byte_size(size) as u64 {
        return Err(damaged(basisu::Error::InvalidData));
    }
    // The transcoder reads past the end of key-value data that is not padded. No pixel depends on that data,
    // so its length is set to zero.
    const KEY_VALUE_LENGTH: std::ops::Range<usize> = 60..64;
    let mut bytes = bytes.to_vec();
    bytes[KEY_VALUE_LENGTH].fill(0);
    let transcoder = Transcoder::new(&bytes).map_err(damaged)?;
    Ok(super::into_pixels(transcoder.transcode(0, TargetFormat::Rgba32, DecodeFlags::NONE).map_err(damaged)?))
}

fn layout(format: Format) -> Result<Layout, ReadError> {
    Ok(match format {
        Format::R8_UNORM | Format::R8_SRGB => Layout::GREY,
        Format::R8G8_UNORM | Format::R8G8_SRGB => Layout::RG,
        Format::R8G8B8_UNORM | Format::R8G8B8_SRGB => Layout::RGB,
        Format::B8G8R8_UNORM | Format::B8G8R8_SRGB => Layout::BGR,
        Format::R8G8B8A8_UNORM | Format::R8G8B8A8_SRGB => Layout::RGBA,
        Format::B8G8R8A8_UNORM | Format::B8G8R8A8_SRGB => Layout::BGRA,
        Format::BC1_RGB_UNORM_BLOCK | Format::BC1_RGB_SRGB_BLOCK => Layout::Bc1 { has_alpha: false },
        Format::BC1_RGBA_UNORM_BLOCK | Format::BC1_RGBA_SRGB_BLOCK => Layout::Bc1 { has_alpha: true },
        Format::BC2_UNORM_BLOCK | Format::BC2_SRGB_BLOCK => Layout::Bc2,
        Format::BC3_UNORM_BLOCK | Format::BC3_SRGB_BLOCK => Layout::Bc3,
        Format::BC4_UNORM_BLOCK => Layout::Bc4,
        Format::BC5_UNORM_BLOCK => Layout::Bc5,
        Format::BC7_UNORM_BLOCK | Format::BC7_SRGB_BLOCK => Layout::Bc7,
        _ => return Err(ReadError::new(format_args!("KTX2 format {format:?} is not supported"))),
    })
}
