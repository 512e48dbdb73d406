//! Hot reload: detects changes to a scene's files, and loads the scene again.
//!
//! Files are polled by path, which works with editors that replace a file, and on network drives.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::assets::builtin;
use crate::engine::{Engine, Options, folders_named_by};
use crate::error::Error;
use crate::import::is_model_path;

/// The extensions of files, other than models, whose creation can fix a broken scene.
const COMPANION_EXTENSIONS: [&str; 2] = ["bin", "mtl"];

/// The modification time and length of each file that exists.
type Stamps = BTreeMap<PathBuf, (Option<SystemTime>, u64)>;

/// A scene, and the files that it was last loaded from.
pub struct Watcher {
    pub path: PathBuf,
    options: Options,
    files: Vec<PathBuf>,
    /// The folders in which a missing file could appear. Used after a failed load, which does not report the
    /// files that it read.
    folders: BTreeSet<PathBuf>,
    /// The stamps at the last load.
    loaded: Stamps,
    /// The stamps at the last poll.
    polled: Stamps,
}

impl Watcher {
    pub fn new(path: PathBuf, options: Options, files: Vec<PathBuf>) -> Self {
        let mut watcher = Self {
            path,
            options,
            files,
            folders: BTreeSet::new(),
            loaded: Stamps::new(),
            polled: Stamps::new(),
        };
        watcher.loaded = watcher.stamps();
        watcher
    }

    /// Whether the files have changed since the last load, but not since the last poll. The second test skips
    /// a file that is still being written.
    pub fn poll(&mut self) -> bool {
        let stamps = self.stamps();
        let before = std::mem::replace(&mut self.polled, stamps);
        self.polled != self.loaded && self.polled == before
    }

    pub fn load(&mut self) -> Result<Engine, Error> {
        // Stamps are taken first, so that a save during a long load leads to another load.
        self.folders = folders_named_by(&self.path, &self.options);
        let start = SystemTime::now();
        let before = self.stamps();
        let result = Engine::load(&self.path, &self.options);
        if let Ok(engine) = &result {
            self.files = engine.files().to_vec();
            self.folders = BTreeSet::new();
        }
        let stamps = self.stamps().into_iter().filter_map(|(path, now)| {
            let stamp = before.get(&path).copied().or((now.0 < Some(start)).then_some(now))?;
            Some((path, stamp))
        });
        self.loaded = stamps.collect();
        result
    }

    fn stamps(&self) -> Stamps {
        let neighbours = self.folders.iter().flat_map(|folder| {
            let entries = fs::read_dir(folder.join(".")).into_iter().flatten().flatten();
            entries.map(|entry| folder.join(entry.file_name())).filter(|path| could_fix_scene(path))
        });
        let files = self.files.iter().filter(|file| !builtin::holds(file)).cloned();
        let stamped = files.chain(neighbours).filter_map(|path| {
            let metadata = fs::metadata(&path).ok()?;
            Some((path, (metadata.modified().ok(), metadata.len())))
        });
        stamped.collect()
    }
}

