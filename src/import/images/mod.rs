//! Image files into RGBA pixels.

use std::io::Cursor;

use image::{ImageFormat, ImageReader};

use super::error::{Fault, Within};
use crate::limits::{IMAGE_PIXELS, IMAGE_SIDE};
use crate::model::{Image, Model};

/// Adds a texture's image to `model` and gives its index. One that could not be read or decoded
/// gives `None` and a repair note, so that its material falls back on a plain colour. Only an
/// image past a limit is a fault.
pub fn add(model: &mut Model, name: &str, bytes: Result<&[u8], &Fault>) -> Result<Option<usize>, Fault> {
    if let Ok(bytes) = bytes {
        check_limits(name, bytes, model.images.iter().map(|image| image.pixels.len() as u64).sum())?;
    }
    match bytes.map_err(Fault::to_string).and_then(|bytes| decode(name, bytes).map_err(|f| f.to_string())) {
        Ok(image) => {
            model.images.push(image);
            Ok(Some(model.images.len() - 1))
        }
        Err(cause) => {
            model.repairs.push(format!("Texture \"{name}\" is replaced by a plain colour: {cause}."));
            Ok(None)
        }
    }
}

/// Refuses an image that is too large, alone or after `earlier_pixels`, and gives the new total.
pub fn check_limits(name: &str, bytes: &[u8], earlier_pixels: u64) -> Result<u64, Fault> {
    let Ok([width, height]) = size(bytes) else { return Ok(earlier_pixels) };
    let total = earlier_pixels + u64::from(width) * u64::from(height);
    IMAGE_SIDE
        .check(width.max(height))
        .and(IMAGE_PIXELS.check(total))
        .within(|| format!("texture \"{name}\""))?;
    Ok(total)
}

/// Decodes PNG, JPEG, WebP, BMP, TGA, DDS or KTX2, whatever the name says.
pub fn decode(name: &str, bytes: &[u8]) -> Result<Image, Fault> {
    let [width, height] = size(bytes)?;
    IMAGE_SIDE.check(width.max(height))?;
    let rgba = reader(bytes).decode()?.into_rgba8().into_raw();
    if rgba.is_empty() || rgba.len() != width as usize * height as usize * 4 {
        return Err(Fault::new(format_args!("{} bytes of pixels for {width} x {height}", rgba.len())));
    }
    Ok(Image { name: name.to_owned(), width, height, pixels: rgba.as_chunks().0.to_vec() })
}

/// Width and height, from the header alone.
fn size(bytes: &[u8]) -> Result<[u32; 2], Fault> {
    Ok(reader(bytes).into_dimensions()?.into())
}

fn reader(bytes: &[u8]) -> ImageReader<Cursor<&[u8]>> {
    // TGA alone has no signature.
    let format = image::guess_format(bytes).unwrap_or(ImageFormat::Tga);
    let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
    let mut limits = image::Limits::default();
    limits.max_alloc = Some(IMAGE_SIDE.most * IMAGE_SIDE.most * 8);
    reader.limits(limits);
    reader
}
