//! Scene files: TOML into a checked description, with errors that point at the line.
//!
//! The doc comments on the description's fields are also the JSON schema's help texts.

mod builder;
mod caps;
mod character;
mod check;
mod crowd;
mod error;
mod explain;
mod forms;
mod inherit;
mod pasted;
mod picture;
mod pipeline;
mod reaction;
mod source;
mod world;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;
use serde::Deserialize;

pub use builder::{
    CapsBuilder, CharacterBuilder, ClipsBuilder, LayerBuilder, LimbBuilder, LodBuilder, LookAtBuilder,
    PartBuilder, SenseBuilder, SignalBuilder, StateBuilder, TransitionBuilder,
};
pub use caps::Caps;
pub use character::*;
pub use crowd::*;
pub use error::{Key, SceneError};
pub use forms::{Color, Form, Span};
#[cfg(feature = "cli")]
use forms::{Named, Switch};
use forms::{listed, named, optional, whole};
pub use picture::*;
pub use pipeline::{CullTechnique, PipelineSpec, PoseTechnique};
pub use reaction::*;
pub use source::Override;
pub use world::*;

/// The virtual folder of the files that are embedded in the binary.
pub const BUILT_IN_FOLDER: &str = "(built-in)";
/// The newest scene format.
pub const VERSION: u32 = 1;

/// A Throng scene. Metres, seconds and degrees; Y is up; characters face +Z.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Description {
    /// The scene format: 1.
    #[serde(deserialize_with = "whole")]
    pub version: u32,
    /// Decides every random choice.
    #[serde(deserialize_with = "whole")]
    pub seed: u64,
    /// The kinds of character, by name.
    pub characters: IndexMap<String, CharacterSpec>,
    pub crowds: Vec<CrowdSpec>,
    /// The level. Without one, the ground is an endless plane.
    #[serde(deserialize_with = "optional")]
    #[cfg_attr(feature = "cli", schemars(with = "Option<Switch<WorldSpec>>"))]
    pub world: Option<WorldSpec>,
    /// Parts of the ground, by name, for crowds to start in and go to.
    #[serde(deserialize_with = "named")]
    #[cfg_attr(feature = "cli", schemars(with = "Named<PlaceSpec>"))]
    pub places: IndexMap<String, PlaceSpec>,
    /// Sets of seats and standing places, by name.
    #[serde(deserialize_with = "named")]
    #[cfg_attr(feature = "cli", schemars(with = "Named<SpotsSpec>"))]
    pub spots: IndexMap<String, SpotsSpec>,
    /// Timed changes of parameters.
    #[serde(deserialize_with = "listed")]
    #[cfg_attr(feature = "cli", schemars(with = "Switch<Vec<TimedSignalSpec>>"))]
    pub signals: Vec<TimedSignalSpec>,
    /// Without a position, the whole crowd is framed.
    pub camera: CameraSpec,
    pub render: RenderSpec,
    /// The ways in which work is skipped. All are on unless switched off here.
    pub shortcuts: Shortcuts,
    /// The techniques that do a frame's work, for comparing them.
    pub pipeline: PipelineSpec,
}

impl Default for Description {
    fn default() -> Self {
        Self {
            version: VERSION,
            seed: 0,
            characters: IndexMap::new(),
            crowds: Vec::new(),
            world: None,
            places: IndexMap::new(),
            spots: IndexMap::new(),
            signals: Vec::new(),
            camera: CameraSpec::default(),
            render: RenderSpec::default(),
            shortcuts: Shortcuts::default(),
            pipeline: PipelineSpec::default(),
        }
    }
}

/// A description with the text that it came from, which errors quote.
#[derive(Clone, Debug)]
pub struct Scene {
    pub path: PathBuf,
    pub description: Description,
    pub overrides: Vec<Override>,
    /// Model files that the program supplied from memory, by the path that [`Self::resolve`] gives.
    pub files: HashMap<PathBuf, Arc<[u8]>>,
    /// True if the user named only a model file, and so left every choice to Throng.
    pub is_bare_model: bool,
    text: String,
    /// True if there is no file to quote, so errors name the key.
    is_built_in_code: bool,
}

impl Scene {
    /// `path` names the text in errors and anchors its relative paths.
    pub fn parse(path: &Path, text: &str, overrides: &[Override]) -> Result<Self, SceneError> {
        let mut scene = Self {
            path: path.to_owned(),
            description: Description::default(),
            text: pasted::forgive(text.trim_start_matches('\u{FEFF}')),
            overrides: overrides.to_vec(),
            files: HashMap::new(),
            is_bare_model: false,
            is_built_in_code: false,
        };
        scene.description = source::describe_text(&scene)?;
        check::check(&scene)?;
        Ok(scene)
    }

    /// For the scene that stands for a model file. The user never wrote its text, so errors do not quote that.
    pub fn into_bare_model(self) -> Self {
        Self { text: String::new(), is_bare_model: true, ..self }
    }

    /// Resolves a path as the scene writes it, relative to the scene's folder unless it is of a built-in file.
    pub fn resolve(&self, written: &str) -> PathBuf {
        let written = PathBuf::from(written.replace('\\', "/"));
        if written.starts_with(BUILT_IN_FOLDER) {
            written
        } else {
            self.path.parent().unwrap_or(Path::new("")).join(written)
        }
    }

    /// For each crowd, and then for the crowd that a program spawns each character into, whether it has one of
    /// `tags`. Without tags, all have.
    pub fn crowds_tagged(&self, key: &Key, tags: &[String]) -> Result<Vec<bool>, SceneError> {
        let Description { characters, crowds, .. } = &self.description;
        let known = || crowds.iter().flat_map(|crowd| crowd.tags.iter()).chain(characters.keys());
        for tag in tags {
            crate::lookup::find("tag", tag, known()).map_err(|cause| self.error(&key.join(tag), cause))?;
        }
        let is_named = |character: usize| {
            tags.is_empty() || tags.iter().any(|tag| characters.get_index_of(tag) == Some(character))
        };
        let own = crowds.iter().enumerate();
        let own = own.map(|(index, crowd)| {
            is_named(self.character_of(index)) || crowd.tags.iter().any(|tag| tags.contains(tag))
        });
        Ok(own.chain((0..characters.len()).map(is_named)).collect())
    }

    /// The index of the character that crowd `index` is made of.
    pub fn character_of(&self, index: usize) -> usize {
        let name = self.description.crowds[index].character.as_ref();
        name.and_then(|name| self.description.characters.get_index_of(name)).unwrap_or(0)
    }
}

/// The JSON schema of scene files, for editors.
#[cfg(feature = "cli")]
pub fn schema() -> serde_json::Value {
    let settings = schemars::generate::SchemaSettings::draft07();
    settings.into_generator().into_root_schema_for::<Description>().to_value()
}
