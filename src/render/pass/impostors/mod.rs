//! The far tier: jointed impostors, rasterised by a compute shader.
//!
//! Where triangles are smaller than pixels, the work on them is wasted. For each view, a compute pass writes the
//! nearest impostor into each cell of a grid, and one draw in the view's render pass copies the cells that were
//! hit. The views take turns with one grid.

mod table;
pub mod teams;

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use wgpu::{BufferUsages, DownlevelFlags, ShaderStages};

use self::teams::Teams;
use super::PassOptions;
use super::data_texture::DataTexture;
use super::frame_data::FrameData;
use super::layouts::{DATA, VIEW_BINDINGS};
use super::shaders::{Palettes, Variant, constants, record_constants};
use super::staging::Staging;
use crate::assets::CharacterAsset;
use crate::assets::impostors::DIRECTIONS_PER_SIDE;
use crate::prepare::impostors::{CELLS_PER_PIXEL_SIDE, RecordLayout};
use crate::prepare::{Frame, MAX_VIEWS};
use crate::render::resources::{self, Pipeline, UNIFORM, storage};
use crate::render::timer::Timer;
use crate::render::{Gpu, GpuError};

const THREADS: u32 = 64;
/// The side of a tile, in cells.
const TILE_CELLS: u32 = 32;
/// A cell of the main view has 16 bits for depth.
const DEPTH_STEPS: u32 = (1 << 16) - 1;
/// A character's surface lies within this factor of its own depth.
const DEPTH_MARGIN: f32 = 1.2;
const _: () = assert!(CELLS_PER_PIXEL_SIDE == 2, "the shaders keep a pixel's cells in one vector");

/// One view's grid. Twin of `Grid` in `shaders/impostors/cells.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Grid {
    pub size: [u32; 2],
    pub tiles: [u32; 2],
    pub view: u32,
    pub record_count: u32,
    pub table_layer_shift: u32,
    pub near: f32,
    pub log2_farthest: f32,
    pub steps_per_log2: f32,
    pub padding: [f32; 2],
}

impl Grid {
    fn cell_bytes(&self) -> u64 {
        4 * u64::from(self.size[0]) * u64::from(self.size[1])
    }

    fn tile_count(&self) -> u32 {
        self.tiles[0] * self.tiles[1]
    }
}

pub fn can_draw_impostors(gpu: &Gpu) -> bool {
    let needed = DownlevelFlags::COMPUTE_SHADERS | DownlevelFlags::FRAGMENT_WRITABLE_STORAGE;
    gpu.adapter.get_downlevel_capabilities().flags.contains(needed)
        && gpu.device.limits().max_storage_buffers_per_shader_stage >= 3
}

/// What both shaders start with.
fn cells_wgsl() -> String {
    let numbers = [("TILE_CELLS", TILE_CELLS), ("DEPTH_STEPS", DEPTH_STEPS)];
    include_str!("../../../../shaders/impostors/cells.wgsl").to_owned() + &constants(&numbers)
}

pub fn resolve_wgsl() -> String {
    include_str!("../../../../shaders/impostors/resolve.wgsl").to_owned() + &cells_wgsl()
}

pub fn raster_wgsl(
    options: &PassOptions,
    layout: &RecordLayout,
    palettes: Palettes,
    teams: Teams,
    is_shadow: bool,
) -> String {
    let numbers = constants(&[("THREADS", THREADS), ("DIRECTIONS_PER_SIDE", DIRECTIONS_PER_SIDE)]);
    let constants = format!("const IS_SHADOW = {is_shadow};\n{numbers}{}", record_constants(layout));
    let tinted = layout.kinds.iter().any(|kind| kind.tints.bits > 0);
    let rasterise = include_str!("../../../../shaders/impostors/rasterise.wgsl");
    Variant { palettes, tinted, ..Variant::default() }
        .lit_source(options, &[rasterise, &cells_wgsl(), &constants, &teams.wgsl()])
}

/// The two pipelines of the main view, or of every shadow view.
struct ViewPipelines {
    rasterise: wgpu::ComputePipeline,
    resolve: wgpu::RenderPipeline,
}

/// A view of the uploaded frame that has impostors.
struct UploadedView {
    grid: Grid,
    view_group: wgpu::BindGroup,
    raster_group: wgpu::BindGroup,
    resolve_group: wgpu::BindGroup,
}

pub struct ImpostorPass {
    main: ViewPipelines,
    shadow: Option<ViewPipelines>,
    teams: Teams,
    view_layout: wgpu::BindGroupLayout,
    raster_layout: wgpu::BindGroupLayout,
    resolve_layout: wgpu::BindGroupLayout,
    table: DataTexture,
    grids: Vec<wgpu::Buffer>,
    cells: wgpu::Buffer,
    tiles: wgpu::Buffer,
    uploaded: [Option<UploadedView>; MAX_VIEWS],
}

