//! Measures a run of characters against the views, eight at a time: who needs each, and in how much detail.

mod run_bounds;
#[cfg(test)]
mod tests;
mod whole_run;

use std::ops::Range;

use fearless_simd::{f32x8, mask32x8, prelude::*, u32x8};
use fearless_simd_macros::simd;
use glam::Vec3;

use self::run_bounds::RunBounds;
use super::history::History;
use super::impostors::{ImpostorExtent, bands_of};
use super::lod::LodSelector;
use super::verdict::Verdict;
use super::visibility::{Spheres, Visibility};
use super::{Settings, View};
use crate::assets::{CharacterAsset, MAX_LODS};
use crate::crowd::runs::{MAX_RUN, PerCharacter, groups};
use crate::crowd::{Characters, Transform};
use crate::gather::{GROUP, group_at, prefetch_after};

/// What was found for a run. The masks have a bit for each of its characters.
#[derive(Default)]
#[repr(C, align(64))]
pub struct Measurements {
    /// Of the bounding spheres' centres: from the eye, and their heights in the world.
    offsets: [PerCharacter<f32>; 3],
    heights: PerCharacter<f32>,
    /// Metres per model unit.
    scales: PerCharacter<f32>,
    /// A bit for each view that needs the character, and for each in which it is small enough for an impostor.
    views: PerCharacter<u32>,
    small_in: PerCharacter<u32>,
    pub lods: PerCharacter<u32>,
    finest_lods: PerCharacter<u32>,
    /// In model units. A distant run may leave them out.
    pub allowed_errors: PerCharacter<f32>,
    /// This and all that follows is only filled in if some view needs a character of the run.
    pub verdicts: PerCharacter<u32>,
    /// Only if some view draws impostors.
    pub bands: PerCharacter<u32>,
    /// Only if the GPU culls: the verdicts at the finest LODs that it may remember.
    pub finest_verdicts: PerCharacter<u32>,
    /// Whether all are so far away that they have the last LOD and a baked pose.
    pub is_distant: bool,
    /// Those that some view draws as meshes, and as impostors.
    pub meshed: u64,
    pub impostors: u64,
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

    /// Also settles each character's LOD in its history, unless the run is distant.
    #[simd]
    pub fn measure<S: Simd>(
        &self,
        simd: S,
        asset: &CharacterAsset,
        chunk: &Characters,
        rows: Range<usize>,
        measured: &mut Measurements,
        totals: &mut Totals,
    ) {
        let bounds = match self.settings.shortcuts.cull || self.settings.uses_lods() {
            true => RunBounds::of(simd, asset, &chunk.transforms[rows.clone()], self.eye),
            false => None,
        };
        let common_views = self.common_views(simd, asset, chunk, rows.clone(), bounds);
        let distant = bounds.and_then(|bounds| self.distant(simd, asset, bounds));
        measured.is_distant = distant.is_some();
        if let Some((distant, views)) = distant.zip(common_views)
            && self.measure_as_one(simd, asset, (&distant, rows.len()), views, measured, totals)
        {
            return;
        }
        self.measure_each(simd, asset, (chunk, rows), common_views, measured, totals);
    }

