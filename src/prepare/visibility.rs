//! Frustum culling: which views need each of eight bounding spheres.

use fearless_simd::{f32x8, mask32x8, prelude::*, u32x8};
use glam::{Vec3, Vec4};

use super::View;
use super::rules::Rules;
use super::view::Frustum;

/// How far from a point a shadow's filter reads, in texels.
const FILTER_TEXELS: f32 = 4.0;

/// Eight bounding spheres, one in each SIMD lane. Lengths are in metres.
#[derive(Clone, Copy)]
pub struct Spheres<S: Simd> {
    /// X, Y and Z of the centres, relative to the eye.
    pub offset: [f32x8<S>; 3],
    /// Of the centres, in the world.
    pub height: f32x8<S>,
    pub radius: f32x8<S>,
}

/// A [`View`], laid out for tests on spheres.
pub struct Visibility<'a> {
    view: &'a View,
    /// For each side of the main frustum, how far inward a shadow moves for each metre that it falls.
    shadow_inward: [f32; 4],
    /// How far a shadow moves along the view direction for each metre that it falls.
    shadow_forward: f32,
    /// For each cascade, the range of depth that it serves, widened by what its filter reads.
    cascade_depths: Vec<[f32; 2]>,
    /// The reach of the widest of those filters, in metres.
    filter_reach: f32,
}

impl<'a> Visibility<'a> {
    pub fn new(view: &'a View) -> Self {
        let shadow_per_metre = -view.to_sun / view.to_sun.y;
        let reach = |texel: f32| FILTER_TEXELS * texel;
        let depths = view.cascades.iter().map(|it| [it.near - reach(it.texel), it.far + reach(it.texel)]);
        Self {
            view,
            shadow_inward: view.frustum.sides.map(|side| (-side.truncate().dot(shadow_per_metre)).max(0.0)),
            shadow_forward: forward(view).dot(shadow_per_metre),
            cascade_depths: depths.collect(),
            filter_reach: view.cascades.last().map_or(0.0, |cascade| reach(cascade.texel)),
        }
    }

    pub fn describe(&self, rules: &mut Rules) {
        rules.sides = self.view.frustum.sides;
        rules.forward = forward(self.view);
        rules.shadow_inward = self.shadow_inward.into();
        rules.shadow_forward = self.shadow_forward;
        rules.floor = self.view.floor;
        rules.filter_reach = self.filter_reach;
        rules.cascade_count = self.cascade_depths.len() as u32;
        for (cascade, &[near, far]) in rules.cascades.iter_mut().zip(&self.cascade_depths) {
            [cascade.x, cascade.y] = [near, far];
        }
    }

    /// A bit for every view, which is what a character gets when culling is off.
    pub fn all_views(&self) -> u32 {
        (2 << self.view.shadow_views().count()) - 1
    }

    /// The views of every sphere of up to `max_radius` whose centre is within `spread` of `offset`, if that is surely
    /// none or surely just the main view. `height` is that of `offset` in the world.
    #[inline(always)]
    pub fn common_views<S: Simd>(
        &self,
        simd: S,
        offset: Vec3,
        height: f32,
        spread: f32,
        max_radius: f32,
    ) -> Option<u32> {
        // The margin covers rounding.
        let spread = spread * 1.001 + offset.abs().max_element() * 1e-5;
        let spheres = Spheres {
            offset: [
                f32x8::splat(simd, offset.x),
                f32x8::splat(simd, offset.y),
                f32x8::splat(simd, offset.z),
            ],
            height: f32x8::splat(simd, height),
            radius: f32x8::splat(simd, spread + max_radius),
        };
        let Frustum { sides, ends } = &self.view.frustum;
        let holds_centers = |plane: &Vec4| *plane == Vec4::ZERO || plane.dot(offset.extend(1.0)) <= -spread;
        let views = self.views(simd, &spheres)[0];
        let is_sure = views == 0 || (views == 1 && sides.iter().chain(ends).all(holds_centers));
        (is_sure && (spread + max_radius).is_finite()).then_some(views)
    }

    /// For each sphere, a bit for each view that needs it.
    #[inline(always)]
    pub fn views<S: Simd>(&self, simd: S, spheres: &Spheres<S>) -> u32x8<S> {
        let bit_if = |is_needed: mask32x8<S>, view: usize| {
            is_needed.select(u32x8::splat(simd, 1 << view), u32x8::splat(simd, 0))
        };
        let radius = spheres.radius;
        let mut views = bit_if(spheres.touch(&self.view.frustum), 0);

        // A cascade needs a caster whose shadow, on its way to the ground, enters the cascade's slice of
        // the main frustum. That is far fewer casters than the cascade's own frustum holds.
        if let Some(&[_, last_far]) = self.cascade_depths.last() {
            let fall = (spheres.height - self.view.floor).abs() + radius;
            let depth = spheres.outside(forward(self.view).extend(0.0));
            let nearest = depth - radius + fall * self.shadow_forward.min(0.0);
            // Most of a large crowd is beyond all cascades.
            if nearest.simd_lt(last_far).any_true() {
                let mut enters_frustum = radius.simd_ge(0.0);
                for (&side, inward) in self.view.frustum.sides.iter().zip(self.shadow_inward) {
                    enters_frustum &=
                        (spheres.outside(side) - fall * inward).simd_le(radius + self.filter_reach);
                }
                let farthest = depth + radius + fall * self.shadow_forward.max(0.0);
                for (view, &[near, far]) in (1..).zip(&self.cascade_depths) {
                    views |= bit_if(enters_frustum & farthest.simd_gt(near) & nearest.simd_lt(far), view);
                }
            }
        }

        for (view, map) in (1 + self.cascade_depths.len()..).zip(&self.view.shadow_maps) {
            views |= bit_if(spheres.touch(&map.frustum), view);
        }
        views
    }
}

/// The view direction of a [`Camera`](super::Camera), whose frustum's first end passes through the eye.
#[inline(always)]
fn forward(view: &View) -> Vec3 {
    -view.frustum.ends[0].truncate()
}

impl<S: Simd> Spheres<S> {
    /// How far each centre lies outside `plane`.
    #[inline(always)]
    fn outside(&self, plane: Vec4) -> f32x8<S> {
        let [x, y, z] = self.offset;
        x.mul_add(plane.x, y.mul_add(plane.y, z.mul_add(plane.z, plane.w)))
    }

    /// False for a sphere that is wholly outside one plane, or whose centre is not a number.
    #[inline(always)]
    fn touch(&self, frustum: &Frustum) -> mask32x8<S> {
        let [first_end, second_end] = frustum.ends;
        let mut touches =
            self.outside(first_end).simd_le(self.radius) & self.outside(second_end).simd_le(self.radius);
        for side in frustum.sides {
            touches &= self.outside(side).simd_le(self.radius);
        }
        touches
    }
}
