//! A smaller vertex, for the draws that read no texture: LODs that are shaded by vertex, and opaque shadows.
//!
//! Only simplified LODs use it. Their error is far above its rounding, and they have at most four influences.

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec4Swizzles};

use crate::assets::{CharacterAsset, Vertex, map_at};
use crate::model::MapKind;

/// A vertex stands for this much of its metallic-roughness map, in UV.
const FOOTPRINT: f32 = 1.0 / 32.0;

/// `expand_lean_vertex` in `shaders/lean_vertex.wgsl` reads it.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct LeanVertex {
    position: [f32; 3],
    palette_indices: [u16; 4],
    /// Of the second to the fourth palette entry. The first has the rest.
    weights: [u8; 3],
    metallic: u8,
    normal: [i8; 3],
    roughness: i8,
    /// The square root of the linear colour.
    color: [u8; 3],
    /// From the lowest bits: the tint's index plus one, the dual share in sevenths, and a bit for an unlit material.
    flags: u8,
    deltas: u32,
}

impl LeanVertex {
    pub const DUAL_STEP: u8 = 1 << 4;
    pub const UNLIT: u8 = 1 << 7;
    pub const LAYOUT: wgpu::VertexBufferLayout<'static> = wgpu::VertexBufferLayout {
        array_stride: size_of::<Self>() as u64,
        step_mode: wgpu::VertexStepMode::Vertex,
        attributes: &wgpu::vertex_attr_array![
            0 => Float32x3, 1 => Uint16x4, 2 => Unorm8x4, 3 => Snorm8x4, 4 => Uint8x4, 5 => Uint32,
        ],
    };

    pub fn new(asset: &CharacterAsset, vertex: &Vertex) -> Self {
        let material = usize::from(vertex.material);
        let factors = Vec2::new(asset.materials[material].metallic, asset.materials[material].roughness);
        let map = map_at(&asset.textures, material, MapKind::MetalRough, vertex.uvs.into(), FOOTPRINT);
        let [metallic, roughness] = (factors * map.zy()).to_array();
        let unsigned = |share: f32| (share * 255.0).round() as u8;
        let signed = |share: f32| (share * 127.0).round() as i8;
        let is_unlit = vertex.flags & Vertex::UNLIT != 0;
        Self {
            position: vertex.position,
            palette_indices: std::array::from_fn(|index| vertex.palette_indices[index]),
            weights: std::array::from_fn(|index| {
                unsigned(f32::from(vertex.weights[index + 1]) / f32::from(u16::MAX))
            }),
            metallic: unsigned(metallic),
            normal: Vertex::unpack_direction(vertex.normal).xyz().to_array().map(signed),
            roughness: signed(roughness),
            color: vertex.linear_color().xyz().to_array().map(|channel| unsigned(channel.sqrt())),
            flags: vertex.tint().map_or(0, |tint| tint as u8 + 1)
                | ((vertex.dual_share() * 7.0).round() as u8 * Self::DUAL_STEP)
                | if is_unlit { Self::UNLIT } else { 0 },
            deltas: vertex.deltas,
        }
    }
}
