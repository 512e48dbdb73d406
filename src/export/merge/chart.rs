//! Atlas charts: the region of a material's textures that a mesh uses, with repeats unrolled so that it needs
//! no wrapping.

use glam::{Affine2, UVec2, Vec2};

use super::cut;
use crate::limits;
use crate::model::{Image, Map, Material, Primitive};

/// The border around a chart, in texels. A chart's sides are also multiples of this, so that four mips do not
/// bleed.
pub const PADDING: u32 = 16;
/// Unrolling a repeating image costs less than cutting triangles, up to this many texels or four copies of
/// the image.
const MAX_UNROLLED_TEXELS: f32 = 512.0 * 512.0;
/// Cutting may add at most this many polygons to a primitive.
const MAX_CUTS: usize = 100_000;
/// A nearest-filtered image on a linearly filtered page is enlarged towards this side, so that its texels
/// stay sharp.
const UPSCALED_SIDE: f32 = 512.0;

/// A rectangle in texture space, where the image of the material's first map spans 0 to 1 and wraps beyond.
#[derive(Clone, Debug)]
pub struct Chart {
    /// The material, with each map's `image_from_uv` starting from texture space, and without the factors
    /// that go into vertex colours.
    pub material: Material,
    /// Texels per unit of texture space, enough for the map with the highest resolution.
    resolution: Vec2,
    /// The minimum and maximum corners in texels, on multiples of [`PADDING`].
    bounds: [Vec2; 2],
}

impl Chart {
    /// Converts `uv_set`, which all maps of `material` use, to texture space. Cuts the triangles if their UVs
    /// span too many repeats. `nearest` is true if the page will have nearest filtering.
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
            return Ok(Self { material, resolution: Vec2::ONE, bounds: [Vec2::ZERO; 2] });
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
                size *= (UPSCALED_SIDE / size.max_element()).floor().clamp(1.0, 16.0);
            }
            let axes = map.image_from_uv.matrix2;
            resolution = resolution
                .max(Vec2::new((axes.x_axis * size).length(), (axes.y_axis * size).length()).round());
        }
        let periodic =
            maps.iter().all(|map| (map.image_from_uv, map.wrap) == (Affine2::IDENTITY, first.wrap));

        primitive.uv_sets[uv_set].iter_mut().for_each(|uv| *uv = first.image_from_uv.transform_point2(*uv));
        let mut chart = Self { material, resolution, bounds: bounds(&primitive.uv_sets[uv_set], resolution) };
        let max_polygons = primitive.indices.len() / 3 + MAX_CUTS;
        if !chart.can_unroll(page_side)
            && periodic
            && let Some(cut) = cut::at_texture_edges(primitive, uv_set, first.wrap, max_polygons)
        {
            chart.bounds = bounds(&cut.uv_sets[uv_set], resolution);
            *primitive = cut;
        } else if !chart.can_unroll(page_side) && chart.cell_size().max_element() > page_side {
            return Err("its textures repeat too often to be laid out or cut apart");
        }
        if limits::IMAGE_SIDE.check(chart.cell_size().max_element()).is_err() {
            return Err("with padding its textures are larger than an image may be");
        }
        Ok(chart)
    }

    /// Widens one of `charts` to cover this chart, or else appends this chart. Returns the index of that
    /// entry.
    pub fn insert_into(self, charts: &mut Vec<Self>, page_side: u32) -> usize {
        for (index, other) in charts.iter_mut().enumerate().filter(|(_, it)| it.material == self.material) {
            let bounds = [self.bounds[0].min(other.bounds[0]), self.bounds[1].max(other.bounds[1])];
            let both = Self { bounds, ..self.clone() };
            if bounds == other.bounds || both.can_unroll(page_side) {
                *other = both;
                return index;
            }
        }
        charts.push(self);
        charts.len() - 1
    }

    pub fn cell_size(&self) -> UVec2 {
        (self.bounds[1] - self.bounds[0] + 2.0 * PADDING as f32).as_uvec2()
    }

    /// Converts a point in texture space to texels from the corner of the padded cell.
    pub fn texel_of(&self, point: Vec2) -> Vec2 {
        point * self.resolution - self.bounds[0] + PADDING as f32
    }

    pub fn point_of(&self, texel: Vec2) -> Vec2 {
        (texel - PADDING as f32 + self.bounds[0]) / self.resolution
    }

    fn can_unroll(&self, page_side: u32) -> bool {
        // There is always room for one copy, even of an image that is larger than a page.
        let room = (self.resolution + 4.0 * PADDING as f32).max(Vec2::splat(page_side as f32));
        let texels = (self.bounds[1] - self.bounds[0]).element_product();
        self.cell_size().as_vec2().cmple(room).all()
            && texels <= MAX_UNROLLED_TEXELS.max(4.0 * self.resolution.element_product())
    }
}

fn bounds(points: &[Vec2], resolution: Vec2) -> [Vec2; 2] {
    let first = points.first().copied().unwrap_or_default();
    let grid = PADDING as f32;
    let (low, high) = points.iter().fold((first, first), |(low, high), &it| (low.min(it), high.max(it)));
    [(low * resolution / grid).floor() * grid, (high * resolution / grid).ceil() * grid]
}
