//! One kind of character on the GPU: its mesh, morph deltas, materials and texture pages.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use glam::Vec4;
use wgpu::BindingResource::{Sampler, TextureView};
use wgpu::BufferUsages;

use super::layouts::Layouts;
use super::uploads::{Meshes, Uploads};
use crate::assets::atlas::Page;
use crate::assets::{CharacterAsset, Texel};
use crate::limits::{TINT_COLORS, TINTS};
use crate::model::{AlphaMode, MapKind};
use crate::render::{GpuError, resources};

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
    /// Of what it does not share with an earlier kind.
    pub bytes: u64,
}

impl GpuAsset {
    pub fn new(
        uploads: &mut Uploads,
        layouts: &Layouts,
        asset: &Arc<CharacterAsset>,
    ) -> Result<Self, GpuError> {
        let device = uploads.device;
        let bytes_before = uploads.bytes;
        let Meshes { vertices, lean_vertices, indices, deltas } = uploads.meshes(asset)?;
        let table = uploads.data("materials", &material_table(asset))?;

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
        let constants = uploads.own_buffer(
            "bytes of constants",
            bytemuck::bytes_of(&constants),
            BufferUsages::UNIFORM,
        )?;

        let blank = Page::white();
        let pages =
            asset.textures.pages.iter().map(Arc::as_ref).chain([&blank]).map(|page| uploads.page(page));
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
        Ok(Self {
            asset: Arc::clone(asset),
            bytes: uploads.bytes - bytes_before,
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
