//! The part of a material's textures that a mesh uses, laid out flat so that it needs no wrapping.

use glam::{Affine2, UVec2, Vec2};

use super::cut;
use crate::limits;
use crate::model::{Image, Map, Material, Primitive};

/// Texels around a swatch, and what its sides are a multiple of: four mips stay clean.
pub const PADDING: u32 = 16;
/// Up to this many texels, or four copies of the image, repeating it costs less than cutting triangles.
const CHEAP_TEXELS: f32 = 512.0 * 512.0;
/// Cutting may make this many pieces beyond the triangles that there were.
const MAX_CUTS: usize = 100_000;
/// An unfiltered image on a filtered page is enlarged towards this side, so that its texels stay crisp.
const CRISP_SIDE: f32 = 512.0;

/// A window on the plane that a material's first map tiles, on which that image spans 0 to 1.
#[derive(Clone, Debug)]
pub struct Swatch {
    /// With its maps' `image_from_uv` taking points of that plane, and nothing left that vertices carry.
    pub material: Material,
    /// Texels per unit of the plane: enough for the finest map.
    resolution: Vec2,
    /// Corners in texels, on multiples of [`PADDING`].
    window: [Vec2; 2],
}

impl Swatch {
    /// Turns `uv_set`, which all maps of `material` use, into points of the plane, and cuts the triangles
    /// if they reach too far. `nearest` is how the page will be sampled.
    pub fn new(
        mut material: Material,
        primitive: &mut Primitive,
        uv_set: usize,
        images: &[Image],
        nearest: bool,
        page_side: u32,
    ) -> Result<Self, &'static str> {
        let mut maps: Vec<&mut Map> = material.all_maps_mut().collect();
        let Some(first) = maps.first().map(|map| **map) else {
            return Ok(Self { material, resolution: Vec2::ONE, window: [Vec2::ZERO; 2] });
        };

        let mut resolution = Vec2::ONE;
        for map in &mut maps {
            let same_transform = map.image_from_uv == first.image_from_uv;
            map.image_from_uv = if same_transform {
                Affine2::IDENTITY
            } else {
                map.image_from_uv * first.image_from_uv.inverse()
            };
            if !map.image_from_uv.is_finite() {
                return Err("its first map's transform collapses, and the others' do not");
            }
            map.uv_set = uv_set;
            let mut size = UVec2::new(images[map.image].width, images[map.image].height).as_vec2();
            if map.nearest && !nearest {
                size *= (CRISP_SIDE / size.max_element()).floor().clamp(1.0, 16.0);
            }
            let axes = map.image_from_uv.matrix2;
            resolution = resolution
                .max(Vec2::new((axes.x_axis * size).length(), (axes.y_axis * size).length()).round());
        }
        let periodic =
            maps.iter().all(|map| (map.image_from_uv, map.wrap) == (Affine2::IDENTITY, first.wrap));

        primitive.uv_sets[uv_set].iter_mut().for_each(|uv| *uv = first.image_from_uv.transform_point2(*uv));
        let mut swatch =
            Self { material, resolution, window: window(&primitive.uv_sets[uv_set], resolution) };
        let most_pieces = primitive.indices.len() / 3 + MAX_CUTS;
        if !swatch.is_cheap(page_side)
            && periodic
            && let Some(cut) = cut::at_texture_edges(primitive, uv_set, first.wrap, most_pieces)
        {
            swatch.window = window(&cut.uv_sets[uv_set], resolution);
            *primitive = cut;
        } else if !swatch.is_cheap(page_side) && swatch.cell_size().max_element() > page_side {
            return Err("its textures repeat too often to be laid out or cut apart");
        }
        if limits::IMAGE_SIDE.check(swatch.cell_size().max_element()).is_err() {
            return Err("with padding its textures are larger than an image may be");
        }
        Ok(swatch)
    }

    /// The index in `swatches` of one that covers this, after widening or adding one.
    pub fn join(self, swatches: &mut Vec<Self>, page_side: u32) -> usize {
        for (index, other) in swatches.iter_mut().enumerate().filter(|(_, it)| it.material == self.material) {
            let window = [self.window[0].min(other.window[0]), self.window[1].max(other.window[1])];
            let both = Self { window, ..self.clone() };
            if window == other.window || both.is_cheap(page_side) {
                *other = both;
                return index;
            }
        }
        swatches.push(self);
        swatches.len() - 1
    }

    pub fn cell_size(&self) -> UVec2 {
        (self.window[1] - self.window[0] + 2.0 * PADDING as f32).as_uvec2()
    }

    /// Where a point of the plane lies in the cell.
    pub fn texel_of(&self, point: Vec2) -> Vec2 {
        point * self.resolution - self.window[0] + PADDING as f32
    }

    pub fn point_of(&self, texel: Vec2) -> Vec2 {
        (texel - PADDING as f32 + self.window[0]) / self.resolution
    }

    fn is_cheap(&self, page_side: u32) -> bool {
        // Room for one copy even of an image that is larger than a page.
        let room = (self.resolution + 4.0 * PADDING as f32).max(Vec2::splat(page_side as f32));
        let texels = (self.window[1] - self.window[0]).element_product();
        self.cell_size().as_vec2().cmple(room).all()
            && texels <= CHEAP_TEXELS.max(4.0 * self.resolution.element_product())
    }
}

fn window(points: &[Vec2], resolution: Vec2) -> [Vec2; 2] {
    let (first, grid) = (points.first().copied().unwrap_or_default(), PADDING as f32);
    let (low, high) = points.iter().fold((first, first), |(low, high), &it| (low.min(it), high.max(it)));
    [(low * resolution / grid).floor() * grid, (high * resolution / grid).ceil() * grid]
}
