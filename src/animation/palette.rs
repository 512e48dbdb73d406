//! How a palette's entries lie in texels. `palette_matrix` in `shaders/shared/deform.wgsl` is the twin of
//! [`PaletteFormat::matrix`].

use glam::{Affine3A, Quat, Vec3};

use super::{Cell, PaletteEntry};

/// The numbers in one entry of [`PaletteFormat::Rigid`].
pub(super) const RIGID_NUMBERS: usize = 6;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum PaletteFormat {
    /// 48 bytes an entry: the three rows of its matrix.
    #[default]
    Matrices,
    /// 24 bytes an entry: a rotation and then a translation, applied after a `scale` that all entries share.
    ///
    /// The rotation is a unit quaternion's `xyz / (1 + w)` with `w >= 0`, known as its modified Rodrigues
    /// parameters. Those are as precise as the quaternion at every angle, and neither side needs a square root.
    /// After an odd number of entries, the last texel ends in zeros.
    Rigid { scale: f32 },
}

impl PaletteFormat {
    pub fn texels(self, entries: usize) -> usize {
        match self {
            Self::Matrices => entries * 3,
            Self::Rigid { .. } => (entries * RIGID_NUMBERS).div_ceil(4),
        }
    }

    /// The `model_from_mesh` of one entry of the palette that `texels` starts with.
    pub fn matrix(self, texels: &[Cell], entry: usize) -> Affine3A {
        match self {
            Self::Matrices => PaletteEntry::matrix(&texels.as_chunks().0[entry]),
            Self::Rigid { scale } => {
                let numbers = &texels.as_flattened().as_chunks::<RIGID_NUMBERS>().0[entry];
                let rotation = quaternion_of(Vec3::from_slice(numbers));
                let translation = Vec3::from_slice(&numbers[3..]);
                Affine3A::from_scale_rotation_translation(Vec3::splat(scale), rotation, translation)
            }
        }
    }

    /// Applies a rotation and a translation in the model's space to one entry.
    #[inline]
    pub fn move_entry(self, texels: &mut [Cell], entry: usize, (rotation, translation): (Quat, Vec3)) {
        if self == Self::Matrices {
            let moved =
                Affine3A::from_rotation_translation(rotation, translation) * self.matrix(texels, entry);
            return texels.as_chunks_mut().0[entry] = PaletteEntry::rows(moved);
        }
        let numbers = &mut texels.as_flattened_mut().as_chunks_mut::<RIGID_NUMBERS>().0[entry];
        let mut origin = Vec3::from_slice(&numbers[3..]);
        if rotation != Quat::IDENTITY {
            let turned = rotation * quaternion_of(Vec3::from_slice(numbers));
            (turned.xyz() / (turned.w + turned.w.signum())).write_to_slice(numbers);
            origin = rotation * origin;
        }
        (origin + translation).write_to_slice(&mut numbers[3..]);
    }

    /// The format as shaders take it: the scale of rigid entries, or 0 for matrices.
    #[cfg(feature = "render")]
    pub fn rigid_scale(self) -> f32 {
        match self {
            Self::Matrices => 0.0,
            Self::Rigid { scale } => scale,
        }
    }
}

#[inline]
fn quaternion_of(rodrigues: Vec3) -> Quat {
    let squared = rodrigues.length_squared();
    Quat::from_vec4((rodrigues * 2.0).extend(1.0 - squared) / (1.0 + squared))
}
