//! The CPU twin of the shader's texture lookup.

use glam::{Vec2, Vec4};

use super::texel::MipSampler;
use super::{Placement, Textures};
use crate::model::{MapKind, Wrap};

/// The linear, trilinearly filtered value of a material's map, before the material's factors.
/// `uv` is the mesh's own, and `footprint` the width of a pixel in the same units.
pub fn sample(textures: &Textures, material: usize, kind: MapKind, uv: Vec2, footprint: f32) -> Option<Vec4> {
    let Placement { map, page, offset, size, .. } = textures.materials[material].maps[kind as usize]?;
    let page = &textures.pages[page];
    let mips = page.mips();
    let texels = (size * page.mip_size(0).as_vec2()).round();
    let gradients = map.image_from_uv.matrix2 * footprint;
    let stride = (gradients.x_axis * texels).length().max((gradients.y_axis * texels).length());
    let level = stride.max(1.0).log2().min((mips.len() - 1) as f32);
    let nearest = map.nearest && level == 0.0;

    let mut uv = map.image_from_uv.transform_point2(uv);
    if page.sampler.is_none() {
        uv = offset + Vec2::new(map.wrap[0].apply(uv.x), map.wrap[1].apply(uv.y)) * size;
    }
    let wrap = page.sampler.map_or([Wrap::Clamp; 2], |sampler| sampler.0);
    let at = |level: usize| {
        MipSampler { kind: page.kind, size: page.mip_size(level), pixels: &mips[level], wrap, nearest }
            .sample(uv)
    };
    Some(at(level as usize).lerp(at(level.ceil() as usize), level.fract()))
}
