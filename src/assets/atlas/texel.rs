//! Reading and writing texels as a GPU does: decoding, wrapping and bilinear filtering.

use std::sync::LazyLock;

use glam::{IVec2, UVec2, Vec2, Vec4};

use super::PageKind;
use crate::model::{Image, Wrap, linear_from_srgb};

static LINEAR_FROM_SRGB: LazyLock<[f32; 256]> =
    LazyLock::new(|| std::array::from_fn(|byte| linear_from_srgb(byte as f32 / 255.0)));

/// The size of the encoding table. It gives the darkest sRGB code five steps, so that every byte survives
/// decoding and encoding.
const LINEAR_STEPS: usize = 1 << 14;

static SRGB_FROM_LINEAR: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let encode = |step| match step as f32 / LINEAR_STEPS as f32 {
        dark @ ..=0.003_130_8 => dark * 12.92,
        light => 1.055 * light.powf(1.0 / 2.4) - 0.055,
    };
    (0..=LINEAR_STEPS).map(|step| (encode(step) * 255.0).round() as u8).collect()
});

/// The linear value of a texel, each channel from 0 to 1.
#[inline]
pub fn decode(kind: PageKind, [r, g, b, a]: [u8; 4]) -> Vec4 {
    if kind != PageKind::Color {
        return Vec4::new(r.into(), g.into(), b.into(), a.into()) / 255.0;
    }
    let linear = &*LINEAR_FROM_SRGB;
    Vec4::new(linear[r as usize], linear[g as usize], linear[b as usize], f32::from(a) / 255.0)
}

/// The inverse of [`decode`]. Normals are brought to unit length.
#[inline]
pub fn encode(kind: PageKind, mut value: Vec4) -> [u8; 4] {
    if kind == PageKind::Normal {
        value = ((value.truncate() - 0.5).normalize_or(glam::Vec3::Z) * 0.5 + 0.5).extend(value.w);
    }
    let bytes = value * 255.0 + 0.5;
    if kind != PageKind::Color {
        return [bytes.x as u8, bytes.y as u8, bytes.z as u8, bytes.w as u8];
    }
    let steps = value.min(Vec4::ONE) * LINEAR_STEPS as f32 + 0.5;
    let srgb = &*SRGB_FROM_LINEAR;
    [srgb[steps.x as usize], srgb[steps.y as usize], srgb[steps.z as usize], bytes.w as u8]
}

/// Wraps `index` into a row or column of `count` texels.
#[inline]
pub fn wrap_index(wrap: Wrap, index: i32, count: u32) -> usize {
    let count = count as i32;
    let wrapped = match wrap {
        _ if (0..count).contains(&index) => index,
        Wrap::Repeat => index.rem_euclid(count),
        Wrap::Clamp => index.clamp(0, count - 1),
        Wrap::Mirror => {
            let phase = index.rem_euclid(2 * count);
            phase.min(2 * count - 1 - phase)
        }
    };
    wrapped as usize
}

/// One mip of a texture with its sampler.
#[derive(Clone, Copy)]
pub struct MipSampler<'a> {
    pub kind: PageKind,
    pub size: UVec2,
    pub pixels: &'a [[u8; 4]],
    pub wrap: [Wrap; 2],
    pub nearest: bool,
}

impl<'a> MipSampler<'a> {
    pub fn new(image: &'a Image, kind: PageKind, wrap: [Wrap; 2], nearest: bool) -> Self {
        Self { kind, size: UVec2::new(image.width, image.height), pixels: &image.pixels, wrap, nearest }
    }

    pub fn sample(&self, uv: Vec2) -> Vec4 {
        let position = uv * self.size.as_vec2();
        if self.nearest {
            return self.fetch(position.floor().as_ivec2());
        }
        let first = (position - 0.5).floor();
        let share = position - 0.5 - first;
        let texel = |x, y| self.fetch(first.as_ivec2().saturating_add(IVec2::new(x, y)));
        texel(0, 0).lerp(texel(1, 0), share.x).lerp(texel(0, 1).lerp(texel(1, 1), share.x), share.y)
    }

    fn fetch(&self, at: IVec2) -> Vec4 {
        let x = wrap_index(self.wrap[0], at.x, self.size.x);
        let y = wrap_index(self.wrap[1], at.y, self.size.y);
        decode(self.kind, self.pixels[y * self.size.x as usize + x])
    }
}
