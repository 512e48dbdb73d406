//! The folders in which a scene looks for files, so that hot reload can wait for a missing file to appear.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::{Options, source};

/// The folder of `path` and, if the scene can be read, the folder of each file that the scene names. The
/// folders need not exist.
pub fn folders_named_by(path: &Path, options: &Options) -> BTreeSet<PathBuf> {
    let mut files = vec![path.to_owned()];
    if let Ok(scene) = options.parsed_overrides().and_then(|overrides| source::read_scene(path, &overrides)) {
        let sources = scene.description.characters.values().flat_map(|spec| spec.sources());
        files.extend(sources.map(|written| scene.resolve(written)));
        files.extend(
            scene
                .description
                .world
                .iter()
                .flat_map(|world| world.all_pieces())
                .map(|piece| scene.resolve(&piece.model)),
        );
    }
    files.iter().filter_map(|file| file.parent()).map(Path::to_owned).collect()
}
