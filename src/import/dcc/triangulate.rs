//! Triangulates polygons, keeping their outline and winding.

use earcut::Earcut;
use glam::{DVec3, Vec3};

use crate::import::error::ReadError;
use crate::limits::{CONCAVE_CORNERS, SELF_INTERSECTING_CORNERS};
use crate::model::area_vector;

/// Calls `emit` with the corners of each triangle. `points` is the outline, followed by the holes that begin
/// at `hole_starts`. There must be at least three points, all finite.
pub fn triangulate(
    points: &[Vec3],
    hole_starts: &[usize],
    mut emit: impl FnMut([usize; 3]),
) -> Result<(), ReadError> {
    let count = hole_starts.first().copied().unwrap_or(points.len());
    let area = |triangle: [usize; 3]| area_vector(triangle.map(|corner| points[corner]));
    let fan = |apex: usize| (1..count - 1).map(move |side| [0, side, side + 1].map(|i| (apex + i) % count));
    let normal: DVec3 = fan(0).map(area).sum();

    // A fan is valid if none of its triangles is flipped. Any simple quad has a valid fan at corner 0 or 1.
    let fits = |&apex: &usize| fan(apex).all(|triangle| area(triangle).dot(normal) >= 0.0);
    if let Some(apex) = (0..2).find(fits).filter(|_| hole_starts.is_empty()) {
        fan(apex).for_each(emit);
        return Ok(());
    }

    CONCAVE_CORNERS.check(points.len())?;
    let (right, up) = normal.normalize_or(DVec3::Z).any_orthonormal_pair();
    let flat = points.iter().map(|point| [right, up].map(|axis| axis.dot(point.as_dvec3())));
    let mut corners: Vec<usize> = Vec::new();
    Earcut::new().earcut(flat, hole_starts, &mut corners);
    let ears = corners.as_chunks::<3>().0;

    // An outline that crosses itself has no defined inside, and ear clipping would leave gaps, so use a fan.
    let covered: f64 = ears.iter().map(|&ear| area(ear).dot(normal).abs()).sum();
    if hole_starts.is_empty() && (covered / normal.length_squared() - 1.0).abs() > 1e-6 {
        SELF_INTERSECTING_CORNERS.check(count)?;
        fan(0).for_each(emit);
        return Ok(());
    }
    for &[a, b, c] in ears {
        emit(if area([a, b, c]).dot(normal) < 0.0 { [a, c, b] } else { [a, b, c] });
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The signed areas of the triangles of a polygon in the plane `y = 0`, seen from above.
    fn areas(outline: &[[f32; 2]], hole_starts: &[usize]) -> Vec<f32> {
        let points: Vec<Vec3> = outline.iter().map(|&[x, y]| Vec3::new(x, 0.0, -y)).collect();
        let mut areas = Vec::new();
        let measure = |triangle: [usize; 3]| {
            let [a, b, c] = triangle.map(|corner| points[corner]);
            areas.push((b - a).cross(c - a).y / 2.0);
        };
        triangulate(&points, hole_starts, measure).unwrap();
        areas
    }

    #[test]
    fn concave_polygons_keep_their_area_and_winding_from_any_first_corner() {
        let dart = vec![[0., 0.], [2., 1.], [4., 0.], [2., 3.]];
        let cup = vec![[0., 0.], [3., 0.], [3., 3.], [2., 3.], [2., 1.], [1., 1.], [1., 3.], [0., 3.]];
        for (mut outline, mut expected) in [(dart, 4.0), (cup, 7.0)] {
            for _ in 0..2 {
                for _ in 0..outline.len() {
                    let areas = areas(&outline, &[]);
                    assert!(areas.iter().all(|area| area * expected >= 0.0), "{areas:?}");
                    assert_eq!(areas.iter().sum::<f32>(), expected);
                    outline.rotate_left(1);
                }
                outline.reverse();
                expected = -expected;
            }
        }
    }

    #[test]
    fn an_outline_that_crosses_itself_loses_no_corner_or_is_refused() {
        assert_eq!(areas(&[[0., 0.], [3., 2.], [3., 0.], [0., 1.]], &[]).len(), 2);
        let star: Vec<Vec3> = (0..300).map(|i| glam::Vec2::from_angle((i * i) as f32).extend(0.0)).collect();
        let error = triangulate(&star, &[], |_| ()).unwrap_err();
        assert_eq!(error.to_string(), "300 corners in a polygon that crosses itself; the limit is 256");
    }

    #[test]
    fn holes_stay_open() {
        let frame = [[0., 0.], [3., 0.], [3., 3.], [0., 3.], [1., 1.], [1., 2.], [2., 2.], [2., 1.]];
        assert_eq!(areas(&frame, &[4]).iter().sum::<f32>(), 8.0);
    }
}