    /// For any run. `common_views` are those of everyone in it, if that is known.
    #[inline(always)]
    fn measure_each<S: Simd>(
        &self,
        simd: S,
        asset: &CharacterAsset,
        (chunk, rows): (&Characters, Range<usize>),
        common_views: Option<u32>,
        measured: &mut Measurements,
        totals: &mut Totals,
    ) {
        let groups = groups(rows.len());
        let error_range = self.place(simd, asset, chunk, rows.clone(), measured, &mut totals.max_scale);
        let all_views = self.find_views(simd, asset, chunk, rows.clone(), measured, common_views);

        // Hidden characters change LOD too, so that a character's LOD never depends on culling.
        let candidates = self.lods.candidates(asset, error_range);
        let (members, indices) = (&chunk.members[rows.clone()], &chunk.indices[rows.clone()]);
        let (mut spare_members, mut spare_indices) = (None, None);
        for group in groups.clone() {
            let ranges = candidates.ranges(f32x8::load_array_ref(simd, &measured.allowed_errors[group]));
            let mut lods = ranges.finest;
            if !measured.is_distant {
                prefetch_after(indices, group * GROUP, GROUP);
                let indices = group_at(indices, group * GROUP, &mut spare_indices);
                let members = group_at(members, group * GROUP, &mut spare_members);
                lods = self.history.settle_lods(indices, members, &ranges);
            }
            lods.store_array(&mut measured.lods[group]);
            ranges.finest.store_array(&mut measured.finest_lods[group]);
        }
        measured.meshed = 0;
        measured.impostors = 0;
        if all_views == 0 {
            return;
        }
        self.find_small(simd, asset, groups.clone(), all_views, measured, &mut totals.impostor_extent);

        let first_impostor_lod = asset.first_impostor_lod() as u32;
        let [mut meshed, mut impostors] = [0; 2];
        // Four bits for each LOD.
        let mut drawn = u32x8::splat(simd, 0);
        for group in groups.clone().rev() {
            let [views, small_in, lod] =
                [&measured.views, &measured.small_in, &measured.lods].map(|it| &it[group]);
            let (views, small_in, lod): (u32x8<S>, _, u32x8<S>) =
                (load(simd, views), load(simd, small_in), load(simd, lod));
            let [mesh_views, impostor_views, verdict] = judge(views, small_in, lod, first_impostor_lod);
            verdict.store_array(&mut measured.verdicts[group]);
            meshed = meshed << GROUP | mesh_views.simd_ne(0).to_bitmask();
            impostors = impostors << GROUP | impostor_views.simd_ne(0).to_bitmask();
            drawn += (views & 1) << (lod << 2);
        }
        (measured.meshed, measured.impostors) = (meshed, impostors);
        const { assert!(MAX_LODS == 8 && MAX_RUN / GROUP < 16) };
        let even = (drawn & 0x0F0F_0F0F).reduce_sum().to_le_bytes();
        let odd = (drawn >> 4 & 0x0F0F_0F0F).reduce_sum().to_le_bytes();
        for (lod, total) in totals.drawn.iter_mut().enumerate() {
            *total += usize::from([even, odd][lod % 2][lod / 2]);
        }

        if self.settings.culls_on_gpu {
            [measured.maybe_meshed, measured.maybe_impostors] = [0; 2];
            for group in groups {
                let small_in: u32x8<S> = load(simd, &measured.small_in[group]);
                let finest = load(simd, &measured.finest_lods[group]);
                let [mesh_views, _, verdict] =
                    judge(load(simd, &measured.views[group]), small_in, finest, first_impostor_lod);
                verdict.store_array(&mut measured.finest_verdicts[group]);
                measured.maybe_meshed |= mesh_views.simd_ne(0).to_bitmask() << (group * GROUP);
                measured.maybe_impostors |= small_in.simd_ne(0).to_bitmask() << (group * GROUP);
            }
        }
    }

    /// Fills in where the characters are, and their allowed errors. Returns the range of those errors.
    #[inline(always)]
    fn place<S: Simd>(
        &self,
        simd: S,
        asset: &CharacterAsset,
        chunk: &Characters,
        rows: Range<usize>,
        measured: &mut Measurements,
        max_scale: &mut f32,
    ) -> [f32; 2] {
        let transforms = &chunk.transforms[rows];
        let groups = groups(transforms.len());
        let mut largest = f32x8::splat(simd, *max_scale);
        let mut spare = None;
        for group in groups.clone() {
            prefetch_after(transforms, group * GROUP, GROUP);
            let records = group_at(transforms, group * GROUP, &mut spare);
            let ([x, y, z], _, own_scale) = Transform::gather(simd, records);
            let own_scale = own_scale.abs();
            largest = own_scale.simd_gt(largest).select(own_scale, largest);
            let scale = own_scale * asset.scale;
            let height = y + scale * (asset.bounds.center_height + asset.lift);
            scale.store_array(&mut measured.scales[group]);
            height.store_array(&mut measured.heights[group]);
            (x - self.eye.x).store_array(&mut measured.offsets[0][group]);
            (height - self.eye.y).store_array(&mut measured.offsets[1][group]);
            (z - self.eye.z).store_array(&mut measured.offsets[2][group]);
        }
        *max_scale = largest.reduce_max();

        let mut least = f32x8::splat(simd, f32::INFINITY);
        let mut most = f32x8::splat(simd, 0.0);
        for group in groups {
            let scale = load(simd, &measured.scales[group]);
            let allowed_error = self.lods.allowed_error(simd, asset, measured.offset(simd, group), scale);
            allowed_error.store_array(&mut measured.allowed_errors[group]);
            least = least.min(allowed_error);
            most = most.max(allowed_error);
        }
        [least.reduce_min(), most.reduce_max()]
    }