impl ImpostorPass {
    /// `options` must have a bind group that compute shaders can see, and a reversed depth without a far plane.
    pub fn new(
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        assets: &[Arc<CharacterAsset>],
        options: &PassOptions,
        teams: Teams,
    ) -> Result<Self, GpuError> {
        let layout = RecordLayout::new(assets);
        let texels = table::build(assets, &layout);
        let table = DataTexture::new(device, "impostor sprites", texels.len())?;
        let mut encoder = resources::encoder(device, "impostor sprites");
        table.write(device, &mut Staging::default(), &mut encoder, 0, bytemuck::cast_slice(&texels))?;
        queue.submit([encoder.finish()]);

        let view_layout = resources::bind_group_layout(device, "view", ShaderStages::COMPUTE, &VIEW_BINDINGS);
        let bindings = [UNIFORM, DATA, storage(true), storage(false), storage(false)];
        let raster_layout =
            resources::bind_group_layout(device, "rasterise", ShaderStages::COMPUTE, &bindings);
        let resolve_layout = resources::bind_group_layout_by_stage(
            device,
            "resolve",
            [(ShaderStages::VERTEX_FRAGMENT, UNIFORM), (ShaderStages::FRAGMENT, storage(false))],
        );
        let host_layout = options.bind_group.as_ref().expect("the renderer has a bind group");
        let pipelines = |depth: &wgpu::DepthStencilState, is_shadow: bool| -> Result<_, GpuError> {
            let blend = Some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING);
            let color = [options.targets[0].clone().map(|target| wgpu::ColorTargetState { blend, ..target })];
            let resolve = Pipeline {
                label: "impostors",
                bind_groups: &[Some(&resolve_layout)],
                wgsl: &resolve_wgsl(),
                vertex: "tile_vertex",
                buffers: &[Some(wgpu::VertexBufferLayout {
                    array_stride: 4,
                    step_mode: wgpu::VertexStepMode::Instance,
                    attributes: &wgpu::vertex_attr_array![0 => Uint32],
                })],
                fragment: Some(if is_shadow { "resolve_shadow" } else { "resolve_main" }),
                targets: if is_shadow { &[] } else { &color },
                primitive: wgpu::PrimitiveState {
                    topology: wgpu::PrimitiveTopology::TriangleStrip,
                    ..Default::default()
                },
                depth: Some(wgpu::DepthStencilState { bias: Default::default(), ..depth.clone() }),
                multisample: wgpu::MultisampleState {
                    count: if is_shadow { 1 } else { options.samples },
                    ..Default::default()
                },
            };
            let layouts = [&view_layout, host_layout, &raster_layout];
            let wgsl = raster_wgsl(options, &layout, Palettes::of_all(assets), teams, is_shadow);
            Ok(ViewPipelines {
                rasterise: resources::compute_pipeline(
                    device,
                    &layouts,
                    &wgsl,
                    "rasterise",
                    Default::default(),
                )?,
                resolve: resolve.create(device)?,
            })
        };

