//! Simplifies one part's meshes step by step with `meshopt`.
//!
//! The simplifier sees the reference pose. Each vertex's displacement in a few other poses is passed as
//! attributes, so that the simplifier keeps the edges where the mesh bends.

use std::collections::{BTreeMap, HashMap};

use glam::{Affine3A, Vec3, Vec4};
use meshopt::{SimplifyOptions, SimplifyVertex, VertexDataAdapter};

use super::paint::{self, Layers, Swatch};
use super::solids;
use crate::assets::atlas::Textures;
use crate::assets::shared::SAMPLE_POSES;
use crate::assets::skeleton::Skeleton;
use crate::assets::vertex::{Point, default_morphs};
use crate::assets::{Alpha, BakeInput, Geometry, MaterialClass, Vertex};
use crate::model::{smooth_normals, transform_normal};

/// The numbers per vertex: its displacement in each sample pose, its colour, its normal and its UV.
const ATTRIBUTES: usize = 3 * SAMPLE_POSES + 3 + 3 + 2;
/// `meshopt` reports a mean distance. The largest distance is about this many times the mean.
const WORST_OVER_MEAN: f32 = 2.0;

/// The character that is being simplified.
pub struct Source<'a> {
    pub input: &'a BakeInput,
    pub skeleton: &'a Skeleton,
    pub textures: &'a Textures,
    /// The palette of the pose in which meshes are simplified.
    pub reference: &'a [Affine3A],
    pub samples: [Vec<Affine3A>; SAMPLE_POSES],
    pub size: f32,
    pub morph_error: f32,
    /// Whether a clip mirrors a joint, which turns its triangles inside out.
    pub is_ever_mirrored: bool,
}

/// The triangles of one material class at one LOD, still in the reference pose.
pub(super) struct Coarse {
    pub material_class: MaterialClass,
    pub points: Vec<Point>,
    pub indices: Vec<u32>,
}

#[derive(Clone, Copy)]
pub enum Target {
    Unchanged,
    /// In the model's units.
    Error(f32),
    Triangles(f32),
}

pub struct Simplifier {
    groups: Vec<Group>,
}

/// The triangles of one material class.
struct Group {
    material_class: MaterialClass,
    /// True if the material is opaque and not emissive, so that vertex colours can replace it.
    can_paint: bool,
    points: Vec<Point>,
    attributes: Vec<[f32; ATTRIBUTES]>,
    weights: [f32; ATTRIBUTES],
    /// Marks the vertices on a border between UV islands or materials.
    seams: Vec<SimplifyVertex>,
    /// For each vertex, the index of the first vertex at the same position.
    welded: Vec<u32>,
    swatches: Vec<Swatch>,
    area: f32,
    /// A simplification whose area is smaller than this is rejected.
    min_area: f32,
    /// The latest textured result, from which the next one starts. `error` is that result's error.
    indices: Vec<u32>,
    error: f32,
}

impl Simplifier {
    pub(super) fn new(source: &Source, geometry: &Geometry, nodes: &[usize]) -> Self {
        let mut corners: BTreeMap<(MaterialClass, bool), Vec<u32>> = BTreeMap::new();
        for surface in
            nodes.iter().flat_map(|&node| geometry.surfaces_of(node)).filter(|s| !s.indices.is_empty())
        {
            let material = usize::from(geometry.vertices[surface.indices[0] as usize].material);
            let material_class = geometry.classes[material];
            let can_paint = material_class.alpha == Alpha::Opaque
                && source.input.model.materials[material].emissive == Vec3::ZERO;
            corners.entry((material_class, can_paint)).or_default().extend(&surface.indices);
        }
        for ((material_class, can_paint), all) in std::mem::take(&mut corners) {
            let may_cull = material_class.double_sided
                && material_class.alpha == Alpha::Opaque
                && !source.is_ever_mirrored;
            let is_solid = if may_cull { find_solids(source, geometry, &all) } else { Vec::new() };
            for (index, triangle) in all.chunks(3).enumerate() {
                let double_sided = material_class.double_sided && is_solid.get(index) != Some(&true);
                corners
                    .entry((MaterialClass { double_sided, ..material_class }, can_paint))
                    .or_default()
                    .extend(triangle);
            }
        }
        let groups = corners.into_iter().map(|((material_class, can_paint), corners)| {
            Group::new(source, geometry, material_class, can_paint, &corners)
        });
        let mut groups: Vec<Group> = groups.collect();
        let layers = Layers::new(groups.iter().map(|group| (&group.points[..], &group.indices[..])));
        let outer =
            |group: &Group| group.swatches.iter().map(|swatch| layers.outer(source, swatch)).collect();
        for (group, swatches) in Vec::from_iter(groups.iter().map(outer)).into_iter().enumerate() {
            groups[group].swatches = swatches;
        }
        Self { groups }
    }

