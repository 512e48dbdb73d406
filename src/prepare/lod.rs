//! Level of detail (LOD) selection: the coarsest LOD whose error is too small to show.

use fearless_simd::{f32x8, prelude::*, u32x8};

use super::rules::Rules;
use super::view::PixelSize;
use super::{Settings, View};
use crate::assets::{CharacterAsset, Lod};

/// A character moves to a coarser LOD only when that LOD's error is at most this share of the error allowed.
/// Without the margin, a character on the boundary would flicker between two LODs.
pub const HYSTERESIS: f32 = 0.88;
/// The texels over which a shadow's filter spreads an edge.
const SHADOW_BLUR_TEXELS: f32 = 2.0;
/// A caster that strays past the normal offset in `shaders/environment.wgsl` would shadow its own mesh.
const MAX_SHADOW_ERROR_TEXELS: f32 = 1.4;
/// Where an impostor's error would cover more pixels than this, it covers so many cells that triangles are cheaper.
const MAX_IMPOSTOR_ERROR_PIXELS: f32 = 0.6;

/// The error allowed in the main view: so many metres, plus so many for each metre of distance.
pub struct LodSelector {
    error_at_eye: f32,
    error_per_metre: f32,
    uses_lods: bool,
    /// `None` if no view draws impostors.
    impostors: Option<ImpostorLimits>,
}

/// When an impostor is sharp enough for a view.
struct ImpostorLimits {
    /// The main view's allowed error must be this many times the impostor's.
    main_factor: f32,
    /// For each shadow view, the error allowed in metres.
    shadow_errors: Vec<f32>,
}

/// The LODs within which each of eight characters keeps its current LOD (hysteresis).
pub struct LodRanges<S: Simd> {
    pub finest: u32x8<S>,
    pub coarsest: u32x8<S>,
}

/// The LODs that some characters may get. For a run that is far away there is often only one.
pub struct LodCandidates<'a> {
    finest: u32,
    /// Those after it.
    coarser: &'a [Lod],
}

impl LodCandidates<'_> {
    #[inline(always)]
    pub fn ranges<S: Simd>(&self, allowed_error: f32x8<S>) -> LodRanges<S> {
        let finest = u32x8::splat(allowed_error.simd, self.finest);
        let mut ranges = LodRanges { finest, coarsest: finest };
        // A mask's lanes are -1 where it is set, so subtracting it counts.
        for lod in self.coarser {
            ranges.finest -= (allowed_error * HYSTERESIS).simd_ge(lod.error).to_vector().cast_unsigned();
            ranges.coarsest -= allowed_error.simd_ge(lod.error).to_vector().cast_unsigned();
        }
        ranges
    }
}

impl LodSelector {
    pub fn new(view: &View, settings: &Settings) -> Self {
        let (error_at_eye, error_per_metre) = match view.pixel_size {
            PixelSize::Perspective { focal_pixels } => (0.0, settings.quality / focal_pixels),
            PixelSize::Orthographic { metres } => (settings.quality * metres, 0.0),
        };
        let impostors = settings.uses_impostors().then(|| ImpostorLimits {
            main_factor: (settings.quality / MAX_IMPOSTOR_ERROR_PIXELS).max(1.0),
            shadow_errors: view.shadow_views().map(|(_, texel)| shadow_error(texel, settings)).collect(),
        });
        Self { error_at_eye, error_per_metre, uses_lods: settings.uses_lods(), impostors }
    }

    pub fn describe(&self, rules: &mut Rules) {
        rules.error_per_metre = self.error_per_metre;
        if let Some(limits) = &self.impostors {
            rules.impostor_factor = limits.main_factor;
            rules
                .cascades
                .iter_mut()
                .zip(&limits.shadow_errors)
                .for_each(|(cascade, &error)| cascade.z = error);
        }
    }

    /// The error that would not show, in model units. `scale` is in metres per model unit, and `offset` is from
    /// the eye to the centre of the bounding sphere.
    #[inline(always)]
    pub fn allowed_error<S: Simd>(
        &self,
        simd: S,
        asset: &CharacterAsset,
        [x, y, z]: [f32x8<S>; 3],
        scale: f32x8<S>,
    ) -> f32x8<S> {
        let zero = f32x8::splat(simd, 0.0);
        let distance = (x * x + y * y + z * z).sqrt() / scale - asset.bounds.radius;
        let allowed = distance.simd_gt(zero).select(distance * self.error_per_metre, zero);
        let at_eye =
            if self.error_at_eye > 0.0 { f32x8::splat(simd, self.error_at_eye) / scale } else { zero };
        // A transform that is not finite gets no error at all.
        (allowed + at_eye).simd_gt(zero).select(allowed + at_eye, zero)
    }

    /// Whether a character is so far within `lod` that its history may be left alone. On its way there it has crossed
    /// a second margin, in which its history recorded that LOD, so it does not flicker on its way back.
    #[inline(always)]
    pub fn is_well_within(&self, lod: &Lod, allowed_error: f32) -> bool {
        self.uses_lods && allowed_error * (HYSTERESIS * HYSTERESIS) >= lod.error
    }

    /// The LODs that need testing for characters whose allowed errors lie from `least` to `most`.
    #[inline(always)]
    pub fn candidates<'a>(&self, asset: &'a CharacterAsset, [least, most]: [f32; 2]) -> LodCandidates<'a> {
        let coarser = if self.uses_lods { &asset.lods[1..] } else { &[] };
        // Errors grow with the LOD.
        let finest = coarser.iter().take_while(|lod| least * HYSTERESIS >= lod.error).count();
        let open = coarser[finest..].iter().take_while(|lod| most >= lod.error).count();
        LodCandidates { finest: finest as u32, coarser: &coarser[finest..][..open] }
    }

    /// For each character, a bit for each view in which it is small enough to be drawn as an impostor, whose own
    /// `error` is in model units. Bits that `wanted_views` lacks may be missing.
    #[inline(always)]
    pub fn views_for_impostors<S: Simd>(
        &self,
        wanted_views: u32,
        error: f32,
        allowed_error: f32x8<S>,
        scale: f32x8<S>,
    ) -> u32x8<S> {
        let simd = scale.simd;
        let none = u32x8::splat(simd, 0);
        let Some(limits) = &self.impostors else { return none };
        let mut views = allowed_error.simd_ge(error * limits.main_factor).select(u32x8::splat(simd, 1), none);
        for (view, &allowed_metres) in (1..=wanted_views.max(1).ilog2()).zip(&limits.shadow_errors) {
            views |= (scale * error).simd_le(allowed_metres).select(u32x8::splat(simd, 1 << view), none);
        }
        views
    }
}

/// The error allowed for a caster, in a map whose texels are `texel` wide. Both are in metres.
fn shadow_error(texel: f32, settings: &Settings) -> f32 {
    (settings.quality * SHADOW_BLUR_TEXELS).min(MAX_SHADOW_ERROR_TEXELS) * texel
}

/// The LOD that casts the shadows of characters at `main_lod`, in a map whose texels are `texel` metres wide.
/// It is never finer than `main_lod`, so their palettes serve it: a coarser LOD uses a prefix of the palette.
pub fn shadow_lod(
    asset: &CharacterAsset,
    main_lod: usize,
    texel: f32,
    max_scale: f32,
    settings: &Settings,
) -> usize {
    if !settings.uses_lods() {
        return main_lod;
    }
    let allowed_metres = shadow_error(texel, settings) / max_scale;
    let coarser = asset.lods[main_lod + 1..].iter();
    main_lod + coarser.take_while(|lod| lod.error * asset.scale <= allowed_metres).count()
}
