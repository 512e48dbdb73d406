//! The characters' draw calls, for the camera (`shaders/skin.wgsl`) and the sun (`shaders/shadow.wgsl`).

use std::collections::HashMap;
use std::sync::Arc;

use wgpu::util::DrawIndexedIndirectArgs;
use wgpu::{BufferUsages, Features};

use super::character::GpuCharacter;
use super::layouts::{Layouts, VERTEX_BUFFERS};
use super::shaders::{Pipeline, Shader, Stage, Variant, view_number};
use super::staging::Staging;
use super::{Gpu, GpuError, Settings, target};
use crate::assets::{Alpha, CharacterAsset, Submesh};
use crate::frame::{DebugView, Frame};

/// Before the backdrop, or after it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    Solid,
    Blended,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct PipelineKey {
    variant: Variant,
    is_shadow: bool,
    double_sided: bool,
}

/// All that must be bound for a draw. Draws are sorted by it, and a run with one state is one multi-draw.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct State {
    view: usize,
    phase: Phase,
    /// Near levels first, so that depth hides more; but far ones first where they blend.
    order: isize,
    character: usize,
    pipeline: PipelineKey,
    binding: usize,
}

pub struct Skin {
    pub characters: Vec<GpuCharacter>,
    pub layouts: Layouts,
    settings: Settings,
    pipelines: HashMap<PipelineKey, wgpu::RenderPipeline>,
    /// The view and whether there were shadows, when pipelines were last made.
    prepared: Option<(DebugView, bool)>,
    draws: Vec<(State, DrawIndexedIndirectArgs)>,
    members: wgpu::Buffer,
    /// `draws` for the GPU to read, where the adapter has multi-draw-indirect.
    indirect: Option<wgpu::Buffer>,
}

impl Skin {
    pub fn new(
        gpu: &Gpu,
        layouts: &Layouts,
        characters: &[Arc<CharacterAsset>],
        settings: Settings,
    ) -> Result<Self, GpuError> {
        let characters = characters
            .iter()
            .map(|character| GpuCharacter::new(gpu, layouts, character, settings.compress_textures));
        let has_multi_draw = gpu
            .device
            .features()
            .contains(Features::MULTI_DRAW_INDIRECT_COUNT | Features::INDIRECT_FIRST_INSTANCE);
        let indirect = has_multi_draw
            .then(|| gpu.buffer("bytes of draws", 0, BufferUsages::INDIRECT | BufferUsages::COPY_DST));
        Ok(Self {
            characters: characters.collect::<Result<_, _>>()?,
            layouts: layouts.clone(),
            settings,
            pipelines: HashMap::new(),
            prepared: None,
            draws: Vec::new(),
            members: gpu.buffer("bytes of draw lists", 0, BufferUsages::VERTEX | BufferUsages::COPY_DST)?,
            indirect: indirect.transpose()?,
        })
    }

    pub fn upload(
        &mut self,
        gpu: &Gpu,
        staging: &mut Staging,
        encoder: &mut wgpu::CommandEncoder,
        frame: &Frame,
    ) -> Result<(), GpuError> {
        self.prepare(gpu, frame);
        self.draws.clear();
        for (view, draw) in frame
            .draws
            .iter()
            .enumerate()
            .flat_map(|(view, draws)| draws.iter().map(move |draw| (view, draw)))
        {
            let character = &self.characters[draw.character].character;
            for batch in character.submeshes(draw.level, draw.piece) {
                let arguments = DrawIndexedIndirectArgs {
                    index_count: batch.indices.len() as u32,
                    instance_count: draw.members.len() as u32,
                    first_index: batch.indices.start,
                    base_vertex: 0,
                    first_instance: draw.members.start,
                };
                for pipeline in pipeline_keys(frame, character, draw.level, batch, view > 0) {
                    let is_blended = view == 0 && pipeline.variant.stage >= Stage::Blend;
                    let (phase, order) = if is_blended {
                        (Phase::Blended, -(draw.level as isize))
                    } else {
                        (Phase::Solid, draw.level as isize)
                    };
                    let binding = batch.class.binding.unwrap_or(0);
                    self.draws.push((
                        State { view, phase, order, character: draw.character, pipeline, binding },
                        arguments,
                    ));
                }
            }
        }
        self.draws.sort_by_key(|draw| draw.0);

        let mut refill = |buffer: &mut wgpu::Buffer, label, bytes: &[u8]| {
            let size = bytes.len() as u64;
            if buffer.size() < size {
                let roomy = size.next_power_of_two().min(gpu.device.limits().max_buffer_size).max(size);
                *buffer = gpu.buffer(label, roomy, buffer.usage())?;
            }
            staging.write(gpu, encoder, buffer, bytes)
        };
        if let Some(indirect) = &mut self.indirect {
            let records: Vec<DrawIndexedIndirectArgs> = self.draws.iter().map(|draw| draw.1).collect();
            refill(indirect, "bytes of draws", bytemuck::cast_slice(&records))?;
        }
        refill(&mut self.members, "bytes of draw lists", bytemuck::cast_slice(&frame.members))
    }

