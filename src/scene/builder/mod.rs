//! Characters built in code, without a scene file.
//!
//! Each builder fills the table that its part of a scene file would parse to. The tables then go through the
//! same checks as a file, so a builder's methods validate nothing and cannot fail.

mod animation;
mod caps;
mod fields;
mod reaction;
#[cfg(test)]
mod tests;
mod wardrobe;

use std::collections::HashMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;
use toml::{Table, Value};

pub use animation::{
    ClipsBuilder, LayerBuilder, LimbBuilder, LookAtBuilder, StateBuilder, TransitionBuilder,
};
pub use caps::CapsBuilder;
use fields::{Fields, list, named_numbers, names, path_text};
pub use reaction::{SenseBuilder, SignalBuilder};
pub use wardrobe::{LodBuilder, PartBuilder};

use super::{Description, Forward, Key, Override, Scene, SceneError, Skinning, check, source};

/// A kind of character: what it is made of and how it moves. It is `[characters.NAME]` of a scene file.
///
/// Units are metres, seconds and degrees. Y is up, and characters face +Z. Paths must be Unicode, and are
/// relative to the current directory. Giving a name again, such as that of a slot or a state, replaces the
/// earlier item and keeps its position.
///
/// Nothing is read or checked until an engine is made of the character. An error then names the scene key
/// that the value stands for, as in `characters.hero.height`.
///
/// ```
/// use throng::{CharacterBuilder, ClipsBuilder, PartBuilder, StateBuilder, TransitionBuilder};
///
/// let flee = TransitionBuilder::new("flee").above("fear", 0.5).fade(0.2);
/// let hero = CharacterBuilder::new("hero", "hero.glb")
///     .height(1.8)
///     .clips(ClipsBuilder::new("clips/*.glb"))
///     .slot("body", [PartBuilder::new("hero.glb").node("Body")])
///     .slot("hand", [PartBuilder::none(), PartBuilder::new("torch.glb").socket("RightHand")])
///     .parameter("fear", 0.0)
///     .state("idle", StateBuilder::new().play("Idle").transition(flee))
///     .state("flee", StateBuilder::new().play("Run"));
/// ```
#[derive(Clone)]
pub struct CharacterBuilder {
    name: String,
    fields: Fields,
    files: IndexMap<String, Arc<[u8]>>,
}

impl CharacterBuilder {
    /// A character whose skeleton and clips come from the file `model`. So do its meshes, unless it has a
    /// [`slot`](Self::slot).
    #[must_use]
    pub fn new(name: impl Into<String>, model: impl AsRef<Path>) -> Self {
        let fields = Fields::with("model", path_text(model));
        Self { name: name.into(), fields, files: IndexMap::new() }
    }

    /// A character with all that the earlier character `other` has, except what it is given itself.
    #[must_use]
    pub fn like(name: impl Into<String>, other: impl Into<String>) -> Self {
        Self { name: name.into(), fields: Fields::with("like", other.into()), files: IndexMap::new() }
    }

    /// Supplies the contents of the model file `path` from memory, so that it is not read from disk.
    ///
    /// Write `path` as it is written where the file is used; its extension gives the format. All characters
    /// of one engine share these files, and two different contents for one path are an error.
    #[must_use]
    pub fn file(mut self, path: impl AsRef<Path>, bytes: impl Into<Arc<[u8]>>) -> Self {
        self.files.insert(path_text(path), bytes.into());
        self
    }

    /// Scales the model about its file's origin by `factor`, which is above 0. Default: 1.
    #[must_use]
    pub fn scale(mut self, factor: f32) -> Self {
        self.fields.set("scale", factor);
        self
    }

    /// Scales the model so that its meshes are this tall in the rest pose. Give this or
    /// [`scale`](Self::scale), not both.
    #[must_use]
    pub fn height(mut self, metres: f32) -> Self {
        self.fields.set("height", metres);
        self
    }

    /// The height of the file's origin above the ground. By default, a model that reaches well below its
    /// origin is lifted onto the ground.
    #[must_use]
    pub fn lift(mut self, metres: f32) -> Self {
        self.fields.set("lift", metres);
        self
    }

