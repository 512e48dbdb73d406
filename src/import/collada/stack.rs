//! A node's stack of transform elements, and its expression as translation, rotation and scale.

use glam::{Affine3A, Mat3, Mat3A, Mat4, Quat, Vec3};
use roxmltree::NodeId;

use super::xml::{Element, Xml};
use crate::import::affine::decompose;
use crate::import::error::ReadError;
use crate::model::Transform;

/// Axes further than this from perpendicular, in radians, are sheared. A smaller error is rounding in the
/// file.
const SHEAR_TOLERANCE: f32 = 5e-4;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Translate,
    Rotate,
    Scale,
    Matrix,
    LookAt,
    Skew,
}

/// One transform element.
#[derive(Clone, Copy)]
pub struct Step {
    pub element: NodeId,
    pub kind: Kind,
    /// As written, padded with zeros.
    pub values: [f32; 16],
}

impl Kind {
    /// The kind of a transform element, and how many numbers it holds.
    pub fn of(element: Element) -> Option<(Self, usize)> {
        Some(match element.kind() {
            "translate" => (Self::Translate, 3),
            "rotate" => (Self::Rotate, 4),
            "scale" => (Self::Scale, 3),
            "matrix" => (Self::Matrix, 16),
            "lookat" => (Self::LookAt, 9),
            "skew" => (Self::Skew, 7),
            _ => return None,
        })
    }
}

/// A node's steps, outermost first.
pub fn read(node: Element) -> Result<Vec<Step>, ReadError> {
    let steps = node.children().filter_map(|element| Some((element, Kind::of(element)?)));
    steps
        .map(|(element, (kind, width))| {
            Ok(Step { element: element.id(), kind, values: values(element, width)? })
        })
        .collect()
}

pub fn values(element: Element, width: usize) -> Result<[f32; 16], ReadError> {
    let numbers = element.numbers()?;
    let mut values = [0.0; 16];
    if numbers.len() != width {
        return Err(element.error(format_args!("{} numbers, where {width} are needed", numbers.len())));
    }
    values[..width].copy_from_slice(&numbers);
    if values[12..15].iter().any(|number| number.abs() > 1e-3) {
        return Err(element.error("the last row is not 0 0 0 1; it is a projection, or written by columns"));
    }
    Ok(values)
}

pub fn affine_from_rows(rows: &[f32; 16], metres_per_unit: f32) -> Affine3A {
    let matrix = Affine3A::from_mat4(Mat4::from_cols_array(rows).transpose());
    Affine3A { translation: matrix.translation * metres_per_unit, ..matrix }
}

impl Step {
    fn vector(&self, start: usize) -> Vec3 {
        Vec3::from_slice(&self.values[start..])
    }

    pub fn to_affine(self, metres_per_unit: f32) -> Affine3A {
        match self.kind {
            Kind::Translate | Kind::Rotate | Kind::Scale => self.to_transform(metres_per_unit).to_affine(),
            Kind::Matrix => affine_from_rows(&self.values, metres_per_unit),
            Kind::LookAt => {
                let [eye, interest, up] = [0, 3, 6].map(|start| self.vector(start));
                let back = (eye - interest).normalize_or(Vec3::Z);
                let right = up.cross(back).normalize_or(back.any_orthonormal_vector());
                let axes = Mat3::from_cols(right, back.cross(right), back);
                Affine3A::from_mat3_translation(axes, eye * metres_per_unit)
            }
            // As in RenderMan: points slide along the second vector until the first has rotated by the angle.
            Kind::Skew => {
                let rotated_axis = self.vector(1);
                let along = self.vector(4).normalize_or_zero();
                let across = rotated_axis.reject_from_normalized(along).normalize_or_zero();
                let before = rotated_axis.dot(along).atan2(rotated_axis.dot(across));
                let slide = along * ((before + self.values[0].to_radians()).tan() - before.tan());
                let shear = Mat3::from_cols(slide * across.x, slide * across.y, slide * across.z);
                Affine3A::from_mat3(Mat3::IDENTITY + shear)
            }
        }
    }

    /// The step as a transform, with any shear dropped.
    fn to_transform(self, metres_per_unit: f32) -> Transform {
        let mut transform = Transform::IDENTITY;
        match self.kind {
            Kind::Translate => transform.translation = self.vector(0) * metres_per_unit,
            Kind::Scale => transform.scale = self.vector(0),
            Kind::Rotate => {
                let rotation = |axis| Quat::from_axis_angle(axis, self.values[3].to_radians());
                transform.rotation = self.vector(0).try_normalize().map_or(Quat::IDENTITY, rotation);
            }
            _ => transform = nearest_transform(self.to_affine(metres_per_unit)),
        }
        transform
    }
}

/// The product of the steps, which is right if [`is_exact`] holds. Composing transforms, rather than
/// matrices, keeps the rotation stable while a scale passes through zero.
pub fn compose(steps: &[Step], metres_per_unit: f32) -> Transform {
    steps.iter().map(|step| step.to_transform(metres_per_unit)).fold(Transform::IDENTITY, |outer, inner| {
        Transform {
            translation: outer.translation + outer.rotation * (outer.scale * inner.translation),
            rotation: (outer.rotation * inner.rotation).normalize(),
            scale: outer.scale * inner.scale,
        }
    })
}

/// Whether a single transform equals the product of the steps.
pub fn is_exact(steps: &[Step]) -> bool {
    let product: Mat3A = steps.iter().map(|step| step.to_affine(1.0).matrix3).product();
    let composed = compose(steps, 1.0).to_affine().matrix3;
    (0..3).all(|axis| {
        product.col(axis).distance(composed.col(axis)) <= SHEAR_TOLERANCE * product.col(axis).length()
    })
}

/// The transform nearest to `matrix`, without shear. A mirror is always put on X, so that it cannot change
/// axis from key to key.
pub fn nearest_transform(matrix: Affine3A) -> Transform {
    let mirror = Vec3::new(if matrix.matrix3.determinant() < 0.0 { -1.0 } else { 1.0 }, 1.0, 1.0);
    let (outer, inner) = decompose(matrix * Affine3A::from_scale(mirror));
    let lengths = Vec3::from([0, 1, 2].map(|axis| matrix.matrix3.col(axis).length()));
    Transform { rotation: outer.rotation * inner.unwrap_or_default(), scale: lengths * mirror, ..outer }
}

/// A sheared matrix as the product of two transforms, outer and inner.
pub fn factor(matrix: Affine3A) -> [Transform; 2] {
    let (outer, inner) = decompose(matrix);
    [outer, Transform { rotation: inner.unwrap_or_default(), ..Transform::IDENTITY }]
}
