//! Cutting triangles where they cross their texture's edge.

use std::collections::HashMap;
use std::ops::{Add, Mul, RangeInclusive};

use glam::{Vec2, Vec3};

use crate::model::{Delta, Influences, Primitive, Wrap};

/// A point in a triangle: the triangle's vertices, and their barycentric weights.
#[derive(Clone, Copy)]
struct Barycentric {
    vertices: [u32; 3],
    weights: Vec3,
}

impl Barycentric {
    fn interpolate<T: Copy + Add<Output = T> + Mul<f32, Output = T>>(&self, value: impl Fn(usize) -> T) -> T {
        let [a, b, c] = self.vertices.map(|vertex| value(vertex as usize));
        a * self.weights.x + b * self.weights.y + c * self.weights.z
    }
}

/// One axis of UV space, divided into tiles that each map linearly onto the first tile.
#[derive(Clone, Copy)]
struct TileAxis(Wrap);

impl TileAxis {
    fn period(self) -> f32 {
        if self.0 == Wrap::Mirror { 2.0 } else { 1.0 }
    }

    fn touched(self, [a, b, c]: [f32; 3]) -> RangeInclusive<i32> {
        let first = (a.min(b).min(c) / self.period()).floor() as i32;
        let last = ((a.max(b).max(c) / self.period()).ceil() as i32).saturating_sub(1).max(first);
        if self.0 == Wrap::Clamp { first.clamp(-1, 1)..=last.clamp(-1, 1) } else { first..=last }
    }

    fn edges(self, tile: i32) -> (f32, f32) {
        match (self.0, tile) {
            (Wrap::Clamp, -1) => (f32::MIN, 0.0),
            (Wrap::Clamp, 1) => (1.0, f32::MAX),
            _ => (tile as f32 * self.period(), (tile as f32 + 1.0) * self.period()),
        }
    }

    fn wrap_into_first_tile(self, tile: i32, coordinate: f32) -> f32 {
        let start = if self.0 == Wrap::Clamp { 0.0 } else { self.edges(tile).0 };
        (coordinate - start).clamp(0.0, self.period())
    }
}

/// Cuts the triangles of `primitive` so that `uv_set` stays within one period of a texture. `None` if that
/// would make more than `max_polygons`.
pub fn at_texture_edges(
    primitive: &Primitive,
    uv_set: usize,
    wrap: [Wrap; 2],
    max_polygons: usize,
) -> Option<Primitive> {
    let uvs = &primitive.uv_sets[uv_set];
    let axes = wrap.map(TileAxis);
    let touched = |triangle: &[u32; 3]| {
        [0, 1].map(|axis| axes[axis].touched(triangle.map(|it| uvs[it as usize][axis])))
    };
    let triangles = primitive.indices.as_chunks::<3>().0;
    let count = |range: RangeInclusive<i32>| f64::from(*range.end()) - f64::from(*range.start()) + 1.0;
    let polygon_count: f64 =
        triangles.iter().map(|triangle| touched(triangle).map(count).iter().product::<f64>()).sum();
    if polygon_count > max_polygons as f64 {
        return None;
    }

    let mut points = Vec::new();
    let mut new_uvs = Vec::new();
    let mut indices = Vec::new();
    let mut shared = HashMap::new();
    for triangle in triangles {
        let [columns, rows] = touched(triangle);
        let uv_at =
            |weights: Vec3| Barycentric { vertices: *triangle, weights }.interpolate(|vertex| uvs[vertex]);
        for cell in rows.flat_map(|row| columns.clone().map(move |column| [column, row])) {
            let mut polygon = Vec3::AXES.to_vec();
            for axis in 0..2 {
                let (low, high) = axes[axis].edges(cell[axis]);
                polygon = clip_polygon(&polygon, |weights| uv_at(weights)[axis] - low);
                polygon = clip_polygon(&polygon, |weights| high - uv_at(weights)[axis]);
            }
            // An edge through a corner of the cell crosses two sides at the same point, which duplicates a
            // vertex.
            let same = |a: &Vec3, b: &Vec3| a.abs_diff_eq(*b, 1e-6);
            polygon.dedup_by(|a, b| same(a, b));
            if polygon.len() > 1 && same(&polygon[0], &polygon[polygon.len() - 1]) {
                polygon.pop();
            }
            if polygon.len() < 3 {
                continue;
            }
            let mut vertex_at = |weights: Vec3| {
                // Sorted, so that both triangles at an edge get the same key, whatever their corner order.
                let mut key = [0, 1, 2]
                    .map(|it| if weights[it] > 0.0 { (triangle[it], weights[it].to_bits()) } else { (0, 0) });
                key.sort_unstable();
                *shared.entry((key, cell)).or_insert_with(|| {
                    points.push(Barycentric { vertices: *triangle, weights });
                    new_uvs.push(Vec2::from(
                        [0, 1].map(|axis| axes[axis].wrap_into_first_tile(cell[axis], uv_at(weights)[axis])),
                    ));
                    points.len() as u32 - 1
                })
            };
            let corners: Vec<u32> = polygon.into_iter().map(&mut vertex_at).collect();
            indices.extend(corners[1..].windows(2).flat_map(|pair| [corners[0], pair[0], pair[1]]));
        }
    }
    let mut cut = Primitive { indices, ..interpolate_vertices(primitive, &points) };
    cut.uv_sets[uv_set] = new_uvs;
    Some(cut)
}

