//! Pixels into PNG files.

use std::io::{self, Write};

use png::{ColorType, Compression};

/// Encodes 8-bit `pixels`, row by row from the top, as a PNG file. It favours speed, for screenshots and
/// recorded frames.
pub fn encode_png(pixels: &[u8], size: (u32, u32), color: image::ColorType) -> io::Result<Vec<u8>> {
    encode_still(pixels, size, color, Compression::Fast)
}

/// Like [`encode_png`], but slower and smaller, for the textures in an exported model.
pub fn encode_compact_png(pixels: &[u8], size: (u32, u32), color: image::ColorType) -> io::Result<Vec<u8>> {
    encode_still(pixels, size, color, Compression::Balanced)
}

fn encode_still(
    pixels: &[u8],
    size: (u32, u32),
    color: image::ColorType,
    compression: Compression,
) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut encoder = png_encoder(&mut bytes, size, color);
    encoder.set_compression(compression);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(pixels)?;
    writer.finish()?;
    Ok(bytes)
}

/// The encoder behind every PNG that Throng writes, still or animated. `color` is `Rgb8` or `Rgba8`.
///
/// It comes from the `png` crate, because `image` cannot write an animated PNG.
pub fn png_encoder<W: Write>(
    to: W,
    (width, height): (u32, u32),
    color: image::ColorType,
) -> png::Encoder<'static, W> {
    let mut encoder = png::Encoder::new(to, width, height);
    encoder.set_color(if color.has_alpha() { ColorType::Rgba } else { ColorType::Rgb });
    encoder
}
