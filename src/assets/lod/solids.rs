//! Finds the triangles whose backs cannot be seen, because they are the skin of a solid.
//!
//! Many exporters mark every material as double-sided. Culling the backs of solids spares the rasteriser half
//! of their triangles.

use std::collections::HashMap;
use std::f32::consts::PI;

use glam::Vec3;

/// A solid's openings may have this share of its area. Those of a neck or a cuff are smaller, and other parts
/// cover them. Those of a hood or a skirt are larger.
const MAX_OPEN_SHARE: f32 = 0.1;

/// A connected run of triangles.
#[derive(Clone, Copy, Default)]
struct Shell {
    area: f32,
    /// Six times the volume. Negative if the triangles face inward.
    volume: f32,
    /// The length of the edges that have a triangle on one side only.
    border: f32,
}

/// For each triangle, whether it is part of a solid. Corners at the same position must have the same index.
pub fn find(positions: &[Vec3], triangles: &[[u32; 3]]) -> Vec<bool> {
    let mut parents: Vec<u32> = (0..positions.len() as u32).collect();
    // For each edge, how many more triangles run along it one way than the other.
    let mut edges: HashMap<[u32; 2], i32> = HashMap::new();
    for &[a, b, c] in triangles {
        for [from, to] in [[a, b], [b, c], [c, a]] {
            *edges.entry([from.min(to), from.max(to)]).or_default() += if from < to { 1 } else { -1 };
            let joined = root(&mut parents, from);
            parents[joined] = root(&mut parents, to) as u32;
        }
    }

    let mut shells = vec![Shell::default(); positions.len()];
    for triangle in triangles {
        let root = root(&mut parents, triangle[0]);
        let [a, b, c] = triangle.map(|corner| positions[corner as usize] - positions[root]);
        shells[root].area += (b - a).cross(c - a).length() / 2.0;
        shells[root].volume += a.dot(b.cross(c));
        for (from, to) in [(0, 1), (1, 2), (2, 0)].map(|(from, to)| (triangle[from], triangle[to])) {
            if edges[&[from.min(to), from.max(to)]] != 0 {
                shells[root].border += positions[from as usize].distance(positions[to as usize]);
            }
        }
    }
    // No border encloses more area than a circle of its length.
    let is_solid =
        |shell: Shell| shell.volume > 0.0 && shell.border.powi(2) / (4.0 * PI) <= MAX_OPEN_SHARE * shell.area;
    triangles.iter().map(|triangle| is_solid(shells[root(&mut parents, triangle[0])])).collect()
}

/// The representative of `point`'s set in a union-find forest.
fn root(parents: &mut [u32], mut point: u32) -> usize {
    while parents[point as usize] != point {
        parents[point as usize] = parents[parents[point as usize] as usize];
        point = parents[point as usize];
    }
    point as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A cone of 16 sides with its tip up, and then the 16 triangles of its base.
    fn cone(height: f32) -> (Vec<Vec3>, Vec<[u32; 3]>) {
        let rim = (0..16).map(|step| glam::Quat::from_rotation_y(step as f32 * PI / 8.0) * Vec3::X);
        let sides = (0..16).map(|step| [step, (step + 1) % 16, 16]);
        let base = (0..16).map(|step| [(step + 1) % 16, step, 17]);
        (rim.chain([Vec3::Y * height, Vec3::ZERO]).collect(), sides.chain(base).collect())
    }

    #[test]
    fn a_shell_is_solid_if_it_faces_outward_and_is_nearly_closed() {
        let (hat, triangles) = cone(1.0);
        assert_eq!(find(&hat, &triangles), [true; 32]);
        assert_eq!(find(&hat, &triangles[..16]), [false; 16]);
        let inside_out: Vec<_> = triangles.iter().map(|&[a, b, c]| [b, a, c]).collect();
        assert_eq!(find(&hat, &inside_out), [false; 32]);
        let (spike, _) = cone(20.0);
        assert_eq!(find(&spike, &triangles[..16]), [true; 16]);
    }

    #[test]
    fn each_shell_is_judged_by_itself() {
        let (mut positions, mut triangles) = cone(1.0);
        positions.extend([Vec3::X, Vec3::Y, Vec3::Z].map(|corner| corner * 0.1));
        triangles.push([18, 19, 20]);
        assert_eq!(find(&positions, &triangles)[31..], [true, false]);
    }
}
