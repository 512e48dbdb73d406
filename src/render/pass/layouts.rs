//! The crowd pass's bind groups and vertex buffers.

use wgpu::{BindingType, ShaderStages, TextureSampleType, TextureViewDimension};

use super::lean_vertex::LeanVertex;
use crate::assets::Vertex;
use crate::model::MapKind;
use crate::render::resources::{UNIFORM, bind_group_layout};

/// Bind groups 0, 2 and 3, from what changes least within a pass to what changes most. Group 1 is the host's.
pub struct Layouts {
    pub view: wgpu::BindGroupLayout,
    pub asset: wgpu::BindGroupLayout,
    pub maps: wgpu::BindGroupLayout,
}

const INSTANCE_INDEX: wgpu::VertexBufferLayout = wgpu::VertexBufferLayout {
    array_stride: size_of::<u32>() as u64,
    step_mode: wgpu::VertexStepMode::Instance,
    attributes: &wgpu::vertex_attr_array![11 => Uint32],
};

/// The mesh, and each instance's index.
pub const VERTEX_BUFFERS: [Option<wgpu::VertexBufferLayout>; 2] = [
    Some(wgpu::VertexBufferLayout {
        array_stride: size_of::<Vertex>() as u64,
        step_mode: wgpu::VertexStepMode::Vertex,
        attributes: &wgpu::vertex_attr_array![
            0 => Float32x3, 1 => Snorm16x4, 2 => Snorm16x4, 3 => Float32x4, 4 => Unorm16x4, 5 => Uint16x4,
            6 => Uint16x4, 7 => Unorm16x4, 8 => Unorm16x4, 9 => Uint32, 10 => Uint16x2,
        ],
    }),
    Some(INSTANCE_INDEX),
];

pub const LEAN_VERTEX_BUFFERS: [Option<wgpu::VertexBufferLayout>; 2] =
    [Some(LeanVertex::LAYOUT), Some(INSTANCE_INDEX)];

/// A data texture.
pub const DATA: BindingType = BindingType::Texture {
    sample_type: TextureSampleType::Uint,
    view_dimension: TextureViewDimension::D2Array,
    multisampled: false,
};
/// A data texture that a compute shader writes.
pub const STORAGE_DATA: BindingType = BindingType::StorageTexture {
    access: wgpu::StorageTextureAccess::WriteOnly,
    format: wgpu::TextureFormat::Rgba32Uint,
    view_dimension: TextureViewDimension::D2Array,
};
/// A view's uniforms, the instances and the palettes.
pub const VIEW_BINDINGS: [BindingType; 3] = [UNIFORM, DATA, DATA];

impl Layouts {
    pub fn new(device: &wgpu::Device) -> Self {
        let page = BindingType::Texture {
            sample_type: TextureSampleType::Float { filterable: true },
            view_dimension: TextureViewDimension::D2,
            multisampled: false,
        };
        let map = [page, BindingType::Sampler(wgpu::SamplerBindingType::Filtering)];
        Self {
            view: bind_group_layout(device, "view", ShaderStages::VERTEX_FRAGMENT, &VIEW_BINDINGS),
            asset: bind_group_layout(device, "asset", ShaderStages::VERTEX_FRAGMENT, &[UNIFORM, DATA, DATA]),
            maps: bind_group_layout(device, "maps", ShaderStages::FRAGMENT, &map.repeat(MapKind::ALL.len())),
        }
    }
}
