//! The camera and the shadow cascades, as tests on spheres.

use fearless_simd::{f32x8, prelude::*, u32x8};
use glam::Vec3;

use crate::frame::Frame;

pub struct Eye {
    pub position: Vec3,
    /// The outward normal of each side of the view, and how far inward a shadow moves for each metre that it falls.
    sides: [(Vec3, f32); 4],
    forward: Vec3,
    /// How far a shadow moves along the view for each metre that it falls.
    shadow_depth: f32,
    /// For each cascade, the depths that it serves, widened by what its filter reads.
    slices: Vec<[f32; 2]>,
    /// The widest of those filters, in metres.
    blur: f32,
}

impl Eye {
    pub fn new(frame: &Frame) -> Self {
        let (axes, slopes) = (frame.camera.axes(), frame.camera.slopes(frame.size));
        let (right, up, forward) = (axes.x_axis, axes.y_axis, -axes.z_axis);
        let shadow_per_metre = -frame.lighting.to_sun / frame.lighting.to_sun.y;
        let sides = [(right, slopes.x), (-right, slopes.x), (up, slopes.y), (-up, slopes.y)]
            .map(|(across, slope)| (across - forward * slope).normalize())
            .map(|normal| (normal, (-normal.dot(shadow_per_metre)).max(0.0)));
        let blur = |texel: f32| 4.0 * texel;
        let slices = frame.cascades.iter().map(|it| [it.near - blur(it.texel), it.far + blur(it.texel)]);
        Self {
            position: frame.camera.position,
            sides,
            forward,
            shadow_depth: forward.dot(shadow_per_metre),
            slices: slices.collect(),
            blur: frame.cascades.last().map_or(0.0, |cascade| blur(cascade.texel)),
        }
    }

    /// For each of eight spheres, a bit for the camera and for each cascade that needs it. Their centres are
    /// at `offset` from the eye and `height` above the ground.
    #[inline(always)]
    pub fn views<S: Simd>(
        &self,
        simd: S,
        offset: [f32x8<S>; 3],
        radius: f32x8<S>,
        height: f32x8<S>,
    ) -> u32x8<S> {
        let ([x, y, z], none) = (offset, u32x8::splat(simd, 0));
        let depth = x * self.forward.x + y * self.forward.y + z * self.forward.z;
        let fall = height.abs() + radius;
        let (mut is_seen, mut shadow_enters) = (depth.simd_ge(-radius), radius.simd_ge(0.0));
        for (normal, inward) in self.sides {
            let outside = x * normal.x + y * normal.y + z * normal.z;
            is_seen &= outside.simd_le(radius);
            shadow_enters &= (outside - fall * inward).simd_le(radius + self.blur);
        }

        // A cascade needs a caster whose shadow, on its way to the ground, enters its slice of the view.
        let nearest = depth - radius + fall * self.shadow_depth.min(0.0);
        let farthest = depth + radius + fall * self.shadow_depth.max(0.0);
        let mut views = is_seen.select(u32x8::splat(simd, 1), none);
        for (cascade, &[near, far]) in self.slices.iter().enumerate() {
            let is_needed = shadow_enters & farthest.simd_gt(near) & nearest.simd_lt(far);
            views |= is_needed.select(u32x8::splat(simd, 2 << cascade), none);
        }
        views
    }
}