    /// Fills in the views that need each character. Returns those that need any.
    #[inline(always)]
    fn find_views<S: Simd>(
        &self,
        simd: S,
        asset: &CharacterAsset,
        chunk: &Characters,
        rows: Range<usize>,
        measured: &mut Measurements,
        common_views: Option<u32>,
    ) -> u32 {
        let morphs = chunk.morphs.get(rows.clone()).unwrap_or_default();
        let none = u32x8::splat(simd, 0);
        let mut all_views = none;
        for group in groups(rows.len()) {
            let first = group * GROUP;
            let mut views = u32x8::splat(simd, common_views.unwrap_or(0));
            if common_views.is_none() {
                let radius = match morphs.get(first..) {
                    None | Some([]) => f32x8::splat(simd, asset.bounds.radius_with(0.0)),
                    Some(rest) => f32x8::from_fn(simd, |lane| {
                        asset.bounds.radius_with(rest[lane.min(rest.len() - 1)].peak)
                    }),
                };
                let spheres = Spheres {
                    offset: measured.offset(simd, group),
                    height: load(simd, &measured.heights[group]),
                    radius: radius * load::<S, f32x8<S>>(simd, &measured.scales[group]),
                };
                views = self.visibility.views(simd, &spheres);
            }
            if rows.len() < first + GROUP {
                views = mask32x8::from_bitmask(simd, (1 << (rows.len() - first)) - 1).select(views, none);
            }
            views.store_array(&mut measured.views[group]);
            all_views |= views;
        }
        bits_of_any(all_views)
    }

    /// Fills in the views in which each character is small enough for an impostor, and its band of distance.
    #[inline(always)]
    fn find_small<S: Simd>(
        &self,
        simd: S,
        asset: &CharacterAsset,
        groups: Range<usize>,
        all_views: u32,
        measured: &mut Measurements,
        extent: &mut ImpostorExtent,
    ) {
        let Some(lod) = asset.lods.get(asset.first_impostor_lod()).filter(|_| self.settings.uses_impostors())
        else {
            return measured.small_in = Default::default();
        };
        let mut impostor_views = u32x8::splat(simd, 0);
        let mut nearest = f32x8::splat(simd, f32::INFINITY);
        let mut farthest = f32x8::splat(simd, 0.0);
        for group in groups {
            let allowed_error: f32x8<S> = load(simd, &measured.allowed_errors[group]);
            let scale = load(simd, &measured.scales[group]);
            let small_in = self.lods.views_for_impostors(all_views, lod.error, allowed_error, scale)
                & load::<S, u32x8<S>>(simd, &measured.views[group]);
            small_in.store_array(&mut measured.small_in[group]);
            bands_of(allowed_error * lod.error.recip()).store_array(&mut measured.bands[group]);
            let [x, y, z] = measured.offset(simd, group);
            let depth = x.mul_add(self.forward.x, y.mul_add(self.forward.y, z * self.forward.z));
            // Without frustum culling, the main view also takes those behind the eye.
            let is_ahead = (small_in & 1).simd_eq(1) & depth.simd_gt(0.0);
            impostor_views |= small_in;
            nearest = is_ahead.select(depth, nearest).min(nearest);
            farthest = is_ahead.select(depth, farthest).max(farthest);
        }
        *extent = extent.join(ImpostorExtent {
            views: bits_of_any(impostor_views) as u8,
            nearest: nearest.reduce_min(),
            farthest: farthest.reduce_max(),
        });
    }
}

impl Measurements {
    #[inline(always)]
    fn offset<S: Simd>(&self, simd: S, group: usize) -> [f32x8<S>; 3] {
        let [x, y, z] = &self.offsets;
        [load(simd, &x[group]), load(simd, &y[group]), load(simd, &z[group])]
    }
}

#[inline(always)]
fn load<S: Simd, V: SimdBase<S>>(simd: S, lanes: &V::Array) -> V {
    V::load_array_ref(simd, lanes)
}

#[inline(always)]
fn bits_of_any<S: Simd>(lanes: u32x8<S>) -> u32 {
    lanes.as_slice().iter().fold(0, |all, bits| all | bits)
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
