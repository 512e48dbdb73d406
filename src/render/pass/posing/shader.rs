//! The posing shader's WGSL, and where it keeps a character's scratch.

use std::fmt::Write;
use std::sync::Arc;

use super::rig_table::{NONE, SKELETON_TEXELS};
use crate::animation::{Block, Cell, MAX_REQUEST_CLIPS, RequestHeader};
use crate::assets::{CharacterAsset, MAX_LODS};
use crate::limits::LAYERS;
use crate::prepare::ROW_TEXELS;

/// The threads that pose one character. A level of a hierarchy seldom has more joints, and most GPUs run this
/// many as one wave, for which a barrier is nearly free.
pub const THREADS: u32 = 32;
const MAX_SAMPLES: u32 = MAX_REQUEST_CLIPS + LAYERS.max as u32;
const _: () = assert!(MAX_SAMPLES <= THREADS, "each sample is located by a thread of its own");
/// Room for `samples` in `shaders/pose/mix.wgsl`, however a driver pads it.
const SAMPLES_BYTES: u64 = 32 * MAX_SAMPLES as u64;
/// With more for each character, few workgroups would fit a compute unit at once.
const MAX_WORKGROUP_BYTES: u64 = 16 << 10;

macro_rules! wgsl {
    ($($name:literal),*) => { concat!($(include_str!(concat!("../../../../shaders/pose/", $name, ".wgsl"))),*) };
}

/// One character's working memory: its row, and a matrix for each joint.
#[derive(Clone, Copy, Debug)]
pub struct Scratch {
    pub cells: u32,
    /// False if it is in a storage buffer.
    pub is_in_workgroup: bool,
}

impl Scratch {
    /// Sized for the largest rig, so that one dispatch can pose every kind at every LOD.
    pub fn new(assets: &[Arc<CharacterAsset>], limits: &wgpu::Limits) -> Self {
        let needs = assets
            .iter()
            .map(|asset| asset.rig.layout.blocks() * Block::CELLS + 3 * asset.lods[0].skeleton.joints);
        let cells = needs.fold(1, usize::max) as u32;
        let room = MAX_WORKGROUP_BYTES.min(limits.max_compute_workgroup_storage_size.into());
        let in_workgroup = Self { cells, is_in_workgroup: true };
        Self { cells, is_in_workgroup: in_workgroup.bytes() + SAMPLES_BYTES <= room }
    }

    pub fn bytes(self) -> u64 {
        u64::from(self.cells) * size_of::<Cell>() as u64
    }
}

pub fn source(scratch: Scratch) -> String {
    let mut source = String::from(wgsl!("main", "tables", "mix", "constrain", "maths"));
    source +=
        if scratch.is_in_workgroup { wgsl!("scratch_in_workgroup") } else { wgsl!("scratch_in_buffer") };
    let numbers = [
        ("THREADS", THREADS),
        ("SCRATCH_CELLS", scratch.cells),
        ("MAX_SAMPLES", MAX_SAMPLES),
        ("MAX_LODS", MAX_LODS as u32),
        ("ROW_TEXELS", ROW_TEXELS as u32),
        ("SKELETON_TEXELS", SKELETON_TEXELS as u32),
        ("NONE", NONE),
    ];
    for (name, value) in numbers {
        _ = writeln!(source, "const {name} = {value}u;");
    }
    let fields = [
        ("KIND", RequestHeader::KIND),
        ("LOD", RequestHeader::LOD),
        ("CLIP_COUNT", RequestHeader::CLIP_COUNT),
        ("LAYER_COUNT", RequestHeader::LAYER_COUNT),
        ("GOALS", RequestHeader::GOALS),
    ];
    for (name, field) in fields {
        _ = writeln!(source, "const {name} = vec2u({}u, {}u);", field.shift, field.bits);
    }
    source
}
