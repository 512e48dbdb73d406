//! A tile is one image prepared for one kind of use: with its opacity map merged in, its padding and its
//! mips.

use std::borrow::Cow;

use glam::{Affine2, UVec2, Vec2};
use rayon::prelude::*;

use super::mips::{self, Alpha};
use super::texel::{MipSampler, encode, wrap_index};
use super::{Page, PageKind};
use crate::model::{AlphaMode, Image, Map, MapKind, Material, Wrap};

/// All that decides a tile's pixels. Maps with equal sources share a tile.
#[derive(Clone, Copy, PartialEq)]
pub struct TileSource {
    /// `None` means plain white.
    image: Option<usize>,
    /// An opacity map, whose `image_from_uv` starts from the tile's UV and not from the mesh's.
    opacity: Option<Map>,
    kind: PageKind,
    alpha: Alpha,
    wrap: [Wrap; 2],
    nearest: bool,
}

impl TileSource {
    /// The map that a shader samples for `kind`, and the source of the tile that it will find there.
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
        let has_holes = || opacity.is_some() || images[map.image].pixels.iter().any(|pixel| pixel[3] < 255);
        let alpha = match material.alpha {
            AlphaMode::Opaque => Alpha::Ignored,
            _ if kind != MapKind::BaseColor || !has_holes() => Alpha::Ignored,
            AlphaMode::Blend => Alpha::Blended,
            AlphaMode::Mask { cutoff } => {
                Alpha::Tested { threshold: ((cutoff / material.base_color.w * 255.0).ceil() as u8).max(1) }
            }
        };
        let image = own.map(|map| map.image);
        let kind = PageKind::of(kind);
        Some((map, Self { image, opacity, kind, alpha, wrap: map.wrap, nearest: map.nearest }))
    }
}

pub struct Tile<'a> {
    pub image: Cow<'a, Image>,
    pub kind: PageKind,
    source: TileSource,
}

impl<'a> Tile<'a> {
    pub fn new(source: &TileSource, images: &'a [Image]) -> Self {
        let white = || Image { name: String::new(), width: 1, height: 1, pixels: vec![[255; 4]] };
        let mut image = source.image.map_or_else(|| Cow::Owned(white()), |it| Cow::Borrowed(&images[it]));
        if let Some(opacity) = &source.opacity {
            image = Cow::Owned(with_opacity(&image, source, &images[opacity.image], opacity));
        }
        Self { image, kind: source.kind, source: *source }
    }

    pub fn size(&self) -> UVec2 {
        UVec2::new(self.image.width, self.image.height)
    }

    pub fn whole_page(&self) -> Page {
        let size = self.size();
        let pixels = self.image.pixels.clone();
        let levels = size.max_element().ilog2() as usize + 1;
        Page {
            kind: self.kind,
            width: size.x,
            height: size.y,
            mips: mips::chain(pixels, size, levels, self.kind, self.source.alpha, [UVec2::ZERO, size]),
            sampler: Some((self.source.wrap, self.source.nearest)),
            fill: 1.0,
        }
    }

    /// The room that the tile takes on a packed page.
    pub fn cell_size(&self, padding: u32) -> UVec2 {
        self.size().map(|side| side.next_multiple_of(padding) + 2 * padding)
    }

    /// The cell's mips, down to the one where `padding` is one texel. The padding extends the image according
    /// to its wrap modes.
    pub fn cell_mips(&self, padding: u32) -> Vec<Vec<[u8; 4]>> {
        let size = self.size();
        let cell = self.cell_size(padding);
        let sources = |axis: usize| {
            let source =
                move |at: u32| wrap_index(self.source.wrap[axis], at as i32 - padding as i32, size[axis]);
            (0..cell[axis]).map(source)
        };
        let columns: Vec<usize> = sources(0).collect();
        let mut pixels = Vec::with_capacity(cell.element_product() as usize);
        for y in sources(1) {
            let row = &self.image.pixels[y * size.x as usize..];
            pixels.extend(columns.iter().map(|&x| row[x]));
        }
        let window = [UVec2::splat(padding), size + padding];
        mips::chain(pixels, cell, padding.ilog2() as usize + 1, self.kind, self.source.alpha, window)
    }
}

/// `color` with its alpha multiplied by the red of `opacity`, at the finer of their resolutions.
fn with_opacity(color: &Image, source: &TileSource, opacity: &Image, opacity_map: &Map) -> Image {
    let name = if color.name.is_empty() { &opacity.name } else { &color.name }.clone();
    let color = MipSampler::new(color, PageKind::Color, source.wrap, source.nearest);
    let opacity = MipSampler::new(opacity, PageKind::Data, opacity_map.wrap, opacity_map.nearest);
    let size = color.size.max(opacity.size);
    let paint = |index: u32| {
        let uv = (UVec2::new(index % size.x, index / size.x).as_vec2() + Vec2::splat(0.5)) / size.as_vec2();
        let mut value = color.sample(uv);
        value.w *= opacity.sample(opacity_map.image_from_uv.transform_point2(uv)).x;
        encode(PageKind::Color, value)
    };
    let pixels = (0..size.element_product()).into_par_iter().map(paint).collect();
    Image { name, width: size.x, height: size.y, pixels }
}