    /// The way that the model faces in its file. It is turned to face +Z. Default: as its format or its humanoid
    /// bones show, or else +Z.
    #[must_use]
    pub fn forward(mut self, forward: Forward) -> Self {
        self.fields.set("forward", forward.to_string());
        self
    }

    /// Corrects one of the humanoid bones that are found. `bone` is its name in VRM 1.0, such as `leftUpperArm`, and
    /// `node` may be `none`.
    #[must_use]
    pub fn humanoid_bone(mut self, bone: impl Into<String>, node: impl Into<String>) -> Self {
        self.fields.insert("humanoid", bone, node.into());
        self
    }

    /// Finds no humanoid bones, so that clips are matched by name alone.
    #[must_use]
    pub fn no_humanoid(mut self) -> Self {
        self.fields.set("humanoid", false);
        self
    }

    /// How the joints of a vertex are blended. Default: as the files ask.
    #[must_use]
    pub fn skinning(mut self, skinning: Skinning) -> Self {
        let name = match skinning {
            Skinning::Linear => "linear",
            Skinning::DualQuaternion => "dual-quaternion",
        };
        self.fields.set("skinning", name);
        self
    }

    /// Whether the vertex colours of its meshes are used. Default: true.
    #[must_use]
    pub fn vertex_colors(mut self, are_used: bool) -> Self {
        self.fields.set("vertex_colors", are_used);
        self
    }

    /// Adds a morph target (blend shape) from `file`, a whole mesh in the model's vertex order.
    #[must_use]
    pub fn shape(mut self, name: impl Into<String>, file: impl AsRef<Path>) -> Self {
        self.fields.insert("shapes", name, path_text(file));
        self
    }

    /// Adds clips from other files.
    #[must_use]
    pub fn clips(mut self, clips: ClipsBuilder) -> Self {
        self.fields.push("clips", clips.0);
        self
    }

    /// Adds an authored level of detail, in place of the automatic ones. With slots, use
    /// [`PartBuilder::lod`] instead.
    #[must_use]
    pub fn lod(mut self, lod: LodBuilder) -> Self {
        self.fields.push("lods", lod.fields);
        self
    }

    /// Cuts the character down at load, to learn what a lighter model would cost.
    #[must_use]
    pub fn caps(mut self, caps: CapsBuilder) -> Self {
        self.fields.set("caps", caps.0);
        self
    }

    /// Adds a wardrobe slot. Each character wears one of `options`, picked at random by weight.
    #[must_use]
    pub fn slot(mut self, name: impl Into<String>, options: impl IntoIterator<Item = PartBuilder>) -> Self {
        self.fields.insert("slots", name, list(options.into_iter().map(|option| option.fields)));
        self
    }

    /// Adds a named outfit of `(slot, option)` pairs. A slot that is left out takes its first option.
    #[must_use]
    pub fn outfit(
        mut self,
        name: impl Into<String>,
        options: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>,
    ) -> Self {
        let options = options.into_iter().map(|(slot, option)| (slot.into(), Value::String(option.into())));
        self.fields.insert("outfits", name, options.collect::<Table>());
        self
    }

    /// Replaces the base colour of the mesh node, material or slot named `target`. Each character gets one of
    /// `colors`, which are sRGB `[red, green, blue]`, at random.
    #[must_use]
    pub fn tint(mut self, target: impl Into<String>, colors: impl IntoIterator<Item = [u8; 3]>) -> Self {
        let colors = colors.into_iter().map(|[red, green, blue]| format!("#{red:02x}{green:02x}{blue:02x}"));
        self.fields.insert("tints", target, list(colors));
        self
    }

    /// Adds a gait: a one-dimensional blend space of `clips`, driven by the character's speed. Each clip's
    /// ground speed is measured from its feet.
    #[must_use]
    pub fn gait(
        mut self,
        name: impl Into<String>,
        clips: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        self.fields.insert("gaits", name, names(clips));
        self
    }

    /// Adds a [`gait`](Self::gait) of `(clip, ground speed)` pairs, in metres a second.
    #[must_use]
    pub fn gait_with_speeds(
        mut self,
        name: impl Into<String>,
        clips: impl IntoIterator<Item = (impl Into<String>, f32)>,
    ) -> Self {
        self.fields.insert("gaits", name, named_numbers(clips));
        self
    }

