//! Decomposes any affine matrix into node transforms, even one that mirrors, collapses an axis or shears.

use glam::{Affine3A, DMat3, DQuat, DVec3, Quat};

use crate::model::Transform;

/// The cosine between two axes below which they count as perpendicular.
const MAX_PERPENDICULAR_COSINE: f64 = 1e-4;

/// Decomposes `matrix` into a transform and, only if `matrix` shears, a rotation to apply before that
/// transform. The pair is then the matrix's singular value decomposition.
pub fn decompose(matrix: Affine3A) -> (Transform, Option<Quat>) {
    let mut axes = [matrix.x_axis, matrix.y_axis, matrix.z_axis].map(|axis| axis.as_dvec3());
    let cosine = |i: usize| axes[i].normalize_or_zero().dot(axes[(i + 1) % 3].normalize_or_zero());
    let is_sheared = (0..3).any(|i| cosine(i).abs() > MAX_PERPENDICULAR_COSINE);
    let inner = is_sheared.then(|| make_perpendicular(&mut axes).inverse().as_quat());

    // The two longest axes fix the rotation, so a collapsed or mirrored third is only a scale.
    let shortest = (0..3).min_by(|&a, &b| axes[a].length().total_cmp(&axes[b].length())).unwrap_or(0);
    let a = (shortest + 1) % 3;
    let b = (shortest + 2) % 3;
    let (longest, second) = if axes[a].length() >= axes[b].length() { (a, b) } else { (b, a) };
    let mut basis = DVec3::AXES;
    basis[longest] = axes[longest].normalize_or(basis[longest]);
    let perpendicular = axes[second].reject_from_normalized(basis[longest]).try_normalize();
    basis[second] = perpendicular.unwrap_or_else(|| basis[longest].any_orthonormal_vector());
    basis[shortest] = basis[a].cross(basis[b]);

    let transform = Transform {
        translation: matrix.translation.into(),
        rotation: DQuat::from_mat3(&DMat3::from_cols(basis[0], basis[1], basis[2])).normalize().as_quat(),
        scale: DVec3::from(std::array::from_fn(|i| axes[i].dot(basis[i]))).as_vec3(),
    };
    (transform, inner)
}

/// One-sided Jacobi: rotates pairs of columns until all are perpendicular. Returns the total rotation.
fn make_perpendicular(axes: &mut [DVec3; 3]) -> DQuat {
    let mut rotation = DQuat::IDENTITY;
    for axis in (0..3).cycle().take(24) {
        let i = (axis + 1) % 3;
        let j = (axis + 2) % 3;
        let a = axes[i];
        let b = axes[j];
        if a.dot(b) != 0.0 {
            let angle = 0.5 * (2.0 * a.dot(b) / (a.length_squared() - b.length_squared())).atan();
            let (sin, cos) = angle.sin_cos();
            axes[i] = a * cos + b * sin;
            axes[j] = b * cos - a * sin;
            rotation *= DQuat::from_axis_angle(DVec3::AXES[axis], angle);
        }
    }
    rotation
}

#[cfg(test)]
mod tests {
    use glam::Vec3;

    use super::*;

    #[test]
    fn every_kind_of_matrix_is_put_together_again() {
        let rotation = |x, y, z| Affine3A::from_quat(Quat::from_scaled_axis(Vec3::new(x, y, z)));
        let scales = [[1., 2., 3.], [-1., 2., 3.], [2., -2., 2.], [0., 1., 2.], [0., 0., 3.], [0., 0., 0.]];
        for scale in scales.map(Vec3::from) {
            let plain =
                Affine3A::from_translation(Vec3::X) * rotation(0.3, 1.0, -2.0) * Affine3A::from_scale(scale);
            assert_eq!(decompose(plain).1, None);
            for matrix in [plain, plain * rotation(0.5, 0.2, 0.9)] {
                let (outer, inner) = decompose(matrix);
                let again = outer.to_affine() * Affine3A::from_quat(inner.unwrap_or_default());
                assert!(again.abs_diff_eq(matrix, 1e-5), "{again} is not {matrix}");
            }
        }
    }
}
