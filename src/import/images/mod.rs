//! Decodes image files to RGBA pixels.

mod combine;
mod dds;
mod ktx;
#[cfg(test)]
mod tests;
mod texels;

use std::io::Cursor;

use image::{ColorType, DynamicImage, ImageDecoder, ImageFormat, ImageReader};

pub use self::combine::combine;
use super::error::{Context, ReadError};
use crate::error::ErrorKind;
use crate::limits::{IMAGE_PIXELS, IMAGE_SIDE, IMAGES};
use crate::memory;
use crate::model::{Image, Model, Pixels};

/// Adds a texture's image to `model` and returns the image's index. An image that could not be read or
/// decoded gives `None` and a repair note, so that its material falls back on a plain colour. Only an image
/// past a limit, or too large for the free memory, is an error.
pub fn add(
    model: &mut Model,
    name: &str,
    bytes: Result<&[u8], &ReadError>,
) -> Result<Option<usize>, ReadError> {
    match bytes {
        Ok(bytes) => {
            IMAGES.check(model.images.len() + 1)?;
            check_limits(name, bytes, model.images.iter().map(|image| image.pixels.count() as u64).sum())?;
            memory::require(format_args!("decoding texture \"{name}\""), decoding_bytes(bytes))?;
        }
        Err(error) if error.kind() == ErrorKind::OutOfMemory => {
            return Err(ReadError::of_kind(error.kind(), error));
        }
        Err(_) => {}
    }
    match bytes.map_err(ReadError::to_string).and_then(|bytes| decode(name, bytes).map_err(|f| f.to_string()))
    {
        Ok(image) => {
            model.images.push(image);
            Ok(Some(model.images.len() - 1))
        }
        Err(cause) => {
            let cause = cause.trim_end_matches('.');
            model.repairs.push(format!("Texture \"{name}\" is replaced by a plain colour: {cause}."));
            Ok(None)
        }
    }
}

/// Refuses an image that is too large, alone or added to `earlier_pixels`. Returns the new pixel total.
pub fn check_limits(name: &str, bytes: &[u8], earlier_pixels: u64) -> Result<u64, ReadError> {
    let Ok([width, height]) = size(bytes) else { return Ok(earlier_pixels) };
    let total = earlier_pixels + u64::from(width) * u64::from(height);
    IMAGE_SIDE
        .check(width.max(height))
        .and(IMAGE_PIXELS.check(total))
        .with_context(|| format!("texture \"{name}\""))?;
    Ok(total)
}

/// The most memory that decoding takes: the pixels as the file has them and as RGBA, and a copy of the file.
fn decoding_bytes(bytes: &[u8]) -> u64 {
    const PNG_BIT_DEPTH: usize = 24;
    let [width, height] = size(bytes).unwrap_or_default().map(u64::from);
    let is_deep = bytes.starts_with(b"\x89PNG") && bytes.get(PNG_BIT_DEPTH) == Some(&16);
    width * height * if is_deep { 12 } else { 8 } + bytes.len() as u64
}

/// Reads PNG, JPEG, WebP, BMP, TGA, DDS or KTX2, whatever the name says. The pixels are decoded here to find
/// any damage, but the image keeps only `bytes`.
pub fn decode(name: &str, bytes: &[u8]) -> Result<Image, ReadError> {
    let [width, height] = size(bytes)?;
    IMAGE_SIDE.check(width.max(height))?;
    let size = [width as usize, height as usize];
    let decoded = decode_pixels(bytes, size)?;
    if decoded.len() != size[0] * size[1] {
        return Err(ReadError::new(format_args!("it has {} pixels for {width} x {height}", decoded.len())));
    }
    let bytes = bytes.to_vec();
    let pixels = Pixels::remade_by(&decoded, move || decode_pixels(&bytes, size).expect("it decoded before"));
    memory::release(decoded);
    Ok(Image { name: name.to_owned(), width, height, pixels })
}

fn decode_pixels(bytes: &[u8], size: [usize; 2]) -> Result<Vec<[u8; 4]>, ReadError> {
    if size.contains(&0) {
        return Err(ReadError::new("it has no pixels"));
    } else if bytes.starts_with(dds::SIGNATURE) {
        return dds::decode(bytes, size);
    } else if bytes.starts_with(ktx::SIGNATURE) {
        return ktx::decode(bytes, size);
    }
    let decoder = reader(bytes)?.into_decoder()?;
    if decoder.color_type() != ColorType::Rgb8 {
        return Ok(into_pixels(DynamicImage::from_decoder(decoder)?.into_rgba8().into_raw()));
    }
    // RGB is the commonest layout. It is widened in place, from the end, to save a second buffer.
    let count = decoder.total_bytes() as usize / 3;
    let mut pixels = vec![[0; 4]; count];
    decoder.read_image(&mut pixels.as_flattened_mut()[..3 * count])?;
    for index in (0..count).rev() {
        let [red, green, blue] = pixels.as_flattened().as_chunks().0[index];
        pixels[index] = [red, green, blue, u8::MAX];
    }
    Ok(pixels)
}

/// Width and height, from the header alone.
fn size(bytes: &[u8]) -> Result<[u32; 2], ReadError> {
    match bytes {
        _ if bytes.starts_with(dds::SIGNATURE) => dds::size(bytes),
        _ if bytes.starts_with(ktx::SIGNATURE) => ktx::size(bytes),
        // The decoder gives no size for a PNG that is too large to address.
        [0x89, b'P', b'N', b'G', rest @ ..] if rest.len() >= 20 && &rest[8..12] == b"IHDR" => {
            Ok([3, 4].map(|word| u32::from_be_bytes(rest.as_chunks().0[word])))
        }
        _ => Ok(reader(bytes)?.into_dimensions()?.into()),
    }
}

fn into_pixels(rgba: Vec<u8>) -> Vec<[u8; 4]> {
    bytemuck::try_cast_vec(rgba).unwrap_or_else(|(_, rgba)| rgba.as_chunks().0.to_vec())
}

fn reader(bytes: &[u8]) -> Result<ImageReader<Cursor<&[u8]>>, ReadError> {
    let format = match (image::guess_format(bytes), bytes) {
        // TGA has no signature, so it is recognised by its colour map type and image type bytes. One
        // combination of those is also the signature of an icon.
        (Err(_) | Ok(ImageFormat::Ico), [_, 0 | 1, 1..=3 | 9..=11, ..]) => ImageFormat::Tga,
        (Ok(format), _) if format.reading_enabled() => format,
        _ => return Err(ReadError::new("it is not PNG, JPEG, WebP, BMP, TGA, DDS or KTX2")),
    };
    let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
    let mut limits = image::Limits::default();
    limits.max_alloc = Some(IMAGE_SIDE.max * IMAGE_SIDE.max * 8);
    reader.limits(limits);
    Ok(reader)
}
