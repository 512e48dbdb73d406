//! Every kind's rig and clips as one array of texels, for `shaders/pose/` to read.
//!
//! The table starts with [`MAX_LODS`] skeleton records for each kind. They hold the addresses of these lists:
//!
//! | List | Texels of one item |
//! |---|---|
//! | `joints` | Parent, and the cells of rotation, translation and scale. Then the matrix of what is not keyed |
//! | `palette` | Joint. Then `joint_from_mesh` |
//! | `levels` | Address and length of a list of `(joint, parent)`, for each depth below the roots |
//! | `clips` | Address of the frame times, frame count, address of the rows, duration. The rest pose comes last |
//! | `layers` | As a clip. Then the address of the mask, and 1 if the layer is additive |
//! | `looks` | Joint, share, and the sine and cosine of half the angle limit. Then `forward_in_joint` |
//! | `limbs` | Upper, lower and end joint. Then `bend_in_model` |

use std::collections::HashMap;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable, cast, cast_slice};
use glam::{Affine3A, Vec3};

use crate::animation::{Block, Cell, Joint, Local, PackedClip, PaletteEntry, Rig, RowLayout, SkeletonLod};
use crate::assets::{CharacterAsset, MAX_LODS};

type Words = [u32; 4];

/// In place of a joint or a cell that does not exist.
pub const NONE: u32 = u32::MAX;
pub const SKELETON_TEXELS: usize = size_of::<SkeletonRecord>() / size_of::<Words>();

/// One kind at one LOD. Twin of `SkeletonRecord` in `shaders/pose/tables.wgsl`.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct SkeletonRecord {
    pub joints: u32,
    pub joint_count: u32,
    pub palette: u32,
    pub palette_len: u32,
    pub levels: u32,
    pub level_count: u32,
    pub clips: u32,
    pub clip_count: u32,
    pub looks: u32,
    pub look_count: u32,
    pub limbs: u32,
    pub limb_count: u32,
    pub layers: u32,
    /// The length of a whole row. The fields after this one say which of its cells the LOD needs.
    pub row_cells: u32,
    pub rotation_count: u32,
    pub morph_channels: u32,
    pub first_vector: u32,
    pub vector_count: u32,
    pub first_weight: u32,
    pub rigid_scale: f32,
}

pub struct RigTable {
    pub texels: Vec<Words>,
}

impl RigTable {
    pub fn new(assets: &[Arc<CharacterAsset>]) -> Self {
        let mut table = Self { texels: vec![Words::default(); assets.len() * MAX_LODS * SKELETON_TEXELS] };
        let mut rigs = HashMap::new();
        let mut clip_lists = HashMap::new();
        for (kind, asset) in assets.iter().enumerate() {
            let rig = &asset.rig;
            let clips = clip_lists.entry((rig.clips.as_ptr(), rig.layout.rotations)).or_insert_with(|| {
                Vec::from_iter(rig.clips.iter().map(|clip| table.add_clip(rig.layout, clip)))
            });
            let of_rig = *rigs.entry(Arc::as_ptr(rig)).or_insert_with(|| table.add_rig(rig, clips));
            for (number, lod) in (kind * MAX_LODS..).zip(&asset.lods) {
                let record = table.add_lod(&asset.rig, &lod.skeleton, of_rig);
                table.texels[number * SKELETON_TEXELS..][..SKELETON_TEXELS]
                    .copy_from_slice(cast_slice(&[record]));
            }
        }
        table
    }

    /// Appends `texels`, and returns their address.
    fn add(&mut self, texels: impl IntoIterator<Item = Words>) -> u32 {
        let address = self.texels.len() as u32;
        self.texels.extend(texels);
        address
    }

    /// A thread reads one rotation at a time, so here each is one texel.
    fn add_rows(&mut self, layout: RowLayout, rows: &[Block]) -> u32 {
        self.add(rows.chunks(layout.blocks().max(1)).flat_map(|row| layout.to_cells(row)).map(cast))
    }

    /// Appends the frames of `clip`, and returns its item for a list.
    fn add_clip(&mut self, layout: RowLayout, clip: &PackedClip) -> Words {
        let times =
            self.add(clip.frame_times().map(|[start, inverse_span]| cast([start, inverse_span, 0.0, 0.0])));
        [times, clip.frame_count() as u32, self.add_rows(layout, clip.rows()), clip.duration().to_bits()]
    }

