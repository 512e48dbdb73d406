//! GPU-driven culling: compute shaders decide visibility and LODs, and fill the instances, the impostors, the draw
//! lists and the indirect draws, from a roster that stays on the GPU.
//!
//! It is the twin of `prepare`'s culler and draws the same picture. The CPU does not learn what was decided until
//! frames later, so it issues a draw for every list that may have entries. The order within a list is arbitrary.

pub mod lists;
mod roster;

use bytemuck::{Pod, Zeroable};
use wgpu::{BindingResource, BufferUsages, ShaderStages};

use self::lists::{FIRST_DRAW_LIST, FIRST_QUEUE, List, ListDraw, Lists, Tally};
use self::roster::GpuRoster;
use super::draw_calls::DrawCalls;
use super::frame_data::FrameData;
use super::layouts::STORAGE_DATA;
use super::occlusion::{self, Occlusion};
use super::readback::Readback;
use super::shaders::{Variant, constants, record_constants};
use super::slabs::SLABS;
use super::staging::Upload;
use crate::assets::MAX_LODS;
use crate::limits::SLOTS;
use crate::prepare::gpu_culling::GpuCulling;
use crate::prepare::impostors::{BANDS, RecordLayout};
use crate::prepare::room::POSE_FLAG_BITS;
use crate::prepare::roster::Roster;
use crate::prepare::rules::Rules;
use crate::prepare::{Frame, Instance, ROW_TEXELS};
use crate::render::resources::{self, UNIFORM, storage};
use crate::render::{Gpu, GpuError};

const THREADS: u32 = 64;
const DECISION_BYTES: usize = 16;
const DISPATCH_BYTES: u64 = size_of::<wgpu::util::DispatchIndirectArgs>() as u64;
/// Where the number of impostors lies, in the buffer of the phases' dispatches.
const IMPOSTOR_COUNT_OFFSET: u64 = SLABS as u64 * DISPATCH_BYTES;
/// The storage buffers that every kernel shares, and whether each is only read.
const SHARED_BUFFERS: [bool; 7] = [true, true, true, false, false, false, false];
/// The kernels that decide bind this many more.
const OUTPUT_BUFFERS: usize = 3;

/// Twin of `Plan` in `shaders/cull/shared.wgsl`, which says what the fields mean.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Plan {
    pub rules: Rules,
    pub places: u32,
    pub looks: u32,
    pub list_count: u32,
    pub call_count: u32,
    pub max_entries: u32,
    pub max_impostors: u32,
    pub phase_starts: u32,
    pub instance_layer_shift: u32,
}

pub fn can_cull(gpu: &Gpu) -> bool {
    let needed = wgpu::DownlevelFlags::COMPUTE_SHADERS | wgpu::DownlevelFlags::INDIRECT_EXECUTION;
    let limits = gpu.device.limits();
    gpu.adapter.get_downlevel_capabilities().flags.contains(needed)
        && gpu.device.features().contains(wgpu::Features::INDIRECT_FIRST_INSTANCE)
        && limits.max_storage_buffers_per_shader_stage as usize >= SHARED_BUFFERS.len() + OUTPUT_BUFFERS
        && limits.max_storage_textures_per_shader_stage > 0
}

/// With the shared bindings in bind group `group`.
fn shared_wgsl(layout: &RecordLayout, group: usize) -> String {
    let source = concat!(
        include_str!("../../../../shaders/cull/shared.wgsl"),
        include_str!("../../../../shaders/shared/reach.wgsl")
    )
    .to_owned();
    let numbers = [
        ("GROUP", group),
        ("THREADS", THREADS as usize),
        ("MAX_LODS", MAX_LODS),
        ("MAX_SLOTS", SLOTS.max as usize),
        ("SLABS", SLABS),
        ("BANDS", BANDS),
        ("FIRST_QUEUE", FIRST_QUEUE),
        ("POSE_FLAG_BITS", POSE_FLAG_BITS as usize),
    ];
    source + &constants(&numbers.map(|(name, value)| (name, value as u32))) + &record_constants(layout)
}

pub fn decide_wgsl(layout: &RecordLayout) -> String {
    let decide = include_str!("../../../../shaders/cull/decide.wgsl");
    let shared = shared_wgsl(layout, 0);
    format!("{decide}{shared}const ROW_TEXELS = {ROW_TEXELS}u;\nconst NO_MORPHS = {}u;", Instance::NO_MORPHS)
}

pub fn unhidden_wgsl(layout: &RecordLayout) -> String {
    let unhidden = include_str!("../../../../shaders/cull/unhidden.wgsl");
    Variant::default().join(&[unhidden, &shared_wgsl(layout, 2), &occlusion::hidden_wgsl()])
}

