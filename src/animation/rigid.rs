//! The hierarchy of a rig without scales, walked with quaternions for a group of characters at once. It writes
//! [`PaletteFormat::Rigid`](super::PaletteFormat::Rigid).

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use glam::{Quat, Vec3};

use super::lanes::{Rotation, Vector, load, store};
use super::locals::Locals;
use super::lookahead::Lookahead;
use super::palette::RIGID_NUMBERS;
use super::transpose::{cell_of, for_each_lane, pair_of, transpose, zip};
use super::unscale::Similarity;
use super::{Cell, LANES, Local, PaletteEntry, Rig, SkeletonLod};

/// A rig's joints and palette entries, as rotations and translations.
#[derive(Debug)]
pub struct RigidRig {
    /// The scale of every palette entry.
    pub(super) scale: f32,
    joints: Vec<RigidJoint>,
    entries: Vec<RigidEntry>,
}

/// A value that no clip changes, or its index in a row.
#[derive(Clone, Copy, Debug)]
enum Source<T> {
    Fixed(T),
    Keyed(usize),
}

#[derive(Debug)]
struct RigidJoint {
    parent: Option<usize>,
    rotation: Source<Quat>,
    translation: Source<Vec3>,
}

/// The rest of a `joint_from_mesh`.
#[derive(Debug)]
struct RigidEntry {
    joint: usize,
    /// [`Rig::align`] leaves none in the first entry of a joint.
    rotation: Option<Quat>,
    translation: Vec3,
}

impl RigidRig {
    /// `scale` is what [`Rig::unscale`] left in the entries of `rig`.
    pub fn new(rig: &Rig, scale: f32) -> Self {
        let parts = |rows: &[Cell; 3]| {
            let matrix = PaletteEntry::matrix(rows);
            (Similarity::nearest(matrix.matrix3).rotation, Vec3::from(matrix.translation))
        };
        let posed_joints = rig.palette.last().map_or(0, |entry| entry.joint + 1);
        let joints = rig.joints[..posed_joints].iter().map(|joint| {
            let (rotation, translation) = match joint.local {
                Local::Fixed(rows) => {
                    let (rotation, translation) = parts(&rows);
                    (Source::Fixed(rotation), Source::Fixed(translation))
                }
                Local::Keyed { rotation, translation, offset, .. } => {
                    (Source::Keyed(rotation), translation.map_or(Source::Fixed(offset), Source::Keyed))
                }
            };
            RigidJoint { parent: joint.parent, rotation, translation }
        });
        let entries = rig.palette.iter().map(|entry| {
            let (rotation, translation) = parts(&entry.joint_from_mesh);
            let rotation = entry.uniform_scale.is_none().then_some(rotation);
            RigidEntry { joint: entry.joint, rotation, translation }
        });
        Self { scale, joints: joints.collect(), entries: entries.collect() }
    }
}

/// A rotation of unit length, and then a translation.
#[derive(Clone, Copy)]
struct Isometry<S: Simd> {
    rotation: Rotation<S>,
    translation: Vector<S>,
}

impl<S: Simd> Isometry<S> {
    const NUMBERS: usize = 7 * S::f32s::LEN;

    /// Isometry `index` of those that [`Self::store`] put in `numbers`.
    #[inline(always)]
    fn load(simd: S, numbers: &[f32], index: usize) -> Self {
        let own = &numbers[index * Self::NUMBERS..][..Self::NUMBERS];
        let axis = Vector(load(simd, own, 0), load(simd, own, 1), load(simd, own, 2));
        let translation = Vector(load(simd, own, 4), load(simd, own, 5), load(simd, own, 6));
        Self { rotation: Rotation { axis, w: load(simd, own, 3) }, translation }
    }

    #[inline(always)]
    fn store(self, numbers: &mut [f32], index: usize) {
        let own = &mut numbers[index * Self::NUMBERS..][..Self::NUMBERS];
        let Self { rotation: Rotation { axis, w }, translation: offset } = self;
        for (place, lanes) in
            [axis.0, axis.1, axis.2, w, offset.0, offset.1, offset.2].into_iter().enumerate()
        {
            store::<S>(lanes, own, place);
        }
    }

    #[inline(always)]
    fn transform_point(self, point: Vector<S>) -> Vector<S> {
        self.rotation.add_rotation_of(point, point + self.translation)
    }
}

/// Writes a palette to the start of each of `poses`.
#[simd]
pub fn palettes<S: Simd>(
    simd: S,
    rig: &Rig,
    skeleton_lod: &SkeletonLod,
    locals: &Locals<S>,
    model_from_joints: &mut [f32],
    poses: &mut [&mut [Cell]],
) {
    let rigid = rig.rigid.as_ref().expect("only a rigid rig has rigid palettes");
    let mut lookahead = Lookahead::after(poses);
    let mut palettes: [&mut [[f32; RIGID_NUMBERS]]; LANES] = Default::default();
    for (palette, pose) in palettes.iter_mut().zip(poses) {
        let texels = &mut pose[..skeleton_lod.palette_texels()];
        if let Some(last) = texels.last_mut() {
            *last = Cell::default();
        }
        *palette = texels.as_flattened_mut().as_chunks_mut().0;
    }

    // Joints and palette entries get separate loops. In a short loop, the processor can start on the next joint
    // while this one waits for its results.
    for (index, joint) in rigid.joints.iter().take(skeleton_lod.joints).enumerate() {
        lookahead.advance::<S>(RIGID_NUMBERS);
        let mut translation = match joint.translation {
            Source::Keyed(cell) => locals.vector(cell),
            Source::Fixed(translation) => Vector::splat(simd, translation),
        };
        let mut rotation = match joint.rotation {
            Source::Keyed(index) => locals.rotation(index),
            Source::Fixed(rotation) => Rotation::splat(simd, rotation),
        };
        if let Some(parent) = joint.parent {
            let model_from_parent = Isometry::load(simd, model_from_joints, parent);
            translation = model_from_parent.transform_point(translation);
            rotation = model_from_parent.rotation * rotation;
        }
        Isometry { rotation, translation }.store(model_from_joints, index);
    }
    for (index, entry) in rigid.entries[..skeleton_lod.palette_len].iter().enumerate() {
        lookahead.advance::<S>(RIGID_NUMBERS);
        let model_from_joint = Isometry::load(simd, model_from_joints, entry.joint);
        let translation = model_from_joint.transform_point(Vector::splat(simd, entry.translation));
        let rotation = match entry.rotation {
            Some(rotation) => model_from_joint.rotation * Rotation::splat(simd, rotation),
            None => model_from_joint.rotation,
        };
        write(rotation.to_rodrigues(), translation, &mut palettes, index);
    }
}

#[inline(always)]
fn write<S: Simd>(
    rodrigues: Vector<S>,
    translation: Vector<S>,
    palettes: &mut [&mut [[f32; RIGID_NUMBERS]]; LANES],
    index: usize,
) {
    let first_four = transpose::<S>([rodrigues.0, rodrigues.1, rodrigues.2, translation.0]);
    let last_two = zip::<S>(translation.1, translation.2);
    for_each_lane::<S>(
        #[inline(always)]
        |lane| {
            if let Some(entry) = palettes[lane].get_mut(index) {
                entry[..4].copy_from_slice(&cell_of::<S>(&first_four, lane));
                entry[4..].copy_from_slice(&pair_of::<S>(&last_two, lane));
            }
        },
    );
}
