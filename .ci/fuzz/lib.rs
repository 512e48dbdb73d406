//! The importers and the scene reader, compiled without the renderer, which would take ten times as long to instrument.

#![allow(unused, reason = "the rest of Throng is not here to use it")]

#[path = "../../src/digest.rs"]
mod digest;
#[path = "../../src/error.rs"]
mod error;
#[path = "../../src/import/mod.rs"]
mod import;
#[path = "../../src/limits.rs"]
mod limits;
#[path = "../../src/lookup.rs"]
mod lookup;
#[path = "../../src/memory/mod.rs"]
mod memory;
#[path = "../../src/model/mod.rs"]
mod model;
#[path = "../../src/scene/mod.rs"]
mod scene;
#[path = "../../src/text.rs"]
mod text;

use std::sync::LazyLock;

use model::Pose;
use tempfile::TempDir;

static FOLDER: LazyLock<TempDir> = LazyLock::new(|| TempDir::new().expect("a temporary folder"));

/// Panics unless the file loads and can be posed, or is refused with an error that names it.
pub fn load_and_pose(name: &str, bytes: &[u8]) {
    match import::from_bytes(&FOLDER.path().join(name), bytes) {
        Err(error) => assert!(error.to_string().contains(name)),
        Ok(model) => {
            let clips =
                model.clips.iter().take(2).map(|clip| Pose::sample(&model, clip, clip.duration * 0.4));
            for posed in clips.chain([Pose::rest(&model)]).flat_map(|pose| pose.deform(&model)) {
                assert_eq!(posed.positions.len(), posed.normals.len());
            }
        }
    }
}

/// Puts a file where a model's references will find it.
pub fn write_beside(name: &str, bytes: &[u8]) {
    std::fs::write(FOLDER.path().join(name), bytes).expect("room in the temporary folder");
}

/// Panics unless the scene parses, or is refused with an error that names it. `set` is applied if it is a
/// valid `--set`.
pub fn read_scene(bytes: &[u8], set: &str) {
    let Ok(text) = text::decode(bytes) else { return };
    let overrides: Vec<_> = set.parse().into_iter().collect();
    if let Err(error) = scene::Scene::parse("input.toml".as_ref(), &text, &overrides) {
        assert!(error.to_string().contains("input.toml"));
    }
}
