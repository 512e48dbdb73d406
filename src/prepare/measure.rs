//! Measures a run of characters against the views, eight at a time: who needs each, and in how much detail.

use std::ops::Range;

use fearless_simd::{f32x8, mask32x8, prelude::*, u32x8};
use fearless_simd_macros::simd;
use glam::Vec3;

use super::history::History;
use super::impostors::{ImpostorExtent, bands_of};
use super::lod::LodSelector;
use super::verdict::{MAX_RUN, Verdict};
use super::visibility::{Spheres, Visibility};
use super::{Settings, View};
use crate::assets::{CharacterAsset, MAX_LODS};
use crate::crowd::Characters;
use crate::gather::{GROUP, gather, group_at};

/// A number for each character of a run, in groups.
pub type PerCharacter<T> = [[T; GROUP]; MAX_RUN / GROUP];

/// What was found for a run. The masks have a bit for each of its characters.
#[derive(Default)]
pub struct Measurements {
    pub verdicts: PerCharacter<u32>,
    /// In model units.
    pub allowed_errors: PerCharacter<f32>,
    /// Only if some view draws impostors.
    pub bands: PerCharacter<u32>,
    /// Only if the GPU culls: the verdicts at the finest LODs that it may remember.
    pub finest_verdicts: PerCharacter<u32>,
    /// Those that some view draws as meshes, and as impostors.
    pub meshed: u64,
    pub impostors: u64,
    /// Those whose LOD always takes a baked palette.
    pub baked: u64,
    /// Only if the GPU culls: those that it may draw as meshes, and as impostors.
    pub maybe_meshed: u64,
    pub maybe_impostors: u64,
}

/// What was found for all runs of a chunk.
#[derive(Clone, Copy)]
pub struct Totals {
    /// How many characters the main view shows at each LOD.
    pub drawn: [usize; MAX_LODS],
    /// The largest scale of any character, visible or not.
    pub max_scale: f32,
    pub impostor_extent: ImpostorExtent,
}

impl Totals {
    pub const NONE: Self =
        Self { drawn: [0; MAX_LODS], max_scale: 0.0, impostor_extent: ImpostorExtent::EMPTY };
}

pub struct Measurer<'a> {
    history: &'a History,
    settings: &'a Settings,
    eye: Vec3,
    /// The main view's axis.
    forward: Vec3,
    visibility: Visibility<'a>,
    lods: LodSelector,
}

impl<'a> Measurer<'a> {
    pub fn new(history: &'a History, view: &'a View, settings: &'a Settings) -> Self {
        Self {
            history,
            settings,
            eye: view.eye,
            forward: view.clip_from_offset.row(3).truncate(),
            visibility: Visibility::new(view),
            lods: LodSelector::new(view, settings),
        }
    }

