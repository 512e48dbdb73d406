//! Decodes image files to RGBA pixels.

mod dds;
mod ktx;
#[cfg(test)]
mod tests;
mod texels;

use std::io::Cursor;

use image::{ImageFormat, ImageReader};

use super::error::{Context, ReadError};
use crate::limits::{IMAGE_PIXELS, IMAGE_SIDE, IMAGES};
use crate::model::{Image, Model};

/// Adds a texture's image to `model` and returns the image's index. An image that could not be read or
/// decoded gives `None` and a repair note, so that its material falls back on a plain colour. Only an image
/// past a limit is an error.
pub fn add(
    model: &mut Model,
    name: &str,
    bytes: Result<&[u8], &ReadError>,
) -> Result<Option<usize>, ReadError> {
    if let Ok(bytes) = bytes {
        IMAGES.check(model.images.len() + 1)?;
        check_limits(name, bytes, model.images.iter().map(|image| image.pixels.len() as u64).sum())?;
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

/// Decodes PNG, JPEG, WebP, BMP, TGA, DDS or KTX2, whatever the name says.
pub fn decode(name: &str, bytes: &[u8]) -> Result<Image, ReadError> {
    let [width, height] = size(bytes)?;
    IMAGE_SIDE.check(width.max(height))?;
    let size = [width as usize, height as usize];
    let pixels = match bytes {
        _ if size.contains(&0) => return Err(ReadError::new("it has no pixels")),
        _ if bytes.starts_with(dds::SIGNATURE) => dds::decode(bytes, size)?,
        _ if bytes.starts_with(ktx::SIGNATURE) => ktx::decode(bytes, size)?,
        _ => into_pixels(reader(bytes)?.decode()?.into_rgba8().into_raw()),
    };
    if pixels.len() != size[0] * size[1] {
        return Err(ReadError::new(format_args!("it has {} pixels for {width} x {height}", pixels.len())));
    }
    Ok(Image { name: name.to_owned(), width, height, pixels })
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
