//! One kind of character on the GPU: its mesh, morph deltas, materials and texture pages.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use glam::Vec4;
use rayon::prelude::*;
use wgpu::BindingResource::{Sampler, TextureView};
use wgpu::{BufferUsages, TextureFormat};

use super::data_texture::DataTexture;
use super::layouts::Layouts;
use super::lean_vertex::LeanVertex;
use super::staging::{Staging, Upload};
use crate::assets::atlas::{self, Page, PageKind};
use crate::assets::{CharacterAsset, Texel};
use crate::limits::{TINT_COLORS, TINTS};
use crate::model::{AlphaMode, MapKind, Wrap};
use crate::render::GpuError;
use crate::render::resources::{self, TextureShape, texture_bytes};

/// Two texels of factors, then three for each map.
pub const MATERIAL_TEXELS: usize = 2 + 3 * MapKind::ALL.len();
/// A blended surface writes depth where its alpha is at least this, so that it hides its own far side.
const SOLID_ALPHA: f32 = 0.95;

/// Twin of `Constants` in `shaders/shared/deform.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Constants {
    pub tints: [[Vec4; TINT_COLORS.max as usize]; TINTS.max as usize],
    pub mask_texels: u32,
    pub delta_layer_shift: u32,
    pub table_layer_shift: u32,
    pub entry_joints: u32,
    pub shown_joint: u32,
    pub size: f32,
    pub rigid_scale: f32,
    pub padding: f32,
}

pub struct GpuAsset {
    pub asset: Arc<CharacterAsset>,
    pub vertices: wgpu::Buffer,
    /// In the same order.
    pub lean_vertices: wgpu::Buffer,
    pub indices: wgpu::Buffer,
    pub bind_group: wgpu::BindGroup,
    /// One bind group for each set of pages that is bound together.
    pub maps: Vec<wgpu::BindGroup>,
    constants: wgpu::Buffer,
    pub bytes: u64,
}

impl GpuAsset {
    pub fn new(
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        layouts: &Layouts,
        asset: &Arc<CharacterAsset>,
        compress: bool,
    ) -> Result<Self, GpuError> {
        // A staging pool of its own, which is freed afterwards, since nothing this large is uploaded again.
        let mut staging = Staging::default();
        let mut encoder = resources::encoder(device, "asset");
        let geometry = &asset.geometry;
        let mut data = |label, texels: &[Texel]| {
            let texture = DataTexture::new(device, label, texels.len())?;
            texture
                .write(device, &mut staging, &mut encoder, 0, bytemuck::cast_slice(texels))
                .map(|()| texture)
        };
        let deltas = data("morph deltas", &geometry.deltas)?;
        let table = data("materials", &material_table(asset))?;

        let mut constants = Constants {
            mask_texels: asset.lods[0].skeleton.mask_texels() as u32,
            delta_layer_shift: deltas.layer_shift(),
            table_layer_shift: table.layer_shift(),
            entry_joints: (asset.materials.len() * MATERIAL_TEXELS) as u32,
            size: asset.bounds.size(),
            rigid_scale: asset.rig.palette_format().rigid_scale(),
            ..Constants::zeroed()
        };
        for (colors, tint) in constants.tints.iter_mut().zip(&asset.tints) {
            colors
                .iter_mut()
                .zip(tint.colors.iter().cycle())
                .for_each(|(out, color)| *out = color.extend(1.0));
        }
        let mut buffer = |label, bytes: &[u8], usage| {
            let buffer =
                resources::buffer(device, label, bytes.len() as u64, usage | BufferUsages::COPY_DST)?;
            Upload { device, queue, staging: &mut staging, encoder: &mut encoder }
                .write(&buffer, 0, bytes)
                .map(|()| buffer)
        };
        let vertices =
            buffer("bytes of vertices", bytemuck::cast_slice(&geometry.vertices), BufferUsages::VERTEX)?;
        let lean: Vec<_> =
            geometry.vertices.par_iter().map(|vertex| LeanVertex::new(asset, vertex)).collect();
        let lean_vertices = buffer("bytes of vertices", bytemuck::cast_slice(&lean), BufferUsages::VERTEX)?;
        let indices =
            buffer("bytes of indices", bytemuck::cast_slice(&geometry.indices), BufferUsages::INDEX)?;
        let constants = buffer("bytes of constants", bytemuck::bytes_of(&constants), BufferUsages::UNIFORM)?;
        queue.submit([encoder.finish()]);

        let blank = Page {
            kind: PageKind::Data,
            width: 1,
            height: 1,
            mips: vec![vec![[255; 4]]],
            sampler: None,
            fill: 1.0,
        };
        let pages = asset
            .textures
            .pages
            .iter()
            .chain([&blank])
            .map(|page| upload_page(device, queue, page, compress));
        let pages: Vec<_> = pages.collect::<Result<_, _>>()?;
        let maps = asset.textures.bindings.iter().map(|binding| {
            let bound = binding.pages.iter().map(|page| &pages[page.unwrap_or(pages.len() - 1)]);
            resources::bind_group(
                device,
                &layouts.maps,
                bound.flat_map(|(view, sampler)| [TextureView(view), Sampler(sampler)]),
            )
        });
        let resources = [constants.as_entire_binding(), TextureView(&deltas.view), TextureView(&table.view)];
        let page_bytes: u64 = pages.iter().map(|(view, _)| texture_bytes(view.texture())).sum();
        Ok(Self {
            asset: Arc::clone(asset),
            bytes: vertices.size()
                + lean_vertices.size()
                + indices.size()
                + deltas.bytes()
                + table.bytes()
                + page_bytes,
            bind_group: resources::bind_group(device, &layouts.asset, resources),
            maps: maps.collect(),
            vertices,
            lean_vertices,
            indices,
            constants,
        })
    }

