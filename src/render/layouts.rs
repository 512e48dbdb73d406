//! The four bind groups, from what changes least to what changes most, and the vertex buffers.

use wgpu::{BindingResource, BindingType, ShaderStages, TextureSampleType, TextureViewDimension};

use crate::assets::Vertex;

#[derive(Clone)]
pub struct Layouts {
    pub view: wgpu::BindGroupLayout,
    pub shadow_maps: wgpu::BindGroupLayout,
    pub character: wgpu::BindGroupLayout,
    pub maps: wgpu::BindGroupLayout,
}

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
    Some(wgpu::VertexBufferLayout {
        array_stride: size_of::<u32>() as u64,
        step_mode: wgpu::VertexStepMode::Instance,
        attributes: &wgpu::vertex_attr_array![11 => Uint32],
    }),
];

impl Layouts {
    pub fn new(device: &wgpu::Device) -> Self {
        let texture = |sample_type, view_dimension| BindingType::Texture {
            sample_type,
            view_dimension,
            multisampled: false,
        };
        let uniform = BindingType::Buffer {
            ty: wgpu::BufferBindingType::Uniform,
            has_dynamic_offset: false,
            min_binding_size: None,
        };
        let data = texture(TextureSampleType::Uint, TextureViewDimension::D2Array);
        let depth = [
            texture(TextureSampleType::Depth, TextureViewDimension::D2Array),
            BindingType::Sampler(wgpu::SamplerBindingType::Comparison),
        ];
        let page = texture(TextureSampleType::Float { filterable: true }, TextureViewDimension::D2);
        let map = [page, BindingType::Sampler(wgpu::SamplerBindingType::Filtering)];
        let layout = |label, visibility, types: &[BindingType]| {
            let entries = (0..).zip(types).map(|(binding, &ty)| wgpu::BindGroupLayoutEntry {
                binding,
                visibility,
                ty,
                count: None,
            });
            device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
                label: Some(label),
                entries: &entries.collect::<Vec<_>>(),
            })
        };
        Self {
            view: layout("view", ShaderStages::VERTEX_FRAGMENT, &[uniform, data, data]),
            shadow_maps: layout("shadow maps", ShaderStages::VERTEX_FRAGMENT, &depth),
            character: layout("character", ShaderStages::VERTEX_FRAGMENT, &[uniform, data, data]),
            maps: layout("maps", ShaderStages::FRAGMENT, &map.repeat(crate::model::MapKind::ALL.len())),
        }
    }

    /// A pipeline layout of the groups whose `used` is set.
    pub fn pipeline(&self, device: &wgpu::Device, used: [bool; 4]) -> wgpu::PipelineLayout {
        let groups = [&self.view, &self.shadow_maps, &self.character, &self.maps].into_iter().zip(used);
        let groups: Vec<_> = groups.map(|(group, is_used)| is_used.then_some(group)).collect();
        device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label: None,
            bind_group_layouts: &groups,
            immediate_size: 0,
        })
    }
}

/// `resources` at bindings 0, 1, 2 and so on.
pub fn bind<'a>(
    device: &wgpu::Device,
    layout: &wgpu::BindGroupLayout,
    resources: impl IntoIterator<Item = BindingResource<'a>>,
) -> wgpu::BindGroup {
    let entries: Vec<_> =
        (0..).zip(resources).map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource }).collect();
    device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &entries })
}
