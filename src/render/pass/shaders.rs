//! The crowd pass's WGSL, joined from `shaders/` and given its constants.
//!
//! A variant's choices are constants in its source, so a pipeline has no code for what it does not draw.

use std::fmt::Write;
use std::sync::Arc;

use super::PassOptions;
use super::asset::MATERIAL_TEXELS;
use super::lean_vertex::LeanVertex;
use crate::animation::PaletteFormat;
use crate::assets::{CharacterAsset, Vertex};
use crate::limits;
use crate::prepare::impostors::{FIRST_FIELD_WORD, RecordLayout};
use crate::prepare::{DebugView, Instance, ROW_TEXELS};

macro_rules! wgsl {
    ($($name:literal),*) => { concat!($(include_str!(concat!("../../../shaders/", $name, ".wgsl"))),*) };
}

/// What every shader of the pass starts with: morphing, skinning and materials.
const SHARED: &str = wgsl!("shared/view", "shared/deform", "shared/material");
const FULL_SUNLIGHT: &str =
    "fn host_sunlight(offset: vec3f, normal: vec3f, is_soft: bool) -> f32 { return 1.0; }";
const LINEAR_OUTPUT: &str = "fn host_output(color: vec3f, offset: vec3f) -> vec3f { return color; }";
/// The side of the square of pixels through which vertices are read back.
pub const CAPTURE_SIDE: u32 = 128;

/// What a pipeline does with a submesh's fragments.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Stage {
    #[default]
    Opaque,
    /// Discards those below the material's cutoff.
    Mask,
    Blend,
    /// Draws over everything.
    Overlay,
}

/// The palette formats that a shader can read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Palettes {
    #[default]
    Either,
    Matrices,
    Rigid,
}

impl Palettes {
    fn of_asset(asset: &CharacterAsset) -> Self {
        match asset.rig.palette_format() {
            PaletteFormat::Matrices => Self::Matrices,
            PaletteFormat::Rigid { .. } => Self::Rigid,
        }
    }

