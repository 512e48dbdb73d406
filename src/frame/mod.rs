//! What simulation hands to drawing: a camera, lights, instances, palettes and morph weights.

mod camera;
mod cascades;
mod lighting;

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

pub use camera::Camera;
pub use cascades::{Cascade, MAX_CASCADES, fit_cascades};
pub use lighting::{Lighting, Shadows};

/// The camera, then each shadow cascade.
pub const VIEWS: usize = 1 + MAX_CASCADES;

/// Regions start at multiples of this, so that each begins a row of the palette texture.
pub const ROW_TEXELS: usize = 2048;

#[derive(Debug, Default)]
pub struct Frame {
    pub camera: Camera,
    /// Pixels.
    pub size: [u32; 2],
    pub lighting: Lighting,
    pub cascades: Vec<Cascade>,
    pub view: DebugView,
    /// Every character that some view shows.
    pub instances: Vec<Instance>,
    /// Palettes and morph weights, in one address space of texels.
    pub regions: Vec<Region>,
    /// Indices into `instances`: the lists that draws take their ranges of.
    pub members: Vec<u32>,
    /// For each view, by character, level and piece.
    pub draws: [Vec<Draw>; VIEWS],
}

impl Frame {
    /// Empty regions that keep the versions, so that a renderer sees what next fills them as new.
    pub fn retire_regions(&mut self) -> Vec<Region> {
        self.regions.drain(..).map(|region| Region { version: region.version, ..Region::default() }).collect()
    }
}

/// Twin of `Instance` in `shaders/shared/deform.wgsl`.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Instance {
    pub position: [f32; 3],
    /// Four bits for each of its tints.
    pub tints: u32,
    /// Where the model's +Z points, as x and z. Its length is the scale.
    pub facing: [f32; 2],
    /// The address of its palette.
    pub palette: u32,
    /// The address of its morph bits and weights, or [`Instance::NO_MORPHS`].
    pub morphs: u32,
}

impl Instance {
    /// Address 0 always holds a palette.
    pub const NO_MORPHS: u32 = 0;
}

/// Texels that are rewritten together, and uploaded only then.
#[derive(Debug, Default)]
pub struct Region {
    pub address: u32,
    pub texels: Vec<[f32; 4]>,
    /// Changes whenever `address` or `texels` do.
    pub version: u64,
}

/// One piece of one kind of character at one level, for many instances.
#[derive(Clone, Debug, PartialEq)]
pub struct Draw {
    pub character: usize,
    pub level: usize,
    /// A part or merged outfit of that level. One past the last is the skeleton.
    pub piece: usize,
    pub members: Range<u32>,
}

/// What the characters' colours show.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum DebugView {
    #[default]
    Shaded,
    /// A colour for each joint, mixed by weight.
    Weights,
    /// The weight of the joint of this name, as heat.
    Joint(String),
    /// How far morphs move each vertex, as heat.
    Morphs,
    Normals,
    /// Bones over the mesh.
    Skeleton,
    /// A colour for each level of detail.
    Lod,
}

impl DebugView {
    /// As `--view` calls it, without the name of a joint.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Shaded => "shaded",
            Self::Weights => "weights",
            Self::Joint(_) => "joint",
            Self::Morphs => "morphs",
            Self::Normals => "normals",
            Self::Skeleton => "skeleton",
            Self::Lod => "lod",
        }
    }

    /// Whether it shows something that coarser levels leave out.
    pub fn needs_full_detail(&self) -> bool {
        !matches!(self, Self::Shaded | Self::Lod)
    }
}

impl std::str::FromStr for DebugView {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Ok(match text {
            "shaded" => Self::Shaded,
            "weights" => Self::Weights,
            "morphs" => Self::Morphs,
            "normals" => Self::Normals,
            "skeleton" => Self::Skeleton,
            "lod" => Self::Lod,
            _ => match text.strip_prefix("joint:") {
                Some(name) => Self::Joint(name.to_owned()),
                None => {
                    return Err(
                        "expected shaded, weights, joint:NAME, morphs, normals, skeleton or lod".into()
                    );
                }
            },
        })
    }
}
