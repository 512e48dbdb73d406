//! One record for each visible character: where it stands, and where its pose is.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use glam::{Affine3A, Mat3A, Vec2, Vec3, Vec3A};

use super::culler::Visible;
use super::palette_pool::PalettePool;
use crate::assets::{CharacterAsset, TintChoices};
use crate::crowd::Characters;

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

/// Writes an instance for each of a chunk's `visible` characters.
pub fn write(
    assets: &[Arc<CharacterAsset>],
    palettes: &PalettePool,
    chunk: &Characters,
    visible: &[Visible],
    instances: &mut [Instance],
) {
    for (character, instance) in visible.iter().zip(instances) {
        let row = usize::from(character.row);
        let transform = &chunk.transforms[row];
        let asset = &*assets[usize::from(chunk.members[row].kind)];
        let skeleton = &asset.lods[usize::from(character.lod)].skeleton;
        let scale = transform.scale * asset.scale;
        let palette = palettes.regions()[usize::from(character.region)].address() + character.offset;
        let Vec3 { x, y, z } = transform.position;
        *instance = Instance {
            position: [x, y + asset.lift * scale, z],
            tints: chunk.tints.get(row).map_or(0, |tints| tints.0),
            facing: (transform.facing * scale).into(),
            palette,
            morphs: match skeleton.morph_channels {
                0 => Instance::NO_MORPHS,
                _ => palette + skeleton.palette_texels() as u32,
            },
        };
    }
}
