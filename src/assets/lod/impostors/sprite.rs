//! One piece of an impostor, drawn from one direction.

use std::ops::{Add, Mul};

use bytemuck::{Pod, Zeroable};
use glam::{Mat2, Mat3, UVec2, Vec2, Vec3, Vec3Swizzles, Vec4, Vec4Swizzles};

use super::Triangle;
use crate::assets::lod::paint::{color_at, map_at};
use crate::assets::{CharacterAsset, Vertex};
use crate::model::{AlphaMode, MapKind};

/// A piece keeps the surface on which its entry has this share of the leading weight. So pieces overlap a little,
/// and no crack opens where a joint bends.
const MIN_WEIGHT_SHARE: f32 = 0.8;
/// A piece that is far larger than its character's rest pose gets coarser texels.
const MAX_SIDE: f32 = 128.0;

/// A card that faces the viewer, with texels on it that rise from it. Vectors are in sprite space.
#[derive(Debug, Default)]
pub struct Sprite {
    /// The direction that it was drawn from.
    pub to_viewer: Vec3,
    pub center: Vec3,
    /// From one edge of the card to the other, along its rows and along its columns.
    pub axes: [Vec3; 2],
    /// From the centre to the farthest corner of a covered texel, as it is seen.
    pub radius: f32,
    /// The length of one step of [`SpriteTexel::height`].
    pub height_step: f32,
    /// The means over its texels.
    pub metallic_roughness: Vec2,
    pub size: UVec2,
    pub texels: Vec<SpriteTexel>,
}

/// Where the piece is not, only the height is set.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct SpriteTexel {
    pub normal: [i8; 3],
    /// Of the surface above the card, towards the viewer.
    pub height: i8,
    /// The square root of the linear colour.
    pub color: [u8; 3],
    /// The low four bits are the tint's index plus one, or 0 for no tint. The high four are the share of the
    /// colour that needs no light, in fifteenths.
    pub tint_and_glow: u8,
}

/// The nearest surface at a texel's centre.
#[derive(Clone, Copy)]
struct Hit<'a> {
    triangle: &'a Triangle,
    barycentric: Vec3,
    /// Towards the viewer.
    depth: f32,
    is_back: bool,
    /// How far the first UV set moves across a pixel.
    footprint: f32,
}

impl Sprite {
    /// `texel` is the largest side of a texel, and `pixel` the side of the square that textures are filtered over.
    pub(super) fn draw(
        asset: &CharacterAsset,
        triangles: &[Triangle],
        to_viewer: Vec3,
        texel: f32,
        pixel: f32,
    ) -> Self {
        // No direction of the octahedral map is vertical.
        let right = Vec3::Y.cross(to_viewer).normalize();
        let sprite_from_view = Mat3::from_cols(right, to_viewer.cross(right), to_viewer);
        let view_from_sprite = sprite_from_view.transpose();
        let projected: Vec<[Vec3; 3]> =
            triangles.iter().map(|triangle| triangle.positions.map(|at| view_from_sprite * at)).collect();
        let corners = projected.as_flattened().iter().map(|corner| corner.xy());
        let low = corners.clone().fold(Vec2::INFINITY, Vec2::min);
        let extent = corners.fold(Vec2::NEG_INFINITY, Vec2::max) - low;
        // The grid fits the piece exactly, so that a piece thinner than a texel keeps its width.
        let size = (extent / texel).ceil().clamp(Vec2::ONE, Vec2::splat(MAX_SIDE)).as_uvec2();
        let step = extent / size.as_vec2();

        let mut hits: Vec<Option<Hit>> = vec![None; size.element_product() as usize];
        for (triangle, corners) in triangles.iter().zip(&projected) {
            let in_texels = corners.map(|corner| ((corner.xy() - low) / step).extend(corner.z));
            rasterise(asset, triangle, in_texels, size, pixel / step, &mut hits);
        }

        // From the centre of the card, across it and towards the viewer.
        let places = hits.iter().zip(0..).filter_map(|(hit, index)| {
            let center = UVec2::new(index % size.x, index / size.x).as_vec2() + 0.5;
            Some((center * step - extent / 2.0).extend(hit.as_ref()?.depth))
        });
        let places: Vec<Vec3> = places.collect();
        if places.is_empty() {
            return Self::default();
        }
        let depth = places.iter().map(|place| place.z).sum::<f32>() / places.len() as f32;
        let height = |place: &Vec3| place.z - depth;
        let height_step = places.iter().map(|place| height(place).abs()).fold(texel, f32::max) / 127.0;

        let mut heights = places.iter().map(|place| (height(place) / height_step).round() as i8);
        let texels = hits.iter().map(|hit| {
            hit.map_or_else(SpriteTexel::default, |hit| hit.texel(asset, heights.next().unwrap_or_default()))
        });
        let mut texels: Vec<SpriteTexel> = texels.collect();
        spread_heights(&mut texels, size);
        Self {
            to_viewer,
            center: sprite_from_view * (low + extent / 2.0).extend(depth),
            axes: [sprite_from_view.x_axis * extent.x, sprite_from_view.y_axis * extent.y],
            radius: places.iter().map(|place| (place.xy().abs() + step / 2.0).length()).fold(0.0, f32::max),
            height_step,
            metallic_roughness: hits.iter().flatten().map(|hit| hit.metallic_roughness(asset)).sum::<Vec2>()
                / places.len() as f32,
            size,
            texels,
        }
    }
}