/// The part of a convex polygon where `distance` is not negative (Sutherland and Hodgman, 1974).
fn clip_polygon(polygon: &[Vec3], distance: impl Fn(Vec3) -> f32) -> Vec<Vec3> {
    let mut kept = Vec::new();
    for (index, &from) in polygon.iter().enumerate() {
        let to = polygon[(index + 1) % polygon.len()];
        let from_distance = distance(from);
        let to_distance = distance(to);
        if from_distance >= 0.0 {
            kept.push(from);
        }
        if from_distance.min(to_distance) < 0.0 && from_distance.max(to_distance) > 0.0 {
            kept.push(
                from * (to_distance / (to_distance - from_distance))
                    + to * (from_distance / (from_distance - to_distance)),
            );
        }
    }
    kept
}

/// A primitive with an interpolated vertex for each of `points`, and no triangles.
fn interpolate_vertices(primitive: &Primitive, points: &[Barycentric]) -> Primitive {
    fn attribute<T: Copy + Add<Output = T> + Mul<f32, Output = T>>(
        values: &[T],
        points: &[Barycentric],
    ) -> Vec<T> {
        points
            .iter()
            .filter(|_| !values.is_empty())
            .map(|point| point.interpolate(|vertex| values[vertex]))
            .collect()
    }
    let influences = |point: &Barycentric| {
        let corners = point.vertices.into_iter().zip(point.weights.to_array());
        let pairs = corners.flat_map(|(vertex, corner_weight)| {
            primitive.influences[vertex as usize]
                .iter()
                .map(move |(joint, weight)| (joint as u16, weight * corner_weight))
        });
        let dual_share = primitive.influences[point.vertices[0] as usize].dual_share;
        Influences { dual_share, ..Influences::from_pairs(pairs).unwrap_or(Influences::rigid(0)) }
    };
    let target = |deltas: &Vec<Delta>| {
        let find = |vertex: usize| deltas.binary_search_by_key(&(vertex as u32), |delta| delta.vertex).ok();
        let moved = (0..)
            .zip(points)
            .filter(|(_, point)| point.vertices.iter().any(|&it| find(it as usize).is_some()));
        let interpolated = moved.map(|(vertex, point)| {
            let interpolate = |part: fn(&Delta) -> Vec3| {
                point.interpolate(|it| find(it).map_or(Vec3::ZERO, |it| part(&deltas[it])))
            };
            Delta {
                vertex,
                position: interpolate(|it| it.position),
                normal: interpolate(|it| it.normal),
                tangent: interpolate(|it| it.tangent),
            }
        });
        interpolated.filter(|delta| *delta != Delta { vertex: delta.vertex, ..Default::default() }).collect()
    };
    let unit_tangent = |it: glam::Vec4| it.truncate().normalize_or(Vec3::X).extend(it.w.signum());
    Primitive {
        positions: attribute(&primitive.positions, points),
        normals: attribute(&primitive.normals, points)
            .into_iter()
            .map(|it| it.normalize_or(Vec3::Y))
            .collect(),
        tangents: attribute(&primitive.tangents, points).into_iter().map(unit_tangent).collect(),
        uv_sets: primitive.uv_sets.each_ref().map(|uvs| attribute(uvs, points)),
        colors: attribute(&primitive.colors, points),
        influences: points.iter().map(influences).collect(),
        targets: primitive.targets.iter().map(target).collect(),
        material: primitive.material,
        ..Default::default()
    }
}