    /// Makes every pipeline that frames like this one can need, so that none is compiled in mid-run.
    fn prepare(&mut self, gpu: &Gpu, frame: &Frame) {
        let has_shadows = frame.lighting.shadows.is_some();
        if self
            .prepared
            .as_ref()
            .is_some_and(|(view, shadows)| (view, *shadows) == (&frame.view, has_shadows))
        {
            return;
        }
        self.prepared = Some((frame.view.clone(), has_shadows));
        let mut keys = Vec::new();
        for on_gpu in &self.characters {
            on_gpu.show(gpu, &frame.view);
            let character = &on_gpu.character;
            let levels = if frame.view.needs_full_detail() { &character.lods[..1] } else { &character.lods };
            for (level, batch) in levels
                .iter()
                .enumerate()
                .flat_map(|(index, level)| level.meshes.iter().flatten().map(move |batch| (index, batch)))
            {
                keys.extend(pipeline_keys(frame, character, level, batch, false));
                keys.extend(pipeline_keys(frame, character, level, batch, true).filter(|_| has_shadows));
            }
            keys.extend(
                pipeline_keys(frame, character, 0, &character.bones, false)
                    .filter(|_| frame.view == DebugView::Skeleton),
            );
        }
        for key in keys {
            self.pipelines
                .entry(key)
                .or_insert_with(|| create_pipeline(&gpu.device, &self.layouts, self.settings, key));
        }
    }

    /// Bind groups 0 and 1 are the caller's.
    pub fn draw(&self, pass: &mut wgpu::RenderPass, view: usize, phase: Phase) {
        let mut first = self.draws.partition_point(|(state, _)| (state.view, state.phase) < (view, phase));
        let end = self.draws.partition_point(|(state, _)| (state.view, state.phase) <= (view, phase));
        for run in self.draws[first..end].chunk_by(|a, b| a.0 == b.0) {
            let (state, character) = (run[0].0, &self.characters[run[0].0.character]);
            pass.set_pipeline(&self.pipelines[&state.pipeline]);
            pass.set_bind_group(2, &character.bind_group, &[]);
            pass.set_bind_group(3, &character.maps[state.binding], &[]);
            pass.set_vertex_buffer(0, character.vertices.slice(..));
            pass.set_vertex_buffer(1, self.members.slice(..));
            pass.set_index_buffer(character.indices.slice(..), wgpu::IndexFormat::Uint32);
            match &self.indirect {
                Some(records) => pass.multi_draw_indexed_indirect(
                    records,
                    (first * size_of::<DrawIndexedIndirectArgs>()) as u64,
                    run.len() as u32,
                ),
                None => run.iter().for_each(|(_, draw)| {
                    pass.draw_indexed(
                        draw.first_index..draw.first_index + draw.index_count,
                        0,
                        draw.first_instance..draw.first_instance + draw.instance_count,
                    );
                }),
            }
            first += run.len();
        }
    }

