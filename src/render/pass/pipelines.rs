//! Which pipeline draws a submesh, and the cache that holds them.

use std::collections::HashMap;

use super::PassOptions;
use super::layouts::{LEAN_VERTEX_BUFFERS, Layouts, VERTEX_BUFFERS};
use super::shaders::{Stage, Variant, debug_view_number};
use crate::assets::{Alpha, CharacterAsset, Submesh};
use crate::model::MapKind;
use crate::prepare::DebugView;
use crate::render::GpuError;
use crate::render::resources::Pipeline;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PipelineKey {
    pub variant: Variant,
    is_shadow: bool,
    /// Whether it reads nothing that a lean vertex lacks, as long as the shader is Throng's own.
    may_be_lean: bool,
}

impl PipelineKey {
    /// The pipelines that draw `submesh`, in order. A blended one takes two in the main view: its solid parts
    /// go first and write depth, so that it hides its own far side.
    pub fn all_for(
        asset: &CharacterAsset,
        lod: usize,
        submesh: &Submesh,
        debug_view: &DebugView,
        is_shadow: bool,
    ) -> impl Iterator<Item = Self> + use<> {
        let class = submesh.class;
        let mut variant = Variant { double_sided: class.double_sided, ..Variant::deforming(asset, lod) };
        let pages = class.binding.map(|binding| asset.textures.bindings[binding].pages).unwrap_or_default();
        // A shadow needs only the first map, for its alpha, and an opaque shadow needs none.
        let map_kinds = if is_shadow { usize::from(class.alpha != Alpha::Opaque) } else { pages.len() };
        for (kind, page) in pages.into_iter().enumerate().take(map_kinds) {
            variant.maps |= u8::from(page.is_some()) << kind;
            variant.packed |=
                u8::from(page.is_some_and(|page| asset.textures.pages[page].sampler.is_none())) << kind;
        }
        if !is_shadow {
            variant.mask_taps =
                u8::from(class.alpha == Alpha::Mask && pages[MapKind::BaseColor as usize].is_some());
            variant.tinted = !asset.tints.is_empty();
            variant.painted = lod > 0 && class.binding.is_none() && *debug_view == DebugView::Shaded;
            variant.debug_view = debug_view_number(debug_view);
            variant.lod = if *debug_view == DebugView::Lod { lod as u8 } else { 0 };
        }
        let stages: &[Stage] = match class.alpha {
            _ if std::ptr::eq(submesh, &asset.bones) => &[Stage::Overlay],
            Alpha::Opaque => &[Stage::Opaque],
            Alpha::Mask => &[Stage::Mask],
            Alpha::Blend if is_shadow => &[Stage::Blend],
            Alpha::Blend => &[Stage::Mask, Stage::Blend],
        };
        stages.iter().map(move |&stage| Self {
            variant: Variant { stage, ..variant },
            is_shadow,
            may_be_lean: lod > 0 && (variant.painted || (is_shadow && stage == Stage::Opaque)),
        })
    }
}

pub struct Pipelines {
    pub layouts: Layouts,
    pub options: PassOptions,
    cache: HashMap<PipelineKey, wgpu::RenderPipeline>,
}

impl Pipelines {
    pub fn new(device: &wgpu::Device, options: PassOptions) -> Self {
        Self { layouts: Layouts::new(device), options, cache: HashMap::new() }
    }

    /// Creates every pipeline that `asset` can need under `debug_view`, so that none is compiled in mid-run.
    pub fn warm_up(
        &mut self,
        device: &wgpu::Device,
        asset: &CharacterAsset,
        debug_view: &DebugView,
    ) -> Result<(), GpuError> {
        let lods = if debug_view.needs_full_detail() { &asset.lods[..1] } else { &asset.lods };
        let mut keys = Vec::new();
        for (index, lod) in lods.iter().enumerate() {
            for submesh in lod.meshes.iter().flatten() {
                keys.extend(PipelineKey::all_for(asset, index, submesh, debug_view, false));
                if self.options.shadows.is_some() {
                    keys.extend(PipelineKey::all_for(asset, index, submesh, debug_view, true));
                }
            }
        }
        if *debug_view == DebugView::Skeleton {
            keys.extend(PipelineKey::all_for(asset, 0, &asset.bones, debug_view, false));
        }
        for key in keys {
            if !self.cache.contains_key(&key) {
                self.cache.insert(key, self.create(device, key)?);
            }
        }
        Ok(())
    }

    pub fn get(&self, key: PipelineKey) -> &wgpu::RenderPipeline {
        &self.cache[&key]
    }

    /// Whether the pipeline of `key` takes lean vertices.
    pub fn is_lean(&self, key: PipelineKey) -> bool {
        key.may_be_lean && (key.is_shadow || self.options.shader.is_none())
    }

    fn create(&self, device: &wgpu::Device, key: PipelineKey) -> Result<wgpu::RenderPipeline, GpuError> {
        crate::profile::function!();
        let Self { layouts, options, .. } = self;
        let mut variant = key.variant;
        let alpha_to_coverage = variant.mask_taps > 0 && options.alpha_to_coverage && options.samples > 1;
        if alpha_to_coverage {
            variant.mask_taps = 4;
        }
        let is_lean = self.is_lean(key);
        let buffers = if is_lean { &LEAN_VERTEX_BUFFERS } else { &VERTEX_BUFFERS };
        let primitive = |front_face| wgpu::PrimitiveState {
            front_face,
            cull_mode: (!variant.double_sided).then_some(wgpu::Face::Back),
            ..Default::default()
        };
        if key.is_shadow {
            let is_cut_out = variant.stage != Stage::Opaque;
            return Pipeline {
                label: "crowd shadow",
                bind_groups: &[Some(&layouts.view), None, Some(&layouts.asset), Some(&layouts.maps)],
                wgsl: &variant.shadow_source(),
                vertex: if is_cut_out {
                    "cutout_vertex"
                } else if is_lean {
                    "lean_solid_vertex"
                } else {
                    "solid_vertex"
                },
                buffers,
                fragment: is_cut_out.then_some("cutout_fragment"),
                targets: &[],
                primitive: primitive(options.shadow_front_face.unwrap_or(options.front_face)),
                depth: options.shadows.clone(),
                multisample: Default::default(),
            }
            .create(device);
        }

        let mut targets = options.targets.clone();
        let mut depth = options.depth.clone();
        if let (Stage::Blend, Some(color)) = (variant.stage, &mut targets[0]) {
            color.blend = Some(wgpu::BlendState::ALPHA_BLENDING);
            depth.depth_write_enabled = Some(false);
        }
        let [vertex, fragment] = match options.shader {
            Some(_) => ["host_vertex", "host_fragment"],
            None if variant.painted => ["painted_vertex", "painted_fragment"],
            None => ["vertex_main", "fragment_main"],
        };
        Pipeline {
            label: "crowd",
            bind_groups: &[
                Some(&layouts.view),
                options.bind_group.as_ref(),
                Some(&layouts.asset),
                Some(&layouts.maps),
            ],
            wgsl: &variant.main_source(options),
            vertex,
            buffers,
            fragment: Some(fragment),
            targets: &targets,
            primitive: primitive(options.front_face),
            depth: Some(depth),
            multisample: wgpu::MultisampleState {
                count: options.samples,
                alpha_to_coverage_enabled: alpha_to_coverage,
                mask: !0,
            },
        }
        .create(device)
    }
}
