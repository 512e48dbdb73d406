//! Builders for clips, layers, the state machine and constraints.

use std::ops::RangeInclusive;
use std::path::Path;

use glam::Vec3;

use super::fields::{Fields, list, named_numbers, names, path_text};
use crate::scene::{BUILT_IN_CLIPS, Repeat, Then};

/// Clips from files other than the character's model. Bones are matched as humanoids, or else by name.
#[derive(Clone, Debug)]
pub struct ClipsBuilder(pub(super) Fields);

impl ClipsBuilder {
    /// The clips of `file`, which may be a glob such as `clips/*.fbx`. A glob matches only files on disk.
    #[must_use]
    pub fn new(file: impl AsRef<Path>) -> Self {
        Self(Fields::with("file", path_text(file)))
    }

    /// The clips of the built-in cast, such as `Idle`, `Walk` and `Run`, for a humanoid that has none of those names.
    #[must_use]
    pub fn built_in() -> Self {
        Self::new(BUILT_IN_CLIPS)
    }

    /// The clip's name. Default: the file's name without its extension.
    #[must_use]
    pub fn name(mut self, name: impl Into<String>) -> Self {
        self.0.set("name", name.into());
        self
    }

    /// Loads only this take (animation) of the file. Default: all takes.
    #[must_use]
    pub fn take(mut self, take: impl Into<String>) -> Self {
        self.0.set("take", take.into());
        self
    }

    /// Whether to retarget the clips, for a file whose rig has other proportions, bone axes or another rest
    /// pose. Default: true between humanoids whose bones have other names, and for BVH and VRMA.
    #[must_use]
    pub fn retarget(mut self, retarget: bool) -> Self {
        self.0.set("retarget", retarget);
        self
    }

    /// Matches a bone of the file to a bone of the model that has another name.
    #[must_use]
    pub fn bone(mut self, in_file: impl Into<String>, in_model: impl Into<String>) -> Self {
        self.0.insert("bones", in_file, in_model.into());
        self
    }

    /// Corrects one of the file's humanoid bones, as [`humanoid_bone`](super::CharacterBuilder::humanoid_bone) does
    /// for the model.
    #[must_use]
    pub fn humanoid_bone(mut self, bone: impl Into<String>, node: impl Into<String>) -> Self {
        self.0.insert("humanoid", bone, node.into());
        self
    }

    /// Matches the file's bones by name alone.
    #[must_use]
    pub fn no_humanoid(mut self) -> Self {
        self.0.set("humanoid", false);
        self
    }

    /// Keeps the seconds from `start` to `end`, or to the clip's own end.
    #[must_use]
    pub fn trim(mut self, start: f32, end: Option<f32>) -> Self {
        self.0.set("trim", end.map_or(start.into(), |end| list([start, end])));
        self
    }

    /// Whether to swap left and right. Default: false.
    #[must_use]
    pub fn mirror(mut self, mirror: bool) -> Self {
        self.0.set("mirror", mirror);
        self
    }

    /// Whether to make the clip end in the pose that it starts in. Default: false.
    #[must_use]
    pub fn close_loop(mut self, close_loop: bool) -> Self {
        self.0.set("loop", close_loop);
        self
    }
}

/// A looping clip that plays over the base pose, such as a wave or a blink.
#[derive(Clone, Debug)]
pub struct LayerBuilder(pub(super) Fields);

impl LayerBuilder {
    /// A layer that overrides the joints and morphs that `clip` animates.
    #[must_use]
    pub fn new(clip: impl Into<String>) -> Self {
        Self(Fields::with("clip", clip.into()))
    }

    /// Adds `joint` and its descendants to the layer's mask, at a `weight` from 0 to 1. Where masked joints
    /// are nested, the deepest one decides. Default: the joints that the clip animates.
    #[must_use]
    pub fn joint(mut self, joint: impl Into<String>, weight: f32) -> Self {
        self.0.insert("joints", joint, weight);
        self
    }

    /// The morphs that the layer sets. Default: those that the clip animates.
    #[must_use]
    pub fn morphs(mut self, morphs: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.0.set("morphs", names(morphs));
        self
    }

    /// Whether to add the clip's difference from its first frame to the base pose, in place of overriding it.
    /// Default: false.
    #[must_use]
    pub fn additive(mut self, additive: bool) -> Self {
        self.0.set("additive", additive);
        self
    }

    /// The layer's weight, from 0 to 1, where no state gives one. Default: 1.
    #[must_use]
    pub fn weight(mut self, weight: f32) -> Self {
        self.0.set("weight", weight);
        self
    }

    /// Playback speed, from -100 to 100. Negative plays backward. Default: 1.
    #[must_use]
    pub fn speed(mut self, speed: f32) -> Self {
        self.0.set("speed", speed);
        self
    }
}