    /// Appends what all LODs share, and returns a record with those fields filled in. `clips` are the items of
    /// the rig's clips, whose frames other rigs may share.
    fn add_rig(&mut self, rig: &Rig, clips: &[Words]) -> SkeletonRecord {
        let rest = PackedClip::new(&[0.0], rig.rest.clone());
        let clips = [clips, &[self.add_clip(rig.layout, &rest)]].concat();
        let mut layers = Vec::new();
        for layer in &rig.layers {
            layers.push(self.add_clip(rig.layout, &layer.clip));
            layers.push([self.add_rows(rig.layout, &layer.mask), layer.additive.into(), 0, 0]);
        }
        let looks = rig.look.iter().flat_map(|look| {
            let (max_sine, min_cosine) = look.half_limit;
            let numbers = [look.joint as u32, look.share.to_bits(), max_sine.to_bits(), min_cosine.to_bits()];
            [numbers, vector_words(look.forward_in_joint)]
        });
        let limbs = rig.limbs.iter().flat_map(|limb| {
            [[limb.upper as u32, limb.lower as u32, limb.end as u32, 0], vector_words(limb.bend_in_model)]
        });
        SkeletonRecord {
            joints: self.add(rig.joints.iter().flat_map(joint_item)),
            palette: self.add(rig.palette.iter().flat_map(palette_item)),
            clips: self.add(clips),
            clip_count: rig.clips.len() as u32,
            looks: self.add(looks),
            look_count: rig.look.len() as u32,
            limbs: self.add(limbs),
            limb_count: rig.limbs.len() as u32,
            layers: self.add(layers),
            row_cells: (rig.layout.blocks() * Block::CELLS) as u32,
            first_vector: (rig.layout.rotations * Block::CELLS) as u32,
            first_weight: ((rig.layout.rotations + rig.layout.vectors) * Block::CELLS) as u32,
            rigid_scale: rig.palette_format().rigid_scale(),
            ..SkeletonRecord::default()
        }
    }

    /// Appends the levels of the hierarchy of `lod`, and completes the record `of_rig` for that LOD.
    fn add_lod(&mut self, rig: &Rig, lod: &SkeletonLod, of_rig: SkeletonRecord) -> SkeletonRecord {
        let mut record = SkeletonRecord {
            joint_count: lod.joints as u32,
            palette_len: lod.palette_len as u32,
            morph_channels: lod.morph_channels as u32,
            ..of_rig
        };
        let mut depths = vec![0; lod.joints];
        let mut levels: Vec<Vec<Words>> = Vec::new();
        for (index, joint) in rig.joints[..lod.joints].iter().enumerate() {
            if let Some(parent) = joint.parent {
                depths[index] = depths[parent] + 1;
                levels.resize(levels.len().max(depths[index]), Vec::new());
                levels[depths[parent]].push([index as u32, parent as u32, 0, 0]);
            }
            // Cells are in the order of their joints, so the last keyed joint says how many are needed.
            if let Local::Keyed { rotation, translation, scale, .. } = joint.local {
                record.rotation_count = rotation as u32 + 1;
                if let Some(cell) = translation.max(scale) {
                    record.vector_count = cell as u32 + 1 - record.first_vector;
                }
            }
        }
        let levels: Vec<_> =
            levels.iter().map(|links| [self.add(links.iter().copied()), links.len() as u32, 0, 0]).collect();
        SkeletonRecord { level_count: levels.len() as u32, levels: self.add(levels), ..record }
    }
}

fn vector_words(vector: Vec3) -> Words {
    cast(vector.extend(0.0).to_array())
}

fn words_then_matrix(words: Words, [x, y, z]: [Cell; 3]) -> [Words; 4] {
    [words, cast(x), cast(y), cast(z)]
}

fn joint_item(joint: &Joint) -> [Words; 4] {
    let (indices, matrix) = match joint.local {
        Local::Fixed(matrix) => ([joint.parent, None, None, None], matrix),
        Local::Keyed { rotation, translation, scale, offset } => (
            [joint.parent, Some(rotation), translation, scale],
            PaletteEntry::rows(Affine3A::from_translation(offset)),
        ),
    };
    words_then_matrix(indices.map(|index| index.map_or(NONE, |index| index as u32)), matrix)
}

fn palette_item(entry: &PaletteEntry) -> [Words; 4] {
    // With a uniform scale, the CPU's kernel ignores what rounding has left in the rest of the matrix.
    let mut joint_from_mesh = PaletteEntry::matrix(&entry.joint_from_mesh);
    if let Some(scale) = entry.uniform_scale {
        joint_from_mesh.matrix3 = glam::Mat3A::from_diagonal(Vec3::splat(scale));
    }
    words_then_matrix([entry.joint as u32, 0, 0, 0], PaletteEntry::rows(joint_from_mesh))
}
