//! Blends the matrices of a vertex's joints. `shaders/shared/linear_skinning.wgsl` and
//! `shaders/shared/dual_quaternion_skinning.wgsl` are its twins.
//!
//! Dual quaternions follow Kavan et al., "Geometric Skinning with Approximate Dual Quaternion Blending" (2008).

use glam::{Affine3A, Mat3A, Quat, Vec3A, Vec4};

/// `matrices` are `(model_from_mesh, weight)`, strongest first. `dual_share` goes from linear blend skinning at 0
/// to dual-quaternion skinning at 1.
pub fn blend_joints(matrices: impl Iterator<Item = (Affine3A, f32)> + Clone, dual_share: f32) -> Affine3A {
    let linear = weighted_sum(matrices.clone());
    if dual_share == 0.0 {
        return linear;
    }
    weighted_sum([(linear, 1.0 - dual_share), (blend_dual_quaternions(matrices), dual_share)].into_iter())
}

fn weighted_sum(matrices: impl Iterator<Item = (Affine3A, f32)>) -> Affine3A {
    matrices.fold(Affine3A::ZERO, |sum, (matrix, weight)| Affine3A {
        matrix3: sum.matrix3 + matrix.matrix3 * weight,
        translation: sum.translation + matrix.translation * weight,
    })
}

/// A dual quaternion holds no scale. So each matrix is split into a stretch, which blends linearly, and a rigid
/// motion after it.
fn blend_dual_quaternions(matrices: impl Iterator<Item = (Affine3A, f32)>) -> Affine3A {
    let mut real = Vec4::ZERO;
    let mut dual = Vec4::ZERO;
    let mut stretch = Mat3A::ZERO;
    let mut strongest = None;
    for (matrix, weight) in matrices {
        let axes = orthonormal_axes(matrix.matrix3);
        let rotation = Quat::from_mat3a(&axes);
        let signed_weight = weight.copysign(strongest.get_or_insert(rotation).dot(rotation));
        real += Vec4::from(rotation) * signed_weight;
        dual += Vec4::from(Quat::from_vec4(matrix.translation.extend(0.0)) * rotation) * signed_weight;
        stretch += axes.transpose() * matrix.matrix3 * weight;
    }
    let rotation = Quat::from_vec4(real / real.length());
    let translation = (Quat::from_vec4(dual / real.length()) * rotation.conjugate()).xyz();
    Affine3A { matrix3: Mat3A::from_quat(rotation) * stretch, translation: translation.into() }
}

/// By Gram-Schmidt. The identity if a scale of zero has left no axes.
fn orthonormal_axes(matrix: Mat3A) -> Mat3A {
    let axes = matrix.x_axis.try_normalize().and_then(|x| {
        let z: Vec3A = x.cross(matrix.y_axis).try_normalize()?;
        Some(Mat3A::from_cols(x, z.cross(x), z))
    });
    axes.unwrap_or(Mat3A::IDENTITY)
}

#[cfg(test)]
mod tests {
    use glam::{Vec3, vec3};

    use super::*;

    #[test]
    fn a_twist_about_any_line_keeps_its_radius_at_any_scale() {
        let pivot = Affine3A::from_translation(vec3(3.0, 1.0, -2.0));
        for scale in [1.0, 0.01, -2.0] {
            let twisted = |degrees: f32| {
                Affine3A::from_scale(Vec3::splat(scale))
                    * pivot
                    * Affine3A::from_rotation_y(degrees.to_radians())
                    * pivot.inverse()
            };
            let point = pivot.transform_point3(Vec3::X);
            let at = |share| {
                blend_joints([(twisted(350.0), 0.5), (twisted(130.0), 0.5)].into_iter(), share)
                    .transform_point3(point)
            };
            assert!(at(1.0).distance(twisted(60.0).transform_point3(point)) < 1e-5 * scale.abs());
            assert!(at(0.5).distance(at(0.0).midpoint(at(1.0))) < 1e-5 * scale.abs());
        }
    }

    #[test]
    fn one_joint_gives_its_own_matrix_even_if_sheared_or_collapsed() {
        let sheared =
            Affine3A::from_cols_array(&[1.0, 2.0, 0.5, 0.0, -3.0, 1.0, 0.2, 0.1, 4.0, 5.0, 6.0, 7.0]);
        for matrix in [sheared, Affine3A { matrix3: Mat3A::ZERO, ..sheared }] {
            assert!(blend_joints([(matrix, 1.0)].into_iter(), 1.0).abs_diff_eq(matrix, 1e-5));
        }
    }
}
