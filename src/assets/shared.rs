//! Palettes baked once for every clip. The farthest characters use these in place of a pose of their own.

use fearless_simd::{f32x8, i32x8, prelude::*, u32x8};
use glam::{Affine3A, Mat3A, Vec3};

use super::skeleton::Skeleton;
use super::{ClipInfo, Geometry};
use crate::animation::{Cell, PaletteEntry, PoseRequest, Poser, SkeletonLod};
use crate::digest::Digest;

/// The number of poses that show the simplifier where a mesh bends.
pub const SAMPLE_POSES: usize = 4;
const FRAMES_PER_SECOND: f32 = 60.0;
/// A character with many or long clips gets fewer frames a second.
const MAX_BYTES: f32 = 8e6;

#[derive(Debug)]
pub struct SharedPalettes {
    /// The rest pose, then each clip's frames.
    pub texels: Vec<Cell>,
    palette_texels: u32,
    skeleton_lod: SkeletonLod,
    pub clips: Vec<SharedClip>,
}

#[derive(Clone, Copy, Debug)]
pub struct SharedClip {
    first_texel: u32,
    /// The number of intervals between frames. There is one frame more, because both ends of the clip are
    /// stored.
    spans: u32,
    /// The largest vertex error of showing the nearest frame in place of the exact pose.
    pub error: f32,
}

impl SharedPalettes {
    /// Also measures each clip's `top_speed`.
    pub(super) fn bake(skeleton: &Skeleton, geometry: &Geometry, clip_infos: &mut [ClipInfo]) -> Self {
        let rig = &skeleton.rig;
        let mut poser = Poser::default();
        let skeleton_lod = rig.skeleton_lod(skeleton.joints_within(0.0), false);
        let seconds: f32 = clip_infos.iter().map(|clip| clip.duration).sum();
        let rate =
            FRAMES_PER_SECOND.min(MAX_BYTES / (seconds * (skeleton_lod.texels() * size_of::<Cell>()) as f32));
        let tips = tips(skeleton, geometry);

        let mut texels = poser.pose_all(rig, &skeleton_lod, &[PoseRequest::default()]);
        let mut clips = Vec::new();
        for (index, clip) in clip_infos.iter_mut().enumerate() {
            let spans = (clip.duration * rate).ceil().max(1.0);
            let requests = (0..=spans as u32)
                .map(|frame| PoseRequest::of_clip(index, clip.duration * frame as f32 / spans));
            let frames = poser.pose_all(rig, &skeleton_lod, &requests.collect::<Vec<_>>());
            let palettes = frames.chunks(skeleton_lod.texels().max(1));
            let matrices = palettes.flat_map(|palette| skeleton_lod.palette(palette));
            let places: Vec<Vec3> = matrices
                .zip(tips.iter().cycle())
                .map(|(matrix, &tip)| matrix.transform_point3(tip))
                .collect();
            let steps = places.iter().zip(&places[skeleton_lod.palette_len..]).map(|(a, b)| a.distance(*b));
            let longest_step = steps.fold(0.0, f32::max);
            clip.top_speed = if clip.duration > 0.0 { longest_step * spans / clip.duration } else { 0.0 };
            clips.push(SharedClip {
                first_texel: texels.len() as u32,
                spans: spans as u32,
                error: longest_step / 2.0,
            });
            texels.extend(frames);
        }
        Self { texels, palette_texels: skeleton_lod.texels() as u32, skeleton_lod, clips }
    }

    /// In each lane, the first texel of the frame of `clip` that is nearest to `progress`, which runs from 0 to 2³²
    /// over the clip.
    #[inline(always)]
    pub fn addresses<S: Simd>(&self, clip: usize, progress: u32x8<S>) -> u32x8<S> {
        let Some(clip) = self.clips.get(clip) else { return u32x8::splat(progress.simd, 0) };
        // The upper 24 bits of the progress convert exactly.
        let progress: f32x8<S> = (progress >> 8).cast_signed().to_float();
        let frame: i32x8<S> = (progress * (clip.spans as f32 / (1 << 24) as f32) + 0.5).to_int();
        frame.cast_unsigned() * self.palette_texels + clip.first_texel
    }

    /// Palettes with equal digests are the same.
    pub(super) fn digest(&self) -> Digest {
        let Self { texels, palette_texels, skeleton_lod, clips } = self;
        Digest::of_value(&(Digest::of(texels), palette_texels, skeleton_lod, clips))
    }

    /// The linear part of every matrix of every palette, with its palette entry.
    pub(super) fn matrices(&self) -> impl Iterator<Item = (usize, Mat3A)> {
        let palettes = self.texels.chunks((self.palette_texels as usize).max(1));
        palettes
            .flat_map(|palette| self.skeleton_lod.palette(palette).map(|matrix| matrix.matrix3).enumerate())
    }

    /// A few palettes spread evenly over all clips, to show the simplifier where the mesh bends.
    pub(super) fn spread_samples(&self) -> [Vec<Affine3A>; SAMPLE_POSES] {
        let palettes = self.texels.len() / (self.palette_texels as usize).max(1);
        std::array::from_fn(|sample| {
            let palette = palettes * (2 * sample + 1) / (2 * SAMPLE_POSES);
            self.skeleton_lod.palette(&self.texels[palette * self.palette_texels as usize..]).collect()
        })
    }
}

/// For each palette entry, the vertex farthest from its joint, among the vertices whose strongest influence
/// is that entry.
fn tips(skeleton: &Skeleton, geometry: &Geometry) -> Vec<Vec3> {
    let joint_from_meshes: Vec<_> =
        skeleton.rig.palette.iter().map(|entry| PaletteEntry::matrix(&entry.joint_from_mesh)).collect();
    let mut tips: Vec<_> =
        joint_from_meshes.iter().map(|matrix| (0.0, Vec3::from(matrix.inverse().translation))).collect();
    for vertex in &geometry.vertices {
        let entry = usize::from(vertex.palette_indices[0]);
        let position = Vec3::from(vertex.position);
        let distance = joint_from_meshes[entry].transform_point3(position).length();
        if distance >= tips[entry].0 {
            tips[entry] = (distance, position);
        }
    }
    tips.into_iter().map(|(_, tip)| tip).collect()
}
