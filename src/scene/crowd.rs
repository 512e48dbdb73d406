//! `[[crowds]]`: who stands where and does what.

use indexmap::IndexMap;
use serde::Deserialize;

use super::forms::{Form, List, Never, Numbers, Span, listed, named, optional, some_whole, whole};
#[cfg(feature = "cli")]
use super::forms::{Named, Switch};
use super::{Names, Repeat, Then};

/// The upper limit on speed, in metres a second, whatever a scene, a state or a program asks for.
pub const MAX_SPEED: f32 = 1000.0;

#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct CrowdSpec {
    /// Default: the first character.
    pub character: Option<String>,
    /// The number of characters. With `emit`, the maximum alive at once.
    #[serde(deserialize_with = "some_whole")]
    pub count: Option<u64>,
    /// Names by which senses, signals and followers refer to it.
    pub tags: List<String>,
    pub layout: LayoutSpec,
    /// Its characters walk together in groups, each behind or beside a leader.
    #[serde(deserialize_with = "optional")]
    #[cfg_attr(feature = "cli", schemars(with = "Option<Switch<GroupSpec>>"))]
    pub group: Option<GroupSpec>,
    /// A clip or gait; a list, from which each character gets one at random; or clip = blend weight. Default:
    /// the first clip that moves.
    pub play: Option<Names>,
    /// In place of `play`, the state to start in; a list, from which each character gets one at random; or
    /// state = odds.
    pub state: Option<Names>,
    pub repeat: Repeat,
    /// Playback speed. Negative plays backward.
    pub speed: Option<Span>,
    /// When each character's clip starts. Default: "random".
    #[serde(deserialize_with = "optional")]
    #[cfg_attr(feature = "cli", schemars(with = "Option<Switch<StartSpec>>"))]
    pub start: Option<StartSpec>,
    /// Layer = weight.
    #[serde(deserialize_with = "named")]
    #[cfg_attr(feature = "cli", schemars(with = "Named<Span>"))]
    pub layers: IndexMap<String, Span>,
    /// Morph = weight, whatever the clips say.
    #[serde(deserialize_with = "named")]
    #[cfg_attr(feature = "cli", schemars(with = "Named<Span>"))]
    pub morphs: IndexMap<String, Span>,
    /// A factor on each character's height.
    pub size: Option<Span>,
    /// Opposite morphs, such as slim and heavy. Each character gets one of them, at a weight of its own.
    pub build: List<String>,
    /// A named outfit, or a list from which each character gets one at random. Default: a random option for
    /// each slot.
    pub outfit: List<String>,
    /// Timed changes of clothes.
    #[serde(deserialize_with = "listed")]
    #[cfg_attr(feature = "cli", schemars(with = "Switch<Vec<ChangeSpec>>"))]
    pub changes: Vec<ChangeSpec>,
    /// The initial heading, in degrees from +Z towards +X. Default: the direction of movement, or +Z.
    #[serde(deserialize_with = "optional")]
    #[cfg_attr(feature = "cli", schemars(with = "Option<Switch<FacingSpec>>"))]
    pub facing: Option<FacingSpec>,
    #[serde(rename = "move")]
    #[serde(deserialize_with = "optional")]
    #[cfg_attr(feature = "cli", schemars(with = "Option<Switch<MoveSpec>>"))]
    pub movement: Option<MoveSpec>,
    /// Personal space. When set, characters avoid each other, across crowds too.
    #[serde(deserialize_with = "optional")]
    #[cfg_attr(feature = "cli", schemars(with = "Option<Switch<f32>>"))]
    pub radius: Option<f32>,
    #[serde(deserialize_with = "optional")]
    #[cfg_attr(feature = "cli", schemars(with = "Option<Switch<GazeSpec>>"))]
    pub look_at: Option<GazeSpec>,
    /// Limb = what it reaches for.
    #[serde(deserialize_with = "named")]
    #[cfg_attr(feature = "cli", schemars(with = "Named<ReachSpec>"))]
    pub ik: IndexMap<String, ReachSpec>,
    /// Spawn over time, in place of all at the start.
    #[serde(deserialize_with = "optional")]
    #[cfg_attr(feature = "cli", schemars(with = "Option<Switch<EmitSpec>>"))]
    pub emit: Option<EmitSpec>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct LayoutSpec {
    /// Default: "grid". With `place` or `spots`, it holds those who find no room there.
    pub shape: Option<Shape>,
    /// The place to spread evenly over.
    pub place: Option<String>,
    /// The set of spots to start in.
    pub spots: Option<String>,
    /// The state of those who start in a spot. Default: the crowd's.
    pub state: Option<String>,
    /// The distance between neighbours; in a place, the least. Default: from the character's size.
    pub spacing: Option<f32>,
    /// `[x, z]`. With `spots`, those nearest to it are taken first.
    pub center: Option<Numbers<2>>,
    /// The point of the shape that lies at `center` for any count, as `[x, z]` from -1 to 1. Default: its middle.
    pub anchor: Option<Numbers<2>>,
    /// For a grid or scatter: characters across. Default: a square.
    #[serde(deserialize_with = "some_whole")]
    pub columns: Option<u32>,
    /// For rings: a radius that is added to every ring's, leaving the middle empty.
    pub inner: f32,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct GroupSpec {
    /// The characters in each group.
    #[serde(deserialize_with = "whole")]
    pub size: u32,
    /// The width of a formation, which keeps its ranks. Without it, a group walks abreast, and stands in a circle.
    #[serde(default, deserialize_with = "some_whole")]
    pub columns: Option<u32>,
    /// The distance between neighbours. Default: from the character's size.
    pub spacing: Option<f32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Shape {
    Grid,
    Rings,
    Scatter,
}

pub type StartSpec = Form<StartKind, Never, WaveSpec>;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum StartKind {
    Random,
    InStep,
}

/// Start times that follow position.
#[derive(Clone, Copy, Debug, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct WaveSpec {
    /// The wave's velocity `[x, z]`, in metres a second.
    pub along: Option<Numbers<2>>,
    /// The seconds that the wave takes to go once round the layout's centre. Negative goes the other way.
    pub around: Option<f32>,
    /// The wave's speed outward from the centre, in metres a second.
    pub outward: Option<f32>,
}

#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct ChangeSpec {
    /// Seconds from the start of the scene.
    pub at: f32,
    /// Again after this many seconds.
    pub every: Option<f32>,
    /// A named outfit. Default: a random option for each slot.
    #[serde(default)]
    pub outfit: List<String>,
}

