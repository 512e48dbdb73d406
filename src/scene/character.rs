//! `[characters.NAME]`: what a kind of character is made of and how it moves.

use indexmap::IndexMap;
use serde::Deserialize;

#[cfg(feature = "cli")]
use super::forms::Named;
use super::forms::{Color, Form, List, Never, Numbers, Short, Span, Switch, Toggle, named, optional};
use super::{Caps, SenseSpec, SignalSpec, StateMoveSpec};
pub use crate::model::Forward;

/// In place of a file in `clips`: the clips of the built-in cast.
pub const BUILT_IN_CLIPS: &str = "built-in";

#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct CharacterSpec {
    /// An earlier character, whose keys this one has unless it gives its own.
    pub like: Option<String>,
    /// The file that gives the skeleton, the clips and, without `slots`, the meshes.
    pub model: String,
    /// A scale factor, applied about the file's origin.
    pub scale: Option<f32>,
    /// The height of all of `model`'s meshes at rest, in place of `scale`.
    pub height: Option<f32>,
    /// How far the file's origin stands above the ground. By default, a model that reaches well below it is lifted.
    pub lift: Option<f32>,
    /// The way that the model faces in its file. Default: as its format or its humanoid bones show, or else "+z".
    pub forward: Option<Forward>,
    /// Corrections to the humanoid bones that are found: bone = node or "none". `false` finds none.
    pub humanoid: HumanoidSpec,
    /// How the joints of a vertex are blended. Default: as the files ask.
    pub skinning: Option<Skinning>,
    /// `false` leaves out the vertex colours of its meshes.
    pub vertex_colors: Option<bool>,
    /// Blend shapes from whole meshes in the model's vertex order: name = file.
    #[serde(deserialize_with = "named")]
    #[cfg_attr(feature = "cli", schemars(with = "Named<String>"))]
    pub shapes: IndexMap<String, String>,
    /// More clips: files, globs, or "built-in" for those of the built-in cast.
    pub clips: List<Short<ClipFile>>,
    /// Authored levels of detail, in place of the automatic ones.
    pub lods: Vec<AuthoredLod>,
    /// Upper limits on its joints, triangles, influences, morphs and textures, to learn what a lighter model would cost.
    pub caps: Caps,
    /// The wardrobe: slot = options. Each character wears one option from each slot, picked at random.
    #[serde(deserialize_with = "named")]
    #[cfg_attr(feature = "cli", schemars(with = "Named<List<Short<PartSpec>>>"))]
    pub slots: IndexMap<String, List<Short<PartSpec>>>,
    /// Named outfits: slot = option. A slot left out takes its first option.
    #[serde(deserialize_with = "named")]
    #[cfg_attr(feature = "cli", schemars(with = "Named<IndexMap<String, String>>"))]
    pub outfits: IndexMap<String, IndexMap<String, String>>,
    /// Name = colours that replace the base colour of the material, slot or node of that name. Each character
    /// gets one at random.
    #[serde(deserialize_with = "named")]
    #[cfg_attr(feature = "cli", schemars(with = "Named<List<Color>>"))]
    pub tints: IndexMap<String, List<Color>>,
    /// Clips blended by the character's actual speed: clip = its ground speed, or a list of clips whose
    /// speeds are measured.
    #[serde(deserialize_with = "named")]
    #[cfg_attr(feature = "cli", schemars(with = "Named<GaitSpec>"))]
    pub gaits: IndexMap<String, GaitSpec>,
    /// Clips played over the body's pose, in order.
    #[serde(deserialize_with = "named")]
    #[cfg_attr(feature = "cli", schemars(with = "Named<LayerSpec>"))]
    pub layers: IndexMap<String, LayerSpec>,
    /// The state machine. A crowd enters it with `state`.
    #[serde(deserialize_with = "named")]
    #[cfg_attr(feature = "cli", schemars(with = "Named<StateSpec>"))]
    pub states: IndexMap<String, StateSpec>,
    /// Numbers that a program sets and transitions test, with their starting values.
    #[serde(deserialize_with = "named")]
    #[cfg_attr(feature = "cli", schemars(with = "Named<f32>"))]
    pub parameters: IndexMap<String, f32>,
    /// Clip = { event = times in seconds }.
    #[serde(deserialize_with = "named")]
    #[cfg_attr(feature = "cli", schemars(with = "Named<IndexMap<String, List<f32>>>"))]
    pub events: IndexMap<String, IndexMap<String, List<f32>>>,
    /// Whom it can notice, by the names that its transitions and signals use.
    #[serde(deserialize_with = "named")]
    #[cfg_attr(feature = "cli", schemars(with = "Named<SenseSpec>"))]
    pub senses: IndexMap<String, SenseSpec>,
    /// Event = what it does to the parameters of others.
    #[serde(deserialize_with = "named")]
    #[cfg_attr(feature = "cli", schemars(with = "Named<SignalSpec>"))]
    pub signals: IndexMap<String, SignalSpec>,
    /// Clip = whether its root motion moves the character or is discarded.
    #[serde(deserialize_with = "named")]
    #[cfg_attr(feature = "cli", schemars(with = "Named<RootMotionSpec>"))]
    pub root_motion: IndexMap<String, RootMotionSpec>,
    /// The joints that turn towards what the character looks at.
    #[serde(deserialize_with = "optional")]
    #[cfg_attr(feature = "cli", schemars(with = "Option<Switch<LookSpec>>"))]
    pub look_at: Option<LookSpec>,
    /// Two-bone limbs that can reach for a target, by name.
    #[serde(deserialize_with = "named")]
    #[cfg_attr(feature = "cli", schemars(with = "Named<LimbSpec>"))]
    pub ik: IndexMap<String, LimbSpec>,
}

