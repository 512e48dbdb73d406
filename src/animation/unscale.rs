//! Takes the scales out of a rig whose joints never stretch, so that it can be posed with quaternions.
//!
//! A constant, uniform scale commutes with every rotation. So it can move down the hierarchy, into the
//! translations below it and at last into the inverse bind matrices, without changing any palette.

use glam::{Affine3A, Mat3A, Quat, Vec3};

use super::{Block, Local, PackedClip, PaletteEntry, Rig, cells, cells_mut};

/// Exporters round a scale of 1 to its neighbours. This is the stretch that may be dropped as such, summed from
/// a root to a palette entry. It moves a vertex by at most this fraction of its distance from those joints.
const MAX_STRETCH: f32 = 1e-4;

/// The rotation and uniform scale that are nearest to a matrix.
#[derive(Clone, Copy)]
pub(super) struct Similarity {
    pub rotation: Quat,
    /// Negative for a matrix that mirrors.
    pub scale: f32,
    /// How far the matrix is from them, as a fraction of `scale`. Infinite for a singular matrix.
    pub stretch: f32,
}

impl Similarity {
    pub fn nearest(matrix: Mat3A) -> Self {
        let scale = matrix.determinant().cbrt();
        if !scale.is_normal() {
            return Self { rotation: Quat::IDENTITY, scale, stretch: f32::INFINITY };
        }
        let unscaled = matrix * scale.recip();
        let rotation = Quat::from_mat3a(&unscaled).normalize();
        let differences = (Mat3A::from_quat(rotation) - unscaled).to_cols_array();
        Self { rotation, scale, stretch: differences.into_iter().map(f32::abs).fold(0.0, f32::max) }
    }
}

/// The scales that [`Rig::unscale`] took out.
pub struct Unscaled {
    /// For each joint, the scale from its old space to its new one.
    pub new_from_old: Vec<f32>,
    /// The scale that is left in every palette entry.
    pub entry_scale: f32,
}

impl Rig {
    /// Leaves only a rotation and a translation in each joint up to the last that has a palette entry, and one
    /// scale in all entries. Changes nothing and returns `None` if that would show.
    pub fn unscale(&mut self) -> Option<Unscaled> {
        let posed_joints = self.palette.last()?.joint + 1;
        let unscaled = self.find_scales(posed_joints)?;
        let scales = &unscaled.new_from_old;

        for entry in &mut self.palette {
            let old = PaletteEntry::matrix(&entry.joint_from_mesh);
            let matrix3 = Mat3A::from_quat(Similarity::nearest(old.matrix3).rotation) * unscaled.entry_scale;
            // The joint keeps its place in the mesh, however far that is from the mesh's origin.
            let translation = -(matrix3 * old.inverse().translation);
            *entry = PaletteEntry::new(entry.joint, Affine3A { matrix3, translation });
        }
        for index in 0..self.joints.len() {
            let joint = &mut self.joints[index];
            let parent_scale = joint.parent.map_or(1.0, |parent| scales[parent]);
            match &mut joint.local {
                Local::Fixed(rows) => {
                    let mut matrix = PaletteEntry::matrix(rows);
                    matrix.translation *= parent_scale;
                    if index < posed_joints {
                        matrix.matrix3 = Mat3A::from_quat(Similarity::nearest(matrix.matrix3).rotation);
                    }
                    *rows = PaletteEntry::rows(matrix);
                }
                Local::Keyed { translation, scale, offset, .. } => {
                    *offset *= parent_scale;
                    *scale = scale.filter(|_| index >= posed_joints);
                    if let Some(cell) = *translation {
                        for row in self.rows_mut() {
                            cells_mut(row)[cell] = cells(row)[cell].map(|number| number * parent_scale);
                        }
                    }
                }
            }
        }
        Some(unscaled)
    }

    fn find_scales(&self, posed_joints: usize) -> Option<Unscaled> {
        let mut scales: Vec<f32> = Vec::new();
        let mut stretches: Vec<f32> = Vec::new();
        for (index, joint) in self.joints.iter().enumerate() {
            let (scale, stretch) = match joint.local {
                // A joint that moves no vertex keeps its own scale, whatever that is.
                _ if index >= posed_joints => (1.0, 0.0),
                Local::Fixed(rows) => {
                    let nearest = Similarity::nearest(PaletteEntry::matrix(&rows).matrix3);
                    (nearest.scale, nearest.stretch)
                }
                Local::Keyed { scale: Some(cell), .. } => self.keyed_scale(cell),
                Local::Keyed { scale: None, .. } => (1.0, 0.0),
            };
            scales.push(joint.parent.map_or(1.0, |parent| scales[parent]) * scale);
            stretches.push(joint.parent.map_or(0.0, |parent| stretches[parent]) + stretch);
        }

        let entries = self.palette.iter().map(|entry| {
            let nearest = Similarity::nearest(PaletteEntry::matrix(&entry.joint_from_mesh).matrix3);
            (scales[entry.joint] * nearest.scale, stretches[entry.joint] + nearest.stretch)
        });
        let entry_scale = entries.clone().next()?.0;
        let entry_scale = if (entry_scale - 1.0).abs() < MAX_STRETCH / 10.0 { 1.0 } else { entry_scale };
        let is_rigid =
            entry_scale > 0.0 && scales.iter().all(|scale| scale.is_normal() && *scale > 0.0) && { entries }
                .all(|(scale, stretch)| stretch + (scale / entry_scale - 1.0).abs() <= MAX_STRETCH);
        is_rigid.then_some(Unscaled { new_from_old: scales, entry_scale })
    }

    /// The uniform scale that `cell` has at rest, and the largest fraction by which any pose can differ from it.
    fn keyed_scale(&self, cell: usize) -> (f32, f32) {
        let value = |row: &[Block]| Vec3::from_slice(&cells(row)[cell]);
        let at_rest = value(&self.rest).element_sum() / 3.0;
        let farthest = |clip: &PackedClip, from: f32| {
            let rows = clip.rows().chunks(self.layout.blocks());
            rows.map(|row| (value(row) - from).abs().max_element()).fold(0.0, f32::max)
        };
        let of_rest = (value(&self.rest) - at_rest).abs().max_element();
        // A layer that overrides plays one of the clips, and one that adds holds differences.
        let of_clips = self.clips.iter().map(|clip| farthest(clip, at_rest)).fold(of_rest, f32::max);
        let additive = self.layers.iter().filter(|layer| layer.additive);
        let added: f32 = additive.map(|layer| farthest(&layer.clip, 0.0)).sum();
        (at_rest, (of_clips + added) / at_rest.abs())
    }

    /// The rest pose, and every frame of every clip and layer.
    fn rows_mut(&mut self) -> impl Iterator<Item = &mut [Block]> {
        let clips = std::sync::Arc::make_mut(&mut self.clips)
            .iter_mut()
            .chain(self.layers.iter_mut().map(|layer| &mut layer.clip));
        clips.flat_map(PackedClip::rows_mut).chain([&mut *self.rest])
    }
}
