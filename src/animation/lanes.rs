//! Vectors, rotations and matrices in structure-of-arrays form, with one character in each SIMD lane.
//!
//! Every function is `#[inline(always)]`, so that it takes its instruction set from the `#[simd]` function
//! that calls it.

use std::ops::{Add, Mul, Sub};

use fearless_simd::prelude::*;
use glam::{Quat, Vec3};

use super::Cell;

/// One number of each character in a group: 4 with SSE and NEON, 8 with AVX2, 16 with AVX-512.
pub type Lanes<S> = <S as Simd>::f32s;

#[derive(Clone, Copy)]
pub struct Vector<S: Simd>(pub Lanes<S>, pub Lanes<S>, pub Lanes<S>);

impl<S: Simd> Vector<S> {
    #[inline(always)]
    pub fn splat(simd: S, v: Vec3) -> Self {
        Self(S::f32s::splat(simd, v.x), S::f32s::splat(simd, v.y), S::f32s::splat(simd, v.z))
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> Lanes<S> {
        self.0.mul_add(other.0, self.1.mul_add(other.1, self.2 * other.2))
    }

    #[inline(always)]
    pub fn cross(self, other: Self) -> Self {
        Self(
            self.1.mul_sub(other.2, self.2 * other.1),
            self.2.mul_sub(other.0, self.0 * other.2),
            self.0.mul_sub(other.1, self.1 * other.0),
        )
    }

    /// `self.cross(other) + sum`, in as many operations as the cross product alone.
    #[inline(always)]
    fn cross_add(self, other: Self, sum: Self) -> Self {
        Self(
            self.1.mul_add(other.2, (-self.2).mul_add(other.1, sum.0)),
            self.2.mul_add(other.0, (-self.0).mul_add(other.2, sum.1)),
            self.0.mul_add(other.1, (-self.1).mul_add(other.0, sum.2)),
        )
    }

    /// `self * factor + sum`.
    #[inline(always)]
    fn mul_add(self, factor: Lanes<S>, sum: Self) -> Self {
        Self(self.0.mul_add(factor, sum.0), self.1.mul_add(factor, sum.1), self.2.mul_add(factor, sum.2))
    }

    #[inline(always)]
    pub fn length(self) -> Lanes<S> {
        self.dot(self).sqrt()
    }

    /// Scales to unit length. A zero vector stays zero.
    #[inline(always)]
    pub fn normalize(self) -> Self {
        self * self.length().max(1e-18).recip()
    }

    /// The component perpendicular to the unit vector `axis`.
    #[inline(always)]
    pub fn reject_from(self, axis: Self) -> Self {
        self - axis * self.dot(axis)
    }
}

impl<S: Simd> Add for Vector<S> {
    type Output = Self;
    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0, self.1 + other.1, self.2 + other.2)
    }
}

impl<S: Simd> Sub for Vector<S> {
    type Output = Self;
    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self(self.0 - other.0, self.1 - other.1, self.2 - other.2)
    }
}

impl<S: Simd> Mul<Lanes<S>> for Vector<S> {
    type Output = Self;
    #[inline(always)]
    fn mul(self, factor: Lanes<S>) -> Self {
        Self(self.0 * factor, self.1 * factor, self.2 * factor)
    }
}

/// A quaternion.
#[derive(Clone, Copy)]
pub struct Rotation<S: Simd> {
    pub axis: Vector<S>,
    pub w: Lanes<S>,
}

impl<S: Simd> Rotation<S> {
    #[inline(always)]
    pub fn splat(simd: S, rotation: Quat) -> Self {
        Self { axis: Vector::splat(simd, rotation.xyz()), w: S::f32s::splat(simd, rotation.w) }
    }

    /// The shortest rotation between two unit vectors. Opposite vectors have no unique one, and give the
    /// identity.
    #[inline(always)]
    pub fn arc(from: Vector<S>, to: Vector<S>) -> Self {
        Self { axis: from.cross(to), w: (from.dot(to) + 1.0).max(1e-9) }.normalize()
    }

    #[inline(always)]
    pub fn length(self) -> Lanes<S> {
        self.w.mul_add(self.w, self.axis.dot(self.axis)).sqrt()
    }

    #[inline(always)]
    pub fn normalize(self) -> Self {
        let inverse = self.length().recip();
        Self { axis: self.axis * inverse, w: self.w * inverse }
    }

    /// Rotates `v`. The quaternion must have unit length.
    #[inline(always)]
    pub fn rotate(self, v: Vector<S>) -> Vector<S> {
        self.add_rotation_of(v, v)
    }

    /// `sum`, plus how far the rotation moves `v`.
    #[inline(always)]
    pub fn add_rotation_of(self, v: Vector<S>, sum: Vector<S>) -> Vector<S> {
        let twice = self.axis.cross(v + v);
        self.axis.cross_add(twice, twice.mul_add(self.w, sum))
    }

    /// The form that a rigid palette entry has. The quaternion must have unit length.
    #[inline(always)]
    pub fn to_rodrigues(self) -> Vector<S> {
        let one = S::f32s::splat(self.w.token(), 1.0);
        self.axis * (one / (self.w + one.copysign(self.w)))
    }

