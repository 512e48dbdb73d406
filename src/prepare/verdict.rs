//! What the first pass decides for each character.

use super::palette_pool::SHARED_REGION;
use crate::assets::MAX_LODS;

/// A byte each for the views that draw a character as meshes, those that draw it as an impostor, its LOD, and the
/// palette region of its pose. SIMD code writes it as one word.
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub struct Verdict(u32);

impl Verdict {
    pub const IMPOSTOR_SHIFT: u32 = 8;
    pub const LOD_SHIFT: u32 = 16;
    pub const REGION_SHIFT: u32 = 24;

    /// Whether any view needs it.
    #[inline(always)]
    pub fn is_visible(self) -> bool {
        self.0 as u16 != 0
    }

    #[inline(always)]
    pub fn mesh_views(self) -> u32 {
        self.0 & 0xFF
    }

    /// The remainder changes nothing. It spares bounds checks.
    #[inline(always)]
    pub fn lod(self) -> usize {
        (self.0 >> Self::LOD_SHIFT) as usize % MAX_LODS
    }

    #[inline(always)]
    pub fn region(self) -> usize {
        (self.0 >> Self::REGION_SHIFT) as usize
    }

    /// Call it at most once. Until then, the region is that of the baked palettes.
    #[inline(always)]
    pub fn set_region(&mut self, region: u8) {
        const { assert!(SHARED_REGION == 0) };
        self.0 |= u32::from(region) << Self::REGION_SHIFT;
    }

    /// Whether its pose is a baked palette, which serves every LOD.
    pub fn is_shared(self) -> bool {
        self.region() == usize::from(SHARED_REGION)
    }
}

/// The verdicts of one chunk, by row.
#[derive(Default)]
pub struct Verdicts {
    pub verdicts: Vec<Verdict>,
    /// How many texels into its region each visible character's pose lies. A new pose gets its place in the
    /// second pass.
    pub pose_offsets: Vec<u32>,
}
