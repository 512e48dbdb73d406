//! Whether a kind of character can have impostors, and from which LOD on.

use glam::{Affine3A, Mat3A};

use super::{IMPOSTORS, Lod, Rebinder, Source};
use crate::assets::SharedPalettes;

/// A character has no impostors if a clip makes a joint this many times larger, since its sprites would blur.
const MAX_IMPOSTOR_GROWTH: f32 = 2.0;

/// What a renderer needs to bake a character's impostors, besides its meshes.
#[derive(Debug)]
#[cfg_attr(not(feature = "render"), expect(dead_code, reason = "only a renderer bakes impostors"))]
pub struct ImpostorPlan {
    /// The finest LOD that they stand in for. That LOD and all coarser ones have the same joints.
    pub lod: usize,
    /// For each palette entry, the entry that replaces it at that LOD.
    pub(super) kept_entries: Vec<u16>,
    /// The palette of the pose in which they are baked.
    pub(super) reference: Vec<Affine3A>,
}

impl ImpostorPlan {
    /// `None` without LODs, or if morphs or scaled joints change the shape of the character at every distance.
    pub(in crate::assets) fn new(source: &Source, lods: &[Lod], shared: &SharedPalettes) -> Option<Self> {
        let lod = lods
            .iter()
            .position(|lod| lod.error >= IMPOSTORS * source.size && lod.skeleton.morph_channels == 0)?;
        let skeleton = &lods[lod].skeleton;
        let size =
            |matrix: Mat3A| matrix.to_cols_array().iter().map(|number| number * number).sum::<f32>().sqrt();
        let mut kept = shared.matrices().filter(|&(entry, _)| entry < skeleton.palette_len);
        let grows = kept
            .any(|(entry, posed)| size(posed) > MAX_IMPOSTOR_GROWTH * size(source.reference[entry].matrix3));
        (!grows).then(|| Self {
            lod,
            kept_entries: Rebinder::new(source, skeleton, 1).kept_entries,
            reference: source.reference.to_vec(),
        })
    }
}
