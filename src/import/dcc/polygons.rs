//! Polygons whose corners index positions apart from normals and UVs, into indexed triangles.

use std::collections::HashMap;

use glam::{Affine3A, DVec3, Vec2, Vec3, Vec4};

use super::triangulate::triangulate;
use crate::import::error::Fault;
use crate::limits::{TRIANGLES, VERTICES};
use crate::model::{InBetween, Influences, Primitive, area_vector, linear_from_srgb, transform_normal};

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
    /// Each distinct corner once.
    pub(super) vertices: Vec<Corner>,
    pub(super) triangles: Vec<[u32; 3]>,
    numbers: HashMap<CornerKey, u32>,
}

#[derive(Clone, Copy, Default)]
pub struct Corner {
    pub source: u32,
    /// Of any length. Zero where the file has none.
    pub normal: Vec3,
    /// Corners without a normal are smooth with the others of this group on their source vertex.
    pub smoothing_group: u32,
    /// With the origin at the bottom left, as in the file.
    pub uvs: [Option<Vec2>; 2],
    /// Linear.
    pub color: Option<Vec4>,
}

/// A blend shape as its file lists it.
pub struct Target {
    pub name: String,
    /// Those that move, in any order; those of one vertex add up.
    pub offsets: Vec<Offset>,
}

#[derive(Clone, Copy)]
pub struct Offset {
    pub source: u32,
    pub position: Vec3,
    /// If zero throughout a target, its normals are recomputed.
    pub normal: Vec3,
}

impl Offset {
    pub fn moves(&self) -> bool {
        self.position != Vec3::ZERO || self.normal != Vec3::ZERO
    }
}

type ShadingKey = (u32, [u32; 3]);
type CornerKey = (ShadingKey, [u32; 8]);

impl Corner {
    /// Equal for corners that share a normal, whatever their UVs and materials.
    fn shading_key(&self) -> ShadingKey {
        match self.normal.try_normalize() {
            Some(normal) => (self.source, bits(normal.into())),
            // No unit vector has these bits.
            None => (self.source, [u32::MAX, u32::MAX, self.smoothing_group]),
        }
    }

    fn key(&self) -> CornerKey {
        let [first, second] = self.uvs.map(Option::unwrap_or_default);
        let [r, g, b, a] = self.color.unwrap_or(Vec4::ONE).into();
        (self.shading_key(), bits([first.x, first.y, second.x, second.y, r, g, b, a]))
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
    ) -> Result<(), Fault> {
        TRIANGLES.check(self.triangles.len() + corners.len() - 2)?;
        let mut number = |corner: &Corner| {
            *self.numbers.entry(corner.key()).or_insert_with(|| {
                self.vertices.push(*corner);
                self.vertices.len() as u32 - 1
            })
        };
        if let [a, b, c] = corners {
            self.triangles.push([a, b, c].map(number));
        } else {
            let numbers: Vec<u32> = corners.iter().map(&mut number).collect();
            let points: Vec<Vec3> = corners.iter().map(|corner| positions[corner.source as usize]).collect();
            triangulate(&points, hole_starts, |triangle| self.triangles.push(triangle.map(|i| numbers[i])))?;
        }
        Ok(VERTICES.check(self.vertices.len())?)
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

impl Polygons {
    /// Moves the mesh into another space. Faces still point outward after a mirror.
    pub fn transform(&mut self, new_from_old: Affine3A) {
        let turn = |normal: Vec3| match normal.try_normalize() {
            Some(unit) => transform_normal(new_from_old.matrix3, unit) * normal.length(),
            None => Vec3::ZERO,
        };
        for position in &mut self.positions {
            *position = new_from_old.transform_point3(*position);
        }
        for offset in self.targets.iter_mut().flat_map(|target| &mut target.offsets) {
            offset.position = new_from_old.transform_vector3(offset.position);
            offset.normal = turn(offset.normal);
        }
        for part in &mut self.parts {
            part.vertices.iter_mut().for_each(|corner| corner.normal = turn(corner.normal));
            if new_from_old.matrix3.determinant() < 0.0 {
                part.triangles.iter_mut().for_each(|triangle| triangle.swap(1, 2));
            }
        }
    }
}

/// The mesh joined up across UV seams and materials, and split only where its normals are.
/// Its vertices are called points.
pub(super) struct Shading {
    pub points: Vec<Point>,
    pub triangles: Vec<[u32; 3]>,
    /// For each part, the point of each vertex.
    pub parts: Vec<Vec<u32>>,
}

pub(super) struct Point {
    pub source: u32,
    /// The file's, or else the direction of `area`.
    pub normal: Vec3,
    /// The sum of the area vectors of the triangles around it.
    pub area: DVec3,
}

impl Shading {
    pub fn of(mesh: &Polygons) -> Self {
        let (mut points, mut triangles, mut parts) = (Vec::new(), Vec::new(), Vec::new());
        let mut numbers = HashMap::new();
        for part in &mesh.parts {
            let number = |corner: &Corner| {
                *numbers.entry(corner.shading_key()).or_insert_with(|| {
                    points.push(Point { source: corner.source, normal: corner.normal, area: DVec3::ZERO });
                    points.len() as u32 - 1
                })
            };
            let of_vertex: Vec<u32> = part.vertices.iter().map(number).collect();
            triangles.extend(part.triangles.iter().map(|triangle| triangle.map(|i| of_vertex[i as usize])));
            parts.push(of_vertex);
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

/// Authoring programs store vertex colours as they are displayed. Alpha is linear already.
pub fn linear_vertex_color(color: Vec4) -> Vec4 {
    color.truncate().map(linear_from_srgb).extend(color.w)
}
