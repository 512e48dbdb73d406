//! Finding the scene that a path stands for: a scene file, a built-in scene, or a model file.

use std::fmt::Display;
use std::path::Path;

use crate::assets::builtin;
use crate::error::{Error, ErrorKind};
use crate::lookup::unknown_name;
use crate::scene::{Override, Scene};
use crate::{import, limits, text};

/// The size of the crowd that a bare model file becomes.
const MODEL_CROWD_COUNT: u32 = 100;

pub fn read_scene(path: &Path, overrides: &[Override]) -> Result<Scene, Error> {
    let error_in_file = |kind, cause: &dyn Display| Error::new(kind, format!("{}: {cause}", path.display()));
    if let Some((path, text)) = builtin::scene(path).filter(|_| !path.is_file()) {
        return Ok(Scene::parse(&path, text, overrides)?);
    }
    if import::is_model_path(path) {
        let name = path
            .file_name()
            .and_then(|name| name.to_str())
            .ok_or_else(|| error_in_file(ErrorKind::InvalidArgument, &"the file's name is not Unicode"))?;
        let stem = toml::Value::from(path.file_stem().unwrap_or_default().to_string_lossy().as_ref());
        let text = format!(
            "characters = {{ {stem} = {{ model = {} }} }}\ncrowds = [{{ count = {MODEL_CROWD_COUNT} }}]\n",
            toml::Value::from(name)
        );
        return Ok(Scene::parse(path, &text, overrides)?.into_bare_model());
    }
    if path.extension().is_none() && path.components().count() == 1 && !path.exists() {
        let names = builtin::SCENES.iter().map(|scene| scene.0);
        return Err(Error::new(
            ErrorKind::Io,
            unknown_name("file or built-in scene", &path.to_string_lossy(), names),
        ));
    }
    let bytes = import::read_file(path)?;
    let is_toml = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"));
    limits::SCENE_BYTES
        .check(bytes.len())
        .map_err(|exceeded| error_in_file(ErrorKind::LimitExceeded, &exceeded))?;
    let text = text::decode(&bytes).map_err(|cause| match is_toml {
        true => error_in_file(ErrorKind::InvalidScene, &cause),
        false => error_in_file(
            ErrorKind::UnsupportedFormat,
            &format_args!(
                "neither a scene (.toml) nor a model that Throng reads ({})",
                import::listed_extensions()
            ),
        ),
    })?;
    Ok(Scene::parse(path, &text, overrides)?)
}
