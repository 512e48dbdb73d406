//! What decides how much of a crowd is prepared.

use crate::assets::Lod;
use crate::scene::{PoseTechnique, Shortcuts};

#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub shortcuts: Shortcuts,
    pub pose: PoseTechnique,
    /// Whether the renderer can draw characters as impostors.
    pub can_draw_impostors: bool,
    /// Whether the GPU decides what is drawn, as long as the frame fits its buffers. The view must be a camera's.
    pub culls_on_gpu: bool,
    /// The largest buffer that its shaders can bind.
    pub max_gpu_bytes: u64,
    /// The error that shortcuts may cause, in pixels.
    pub quality: f32,
    /// How long the frame lasts, which says how far a pose falls behind when it is reused.
    pub frame_seconds: f32,
    pub max_palette_bytes: u64,
    pub debug_view: DebugView,
}

impl Settings {
    /// Whether anything may be drawn coarser than LOD 0.
    pub fn uses_lods(&self) -> bool {
        self.shortcuts.lod && !self.debug_view.needs_full_detail()
    }

    /// Whether a character at `lod` may use a baked palette that is close to its pose. Those have no morph weights.
    pub fn may_share(&self, lod: &Lod) -> bool {
        self.shortcuts.share && lod.skeleton.morph_channels == 0
    }

    /// Whether everyone at `lod` uses baked palettes, whatever they play.
    pub fn bakes(&self, lod: &Lod) -> bool {
        self.pose == PoseTechnique::Baked || (lod.is_proxy && self.may_share(lod))
    }

    /// Whether the smallest characters are drawn as impostors. Debug views show the meshes.
    pub fn uses_impostors(&self) -> bool {
        self.can_draw_impostors && self.shortcuts.lod && self.debug_view == DebugView::Shaded
    }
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
    /// The walkable ground, the places, the spots and some routes. Characters look as ever.
    Navigation,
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
            Self::Navigation => "navigation",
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
            "navigation" => Self::Navigation,
            _ => match text.strip_prefix("joint:") {
                Some(name) => Self::Joint(name.to_owned()),
                None => {
                    return Err(
                        "expected shaded, weights, joint:NAME, morphs, normals, skeleton, lod or navigation"
                            .into(),
                    );
                }
            },
        })
    }
}
