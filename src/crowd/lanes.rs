//! Eight vectors on the ground. Everything is inlined, so it takes on its caller's instruction set.

use std::ops::{Add, Mul, Sub};

use fearless_simd::{f32x8, mask32x8, prelude::*};
use glam::Vec2;

/// Added to a length before dividing by it.
pub const TINY: f32 = 1e-9;

#[derive(Clone, Copy)]
pub struct Vec2x8<S: Simd> {
    pub x: f32x8<S>,
    pub z: f32x8<S>,
}

impl<S: Simd> Vec2x8<S> {
    #[inline(always)]
    pub fn splat(simd: S, vector: Vec2) -> Self {
        Self { x: f32x8::splat(simd, vector.x), z: f32x8::splat(simd, vector.y) }
    }

    #[inline(always)]
    pub fn from_fn(simd: S, vector: impl Fn(usize) -> Vec2) -> Self {
        Self {
            x: f32x8::from_fn(simd, |lane| vector(lane).x),
            z: f32x8::from_fn(simd, |lane| vector(lane).y),
        }
    }

    #[inline(always)]
    pub fn select(mask: mask32x8<S>, if_true: Self, if_false: Self) -> Self {
        Self { x: mask.select(if_true.x, if_false.x), z: mask.select(if_true.z, if_false.z) }
    }

    #[inline(always)]
    pub fn lane(&self, lane: usize) -> Vec2 {
        Vec2::new(self.x[lane], self.z[lane])
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> f32x8<S> {
        self.x.mul_add(other.x, self.z * other.z)
    }

    #[inline(always)]
    pub fn length_squared(self) -> f32x8<S> {
        self.dot(self)
    }

    #[inline(always)]
    pub fn length(self) -> f32x8<S> {
        self.length_squared().sqrt()
    }

    /// The vector rotated 90 degrees to the right, with Y up.
    #[inline(always)]
    pub fn right(self) -> Self {
        Self { x: -self.z, z: self.x }
    }

    #[inline(always)]
    pub fn is_zero(self) -> mask32x8<S> {
        self.x.simd_eq(0.0) & self.z.simd_eq(0.0)
    }

    #[inline(always)]
    pub fn is_longer_than(self, length: f32x8<S>) -> mask32x8<S> {
        self.length_squared().simd_gt(length * length)
    }

    /// Clamps the vector's length to `length`. It costs little if no lane is too long.
    #[inline(always)]
    pub fn limit(self, length: f32x8<S>) -> Self {
        let is_too_long = self.is_longer_than(length);
        if is_too_long.any_true() {
            Self::select(is_too_long, self * (length / self.length()), self)
        } else {
            self
        }
    }

    /// Moves towards `target` by at most `max_change`, and reaches it exactly.
    #[inline(always)]
    pub fn towards(self, target: Self, max_change: f32x8<S>) -> Self {
        let change = target - self;
        let is_too_far = change.is_longer_than(max_change);
        if is_too_far.any_true() {
            Self::select(is_too_far, self + change * (max_change / change.length()), target)
        } else {
            target
        }
    }
}

impl<S: Simd> Add for Vec2x8<S> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self { x: self.x + other.x, z: self.z + other.z }
    }
}

impl<S: Simd> Sub for Vec2x8<S> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self { x: self.x - other.x, z: self.z - other.z }
    }
}

impl<S: Simd, Factor: Copy> Mul<Factor> for Vec2x8<S>
where
    f32x8<S>: Mul<Factor, Output = f32x8<S>>,
{
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: Factor) -> Self {
        Self { x: self.x * factor, z: self.z * factor }
    }
}

/// Clamps between 0 and 1.
#[inline(always)]
pub fn ramp<S: Simd>(value: f32x8<S>) -> f32x8<S> {
    value.max(0.0).min(1.0)
}

/// Twin of [`clamp_or_min`](super::sanitize::clamp_or_min).
#[inline(always)]
pub fn clamp_or_min<S: Simd>(value: f32x8<S>, min: f32, max: f32) -> f32x8<S> {
    value.simd_gt(min).select(value, f32x8::splat(value.simd, min)).min(max)
}