/// Enters `triangle` in the `hits` of a grid of `size`. Its `corners` are in texels, with a depth.
fn rasterise<'a>(
    asset: &CharacterAsset,
    triangle: &'a Triangle,
    corners: [Vec3; 3],
    size: UVec2,
    texels_per_pixel: Vec2,
    hits: &mut [Option<Hit<'a>>],
) {
    let [a, b, c] = corners.map(Vec3::xy);
    let double_area = (b - a).perp_dot(c - a);
    let material = &asset.materials[usize::from(triangle.vertices[0].material)];
    if !(double_area > 0.0 || (double_area < 0.0 && material.double_sided)) {
        return;
    }
    let footprint = || {
        let [uv_a, uv_b, uv_c] = triangle.vertices.map(|vertex| Vec4::from(vertex.uvs).xy());
        let gradients = Mat2::from_cols(uv_b - uv_a, uv_c - uv_a) * Mat2::from_cols(b - a, c - a).inverse();
        let lengths = Vec2::new(gradients.x_axis.length(), gradients.y_axis.length());
        (lengths * texels_per_pixel).max_element()
    };
    let first = (a.min(b).min(c) - 0.5).ceil().as_uvec2();
    let end = (a.max(b).max(c) + 0.5).as_uvec2().min(size);
    for y in first.y..end.y {
        for x in first.x..end.x {
            let [a, b, c] = [a, b, c].map(|corner| corner - UVec2::new(x, y).as_vec2() - 0.5);
            let barycentric = Vec3::new(b.perp_dot(c), c.perp_dot(a), a.perp_dot(b)) / double_area;
            let depth = interpolate(corners, barycentric).z;
            let weights = interpolate(triangle.weights, barycentric);
            let nearest = &mut hits[(y * size.x + x) as usize];
            if barycentric.min_element() < 0.0
                || weights.x < MIN_WEIGHT_SHARE * weights.max_element()
                || nearest.is_some_and(|nearest| nearest.depth >= depth)
            {
                continue;
            }
            let hit =
                Hit { triangle, barycentric, depth, is_back: double_area < 0.0, footprint: footprint() };
            // The top mip keeps the coverage of fine strands. A blended surface is dithered.
            let is_solid = match material.alpha {
                AlphaMode::Opaque => true,
                AlphaMode::Mask { cutoff } => Hit { footprint: 0.0, ..hit }.base_color(asset).w >= cutoff,
                AlphaMode::Blend => {
                    hit.base_color(asset).w > [0.125, 0.625, 0.875, 0.375][(y % 2 * 2 + x % 2) as usize]
                }
            };
            if is_solid {
                *nearest = Some(hit);
            }
        }
    }
}

/// Gives the empty texels around the piece the mean height of their covered neighbours, so that parallax can
/// move its outline outward too.
fn spread_heights(texels: &mut [SpriteTexel], size: UVec2) {
    const REACH: u32 = 2;
    let is_covered = |texel: &SpriteTexel| texel.normal != [0; 3];
    for index in 0..size.element_product() {
        if is_covered(&texels[index as usize]) {
            continue;
        }
        let around = |at: u32, end: u32| at.saturating_sub(REACH)..end.min(at + REACH + 1);
        let neighbours = around(index / size.x, size.y)
            .flat_map(|y| around(index % size.x, size.x).map(move |x| y * size.x + x));
        let covered = neighbours.map(|index| &texels[index as usize]).filter(|texel| is_covered(texel));
        let (sum, count) =
            covered.fold((0, 0), |(sum, count), texel| (sum + i32::from(texel.height), count + 1));
        texels[index as usize].height = (sum / count.max(1)) as i8;
    }
}

impl Hit<'_> {
    fn uvs(&self) -> Vec4 {
        interpolate(self.triangle.vertices.map(|vertex| Vec4::from(vertex.uvs)), self.barycentric)
    }

    fn base_color(&self, asset: &CharacterAsset) -> Vec4 {
        let mut vertex = self.triangle.vertices[0];
        vertex.set_color(interpolate(self.triangle.vertices.map(|it| it.linear_color()), self.barycentric));
        color_at(&asset.textures, &vertex, self.uvs(), self.footprint)
    }

    fn map(&self, asset: &CharacterAsset, kind: MapKind) -> Vec4 {
        map_at(&asset.textures, self.triangle.vertices[0].material.into(), kind, self.uvs(), self.footprint)
    }

    fn metallic_roughness(&self, asset: &CharacterAsset) -> Vec2 {
        let material = &asset.materials[usize::from(self.triangle.vertices[0].material)];
        Vec2::new(material.metallic, material.roughness) * self.map(asset, MapKind::MetalRough).zy()
    }

    fn texel(&self, asset: &CharacterAsset, height: i8) -> SpriteTexel {
        let vertex = &self.triangle.vertices[0];
        let material = usize::from(vertex.material);
        let mut color = self.base_color(asset).truncate();
        let mut glow = 1.0;
        if vertex.flags & Vertex::UNLIT == 0 {
            let map = self.map(asset, MapKind::Emissive);
            let emission = asset.materials[material].emissive * map.truncate();
            color += emission;
            glow = emission.element_sum() / color.element_sum().max(f32::MIN_POSITIVE);
        }
        let normal = interpolate(self.triangle.normals, self.barycentric).normalize_or(Vec3::Y);
        SpriteTexel {
            normal: (normal * if self.is_back { -127.0 } else { 127.0 })
                .round()
                .to_array()
                .map(|it| it as i8),
            height,
            color: (color.map(f32::sqrt) * 255.0).round().to_array().map(|it| it as u8),
            tint_and_glow: vertex.tint().map_or(0, |tint| tint as u8 + 1)
                | ((glow * 15.0).round() as u8) << 4,
        }
    }
}

fn interpolate<T: Mul<f32, Output = T> + Add<Output = T>>([a, b, c]: [T; 3], barycentric: Vec3) -> T {
    a * barycentric.x + b * barycentric.y + c * barycentric.z
}
