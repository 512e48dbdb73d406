//! Cutting triangles where they cross their texture's edge.

use std::collections::HashMap;
use std::ops::{Add, Mul, RangeInclusive};

use glam::{Vec2, Vec3};

use crate::model::{Delta, Influences, Primitive, Wrap};

/// A point of a triangle: its three vertices and their shares.
#[derive(Clone, Copy)]
struct Mix {
    vertices: [u32; 3],
    shares: Vec3,
}

impl Mix {
    fn of<T: Copy + Add<Output = T> + Mul<f32, Output = T>>(&self, value: impl Fn(usize) -> T) -> T {
        let [a, b, c] = self.vertices.map(|vertex| value(vertex as usize));
        a * self.shares.x + b * self.shares.y + c * self.shares.z
    }
}

/// One axis of UV space, as bands that each map straight onto the first.
#[derive(Clone, Copy)]
struct Bands(Wrap);

impl Bands {
    fn period(self) -> f32 {
        if self.0 == Wrap::Mirror { 2.0 } else { 1.0 }
    }

    fn touched(self, [a, b, c]: [f32; 3]) -> RangeInclusive<i32> {
        let first = (a.min(b).min(c) / self.period()).floor() as i32;
        let last = ((a.max(b).max(c) / self.period()).ceil() as i32).saturating_sub(1).max(first);
        if self.0 == Wrap::Clamp { first.clamp(-1, 1)..=last.clamp(-1, 1) } else { first..=last }
    }

    fn edges(self, band: i32) -> (f32, f32) {
        match (self.0, band) {
            (Wrap::Clamp, -1) => (f32::MIN, 0.0),
            (Wrap::Clamp, 1) => (1.0, f32::MAX),
            _ => (band as f32 * self.period(), (band as f32 + 1.0) * self.period()),
        }
    }

    fn in_first(self, band: i32, coordinate: f32) -> f32 {
        let start = if self.0 == Wrap::Clamp { 0.0 } else { self.edges(band).0 };
        (coordinate - start).clamp(0.0, self.period())
    }
}

/// `primitive` with its triangles cut so that `uv_set` stays within one period of a texture.
/// `None` if that makes more than `most_pieces`.
pub fn at_texture_edges(
    primitive: &Primitive,
    uv_set: usize,
    wrap: [Wrap; 2],
    most_pieces: usize,
) -> Option<Primitive> {
    let (uvs, bands) = (&primitive.uv_sets[uv_set], wrap.map(Bands));
    let touched = |triangle: &[u32; 3]| {
        [0, 1].map(|axis| bands[axis].touched(triangle.map(|it| uvs[it as usize][axis])))
    };
    let triangles = primitive.indices.as_chunks::<3>().0;
    let count = |range: RangeInclusive<i32>| f64::from(*range.end()) - f64::from(*range.start()) + 1.0;
    let pieces: f64 =
        triangles.iter().map(|triangle| touched(triangle).map(count).iter().product::<f64>()).sum();
    if pieces > most_pieces as f64 {
        return None;
    }

    let (mut mixes, mut new_uvs, mut indices) = (Vec::new(), Vec::new(), Vec::new());
    let mut shared = HashMap::new();
    for triangle in triangles {
        let [columns, rows] = touched(triangle);
        let uv_at = |shares: Vec3| Mix { vertices: *triangle, shares }.of(|vertex| uvs[vertex]);
        for cell in rows.flat_map(|row| columns.clone().map(move |column| [column, row])) {
            let mut polygon = Vec3::AXES.to_vec();
            for axis in 0..2 {
                let (low, high) = bands[axis].edges(cell[axis]);
                polygon = keep_inside(&polygon, |shares| uv_at(shares)[axis] - low);
                polygon = keep_inside(&polygon, |shares| high - uv_at(shares)[axis]);
            }
            // An edge through a corner of the cell crosses both of its sides at one point.
            let same = |a: &Vec3, b: &Vec3| a.abs_diff_eq(*b, 1e-6);
            polygon.dedup_by(|a, b| same(a, b));
            if polygon.len() > 1 && same(&polygon[0], &polygon[polygon.len() - 1]) {
                polygon.pop();
            }
            if polygon.len() < 3 {
                continue;
            }
            let mut vertex_at = |shares: Vec3| {
                // The same on either side of an edge, whichever corner each triangle starts from.
                let mut key = [0, 1, 2]
                    .map(|it| if shares[it] > 0.0 { (triangle[it], shares[it].to_bits()) } else { (0, 0) });
                key.sort_unstable();
                *shared.entry((key, cell)).or_insert_with(|| {
                    mixes.push(Mix { vertices: *triangle, shares });
                    new_uvs.push(Vec2::from(
                        [0, 1].map(|axis| bands[axis].in_first(cell[axis], uv_at(shares)[axis])),
                    ));
                    mixes.len() as u32 - 1
                })
            };
            let corners: Vec<u32> = polygon.into_iter().map(&mut vertex_at).collect();
            indices.extend(corners[1..].windows(2).flat_map(|pair| [corners[0], pair[0], pair[1]]));
        }
    }
    let mut cut = Primitive { indices, ..mix_vertices(primitive, &mixes) };
    cut.uv_sets[uv_set] = new_uvs;
    Some(cut)
}