/// A state of a character's state machine. Of [`play`](Self::play), [`play_any_of`](Self::play_any_of) and
/// [`play_blend`](Self::play_blend), the last call counts.
#[derive(Clone, Debug, Default)]
pub struct StateBuilder(pub(super) Fields);

impl StateBuilder {
    /// A state that loops the first clip that moves, and has no transitions.
    #[must_use]
    pub fn new() -> Self {
        Self::default()
    }

    /// Plays a clip or a gait.
    #[must_use]
    pub fn play(mut self, clip: impl Into<String>) -> Self {
        self.0.set("play", clip.into());
        self
    }

    /// Plays one of `clips`, picked at random each time that the state is entered.
    #[must_use]
    pub fn play_any_of(mut self, clips: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.0.set("play", names(clips));
        self
    }

    /// Plays a blend of `(clip, weight)` pairs. Weights are relative, and 0 or more.
    #[must_use]
    pub fn play_blend(mut self, clips: impl IntoIterator<Item = (impl Into<String>, f32)>) -> Self {
        self.0.set("play", named_numbers(clips));
        self
    }

    /// What happens at the end of the clip. Default: [`Repeat::Loop`].
    #[must_use]
    pub fn repeat(mut self, repeat: Repeat) -> Self {
        self.0.set("repeat", repeat_text(repeat));
        self
    }

    /// Playback speed, from -100 to 100. Negative plays backward. Default: 1.
    #[must_use]
    pub fn speed(mut self, speed: f32) -> Self {
        self.0.set("speed", speed);
        self
    }

    /// A factor on the character's movement speed while in this state. 0 stands still. Default: 1.
    #[must_use]
    pub fn pace(mut self, factor: f32) -> Self {
        self.0.set("pace", factor);
        self
    }

    /// Gives a layer a `weight` from 0 to 1 while in this state.
    #[must_use]
    pub fn layer(mut self, name: impl Into<String>, weight: f32) -> Self {
        self.0.insert("layers", name, weight);
        self
    }

    /// From this state on, it goes to the nearest of some places or sets of spots.
    #[must_use]
    pub fn go_to(mut self, destinations: impl IntoIterator<Item = impl Into<String>>, then: Then) -> Self {
        let mut movement = Fields::with("kind", "goto");
        movement.set("to", names(destinations));
        movement.set("then", if then == Then::Leave { "leave" } else { "stay" });
        self.0.set("move", movement);
        self
    }

    /// From this state on, it chases its target to within `metres`.
    #[must_use]
    pub fn chase(self, metres: f32) -> Self {
        self.keep_distance("chase", metres)
    }

    /// From this state on, it flees until its target is `metres` away.
    #[must_use]
    pub fn flee(self, metres: f32) -> Self {
        self.keep_distance("flee", metres)
    }

    fn keep_distance(mut self, kind: &str, metres: f32) -> Self {
        let mut movement = Fields::with("kind", kind);
        movement.set("distance", metres);
        self.0.set("move", movement);
        self
    }

    /// From this state on, it moves as it did at first, or else is fixed where it is.
    #[must_use]
    pub fn moves(mut self, moves: bool) -> Self {
        self.0.set("move", moves);
        self
    }

    /// Its personal space while in this state, or none.
    #[must_use]
    pub fn radius(mut self, metres: Option<f32>) -> Self {
        self.0.set("radius", metres.map_or(false.into(), toml::Value::from));
        self
    }

    /// Whether it turns its body to its target. Default: false.
    #[must_use]
    pub fn face(mut self, faces: bool) -> Self {
        self.0.set("face", faces);
        self
    }

    /// Whether it looks at its target. Default: false.
    #[must_use]
    pub fn look(mut self, looks: bool) -> Self {
        self.0.set("look", looks);
        self
    }

    /// Adds a limb that reaches for its target.
    #[must_use]
    pub fn reach(mut self, limb: impl Into<String>) -> Self {
        self.0.push("reach", limb.into());
        self
    }

    /// Gives a parameter a value on entering.
    #[must_use]
    pub fn set(mut self, parameter: impl Into<String>, value: f32) -> Self {
        self.0.insert("set", parameter, value);
        self
    }

    /// Whether entering this state despawns the character. Default: false.
    #[must_use]
    pub fn despawn(mut self, despawns: bool) -> Self {
        self.0.set("despawn", despawns);
        self
    }

    /// Adds a transition. Each step tries the transitions in the order in which they were added.
    #[must_use]
    pub fn transition(mut self, transition: TransitionBuilder) -> Self {
        self.0.push("transitions", transition.0);
        self
    }
}

fn repeat_text(repeat: Repeat) -> &'static str {
    match repeat {
        Repeat::Loop => "loop",
        Repeat::Once => "once",
        Repeat::PingPong => "ping-pong",
    }
}

