//! The WGSL in `shaders/`, joined and given its constants.
//!
//! A variant's choices are constants in its source, so a pipeline has no code for what it does not draw.

use std::fmt::Write;

use super::character::MATERIAL_TEXELS;
use crate::assets::Vertex;
use crate::frame::{DebugView, ROW_TEXELS};
use crate::limits;

/// The ground's pattern repeats after this many tiles, so it stays exact far from the origin.
pub const GROUND_PERIOD: u32 = 1024;
/// The side of the square of pixels that vertices are read back through.
pub const CAPTURE_SIDE: u32 = 128;

macro_rules! wgsl {
    ($($name:literal),*) => { concat!($(include_str!(concat!("../../shaders/", $name, ".wgsl"))),*) };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shader {
    Skin,
    Shadow,
    Backdrop,
    Capture,
}

/// What a pass does with a batch's fragments.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Stage {
    #[default]
    Opaque,
    /// Keeps those that are solid enough.
    Mask,
    Blend,
    /// Draws over everything.
    Overlay,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Variant {
    pub stage: Stage,
    /// 1, 2, 4 or 8.
    pub influences: u8,
    pub morphs: bool,
    pub tinted: bool,
    /// Colour comes from the vertices alone, and shading is matte.
    pub painted: bool,
    /// A bit for each kind of map that is bound, and for each that is in an atlas.
    pub maps: u8,
    pub packed: u8,
    pub shadows: bool,
    /// See [`view_number`].
    pub view: u8,
    /// Only for [`DebugView::Lod`].
    pub level: u8,
}

const VIEW_NAMES: [&str; 7] = ["SHADED", "WEIGHTS", "JOINT", "MORPHS", "NORMALS", "SKELETON", "LOD"];

pub fn view_number(view: &DebugView) -> u8 {
    match view {
        DebugView::Shaded => 0,
        DebugView::Weights => 1,
        DebugView::Joint(_) => 2,
        DebugView::Morphs => 3,
        DebugView::Normals => 4,
        DebugView::Skeleton => 5,
        DebugView::Lod => 6,
    }
}

impl Shader {
    pub fn source(self, variant: Variant) -> String {
        let numbers = [
            ("ROW_TEXELS", ROW_TEXELS as u32),
            ("MATERIAL_TEXELS", MATERIAL_TEXELS as u32),
            ("TINTS", limits::TINTS.max as u32),
            ("TINT_COLORS", limits::TINT_COLORS.max as u32),
            ("UNLIT", Vertex::UNLIT.into()),
            ("GROUND_PERIOD", GROUND_PERIOD),
            ("CAPTURE_SIDE", CAPTURE_SIDE),
            ("STAGE_MASK", Stage::Mask as u32),
            ("STAGE_BLEND", Stage::Blend as u32),
            ("STAGE_OVERLAY", Stage::Overlay as u32),
            ("STAGE", variant.stage as u32),
            ("INFLUENCES", variant.influences.into()),
            ("MAPS", variant.maps.into()),
            ("PACKED", variant.packed.into()),
            ("VIEW", variant.view.into()),
            ("LEVEL", variant.level.into()),
        ];
        let flags = [("MORPHS", variant.morphs), ("TINTED", variant.tinted), ("SHADOWS", variant.shadows)];
        let mut source = format!("const TANGENT_RANGE = {:?};\n", Vertex::TANGENT_RANGE);
        numbers.iter().for_each(|(name, value)| _ = writeln!(source, "const {name} = {value}u;"));
        flags.iter().for_each(|(name, value)| _ = writeln!(source, "const {name} = {value};"));
        VIEW_NAMES
            .iter()
            .enumerate()
            .for_each(|(value, name)| _ = writeln!(source, "const VIEW_{name} = {value}u;"));
        source
            + match self {
                Self::Skin => wgsl!(
                    "shared/globals",
                    "shared/deform",
                    "shared/material",
                    "shared/light",
                    "views",
                    "skin"
                ),
                Self::Shadow => wgsl!("shared/globals", "shared/deform", "shared/material", "shadow"),
                Self::Backdrop => wgsl!("shared/globals", "shared/light", "backdrop"),
                Self::Capture => wgsl!("shared/globals", "shared/deform", "capture"),
            }
    }

    pub fn module(self, device: &wgpu::Device, variant: Variant) -> wgpu::ShaderModule {
        let source = wgpu::ShaderSource::Wgsl(self.source(variant).into());
        device
            .create_shader_module(wgpu::ShaderModuleDescriptor { label: Some(&format!("{self:?}")), source })
    }
}

/// The parts of a pipeline in which ours differ.
pub struct Pipeline<'a> {
    pub label: &'a str,
    pub layout: &'a wgpu::PipelineLayout,
    pub module: &'a wgpu::ShaderModule,
    pub vertex: &'a str,
    pub buffers: &'a [Option<wgpu::VertexBufferLayout<'a>>],
    pub fragment: Option<&'a str>,
    pub targets: &'a [Option<wgpu::ColorTargetState>],
    pub primitive: wgpu::PrimitiveState,
    pub depth: Option<wgpu::DepthStencilState>,
    pub samples: u32,
}

impl Pipeline<'_> {
    pub fn create(self, device: &wgpu::Device) -> wgpu::RenderPipeline {
        let Self { module, buffers, targets, .. } = self;
        let fragment = |entry| wgpu::FragmentState {
            module,
            entry_point: Some(entry),
            compilation_options: Default::default(),
            targets,
        };
        device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: Some(self.label),
            layout: Some(self.layout),
            vertex: wgpu::VertexState {
                module,
                entry_point: Some(self.vertex),
                compilation_options: Default::default(),
                buffers,
            },
            fragment: self.fragment.map(fragment),
            primitive: self.primitive,
            depth_stencil: self.depth,
            multisample: wgpu::MultisampleState { count: self.samples, ..Default::default() },
            multiview_mask: None,
            cache: None,
        })
    }
}
