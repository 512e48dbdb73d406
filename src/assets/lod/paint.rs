//! Vertex colours in place of textures, for LODs that are shaded by vertex.

use glam::{Vec2, Vec3, Vec4, Vec4Swizzles};

use super::Source;
use crate::assets::Vertex;
use crate::assets::atlas::{self, Textures};
use crate::assets::vertex::Point;
use crate::model::{AlphaMode, MapKind};
use crate::random::Random;
use crate::triangle_tree::TriangleTree;

const SWATCHES: usize = 1024;
/// A surface covers another from at most this share of the character's size.
const MAX_COVER_GAP: f32 = 1.0 / 16.0;
/// Light may be computed by vertex on triangles whose typical side is at most this many times the LOD's error.
const MAX_DENSE_SIDE: f32 = 6.0;
/// Vertex colours may replace a texture if they differ from it by this little. It is a root mean square, of
/// colours whose square roots are compared, as the eye roughly does.
const MAX_DENSE_COLOR_ERROR: f32 = 0.03;

/// A sample of the surface at one point. Each swatch of a mesh represents the same area.
#[derive(Clone, Copy)]
pub struct Swatch {
    position: Vec3,
    normal: Vec3,
    color: Vec4,
    flags: u16,
    /// The palette entry that moves it most.
    entry: u16,
}

impl Swatch {
    fn new(textures: &Textures, corners: [&Point; 3], shares: [f32; 3]) -> Self {
        let mean = |of: &dyn Fn(&Point) -> Vec4| {
            corners.iter().zip(shares).map(|(corner, share)| of(corner) * share).sum::<Vec4>()
        };
        let mut vertex = corners[0].vertex;
        vertex.set_color(mean(&|point| point.vertex.linear_color()));
        Self {
            position: mean(&|point| point.position.extend(0.0)).truncate(),
            normal: mean(&|point| point.normal.extend(0.0)).truncate(),
            color: color_at(textures, &vertex, mean(&|point| point.vertex.uvs.into()), 0.0),
            flags: vertex.flags,
            entry: vertex.palette_indices[0],
        }
    }
}

/// All the triangles of a part, some of which may lie over others.
pub struct Layers<'a> {
    triangles: Vec<[&'a Point; 3]>,
    tree: TriangleTree,
}

impl<'a> Layers<'a> {
    pub fn new(meshes: impl Iterator<Item = (&'a [Point], &'a [u32])>) -> Self {
        let triangles: Vec<_> = meshes.flat_map(|(points, indices)| triangles(points, indices)).collect();
        Self {
            tree: TriangleTree::new(triangles.iter().map(|it| it.map(|point| point.position)).collect()),
            triangles,
        }
    }

    /// `swatch` in the colour of the outermost surface that covers it. Simplifying lets skin break through the coat
    /// over it, or takes the coat away, and neither shows if the skin has the coat's colour.
    pub fn outer(&self, source: &Source, swatch: &Swatch) -> Swatch {
        let reach = 1e-5 * source.size..MAX_COVER_GAP * source.size;
        let covers = self.tree.nearby_hits(swatch.position, swatch.normal, reach).filter_map(|hit| {
            let corners = self.triangles[hit.triangle];
            let cover = Swatch::new(source.textures, corners, hit.barycentric.into());
            let material = &source.input.model.materials[usize::from(corners[0].vertex.material)];
            let is_solid = match material.alpha {
                AlphaMode::Opaque => true,
                AlphaMode::Mask { cutoff } => cover.color.w >= cutoff,
                AlphaMode::Blend => cover.color.w >= 0.5,
            };
            // An arm that hangs beside the body does not stay there.
            let stays = corners[0].vertex.influences().any(|(entry, _)| entry == usize::from(swatch.entry));
            (is_solid && stays && cover.normal.dot(swatch.normal) > 0.5).then_some((hit.distance, cover))
        });
        let outermost = covers.max_by(|a, b| a.0.total_cmp(&b.0));
        outermost.map_or(*swatch, |(_, cover)| Swatch { color: cover.color, flags: cover.flags, ..*swatch })
    }
}

/// The base colour that the shader gives `vertex` at `uvs`, before tinting.
pub fn color_at(textures: &Textures, vertex: &Vertex, uvs: Vec4, footprint: f32) -> Vec4 {
    vertex.linear_color() * map_at(textures, vertex.material.into(), MapKind::BaseColor, uvs, footprint)
}

/// The value of one of a material's maps, given both UV sets. White if it has no such map.
pub fn map_at(textures: &Textures, material: usize, kind: MapKind, uvs: Vec4, footprint: f32) -> Vec4 {
    let placement = textures.materials[material].maps[kind as usize].as_ref();
    let uv: Vec2 =
        if placement.is_some_and(|placement| placement.map.uv_set == 1) { uvs.zw() } else { uvs.xy() };
    atlas::sample(textures, material, kind, uv, footprint).unwrap_or(Vec4::ONE)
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
            swatches.push(Swatch::new(textures, corners, shares));
        }
    }
    (swatches, area as f32)
}

/// Gives each point the colour of the texture under it, if that looks the same in a LOD with `error`. Returns
/// whether it did.
pub fn paint_if_dense(source: &Source, points: &mut [Point], indices: &[u32], error: f32) -> bool {
    let has_relief = |point: &Point| {
        let maps = &source.textures.materials[usize::from(point.vertex.material)].maps;
        [MapKind::Normal, MapKind::Occlusion].iter().any(|&kind| maps[kind as usize].is_some())
    };
    let area = area(points, indices);
    let by_area = |of: &dyn Fn([&Point; 3]) -> f64| {
        (triangles(points, indices).map(|corners| of(corners) * area_of(corners)).sum::<f64>() / area) as f32
    };
    if points.iter().any(has_relief) || (2.0 * by_area(&area_of)).sqrt() > MAX_DENSE_SIDE * error {
        return false;
    }

    // A pixel covers about twice the error.
    let uv_area = triangles(points, indices).map(|corners| {
        let [a, b, c] = corners.map(|corner| Vec4::from(corner.vertex.uvs).xy());
        f64::from((b - a).perp_dot(c - a).abs()) / 2.0
    });
    let footprint = 2.0 * error * (uv_area.sum::<f64>() / area).sqrt() as f32;
    let color = |vertex: &Vertex| color_at(source.textures, vertex, vertex.uvs.into(), footprint);
    let squared_error = by_area(&|corners| {
        let mean = |of: &dyn Fn(&Vertex) -> Vec4| {
            corners.iter().map(|corner| of(&corner.vertex)).sum::<Vec4>() / 3.0
        };
        let mut center = Vertex { uvs: mean(&|vertex| vertex.uvs.into()).into(), ..corners[0].vertex };
        center.set_color(mean(&Vertex::linear_color));
        let [textured, painted] = [color(&center), mean(&color)].map(|color| color.truncate().map(f32::sqrt));
        f64::from(textured.distance_squared(painted) / 3.0)
    });
    let is_dense = squared_error.sqrt() <= MAX_DENSE_COLOR_ERROR;
    if is_dense {
        points.iter_mut().for_each(|point| point.vertex.set_color(color(&point.vertex)));
    }
    is_dense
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
