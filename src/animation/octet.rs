//! Eight rotations of one character, with one joint in each SIMD lane.

use fearless_simd::{f32x8, prelude::*};

use super::Block;
use super::row::{OCTET_ROTATIONS, Octet};

/// `x`, `y`, `z` and `w`.
#[derive(Clone, Copy)]
pub struct Rotations<S: Simd>(pub [f32x8<S>; 4]);

impl<S: Simd> Rotations<S> {
    #[inline(always)]
    pub fn load(simd: S, [xy, zw]: [&Block; 2]) -> Self {
        let (x, y) = xy.0.split_at(OCTET_ROTATIONS);
        let (z, w) = zw.0.split_at(OCTET_ROTATIONS);
        Self([
            f32x8::from_slice(simd, x),
            f32x8::from_slice(simd, y),
            f32x8::from_slice(simd, z),
            f32x8::from_slice(simd, w),
        ])
    }

    #[inline(always)]
    pub fn store(self, [xy, zw]: [&mut Block; 2]) {
        let [x, y, z, w] = self.0;
        xy.0 = x.combine(y).to_array();
        zw.0 = z.combine(w).to_array();
    }

    #[inline(always)]
    pub fn lerp(from: &Octet, to: &Octet, fraction: f32x8<S>) -> Self {
        let from = Self::load(fraction.simd, from.each_ref());
        let [a, b] = [from.0, Self::load(fraction.simd, to.each_ref()).0];
        Self([b[0] - a[0], b[1] - a[1], b[2] - a[2], b[3] - a[3]]).mul_add(fraction, from)
    }

    #[inline(always)]
    pub fn w(self) -> f32x8<S> {
        self.0[3]
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> f32x8<S> {
        let [a, b] = [self.0, other.0];
        a[0].mul_add(b[0], a[1] * b[1]) + a[2].mul_add(b[2], a[3] * b[3])
    }

    #[inline(always)]
    pub fn scaled(self, factor: f32x8<S>) -> Self {
        let [x, y, z, w] = self.0;
        Self([x * factor, y * factor, z * factor, w * factor])
    }

    /// `self * factor + sum`.
    #[inline(always)]
    pub fn mul_add(self, factor: f32x8<S>, Self(sum): Self) -> Self {
        let [x, y, z, w] = self.0;
        Self([
            x.mul_add(factor, sum[0]),
            y.mul_add(factor, sum[1]),
            z.mul_add(factor, sum[2]),
            w.mul_add(factor, sum[3]),
        ])
    }

    /// The factor that gives the length `weight` to a quaternion that was lerped between two frames. Frames are
    /// close, so one Newton step from 1 is enough.
    #[inline(always)]
    pub fn factor_for(self, weight: f32x8<S>) -> f32x8<S> {
        self.dot(self).mul_add(weight * -0.5, weight * 1.5)
    }

    /// The quaternion product.
    #[inline(always)]
    pub fn multiply(self, Self([x, y, z, w]): Self) -> Self {
        let by_w = Self([x, y, z, w]).scaled(self.w());
        let by_x = Self([w, -z, y, -x]).mul_add(self.0[0], by_w);
        let by_y = Self([z, w, -x, -y]).mul_add(self.0[1], by_x);
        Self([-y, x, w, -z]).mul_add(self.0[2], by_y)
    }
}