    pub fn area(&self) -> f32 {
        self.groups.iter().map(|group| group.area).sum()
    }

    /// Sets a minimum area for alpha cards. They have no volume to preserve, so forced simplification shrinks
    /// them to nothing. Cards that are a large part of `character_area` stop getting coarser instead.
    pub fn keep_coverage(&mut self, character_area: f32) {
        for group in &mut self.groups {
            if group.material_class.alpha != Alpha::Opaque && group.area > 0.2 * character_area {
                group.min_area = 0.7 * group.area;
            }
        }
    }

    /// Each call must ask for a coarser mesh than the call before. `error` is that of the LOD that it is for.
    pub(super) fn reduce(&mut self, source: &Source, target: Target, error: f32, paint: bool) -> Vec<Coarse> {
        let area = self.area();
        let reduced = self.groups.iter_mut().map(|group| {
            let target = match target {
                Target::Triangles(count) => Target::Triangles(count * group.area / area),
                other => other,
            };
            if paint && group.can_paint {
                return group.painted(target);
            }
            let mut mesh = group.textured(target);
            if group.can_paint && paint::paint_if_dense(source, &mut mesh.points, &mesh.indices, error) {
                mesh.material_class.binding = None;
            }
            mesh
        });
        reduced.collect()
    }
}

impl Group {
    fn new(
        source: &Source,
        geometry: &Geometry,
        material_class: MaterialClass,
        can_paint: bool,
        corners: &[u32],
    ) -> Self {
        let (used, indices) = compact(corners);
        let (all_active, default_weights) = default_morphs(&source.skeleton.rig);
        let mut points = Vec::new();
        let mut attributes = Vec::new();
        for vertex in used.iter().map(|&index| geometry.vertices[index as usize]) {
            let model_from_mesh = vertex.model_from_mesh(|entry| source.reference[entry]);
            let position = finite(model_from_mesh.transform_point3(vertex.position.into()));
            let normal =
                transform_normal(model_from_mesh.matrix3, Vertex::unpack_direction(vertex.normal).truncate());
            let morphed = model_from_mesh
                .transform_point3(vertex.morph(&geometry.deltas, &all_active, default_weights)[0]);
            points.push(Point { vertex, position, normal, default_morph: finite(morphed - position) });

            let moves = source.samples.iter().map(|palette| {
                let posed = vertex.model_from_mesh(|entry| palette[entry]);
                finite((posed.transform_point3(vertex.position.into()) - position) / source.size)
            });
            let color = paint::color_at(source.textures, &vertex, Vec4::from(vertex.uvs), 0.0).truncate();
            let mut numbers = moves.chain([color, normal]).flat_map(|v| v.to_array()).chain(vertex.uvs);
            attributes.push(std::array::from_fn(|_| numbers.next().unwrap_or_default()));
        }
        let weights = std::array::from_fn(|index| match index.checked_sub(3 * SAMPLE_POSES) {
            None => 2.0,
            Some(0..3) => 0.3,
            Some(3..6) => 0.25,
            Some(_) => 0.08,
        });

        let welded = meshopt::generate_position_remap(&adapter(&positions(&points)));
        let mut seams = vec![SimplifyVertex::None; points.len()];
        let look = |point: &Point| (point.vertex.uvs, point.vertex.material, point.vertex.flags);
        for (index, &first) in welded.iter().enumerate() {
            if look(&points[index]) != look(&points[first as usize]) {
                seams[index] = SimplifyVertex::Protect;
            }
        }
        let (swatches, area) = paint::swatches(source.textures, &points, &indices);
        Self {
            material_class,
            can_paint,
            points,
            attributes,
            weights,
            seams,
            welded,
            swatches,
            area,
            min_area: 0.0,
            indices,
            error: 0.0,
        }
    }

    /// The arguments for `meshopt`: target index count, target error and options. `None` leaves the mesh
    /// unchanged.
    fn goal(&self, target: Target, spent: f32) -> Option<(usize, f32, SimplifyOptions)> {
        let options = SimplifyOptions::ErrorAbsolute | SimplifyOptions::Permissive;
        match target {
            Target::Unchanged => None,
            Target::Error(error) => {
                Some((0, (error / WORST_OVER_MEAN - spent).max(0.0), options | SimplifyOptions::Prune))
            }
            Target::Triangles(count) => Some(((count.round() as usize).max(4) * 3, f32::MAX, options)),
        }
    }

