//! Finding the scene that a path stands for, and reading each of its models once.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use indexmap::IndexMap;

use super::{Error, builtin};
use crate::assets::assemble::add_shape;
use crate::import::{self, ImportError};
use crate::lookup::{nearest, unknown_name};
use crate::model::Model;
use crate::scene::{Key, Override, Scene, SceneError};
use crate::{limits, text};

/// How many of itself a model file becomes.
const MODEL_CROWD: u32 = 100;

pub fn read_scene(path: &Path, overrides: &[Override]) -> Result<Scene, Error> {
    let refuse = |cause: &dyn std::fmt::Display| Error::new(format!("{}: {cause}", path.display()));
    if let Some((path, text)) = builtin::scene(path).filter(|_| !path.is_file()) {
        return Ok(Scene::parse(&path, text, overrides)?);
    }
    if import::is_model_path(path) {
        let name = path
            .file_name()
            .and_then(|name| name.to_str())
            .ok_or_else(|| refuse(&"the file's name is not Unicode"))?;
        let stem = toml::Value::from(path.file_stem().unwrap_or_default().to_string_lossy().as_ref());
        let text = format!(
            "characters = {{ {stem} = {{ model = {} }} }}\ncrowds = [{{ count = {MODEL_CROWD} }}]\n",
            toml::Value::from(name)
        );
        return Ok(Scene::parse(path, &text, overrides)?.without_text());
    }
    if path.extension().is_none() && path.components().count() == 1 && !path.exists() {
        let names = builtin::SCENES.iter().map(|scene| scene.0);
        return Err(Error::new(unknown_name("file or built-in scene", &path.to_string_lossy(), names)));
    }
    let bytes = import::read_file(path)?;
    let is_toml = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"));
    limits::SCENE_BYTES.check(bytes.len()).map_err(|exceeded| refuse(&exceeded))?;
    let text = text::decode(&bytes).map_err(|cause| match is_toml {
        true => refuse(&cause),
        false => refuse(&format_args!(
            "neither a scene (.toml) nor a model that Throng reads ({})",
            import::listed_extensions()
        )),
    })?;
    Ok(Scene::parse(path, &text, overrides)?)
}

/// For a model that is missing, the one in its folder whose name comes nearest.
fn suggest_file(path: &Path) -> Option<String> {
    if path.to_str()?.contains("://") {
        return Some("; nothing is fetched from a network".to_owned());
    }
    let name = path.file_name().filter(|_| !path.exists())?.to_str()?;
    let entries = std::fs::read_dir(Path::new(".").join(path.parent()?)).ok()?.flatten();
    let mut models: Vec<String> = entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    models.retain(|other| other != name && import::is_model_path(Path::new(other)));
    models.sort_unstable();
    nearest(name, models.iter().map(String::as_str)).map(|other| format!("; did you mean `{other}`?"))
}

/// A scene's model files.
pub struct Library<'a> {
    pub scene: &'a Scene,
    models: HashMap<PathBuf, Rc<Model>>,
    pub files: Vec<PathBuf>,
    pub warnings: Vec<String>,
}

impl<'a> Library<'a> {
    pub fn new(scene: &'a Scene) -> Self {
        Self { scene, models: HashMap::new(), files: vec![scene.path.clone()], warnings: Vec::new() }
    }

    /// The model at `path`, which the scene names at `key`. Its repairs become warnings.
    pub fn model(&mut self, key: &Key, path: &Path) -> Result<Rc<Model>, SceneError> {
        if let Some(model) = self.models.get(path) {
            return Ok(Rc::clone(model));
        }
        let read =
            builtin::model(path).map_or_else(|| import::load(path), |bytes| import::from_bytes(path, bytes));
        let mut model = read.map_err(|error: ImportError| match self.scene.path == path {
            true => self.scene.error(key, &error.cause),
            false => self.scene.error(key, format!("{error}{}", suggest_file(path).unwrap_or_default())),
        })?;
        self.files.push(path.to_owned());
        self.files.append(&mut model.dependencies);
        self.warnings.extend(model.repairs.drain(..).map(|repair| format!("{}: {repair}", path.display())));
        Ok(Rc::clone(self.models.entry(path.to_owned()).or_insert(Rc::new(model))))
    }

    /// The same, to change. The library forgets a model that no one else needs rather than copy it.
    pub fn own_model(&mut self, key: &Key, path: &Path, is_last_use: bool) -> Result<Model, SceneError> {
        let model = self.model(key, path)?;
        if is_last_use {
            self.models.remove(path);
        }
        Ok(Rc::unwrap_or_clone(model))
    }

    /// Gives `model`, which came from `path`, a morph target for each name and file in `shapes`.
    pub fn add_shapes(
        &mut self,
        key: &Key,
        path: &Path,
        model: &mut Model,
        shapes: &IndexMap<String, String>,
    ) -> Result<(), SceneError> {
        for (name, file) in shapes {
            let (key, shape_path) = (key.join("shapes").join(name), self.scene.resolve(file));
            let shape = self.model(&key, &shape_path)?;
            add_shape(model, name, &shape).map_err(|cause| {
                let cause = format!("{} is no shape of {}: {cause}", shape_path.display(), path.display());
                self.scene.error(&key, cause)
            })?;
        }
        Ok(())
    }
}
