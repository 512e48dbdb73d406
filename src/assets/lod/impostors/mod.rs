//! Jointed impostors: each part of a character is cut into pieces that follow one joint each, and each piece
//! is baked as a sprite from every direction.
//!
//! Pieces move with the palette and parts are chosen by the outfit. So, unlike an impostor of a whole character,
//! these show every pose and every outfit, and their memory does not grow with the clips.

mod sprite;

use std::collections::BTreeMap;

use glam::{Affine3A, Mat3, Vec2, Vec3};
use rayon::prelude::*;

pub use self::sprite::Sprite;
use super::ImpostorPlan;
use crate::assets::sharing::get_or_make;
use crate::assets::vertex::default_morphs;
use crate::assets::{CharacterAsset, Vertex};
use crate::model::transform_normal;

/// Directions lie on an octahedral map with this many along a side, which puts them about 17° apart.
pub const DIRECTIONS_PER_SIDE: u32 = 12;
/// A sprite's texel, as a share of the error of the first LOD that impostors stand in for.
const TEXEL_PER_ERROR: f32 = 0.55;
/// A texel is at most this share of the character's size. Coarser ones would square off its limbs, and so fatten them.
const MAX_TEXEL_PER_SIZE: f32 = 1.0 / 64.0;
/// Textures are filtered for a pixel of this many errors. That is what a mesh would show at twice the distance
/// at which impostors begin.
const PIXEL_PER_ERROR: f32 = 3.85;
/// Sprites are drawn from the coarsest LOD whose error is at most this many texels.
const MAX_SOURCE_ERROR_TEXELS: f32 = 0.25;

/// The surface of one part that follows one palette entry.
#[derive(Debug)]
pub struct Piece {
    pub palette_entry: u16,
    /// Sprite space has the axes and the scale of the reference pose, and the origin of the mesh.
    pub mesh_from_sprite: Mat3,
    /// Of a sphere that holds it, in the mesh's own space.
    pub center: Vec3,
    pub radius: f32,
    /// One for each direction, row by row.
    pub sprites: Vec<Sprite>,
}

/// A triangle of a piece.
struct Triangle {
    /// In sprite space.
    positions: [Vec3; 3],
    normals: [Vec3; 3],
    vertices: [Vertex; 3],
    /// At each corner, the weight of the piece's entry, then those of the entries that lead at the three corners.
    weights: [glam::Vec4; 3],
}

/// The pieces of each part of `asset`'s wardrobe. The first call bakes them, from textures that should be
/// painted by then.
pub fn pieces<'a>(asset: &CharacterAsset, plan: &'a ImpostorPlan) -> &'a [Vec<Piece>] {
    get_or_make(&plan.pieces, || bake(asset, plan)).as_slice()
}

/// [`ImpostorPlan::digest`] must cover all that this reads.
fn bake(asset: &CharacterAsset, plan: &ImpostorPlan) -> Vec<Vec<Piece>> {
    crate::profile::function!();
    let error = asset.lods[plan.lod].error;
    let texel = (error * TEXEL_PER_ERROR).min(asset.bounds.size() * MAX_TEXEL_PER_SIZE);
    let pixel = error * PIXEL_PER_ERROR;
    let source_lod =
        asset.lods.iter().rposition(|lod| lod.error <= texel * MAX_SOURCE_ERROR_TEXELS).unwrap_or(0);
    let parts = (0..asset.wardrobe.parts().count()).into_par_iter().map(|part| {
        let pieces = cut_into_pieces(asset, plan, source_lod, part).into_iter();
        let pieces = pieces.filter_map(|(palette_entry, triangles)| {
            let mesh_from_sprite = Mat3::from(plan.reference[usize::from(palette_entry)].matrix3).inverse();
            // A joint that is scaled to nothing in every clip shows nothing.
            mesh_from_sprite.is_finite().then(|| {
                let directions = (0..DIRECTIONS_PER_SIDE.pow(2)).into_par_iter().map(direction);
                let sprites =
                    directions.map(|to_viewer| Sprite::draw(asset, &triangles, to_viewer, texel, pixel));
                let corners = || triangles.iter().flat_map(|it| it.positions).map(|at| mesh_from_sprite * at);
                let center = (corners().fold(Vec3::INFINITY, Vec3::min)
                    + corners().fold(Vec3::NEG_INFINITY, Vec3::max))
                    / 2.0;
                let radius = corners().map(|corner| corner.distance(center)).fold(0.0, f32::max);
                Piece { palette_entry, mesh_from_sprite, center, radius, sprites: sprites.collect() }
            })
        });
        pieces.collect()
    });
    parts.collect()
}

/// The centre of a cell of the octahedral map. `direction_index` in `shaders/impostors/rasterise.wgsl` is its inverse.
fn direction(index: u32) -> Vec3 {
    let cell = Vec2::new((index % DIRECTIONS_PER_SIDE) as f32, (index / DIRECTIONS_PER_SIDE) as f32);
    let on_map = (cell + 0.5) / DIRECTIONS_PER_SIDE as f32 * 2.0 - 1.0;
    let y = 1.0 - on_map.abs().element_sum();
    let level = on_map + on_map.signum() * y.min(0.0);
    Vec3::new(level.x, y, level.y).normalize()
}

/// A triangle goes into the piece of each entry that leads at one of its corners.
fn cut_into_pieces(
    asset: &CharacterAsset,
    plan: &ImpostorPlan,
    lod: usize,
    part: usize,
) -> BTreeMap<u16, Vec<Triangle>> {
    let geometry = &asset.geometry;
    let (all_active, default_weights) = default_morphs(&asset.rig);
    let weight = |vertex: &Vertex, entry: u16| -> f32 {
        let of_entry = vertex.influences().filter(|&(index, _)| plan.kept_entries[index] == entry);
        of_entry.map(|(_, weight)| weight).sum()
    };

    let mut pieces: BTreeMap<u16, Vec<Triangle>> = BTreeMap::new();
    let indices = asset.submeshes(lod, part).iter().flat_map(|submesh| {
        geometry.indices[submesh.indices.start as usize..submesh.indices.end as usize].as_chunks::<3>().0
    });
    for corners in indices {
        let vertices = corners.map(|index| geometry.vertices[index as usize]);
        let posed = vertices.map(|vertex| {
            let model_from_mesh: Affine3A = vertex.model_from_mesh(|entry| plan.reference[entry]);
            let [position, normal] = vertex.morph(&geometry.deltas, &all_active, default_weights);
            [model_from_mesh.transform_point3(position), transform_normal(model_from_mesh.matrix3, normal)]
        });
        let leaders = vertices.map(|vertex| {
            let entries = vertex.influences().map(|(index, _)| plan.kept_entries[index]);
            entries
                .max_by(|&a, &b| weight(&vertex, a).total_cmp(&weight(&vertex, b)))
                .expect("weights sum to 1")
        });
        let is_finite = posed.as_flattened().iter().all(|vector| vector.is_finite());
        for (corner, &entry) in leaders.iter().enumerate() {
            if !is_finite || leaders[..corner].contains(&entry) {
                continue;
            }
            let origin = Vec3::from(plan.reference[usize::from(entry)].translation);
            let entries = [entry, leaders[0], leaders[1], leaders[2]];
            pieces.entry(entry).or_default().push(Triangle {
                positions: posed.map(|[position, _]| position - origin),
                normals: posed.map(|[_, normal]| normal),
                vertices,
                weights: vertices.map(|vertex| entries.map(|entry| weight(&vertex, entry)).into()),
            });
        }
    }
    pieces
}
