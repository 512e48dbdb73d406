//! Converts polygons to indexed triangles. In the file, a corner indexes its position, normal and UVs
//! separately.

use std::collections::HashMap;

use glam::{DVec3, Vec2, Vec3, Vec4};

use super::triangulate::triangulate;
use crate::import::error::ReadError;
use crate::limits::{TRIANGLES, VERTICES};
use crate::memory;
use crate::model::{InBetween, Influences, Primitive, area_vector, linear_from_srgb};

/// A mesh as its file lists it. "Source" vertices are the file's positions, before seams split them.
#[derive(Default)]
pub struct Polygons {
    pub name: String,
    /// One per source vertex, all finite.
    pub positions: Vec<Vec3>,
    /// Empty, or one per source vertex.
    pub influences: Vec<Influences>,
    pub parts: Vec<Part>,
    pub targets: Vec<Target>,
    pub in_betweens: Vec<InBetween>,
}

/// The polygons of one material.
#[derive(Default)]
pub struct Part {
    pub material: Option<usize>,
    /// The distinct corners, which become the primitive's vertices.
    pub(super) vertices: Vec<Corner>,
    pub(super) triangles: Vec<[u32; 3]>,
    vertex_indices: HashMap<CornerKey, u32>,
}

#[derive(Clone, Copy, Default)]
pub struct Corner {
    pub source: u32,
    /// Of any length. Zero where the file has none.
    pub normal: Vec3,
    /// Corners without a normal share a smooth one if they have the same source vertex and the same group.
    pub smoothing_group: u32,
    /// With the origin at the bottom left, as in the file.
    pub uvs: [Option<Vec2>; 2],
    /// Linear.
    pub color: Option<Vec4>,
}

/// A blend shape as its file lists it.
pub struct Target {
    pub name: String,
    /// The vertices that move, in any order. Several offsets of one vertex add up.
    pub offsets: Vec<Offset>,
}

#[derive(Clone, Copy)]
pub struct Offset {
    pub source: u32,
    pub position: Vec3,
    /// If this is zero in all of a target's offsets, the target's normals are computed from its positions.
    pub normal: Vec3,
}

#[cfg(any(feature = "fbx", feature = "collada"))]
impl Offset {
    pub fn moves(&self) -> bool {
        self.position != Vec3::ZERO || self.normal != Vec3::ZERO
    }
}

type NormalKey = (u32, [u32; 3]);
type CornerKey = (NormalKey, [u32; 8]);

impl Corner {
    /// Equal for corners that share a normal, whatever their UVs and materials.
    fn normal_key(&self) -> NormalKey {
        match self.normal.try_normalize() {
            Some(normal) => (self.source, bits(normal.into())),
            // No unit vector has these bits.
            None => (self.source, [u32::MAX, u32::MAX, self.smoothing_group]),
        }
    }

    fn key(&self) -> CornerKey {
        let [first, second] = self.uvs.map(Option::unwrap_or_default);
        let [r, g, b, a] = self.color.unwrap_or(Vec4::ONE).into();
        (self.normal_key(), bits([first.x, first.y, second.x, second.y, r, g, b, a]))
    }
}

fn bits<const N: usize>(numbers: [f32; N]) -> [u32; N] {
    // Adding zero turns -0 into 0.
    numbers.map(|number| (number + 0.0).to_bits())
}

impl Part {
    pub fn new(material: Option<usize>) -> Self {
        Self { material, ..Self::default() }
    }

    /// Adds an outline of at least three corners, followed by holes that begin at `hole_starts`.
    pub fn add(
        &mut self,
        positions: &[Vec3],
        corners: &[Corner],
        hole_starts: &[usize],
    ) -> Result<(), ReadError> {
        TRIANGLES.check(self.triangles.len() + corners.len() - 2)?;
        self.check_room(corners.len())?;
        let mut index_of = |corner: &Corner| {
            *self.vertex_indices.entry(corner.key()).or_insert_with(|| {
                self.vertices.push(*corner);
                self.vertices.len() as u32 - 1
            })
        };
        if let [a, b, c] = corners {
            self.triangles.push([a, b, c].map(index_of));
        } else {
            let indices: Vec<u32> = corners.iter().map(&mut index_of).collect();
            let points: Vec<Vec3> = corners.iter().map(|corner| positions[corner.source as usize]).collect();
            triangulate(&points, hole_starts, |triangle| self.triangles.push(triangle.map(|i| indices[i])))?;
        }
        Ok(VERTICES.check(self.vertices.len())?)
    }

