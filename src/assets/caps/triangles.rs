//! Simplifies all meshes to one error: the smallest at which the heaviest outfit has few enough triangles.
//!
//! Vertices are only removed, never moved, so their weights, UVs and morph deltas stay valid.

use glam::Vec3;
use meshopt::{SimplifyOptions, SimplifyVertex, VertexDataAdapter};
use rayon::prelude::*;

use crate::assets::lod::finite;
use crate::assets::{BakeInput, Wardrobe, rest_box};
use crate::error::{Error, ErrorKind};
use crate::model::{Model, Pose, Primitive};

/// The errors between which the search bisects, as fractions of the character's size.
const MIN_ERROR: f32 = 1e-6;
const MAX_ERROR: f32 = 4.0;
/// They leave the error within 1% of the smallest.
const BISECTIONS: usize = 11;
/// Past this fraction of the character's size, the shape matters more than the seams between UV islands.
const MAX_SEAM_ERROR: f32 = 1.0 / 32.0;
const SAMPLE_POSES: usize = 3;
/// What the simplifier preserves besides position, each as three numbers, with its weight: the vertex's displacement
/// in each sample pose and by all morphs, its colour, its normal and its UV.
const WEIGHTS: [f32; SAMPLE_POSES + 4] = [2.0, 2.0, 2.0, 2.0, 0.3, 0.25, 0.08];
const UV: usize = WEIGHTS.len() - 1;

type Attributes = [Vec3; WEIGHTS.len()];

/// One primitive, as the simplifier sees it.
struct Surface {
    node: usize,
    primitive: usize,
    /// At rest, as fractions of the character's size.
    positions: Vec<Vec3>,
    attributes: Vec<Attributes>,
    seams: Vec<SimplifyVertex>,
    /// Equal vertices share the first one's index.
    indices: Vec<u32>,
}

pub fn cap(input: &mut BakeInput, max: usize) -> Result<(), Error> {
    let BakeInput { model, wardrobe, .. } = input;
    let mut of_nodes = vec![0; model.nodes.len()];
    for (node, _, mesh) in model.mesh_nodes() {
        of_nodes[node] = mesh.primitives.iter().map(|primitive| primitive.indices.len() / 3).sum();
    }
    if heaviest_outfit(wardrobe, &of_nodes) <= max {
        return Ok(());
    }

    let surfaces = surfaces(model);
    let mut errors = MIN_ERROR..MAX_ERROR;
    let mut best = None;
    for _ in 0..BISECTIONS {
        let error = (errors.start * errors.end).sqrt();
        let simplified: Vec<Vec<u32>> = surfaces.par_iter().map(|surface| surface.simplify(error)).collect();
        of_nodes.fill(0);
        for (surface, indices) in surfaces.iter().zip(&simplified) {
            of_nodes[surface.node] += indices.len() / 3;
        }
        match heaviest_outfit(wardrobe, &of_nodes) {
            triangles if triangles > max => errors.start = error,
            triangles => {
                errors.end = error;
                best = (triangles > 0).then_some(simplified).or(best);
            }
        }
    }
    let cause = || format!("nothing is left of the character at {max} triangles; allow more");
    let simplified = best.ok_or_else(|| Error::new(ErrorKind::InvalidScene, cause()))?;

    for (surface, indices) in surfaces.iter().zip(simplified) {
        let mesh = model.nodes[surface.node].mesh.expect("a surface is of a mesh node");
        keep_triangles(&mut model.meshes[mesh].primitives[surface.primitive], indices);
    }
    for mesh in &mut model.meshes {
        mesh.primitives.retain(|primitive| !primitive.indices.is_empty());
    }
    Ok(())
}

fn heaviest_outfit(wardrobe: &Wardrobe, triangles_of_nodes: &[usize]) -> usize {
    let of_part = |nodes: &[usize]| nodes.iter().map(|&node| triangles_of_nodes[node]).sum::<usize>();
    let slots = wardrobe.slots.iter();
    slots.filter_map(|slot| slot.options.iter().map(|option| of_part(&option.part.nodes)).max()).sum()
}

fn surfaces(model: &Model) -> Vec<Surface> {
    let size = rest_box(model).map(|[min, max]| min.distance(max)).filter(|&size| size > 0.0).unwrap_or(1.0);
    let samples: [_; SAMPLE_POSES] = std::array::from_fn(|sample| {
        let clip = sample * model.clips.len() / SAMPLE_POSES;
        let phase = (sample as f32 + 0.4) / SAMPLE_POSES as f32;
        Pose::at(model, model.clips.get(clip).map(|found| (clip, found.duration * phase))).deform(model)
    });
    let at_rest = Pose::rest(model).deform(model).into_par_iter().enumerate();
    let surfaces = at_rest.map(|(index, posed)| {
        let mesh = model.nodes[posed.node].mesh.expect("only mesh nodes are posed");
        let primitive = &model.meshes[mesh].primitives[posed.primitive];
        // A mesh that clips show and hide may be scaled to a point at rest.
        let is_point = posed.positions.windows(2).all(|pair| pair[0].distance(pair[1]) <= size * MIN_ERROR);
        let positions = if is_point { &primitive.positions } else { &posed.positions };
        let mut attributes =
            still_attributes(primitive, extent(positions) / extent(&primitive.positions) / size);
        for (sample, primitives) in samples.iter().enumerate().filter(|_| !is_point) {
            for ((own, moved), rest) in attributes.iter_mut().zip(&primitives[index].positions).zip(positions)
            {
                own[sample] = finite((moved - rest) / size);
            }
        }
        let positions = Vec::from_iter(positions.iter().map(|&position| finite(position / size)));
        Surface {
            node: posed.node,
            primitive: posed.primitive,
            seams: seams(&positions, &attributes),
            indices: weld(&positions, &attributes, &primitive.indices),
            positions,
            attributes,
        }
    });
    surfaces.collect()
}