        let buffer =
            |label, size, usage| resources::buffer(device, label, size, usage | BufferUsages::COPY_DST);
        let grid = |_| buffer("bytes of uniforms", size_of::<Grid>() as u64, BufferUsages::UNIFORM);
        Ok(Self {
            main: pipelines(&options.depth, false)?,
            shadow: options.shadows.as_ref().map(|depth| pipelines(depth, true)).transpose()?,
            grids: (0..MAX_VIEWS).map(grid).collect::<Result<_, _>>()?,
            cells: buffer("bytes of cells", 0, BufferUsages::STORAGE)?,
            tiles: buffer("bytes of cells", 0, BufferUsages::STORAGE | BufferUsages::VERTEX)?,
            teams,
            view_layout,
            raster_layout,
            resolve_layout,
            table,
            uploaded: Default::default(),
        })
    }

    pub fn clear(&mut self) {
        self.uploaded = Default::default();
    }

    /// The sizes are the picture's in pixels, and a shadow map's in texels. `records` holds at most `record_count`.
    pub fn upload(
        &mut self,
        upload: &mut super::Upload,
        frame: Frame,
        frame_data: &FrameData,
        (records, record_count): (&wgpu::Buffer, usize),
        [picture_size, shadow_size]: [[u32; 2]; 2],
    ) -> Result<(), GpuError> {
        self.clear();
        let device = upload.device;
        let impostors = frame.impostors;

        let log2_farthest = (impostors.extent.farthest * DEPTH_MARGIN).log2();
        let log2_range = log2_farthest - (impostors.extent.nearest / DEPTH_MARGIN).log2();
        let views = if self.shadow.is_some() { 0..MAX_VIEWS } else { 0..1 };
        let grids =
            views.filter(|view| record_count > 0 && impostors.extent.views >> view & 1 != 0).map(|view| {
                let size = if view == 0 {
                    picture_size.map(|side| side * CELLS_PER_PIXEL_SIDE)
                } else {
                    shadow_size
                };
                Grid {
                    size,
                    tiles: size.map(|side| side.div_ceil(TILE_CELLS)),
                    view: view as u32,
                    record_count: record_count as u32,
                    table_layer_shift: self.table.layer_shift(),
                    near: frame.view.clip_from_offset.w_axis.z,
                    log2_farthest,
                    steps_per_log2: DEPTH_STEPS as f32 / log2_range,
                    padding: [0.0; 2],
                }
            });
        let grids: Vec<Grid> = grids.collect();
        for grid in &grids {
            resources::reserve(device, &mut self.cells, "bytes of cells", grid.cell_bytes())?;
            resources::reserve(
                device,
                &mut self.tiles,
                "bytes of cells",
                4 * u64::from(grid.tile_count() + 1),
            )?;
        }
        for grid in grids {
            let view = grid.view as usize;
            upload.queue.write_buffer(&self.grids[view], 0, bytemuck::bytes_of(&grid));
            let uniforms = || self.grids[view].as_entire_binding();
            let cells = || resources::first_bytes(&self.cells, grid.cell_bytes());
            let bound = [
                uniforms(),
                wgpu::BindingResource::TextureView(&self.table.view),
                resources::first_bytes(
                    records,
                    (record_count * impostors.layout.words * size_of::<u32>()) as u64,
                ),
                cells(),
                self.tiles.as_entire_binding(),
            ];
            self.uploaded[view] = Some(UploadedView {
                grid,
                view_group: frame_data.bind_view(device, &self.view_layout, view),
                raster_group: resources::bind_group(device, &self.raster_layout, bound),
                resolve_group: resources::bind_group(device, &self.resolve_layout, [uniforms(), cells()]),
            });
        }
        Ok(())
    }

    /// Replaces the number of records with the one that a shader has left at `offset` in `buffer`.
    pub fn copy_count(&self, encoder: &mut wgpu::CommandEncoder, (buffer, offset): (&wgpu::Buffer, u64)) {
        let field = std::mem::offset_of!(Grid, record_count) as u64;
        self.grids.iter().for_each(|grid| encoder.copy_buffer_to_buffer(buffer, offset, grid, field, 4));
    }

    fn view(&self, view: usize) -> Option<(&UploadedView, &ViewPipelines)> {
        self.uploaded[view].as_ref().zip(if view == 0 { Some(&self.main) } else { self.shadow.as_ref() })
    }

    /// Fills the grid with the impostors of `view`. The main view's are lit, so its shadow maps must be drawn by now.
    pub fn rasterise(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        view: usize,
        host: &wgpu::BindGroup,
        timer: &Timer,
    ) {
        let Some((uploaded, pipelines)) = self.view(view) else { return };
        timer.copies("impostors", encoder, |encoder| {
            encoder.clear_buffer(&self.cells, 0, Some(uploaded.grid.cell_bytes()));
            encoder.clear_buffer(&self.tiles, 0, None);
        });
        let descriptor = wgpu::ComputePassDescriptor {
            label: Some("impostors"),
            timestamp_writes: timer.compute_pass("impostors"),
        };
        let mut pass = encoder.begin_compute_pass(&descriptor);
        pass.set_pipeline(&pipelines.rasterise);
        pass.set_bind_group(0, &uploaded.view_group, &[]);
        pass.set_bind_group(1, host, &[]);
        pass.set_bind_group(2, &uploaded.raster_group, &[]);
        let groups = self.teams.threads(uploaded.grid.record_count).div_ceil(THREADS);
        let rows = groups.div_ceil(u32::from(u16::MAX));
        pass.dispatch_workgroups(groups.div_ceil(rows), rows, 1);
    }

    /// Draws what [`Self::rasterise`] left in the grid. The main view's impostors are blended over what lies behind them.
    pub fn resolve(&self, pass: &mut wgpu::RenderPass, view: usize) {
        let Some((uploaded, pipelines)) = self.view(view) else { return };
        pass.set_pipeline(&pipelines.resolve);
        pass.set_bind_group(0, &uploaded.resolve_group, &[]);
        pass.set_vertex_buffer(0, self.tiles.slice(..));
        pass.draw(0..4, 0..uploaded.grid.tile_count());
    }

    pub fn sprite_bytes(&self) -> u64 {
        self.table.bytes()
    }

    /// Without the sprites.
    pub fn bytes(&self) -> u64 {
        self.cells.size() + self.tiles.size()
    }
}
