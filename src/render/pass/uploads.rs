//! The buffers and textures of a pass's assets. Equal ones are uploaded once, however many kinds use them.

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use rayon::prelude::*;
use wgpu::{BufferUsages, TextureFormat};

use super::data_texture::DataTexture;
use super::lean_vertex::LeanVertex;
use super::staging::{Staging, Upload};
use crate::assets::atlas::{self, Page, PageKind};
use crate::assets::{CharacterAsset, Geometry, Texel, Vertex, pages_of};
use crate::digest::Digest;
use crate::error::Error;
use crate::memory;
use crate::model::Wrap;
use crate::render::GpuError;
use crate::render::gpu::shares_main_memory;
use crate::render::resources::{self, TextureShape, texture_bytes};

#[derive(Clone)]
pub struct Meshes {
    pub vertices: wgpu::Buffer,
    /// In the same order.
    pub lean_vertices: wgpu::Buffer,
    pub indices: wgpu::Buffer,
    pub deltas: Rc<DataTexture>,
}

pub struct Uploads<'a> {
    pub device: &'a wgpu::Device,
    queue: &'a wgpu::Queue,
    compress: bool,
    /// Of all that has been uploaded, but for [`Self::own_buffer`].
    pub bytes: u64,
    /// Kinds with the same geometry come from one bake, and are spared hashing it.
    meshes: HashMap<*const Geometry, Meshes>,
    buffers: HashMap<(Digest, BufferUsages), wgpu::Buffer>,
    data: HashMap<Digest, Rc<DataTexture>>,
    pages: HashMap<Digest, (wgpu::TextureView, wgpu::Sampler)>,
}

impl<'a> Uploads<'a> {
    /// Decodes the textures of `assets`, unless those and the uploads would not fit in main memory.
    pub fn new(
        device: &'a wgpu::Device,
        queue: &'a wgpu::Queue,
        assets: &[Arc<CharacterAsset>],
        compress: bool,
    ) -> Result<Self, Error> {
        let pages = pages_of(assets);
        let page_bytes: u64 = pages.iter().map(|page| page.bytes()).sum();
        // Blocks are a quarter of the pixels, and the pages keep them too.
        let block_bytes = if compress { page_bytes / 4 } else { 0 };
        let uploaded = mesh_bytes(assets) + if compress { block_bytes } else { page_bytes };
        // Staging buffers are main memory on every adapter, and may all be in flight at once.
        let copies = 1 + u64::from(shares_main_memory(&device.adapter_info()));
        let needed = atlas::painting_bytes(&pages) + block_bytes + copies * uploaded;
        memory::require("drawing the characters' textures and meshes", needed)?;
        atlas::paint(&pages)?;
        Ok(Self {
            device,
            queue,
            compress,
            bytes: 0,
            meshes: HashMap::new(),
            buffers: HashMap::new(),
            data: HashMap::new(),
            pages: HashMap::new(),
        })
    }

    pub fn meshes(&mut self, asset: &CharacterAsset) -> Result<Meshes, GpuError> {
        let geometry = &asset.geometry;
        if let Some(meshes) = self.meshes.get(&Arc::as_ptr(geometry)) {
            return Ok(meshes.clone());
        }
        let lean: Vec<_> =
            geometry.vertices.par_iter().map(|vertex| LeanVertex::new(asset, vertex)).collect();
        let meshes = Meshes {
            vertices: self.buffer(
                "bytes of vertices",
                bytemuck::cast_slice(&geometry.vertices),
                BufferUsages::VERTEX,
            )?,
            lean_vertices: self.buffer(
                "bytes of vertices",
                bytemuck::cast_slice(&lean),
                BufferUsages::VERTEX,
            )?,
            indices: self.buffer(
                "bytes of indices",
                bytemuck::cast_slice(&geometry.indices),
                BufferUsages::INDEX,
            )?,
            deltas: self.data("morph deltas", &geometry.deltas)?,
        };
        self.meshes.insert(Arc::as_ptr(geometry), meshes.clone());
        Ok(meshes)
    }

