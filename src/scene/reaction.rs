//! Whom characters notice, where their states take them, and the signals that they and the scene send.

use indexmap::IndexMap;
use serde::Deserialize;

use super::forms::List;

/// In a signal's `to`: the character's target.
pub const TARGET: &str = "target";

/// Those whom a character can notice.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct SenseSpec {
    /// Tags of crowds, or names of characters. Default: everyone.
    pub tag: List<String>,
    /// Only while they are in one of these states.
    pub state: List<String>,
}

/// What a clip's event does to the parameters of others.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct SignalSpec {
    /// "target", or a sense. Default: "target".
    pub to: Option<String>,
    /// How far it reaches, in metres. A sense needs it.
    pub within: Option<f32>,
    /// Parameter = its new value.
    pub set: IndexMap<String, f32>,
    /// Parameter = what is added to it.
    pub add: IndexMap<String, f32>,
}

/// A change of parameters at a time of the scene.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct TimedSignalSpec {
    /// Seconds from the start of the scene.
    pub at: f32,
    /// Again after this many seconds.
    pub every: Option<f32>,
    /// Tags of crowds, or names of characters. Default: everyone.
    pub tag: List<String>,
    /// Only for those who are in this place.
    pub place: Option<String>,
    /// Parameter = its new value.
    pub set: IndexMap<String, f32>,
    /// Parameter = what is added to it.
    pub add: IndexMap<String, f32>,
}

#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct StateMoveSpec {
    pub kind: StateMoveKind,
    /// For goto: places, or sets of spots. It takes the nearest.
    #[serde(default)]
    pub to: List<String>,
    /// For goto. Default: "stay".
    pub then: Option<Then>,
    /// How near it comes in a chase, and how far it flees. Default: 1 and 20.
    pub distance: Option<f32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum StateMoveKind {
    Goto,
    /// Towards its target.
    Chase,
    /// Away from its target.
    Flee,
}

/// What a character does where a `goto` ends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Then {
    /// It finds room in the place, or takes the spot.
    #[default]
    Stay,
    /// It despawns.
    Leave,
}
