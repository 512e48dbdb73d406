//! A tile is one image prepared for one kind of use: with its opacity map merged in, its padding and its
//! mips.

use std::borrow::Cow;

use glam::{Affine2, UVec2, Vec2};
use rayon::prelude::*;

use super::PageKind;
use super::mips::{self, Alpha};
use super::texel::{MipSampler, encode, wrap_index};
use crate::digest::Digest;
use crate::memory;
use crate::model::{AlphaMode, Image, Map, MapKind, Material, Wrap};

/// Maps whose tiles have equal keys share one tile.
#[derive(Clone, Debug)]
pub struct Tile {
    pub key: Digest,
    /// For messages.
    pub name: String,
    pub source: TileSource,
}

/// All that decides a tile's pixels. Its images have no names.
#[derive(Clone, Debug)]
pub struct TileSource {
    image: Image,
    /// An opacity map, whose `image_from_uv` starts from the tile's UV and not from the mesh's.
    opacity: Option<(Image, Map)>,
    pub kind: PageKind,
    alpha: Alpha,
    pub wrap: [Wrap; 2],
    pub nearest: bool,
}

impl Tile {
    /// The map that a shader samples for `kind`, and the tile that it will find there.
    pub fn of(
        material: &Material,
        kind: MapKind,
        images: &[Image],
        warnings: &mut Vec<String>,
    ) -> Option<(Map, Self)> {
        let own = material.map(kind).copied();
        let opacity = material.opacity_map.filter(|_| kind == MapKind::BaseColor);
        let map = own.or(opacity)?;
        let opacity = opacity.map(|opacity| {
            if (opacity.uv_set, opacity.image_from_uv) == (map.uv_set, map.image_from_uv) {
                return Map { image_from_uv: Affine2::IDENTITY, ..opacity };
            }
            warnings.push(format!(
                "material `{}` lays out its opacity map unlike its base colour; packed into alpha, it \
                 follows the base colour's UV set and repeats with it",
                material.name
            ));
            let opacity_from_tile = Some(opacity.image_from_uv * map.image_from_uv.inverse());
            Map { image_from_uv: opacity_from_tile.filter(Affine2::is_finite).unwrap_or_default(), ..opacity }
        });
        let has_holes = opacity.is_some() || !images[map.image].pixels.is_opaque();
        let alpha = match material.alpha {
            AlphaMode::Opaque => Alpha::Ignored,
            _ if kind != MapKind::BaseColor || !has_holes => Alpha::Ignored,
            AlphaMode::Blend => Alpha::Blended,
            AlphaMode::Mask { cutoff } => {
                Alpha::Tested { threshold: ((cutoff / material.base_color.w * 255.0).ceil() as u8).max(1) }
            }
        };
        let nameless = |map: Map| Image { name: String::new(), ..images[map.image].clone() };
        let source = TileSource {
            image: own.map_or_else(white_image, nameless),
            opacity: opacity.map(|opacity| (nameless(opacity), Map { image: 0, ..opacity })),
            kind: PageKind::of(kind),
            alpha,
            wrap: map.wrap,
            nearest: map.nearest,
        };
        Some((map, Self { key: Digest::of_value(&source), name: images[map.image].name.clone(), source }))
    }

    pub fn white() -> Self {
        let source = TileSource {
            image: white_image(),
            opacity: None,
            kind: PageKind::Data,
            alpha: Alpha::Ignored,
            wrap: [Wrap::Clamp; 2],
            nearest: false,
        };
        Self { key: Digest::of_value(&source), name: String::new(), source }
    }

    /// That of the finer of its images.
    pub fn size(&self) -> UVec2 {
        let size = |image: &Image| UVec2::new(image.width, image.height);
        let TileSource { image, opacity, .. } = &self.source;
        size(image).max(opacity.as_ref().map_or(UVec2::ONE, |(opacity, _)| size(opacity)))
    }

    /// The length of a full mip chain.
    pub fn mip_count(&self) -> usize {
        self.size().max_element().ilog2() as usize + 1
    }

    /// The full mip chain, from `first_level` on.
    pub fn mips(&self, first_level: usize) -> Vec<Vec<[u8; 4]>> {
        let TileSource { kind, alpha, .. } = self.source;
        let size = self.size();
        mips::chain(self.pixels(), size, first_level..self.mip_count(), kind, alpha, [UVec2::ZERO, size])
    }

    /// The room that the tile takes on a packed page.
    pub fn cell_size(&self, padding: u32) -> UVec2 {
        self.size().map(|side| side.next_multiple_of(padding) + 2 * padding)
    }

    /// The cell's mips, down to the one where `padding` is one texel. The padding extends the image according
    /// to its wrap modes.
    pub fn cell_mips(&self, padding: u32) -> Vec<Vec<[u8; 4]>> {
        let TileSource { kind, alpha, wrap, .. } = self.source;
        let size = self.size();
        let cell = self.cell_size(padding);
        let sources = |axis: usize| {
            (0..cell[axis]).map(move |at| wrap_index(wrap[axis], at as i32 - padding as i32, size[axis]))
        };
        let columns: Vec<usize> = sources(0).collect();
        let unpadded = self.pixels();
        let mut pixels = Vec::with_capacity(cell.element_product() as usize);
        for y in sources(1) {
            let row = &unpadded[y * size.x as usize..];
            pixels.extend(columns.iter().map(|&x| row[x]));
        }
        memory::release(unpadded);
        let window = [UVec2::splat(padding), size + padding];
        mips::chain(pixels.into(), cell, 0..padding.ilog2() as usize + 1, kind, alpha, window)
    }

    /// The most memory that making its mips takes for a while, at two buffers of pixels for each image.
    pub fn scratch_bytes(&self) -> u64 {
        let images = 1 + u64::from(self.source.opacity.is_some());
        images * 8 * self.size().as_u64vec2().element_product()
    }

    /// The image, with its alpha multiplied by the red of the opacity map.
    fn pixels(&self) -> Cow<'_, [[u8; 4]]> {
        let TileSource { image, opacity, wrap, nearest, .. } = &self.source;
        let colors = image.pixels.read();
        let Some((opacity, opacity_map)) = opacity else { return colors };
        let opacities = opacity.pixels.read();
        let color = MipSampler {
            kind: PageKind::Color,
            size: UVec2::new(image.width, image.height),
            pixels: &colors,
            wrap: *wrap,
            nearest: *nearest,
        };
        let opacity = MipSampler {
            kind: PageKind::Data,
            size: UVec2::new(opacity.width, opacity.height),
            pixels: &opacities,
            wrap: opacity_map.wrap,
            nearest: opacity_map.nearest,
        };
        let size = self.size();
        let paint = |index: u32| {
            let texel = UVec2::new(index % size.x, index / size.x);
            let uv = (texel.as_vec2() + Vec2::splat(0.5)) / size.as_vec2();
            let mut value = color.sample(uv);
            value.w *= opacity.sample(opacity_map.image_from_uv.transform_point2(uv)).x;
            encode(PageKind::Color, value)
        };
        Cow::Owned((0..size.element_product()).into_par_iter().map(paint).collect())
    }
}

fn white_image() -> Image {
    Image { name: String::new(), width: 1, height: 1, pixels: vec![[255; 4]].into() }
}
