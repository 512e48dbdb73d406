//! The sRGB transfer function.

use std::sync::LazyLock;

use glam::Vec4;

/// The size of the encoding table. It gives the darkest sRGB code five steps, so that every byte survives
/// decoding and encoding.
const LINEAR_STEPS: usize = 1 << 14;

static LINEAR_FROM_SRGB: LazyLock<[f32; 256]> =
    LazyLock::new(|| std::array::from_fn(|byte| linear_from_srgb(byte as f32 / 255.0)));

static SRGB_FROM_LINEAR: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let encode = |step| match step as f32 / LINEAR_STEPS as f32 {
        dark @ ..=0.003_130_8 => dark * 12.92,
        light => 1.055 * light.powf(1.0 / 2.4) - 0.055,
    };
    (0..=LINEAR_STEPS).map(|step| (encode(step) * 255.0).round() as u8).collect()
});

/// One channel of an sRGB colour, from 0 to 1, in linear light.
pub fn linear_from_srgb(encoded: f32) -> f32 {
    if encoded <= 0.04045 { encoded / 12.92 } else { ((encoded + 0.055) / 1.055).powf(2.4) }
}

/// A pixel in linear light. Alpha is linear already.
#[inline]
pub fn decode_srgb([r, g, b, a]: [u8; 4]) -> Vec4 {
    let linear = &*LINEAR_FROM_SRGB;
    Vec4::new(linear[r as usize], linear[g as usize], linear[b as usize], f32::from(a) / 255.0)
}

/// The inverse of [`decode_srgb`].
#[inline]
pub fn encode_srgb(value: Vec4) -> [u8; 4] {
    let steps = value.min(Vec4::ONE) * LINEAR_STEPS as f32 + 0.5;
    let srgb = &*SRGB_FROM_LINEAR;
    [srgb[steps.x as usize], srgb[steps.y as usize], srgb[steps.z as usize], (value.w * 255.0 + 0.5) as u8]
}
