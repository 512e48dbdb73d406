//! Cuts a level into chunks that are culled one by one, and bakes them for the crowd pass to draw.
//!
//! To that pass, a level is one character that never moves, and its chunks are the parts of its wardrobe.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use glam::Vec3;

use super::{Flattened, box_around};
use crate::assets::{BakeInput, CharacterAsset, PartPlan, Wardrobe, WardrobeOption, WardrobeSlot, bake};
use crate::error::Error;
use crate::model::{Mesh, Model, Node, Primitive};

/// Chunks are halved down to this many triangles, unless that would make more than [`MAX_CHUNKS`].
const CHUNK_TRIANGLES: usize = 1024;
const MAX_CHUNKS: usize = 256;

#[derive(Debug)]
pub struct Scenery {
    /// Each part is a chunk.
    pub asset: Arc<CharacterAsset>,
    /// Where the asset's origin is. It lies within the level, which keeps precision far from the world's origin.
    pub origin: Vec3,
    /// The box around each chunk.
    pub chunks: Vec<[Vec3; 2]>,
    pub bounds: [Vec3; 2],
}

#[derive(Clone, Copy)]
struct Triangle {
    surface: u32,
    first_index: u32,
    center: Vec3,
}

impl Scenery {
    /// Also gives baking's warnings.
    pub fn bake(name: &str, level: Flattened, atlas: bool) -> Result<Option<(Self, Vec<String>)>, Error> {
        let Flattened { surfaces, materials, images, .. } = level;
        let triangles = surfaces.iter().zip(0..).flat_map(|(primitive, surface)| {
            primitive.indices.as_chunks::<3>().0.iter().zip((0..).step_by(3)).map(
                move |(corners, first_index)| {
                    let center = corners.iter().map(|&it| primitive.positions[it as usize] / 3.0).sum();
                    Triangle { surface, first_index, center }
                },
            )
        });
        let mut triangles: Vec<Triangle> = triangles.collect();
        let positions = surfaces.iter().flat_map(|surface| surface.positions.iter().copied());
        let Some(bounds) = box_around(positions).filter(|_| !triangles.is_empty()) else { return Ok(None) };
        let origin = bounds[0].midpoint(bounds[1]).round();

        let max_len = CHUNK_TRIANGLES.max(triangles.len().div_ceil(MAX_CHUNKS));
        let meshes: Vec<Mesh> =
            halve(&mut triangles, max_len).into_iter().map(|it| gather(&surfaces, it, origin)).collect();
        drop(surfaces);
        let chunks = meshes.iter().map(|mesh| {
            let positions = mesh.primitives.iter().flat_map(|primitive| &primitive.positions);
            box_around(positions.map(|position| position + origin)).expect("a chunk has a triangle")
        });
        let chunks: Vec<_> = chunks.collect();
        let of_chunks =
            (0..chunks.len()).map(|chunk| Node { parent: Some(0), mesh: Some(chunk), ..Node::default() });
        let nodes = [Node::default()].into_iter().chain(of_chunks).collect();
        let options = (1..=chunks.len()).map(|node| {
            let part = PartPlan { nodes: vec![node], lods: Vec::new() };
            WardrobeOption { name: node.to_string(), weight: 1.0, hides: 0, part }
        });
        let input = BakeInput {
            wardrobe: Wardrobe {
                slots: vec![WardrobeSlot { name: "chunks".into(), options: options.collect() }],
                ..Wardrobe::default()
            },
            atlas,
            simplify: false,
            ..BakeInput::new(name, Model { nodes, meshes, materials, images, ..Model::default() })
        };
        let (asset, model) = bake(input, &mut Default::default())?;
        Ok(Some((Self { asset: Arc::new(asset), origin, chunks, bounds }, model.repairs)))
    }
}

/// Halves `triangles` along their longest side until no part has more than `max_len`.
fn halve(triangles: &mut [Triangle], max_len: usize) -> Vec<&mut [Triangle]> {
    if triangles.len() <= max_len {
        return vec![triangles];
    }
    let [min, max] = box_around(triangles.iter().map(|triangle| triangle.center)).unwrap_or_default();
    let (axis, middle) = ((max - min).max_position(), triangles.len() / 2);
    triangles.select_nth_unstable_by(middle, |a, b| a.center[axis].total_cmp(&b.center[axis]));
    let (first, second) = triangles.split_at_mut(middle);
    [first, second].into_iter().flat_map(|half| halve(half, max_len)).collect()
}

/// One primitive for each material.
fn gather(surfaces: &[Primitive], triangles: &mut [Triangle], origin: Vec3) -> Mesh {
    triangles.sort_unstable_by_key(|triangle| (triangle.surface, triangle.first_index));
    let mut primitives: BTreeMap<Option<usize>, Primitive> = BTreeMap::new();
    for of_surface in triangles.chunk_by(|a, b| a.surface == b.surface) {
        let source = &surfaces[of_surface[0].surface as usize];
        let out = primitives.entry(source.material).or_default();
        out.material = source.material;
        let mut copies = HashMap::new();
        for &vertex in of_surface.iter().flat_map(|it| &source.indices[it.first_index as usize..][..3]) {
            let copy = *copies.entry(vertex).or_insert_with(|| {
                let vertex = vertex as usize;
                out.positions.push(source.positions[vertex] - origin);
                out.normals.push(source.normals[vertex]);
                out.colors.push(source.colors.get(vertex).copied().unwrap_or(glam::Vec4::ONE));
                for (uvs, own) in out.uv_sets.iter_mut().zip(&source.uv_sets) {
                    uvs.push(own.get(vertex).copied().unwrap_or_default());
                }
                out.positions.len() as u32 - 1
            });
            out.indices.push(copy);
        }
    }
    Mesh { primitives: primitives.into_values().collect(), ..Mesh::default() }
}
