//! Folds the rotation of each inverse bind matrix into the keys. A palette entry is then its joint's matrix
//! with a different translation, which takes 9 multiplications in place of 36.
//!
//! Each key is multiplied by a constant rotation on either side. That operation is linear and preserves
//! lengths, so sampling and blending give the same poses as before.

use glam::{Affine3A, Quat, Vec3};

use super::unscale::Similarity;
use super::{Block, Local, PaletteEntry, Rig, cells_mut, rotation_in, set_rotation_in};

/// How far a matrix may differ from a rotation with a uniform scale, as a fraction of that scale.
const TOLERANCE: f32 = 1e-5;

impl Rig {
    /// Rotates each joint's axes to match the mesh's axes, without changing any palette. Returns each joint's
    /// `old_from_new` rotation.
    pub fn align(&mut self) -> Vec<Quat> {
        let old_from_new: Vec<Quat> = self
            .joints
            .iter()
            .map(|joint| match joint.local {
                // A keyed scale acts along the joint's own axes.
                Local::Keyed { scale: Some(_), .. } => Quat::IDENTITY,
                _ => self.palette[joint.palette_entries.clone()]
                    .iter()
                    .find_map(similarity)
                    .map_or(Quat::IDENTITY, |parts| parts.0),
            })
            .collect();

        for entry in &mut self.palette {
            let new_from_old = Affine3A::from_quat(old_from_new[entry.joint].conjugate());
            *entry =
                PaletteEntry::new(entry.joint, new_from_old * PaletteEntry::matrix(&entry.joint_from_mesh));
            let unrotated = similarity(entry).filter(|(rotation, _)| rotation.xyz().length() <= TOLERANCE);
            entry.uniform_scale =
                unrotated.map(|(_, scale)| if (scale - 1.0).abs() <= TOLERANCE { 1.0 } else { scale });
        }
        for look in &mut self.look {
            look.forward_in_joint = old_from_new[look.joint].conjugate() * look.forward_in_joint;
        }
        for (joint, &joint_rotation) in self.joints.iter_mut().zip(&old_from_new) {
            let parent_rotation =
                joint.parent.map_or(Quat::IDENTITY, |parent| old_from_new[parent].conjugate());
            match &mut joint.local {
                Local::Fixed(rows) => {
                    *rows = PaletteEntry::rows(
                        Affine3A::from_quat(parent_rotation)
                            * PaletteEntry::matrix(rows)
                            * Affine3A::from_quat(joint_rotation),
                    );
                }
                Local::Keyed { rotation, translation, offset, .. } => {
                    *offset = parent_rotation * *offset;
                    let rotate_row = |row: &mut [Block], additive: bool| {
                        // An additive key is a rotation in the joint's own space.
                        let before = if additive { joint_rotation.conjugate() } else { parent_rotation };
                        set_rotation_in(
                            row,
                            *rotation,
                            before * rotation_in(row, *rotation) * joint_rotation,
                        );
                        if let Some(cell) = translation.map(|cell| &mut cells_mut(row)[cell]) {
                            (parent_rotation * Vec3::from_slice(cell)).write_to_slice(cell);
                        }
                    };
                    rotate_row(&mut self.rest, false);
                    std::sync::Arc::make_mut(&mut self.clips)
                        .iter_mut()
                        .flat_map(|clip| clip.rows_mut())
                        .for_each(|row| rotate_row(row, false));
                    for layer in &mut self.layers {
                        layer.clip.rows_mut().for_each(|row| rotate_row(row, layer.additive));
                    }
                }
            }
        }
        old_from_new
    }
}

/// The rotation and uniform scale of an entry's inverse bind matrix. `None` if it also shears or scales
/// non-uniformly.
fn similarity(entry: &PaletteEntry) -> Option<(Quat, f32)> {
    let nearest = Similarity::nearest(PaletteEntry::matrix(&entry.joint_from_mesh).matrix3);
    (nearest.stretch <= TOLERANCE).then_some((nearest.rotation, nearest.scale))
}
