//! The scenes and models in `scenes/`, embedded in the binary.

use std::path::{Path, PathBuf};

use crate::scene::BUILT_IN_FOLDER as FOLDER;

/// The scene that runs when none is named.
pub const DEFAULT: &str = "plaza";

macro_rules! embed {
    ($include:ident, $suffix:literal, $($name:literal),*) => {
        &[$(($name, $include!(concat!("../../scenes/", $name, $suffix)))),*]
    };
}

/// The name and text of each built-in scene.
pub const SCENES: &[(&str, &str)] = embed!(
    include_str,
    ".toml",
    "plaza",
    "wardrobe",
    "faces",
    "crossing",
    "march",
    "stadium",
    "commute",
    "battle",
    "million"
);

const MODELS: &[(&str, &[u8])] = embed!(
    include_bytes,
    "",
    "cast/citizen.glb",
    "cast/wardrobe.glb",
    "cast/props.glb",
    "cast/dog.glb",
    "cast/seated.glb",
    "cast/combat.glb",
    "cast/horse.glb",
    "cast/arms.glb",
    "worlds/plaza.glb",
    "worlds/station.glb",
    "worlds/stadium.glb",
    "worlds/hills.glb"
);

/// The path and text of the scene called `name`.
pub fn scene(name: &Path) -> Option<(PathBuf, &'static str)> {
    let (name, text) = SCENES.iter().find(|scene| name == Path::new(scene.0))?;
    Some((Path::new(FOLDER).join(format!("{name}.toml")), text))
}

/// The model whose clips a humanoid can borrow.
pub fn clips_path() -> PathBuf {
    Path::new(FOLDER).join("cast/citizen.glb")
}

pub fn holds(path: &Path) -> bool {
    path.starts_with(FOLDER)
}

pub fn model(path: &Path) -> Option<&'static [u8]> {
    let inside = path.strip_prefix(FOLDER).ok()?;
    MODELS.iter().find(|model| inside == Path::new(model.0)).map(|model| model.1)
}