impl CharacterSpec {
    /// Every path, glob and `FILE#NODE` in it, as written.
    pub fn sources(&self) -> impl Iterator<Item = &String> {
        let parts = || self.slots.values().flat_map(|options| options.iter());
        let shapes = self.shapes.values().chain(parts().flat_map(|part| part.shapes.values()));
        let lods = self.lods.iter().chain(parts().flat_map(|part| &part.lods));
        [&self.model]
            .into_iter()
            .chain(shapes)
            .chain(parts().map(|part| &part.part))
            .chain(lods.map(|lod| &lod.part))
            .chain(self.clips.iter().map(|clips| &clips.file))
    }
}

/// A humanoid bone, by its name in VRM 1.0 = a node, or "none".
pub type HumanoidSpec = Toggle<IndexMap<String, String>>;

/// How the joints of a vertex are blended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Skinning {
    /// As matrices. A twisted limb gets thinner.
    Linear,
    /// As dual quaternions. A twisted limb keeps its volume.
    DualQuaternion,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct ClipFile {
    /// A file, a glob, or "built-in".
    pub file: String,
    /// The clip's name. Default: the file's.
    pub name: Option<String>,
    /// Only this take of the file.
    pub take: Option<String>,
    /// The file's rig has other proportions, bone axes or another rest pose. Default: true between humanoids whose
    /// bones have other names, and for BVH and VRMA.
    pub retarget: Option<bool>,
    /// The file's bone = the model's bone, where their names differ.
    pub bones: IndexMap<String, String>,
    /// Corrections to the file's humanoid bones: bone = node or "none". `false` matches bones by name alone.
    pub humanoid: HumanoidSpec,
    /// The second to start at, or `[start, end]`.
    pub trim: Option<Form<f32, Numbers<2>, Never>>,
    /// Swap left and right.
    pub mirror: bool,
    /// Make the clip end in the pose that it starts in.
    #[serde(rename = "loop")]
    pub closes_loop: bool,
}

impl ClipFile {
    pub fn is_built_in(&self) -> bool {
        self.file == BUILT_IN_CLIPS
    }

    /// The start and the end of `trim`.
    pub fn kept_seconds(&self) -> Option<(f32, Option<f32>)> {
        self.trim.clone().map(|trim| match trim {
            Form::Scalar(start) => (start, None),
            Form::Array(Numbers([start, end])) => (start, Some(end)),
        })
    }
}

impl From<String> for ClipFile {
    fn from(file: String) -> Self {
        Self { file, ..Self::default() }
    }
}

#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct PartSpec {
    /// "FILE", "FILE#NODE" (`*` matches several nodes) or "none".
    pub part: String,
    /// What outfits call it. Default: the node's name, or the file's.
    pub name: Option<String>,
    /// How often this option is picked, relative to the slot's other options.
    pub weight: f32,
    /// Slots that are empty while this part is worn.
    pub hides: List<String>,
    /// The joint that holds it, for a rigid prop.
    pub socket: Option<String>,
    /// The prop's translation, in the space of the socket's joint.
    pub offset: Option<Numbers<3>>,
    /// Degrees about X, then Y, then Z.
    pub rotation: Option<Numbers<3>>,
    pub scale: Option<f32>,
    /// Blend shapes of the part's file from whole meshes: name = file.
    pub shapes: IndexMap<String, String>,
    pub lods: Vec<AuthoredLod>,
}

impl Default for PartSpec {
    fn default() -> Self {
        Self {
            part: String::new(),
            name: None,
            weight: 1.0,
            hides: List::default(),
            socket: None,
            offset: None,
            rotation: None,
            scale: None,
            shapes: IndexMap::new(),
            lods: Vec::new(),
        }
    }
}

impl From<String> for PartSpec {
    fn from(part: String) -> Self {
        Self { part, ..Self::default() }
    }
}

#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct AuthoredLod {
    /// "FILE" or "FILE#NODE".
    pub part: String,
    /// The largest distance from the full mesh, in metres.
    pub error: f32,
}

/// Clips whose ground speeds are measured, or clip = ground speed.
pub type GaitSpec = Form<Never, Vec<String>, IndexMap<String, f32>>;

/// One name; a list, from which each character gets one at random; or name = weight.
pub type Names = Form<String, Vec<String>, IndexMap<String, f32>>;