    pub fn bytes(&self) -> u64 {
        self.members.size() + self.characters.iter().map(|character| character.bytes).sum::<u64>()
    }
}

/// The part of a variant that decides where vertices go.
pub fn deforming(character: &CharacterAsset, level: usize) -> Variant {
    let level = &character.lods[level];
    Variant {
        influences: level.influences.next_power_of_two() as u8,
        morphs: level.skeleton.morph_channels > 0,
        ..Variant::default()
    }
}

/// The pipelines that draw `batch`: two for one that blends, whose solid parts go first.
fn pipeline_keys(
    frame: &Frame,
    character: &CharacterAsset,
    level: usize,
    batch: &Submesh,
    is_shadow: bool,
) -> impl Iterator<Item = PipelineKey> {
    let mut variant = deforming(character, level);
    let pages =
        batch.class.binding.map(|binding| character.textures.bindings[binding].pages).unwrap_or_default();
    // A shadow needs no map but the one with alpha, and an opaque one not even that.
    let kinds = if is_shadow { usize::from(batch.class.alpha != Alpha::Opaque) } else { pages.len() };
    for (kind, page) in pages.into_iter().enumerate().take(kinds) {
        variant.maps |= u8::from(page.is_some()) << kind;
        variant.packed |=
            u8::from(page.is_some_and(|page| character.textures.pages[page].sampler.is_none())) << kind;
    }
    if !is_shadow {
        variant.tinted = !character.tints.is_empty();
        variant.painted = batch.class.binding.is_none() && frame.view == DebugView::Shaded;
        variant.shadows = frame.lighting.shadows.is_some();
        variant.view = view_number(&frame.view);
        variant.level = if frame.view == DebugView::Lod { level as u8 } else { 0 };
    }
    let stages: &[Stage] = match batch.class.alpha {
        _ if std::ptr::eq(batch, &character.bones) => &[Stage::Overlay],
        Alpha::Opaque => &[Stage::Opaque],
        Alpha::Mask => &[Stage::Mask],
        Alpha::Blend if is_shadow => &[Stage::Blend],
        Alpha::Blend => &[Stage::Mask, Stage::Blend],
    };
    let double_sided = batch.class.double_sided;
    stages.iter().map(move |&stage| PipelineKey {
        variant: Variant { stage, ..variant },
        is_shadow,
        double_sided,
    })
}

fn create_pipeline(
    device: &wgpu::Device,
    layouts: &Layouts,
    settings: Settings,
    key: PipelineKey,
) -> wgpu::RenderPipeline {
    puffin::profile_function!();
    let is_blended = key.variant.stage == Stage::Blend;
    let blend = is_blended.then_some(wgpu::BlendState::ALPHA_BLENDING);
    let for_camera = Pipeline {
        label: "skin",
        layout: &layouts.pipeline(device, [true, !key.is_shadow, true, true]),
        module: &if key.is_shadow { Shader::Shadow } else { Shader::Skin }.module(device, key.variant),
        vertex: if key.variant.painted { "painted_vertex" } else { "vertex_main" },
        buffers: &VERTEX_BUFFERS,
        fragment: Some(if key.variant.painted { "painted_fragment" } else { "fragment_main" }),
        targets: &[Some(wgpu::ColorTargetState { blend, ..settings.format.into() })],
        primitive: wgpu::PrimitiveState {
            cull_mode: (!key.double_sided).then_some(wgpu::Face::Back),
            ..Default::default()
        },
        depth: Some(target::depth_test(wgpu::CompareFunction::Greater, !is_blended)),
        samples: settings.msaa,
    };
    if !key.is_shadow {
        return for_camera.create(device);
    }
    let is_cut_out = key.variant.stage != Stage::Opaque;
    let (vertex, fragment) =
        if is_cut_out { ("cutout_vertex", Some("cutout_fragment")) } else { ("solid_vertex", None) };
    Pipeline {
        label: "shadow",
        vertex,
        fragment,
        targets: &[],
        depth: Some(target::shadow_depth_test()),
        samples: 1,
        ..for_camera
    }
    .create(device)
}
