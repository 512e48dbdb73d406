//! `[pipeline]`: which technique does each part of a frame's work.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct PipelineSpec {
    /// Where visibility, levels of detail and draw lists are decided.
    pub cull: CullTechnique,
    /// Where palettes and morph weights come from.
    pub pose: PoseTechnique,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum CullTechnique {
    /// `gpu` where the adapter is a GPU that can batch indirect draws, and `cpu` elsewhere.
    #[default]
    Auto,
    /// The worker threads build the instances and the draw lists, and these are uploaded.
    Cpu,
    /// Compute shaders build them, from a record of each character that stays on the GPU.
    Gpu,
}

impl CullTechnique {
    pub const ALL: [Self; 3] = [Self::Auto, Self::Cpu, Self::Gpu];

    /// As a scene file writes it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::Cpu => "cpu",
            Self::Gpu => "gpu",
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum PoseTechnique {
    /// The worker threads compute the poses, and the poses are uploaded.
    #[default]
    Cpu,
    /// A compute shader computes the same poses, and only animation state is uploaded.
    Gpu,
    /// Everyone plays one clip from palettes baked at load, without blends, fades, layers, look-at, IK or morphs.
    Baked,
}

impl PoseTechnique {
    pub const ALL: [Self; 3] = [Self::Cpu, Self::Gpu, Self::Baked];

    /// As a scene file writes it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Cpu => "cpu",
            Self::Gpu => "gpu",
            Self::Baked => "baked",
        }
    }

    /// The features of animation that do not show with this technique.
    pub fn drops(self) -> &'static [&'static str] {
        match self {
            Self::Cpu | Self::Gpu => &[],
            Self::Baked => &["blends", "fades", "layers", "look-at", "IK", "morphs"],
        }
    }
}