impl Names {
    /// Every name, with weight 1 where none is written.
    pub fn weighted(&self) -> Vec<(&str, f32)> {
        match self {
            Self::Scalar(name) => vec![(name, 1.0)],
            Self::Array(names) => names.iter().map(|name| (name.as_str(), 1.0)).collect(),
            Self::Table(weights) => weights.iter().map(|(name, &weight)| (name.as_str(), weight)).collect(),
        }
    }

    pub fn is_table(&self) -> bool {
        matches!(self, Self::Table(_))
    }
}

impl GaitSpec {
    pub fn speeds(&self) -> Vec<(&str, Option<f32>)> {
        match self {
            Self::Scalar(never) => match *never {},
            Self::Array(names) => names.iter().map(|name| (name.as_str(), None)).collect(),
            Self::Table(speeds) => speeds.iter().map(|(name, &speed)| (name.as_str(), Some(speed))).collect(),
        }
    }
}

#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct LayerSpec {
    pub clip: String,
    /// The joints that the layer moves, each with its descendants; or joint = weight. Default: the joints
    /// that the clip animates.
    pub joints: Option<Names>,
    /// The morphs that the layer sets. Default: the morphs that the clip animates.
    pub morphs: Option<List<String>>,
    /// Add the clip's change from its first frame, in place of overriding.
    pub additive: bool,
    /// The layer's weight, unless a state or a crowd gives one.
    pub weight: f32,
    pub speed: f32,
}

impl Default for LayerSpec {
    fn default() -> Self {
        Self { clip: String::new(), joints: None, morphs: None, additive: false, weight: 1.0, speed: 1.0 }
    }
}

/// What happens at the end of a clip.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Repeat {
    /// It starts again.
    #[default]
    Loop,
    /// It holds its last pose.
    Once,
    /// It plays backward to its start, and so on.
    PingPong,
}

#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct StateSpec {
    /// A clip or gait; a list, from which one is picked at random on entry; or clip = blend weight.
    pub play: Option<Names>,
    pub repeat: Repeat,
    /// Playback speed. Negative plays backward.
    pub speed: f32,
    /// A factor on the crowd's `move` speed: 0 stands still.
    pub pace: f32,
    /// Layer = weight while in this state.
    pub layers: IndexMap<String, f32>,
    /// How it moves from now on: a move of its own, `true` for its crowd's, or `false` to be fixed where it is.
    /// Default: as before.
    #[serde(rename = "move")]
    pub movement: Option<Form<bool, Never, StateMoveSpec>>,
    /// Its personal space in this state, or `false` for none. Default: its crowd's.
    pub radius: Option<Switch<f32>>,
    /// Turn the body to the target.
    pub face: bool,
    /// Look at the target.
    pub look: bool,
    /// Limbs that reach for the target.
    pub reach: List<String>,
    /// Parameter = the value that it takes on entering.
    pub set: IndexMap<String, f32>,
    /// Entering this state despawns the character.
    pub despawn: bool,
    /// Tried in order. One fires when all of its conditions hold.
    pub transitions: Vec<TransitionSpec>,
}

impl Default for StateSpec {
    fn default() -> Self {
        Self {
            play: None,
            repeat: Repeat::Loop,
            speed: 1.0,
            pace: 1.0,
            layers: IndexMap::new(),
            movement: None,
            radius: None,
            face: false,
            look: false,
            reach: List::default(),
            set: IndexMap::new(),
            despawn: false,
            transitions: Vec::new(),
        }
    }
}

#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct TransitionSpec {
    /// A state; a list, from which one is picked at random; or state = odds.
    pub to: Names,
    /// Seconds of cross-fade. Default: 0.25.
    pub fade: Option<f32>,
    pub on: Option<Trigger>,
    /// Seconds in the state.
    pub after: Option<Span>,
    /// Metres a second.
    pub faster_than: Option<f32>,
    pub slower_than: Option<f32>,
    /// Parameter = the value that it must exceed.
    #[serde(default)]
    pub above: IndexMap<String, f32>,
    #[serde(default)]
    pub below: IndexMap<String, f32>,
    /// Sense = the metres within which it must notice someone. The nearest becomes its target.
    #[serde(default)]
    pub near: IndexMap<String, f32>,
    /// Sense = the metres within which it must notice nobody. If it does, the nearest becomes its target.
    #[serde(default)]
    pub not_near: IndexMap<String, f32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Trigger {
    /// The clip has ended, or has just looped.
    End,
    /// The character has just reached its goal.
    Arrival,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum RootMotionSpec {
    /// The clip's root motion moves the character.
    Extract,
    /// The clip plays in place.
    Remove,
}

#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct LookSpec {
    /// Joint = its share of the rotation that remains. Parents rotate first.
    pub joints: Names,
    /// The largest rotation of one joint, in degrees. Default: 60.
    pub limit: Option<f32>,
}

#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct LimbSpec {
    /// Upper, lower and end, such as shoulder, elbow and hand.
    pub joints: Vec<String>,
    /// The direction in which the middle joint bends when the limb is straight. Default: as it bends at rest,
    /// or forward.
    pub bend: Option<Numbers<3>>,
}
