//! Reads a scene's model files, and notes what was read, so that a later load can tell whether it has changed.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use indexmap::IndexMap;

use crate::assets::assemble::add_shape;
use crate::assets::builtin;
use crate::digest::Digest;
use crate::import::{self, ImportError, is_model_path};
use crate::lookup::nearest;
use crate::memory;
use crate::model::{Model, SideFiles};
use crate::scene::{BUILT_IN_CLIPS, CharacterSpec, Key, Scene, SceneError};

/// Something that happened while a kind was loaded.
pub enum Note {
    Read(Arc<FileRecord>),
    /// The files that a path or a glob in `clips` named.
    Matched {
        pattern: String,
        paths: Vec<PathBuf>,
    },
    /// Without the kind's name.
    Warning(String),
}

/// One model file as it was read.
#[derive(PartialEq)]
pub struct FileRecord {
    pub path: PathBuf,
    pub dependencies: Vec<PathBuf>,
    pub repairs: Vec<String>,
    ignored_extensions: Vec<String>,
    digest: Digest,
    side_files: SideFiles,
}

pub struct Files<'a> {
    pub scene: &'a Scene,
    /// Of the kind that is being loaded, in order.
    pub notes: Vec<Note>,
    /// The files that kinds after this one will read.
    pub needed_later: HashSet<PathBuf>,
    models: HashMap<PathBuf, Rc<Model>>,
    /// The files that this load has read or checked.
    current: HashMap<PathBuf, Arc<FileRecord>>,
}

impl<'a> Files<'a> {
    pub fn new(scene: &'a Scene) -> Self {
        Self {
            scene,
            notes: Vec::new(),
            needed_later: HashSet::new(),
            models: HashMap::new(),
            current: HashMap::new(),
        }
    }

    pub fn warn(&mut self, warning: String) {
        self.notes.push(Note::Warning(warning));
    }

    /// The model at `path`, which the scene names at `key`. Its repairs go to the notes.
    pub fn model(&mut self, key: &Key, path: &Path) -> Result<Rc<Model>, SceneError> {
        if !self.models.contains_key(path) {
            self.import(path).map_err(|error| {
                // A bare model file is its own scene, so the scene's error names the file already.
                let cause = match self.scene.path == path {
                    true => error.cause.to_string(),
                    false => format!("{error}{}", suggest_file(path).unwrap_or_default()),
                };
                self.scene.error(key, cause).with_kind(error.kind())
            })?;
        }
        self.notes.push(Note::Read(Arc::clone(&self.current[path])));
        Ok(Rc::clone(&self.models[path]))
    }

    fn import(&mut self, path: &Path) -> Result<(), ImportError> {
        let bytes = self.bytes(path)?;
        let mut model = import::from_bytes(path, &bytes)?;
        let record = FileRecord {
            path: path.to_owned(),
            dependencies: std::mem::take(&mut model.dependencies),
            repairs: std::mem::take(&mut model.repairs),
            ignored_extensions: std::mem::take(&mut model.ignored_extensions),
            digest: Digest::of(&bytes),
            side_files: std::mem::take(&mut model.side_files),
        };
        memory::release(bytes);
        self.current.insert(path.to_owned(), Arc::new(record));
        self.models.insert(path.to_owned(), Rc::new(model));
        Ok(())
    }

    fn bytes(&self, path: &Path) -> Result<Cow<'a, [u8]>, ImportError> {
        let in_memory = self.scene.files.get(path).map(|bytes| &**bytes).or_else(|| builtin::model(path));
        in_memory.map_or_else(|| import::read_file(path).map(Cow::Owned), |bytes| Ok(Cow::Borrowed(bytes)))
    }

    /// Of the files in the notes, each once.
    pub fn ignored_extensions(&self) -> Vec<String> {
        let names = self.notes.iter().flat_map(|note| match note {
            Note::Read(file) => &file.ignored_extensions[..],
            _ => &[],
        });
        BTreeSet::from_iter(names).into_iter().cloned().collect()
    }

    /// Drops the models that no later kind will read.
    pub fn release_models(&mut self) {
        self.models.retain(|path, _| self.needed_later.contains(path));
    }

    /// The model files that a path or a glob names, in order.
    pub fn matching(&mut self, pattern: &str) -> Result<Vec<PathBuf>, String> {
        let paths = expand_glob(self.scene, pattern)?;
        self.notes.push(Note::Matched { pattern: pattern.to_owned(), paths: paths.clone() });
        Ok(paths)
    }

    /// Whether loading again would read what `notes` say was read. Contents decide, never times.
    pub fn are_unchanged(&mut self, notes: &[Note]) -> bool {
        notes.iter().all(|note| match note {
            Note::Read(record) => self.is_unchanged(record),
            Note::Matched { pattern, paths } => expand_glob(self.scene, pattern).as_ref() == Ok(paths),
            Note::Warning(_) => true,
        })
    }

    fn is_unchanged(&mut self, record: &Arc<FileRecord>) -> bool {
        let path = &record.path;
        if !self.current.contains_key(path)
            && self.bytes(path).is_ok_and(|bytes| Digest::of(&bytes) == record.digest)
            && import::are_side_files_unchanged(path, &record.side_files)
        {
            self.current.insert(path.clone(), Arc::clone(record));
        }
        self.current.get(path) == Some(record)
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

/// The model files that loading `spec` will read.
pub fn named_by(scene: &Scene, spec: &CharacterSpec) -> Vec<PathBuf> {
    let paths = spec.sources().map(|source| expand_glob(scene, split_source(source).0).unwrap_or_default());
    paths.flatten().collect()
}

fn expand_glob(scene: &Scene, pattern: &str) -> Result<Vec<PathBuf>, String> {
    if pattern == BUILT_IN_CLIPS {
        return Ok(vec![builtin::clips_path()]);
    }
    let literal = scene.resolve(pattern);
    if !pattern.contains(['*', '?', '[']) || literal.is_file() {
        return Ok(vec![literal]);
    }
    let folder = glob::Pattern::escape(&scene.resolve("").to_string_lossy());
    let full = Path::new(&folder).join(pattern.replace('\\', "/"));
    let options = glob::MatchOptions { case_sensitive: false, ..Default::default() };
    let matches = glob::glob_with(&full.to_string_lossy(), options)
        .map_err(|error| format!("`{pattern}` is no glob: {}", error.msg))?;
    let mut paths: Vec<PathBuf> = matches.collect::<Result<_, _>>().map_err(|error| error.to_string())?;
    paths.retain(|path| crate::import::is_model_path(path));
    if paths.is_empty() { Err(format!("no model file matches {}", literal.display())) } else { Ok(paths) }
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

/// Splits `FILE#NODE`. A `#` may be part of either name.
pub fn split_source(source: &str) -> (&str, Option<&str>) {
    let at = source.match_indices('#').map(|(at, _)| at).find(|&at| is_model_path(Path::new(&source[..at])));
    at.map_or((source, None), |at| (&source[..at], Some(&source[at + 1..])))
}