fn could_fix_scene(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    is_model_path(path)
        || COMPANION_EXTENSIONS.iter().any(|companion| extension.eq_ignore_ascii_case(companion))
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    pub const TRIANGLE: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n";

    pub fn scene(model: &str, count: u32) -> String {
        format!("characters.one.model = '{model}'\ncrowds = [{{ count = {count} }}]\n")
    }

    /// Tests change a file's length with each save, since a clock may not tick between two.
    fn watched() -> (tempfile::TempDir, Watcher) {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("scene.toml");
        fs::write(folder.path().join("one.obj"), TRIANGLE).unwrap();
        fs::write(&path, scene("one.obj", 1)).unwrap();
        let files = Engine::load(&path, &Options::default()).unwrap().files().to_vec();
        (folder, Watcher::new(path, Options::default(), files))
    }

    /// Reloads after a save, and asserts that the save is detected exactly once, at the second poll.
    #[track_caller]
    fn reload(watcher: &mut Watcher) -> Result<u64, String> {
        assert_eq!([watcher.poll(), watcher.poll()], [false, true]);
        let result = watcher.load();
        assert_eq!([watcher.poll(), watcher.poll()], [false, false]);
        result.map(|engine| engine.count()).map_err(|error| error.to_string())
    }

    #[test]
    fn saving_the_scene_or_a_model_reloads_and_saving_another_file_does_not() {
        let (folder, mut watcher) = watched();
        fs::write(folder.path().join("other.obj"), TRIANGLE).unwrap();
        assert_eq!([watcher.poll(), watcher.poll()], [false, false]);
        fs::write(&watcher.path, scene("one.obj", 20)).unwrap();
        assert_eq!(reload(&mut watcher), Ok(20));
        fs::write(folder.path().join("one.obj"), TRIANGLE.repeat(2)).unwrap();
        assert_eq!(reload(&mut watcher), Ok(20));
    }

    #[test]
    fn a_reload_shares_the_running_scenes_bake_until_the_model_changes() {
        let (folder, watcher) = watched();
        let running = Engine::load(&watcher.path, &Options::default()).unwrap();
        let mut watcher = Watcher::new(watcher.path, running.share_with(Options::default()), watcher.files);
        let shares =
            |engine: Engine| std::sync::Arc::ptr_eq(&engine.assets()[0].rig, &running.assets()[0].rig);
        fs::write(&watcher.path, scene("one.obj", 20)).unwrap();
        assert!(shares(watcher.load().unwrap()));
        fs::write(folder.path().join("one.obj"), TRIANGLE.replace("v 1", "v 2")).unwrap();
        assert!(!shares(watcher.load().unwrap()));
    }

    #[test]
    fn an_edit_that_keeps_the_length_is_noticed_by_its_time_even_an_earlier_one() {
        let (_folder, mut watcher) = watched();
        fs::write(&watcher.path, scene("one.obj", 2)).unwrap();
        fs::File::options()
            .write(true)
            .open(&watcher.path)
            .unwrap()
            .set_modified(SystemTime::UNIX_EPOCH)
            .unwrap();
        assert_eq!(reload(&mut watcher), Ok(2));
    }

    #[test]
    fn a_file_that_is_removed_and_then_written_in_pieces_is_loaded_once_whole() {
        let (_folder, mut watcher) = watched();
        let text = scene("one.obj", 30);
        fs::remove_file(&watcher.path).unwrap();
        for length in [0, 10, 30] {
            assert!(!watcher.poll());
            fs::write(&watcher.path, &text[..length]).unwrap();
        }
        assert!(!watcher.poll());
        fs::write(&watcher.path, text).unwrap();
        assert_eq!(reload(&mut watcher), Ok(30));
    }

    #[test]
    fn a_broken_edit_is_fixed_by_creating_the_missing_file() {
        let (folder, mut watcher) = watched();
        fs::write(&watcher.path, scene("new/two.obj", 2)).unwrap();
        assert!(reload(&mut watcher).unwrap_err().contains("there is no such file"));
        fs::create_dir(folder.path().join("new")).unwrap();
        fs::write(folder.path().join("new/two.obj"), "").unwrap();
        assert!(reload(&mut watcher).unwrap_err().contains("the file is empty"));
        fs::write(folder.path().join("new/two.obj"), TRIANGLE).unwrap();
        assert_eq!(reload(&mut watcher), Ok(2));
    }

    #[test]
    fn a_deleted_scene_is_an_error_until_it_is_back() {
        let (_folder, mut watcher) = watched();
        fs::remove_file(&watcher.path).unwrap();
        assert!(reload(&mut watcher).unwrap_err().contains("there is no such file"));
        fs::write(&watcher.path, scene("one.obj", 1)).unwrap();
        assert_eq!(reload(&mut watcher), Ok(1));
    }
}
