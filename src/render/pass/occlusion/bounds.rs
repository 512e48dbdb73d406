//! Boxes that bound a mesh in any pose: one for each palette entry that moves it.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use rayon::prelude::*;

use crate::animation::PaletteEntry;
use crate::assets::{CharacterAsset, Submesh};
use crate::prepare::{DrawRange, Frame};

/// The box, in mesh space, around the vertices of one mesh that one palette entry moves.
/// Twin of `EntryBox` in `shaders/shared/hidden.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct EntryBox {
    pub center: Vec3,
    pub entry: u32,
    pub half_size: Vec3,
    /// How far morphs can move those vertices, per unit of the largest weight.
    pub morph_reach: f32,
}

/// Where to find how far one mesh reaches in a pose. Twin of `MeshReach` in `shaders/shared/reach.wgsl`.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct MeshReach {
    pub first_box: u32,
    pub end_box: u32,
    pub morph_channels: u32,
    pub rigid_scale: f32,
}

#[derive(Default)]
pub struct MeshBounds {
    pub boxes: Vec<EntryBox>,
    /// By kind, LOD and mesh.
    ranges: Vec<Vec<Vec<Range<u32>>>>,
}

impl MeshBounds {
    pub fn new(assets: &[Arc<CharacterAsset>]) -> Self {
        let mut boxes = Vec::new();
        // Kinds with the same geometry come from one bake, so their LODs are the same too.
        let mut known = HashMap::new();
        let ranges = assets.iter().map(|asset| {
            let lods = asset.lods.iter().map(|lod| {
                let meshes: Vec<_> = lod.meshes.par_iter().map(|mesh| entry_boxes(asset, mesh)).collect();
                let ranges = meshes.into_iter().map(|mesh| {
                    let start = boxes.len() as u32;
                    boxes.extend(mesh);
                    start..boxes.len() as u32
                });
                ranges.collect()
            });
            known.entry(Arc::as_ptr(&asset.geometry)).or_insert_with(|| Vec::from_iter(lods)).clone()
        });
        Self { ranges: ranges.collect(), boxes }
    }

    pub fn of(&self, frame: Frame, draw: &DrawRange) -> MeshReach {
        let skeleton = &frame.assets[draw.kind].lods[draw.lod].skeleton;
        let boxes = &self.ranges[draw.kind][draw.lod][draw.mesh];
        MeshReach {
            first_box: boxes.start,
            end_box: boxes.end,
            morph_channels: skeleton.morph_channels as u32,
            rigid_scale: skeleton.format.rigid_scale(),
        }
    }
}

fn entry_boxes(asset: &CharacterAsset, mesh: &[Submesh]) -> Vec<EntryBox> {
    let geometry = &asset.geometry;
    let ranges = mesh.iter().map(|submesh| submesh.indices.start as usize..submesh.indices.end as usize);
    let mut used: Vec<u32> = ranges.flat_map(|range| &geometry.indices[range]).copied().collect();
    used.sort_unstable();
    used.dedup();

    let mut entries = BTreeMap::<usize, (Vec3, Vec3, f32)>::new();
    for vertex in used.into_iter().map(|index| &geometry.vertices[index as usize]) {
        let position = Vec3::from(vertex.position);
        let reach: f32 =
            vertex.morph_deltas(&geometry.deltas).iter().map(|delta| delta.position.length()).sum();
        for (entry, _) in vertex.influences() {
            // Dual quaternions take a vertex along an arc about a joint, which leaves the hull of its linear blends.
            let pivot = || {
                PaletteEntry::matrix(&asset.rig.palette[entry].joint_from_mesh).inverse().translation.into()
            };
            let center = (vertex.dual_share() > 0.0)
                .then(pivot)
                .filter(|it: &Vec3| it.is_finite())
                .unwrap_or(position);
            let radius = center.distance(position);
            let (min, max, max_reach) = entries.entry(entry).or_insert((position, position, reach));
            *min = min.min(center - radius);
            *max = max.max(center + radius);
            *max_reach = max_reach.max(reach);
        }
    }
    let boxes = entries.into_iter().map(|(entry, (min, max, morph_reach))| EntryBox {
        center: min.midpoint(max),
        entry: entry as u32,
        half_size: (max - min) / 2.0,
        morph_reach,
    });
    boxes.collect()
}