/// The kernel that takes the place of [`Occlusion`]'s own.
struct Unhidden {
    pipeline: wgpu::ComputePipeline,
    boxes_group: wgpu::BindGroup,
}

/// The uploaded frame, if the GPU culls it.
struct Uploaded {
    shared_group: wgpu::BindGroup,
    outputs_group: wgpu::BindGroup,
    /// If it has phases.
    view_group: Option<wgpu::BindGroup>,
    /// The workgroups of the kernels that take each character.
    groups: [u32; 2],
    call_count: u32,
    phase_starts: Vec<usize>,
    draws: Vec<ListDraw>,
}

pub struct CullPass {
    classify: wgpu::ComputePipeline,
    lay_out: wgpu::ComputePipeline,
    emit: wgpu::ComputePipeline,
    write_arguments: wgpu::ComputePipeline,
    unhidden: Option<Unhidden>,
    shared_layout: wgpu::BindGroupLayout,
    outputs_layout: wgpu::BindGroupLayout,
    roster: GpuRoster,
    plan: wgpu::Buffer,
    kinds: wgpu::Buffer,
    words: wgpu::Buffer,
    decisions: wgpu::Buffer,
    lists: wgpu::Buffer,
    history: wgpu::Buffer,
    /// The roster whose LODs `history` holds.
    roster_id: Option<u64>,
    dispatches: wgpu::Buffer,
    /// Each with its draw lists and its number of depth pyramids.
    readback: Readback<(Vec<ListDraw>, usize)>,
    /// Of the latest frame that the GPU has finished.
    pub latest: Option<Tally>,
    uploaded: Option<Uploaded>,
}

/// The parts of the crowd pass that the kernels read and fill.
pub struct Outputs<'a> {
    pub frame_data: &'a mut FrameData,
    pub draw_calls: &'a mut DrawCalls,
    /// Of the impostors.
    pub records: &'a mut wgpu::Buffer,
    /// With the depth buffer that it reads.
    pub occlusion: Option<(&'a mut Occlusion, &'a wgpu::TextureView)>,
}

impl CullPass {
    pub fn new(
        device: &wgpu::Device,
        layout: &RecordLayout,
        occlusion: Option<&Occlusion>,
    ) -> Result<Self, GpuError> {
        let group_layout =
            |types: &[_]| resources::bind_group_layout(device, "cull", ShaderStages::COMPUTE, types);
        let shared_layout = group_layout(&[&[UNIFORM], &SHARED_BUFFERS.map(storage)[..]].concat());
        let outputs_layout = group_layout(&[&[storage(false); OUTPUT_BUFFERS], &[STORAGE_DATA][..]].concat());
        let wgsl = decide_wgsl(layout);
        let kernel = |layouts: &[&wgpu::BindGroupLayout], entry_point| {
            resources::compute_pipeline(device, layouts, &wgsl, entry_point, Default::default())
        };
        let unhidden = occlusion.map(|occlusion| -> Result<_, GpuError> {
            let boxes_layout = group_layout(&[storage(true)]);
            let layouts = [&occlusion.view_layout, &occlusion.pyramid.layout, &shared_layout, &boxes_layout];
            Ok(Unhidden {
                pipeline: resources::compute_pipeline(
                    device,
                    &layouts,
                    &unhidden_wgsl(layout),
                    "list_unhidden",
                    Default::default(),
                )?,
                boxes_group: resources::bind_group(
                    device,
                    &boxes_layout,
                    [occlusion.boxes.as_entire_binding()],
                ),
            })
        });
        let usage = BufferUsages::STORAGE | BufferUsages::COPY_DST | BufferUsages::COPY_SRC;
        let buffer = || resources::buffer(device, "bytes of draws", 0, usage);
        let both = [&shared_layout, &outputs_layout];
        Ok(Self {
            classify: kernel(&both, "classify")?,
            lay_out: kernel(&both, "lay_out")?,
            emit: kernel(&both, "emit")?,
            write_arguments: kernel(&[&shared_layout], "write_arguments")?,
            unhidden: unhidden.transpose()?,
            roster: GpuRoster::new(device, 0, Roster::words(layout))?,
            plan: resources::buffer(
                device,
                "bytes of uniforms",
                size_of::<Plan>() as u64,
                BufferUsages::UNIFORM | BufferUsages::COPY_DST,
            )?,
            kinds: buffer()?,
            words: buffer()?,
            decisions: buffer()?,
            lists: buffer()?,
            history: buffer()?,
            roster_id: None,
            dispatches: resources::buffer(
                device,
                "bytes of draws",
                IMPOSTOR_COUNT_OFFSET + 4,
                usage | BufferUsages::INDIRECT,
            )?,
            shared_layout,
            outputs_layout,
            readback: Readback::default(),
            latest: None,
            uploaded: None,
        })
    }

