//! Noticing that a scene's files have been saved, and loading it again.
//!
//! Files are polled by their paths. That survives editors that replace a file, and works on network drives.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::assets::builtin;
use crate::engine::{Engine, Options, folders_named_by};
use crate::error::Error;
use crate::import::is_model_path;

/// The files besides models whose arrival can mend a scene.
const COMPANIONS: [&str; 2] = ["bin", "mtl"];

/// When each file that exists was last written, and its length.
type Stamps = BTreeMap<PathBuf, (Option<SystemTime>, u64)>;

/// A scene, and the files that it was last loaded from.
pub struct Watch {
    pub path: PathBuf,
    options: Options,
    files: Vec<PathBuf>,
    /// After a failed load, which tells nothing of what it read: the folders where a fix could appear.
    folders: BTreeSet<PathBuf>,
    /// As the last load found them, and as the last poll did.
    loaded: Stamps,
    polled: Stamps,
}

impl Watch {
    pub fn new(path: PathBuf, options: Options, files: Vec<PathBuf>) -> Self {
        let (folders, loaded, polled) = Default::default();
        let mut watch = Self { path, options, files, folders, loaded, polled };
        watch.loaded = watch.stamps();
        watch
    }

    /// Whether the files have changed, and have then held still since the last poll. One that is
    /// being written in pieces has not.
    pub fn poll(&mut self) -> bool {
        let stamps = self.stamps();
        let before = std::mem::replace(&mut self.polled, stamps);
        self.polled != self.loaded && self.polled == before
    }

    pub fn load(&mut self) -> Result<Engine, Error> {
        // Stamps are taken first, so that a save during a long load leads to another load.
        self.folders = folders_named_by(&self.path, &self.options);
        let (start, before) = (SystemTime::now(), self.stamps());
        let result = Engine::load(&self.path, &self.options);
        if let Ok(engine) = &result {
            (self.files, self.folders) = (engine.files().to_vec(), BTreeSet::new());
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
            entries.map(|entry| folder.join(entry.file_name())).filter(|path| could_mend(path))
        });
        let files = self.files.iter().filter(|file| !builtin::holds(file)).cloned();
        let stamped = files.chain(neighbours).filter_map(|path| {
            let metadata = fs::metadata(&path).ok()?;
            Some((path, (metadata.modified().ok(), metadata.len())))
        });
        stamped.collect()
    }
}

fn could_mend(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    is_model_path(path) || COMPANIONS.iter().any(|companion| extension.eq_ignore_ascii_case(companion))
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    pub const TRIANGLE: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n";

    pub fn scene(model: &str, count: u32) -> String {
        format!("characters.one.model = '{model}'\ncrowds = [{{ count = {count} }}]\n")
    }

    /// Tests change a file's length with each save, since a clock may not tick between two.
    fn watched() -> (tempfile::TempDir, Watch) {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("scene.toml");
        fs::write(folder.path().join("one.obj"), TRIANGLE).unwrap();
        fs::write(&path, scene("one.obj", 1)).unwrap();
        let files = Engine::load(&path, &Options::default()).unwrap().files().to_vec();
        (folder, Watch::new(path, Options::default(), files))
    }

    /// Loads what has just been saved, which must be noticed at the second poll, and only once.
    #[track_caller]
    fn reload(watch: &mut Watch) -> Result<u64, String> {
        assert_eq!([watch.poll(), watch.poll()], [false, true]);
        let result = watch.load();
        assert_eq!([watch.poll(), watch.poll()], [false, false]);
        result.map(|engine| engine.count()).map_err(|error| error.to_string())
    }

    #[test]
    fn saving_the_scene_or_a_model_reloads_and_saving_another_file_does_not() {
        let (folder, mut watch) = watched();
        fs::write(folder.path().join("other.obj"), TRIANGLE).unwrap();
        assert_eq!([watch.poll(), watch.poll()], [false, false]);
        fs::write(&watch.path, scene("one.obj", 20)).unwrap();
        assert_eq!(reload(&mut watch), Ok(20));
        fs::write(folder.path().join("one.obj"), TRIANGLE.repeat(2)).unwrap();
        assert_eq!(reload(&mut watch), Ok(20));
    }

    #[test]
    fn an_edit_that_keeps_the_length_is_noticed_by_its_time_even_an_earlier_one() {
        let (_folder, mut watch) = watched();
        fs::write(&watch.path, scene("one.obj", 2)).unwrap();
        fs::File::options()
            .write(true)
            .open(&watch.path)
            .unwrap()
            .set_modified(SystemTime::UNIX_EPOCH)
            .unwrap();
        assert_eq!(reload(&mut watch), Ok(2));
    }

    #[test]
    fn a_file_that_is_removed_and_then_written_in_pieces_is_loaded_once_whole() {
        let (_folder, mut watch) = watched();
        let text = scene("one.obj", 30);
        fs::remove_file(&watch.path).unwrap();
        for length in [0, 10, 30] {
            assert!(!watch.poll());
            fs::write(&watch.path, &text[..length]).unwrap();
        }
        assert!(!watch.poll());
        fs::write(&watch.path, text).unwrap();
        assert_eq!(reload(&mut watch), Ok(30));
    }

    #[test]
    fn a_broken_edit_is_mended_by_creating_the_missing_file() {
        let (folder, mut watch) = watched();
        fs::write(&watch.path, scene("new/two.obj", 2)).unwrap();
        assert!(reload(&mut watch).unwrap_err().contains("there is no such file"));
        fs::create_dir(folder.path().join("new")).unwrap();
        fs::write(folder.path().join("new/two.obj"), "").unwrap();
        assert!(reload(&mut watch).unwrap_err().contains("the file is empty"));
        fs::write(folder.path().join("new/two.obj"), TRIANGLE).unwrap();
        assert_eq!(reload(&mut watch), Ok(2));
    }

    #[test]
    fn a_deleted_scene_is_an_error_until_it_is_back() {
        let (_folder, mut watch) = watched();
        fs::remove_file(&watch.path).unwrap();
        assert!(reload(&mut watch).unwrap_err().contains("there is no such file"));
        fs::write(&watch.path, scene("one.obj", 1)).unwrap();
        assert_eq!(reload(&mut watch), Ok(1));
    }
}