pub type FacingSpec = Form<Span, Span, TowardSpec>;

/// Face a point.
#[derive(Clone, Copy, Debug, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct TowardSpec {
    /// `[x, z]`.
    pub toward: Numbers<2>,
}

#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct MoveSpec {
    pub kind: MoveKind,
    /// Metres a second. Default: 1.3.
    pub speed: Option<Span>,
    /// For travel: `[x, z]` from the start to the far end.
    pub by: Option<Numbers<2>>,
    /// For a path: `[x, z]` points that the layout's centre visits in a loop. Each character keeps its offset.
    pub points: Option<Vec<Numbers<2>>>,
    /// For wandering: `[width, depth]` around the layout's centre. Default: the layout's own.
    pub area: Option<Numbers<2>>,
    /// For wandering: the maximum distance to the next goal. Default: 12.
    pub range: Option<f32>,
    /// For goto: places, or sets of spots. It takes the nearest, by walking distance.
    #[serde(default)]
    pub to: List<String>,
    /// For goto. Default: "stay".
    pub then: Option<Then>,
    /// For following and riding: the earlier crowds that give each character its leader or mount.
    pub tag: Option<String>,
    /// For following and riding: `[x, y, z]` from the leader, the mount or its joint, in that one's own axes.
    pub offset: Option<Numbers<3>>,
    /// For riding: the mount's joint that carries the rider.
    pub joint: Option<String>,
    /// The maximum acceleration, in metres a second squared. Default: 6.
    pub acceleration: Option<f32>,
    /// The maximum turn rate, in degrees a second. Default: 360.
    pub turning: Option<f32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum MoveKind {
    /// Keep its place, but step aside for others and come back.
    Stand,
    Wander,
    Path,
    /// To the start plus `by`, then back.
    Travel,
    /// Around the layout's centre, alternate rings in opposite directions.
    Orbit,
    /// To a place or a spot, by the shortest way.
    Goto,
    /// Keep beside a character of another crowd.
    Follow,
    /// Be carried by a character of another crowd.
    Ride,
}

#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct GazeSpec {
    /// `[x, y, z]` points, from which each character picks one at a time. With none, characters glance about.
    pub targets: Vec<Numbers<3>>,
    /// Seconds between choices.
    pub every: Span,
    pub weight: Span,
}

impl Default for GazeSpec {
    fn default() -> Self {
        Self { targets: Vec::new(), every: Span { low: 2.0, high: 5.0 }, weight: Span::exactly(1.0) }
    }
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct ReachSpec {
    /// `[x, y, z]` in the world.
    pub target: Numbers<3>,
    /// The target is in metres from the character's origin, and moves and turns with it.
    #[serde(default)]
    pub carried: bool,
    /// Default: 1.
    pub weight: Option<Span>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct EmitSpec {
    /// Characters a second.
    pub rate: f32,
    /// Seconds from the start of the scene to the first.
    #[serde(default)]
    pub at: f32,
    /// It spawns in surges of this many seconds. Default: without end.
    pub lasting: Option<f32>,
    /// Seconds from the start of one surge to the next. Default: there is only one.
    pub every: Option<f32>,
    /// Seconds that each character lives. Default: until it reaches the end of its travel or path, or leaves.
    pub lifetime: Option<Span>,
}

impl EmitSpec {
    /// For how many seconds it has been spawning by a time of the scene.
    pub fn active_seconds(&self, seconds: f64) -> f64 {
        let elapsed = (seconds - f64::from(self.at)).max(0.0);
        let lasting = self.lasting.map_or(f64::INFINITY, f64::from);
        match self.every.map(f64::from) {
            Some(every) => (elapsed / every).floor() * lasting.min(every) + (elapsed % every).min(lasting),
            None => elapsed.min(lasting),
        }
    }
}
