//! `[world]`, `[places]` and `[spots]`: the level, and the parts of it that crowds refer to.

use serde::Deserialize;

use super::forms::{Form, List, Never, Numbers, some_whole};

#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct WorldSpec {
    /// The level: drawn, walked on, and in the way. It keeps its file's origin.
    pub model: Option<String>,
    /// A factor on the size of `model`.
    pub scale: Option<f32>,
    /// More models, each with a place of its own.
    pub pieces: Vec<PieceSpec>,
    /// The level stands on the open ground, in place of replacing it.
    pub on_ground: bool,
    /// The body that decides what is walkable.
    pub walker: WalkerSpec,
}

impl WorldSpec {
    /// `model` and then `pieces`.
    pub fn all_pieces(&self) -> impl Iterator<Item = PieceSpec> {
        let whole = self.model.clone().map(|model| PieceSpec {
            model,
            position: None,
            heading: None,
            scale: self.scale,
        });
        whole.into_iter().chain(self.pieces.iter().cloned())
    }
}

#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct PieceSpec {
    pub model: String,
    /// Of its file's origin, `[x, y, z]`.
    pub position: Option<Numbers<3>>,
    /// Degrees from +Z towards +X.
    pub heading: Option<f32>,
    pub scale: Option<f32>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct WalkerSpec {
    /// How far its centre keeps from walls and ledges.
    pub radius: f32,
    /// The headroom that it needs.
    pub height: f32,
    /// The highest step that it climbs, at most a third of `height`. Default: 0.45, or less for a short walker.
    pub step: Option<f32>,
    /// The steepest slope that it climbs, in degrees.
    pub slope: f32,
}

impl Default for WalkerSpec {
    fn default() -> Self {
        Self { radius: 0.3, height: 1.8, step: None, slope: 45.0 }
    }
}

/// The name of a node of the level, where `*` matches several; or a box.
pub type PlaceSpec = Form<String, Never, BoxSpec>;

/// The walkable ground within a box.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct BoxSpec {
    /// `[x, y, z]`.
    pub min: Numbers<3>,
    pub max: Numbers<3>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct SpotsSpec {
    /// Single spots.
    pub at: Vec<SpotSpec>,
    pub rows: Vec<RowsSpec>,
    /// Nodes of the level, where `*` matches several. Each is a spot that faces its +Z. With `spacing`, each is a row
    /// from -1 to 1 on its X axis.
    pub nodes: List<String>,
    /// The distance between the spots of a row. Default: 0.6.
    pub spacing: Option<f32>,
}

#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct SpotSpec {
    /// `[x, y, z]`.
    pub position: Numbers<3>,
    /// Degrees from +Z towards +X.
    #[serde(default)]
    pub facing: f32,
}

#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct RowsSpec {
    /// The ends of the first row, `[x, y, z]`.
    pub from: Numbers<3>,
    pub to: Numbers<3>,
    /// The number of rows. Default: 1.
    #[serde(default, deserialize_with = "some_whole")]
    pub count: Option<u32>,
    /// `[x, y, z]` from each row to the next.
    pub step: Option<Numbers<3>>,
    /// Degrees from +Z towards +X.
    #[serde(default)]
    pub facing: f32,
}
