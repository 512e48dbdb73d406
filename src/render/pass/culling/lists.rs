//! Every list that the GPU may fill in a frame, and the tables by which it finds a character's.

use bytemuck::{Pod, Zeroable};

use crate::assets::{CharacterAsset, MAX_LODS};
use crate::limits::SLOTS;
use crate::prepare::gpu_culling::GpuCulling;
use crate::prepare::impostors::{BANDS, KindFields};
use crate::prepare::{Counts, DrawRange, Frame, MAX_SHADOW_VIEWS};
use crate::render::pass::draw_calls::Group;
use crate::render::pass::occlusion::bounds::MeshReach;
use crate::render::pass::slabs::SLABS;

/// Before it, each band of impostors has a list for each LOD, and one for those that only cast shadows.
pub const FIRST_QUEUE: usize = BANDS * (MAX_LODS + 1);
/// Before it, each slab has a queue for each LOD.
pub const FIRST_DRAW_LIST: usize = FIRST_QUEUE + SLABS * MAX_LODS;

/// One LOD of one kind. Twin of `Level` in `shaders/cull/shared.wgsl`, which says what the fields mean.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Level {
    pub shadow_lists: [u32; MAX_SHADOW_VIEWS],
    pub main_list: u32,
    pub first_slab: u32,
    pub last_slab: u32,
    pub morph_offset: u32,
    pub error: f32,
    pub padding_0: u32,
    pub padding_1: [u32; 2],
}

/// Twin of `Kind` in `shaders/cull/shared.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Kind {
    pub levels: [Level; MAX_LODS],
    pub slots: [[u32; 4]; SLOTS.max as usize],
    pub tints: [u32; 3],
    pub slot_count: u32,
    pub mesh_count: u32,
    pub first_merged_mesh: u32,
    pub level_count: u32,
    pub impostor_lod: u32,
    pub scale: f32,
    pub lift: f32,
    pub center_height: f32,
    pub radius: f32,
    pub morph_reach: f32,
    pub morph_peak: f32,
    pub size: f32,
    pub padding: u32,
}

/// Twin of `List` in `shaders/cull/shared.wgsl`.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct List {
    pub count: u32,
    pub start: u32,
    pub filled: u32,
    pub mesh: MeshReach,
}

/// What a draw list is for, and what each of its entries costs.
#[derive(Clone)]
pub struct ListDraw {
    pub group: Group,
    /// Without instances.
    pub draw: DrawRange,
    triangles: usize,
    vertices: usize,
}

pub struct Lists {
    pub kinds: Vec<Kind>,
    /// Of the lists from [`FIRST_DRAW_LIST`] on.
    pub draws: Vec<ListDraw>,
}

impl Lists {
    pub fn new(frame: Frame, culling: &GpuCulling) -> Self {
        let mut draws = Vec::new();
        let kinds = frame.assets.iter().zip(&frame.impostors.layout.kinds).enumerate().map(
            |(index, (asset, fields))| {
                let mut kind = describe(asset, fields);
                let lod_count = if culling.rules.uses_lods != 0 { asset.lods.len() } else { 1 };
                let mut add_lists = |group: Group, lod: usize| {
                    let first = (FIRST_DRAW_LIST + draws.len()) as u32;
                    draws.extend(asset.lods[lod].meshes.iter().enumerate().map(|(mesh, submeshes)| {
                        ListDraw {
                            group,
                            draw: DrawRange { kind: index, lod, mesh, instances: 0..0 },
                            triangles: submeshes.iter().map(|submesh| submesh.indices.len() / 3).sum(),
                            vertices: submeshes.iter().map(|submesh| submesh.vertices).sum(),
                        }
                    }));
                    first
                };
                for (lod, level) in kind.levels[..lod_count].iter_mut().enumerate() {
                    let [first, last] = slabs_of(asset, lod, lod_count, culling);
                    [level.first_slab, level.last_slab] = [first as u32, last as u32];
                    level.main_list = add_lists(Group::Opaque { slab: first }, lod);
                    (first + 1..=last).for_each(|slab| _ = add_lists(Group::Opaque { slab }, lod));
                }
                for (shadow, (_, texel)) in frame.view.shadow_views().enumerate() {
                    let mut of_caster = [None; MAX_LODS];
                    for (lod, level) in kind.levels[..lod_count].iter_mut().enumerate() {
                        let caster = culling.shadow_lod(asset, lod, texel);
                        level.shadow_lists[shadow] = *of_caster[caster]
                            .get_or_insert_with(|| add_lists(Group::Shadow(shadow), caster));
                    }
                }
                kind
            },
        );
        Self { kinds: kinds.collect(), draws }
    }
}