/// The part of a convex polygon where `depth` is not negative (Sutherland and Hodgman, 1974).
fn keep_inside(polygon: &[Vec3], depth: impl Fn(Vec3) -> f32) -> Vec<Vec3> {
    let mut kept = Vec::new();
    for (index, &from) in polygon.iter().enumerate() {
        let to = polygon[(index + 1) % polygon.len()];
        let (here, there) = (depth(from), depth(to));
        if here >= 0.0 {
            kept.push(from);
        }
        if here.min(there) < 0.0 && here.max(there) > 0.0 {
            kept.push(from * (there / (there - here)) + to * (here / (here - there)));
        }
    }
    kept
}

/// A vertex for each of `mixes`, and no triangles.
fn mix_vertices(primitive: &Primitive, mixes: &[Mix]) -> Primitive {
    fn attribute<T: Copy + Add<Output = T> + Mul<f32, Output = T>>(values: &[T], mixes: &[Mix]) -> Vec<T> {
        mixes.iter().filter(|_| !values.is_empty()).map(|mix| mix.of(|vertex| values[vertex])).collect()
    }
    let influences = |mix: &Mix| {
        let corners = mix.vertices.into_iter().zip(mix.shares.to_array());
        let pairs = corners.flat_map(|(vertex, share)| {
            primitive.influences[vertex as usize]
                .iter()
                .map(move |(joint, weight)| (joint as u16, weight * share))
        });
        Influences::from_pairs(pairs).unwrap_or(Influences::rigid(0))
    };
    let target = |deltas: &Vec<Delta>| {
        let find = |vertex: usize| deltas.binary_search_by_key(&(vertex as u32), |delta| delta.vertex).ok();
        let moved =
            (0..).zip(mixes).filter(|(_, mix)| mix.vertices.iter().any(|&it| find(it as usize).is_some()));
        let mixed = moved.map(|(vertex, mix)| {
            let of =
                |part: fn(&Delta) -> Vec3| mix.of(|it| find(it).map_or(Vec3::ZERO, |it| part(&deltas[it])));
            Delta {
                vertex,
                position: of(|it| it.position),
                normal: of(|it| it.normal),
                tangent: of(|it| it.tangent),
            }
        });
        mixed.filter(|delta| *delta != Delta { vertex: delta.vertex, ..Default::default() }).collect()
    };
    let unit_tangent = |it: glam::Vec4| it.truncate().normalize_or(Vec3::X).extend(it.w.signum());
    Primitive {
        positions: attribute(&primitive.positions, mixes),
        normals: attribute(&primitive.normals, mixes)
            .into_iter()
            .map(|it| it.normalize_or(Vec3::Y))
            .collect(),
        tangents: attribute(&primitive.tangents, mixes).into_iter().map(unit_tangent).collect(),
        uv_sets: primitive.uv_sets.each_ref().map(|uvs| attribute(uvs, mixes)),
        colors: attribute(&primitive.colors, mixes),
        influences: mixes.iter().map(influences).collect(),
        targets: primitive.targets.iter().map(target).collect(),
        material: primitive.material,
        ..Default::default()
    }
}
