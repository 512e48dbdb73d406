//! A box around a run of characters, which lets culling decide for all of them at once.

use fearless_simd::{f32x8, prelude::*};
use glam::{Vec3, Vec4, Vec4Swizzles};

use crate::assets::CharacterAsset;
use crate::crowd::Transform;
use crate::crowd::runs::groups;
use crate::gather::{GROUP, group_at, prefetch_after};

#[derive(Clone, Copy)]
pub struct RunBounds {
    /// The corners of a box around the centres of the characters' bounding spheres, relative to the eye.
    pub low: Vec3,
    pub high: Vec3,
    /// The largest magnitude of a transform's scale.
    pub max_scale: f32,
}

impl RunBounds {
    /// `None` if a transform is not finite.
    #[inline(always)]
    pub fn of<S: Simd>(simd: S, asset: &CharacterAsset, transforms: &[Transform], eye: Vec3) -> Option<Self> {
        // Four transforms fill three vectors, so each lane keeps to one field and nothing needs a transpose.
        let mut lows = [f32x8::splat(simd, f32::INFINITY); 3];
        let mut highs = [f32x8::splat(simd, f32::NEG_INFINITY); 3];
        // `min` and `max` may drop a NaN, and a sum keeps it.
        let mut sums = [f32x8::splat(simd, 0.0); 3];
        let mut spare = None;
        for first in groups(transforms.len()).map(|group| group * GROUP) {
            prefetch_after(transforms, first, GROUP);
            let words: &[[[f32; 8]; 3]] = bytemuck::cast_slice(group_at(transforms, first, &mut spare));
            for vector in 0..3 {
                let a = f32x8::load_array_ref(simd, &words[0][vector]);
                let b = f32x8::load_array_ref(simd, &words[1][vector]);
                lows[vector] = lows[vector].min(a.min(b));
                highs[vector] = highs[vector].max(a.max(b));
                sums[vector] += a + b;
            }
        }
        let (low, high) = (extreme(lows, Vec4::min), extreme(highs, Vec4::max));
        let max_scale = high.w.max(-low.w);
        let max_rise = Vec3::Y * (max_scale * asset.scale * (asset.bounds.center_height + asset.lift));
        (sums[0] + sums[1] + sums[2]).is_finite().all_true().then_some(Self {
            low: low.xyz() + max_rise.min(Vec3::ZERO) - eye,
            high: high.xyz() + max_rise.max(Vec3::ZERO) - eye,
            max_scale,
        })
    }

    #[inline(always)]
    pub fn center(&self) -> Vec3 {
        self.low.midpoint(self.high)
    }

    #[inline(always)]
    pub fn half_size(&self) -> Vec3 {
        (self.high - self.low) / 2.0
    }

    /// The point of the box that is nearest to the eye.
    #[inline(always)]
    pub fn nearest(&self) -> Vec3 {
        Vec3::ZERO.max(self.low).min(self.high)
    }

    /// The least and the greatest distance of its points along the unit vector `axis`.
    #[inline(always)]
    pub fn range_along(&self, axis: Vec3) -> [f32; 2] {
        let (low, high) = (self.low * axis, self.high * axis);
        [low.min(high).element_sum(), low.max(high).element_sum()]
    }
}

/// The position and the scale that `pick` leaves of the four transforms in `vectors`.
#[inline(always)]
fn extreme<S: Simd>(vectors: [f32x8<S>; 3], pick: fn(Vec4, Vec4) -> Vec4) -> Vec4 {
    let transforms: [[f32; 6]; 4] = bytemuck::cast(vectors.map(SimdBase::to_array));
    let [a, b, c, d] = transforms.map(|[x, y, z, _, _, scale]| Vec4::new(x, y, z, scale));
    pick(pick(a, b), pick(c, d))
}