    /// Adds a layer. Layers play over the base pose in the order in which they were added.
    #[must_use]
    pub fn layer(mut self, name: impl Into<String>, layer: LayerBuilder) -> Self {
        self.fields.insert("layers", name, layer.0);
        self
    }

    /// Adds a state to the character's state machine.
    #[must_use]
    pub fn state(mut self, name: impl Into<String>, state: StateBuilder) -> Self {
        self.fields.insert("states", name, state.0);
        self
    }

    /// Adds a number that the program sets and transitions test.
    #[must_use]
    pub fn parameter(mut self, name: impl Into<String>, initial_value: f32) -> Self {
        self.fields.insert("parameters", name, initial_value);
        self
    }

    /// Raises the event `name` whenever `clip` passes one of the times in `seconds`.
    #[must_use]
    pub fn event(
        mut self,
        clip: impl Into<String>,
        name: impl Into<String>,
        seconds: impl IntoIterator<Item = f32>,
    ) -> Self {
        self.fields.insert_nested("events", clip, name, list(seconds));
        self
    }

    /// Names those whom it can notice, for its transitions and signals.
    #[must_use]
    pub fn sense(mut self, name: impl Into<String>, sense: SenseBuilder) -> Self {
        self.fields.insert("senses", name, sense.0);
        self
    }

    /// Sends `signal` whenever a clip raises [`event`](Self::event).
    #[must_use]
    pub fn signal(mut self, event: impl Into<String>, signal: SignalBuilder) -> Self {
        self.fields.insert("signals", event, signal.0);
        self
    }

    /// Takes the root motion out of `clip`, and moves and turns the character by it.
    #[must_use]
    pub fn extract_root_motion(mut self, clip: impl Into<String>) -> Self {
        self.fields.insert("root_motion", clip, "extract");
        self
    }

    /// Discards the root motion of `clip`, so that it plays in place.
    #[must_use]
    pub fn remove_root_motion(mut self, clip: impl Into<String>) -> Self {
        self.fields.insert("root_motion", clip, "remove");
        self
    }

    /// Sets the joints that rotate towards the character's look-at target.
    #[must_use]
    pub fn look_at(mut self, look_at: LookAtBuilder) -> Self {
        self.fields.set("look_at", look_at.0);
        self
    }

    /// Adds a limb that two-bone IK can move to a target.
    #[must_use]
    pub fn ik(mut self, name: impl Into<String>, limb: LimbBuilder) -> Self {
        self.fields.insert("ik", name, limb.0);
        self
    }
}

/// Shows the paths of the files in memory without their contents, which may be megabytes.
impl fmt::Debug for CharacterBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CharacterBuilder")
            .field("name", &self.name)
            .field("fields", &self.fields)
            .field("files", &self.files.keys())
            .finish()
    }
}

impl Scene {
    /// A scene of `characters` and no crowds, checked as a scene file is. Its `path` is empty.
    pub fn from_characters(
        characters: &[CharacterBuilder],
        overrides: &[Override],
    ) -> Result<Self, SceneError> {
        let mut scene = Self {
            path: PathBuf::new(),
            description: Description::default(),
            overrides: overrides.to_vec(),
            files: HashMap::new(),
            text: String::new(),
            is_bare_model: false,
            is_built_in_code: true,
        };
        let mut tables = Table::new();
        for character in characters {
            let key = Key::new("characters").join(&character.name);
            if tables.insert(character.name.clone(), character.fields.clone().into()).is_some() {
                return Err(scene.error_at(None, format!("{key}: an earlier character has the same name")));
            }
            for (path, bytes) in &character.files {
                let earlier = scene.files.insert(scene.resolve(path), Arc::clone(bytes));
                if earlier.is_some_and(|earlier| !Arc::ptr_eq(&earlier, bytes) && earlier != *bytes) {
                    let cause = format!("{key}: the file {path} was already supplied with other contents");
                    return Err(scene.error_at(None, cause));
                }
            }
        }
        scene.description = source::describe_tree(&scene, Fields::with("characters", tables).into())?;
        check::check(&scene)?;
        Ok(scene)
    }
}
