//! Vertex colours for distant LODs: each vertex takes the mean colour of the surface that it replaces.

use glam::{Vec2, Vec3, Vec4, Vec4Swizzles};

use crate::assets::Vertex;
use crate::assets::atlas::{self, Textures};
use crate::assets::vertex::Point;
use crate::model::MapKind;
use crate::random::Random;

const SWATCHES: usize = 1024;

/// A sample of the surface at one point. Each swatch of a mesh represents the same area.
pub struct Swatch {
    position: Vec3,
    normal: Vec3,
    color: Vec4,
    flags: u16,
}

/// The base colour that the shader gives `vertex` at `uvs`, before tinting.
pub fn color_at(textures: &Textures, vertex: &Vertex, uvs: Vec4, footprint: f32) -> Vec4 {
    let material = usize::from(vertex.material);
    let placement = textures.materials[material].maps[MapKind::BaseColor as usize].as_ref();
    let uv: Vec2 =
        if placement.is_some_and(|placement| placement.map.uv_set == 1) { uvs.zw() } else { uvs.xy() };
    vertex.linear_color()
        * atlas::sample(textures, material, MapKind::BaseColor, uv, footprint).unwrap_or(Vec4::ONE)
}

fn triangles<'a>(points: &'a [Point], indices: &'a [u32]) -> impl Iterator<Item = [&'a Point; 3]> {
    indices.as_chunks::<3>().0.iter().map(|triangle| triangle.map(|index| &points[index as usize]))
}

fn area_of([a, b, c]: [&Point; 3]) -> f64 {
    f64::from((b.position - a.position).cross(c.position - a.position).length()) / 2.0
}

pub fn area(points: &[Point], indices: &[u32]) -> f64 {
    triangles(points, indices).map(area_of).sum()
}

/// Returns swatches spread evenly over a mesh, and the mesh's area.
pub fn swatches(textures: &Textures, points: &[Point], indices: &[u32]) -> (Vec<Swatch>, f32) {
    let area = area(points, indices);
    let mut swatches = Vec::new();
    let mut covered = 0.0;
    let mut random = Random::new(0);
    for corners in triangles(points, indices) {
        covered += area_of(corners);
        while (swatches.len() as f64 + 0.5) * area < covered * SWATCHES as f64 {
            let root = random.unit().sqrt();
            let across = random.unit();
            let shares = [1.0 - root, root * (1.0 - across), root * across];
            let mean = |of: &dyn Fn(&Point) -> Vec4| {
                corners.iter().zip(shares).map(|(corner, share)| of(corner) * share).sum::<Vec4>()
            };
            let mut vertex = corners[0].vertex;
            vertex.set_color(mean(&|point| point.vertex.linear_color()));
            swatches.push(Swatch {
                position: mean(&|point| point.position.extend(0.0)).truncate(),
                normal: mean(&|point| point.normal.extend(0.0)).truncate(),
                color: color_at(textures, &vertex, mean(&|point| point.vertex.uvs.into()), 0.0),
                flags: vertex.flags,
            });
        }
    }
    (swatches, area as f32)
}

/// Gives each point the most common tint among the swatches nearest to it, and the mean colour of the
/// swatches with that tint.
pub fn paint(points: &mut [Point], swatches: &[Swatch]) {
    // Normals count too: the far side of a thin limb is close, but is a different surface.
    let distance = |point: &Point, swatch: &Swatch| {
        point.position.distance_squared(swatch.position) * (2.0 - point.normal.dot(swatch.normal))
    };
    let mut nearest: Vec<Vec<&Swatch>> = vec![Vec::new(); points.len()];
    for swatch in swatches {
        let distances = points.iter().map(|point| distance(point, swatch)).enumerate();
        if let Some((index, _)) = distances.min_by(|a, b| a.1.total_cmp(&b.1)) {
            nearest[index].push(swatch);
        }
    }
    for (point, mut own) in points.iter_mut().zip(nearest) {
        if own.is_empty() {
            own.extend(swatches.iter().min_by(|a, b| distance(point, a).total_cmp(&distance(point, b))));
        }
        own.sort_by_key(|swatch| swatch.flags);
        if let Some(commonest) = own.chunk_by(|a, b| a.flags == b.flags).max_by_key(|alike| alike.len()) {
            point.vertex.flags = commonest[0].flags;
            point.vertex.set_color(
                commonest.iter().map(|swatch| swatch.color).sum::<Vec4>() / commonest.len() as f32,
            );
        }
    }
}