    /// Also settles each character's LOD in its history. `baked_lods` has a bit for each LOD that always takes a baked palette.
    #[simd]
    pub fn measure<S: Simd>(
        &self,
        simd: S,
        (asset, baked_lods): (&CharacterAsset, u32),
        chunk: &Characters,
        rows: Range<usize>,
        measured: &mut Measurements,
        totals: &mut Totals,
    ) {
        let morphs = chunk.morphs.get(rows.clone()).unwrap_or_default();
        let transforms = &chunk.transforms[rows.clone()];
        let members = &chunk.members[rows.clone()];
        let indices = &chunk.indices[rows];
        let bounds = &asset.bounds;
        let first_impostor_lod = asset.first_impostor_lod() as u32;
        let impostor_error = asset.lods.get(first_impostor_lod as usize).map(|lod| lod.error);
        let impostor_error = impostor_error.filter(|_| self.settings.uses_impostors());

        let none = u32x8::splat(simd, 0);
        let mut max_scale = f32x8::splat(simd, totals.max_scale);
        let mut all_impostor_views = none;
        let mut nearest = f32x8::splat(simd, f32::INFINITY);
        let mut farthest = f32x8::splat(simd, 0.0);
        // Four bits for each LOD.
        let mut drawn = none;
        let [mut meshed, mut impostors, mut baked, mut maybe_meshed, mut maybe_impostors] = [0; 5];
        let (mut spare_transforms, mut spare_members, mut spare_indices) = (None, None, None);
        for group in 0..transforms.len().div_ceil(GROUP).min(MAX_RUN / GROUP) {
            let first = group * GROUP;
            let bits = |mask: u64| mask << first;
            let records = group_at(transforms, first, &mut spare_transforms);
            let [x, y, z, own_scale] =
                gather(simd, records, |it| [it.position.x, it.position.y, it.position.z, it.scale]);
            let own_scale = own_scale.abs();
            max_scale = own_scale.simd_gt(max_scale).select(own_scale, max_scale);
            let scale = own_scale * asset.scale;
            let height = y + scale * (bounds.center_height + asset.lift);
            let offset = [x - self.eye.x, height - self.eye.y, z - self.eye.z];

            let mut views = u32x8::splat(simd, self.visibility.all_views());
            if self.settings.shortcuts.cull {
                let radius = match morphs {
                    [] => f32x8::splat(simd, bounds.radius_with(0.0)),
                    _ => f32x8::from_fn(simd, |lane| {
                        bounds.radius_with(morphs[(first + lane).min(morphs.len() - 1)].peak)
                    }),
                };
                views = self.visibility.views(simd, &Spheres { offset, height, radius: radius * scale });
            }
            if transforms.len() < first + GROUP {
                views =
                    mask32x8::from_bitmask(simd, (1 << (transforms.len() - first)) - 1).select(views, none);
            }

            // Hidden characters change LOD too, so that a character's LOD never depends on culling.
            let allowed_error = self.lods.allowed_error(simd, asset, offset, scale);
            let ranges = self.lods.ranges(simd, asset, allowed_error);
            let lod = self.history.settle_lods(
                group_at(indices, first, &mut spare_indices),
                group_at(members, first, &mut spare_members),
                &ranges,
            );
            allowed_error.store_array(&mut measured.allowed_errors[group]);
            drawn += (views & 1) << (lod << 2);
            baked |= bits((u32x8::splat(simd, baked_lods) >> lod & 1).simd_eq(1).to_bitmask());

            let mut small_in = none;
            if let Some(error) = impostor_error {
                small_in = views & self.lods.views_for_impostors(simd, error, allowed_error, scale);
                bands_of(allowed_error * error.recip()).store_array(&mut measured.bands[group]);
                let depth =
                    offset[0] * self.forward.x + offset[1] * self.forward.y + offset[2] * self.forward.z;
                // Without frustum culling, the main view also takes those behind the eye.
                let is_ahead = (small_in & 1).simd_eq(1) & depth.simd_gt(0.0);
                all_impostor_views |= small_in;
                nearest = (is_ahead & depth.simd_lt(nearest)).select(depth, nearest);
                farthest = (is_ahead & depth.simd_gt(farthest)).select(depth, farthest);
            }

            let [mesh_views, impostor_views, verdict] = judge(views, small_in, lod, first_impostor_lod);
            verdict.store_array(&mut measured.verdicts[group]);
            meshed |= bits(mesh_views.simd_ne(0).to_bitmask());
            impostors |= bits(impostor_views.simd_ne(0).to_bitmask());
            if self.settings.culls_on_gpu {
                let [mesh_views, _, verdict] = judge(views, small_in, ranges.finest, first_impostor_lod);
                verdict.store_array(&mut measured.finest_verdicts[group]);
                maybe_meshed |= bits(mesh_views.simd_ne(0).to_bitmask());
                maybe_impostors |= bits(small_in.simd_ne(0).to_bitmask());
            }
        }
        (measured.meshed, measured.impostors, measured.baked) = (meshed, impostors, baked);
        (measured.maybe_meshed, measured.maybe_impostors) = (maybe_meshed, maybe_impostors);

        totals.max_scale = max_scale.reduce_max();
        totals.impostor_extent = totals.impostor_extent.join(ImpostorExtent {
            views: all_impostor_views.as_slice().iter().fold(0, |all, &views| all | views as u8),
            nearest: nearest.reduce_min(),
            farthest: farthest.reduce_max(),
        });
        const { assert!(MAX_LODS == 8 && MAX_RUN / GROUP < 16) };
        let even = (drawn & 0x0F0F_0F0F).reduce_sum().to_le_bytes();
        let odd = (drawn >> 4 & 0x0F0F_0F0F).reduce_sum().to_le_bytes();
        for (lod, total) in totals.drawn.iter_mut().enumerate() {
            *total += usize::from([even, odd][lod % 2][lod / 2]);
        }
    }
}

/// The views that draw each character as meshes, those that draw it as an impostor, and its [`Verdict`]. It is small
/// enough for an impostor in the views of `small_in`. The main view also waits for `first_impostor_lod`, and so has
/// the hysteresis of the LODs.
#[inline(always)]
fn judge<S: Simd>(
    views: u32x8<S>,
    small_in: u32x8<S>,
    lod: u32x8<S>,
    first_impostor_lod: u32,
) -> [u32x8<S>; 3] {
    let impostor_views = lod.simd_lt(first_impostor_lod).select(small_in & !1, small_in);
    let mesh_views = views ^ impostor_views;
    [
        mesh_views,
        impostor_views,
        mesh_views | impostor_views << Verdict::IMPOSTOR_SHIFT | lod << Verdict::LOD_SHIFT,
    ]
}
