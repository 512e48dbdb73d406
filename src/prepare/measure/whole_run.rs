//! What can be decided for a whole run from its bounds, without looking at each character.

use std::ops::Range;

use fearless_simd::{f32x8, prelude::*};
use glam::Vec3;

use super::run_bounds::RunBounds;
use super::{Measurements, Measurer, Totals};
use crate::assets::CharacterAsset;
use crate::crowd::Characters;
use crate::crowd::runs::everyone;
use crate::gather::GROUP;
use crate::prepare::impostors::{ImpostorExtent, bands_of};
use crate::prepare::verdict::Verdict;

/// A run shares one band of distance only if its far end is at most this many times as deep in the view as its near end.
const MAX_DEPTH_RATIO: f32 = 1.5;

/// A run that is well within the last LOD, and has baked poses there. Its characters need no history.
#[derive(Clone, Copy)]
pub struct DistantRun<S: Simd> {
    bounds: RunBounds,
    /// No character's allowed error is less. It is the same in every lane.
    least_error: f32x8<S>,
}

impl Measurer<'_> {
    /// The views of everyone in a run, if it is sure that all have the same.
    #[inline(always)]
    pub(super) fn common_views<S: Simd>(
        &self,
        simd: S,
        asset: &CharacterAsset,
        chunk: &Characters,
        rows: Range<usize>,
        bounds: Option<RunBounds>,
    ) -> Option<u32> {
        if !self.settings.shortcuts.cull {
            return Some(self.visibility.all_views());
        }
        let bounds = bounds?;
        let morphs = chunk.morphs.get(rows).unwrap_or_default();
        let peak = morphs.iter().map(|morphs| morphs.peak).fold(0.0, f32::max);
        let max_radius = asset.bounds.radius_with(peak) * bounds.max_scale * asset.scale;
        let (center, spread) = (bounds.center(), bounds.half_size().length());
        self.visibility.common_views(simd, center, center.y + self.eye.y, spread, max_radius)
    }

    /// It depends on distance alone, so that no character's history depends on culling.
    #[inline(always)]
    pub(super) fn distant<S: Simd>(
        &self,
        simd: S,
        asset: &CharacterAsset,
        bounds: RunBounds,
    ) -> Option<DistantRun<S>> {
        let last = asset.lods.last().filter(|last| self.settings.bakes(last))?;
        let Vec3 { x, y, z } = bounds.nearest();
        let offset = [f32x8::splat(simd, x), f32x8::splat(simd, y), f32x8::splat(simd, z)];
        let max_scale = f32x8::splat(simd, bounds.max_scale * asset.scale);
        let least_error = self.lods.allowed_error(simd, asset, offset, max_scale);
        self.lods.is_well_within(last, least_error[0]).then_some(DistantRun { bounds, least_error })
    }

    /// Gives one verdict to a distant run of `len` characters, if no view needs any, or if the main view alone draws
    /// all as impostors. Returns whether it did. Most runs of a large crowd end here.
    #[inline(always)]
    pub(super) fn measure_as_one<S: Simd>(
        &self,
        simd: S,
        asset: &CharacterAsset,
        (&DistantRun { bounds, least_error }, len): (&DistantRun<S>, usize),
        views: u32,
        measured: &mut Measurements,
        totals: &mut Totals,
    ) -> bool {
        let lod = asset.lods.len() - 1;
        totals.max_scale = totals.max_scale.max(bounds.max_scale);
        measured.lods = [[lod as u32; GROUP]; _];
        [measured.meshed, measured.impostors] = [0; 2];
        if views != 1 {
            return views == 0;
        }
        let Some(impostor) = asset.lods.get(asset.first_impostor_lod()) else { return false };
        let scale = f32x8::splat(simd, bounds.max_scale * asset.scale);
        let [nearest, farthest] = bounds.range_along(self.forward);
        let is_shallow = nearest > 0.0 && farthest <= nearest * MAX_DEPTH_RATIO;
        if !is_shallow || self.lods.views_for_impostors(views, impostor.error, least_error, scale)[0] == 0 {
            return false;
        }
        let band = bands_of(least_error * impostor.error.recip());
        measured.bands = [band.to_array(); _];
        measured.verdicts =
            [[views << Verdict::IMPOSTOR_SHIFT | (lod as u32) << Verdict::LOD_SHIFT; GROUP]; _];
        measured.impostors = everyone(len);
        [measured.maybe_meshed, measured.maybe_impostors] = [0, measured.impostors];
        totals.drawn[lod] += len;
        totals.impostor_extent = totals.impostor_extent.join(ImpostorExtent { views: 1, nearest, farthest });
        true
    }
}
