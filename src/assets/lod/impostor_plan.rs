//! Whether a kind of character can have impostors, and from which LOD on.

use std::ops::Range;

use glam::{Affine3A, Mat3A};

use super::{IMPOSTORS, Lod, Rebinder, Source};
use crate::assets::vertex::default_morphs;
use crate::assets::{CharacterAsset, SharedPalettes};
use crate::digest::Digest;

/// A character has no impostors if a clip makes a joint this many times larger, since its sprites would blur.
const MAX_IMPOSTOR_GROWTH: f32 = 2.0;

/// What a renderer needs to bake a character's impostors, besides its meshes.
#[derive(Debug)]
pub struct ImpostorPlan {
    /// The finest LOD that they stand in for. That LOD and all coarser ones have the same joints.
    pub lod: usize,
    /// For each palette entry, the entry that replaces it at that LOD.
    pub(super) kept_entries: Vec<u16>,
    /// The palette of the pose in which they are baked.
    pub(super) reference: Vec<Affine3A>,
    /// Baked for the first renderer, and kept for later ones.
    #[cfg(feature = "render")]
    pub(super) pieces: std::sync::OnceLock<Vec<Vec<super::impostors::Piece>>>,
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
            #[cfg(feature = "render")]
            pieces: Default::default(),
        })
    }

    /// Of all that baking the sprites reads from this plan and from its `asset`.
    pub(in crate::assets) fn digest(&self, asset: &CharacterAsset) -> Digest {
        let CharacterAsset { geometry, textures, materials, .. } = asset;
        // Merged outfits move the parts' indices, and change no sprite.
        let triangles = |lod: &Lod| -> Vec<Vec<Digest>> {
            let parts = lod.meshes.iter().take(asset.wardrobe.parts().count());
            let indices = |range: &Range<u32>| &geometry.indices[range.start as usize..range.end as usize];
            parts
                .map(|part| part.iter().map(|submesh| Digest::of(indices(&submesh.indices))).collect())
                .collect()
        };
        let lods: Vec<_> = asset.lods.iter().map(|lod| (lod.error, triangles(lod))).collect();
        let pages: Vec<_> = textures.pages.iter().map(|page| page.key).collect();
        Digest::of_value(&(
            (self.lod, &self.kept_entries, &self.reference),
            (Digest::of(&geometry.vertices), Digest::of(&geometry.deltas), lods),
            (materials, &textures.materials, pages),
            (default_morphs(&asset.rig), asset.bounds.size()),
        ))
    }
}
