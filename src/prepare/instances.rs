//! One record for each visible character: where it stands, and where its pose is.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use fearless_simd::{prelude::*, u32x8};
use glam::{Affine3A, Mat3A, Vec2, Vec3, Vec3A};

use super::palette_pool::{PalettePool, REGIONS, SHARED_REGION};
use super::verdict::Verdicts;
use crate::assets::{CharacterAsset, MAX_LODS, TintChoices};
use crate::crowd::Characters;
use crate::scene::PoseTechnique;

/// A character that the main view or a shadow view shows.
///
/// Its bytes can be uploaded as they are. Their layout is that of `Instance` in the crowd pass's WGSL of the
/// same release; the methods stay the same in every release.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Instance {
    /// Of the model's origin, in the world.
    pub(crate) position: [f32; 3],
    /// See [`TintChoices`].
    pub(crate) tints: u32,
    /// Where the model's +Z points in the world, as X and Z. Its length is the scale.
    pub(crate) facing: [f32; 2],
    /// The address of its palette.
    pub(crate) palette: u32,
    /// The address of its morph mask and weights, or [`Instance::NO_MORPHS`] at a LOD without morphs.
    pub(crate) morphs: u32,
}

impl Instance {
    /// Address 0 always holds a palette, so it is free to mean this.
    pub(crate) const NO_MORPHS: u32 = 0;

    /// Its position, heading and scale.
    pub fn world_from_model(&self) -> Affine3A {
        let [x, z] = self.facing;
        let up = Vec3A::Y * Vec2::from(self.facing).length();
        let matrix3 = Mat3A::from_cols(Vec3A::new(z, 0.0, -x), up, Vec3A::new(x, 0.0, z));
        Affine3A { matrix3, translation: self.position.into() }
    }

    /// Which colour it has of a tint: an index into that tint's [`CharacterAsset::tint_colors`].
    pub fn tint(&self, tint: usize) -> usize {
        TintChoices(self.tints).choice(tint)
    }
}

/// Writes instances, from small tables of what they need of the assets and of the palette pool.
pub struct InstanceWriter {
    kinds: Vec<KindPlacement>,
    region_addresses: [u32; REGIONS],
}

struct KindPlacement {
    scale: f32,
    lift: f32,
    rest_palette: u32,
    /// For each LOD that has morphs, the texels from a palette to its morphs. 0 for the others.
    morph_offsets: [u32; MAX_LODS],
}

impl InstanceWriter {
    pub fn new(assets: &[Arc<CharacterAsset>], palettes: &PalettePool, pose: PoseTechnique) -> Self {
        // Baked palettes have no morph weights.
        let has_weights = pose != PoseTechnique::Baked;
        let kinds = assets.iter().enumerate().map(|(kind, asset)| {
            let with_morphs =
                |lod: usize| asset.lods.get(lod).filter(|lod| has_weights && lod.skeleton.morph_channels > 0);
            let morph_offsets = std::array::from_fn(|lod| {
                with_morphs(lod).map_or(0, |lod| lod.skeleton.palette_texels() as u32)
            });
            KindPlacement {
                scale: asset.scale,
                lift: asset.lift,
                rest_palette: palettes.shared_offset(kind),
                morph_offsets,
            }
        });
        Self {
            kinds: kinds.collect(),
            region_addresses: std::array::from_fn(|region| palettes.regions()[region].address()),
        }
    }

    /// The address of the rest pose of `kind`.
    pub fn rest_palette(&self, kind: usize) -> u32 {
        self.kinds[kind].rest_palette
    }

    /// The instance of the visible character in `row`, which is of `kind`.
    #[inline(always)]
    pub fn instance(&self, kind: usize, chunk: &Characters, rows: &Verdicts, row: usize) -> Instance {
        let kind = &self.kinds[kind];
        let transform = &chunk.transforms[row];
        let scale = transform.scale * kind.scale;
        let palette = self.pose_address(rows, row);
        let morph_offset = kind.morph_offsets[rows.verdicts[row].lod()];
        let Vec3 { x, y, z } = transform.position;
        Instance {
            position: [x, y + kind.lift * scale, z],
            tints: chunk.tints.get(row).map_or(0, |tints| tints.0),
            facing: (transform.facing * scale).into(),
            palette,
            morphs: if morph_offset == 0 { Instance::NO_MORPHS } else { palette + morph_offset },
        }
    }

    #[inline(always)]
    fn pose_address(&self, rows: &Verdicts, row: usize) -> u32 {
        // The remainder changes no index. It spares a bounds check.
        self.region_addresses[rows.verdicts[row].region() % REGIONS] + rows.pose_offsets[row]
    }

    /// Twin of [`Self::pose_address`].
    #[inline(always)]
    pub fn pose_addresses<S: Simd>(&self, region: u32x8<S>, offset: u32x8<S>) -> u32x8<S> {
        // Most of a large crowd has baked palettes, whose region starts at 0.
        if region.simd_eq(u32::from(SHARED_REGION)).all_true() {
            return offset;
        }
        offset + u32x8::from_fn(region.simd, |lane| self.region_addresses[region[lane] as usize % REGIONS])
    }

    /// Metres per model unit, and the height of the model's origin in model units.
    pub fn scale_and_lift(&self, kind: usize) -> (f32, f32) {
        (self.kinds[kind].scale, self.kinds[kind].lift)
    }
}