    fn buffer(
        &mut self,
        label: &'static str,
        bytes: &[u8],
        usage: BufferUsages,
    ) -> Result<wgpu::Buffer, GpuError> {
        let key = (Digest::of(bytes), usage);
        if !self.buffers.contains_key(&key) {
            let buffer = self.own_buffer(label, bytes, usage)?;
            self.bytes += buffer.size();
            self.buffers.insert(key, buffer);
        }
        Ok(self.buffers[&key].clone())
    }

    /// A buffer that is not shared, so that it can be written to later.
    pub fn own_buffer(
        &self,
        label: &'static str,
        bytes: &[u8],
        usage: BufferUsages,
    ) -> Result<wgpu::Buffer, GpuError> {
        let buffer =
            resources::buffer(self.device, label, bytes.len() as u64, usage | BufferUsages::COPY_DST)?;
        self.submit(|upload| upload.write(&buffer, 0, bytes))?;
        Ok(buffer)
    }

    pub fn data(&mut self, label: &'static str, texels: &[Texel]) -> Result<Rc<DataTexture>, GpuError> {
        let key = Digest::of(texels);
        if !self.data.contains_key(&key) {
            let texture = DataTexture::new(self.device, label, texels.len())?;
            self.submit(|upload| {
                texture.write(upload.device, upload.staging, upload.encoder, 0, bytemuck::cast_slice(texels))
            })?;
            self.bytes += texture.bytes();
            self.data.insert(key, Rc::new(texture));
        }
        Ok(Rc::clone(&self.data[&key]))
    }

    pub fn page(&mut self, page: &Page) -> Result<(wgpu::TextureView, wgpu::Sampler), GpuError> {
        if !self.pages.contains_key(&page.key) {
            let uploaded = upload_page(self.device, self.queue, page, self.compress)?;
            // Submitting lets the queue free its copy of this page while later ones are written.
            self.queue.submit([]);
            self.bytes += texture_bytes(uploaded.0.texture());
            self.pages.insert(page.key, uploaded);
        }
        Ok(self.pages[&page.key].clone())
    }

    /// Copies through a staging pool that is freed afterwards, since nothing this large is uploaded again.
    fn submit(&self, write: impl FnOnce(&mut Upload) -> Result<(), GpuError>) -> Result<(), GpuError> {
        let Self { device, queue, .. } = self;
        let mut staging = Staging::default();
        let mut encoder = resources::encoder(device, "asset");
        write(&mut Upload { device, queue, staging: &mut staging, encoder: &mut encoder })?;
        queue.submit([encoder.finish()]);
        Ok(())
    }
}

/// Of the distinct vertices, indices and morph deltas of `assets`.
fn mesh_bytes(assets: &[Arc<CharacterAsset>]) -> u64 {
    let buffers = assets.iter().flat_map(|asset| {
        let Geometry { vertices, indices, deltas, .. } = &*asset.geometry;
        [
            (vertices.as_ptr().addr(), vertices.len() * (size_of::<Vertex>() + size_of::<LeanVertex>())),
            (indices.as_ptr().addr(), size_of_val(&indices[..])),
            (deltas.as_ptr().addr(), size_of_val(&deltas[..])),
        ]
    });
    buffers.collect::<HashMap<_, _>>().values().sum::<usize>() as u64
}

fn upload_page(
    device: &wgpu::Device,
    queue: &wgpu::Queue,
    page: &Page,
    compress: bool,
) -> Result<(wgpu::TextureView, wgpu::Sampler), GpuError> {
    let blocks = compress.then(|| page.blocks()).flatten();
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
        TextureShape { mips: page.mips().len() as u32, ..format.into() },
        usage,
    )?;
    for (level, pixels) in page.mips().iter().enumerate() {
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
