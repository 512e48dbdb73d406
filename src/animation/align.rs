//! Folds the rotation of each inverse bind matrix into the keys, so that a palette entry is its joint's
//! matrix with another translation: 9 multiplications in place of 36.
//!
//! A key is multiplied by a constant on each side. That is linear and keeps lengths, so sampling and
//! blending give what they gave before.

use glam::{Affine3A, Mat3A, Quat, Vec3};

use super::{Block, Local, PaletteEntry, Rig, cells_mut};

/// How far a matrix may be from a rotation and an even scale, as a share of that scale.
const TOLERANCE: f32 = 1e-5;

impl Rig {
    /// Turns the joints' axes to those of the mesh. Palettes stay as they were.
    /// Returns each joint's `old_from_new`.
    pub fn align(&mut self) -> Vec<Quat> {
        let turns: Vec<Quat> = self
            .joints
            .iter()
            .map(|joint| match joint.local {
                // A keyed scale acts along the joint's own axes.
                Local::Keyed { scale: Some(_), .. } => Quat::IDENTITY,
                _ => self.slots[joint.slots.clone()]
                    .iter()
                    .find_map(similarity)
                    .map_or(Quat::IDENTITY, |parts| parts.0),
            })
            .collect();

        for slot in &mut self.slots {
            let new_from_old = Affine3A::from_quat(turns[slot.joint].conjugate());
            *slot = PaletteEntry::new(slot.joint, new_from_old * PaletteEntry::matrix(&slot.joint_from_mesh));
            let unturned = similarity(slot).filter(|(turn, _)| turn.xyz().length() <= TOLERANCE);
            slot.uniform_scale =
                unturned.map(|(_, scale)| if (scale - 1.0).abs() <= TOLERANCE { 1.0 } else { scale });
        }
        for look in &mut self.look {
            look.forward_in_joint = turns[look.joint].conjugate() * look.forward_in_joint;
        }
        for (joint, &own) in self.joints.iter_mut().zip(&turns) {
            let above = joint.parent.map_or(Quat::IDENTITY, |parent| turns[parent].conjugate());
            match &mut joint.local {
                Local::Fixed(rows) => {
                    *rows = PaletteEntry::rows(
                        Affine3A::from_quat(above) * PaletteEntry::matrix(rows) * Affine3A::from_quat(own),
                    );
                }
                Local::Keyed { rotation, translation, offset, .. } => {
                    *offset = above * *offset;
                    let turn_row = |row: &mut [Block], additive: bool| {
                        let cells = cells_mut(row);
                        // An additive key is a turn within the joint's own axes.
                        let before = if additive { own.conjugate() } else { above };
                        cells[*rotation] = (before * Quat::from_array(cells[*rotation]) * own).to_array();
                        if let Some(cell) = translation.map(|cell| &mut cells[cell]) {
                            (above * Vec3::from_slice(cell)).write_to_slice(cell);
                        }
                    };
                    turn_row(&mut self.rest, false);
                    self.clips
                        .iter_mut()
                        .flat_map(|clip| clip.rows_mut())
                        .for_each(|row| turn_row(row, false));
                    for layer in &mut self.layers {
                        layer.clip.rows_mut().for_each(|row| turn_row(row, layer.additive));
                    }
                }
            }
        }
        turns
    }
}

/// The rotation and scale of a slot's matrix, if it does nothing else to directions.
fn similarity(slot: &PaletteEntry) -> Option<(Quat, f32)> {
    let matrix = PaletteEntry::matrix(&slot.joint_from_mesh).matrix3;
    let scale = matrix.determinant().cbrt();
    let unscaled = matrix * scale.recip();
    let turn = Quat::from_mat3a(&unscaled).normalize();
    Mat3A::from_quat(turn).abs_diff_eq(unscaled, TOLERANCE).then_some((turn, scale))
}
