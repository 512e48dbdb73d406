//! Soft contact shadows, baked into vertex colours.

use glam::{Quat, Vec3};

use super::shape::{Shape, direction};

const RAYS: usize = 48;
/// Surfaces farther away than this, in metres, do not occlude.
const MAX_DISTANCE: f32 = 0.14;
/// Rays start this far from the surface, beyond buttons and pockets, whose shadows would blotch so coarse a
/// mesh.
const CLEARANCE: f32 = 0.012;
const DARKEST: f32 = 0.5;
const GOLDEN_ANGLE: f32 = 137.507_77;

/// Darkens `shape` where it, or one of its `neighbours`, hides the sky.
pub fn occluded(mut shape: Shape, neighbours: &[&Shape]) -> Shape {
    let triangles: Vec<[Vec3; 3]> = (neighbours.iter().copied().chain([&shape]))
        .flat_map(|shape| {
            shape.faces.iter().map(|face| face.corners.map(|corner| shape.vertices[corner].position))
        })
        .collect();
    // Ray directions in a spiral about +Y, with a cosine-weighted density.
    let rays: Vec<Vec3> = (0..RAYS)
        .map(|ray| {
            direction(
                ray as f32 * GOLDEN_ANGLE,
                ((ray as f32 + 0.5) / RAYS as f32).sqrt().asin().to_degrees(),
            )
        })
        .collect();
    let normals = shape.normals(&shape.welds());
    for (vertex, normal) in shape.vertices.iter_mut().zip(normals) {
        let origin = vertex.position + normal * CLEARANCE;
        let in_range = |&&[a, b, c]: &&[Vec3; 3]| {
            origin.clamp(a.min(b).min(c), a.max(b).max(c)).distance(origin) < MAX_DISTANCE
                && [a, b, c].iter().any(|&corner| (corner - origin).dot(normal) > 0.0)
        };
        let near: Vec<_> = triangles.iter().filter(in_range).collect();
        let model_from_spiral = Quat::from_rotation_arc(Vec3::Y, normal);
        let blocked = rays.iter().map(|&ray| {
            let ray = model_from_spiral * ray;
            let nearest =
                near.iter().filter_map(|triangle| hit(origin, ray, triangle)).fold(MAX_DISTANCE, f32::min);
            1.0 - (nearest / MAX_DISTANCE).powi(2)
        });
        vertex.shade *= 1.0 - (1.0 - DARKEST) * blocked.sum::<f32>() / RAYS as f32;
    }
    shape
}

/// The distance along a ray to a triangle, after Möller and Trumbore (1997).
fn hit(origin: Vec3, ray: Vec3, &[a, b, c]: &[Vec3; 3]) -> Option<f32> {
    let p = ray.cross(c - a);
    let q = (origin - a).cross(b - a);
    let scale = p.dot(b - a).recip();
    let u = p.dot(origin - a) * scale;
    let v = q.dot(ray) * scale;
    let distance = q.dot(c - a) * scale;
    (u >= 0.0 && v >= 0.0 && u + v <= 1.0 && distance > 0.0).then_some(distance)
}
