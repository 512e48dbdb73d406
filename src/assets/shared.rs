//! Palettes baked once for every clip, which the farthest characters point at.

use glam::Vec3;

use super::skeleton::Skeleton;
use super::{ClipInfo, Geometry};
use crate::animation::{Cell, PaletteEntry, PoseRequest, Poser};

/// How many poses show the simplifier where a mesh bends.
pub const SAMPLE_POSES: usize = 4;
const FRAMES_PER_SECOND: f32 = 60.0;
/// A character with many or long clips gets fewer frames a second.
const MAX_BYTES: f32 = 8e6;

#[derive(Debug)]
pub struct SharedPalettes {
    /// The rest pose, then each clip's frames.
    pub texels: Vec<Cell>,
    palette_texels: u32,
    pub clips: Vec<SharedClip>,
}

#[derive(Clone, Copy, Debug)]
pub struct SharedClip {
    first_texel: u32,
    /// One less than its frames, which include both ends.
    spans: u32,
    /// How far a vertex may be from its place in the nearest frame.
    pub error: f32,
}

impl SharedPalettes {
    /// Also measures each clip's `top_speed`.
    pub(super) fn bake(skeleton: &Skeleton, geometry: &Geometry, facts: &mut [ClipInfo]) -> Self {
        let (rig, mut poser) = (&skeleton.rig, Poser::default());
        let extent = rig.extent(skeleton.joints_within(0.0), false);
        let seconds: f32 = facts.iter().map(|clip| clip.duration).sum();
        let rate =
            FRAMES_PER_SECOND.min(MAX_BYTES / (seconds * (extent.texels() * size_of::<Cell>()) as f32));
        let tips = tips(skeleton, geometry);

        let mut texels = poser.pose_all(rig, &extent, &[PoseRequest::default()]);
        let mut clips = Vec::new();
        for (index, clip) in facts.iter_mut().enumerate() {
            let spans = (clip.duration * rate).ceil().max(1.0);
            let requests = (0..=spans as u32)
                .map(|frame| PoseRequest::of_clip(index, clip.duration * frame as f32 / spans));
            let frames = poser.pose_all(rig, &extent, &requests.collect::<Vec<_>>());
            let matrices = frames.as_chunks::<3>().0;
            let steps = matrices.iter().zip(&matrices[extent.slots..]).zip(tips.iter().cycle());
            let steps = steps.map(|((a, b), &tip)| {
                PaletteEntry::matrix(a)
                    .transform_point3(tip)
                    .distance(PaletteEntry::matrix(b).transform_point3(tip))
            });
            let longest_step = steps.fold(0.0, f32::max);
            clip.top_speed = if clip.duration > 0.0 { longest_step * spans / clip.duration } else { 0.0 };
            clips.push(SharedClip {
                first_texel: texels.len() as u32,
                spans: spans as u32,
                error: longest_step / 2.0,
            });
            texels.extend(frames);
        }
        Self { texels, palette_texels: extent.texels() as u32, clips }
    }

    /// The first texel of the frame nearest to `progress` through `clip`, where 2³² is its end.
    #[inline]
    pub fn address(&self, clip: usize, progress: u32) -> u32 {
        self.clips.get(clip).map_or(0, |clip| {
            let frame = (u64::from(progress) * u64::from(clip.spans) + (1 << 31)) >> 32;
            clip.first_texel + frame as u32 * self.palette_texels
        })
    }

    /// A few palettes from all over the clips, to show a simplifier where the mesh bends.
    pub(super) fn spread_samples(&self) -> [&[Cell]; SAMPLE_POSES] {
        let palettes = self.texels.len() / (self.palette_texels as usize).max(1);
        std::array::from_fn(|sample| {
            let palette = palettes * (2 * sample + 1) / (2 * SAMPLE_POSES);
            &self.texels[palette * self.palette_texels as usize..][..self.palette_texels as usize]
        })
    }
}

/// For each slot, the point farthest from its joint among the vertices that follow it most.
fn tips(skeleton: &Skeleton, geometry: &Geometry) -> Vec<Vec3> {
    let joint_from_meshes: Vec<_> =
        skeleton.rig.slots.iter().map(|slot| PaletteEntry::matrix(&slot.joint_from_mesh)).collect();
    let mut tips: Vec<_> =
        joint_from_meshes.iter().map(|matrix| (0.0, Vec3::from(matrix.inverse().translation))).collect();
    for vertex in &geometry.vertices {
        let (slot, position) = (usize::from(vertex.slots[0]), Vec3::from(vertex.position));
        let distance = joint_from_meshes[slot].transform_point3(position).length();
        if distance >= tips[slot].0 {
            tips[slot] = (distance, position);
        }
    }
    tips.into_iter().map(|(_, tip)| tip).collect()
}
