//! The memory that each step of baking takes at its peak, estimated before the step begins.

use super::{Geometry, Vertex};
use crate::animation::Rig;
use crate::limits::KEY_VALUES;
use crate::model::{Clip, Delta, MapKind, Model, Primitive};

/// The simplifier's points, attributes and quadrics, and the vertices of all coarser LODs.
const LOD_BYTES_PER_VERTEX: u64 = 750;
/// Its adjacency and its candidate collapses, and the indices of all LODs.
const LOD_BYTES_PER_INDEX: u64 = 40;
/// A triangle's corner while its normal or tangent is generated.
const SHADING_BYTES_PER_INDEX: usize = 48;

/// The packed vertices, indices and morph deltas at full detail. Each is held twice while its buffer grows.
pub fn of_meshes(model: &Model) -> u64 {
    let primitives = || model.mesh_nodes().flat_map(|(.., mesh)| &mesh.primitives);
    let packed = primitives().map(|primitive| {
        let deltas: usize = primitive.targets.iter().map(Vec::len).sum();
        primitive.positions.len() * size_of::<Vertex>()
            + size_of_val(&*primitive.indices)
            + deltas * size_of::<Delta>()
    });
    let lacks_shading = |primitive: &&Primitive| {
        let normal_map = primitive.material.and_then(|index| model.materials[index].map(MapKind::Normal));
        primitive.normals.is_empty() || (normal_map.is_some() && primitive.tangents.is_empty())
    };
    let most_corners = primitives().filter(lacks_shading).map(|primitive| primitive.indices.len()).max();
    (2 * packed.sum::<usize>() + most_corners.unwrap_or(0) * SHADING_BYTES_PER_INDEX) as u64
}

/// A row of the rig for each key of each clip's longest track. Curves may need more frames than that.
pub fn of_clips(model: &Model, rig: &Rig) -> u64 {
    let frames =
        |clip: &Clip| clip.tracks.iter().map(|track| track.times.len() as u64).max().unwrap_or(0) + 2;
    let bytes = model.clips.iter().map(frames).sum::<u64>() * size_of_val(&*rig.rest) as u64;
    // Packing stops at the limit, with an error of its own.
    2 * bytes.min(KEY_VALUES.max * size_of::<f32>() as u64)
}

/// For a `geometry` that has only its full detail so far.
pub fn of_lods(geometry: &Geometry) -> u64 {
    let indices: usize = geometry.surfaces.iter().map(|surface| surface.indices.len()).sum();
    geometry.vertices.len() as u64 * LOD_BYTES_PER_VERTEX + indices as u64 * LOD_BYTES_PER_INDEX
}

/// For simplifying a model's own meshes, as a cap on its triangles does.
pub fn of_capping(model: &Model) -> u64 {
    let bytes = |primitive: &Primitive| {
        primitive.positions.len() as u64 * LOD_BYTES_PER_VERTEX
            + primitive.indices.len() as u64 * LOD_BYTES_PER_INDEX
    };
    model.meshes.iter().flat_map(|mesh| &mesh.primitives).map(bytes).sum()
}