    fn textured(&mut self, target: Target) -> Coarse {
        if let Some((count, error, options)) =
            self.goal(target, self.error / 2.0).filter(|goal| goal.0 < self.indices.len())
        {
            let free = vec![SimplifyVertex::None; self.points.len()];
            let locks = if count > 0 { &free } else { &self.seams };
            let positions = positions(&self.points);
            let stride = size_of::<[f32; ATTRIBUTES]>();
            let vertices = adapter(&positions);
            let attributes = self.attributes.as_flattened();
            let mut reached = 0.0;
            let indices = meshopt::simplify_with_attributes_and_locks(
                &self.indices,
                &vertices,
                attributes,
                &self.weights,
                stride,
                locks,
                count,
                error,
                options,
                Some(&mut reached),
            );
            let indices = force(&indices, &positions, count);
            if self.min_area == 0.0 || paint::area(&self.points, &indices) as f32 >= self.min_area {
                self.indices = indices;
                self.error = reached;
            }
        }
        let (used, indices) = compact(&meshopt::optimize_vertex_cache(&self.indices, self.points.len()));
        Coarse {
            material_class: self.material_class,
            points: used.iter().map(|&index| self.points[index as usize]).collect(),
            indices,
        }
    }

    /// Simplifies for vertex colours. Without textures there are no seams, so the mesh is welded and its
    /// vertices may move.
    fn painted(&self, target: Target) -> Coarse {
        let mut indices: Vec<u32> = self.indices.iter().map(|&index| self.welded[index as usize]).collect();
        let mut positions = positions(&self.points);
        if let Some((count, error, options)) =
            self.goal(target, self.error / 2.0).filter(|goal| goal.0 < indices.len())
        {
            let mut attributes = self.attributes.clone();
            let stride = size_of::<[f32; ATTRIBUTES]>();
            let weights = &self.weights[..3 * SAMPLE_POSES];
            let attributes = attributes.as_flattened_mut();
            let kept = meshopt::simplify_with_update(
                &mut indices,
                &mut positions,
                attributes,
                weights,
                stride,
                None,
                count,
                error,
                options,
                None,
            );
            indices = force(&indices[..kept], &positions, count);
        }
        let (used, indices) = compact(&meshopt::optimize_vertex_cache(&indices, self.points.len()));
        let moved: Vec<Vec3> = used.iter().map(|&index| positions[index as usize].into()).collect();
        let placed = used.iter().zip(&moved).zip(smooth_normals(&moved, &indices));
        let mut points: Vec<Point> = placed
            .map(|((&index, &position), normal)| Point { position, normal, ..self.points[index as usize] })
            .collect();
        paint::paint(&mut points, &self.swatches);
        Coarse { material_class: MaterialClass { binding: None, ..self.material_class }, points, indices }
    }
}

/// For each triangle of `corners`, whether it is part of a solid in the reference pose.
fn find_solids(source: &Source, geometry: &Geometry, corners: &[u32]) -> Vec<bool> {
    let (used, indices) = compact(corners);
    let positions = used.iter().map(|&index| {
        let vertex = &geometry.vertices[index as usize];
        finite(
            vertex.model_from_mesh(|entry| source.reference[entry]).transform_point3(vertex.position.into()),
        )
    });
    let positions: Vec<Vec3> = positions.collect();
    let welded = meshopt::generate_position_remap(&adapter(bytemuck::cast_slice(&positions)));
    let triangles = indices.as_chunks().0.iter().map(|triangle| triangle.map(|index| welded[index as usize]));
    solids::find(&positions, &triangles.collect::<Vec<_>>())
}

/// Falls back on `simplify_sloppy`, which ignores topology, if the mesh is still far above `count` indices. A
/// `count` of 0 means that there is no target.
fn force(indices: &[u32], positions: &[[f32; 3]], count: usize) -> Vec<u32> {
    let is_stuck = count > 0 && indices.len() > count * 2;
    let forced =
        is_stuck.then(|| meshopt::simplify_sloppy(indices, &adapter(positions), count * 2, 1.0, None));
    forced.filter(|forced| !forced.is_empty()).unwrap_or_else(|| indices.to_vec())
}

/// The vertices that `indices` use, in order of first use, and the indices into that list.
fn compact(indices: &[u32]) -> (Vec<u32>, Vec<u32>) {
    let mut used = Vec::new();
    let mut new_indices = HashMap::new();
    let mut remap = |index: u32| {
        *new_indices.entry(index).or_insert_with(|| {
            used.push(index);
            used.len() as u32 - 1
        })
    };
    let indices = indices.iter().map(|&index| remap(index)).collect();
    (used, indices)
}

fn positions(points: &[Point]) -> Vec<[f32; 3]> {
    points.iter().map(|point| point.position.into()).collect()
}

fn adapter(positions: &[[f32; 3]]) -> VertexDataAdapter<'_> {
    VertexDataAdapter::new(bytemuck::cast_slice(positions), size_of::<[f32; 3]>(), 0)
        .expect("whole positions")
}

/// Replaces a huge or non-finite vector with zero. Huge transforms can overflow, and `meshopt` needs finite
/// numbers.
pub fn finite(v: Vec3) -> Vec3 {
    if v.abs().cmplt(Vec3::splat(1e18)).all() { v } else { Vec3::ZERO }
}