fn describe(asset: &CharacterAsset, fields: &KindFields) -> Kind {
    let mut kind = Kind {
        tints: [fields.tints.word, fields.tints.shift, fields.tints.mask()],
        slot_count: fields.slots.len() as u32,
        mesh_count: asset.lods[0].meshes.len() as u32,
        first_merged_mesh: asset.wardrobe.parts().count() as u32,
        level_count: asset.lods.len() as u32,
        impostor_lod: asset.first_impostor_lod() as u32,
        scale: asset.scale,
        lift: asset.lift,
        center_height: asset.bounds.center_height,
        radius: asset.bounds.radius,
        morph_reach: asset.bounds.morph_reach,
        morph_peak: asset.bounds.morph_peak,
        size: asset.bounds.size(),
        ..Kind::zeroed()
    };
    for (slot, field) in fields.slots.iter().enumerate() {
        kind.slots[slot] = [field.word, field.shift, field.mask(), asset.wardrobe.first_part(slot) as u32];
    }
    for (level, lod) in kind.levels.iter_mut().zip(&asset.lods) {
        level.error = lod.error;
        level.morph_offset =
            if lod.skeleton.morph_channels > 0 { lod.skeleton.palette_texels() as u32 } else { 0 };
    }
    kind
}

/// The first and the last slab that characters at `lod` lie in. A slab is √2 times as many character sizes away
/// as the one before it, so a LOD spans only a few, and the others need no lists.
fn slabs_of(asset: &CharacterAsset, lod: usize, lod_count: usize, culling: &GpuCulling) -> [usize; 2] {
    if asset.lods[lod].is_painted {
        return [SLABS - 1; 2];
    }
    let start_of = |lod: usize| {
        let sizes = asset.lods[lod].error / (culling.rules.error_per_metre * asset.bounds.size());
        ((2.0 * sizes.log2()) as usize).min(SLABS - 2)
    };
    [start_of(lod), if lod + 1 < lod_count { start_of(lod + 1) } else { SLABS - 2 }]
}

/// What one finished frame drew.
#[derive(Clone, Copy)]
pub struct Tally {
    pub counts: Counts,
    /// Before occlusion culling.
    pub slab_triangles: [usize; SLABS],
    pub hidden_triangles: usize,
}

impl Tally {
    /// From the `lists` as the GPU left them, whose draw lists were for `draws`.
    pub fn new(lists: &[List], draws: &[ListDraw]) -> Self {
        let mut tally = Self { counts: Counts::default(), slab_triangles: [0; SLABS], hidden_triangles: 0 };
        let bands = lists[..FIRST_QUEUE].chunks(MAX_LODS + 1);
        for by_lod in bands.chain(lists[FIRST_QUEUE..FIRST_DRAW_LIST].chunks(MAX_LODS)) {
            for (drawn, list) in tally.counts.drawn.iter_mut().zip(by_lod) {
                *drawn += (list.count - list.filled) as usize;
            }
        }
        for (list, draw) in lists[FIRST_DRAW_LIST..].iter().zip(draws) {
            let mut work = &mut tally.counts.shadows;
            if let Group::Opaque { slab } = draw.group {
                work = &mut tally.counts.main;
                tally.slab_triangles[slab] += list.count as usize * draw.triangles;
                tally.hidden_triangles += (list.count - list.filled) as usize * draw.triangles;
            }
            work.triangles += list.filled as usize * draw.triangles;
            work.vertices += list.filled as usize * draw.vertices;
        }
        tally
    }
}
