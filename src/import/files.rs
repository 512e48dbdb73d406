//! Reading a model's file, and finding the files that it refers to.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;

use super::error::{Fault, Within};
use crate::limits::FILE_BYTES;
use crate::model::Model;

/// The whole of a regular file. A pipe or a device might never end, so it is not opened.
pub fn read(path: &Path) -> Result<Vec<u8>, Fault> {
    let metadata = fs::metadata(path).map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => Fault::new("there is no such file"),
        _ => error.into(),
    })?;
    if metadata.is_dir() {
        return Err(Fault::new("this is a folder, not a file"));
    } else if !metadata.is_file() {
        return Err(Fault::new("this is a pipe, a socket or a device, not a regular file"));
    }
    FILE_BYTES.check(metadata.len())?;
    let mut bytes = Vec::with_capacity(metadata.len() as usize);
    File::open(path)?.take(metadata.len()).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Refuses what a failed download or checkout leaves in a file's place.
pub fn check_not_placeholder(bytes: &[u8]) -> Result<(), Fault> {
    let head = bytes.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(bytes).trim_ascii_start();
    let opens_with =
        |text: &str| head.get(..text.len()).is_some_and(|head| head.eq_ignore_ascii_case(text.as_bytes()));
    if bytes.is_empty() {
        Err(Fault::new("the file is empty"))
    } else if opens_with("version https://git-lfs") {
        Err(Fault::new("this is a Git LFS pointer, not the file itself; run `git lfs pull`"))
    } else if opens_with("<!doctype html") || opens_with("<html") {
        Err(Fault::new("this is a web page; download the raw file instead"))
    } else {
        Ok(())
    }
}

/// Reads the file that the model at `model_path` refers to, and lists it as a dependency.
/// The fault names the reference.
pub fn read_beside(model_path: &Path, reference: &str, model: &mut Model) -> Result<Vec<u8>, Fault> {
    let read = resolve(model_path, reference).and_then(|path| {
        let bytes = read(&path)?;
        if !model.dependencies.contains(&path) {
            model.dependencies.push(path);
        }
        check_not_placeholder(&bytes)?;
        Ok(bytes)
    });
    read.within(|| format!("\"{reference}\""))
}

/// Finds a reference as exporters write them: percent-encoded or not, with either slash, in the
/// wrong case, or as a path on the author's machine of which only the end still holds.
pub fn resolve(model_path: &Path, reference: &str) -> Result<PathBuf, Fault> {
    let folder = model_path.parent().unwrap_or(Path::new(""));
    let written = reference.replace('\\', "/");
    let written = match written.split_once(':') {
        Some((scheme, rest)) if scheme.eq_ignore_ascii_case("file") => {
            rest.strip_prefix("//").unwrap_or(rest)
        }
        // A single letter is a Windows drive.
        Some((scheme, rest)) if scheme.len() > 1 && rest.starts_with("//") => {
            return Err(Fault::new("nothing is fetched from a network; put the file beside the model"));
        }
        _ => &written,
    };
    let decoded = percent_decode_str(written).decode_utf8().unwrap_or(written.into());
    let found = find(folder, &decoded).or_else(|| (decoded != written).then(|| find(folder, written))?);
    // Where FBX readers unpack embedded files, and where model sites put them.
    let in_usual_folders = || {
        let (name, unpacked) = (decoded.rsplit('/').next()?, model_path.with_extension("fbm"));
        entry_in_any_case(&unpacked, name)
            .or_else(|| entry_in_any_case(&entry_in_any_case(folder, "textures")?, name))
    };
    found
        .or_else(|| in_usual_folders().filter(|path| path.is_file()))
        .ok_or_else(|| Fault::new("there is no such file beside the model"))
}

fn find(folder: &Path, path: &str) -> Option<PathBuf> {
    /// How many of a stale path's last names are tried under the model's folder.
    const DEEPEST_TAIL: usize = 8;

    // On Windows, so much as looking at `//host/share` would call that host.
    let is_share = path.starts_with("//") || path.starts_with("/??/");
    if !is_share && folder.join(path).exists() {
        return Some(folder.join(path));
    }
    let is_name = |name: &&str| !matches!(*name, "" | ".") && !name.contains(':');
    let names: Vec<&str> = path.split('/').filter(is_name).collect();
    (names.len().saturating_sub(DEEPEST_TAIL)..names.len()).find_map(|first| {
        names[first..].iter().try_fold(folder.to_owned(), |folder, name| entry_in_any_case(&folder, name))
    })
}

fn entry_in_any_case(folder: &Path, name: &str) -> Option<PathBuf> {
    if folder.join(name).exists() {
        return Some(folder.join(name));
    }
    let wanted = name.to_lowercase();
    let entries = fs::read_dir(folder.join(".")).ok()?.flatten().map(|entry| entry.file_name());
    let matching = entries.filter(|entry| entry.to_string_lossy().to_lowercase() == wanted);
    matching.min().map(|entry| folder.join(entry))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn references_are_found_however_they_were_written() {
        let folder = tempfile::tempdir().unwrap();
        for name in ["maps", "model.fbm", "Textures"] {
            fs::create_dir(folder.path().join(name)).unwrap();
        }
        for name in ["my skin.png", "100%25.png", "maps/Лицо.png", "model.fbm/hair.png", "Textures/eye.png"]
        {
            fs::write(folder.path().join(name), name).unwrap();
        }
        for (reference, name) in [
            ("my skin.png", "my skin.png"),
            ("./my%20skin.png", "my skin.png"),
            ("MY SKIN.PNG", "my skin.png"),
            ("C:\\Users\\artist\\my skin.png", "my skin.png"),
            ("file:///C:/Users/artist/my%20skin.png", "my skin.png"),
            ("\\\\studio\\share\\my skin.png", "my skin.png"),
            ("100%25.png", "100%25.png"),
            ("D:\\work\\hair.png", "model.fbm/hair.png"),
            ("eye.png", "Textures/eye.png"),
            ("maps\\%D0%9B%D0%B8%D1%86%D0%BE.png", "maps/Лицо.png"),
            ("/home/artist/Maps/лицо.png", "maps/Лицо.png"),
        ] {
            let mut model = Model::default();
            for _ in 0..2 {
                let bytes = read_beside(&folder.path().join("model.gltf"), reference, &mut model).unwrap();
                assert_eq!((&bytes[..], model.dependencies.len()), (name.as_bytes(), 1), "{reference}");
            }
        }
    }

    #[test]
    fn only_regular_files_within_the_limit_are_read() {
        let folder = tempfile::tempdir().unwrap();
        let cause = |path: &Path| read(path).unwrap_err().to_string();
        let path = folder.path().join("large.glb");
        assert_eq!(cause(&path), "there is no such file");
        assert_eq!(cause(folder.path()), "this is a folder, not a file");
        File::create(&path).unwrap().set_len(FILE_BYTES.max + 1).unwrap();
        assert_eq!(cause(&path), "1073741825 bytes in a file; the limit is 1073741824");
        if cfg!(unix) {
            assert!(cause(Path::new("/dev/null")).ends_with("not a regular file"));
        }
    }
}