    /// Forgets the uploaded frame and the roster, whose copies may never be submitted.
    pub fn clear(&mut self) {
        self.uploaded = None;
        self.latest = None;
        self.roster.forget();
    }

    /// Uploads what has changed of the roster, lays out the draw calls, and makes room in `outputs`. Returns
    /// the most impostors that there can be.
    pub fn upload(
        &mut self,
        upload: &mut Upload,
        frame: Frame,
        culling: &GpuCulling,
        outputs: Outputs,
    ) -> Result<usize, GpuError> {
        let Outputs { frame_data, draw_calls, records, mut occlusion } = outputs;
        let device = upload.device;
        self.collect(occlusion.as_mut().map(|(occlusion, _)| &mut **occlusion));
        let layout = &frame.impostors.layout;
        let [_, places, looks] = self.roster.upload(upload, &culling.roster, Roster::words(layout))?;

        // The phases are planned from the latest frame that is known. They never change the picture.
        let slab_triangles = self.latest.map_or([0; SLABS], |tally| tally.slab_triangles);
        let phase_starts = occlusion
            .as_mut()
            .map(|(occlusion, depth)| occlusion.plan(device, frame, &slab_triangles, depth));
        let phase_starts = phase_starts.unwrap_or_default();
        let mut occlusion = occlusion.filter(|_| !phase_starts.is_empty());
        if let Some((occlusion, depth)) = &mut occlusion {
            occlusion.pyramid.prepare(
                device,
                upload.queue,
                depth,
                phase_starts.iter().map(|&slab| slab as u32),
            )?;
        }
        let occlusion = occlusion.map(|(occlusion, _)| &*occlusion);

        let Lists { kinds, draws } = Lists::new(frame, culling);
        draw_calls.build_indirect(
            frame,
            draws.iter().map(|list| (list.group, &list.draw)),
            phase_starts.clone(),
        );
        draw_calls.upload_indirect(upload, culling.room.entries)?;
        let mut lists = vec![List::default(); FIRST_DRAW_LIST + draws.len()];
        for (list, ListDraw { draw, .. }) in lists[FIRST_DRAW_LIST..].iter_mut().zip(&draws) {
            list.mesh = occlusion.map(|occlusion| occlusion.bounds.of(frame, draw)).unwrap_or_default();
        }
        let needed = || culling.roster.chunks.iter().filter(|chunk| chunk.is_needed);
        let mut words: Vec<u32> = draw_calls.lists().map(|list| (FIRST_DRAW_LIST + list) as u32).collect();
        let call_count = words.len() as u32;
        words.extend(needed().flat_map(|chunk| [chunk.rows.start as u32, chunk.rows.len() as u32]));
        upload.refill(&mut self.kinds, "bytes of draws", &kinds)?;
        upload.refill(&mut self.words, "bytes of draws", &words)?;
        upload.refill(&mut self.lists, "bytes of draws", &lists)?;

        let rows = self.roster.capacity.max(1);
        let max_impostors = culling.room.impostors.min(rows);
        let record_bytes = (max_impostors * layout.words * size_of::<u32>()) as u64;
        resources::reserve(device, records, "bytes of distant characters", record_bytes)?;
        resources::reserve(
            device,
            &mut self.decisions,
            "bytes of character records",
            (rows * DECISION_BYTES) as u64,
        )?;
        resources::reserve(
            device,
            &mut self.history,
            "bytes of character records",
            (rows * size_of::<u32>()) as u64,
        )?;
        if self.roster_id.replace(culling.roster.id) != Some(culling.roster.id) {
            upload.encoder.clear_buffer(&self.history, 0, None);
        }
        let instances = frame_data.instances_to_fill(device, rows)?;
        let plan = Plan {
            rules: culling.rules,
            places,
            looks,
            list_count: lists.len() as u32,
            call_count,
            max_entries: culling.room.entries as u32,
            max_impostors: max_impostors as u32,
            phase_starts: phase_starts.iter().map(|slab| 1 << slab).sum(),
            instance_layer_shift: instances.layer_shift(),
        };
        upload.queue.write_buffer(&self.plan, 0, bytemuck::bytes_of(&plan));

        let [indices, _, arguments] = draw_calls.buffers();
        let shared =
            [&self.plan, &self.roster.buffer, &self.kinds, &self.words, &self.decisions, &self.lists];
        let shared = shared.map(wgpu::Buffer::as_entire_binding).into_iter().chain([
            resources::first_bytes(indices, (culling.room.entries * size_of::<u32>()) as u64),
            arguments.as_entire_binding(),
        ]);
        let outputs = [
            self.history.as_entire_binding(),
            resources::first_bytes(records, record_bytes),
            self.dispatches.as_entire_binding(),
            BindingResource::TextureView(&instances.view),
        ];
        let longest = needed().map(|chunk| chunk.rows.len() as u32).max().unwrap_or(0);
        self.uploaded = Some(Uploaded {
            shared_group: resources::bind_group(device, &self.shared_layout, shared),
            outputs_group: resources::bind_group(device, &self.outputs_layout, outputs),
            view_group: occlusion.map(|occlusion| frame_data.bind_view(device, &occlusion.view_layout, 0)),
            groups: [longest.div_ceil(THREADS), needed().count() as u32],
            call_count,
            phase_starts,
            draws,
        });
        Ok(max_impostors)
    }