/// A transition out of a state. It needs at least one condition, and fires when all of its conditions hold.
#[derive(Clone, Debug)]
pub struct TransitionBuilder(Fields);

impl TransitionBuilder {
    /// A transition to `state`.
    #[must_use]
    pub fn new(state: impl Into<String>) -> Self {
        Self(Fields::with("to", state.into()))
    }

    /// A transition to one of `states`, picked at random.
    #[must_use]
    pub fn any_of(states: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self(Fields::with("to", names(states)))
    }

    /// A transition to a state picked at random from `(state, weight)` pairs. Weights are relative, and 0 or
    /// more.
    #[must_use]
    pub fn weighted(states: impl IntoIterator<Item = (impl Into<String>, f32)>) -> Self {
        Self(Fields::with("to", named_numbers(states)))
    }

    /// The length of the cross-fade. Default: 0.25 seconds.
    #[must_use]
    pub fn fade(mut self, seconds: f32) -> Self {
        self.0.set("fade", seconds);
        self
    }

    /// Condition: `sense` notices someone within `metres`. The nearest becomes the character's target.
    #[must_use]
    pub fn near(mut self, sense: impl Into<String>, metres: f32) -> Self {
        self.0.insert("near", sense, metres);
        self
    }

    /// Condition: `sense` notices nobody within `metres`. If it does, the nearest becomes the character's target.
    #[must_use]
    pub fn not_near(mut self, sense: impl Into<String>, metres: f32) -> Self {
        self.0.insert("not_near", sense, metres);
        self
    }

    /// Condition: the clip has ended, or has just looped. It replaces [`on_arrival`](Self::on_arrival).
    #[must_use]
    pub fn on_end(mut self) -> Self {
        self.0.set("on", "end");
        self
    }

    /// Condition: the character has just reached its goal. It replaces [`on_end`](Self::on_end).
    #[must_use]
    pub fn on_arrival(mut self) -> Self {
        self.0.set("on", "arrival");
        self
    }

    /// Condition: the character has spent a time in the state, picked at random from `seconds` on each visit.
    /// For a fixed time, write `2.0..=2.0`.
    #[must_use]
    pub fn after(mut self, seconds: RangeInclusive<f32>) -> Self {
        self.0.set("after", list([*seconds.start(), *seconds.end()]));
        self
    }

    /// Condition: the character moves faster than this.
    #[must_use]
    pub fn faster_than(mut self, metres_per_second: f32) -> Self {
        self.0.set("faster_than", metres_per_second);
        self
    }

    /// Condition: the character moves slower than this.
    #[must_use]
    pub fn slower_than(mut self, metres_per_second: f32) -> Self {
        self.0.set("slower_than", metres_per_second);
        self
    }

    /// Condition: `parameter` is above `value`.
    #[must_use]
    pub fn above(mut self, parameter: impl Into<String>, value: f32) -> Self {
        self.0.insert("above", parameter, value);
        self
    }

    /// Condition: `parameter` is below `value`.
    #[must_use]
    pub fn below(mut self, parameter: impl Into<String>, value: f32) -> Self {
        self.0.insert("below", parameter, value);
        self
    }
}

/// The joints that rotate towards a look-at target.
#[derive(Clone, Debug)]
pub struct LookAtBuilder(pub(super) Fields);

impl LookAtBuilder {
    /// `joints` are `(joint, share)` pairs. Parents rotate first, and each joint makes its share, from 0 to
    /// 1, of the rotation that remains.
    #[must_use]
    pub fn new(joints: impl IntoIterator<Item = (impl Into<String>, f32)>) -> Self {
        Self(Fields::with("joints", named_numbers(joints)))
    }

    /// The largest rotation of one joint, from 0 to 170 degrees. Default: 60.
    #[must_use]
    pub fn limit_degrees(mut self, degrees: f32) -> Self {
        self.0.set("limit", degrees);
        self
    }
}

/// A limb for two-bone IK.
#[derive(Clone, Debug)]
pub struct LimbBuilder(pub(super) Fields);

impl LimbBuilder {
    /// Three joints, each a descendant of the one before, such as shoulder, elbow and hand.
    #[must_use]
    pub fn new(upper: impl Into<String>, lower: impl Into<String>, end: impl Into<String>) -> Self {
        Self(Fields::with("joints", list([upper.into(), lower.into(), end.into()])))
    }

    /// The direction, in model space, in which the middle joint bends when the pose holds the limb straight
    /// (the pole vector). Default: as it bends in the rest pose, or else +Z.
    #[must_use]
    pub fn bend(mut self, direction: Vec3) -> Self {
        self.0.set("bend", list(direction.to_array()));
        self
    }
}