    /// Tells the shader which joint the heat map shows. A kind without that joint shows none.
    pub fn show_joint(&self, queue: &wgpu::Queue, name: &str) {
        let node = self.asset.node_names.require(name);
        let joint = node.map_or(u32::MAX, |node| self.asset.anchors[node].joint as u32);
        queue.write_buffer(
            &self.constants,
            std::mem::offset_of!(Constants, shown_joint) as u64,
            bytemuck::bytes_of(&joint),
        );
    }
}

/// Each material as `shaders/shared/material.wgsl` reads it, then the joint of each palette entry.
fn material_table(asset: &CharacterAsset) -> Vec<Texel> {
    let mut numbers: Vec<Vec4> = Vec::new();
    for (material, placed) in asset.materials.iter().zip(&asset.textures.materials) {
        let cutoff = if let AlphaMode::Mask { cutoff } = material.alpha { cutoff } else { SOLID_ALPHA };
        numbers.push(Vec4::new(
            material.metallic,
            material.roughness,
            material.normal_scale,
            material.occlusion_strength,
        ));
        numbers.push(material.emissive.extend(cutoff));
        for placement in &placed.maps {
            numbers.extend(placement.as_ref().map_or([Vec4::ZERO; 3], |placement| {
                let map = placement.map;
                let [wrap_u, wrap_v] = map.wrap.map(|wrap| wrap as usize);
                let flags = 1 | map.uv_set << 1 | wrap_u << 2 | wrap_v << 4 | usize::from(map.nearest) << 6;
                let rectangle = placement.offset.extend(placement.size.x).extend(placement.size.y);
                [
                    map.image_from_uv.matrix2.to_cols_array().into(),
                    map.image_from_uv.translation.extend(flags as f32).extend(0.0),
                    rectangle,
                ]
            }));
        }
    }
    let joints = asset.rig.palette.iter().map(|entry| [entry.joint as u32; 4]);
    numbers.iter().map(|texel| texel.to_array().map(f32::to_bits)).chain(joints).collect()
}

fn upload_page(
    device: &wgpu::Device,
    queue: &wgpu::Queue,
    page: &Page,
    compress: bool,
) -> Result<(wgpu::TextureView, wgpu::Sampler), GpuError> {
    let blocks = compress.then(|| atlas::compress(page)).flatten();
    let format = match (page.kind, blocks.is_some()) {
        (PageKind::Color, true) => TextureFormat::Bc7RgbaUnormSrgb,
        (PageKind::Data, true) => TextureFormat::Bc7RgbaUnorm,
        (PageKind::Normal, true) => TextureFormat::Bc5RgUnorm,
        (PageKind::Color, false) => TextureFormat::Rgba8UnormSrgb,
        (_, false) => TextureFormat::Rgba8Unorm,
    };
    let usage = wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::COPY_DST;
    let texture = resources::texture(
        device,
        "page",
        [page.width, page.height, 1],
        TextureShape { mips: page.mips.len() as u32, ..format.into() },
        usage,
    )?;
    for (level, pixels) in page.mips.iter().enumerate() {
        let bytes = blocks.as_ref().map_or(pixels.as_flattened(), |blocks| &blocks[level]);
        let size = texture.size().mip_level_size(level as u32, texture.dimension()).physical_size(format);
        let bytes_per_row = Some(bytes.len() as u32 / (size.height / format.block_dimensions().1));
        let target = wgpu::TexelCopyTextureInfo { mip_level: level as u32, ..texture.as_image_copy() };
        queue.write_texture(
            target,
            bytes,
            wgpu::TexelCopyBufferLayout { bytes_per_row, ..Default::default() },
            size,
        );
    }

    let (wrap, nearest) = page.sampler.unwrap_or(([Wrap::Clamp; 2], false));
    let [address_mode_u, address_mode_v] = wrap.map(|wrap| match wrap {
        Wrap::Repeat => wgpu::AddressMode::Repeat,
        Wrap::Clamp => wgpu::AddressMode::ClampToEdge,
        Wrap::Mirror => wgpu::AddressMode::MirrorRepeat,
    });
    let sampler = device.create_sampler(&wgpu::SamplerDescriptor {
        address_mode_u,
        address_mode_v,
        mag_filter: if nearest { wgpu::FilterMode::Nearest } else { wgpu::FilterMode::Linear },
        min_filter: wgpu::FilterMode::Linear,
        mipmap_filter: wgpu::MipmapFilterMode::Linear,
        ..Default::default()
    });
    Ok((texture.create_view(&Default::default()), sampler))
}
