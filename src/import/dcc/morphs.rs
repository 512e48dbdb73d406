//! Converts a blend shape's offsets of source vertices to sparse deltas of split vertices, with normals.

use glam::{DQuat, DVec3, Vec3};

use super::polygons::{Target, WeldedMesh};
use crate::model::{Delta, area_vector};

/// A normal that rotates by less than this many radians gets no delta.
const MIN_NORMAL_CHANGE: f32 = 1e-5;

/// Converts the morph targets of one mesh, each in time proportional to the vertices that it moves.
pub(super) struct MorphConverter<'a> {
    positions: &'a [Vec3],
    welded: &'a WeldedMesh,
    triangles_of_source: JaggedArray<u32>,
    /// For each point, its split vertices as `(part, vertex)`.
    vertices_of_point: JaggedArray<(u32, u32)>,
    /// Scratch: the position and normal offsets of each source vertex. All zero between targets.
    offsets: Vec<[Vec3; 2]>,
    /// Scratch: the change in each point's area vector. All zero between targets.
    area_changes: Vec<DVec3>,
}

impl<'a> MorphConverter<'a> {
    pub fn new(positions: &'a [Vec3], welded: &'a WeldedMesh) -> Self {
        let corners = welded.triangles.iter().zip(0..).flat_map(|(points, triangle)| {
            points.map(|point| (welded.points[point as usize].source, triangle))
        });
        let vertices = welded.parts.iter().zip(0..).flat_map(|(points, part)| {
            points.iter().zip(0..).map(move |(&point, vertex)| (point, (part, vertex)))
        });
        Self {
            positions,
            welded,
            triangles_of_source: JaggedArray::new(positions.len(), corners),
            vertices_of_point: JaggedArray::new(welded.points.len(), vertices),
            offsets: vec![[Vec3::ZERO; 2]; positions.len()],
            area_changes: vec![DVec3::ZERO; welded.points.len()],
        }
    }

    /// The target's deltas for each part.
    pub fn deltas(&mut self, target: &Target) -> Vec<Vec<Delta>> {
        let WeldedMesh { points, triangles, parts } = self.welded;
        let has_normals = target.offsets.iter().any(|offset| offset.normal != Vec3::ZERO);
        for offset in &target.offsets {
            let [position, normal] = &mut self.offsets[offset.source as usize];
            *position += offset.position;
            *normal += offset.normal;
        }

        // A vertex that moves also rotates the normals of its neighbours.
        let sources = distinct(target.offsets.iter().map(|offset| offset.source));
        let moved_triangles =
            distinct(sources.iter().flat_map(|&source| self.triangles_of_source.get(source)).copied());
        for triangle in moved_triangles.iter().map(|&triangle| triangles[triangle as usize]) {
            let sources = triangle.map(|point| points[point as usize].source as usize);
            let before = area_vector(sources.map(|source| self.positions[source]));
            let after = area_vector(sources.map(|source| self.positions[source] + self.offsets[source][0]));
            triangle.iter().for_each(|&point| self.area_changes[point as usize] += after - before);
        }

        let mut deltas = vec![Vec::new(); parts.len()];
        for index in distinct(moved_triangles.iter().flat_map(|&triangle| triangles[triangle as usize])) {
            let point = &points[index as usize];
            let area_change = std::mem::take(&mut self.area_changes[index as usize]);
            let [position, mut normal] = self.offsets[point.source as usize];
            if !has_normals {
                normal = normal_change(point.normal, point.area, point.area + area_change);
            }
            if [position, normal] != [Vec3::ZERO; 2] {
                for &(part, vertex) in self.vertices_of_point.get(index) {
                    deltas[part as usize].push(Delta { vertex, position, normal, tangent: Vec3::ZERO });
                }
            }
        }
        sources.iter().for_each(|&source| self.offsets[source as usize] = [Vec3::ZERO; 2]);
        deltas.iter_mut().for_each(|deltas| deltas.sort_unstable_by_key(|delta| delta.vertex));
        deltas
    }
}

/// The delta that rotates `normal` with its surface. Rotating, rather than recomputing, keeps an artist's
/// edits to the normal.
fn normal_change(normal: Vec3, area_before: DVec3, area_after: DVec3) -> Vec3 {
    let (Some(before), Some(after)) = (area_before.try_normalize(), area_after.try_normalize()) else {
        return Vec3::ZERO;
    };
    let change = (DQuat::from_rotation_arc(before, after) * normal.as_dvec3()).as_vec3() - normal;
    if change.length() < MIN_NORMAL_CHANGE { Vec3::ZERO } else { change }
}

fn distinct(items: impl Iterator<Item = u32>) -> Vec<u32> {
    let mut items: Vec<u32> = items.collect();
    items.sort_unstable();
    items.dedup();
    items
}

/// A list for each of `0..count`, in one allocation.
struct JaggedArray<T> {
    starts: Vec<usize>,
    items: Vec<T>,
}

impl<T: Copy + Default> JaggedArray<T> {
    fn new(count: usize, pairs: impl Iterator<Item = (u32, T)> + Clone) -> Self {
        // Counting sort: each entry of `starts` begins at its list's end, and moves down as the list fills.
        let mut starts = vec![0; count + 1];
        pairs.clone().for_each(|(list, _)| starts[list as usize] += 1);
        (0..count).for_each(|list| starts[list + 1] += starts[list]);
        let mut items = vec![T::default(); starts[count]];
        for (list, item) in pairs {
            starts[list as usize] -= 1;
            items[starts[list as usize]] = item;
        }
        Self { starts, items }
    }

    fn get(&self, list: u32) -> &[T] {
        &self.items[self.starts[list as usize]..self.starts[list as usize + 1]]
    }
}