    /// Before a polygon of `corners`, and at intervals, checks that there is memory for the tables to double.
    fn check_room(&self, corners: usize) -> Result<(), ReadError> {
        const TRIANGLES_PER_CHECK: usize = 1 << 15;
        if self.triangles.len() % TRIANGLES_PER_CHECK + corners - 2 < TRIANGLES_PER_CHECK {
            return Ok(());
        }
        let keys = self.vertex_indices.capacity() * size_of::<(CornerKey, u32)>();
        let bytes = size_of_val(&*self.vertices) + size_of_val(&*self.triangles) + keys;
        Ok(memory::require("reading its polygons", 2 * bytes as u64)?)
    }

    pub(super) fn to_primitive(&self, mesh: &Polygons, normals: impl Iterator<Item = Vec3>) -> Primitive {
        let sources = || self.vertices.iter().map(|vertex| vertex.source as usize);
        let top_left = |uv: Vec2| Vec2::new(uv.x, 1.0 - uv.y);
        Primitive {
            positions: sources().map(|source| mesh.positions[source]).collect(),
            normals: normals.collect(),
            uv_sets: [0, 1].map(|set| self.attribute(|corner| corner.uvs[set].map(top_left), Vec2::Y)),
            colors: self.attribute(|corner| corner.color, Vec4::ONE),
            influences: sources().filter_map(|source| mesh.influences.get(source).copied()).collect(),
            source_vertices: sources().map(|source| source as u32).collect(),
            indices: self.triangles.concat(),
            material: self.material,
            ..Primitive::default()
        }
    }

    /// Empty if no corner has the attribute.
    fn attribute<T: Copy>(&self, of: impl Fn(&Corner) -> Option<T>, absent: T) -> Vec<T> {
        if self.vertices.iter().all(|corner| of(corner).is_none()) {
            return Vec::new();
        }
        self.vertices.iter().map(|corner| of(corner).unwrap_or(absent)).collect()
    }
}

#[cfg(feature = "fbx")]
impl Polygons {
    /// Moves the mesh into another space. Faces still point outward after a mirror.
    pub fn transform(&mut self, new_from_old: glam::Affine3A) {
        use crate::model::transform_normal;

        let to_new_normal = |normal: Vec3| match normal.try_normalize() {
            Some(unit) => transform_normal(new_from_old.matrix3, unit) * normal.length(),
            None => Vec3::ZERO,
        };
        for position in &mut self.positions {
            *position = new_from_old.transform_point3(*position);
        }
        for offset in self.targets.iter_mut().flat_map(|target| &mut target.offsets) {
            offset.position = new_from_old.transform_vector3(offset.position);
            offset.normal = to_new_normal(offset.normal);
        }
        for part in &mut self.parts {
            part.vertices.iter_mut().for_each(|corner| corner.normal = to_new_normal(corner.normal));
            if new_from_old.matrix3.determinant() < 0.0 {
                part.triangles.iter_mut().for_each(|triangle| triangle.swap(1, 2));
            }
        }
    }
}

/// The mesh welded across UV seams and materials, and split only where normals differ. Its vertices are
/// called points.
pub(super) struct WeldedMesh {
    pub points: Vec<Point>,
    pub triangles: Vec<[u32; 3]>,
    /// For each part, the point of each vertex.
    pub parts: Vec<Vec<u32>>,
}

pub(super) struct Point {
    pub source: u32,
    /// The file's normal, or else the direction of `area`.
    pub normal: Vec3,
    /// The sum of the area vectors of the triangles around the point.
    pub area: DVec3,
}

impl WeldedMesh {
    pub fn of(mesh: &Polygons) -> Self {
        let mut points = Vec::new();
        let mut triangles = Vec::new();
        let mut parts = Vec::new();
        let mut point_indices = HashMap::new();
        for part in &mesh.parts {
            let index_of = |corner: &Corner| {
                *point_indices.entry(corner.normal_key()).or_insert_with(|| {
                    points.push(Point { source: corner.source, normal: corner.normal, area: DVec3::ZERO });
                    points.len() as u32 - 1
                })
            };
            let point_of_vertex: Vec<u32> = part.vertices.iter().map(index_of).collect();
            triangles
                .extend(part.triangles.iter().map(|triangle| triangle.map(|i| point_of_vertex[i as usize])));
            parts.push(point_of_vertex);
        }
        for triangle in &triangles {
            let area =
                area_vector(triangle.map(|point| mesh.positions[points[point as usize].source as usize]));
            triangle.iter().for_each(|&point| points[point as usize].area += area);
        }
        for point in &mut points {
            point.normal = point.normal.normalize_or(point.area.normalize_or(DVec3::Y).as_vec3());
        }
        Self { points, triangles, parts }
    }
}

/// Converts a vertex colour from sRGB, in which authoring programs store it. Alpha is linear already.
pub fn linear_vertex_color(color: Vec4) -> Vec4 {
    color.truncate().map(linear_from_srgb).extend(color.w)
}