    /// For a shader that serves all kinds at once. A software adapter pays for both sides of a branch.
    pub fn of_all(assets: &[Arc<CharacterAsset>]) -> Self {
        let each = assets.iter().map(|asset| Self::of_asset(asset));
        each.reduce(|a, b| if a == b { a } else { Self::Either }).unwrap_or_default()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Variant {
    pub stage: Stage,
    /// Palette entries for each vertex: 1, 2, 4 or 8.
    pub influences: u8,
    pub palettes: Palettes,
    pub dual_quaternions: bool,
    pub morphs: bool,
    pub tinted: bool,
    pub double_sided: bool,
    /// Colour comes from the vertices alone, and lighting is per vertex.
    pub painted: bool,
    /// For a masked material in the main view: the places in a pixel at which its mask is read.
    pub mask_taps: u8,
    /// A bit for each kind of map that is bound.
    pub maps: u8,
    /// A bit for each kind of map that shares its page with other images.
    pub packed: u8,
    /// See [`debug_view_number`].
    pub debug_view: u8,
    /// Set only for [`DebugView::Lod`].
    pub lod: u8,
}

const DEBUG_VIEWS: [&str; 7] = ["shaded", "weights", "joint", "morphs", "normals", "skeleton", "lod"];

pub fn debug_view_number(view: &DebugView) -> u8 {
    DEBUG_VIEWS.iter().position(|&name| name == view.name()).expect("every view is listed") as u8
}

impl Variant {
    /// The choices that decide where vertices go. The others keep their defaults.
    pub fn deforming(asset: &CharacterAsset, lod: usize) -> Self {
        let lod = &asset.lods[lod];
        Self {
            influences: lod.influences.next_power_of_two() as u8,
            palettes: Palettes::of_asset(asset),
            dual_quaternions: lod.has_dual_quaternions,
            morphs: lod.skeleton.morph_channels > 0,
            ..Self::default()
        }
    }

    /// The shader of the main view.
    pub fn main_source(self, options: &PassOptions) -> String {
        match &options.shader {
            Some(shader) => self.join(&[&[shader.as_str()], &host_hooks(options)[..]].concat()),
            None => self.lit_source(options, &[wgsl!("debug_views", "skin"), &self.own_source()]),
        }
    }

    /// `parts`, with the light that `options` give them.
    pub fn lit_source(self, options: &PassOptions, parts: &[&str]) -> String {
        self.join(&[parts, &host_hooks(options), &[wgsl!("lighting")]].concat())
    }

    pub fn shadow_source(self) -> String {
        self.join(&[wgsl!("shadow"), &self.own_source()])
    }

    /// What only Throng's own shaders need. Kept out of [`Self::join`], where each new name could clash with one in a program's own shader.
    fn own_source(self) -> String {
        let numbers = constants(&[
            ("LEAN_UNLIT", LeanVertex::UNLIT.into()),
            ("LEAN_DUAL_STEP", LeanVertex::DUAL_STEP.into()),
            ("MASK_TAPS", self.mask_taps.into()),
        ]);
        format!("{}{numbers}const LEAN_DOUBLE_SIDED = {};", wgsl!("lean_vertex"), self.double_sided)
    }

    pub fn capture_source(self) -> String {
        self.join(&[wgsl!("capture")])
    }

    /// WGSL needs no order, so `parts` go first, where an error's line number is the one in a program's own text.
    pub fn join(self, parts: &[&str]) -> String {
        let numbers = [
            ("ROW_TEXELS", ROW_TEXELS as u32),
            ("MATERIAL_TEXELS", MATERIAL_TEXELS as u32),
            ("NO_MORPHS", Instance::NO_MORPHS),
            ("TINTS", limits::TINTS.max as u32),
            ("TINT_COLORS", limits::TINT_COLORS.max as u32),
            ("UNLIT", Vertex::UNLIT.into()),
            ("CAPTURE_SIDE", CAPTURE_SIDE),
            ("STAGE_MASK", Stage::Mask as u32),
            ("STAGE_BLEND", Stage::Blend as u32),
            ("STAGE_OVERLAY", Stage::Overlay as u32),
            ("STAGE", self.stage as u32),
            ("INFLUENCES", self.influences.into()),
            ("MAPS", self.maps.into()),
            ("PACKED", self.packed.into()),
            ("VIEW", self.debug_view.into()),
            ("LOD", self.lod.into()),
        ];
        let skinning = if self.dual_quaternions {
            wgsl!("shared/dual_quaternion_skinning")
        } else {
            wgsl!("shared/linear_skinning")
        };
        let mut source = parts.join("\n") + "\n" + SHARED + skinning + &constants(&numbers);
        for (value, name) in DEBUG_VIEWS.iter().enumerate() {
            _ = writeln!(source, "const VIEW_{} = {value}u;", name.to_uppercase());
        }
        _ = writeln!(source, "const MORPHS = {};\nconst TINTED = {};", self.morphs, self.tinted);
        let reads_matrices = self.palettes != Palettes::Rigid;
        let reads_rigid = self.palettes != Palettes::Matrices;
        _ = writeln!(source, "const PALETTE_FORMATS = vec2({reads_matrices}, {reads_rigid});");
        _ = writeln!(source, "const TANGENT_RANGE = {:?};", Vertex::TANGENT_RANGE);
        source
    }
}

fn host_hooks(options: &PassOptions) -> [&str; 2] {
    [options.sunlight.as_deref().unwrap_or(FULL_SUNLIGHT), options.output.as_deref().unwrap_or(LINEAR_OUTPUT)]
}

/// Where the record of an impostor, and the look of a character in a roster, keep their kind.
pub fn record_constants(layout: &RecordLayout) -> String {
    let numbers = [
        ("RECORD_WORDS", layout.words as u32),
        ("FIRST_FIELD_WORD", FIRST_FIELD_WORD),
        ("KIND_SHIFT", layout.kind.shift),
        ("KIND_MASK", layout.kind.mask()),
    ];
    constants(&numbers)
}

pub fn constants(numbers: &[(&str, u32)]) -> String {
    numbers.iter().map(|(name, value)| format!("const {name} = {value}u;\n")).collect()
}
