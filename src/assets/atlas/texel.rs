//! Reading and writing texels as a GPU does: decoding, wrapping and bilinear filtering.

use glam::{IVec2, UVec2, Vec2, Vec4};

use super::PageKind;
use crate::model::{Image, Wrap, decode_srgb, encode_srgb};

/// The linear value of a texel, each channel from 0 to 1.
#[inline]
pub fn decode(kind: PageKind, texel: [u8; 4]) -> Vec4 {
    if kind == PageKind::Color { decode_srgb(texel) } else { Vec4::from(texel.map(f32::from)) / 255.0 }
}

/// The inverse of [`decode`]. Normals are brought to unit length.
#[inline]
pub fn encode(kind: PageKind, mut value: Vec4) -> [u8; 4] {
    if kind == PageKind::Normal {
        value = ((value.truncate() - 0.5).normalize_or(glam::Vec3::Z) * 0.5 + 0.5).extend(value.w);
    }
    if kind == PageKind::Color {
        encode_srgb(value)
    } else {
        (value * 255.0 + 0.5).to_array().map(|it| it as u8)
    }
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