    /// The quaternion must have unit length.
    #[inline(always)]
    pub fn to_matrix(self, translation: Vector<S>) -> Matrix<S> {
        let Self { axis: Vector(x, y, z), w } = self;
        let one = S::f32s::splat(w.token(), 1.0);
        let Vector(x2, y2, z2) = self.axis + self.axis;
        let wx = w * x2;
        let wy = w * y2;
        let wz = w * z2;
        let rest_x = (-x).mul_add(x2, one);
        let rest_y = (-y).mul_add(y2, one);
        Matrix([
            [(-z).mul_add(z2, rest_y), x.mul_sub(y2, wz), x.mul_add(z2, wy), translation.0],
            [x.mul_add(y2, wz), (-z).mul_add(z2, rest_x), y.mul_sub(z2, wx), translation.1],
            [x.mul_sub(z2, wy), y.mul_add(z2, wx), (-y).mul_add(y2, rest_x), translation.2],
        ])
    }
}

impl<S: Simd> Mul for Rotation<S> {
    type Output = Self;
    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        let axis = self.axis.cross_add(other.axis, other.axis.mul_add(self.w, self.axis * other.w));
        Self { axis, w: self.w.mul_sub(other.w, self.axis.dot(other.axis)) }
    }
}

/// Vector `index` of `numbers`.
#[inline(always)]
pub fn load<S: Simd>(simd: S, numbers: &[f32], index: usize) -> Lanes<S> {
    S::f32s::from_slice(simd, &numbers[index * S::f32s::LEN..][..S::f32s::LEN])
}

#[inline(always)]
pub fn store<S: Simd>(lanes: Lanes<S>, numbers: &mut [f32], index: usize) {
    lanes.store_slice(&mut numbers[index * S::f32s::LEN..][..S::f32s::LEN]);
}

/// The three rows of an affine matrix.
#[derive(Clone, Copy)]
pub struct Matrix<S: Simd>(pub [[Lanes<S>; 4]; 3]);

const INDICES: [[usize; 4]; 3] = [[0, 1, 2, 3], [4, 5, 6, 7], [8, 9, 10, 11]];

/// Applies `$f` to each of twelve numbers. Closures would not inherit the caller's instruction set.
macro_rules! each_number {
    ($rows:expr, |$n:ident| $f:expr) => {{
        let [a, b, c] = $rows;
        [each_number!(@row a, $n, $f), each_number!(@row b, $n, $f), each_number!(@row c, $n, $f)]
    }};
    (@row $row:ident, $n:ident, $f:expr) => {
        [{ let $n = &$row[0]; $f }, { let $n = &$row[1]; $f }, { let $n = &$row[2]; $f }, { let $n = &$row[3]; $f }]
    };
}

impl<S: Simd> Matrix<S> {
    #[inline(always)]
    pub fn splat(simd: S, rows: &[Cell; 3]) -> Self {
        Self(each_number!(rows, |number| S::f32s::splat(simd, *number)))
    }

    /// Matrix `index` of those that [`Self::store`] put in `numbers`.
    #[inline(always)]
    pub fn load(simd: S, numbers: &[f32], index: usize) -> Self {
        let width = S::f32s::LEN;
        let own = &numbers[index * 12 * width..][..12 * width];
        Self(each_number!(INDICES, |element| load(simd, own, *element)))
    }

    #[inline(always)]
    pub fn store(&self, numbers: &mut [f32], index: usize) {
        let width = S::f32s::LEN;
        let own = &mut numbers[index * 12 * width..][..12 * width];
        each_number!(INDICES, |element| store::<S>(self.0[element / 4][element % 4], own, *element));
    }

    pub fn lane(&self, lane: usize) -> [Cell; 3] {
        each_number!(&self.0, |lanes| lanes[lane])
    }

    #[inline(always)]
    pub fn column(&self, index: usize) -> Vector<S> {
        Vector(self.0[0][index], self.0[1][index], self.0[2][index])
    }

    /// `self * scale`: the scale is applied first.
    #[inline(always)]
    pub fn scaled(mut self, scale: Vector<S>) -> Self {
        for row in &mut self.0 {
            *row = [row[0] * scale.0, row[1] * scale.1, row[2] * scale.2, row[3]];
        }
        self
    }

    /// `self * translation`: the translation is applied first.
    #[inline(always)]
    pub fn translated(mut self, by: Vector<S>) -> Self {
        for [x, y, z, w] in &mut self.0 {
            *w = x.mul_add(by.0, y.mul_add(by.1, z.mul_add(by.2, *w)));
        }
        self
    }

    /// Transforms `v` by the inverse of this matrix. Gives zero where the matrix is singular.
    #[inline(always)]
    pub fn inverse_transform_vector(&self, v: Vector<S>) -> Vector<S> {
        let x = self.column(0);
        let y = self.column(1);
        let z = self.column(2);
        let determinant = x.dot(y.cross(z));
        let inverse = determinant.abs().simd_gt(1e-30).select(determinant.recip(), determinant);
        Vector(y.cross(z).dot(v), z.cross(x).dot(v), x.cross(y).dot(v)) * inverse
    }

    #[inline(always)]
    pub fn inverse_transform_point(&self, point: Vector<S>) -> Vector<S> {
        self.inverse_transform_vector(point - self.column(3))
    }

    /// One row of `other * self`, given the same row of `other`.
    #[inline(always)]
    pub fn product_row(&self, [x, y, z, w]: [Lanes<S>; 4]) -> [Lanes<S>; 4] {
        let [a, b, c] = &self.0;
        [
            x.mul_add(a[0], y.mul_add(b[0], z * c[0])),
            x.mul_add(a[1], y.mul_add(b[1], z * c[1])),
            x.mul_add(a[2], y.mul_add(b[2], z * c[2])),
            x.mul_add(a[3], y.mul_add(b[3], z.mul_add(c[3], w))),
        ]
    }
}

impl<S: Simd> Mul for Matrix<S> {
    type Output = Self;
    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        Self([other.product_row(self.0[0]), other.product_row(self.0[1]), other.product_row(self.0[2])])
    }
}
