//! The folders in which a scene looks for files, so that hot reload can wait for a missing file to appear.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::{Options, source};

/// The folder of `path` and, if the scene can be read, the folder of each file that the scene names. The
/// folders need not exist.
pub fn folders_named_by(path: &Path, options: &Options) -> BTreeSet<PathBuf> {
    let mut files = vec![path.to_owned()];
    if let Ok(scene) = options.parsed_overrides().and_then(|overrides| source::read_scene(path, &overrides)) {
        for spec in scene.description.characters.values() {
            let parts = || spec.slots.values().flat_map(|options| options.iter());
            let shapes = spec.shapes.values().chain(parts().flat_map(|part| part.shapes.values()));
            let lods = spec.lods.iter().chain(parts().flat_map(|part| &part.lods));
            let named = [&spec.model]
                .into_iter()
                .chain(shapes)
                .chain(parts().map(|part| &part.part))
                .chain(lods.map(|lod| &lod.part))
                .chain(spec.clips.iter().map(|clips| &clips.file));
            files.extend(named.map(|written| scene.resolve(written)));
        }
    }
    files.iter().filter_map(|file| file.parent()).map(Path::to_owned).collect()
}
