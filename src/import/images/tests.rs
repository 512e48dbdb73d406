use image::codecs::jpeg::JpegEncoder;
use image::{DynamicImage, RgbaImage};
use ruzstd::encoding::{CompressionLevel, compress_to_vec};

use super::*;
use crate::import::mutation::damaged_copies;

/// [`sample`] as the reference encoder writes it: `basisu -ktx2`, and the same with `-uastc`.
const ETC1S: &[u8] = include_bytes!("samples/etc1s.ktx2");
const UASTC: &[u8] = include_bytes!("samples/uastc.ktx2");

const QUARTERS: [[u8; 4]; 4] =
    [[200, 40, 40, 255], [40, 200, 40, 255], [40, 40, 200, 255], [220, 220, 220, 128]];

/// Four blocks of one colour each. At 6 x 7, three of them are partial.
fn quarters(width: u32, height: u32) -> RgbaImage {
    RgbaImage::from_fn(width, height, |x, y| QUARTERS[(y / 4 * 2 + x / 4) as usize].into())
}

fn sample() -> RgbaImage {
    quarters(6, 7)
}

fn encode(image: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    image.into().write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

fn blocks(variant: block_compression::CompressionVariant) -> Vec<u8> {
    let mut blocks = vec![0; variant.blocks_byte_size(8, 8)];
    block_compression::encode::compress_rgba8(variant, &quarters(8, 8), &mut blocks, 8, 8, 32);
    blocks
}

/// A DDS file. `format` holds the words of the pixel format, from the flags to the alpha mask.
fn dds([width, height]: [u32; 2], format: [u32; 7], data: &[u8]) -> Vec<u8> {
    let mut header = [0; 32];
    header[..5].copy_from_slice(&[u32::from_le_bytes(*b"DDS "), 124, 0, height, width]);
    header[19] = 32; // The size of the pixel format.
    header[20..27].copy_from_slice(&format);
    [bytemuck::cast_slice(&header), data].concat()
}

fn four_cc(code: &[u8; 4]) -> [u32; 7] {
    [4, u32::from_le_bytes(*code), 0, 0, 0, 0, 0]
}

fn ktx([width, height]: [u32; 2], format: u32, supercompression: u32, data: &[u8]) -> Vec<u8> {
    let header = [format, 1, width, height, 0, 0, 1, 1, supercompression, 0, 0, 0, 0, 0, 0, 0, 0];
    let level = [104, data.len() as u64, 0];
    [ktx::SIGNATURE, bytemuck::cast_slice(&header), bytemuck::cast_slice(&level), data].concat()
}

/// [`sample`] in each format, as `(format, file, channels kept, tolerance)`.
fn files() -> Vec<(&'static str, Vec<u8>, usize, u8)> {
    use block_compression::BC7Settings;
    use block_compression::CompressionVariant::{BC1, BC2, BC3, BC4, BC5, BC7};
    let bgra: Vec<u8> = sample().pixels().flat_map(|&image::Rgba([r, g, b, a])| [b, g, r, a]).collect();
    let bc7 = blocks(BC7(BC7Settings::alpha_basic()));
    let dx10 = [bytemuck::cast_slice(&[98_u32, 3, 0, 1, 0]), &bc7[..]].concat();
    let zstd = compress_to_vec(&sample().as_raw()[..], CompressionLevel::Fastest);
    let mut jpeg = Vec::new();
    JpegEncoder::new_with_quality(&mut jpeg, 100).encode_image(&sample()).unwrap();
    vec![
        ("PNG", encode(sample(), ImageFormat::Png), 4, 0),
        ("16-bit PNG", encode(DynamicImage::from(sample()).into_rgba16(), ImageFormat::Png), 4, 0),
        ("JPEG", jpeg, 3, 4),
        ("WebP", encode(sample(), ImageFormat::WebP), 4, 0),
        ("BMP", encode(sample(), ImageFormat::Bmp), 4, 0),
        ("TGA", encode(sample(), ImageFormat::Tga), 4, 0),
        ("DDS BGRA", dds([6, 7], [0x41, 0, 32, 0xFF_0000, 0xFF00, 0xFF, 0xFF00_0000], &bgra), 4, 0),
        ("DDS BC1", dds([6, 7], four_cc(b"DXT1"), &blocks(BC1)), 3, 8),
        ("DDS BC2", dds([6, 7], four_cc(b"DXT3"), &blocks(BC2)), 4, 255 / 15),
        ("DDS BC3", dds([6, 7], four_cc(b"DXT5"), &blocks(BC3)), 4, 8),
        ("DDS BC4", dds([6, 7], four_cc(b"ATI1"), &blocks(BC4)), 1, 1),
        ("DDS BC5", dds([6, 7], four_cc(b"ATI2"), &blocks(BC5)), 2, 1),
        ("DDS BC7", dds([6, 7], four_cc(b"DX10"), &dx10), 4, 2),
        ("KTX2 RGBA", ktx([6, 7], 43, 0, &sample()), 4, 0),
        ("KTX2 Zstandard", ktx([6, 7], 43, 2, &zstd), 4, 0),
        ("KTX2 BC7", ktx([6, 7], 146, 0, &bc7), 4, 2),
        ("KTX2 ETC1S", ETC1S.to_vec(), 4, 8),
        ("KTX2 UASTC", UASTC.to_vec(), 4, 2),
    ]
}

#[test]
fn every_format_gives_the_same_picture() {
    for (format, bytes, channels, tolerance) in files() {
        let image = decode("misnamed.png", &bytes).unwrap_or_else(|error| panic!("{format}: {error}"));
        assert_eq!((image.width, image.height), (6, 7), "{format}");
        for (found, expected) in image.pixels.iter().zip(sample().pixels()) {
            let is_close =
                (0..channels).all(|channel| found[channel].abs_diff(expected[channel]) <= tolerance);
            assert!(is_close, "{format}: {found:?} for {expected:?}");
        }
    }
}

#[test]
fn key_value_data_without_its_padding_does_not_matter() {
    let intact = decode("a.ktx2", ETC1S).unwrap().pixels;
    let padded = u32::from_le_bytes(ETC1S[60..64].try_into().unwrap());
    for length in padded - 3..padded {
        let bytes = [&ETC1S[..60], &length.to_le_bytes(), &ETC1S[64..]].concat();
        assert_eq!(decode("a.ktx2", &bytes).unwrap().pixels, intact);
    }
}

#[test]
fn a_basis_range_that_wraps_around_is_refused() {
    // The lengths of the global data and of the first level.
    for (file, at) in [(ETC1S, 72), (ETC1S, 88), (UASTC, 88)] {
        let bytes = [&file[..at], &(u64::MAX - 47).to_le_bytes(), &file[at + 8..]].concat();
        assert!(decode("a.ktx2", &bytes).is_err());
    }
}

#[test]
fn narrow_channels_are_stretched_to_the_full_range() {
    let image =
        decode("", &dds([2, 1], [0x40, 0, 16, 0xF800, 0x7E0, 0x1F, 0], &[0x1F, 0xF8, 0x00, 0x04])).unwrap();
    assert_eq!(*image.pixels, [[255, 0, 255, 255], [0, 130, 0, 255]]);
}

#[test]
fn luminance_is_grey() {
    let pixel = |format, data: &[u8]| decode("", &dds([1, 1], format, data)).unwrap().pixels[0];
    assert_eq!(pixel([0x2_0000, 0, 8, 0xFF, 0, 0, 0], &[70]), [70, 70, 70, 255]);
    assert_eq!(pixel([0x2_0001, 0, 16, 0xFF, 0, 0, 0xFF00], &[70, 9]), [70, 70, 70, 9]);
}

#[test]
fn two_channel_normals_get_their_third() {
    let flat = [[128, 128, 0, 0, 0, 0, 0, 0]; 2];
    assert_eq!(
        *decode("", &dds([1, 1], four_cc(b"BC5U"), flat.as_flattened())).unwrap().pixels,
        [[128, 128, 255, 255]]
    );
}

#[test]
fn an_unreadable_texture_is_a_repair() {
    let png = encode(sample(), ImageFormat::Png);
    let missing = ReadError::new("there is no such file");
    let cases = [
        (Err(&missing), "there is no such file"),
        (Ok(&b"8BPS and whatever else a layered file holds"[..]), "it is not PNG"),
        (Ok(&png[..png.len() / 2]), "end of file"),
    ];
    for (bytes, cause) in cases {
        let mut model = Model::default();
        assert_eq!(add(&mut model, "skin.png", bytes).unwrap(), None);
        assert!(
            model.repairs[0].contains("\"skin.png\"") && model.repairs[0].contains(cause),
            "{:?}",
            model.repairs
        );
    }
}

#[test]
fn images_are_taken_up_to_the_limits_and_refused_past_them() {
    let add = |bytes: &[u8]| add(&mut Model::default(), "big", Ok(bytes));
    assert_eq!(add(&encode(RgbaImage::new(16_384, 1), ImageFormat::Png)).unwrap(), Some(0));
    let mut absurd = encode(sample(), ImageFormat::Png);
    absurd[16..24].copy_from_slice(&[0x7F; 8]);
    let wide = image::RgbImage::new(16_385, 1);
    let giants = [ImageFormat::Png, ImageFormat::Jpeg, ImageFormat::Bmp, ImageFormat::Tga]
        .map(|f| encode(wide.clone(), f));
    for bytes in giants.into_iter().chain([
        absurd,
        dds([1, 16_385], four_cc(b"DXT1"), &[]),
        ktx([u32::MAX; 2], 43, 0, &[]),
    ]) {
        let error = add(&bytes).unwrap_err().to_string();
        assert!(error.starts_with("texture \"big\"") && error.ends_with("the limit is 16384"), "{error}");
    }
    let largest = ktx([16_384; 2], 43, 0, &[]);
    assert_eq!(check_limits("", &largest, 1 << 28).unwrap(), IMAGE_PIXELS.max);
    assert!(check_limits("", &largest, (1 << 28) + 1).is_err());
}

#[test]
fn damaged_images_are_refused_or_whole() {
    for (format, bytes, ..) in files() {
        // Headers that claim a large picture would only make this slow.
        let is_small = |copy: &[u8]| size(copy).map_or(true, |size| size.iter().all(|&side| side < 512));
        for (damage, copy) in damaged_copies(&bytes).filter(|(_, copy)| is_small(copy)) {
            let decoded = std::panic::catch_unwind(|| decode("", &copy));
            if let Ok(image) = decoded.unwrap_or_else(|_| panic!("{format} caused a panic with {damage}")) {
                assert_eq!(image.pixels.len() as u32, image.width * image.height);
            }
        }
    }
}
