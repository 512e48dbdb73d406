//! Reads each of a scene's model files once.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use indexmap::IndexMap;

use crate::assets::assemble::add_shape;
use crate::assets::builtin;
use crate::import;
use crate::lookup::nearest;
use crate::model::Model;
use crate::scene::{Key, Scene, SceneError};

/// The models that have been read, with the files and the warnings that loading has met so far.
pub struct ModelCache<'a> {
    pub scene: &'a Scene,
    models: HashMap<PathBuf, Rc<Model>>,
    pub files: Vec<PathBuf>,
    pub warnings: Vec<String>,
}

impl<'a> ModelCache<'a> {
    pub fn new(scene: &'a Scene) -> Self {
        Self { scene, models: HashMap::new(), files: vec![scene.path.clone()], warnings: Vec::new() }
    }

    /// The model at `path`, which the scene names at `key`. Its repairs become warnings.
    pub fn model(&mut self, key: &Key, path: &Path) -> Result<Rc<Model>, SceneError> {
        if let Some(model) = self.models.get(path) {
            return Ok(Rc::clone(model));
        }
        let in_memory = self.scene.files.get(path).map(|bytes| &**bytes).or_else(|| builtin::model(path));
        let read = in_memory.map_or_else(|| import::load(path), |bytes| import::from_bytes(path, bytes));
        let mut model = read.map_err(|error| {
            // A bare model file is its own scene, so the scene's error names the file already.
            let cause = match self.scene.path == path {
                true => error.cause.to_string(),
                false => format!("{error}{}", suggest_file(path).unwrap_or_default()),
            };
            self.scene.error(key, cause).with_kind(error.kind())
        })?;
        self.files.push(path.to_owned());
        self.files.append(&mut model.dependencies);
        self.warnings.extend(model.repairs.drain(..).map(|repair| format!("{}: {repair}", path.display())));
        Ok(Rc::clone(self.models.entry(path.to_owned()).or_insert(Rc::new(model))))
    }

    /// Like [`Self::model`], but returns an owned model. The last use moves the model out of the cache, to
    /// save a copy.
    pub fn owned_model(&mut self, key: &Key, path: &Path, is_last_use: bool) -> Result<Model, SceneError> {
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
            let key = key.join("shapes").join(name);
            let shape_path = self.scene.resolve(file);
            let shape = self.model(&key, &shape_path)?;
            add_shape(model, name, &shape).map_err(|cause| {
                let cause = format!("{} is no shape of {}: {cause}", shape_path.display(), path.display());
                self.scene.error(&key, cause)
            })?;
        }
        Ok(())
    }
}

/// A hint for a model file that is missing, such as the most similar name in its folder.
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