    /// Decides the uploaded frame, up to what occlusion culling leaves out of its later phases.
    pub fn decide(&self, pass: &mut wgpu::ComputePass) {
        let Some(uploaded) = &self.uploaded else { return };
        pass.set_bind_group(0, &uploaded.shared_group, &[]);
        pass.set_bind_group(1, &uploaded.outputs_group, &[]);
        for (kernel, [x, y]) in
            [(&self.classify, uploaded.groups), (&self.lay_out, [1, 1]), (&self.emit, uploaded.groups)]
        {
            pass.set_pipeline(kernel);
            pass.dispatch_workgroups(x, y, 1);
        }
        self.write_arguments(pass, uploaded);
    }

    /// Where [`Self::decide`] leaves the number of impostors.
    pub fn impostor_count(&self) -> (&wgpu::Buffer, u64) {
        (&self.dispatches, IMPOSTOR_COUNT_OFFSET)
    }

    pub fn has_frame(&self) -> bool {
        self.uploaded.is_some()
    }

    /// Builds a pyramid and fills the lists of `phase`, which is not the first.
    pub fn cull_occluded(&self, pass: &mut wgpu::ComputePass, occlusion: &Occlusion, phase: usize) {
        let (uploaded, unhidden) =
            self.uploaded.as_ref().zip(self.unhidden.as_ref()).expect("the frame has phases");
        occlusion.pyramid.build(pass, phase - 1);
        pass.set_pipeline(&unhidden.pipeline);
        pass.set_bind_group(0, uploaded.view_group.as_ref(), &[]);
        pass.set_bind_group(2, &uploaded.shared_group, &[]);
        pass.set_bind_group(3, &unhidden.boxes_group, &[]);
        pass.dispatch_workgroups_indirect(
            &self.dispatches,
            uploaded.phase_starts[phase - 1] as u64 * DISPATCH_BYTES,
        );
        self.write_arguments(pass, uploaded);
    }

    fn write_arguments(&self, pass: &mut wgpu::ComputePass, uploaded: &Uploaded) {
        pass.set_pipeline(&self.write_arguments);
        pass.set_bind_group(0, &uploaded.shared_group, &[]);
        pass.dispatch_workgroups(uploaded.call_count.div_ceil(THREADS), 1, 1);
    }

    /// To call after the last phase.
    pub fn read_back(
        &mut self,
        device: &wgpu::Device,
        encoder: &mut wgpu::CommandEncoder,
    ) -> Result<(), GpuError> {
        let Some(uploaded) = &self.uploaded else { return Ok(()) };
        let bytes = (FIRST_DRAW_LIST + uploaded.draws.len()) * size_of::<List>();
        let context = (uploaded.draws.clone(), uploaded.phase_starts.len());
        self.readback.request(device, encoder, &[(&self.lists, bytes as u64)], context)
    }

    /// Takes in the frames that the GPU has finished, and tells `occlusion` what it has gained.
    pub fn collect(&mut self, occlusion: Option<&mut Occlusion>) {
        if let Some((words, (draws, pyramids))) = self.readback.collect() {
            let tally = self.latest.insert(Tally::new(bytemuck::cast_slice(&words), &draws));
            if let Some(occlusion) = occlusion.filter(|_| pyramids > 0) {
                occlusion.note_gain(tally.hidden_triangles, pyramids);
            }
        }
    }

    pub fn bytes(&self) -> u64 {
        let buffers =
            [&self.roster.buffer, &self.kinds, &self.words, &self.decisions, &self.lists, &self.history];
        buffers.map(wgpu::Buffer::size).iter().sum()
    }
}