/// All attributes but the displacements in the sample poses. `scale` turns the mesh's lengths into fractions of
/// the character's size.
fn still_attributes(primitive: &Primitive, scale: f32) -> Vec<Attributes> {
    let attributes = (0..primitive.positions.len()).map(|vertex| {
        let mut attributes = Attributes::default();
        let [.., color, normal, uv] = &mut attributes;
        *color = finite(primitive.colors.get(vertex).copied().unwrap_or_default().truncate());
        *normal = primitive.normals.get(vertex).copied().unwrap_or_default();
        *uv = finite(primitive.uv_sets[0].get(vertex).copied().unwrap_or_default().extend(0.0));
        attributes
    });
    let mut attributes = Vec::from_iter(attributes);
    for delta in primitive.targets.iter().flatten() {
        attributes[delta.vertex as usize][SAMPLE_POSES] += finite(delta.position * scale);
    }
    attributes
}

fn seams(positions: &[Vec3], attributes: &[Attributes]) -> Vec<SimplifyVertex> {
    let twins = meshopt::generate_position_remap(&adapter(positions));
    let is_seam = twins.iter().zip(attributes).map(|(&twin, own)| own[UV] != attributes[twin as usize][UV]);
    is_seam.map(|is_seam| if is_seam { SimplifyVertex::Protect } else { SimplifyVertex::None }).collect()
}

/// Files often repeat a vertex for each of its triangles, and the simplifier would take those for seams.
fn weld(positions: &[Vec3], attributes: &[Attributes], indices: &[u32]) -> Vec<u32> {
    let mut first_indices = std::collections::HashMap::new();
    let welded = indices.iter().map(|&index| {
        let position: [u32; 3] = bytemuck::cast(positions[index as usize]);
        let others: &[u32] = bytemuck::cast_slice(&attributes[index as usize]);
        *first_indices.entry((position, others)).or_insert(index)
    });
    welded.collect()
}

impl Surface {
    fn simplify(&self, error: f32) -> Vec<u32> {
        if self.indices.is_empty() {
            return Vec::new();
        }
        let unlocked = vec![SimplifyVertex::None; self.positions.len()];
        meshopt::simplify_with_attributes_and_locks(
            &self.indices,
            &adapter(&self.positions),
            bytemuck::cast_slice(&self.attributes),
            WEIGHTS.map(|weight| [weight; 3]).as_flattened(),
            size_of::<Attributes>(),
            if error <= MAX_SEAM_ERROR { &self.seams } else { &unlocked },
            0,
            error,
            SimplifyOptions::ErrorAbsolute | SimplifyOptions::Permissive | SimplifyOptions::Prune,
            None,
        )
    }
}

/// Also drops the vertices that `indices` do not use. The others keep their order.
fn keep_triangles(primitive: &mut Primitive, indices: Vec<u32>) {
    let mut used = indices.clone();
    used.sort_unstable();
    used.dedup();
    let new_index = |vertex: u32| used.binary_search(&vertex).ok().map(|index| index as u32);
    fn pick<T: Copy>(values: &mut Vec<T>, used: &[u32]) {
        *values = used.iter().filter_map(|&vertex| values.get(vertex as usize).copied()).collect();
    }
    pick(&mut primitive.positions, &used);
    pick(&mut primitive.normals, &used);
    pick(&mut primitive.tangents, &used);
    pick(&mut primitive.colors, &used);
    pick(&mut primitive.influences, &used);
    pick(&mut primitive.source_vertices, &used);
    primitive.uv_sets.iter_mut().for_each(|uvs| pick(uvs, &used));
    for deltas in &mut primitive.targets {
        deltas.retain_mut(|delta| new_index(delta.vertex).map(|vertex| delta.vertex = vertex).is_some());
    }
    primitive.indices = indices.into_iter().filter_map(new_index).collect();
}

/// The diagonal of the box around `points`.
fn extent(points: &[Vec3]) -> f32 {
    let [min, max] =
        [Vec3::min, Vec3::max].map(|extreme| points.iter().copied().reduce(extreme).unwrap_or_default());
    min.distance(max)
}

fn adapter(positions: &[Vec3]) -> VertexDataAdapter<'_> {
    VertexDataAdapter::new(bytemuck::cast_slice(positions), size_of::<Vec3>(), 0).expect("whole positions")
}
