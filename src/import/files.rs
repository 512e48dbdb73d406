//! Reading a model's file, and finding the files that it refers to.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;

use super::error::{Context, ReadError};
use crate::digest::Digest;
use crate::error::ErrorKind;
use crate::limits::FILE_BYTES;
use crate::memory;
use crate::model::{Model, SideFiles};

/// Reads a whole regular file. A pipe or a device might never end, so it is refused without being opened.
pub fn read(path: &Path) -> Result<Vec<u8>, ReadError> {
    let metadata = fs::metadata(path).map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => io_error("there is no such file"),
        _ => io_error(error),
    })?;
    if metadata.is_dir() {
        return Err(io_error("this is a folder, not a file"));
    } else if !metadata.is_file() {
        return Err(io_error("this is a pipe, a socket or a device, not a regular file"));
    }
    FILE_BYTES.check(metadata.len())?;
    memory::require("reading it", metadata.len())?;
    let mut bytes = Vec::with_capacity(metadata.len() as usize);
    File::open(path).and_then(|file| file.take(metadata.len()).read_to_end(&mut bytes)).map_err(io_error)?;
    Ok(bytes)
}

fn io_error(message: impl std::fmt::Display) -> ReadError {
    ReadError::of_kind(ErrorKind::Io, message)
}

/// Refuses the placeholders that a failed download or checkout leaves: an empty file, a Git LFS pointer or a
/// web page.
pub fn check_not_placeholder(bytes: &[u8]) -> Result<(), ReadError> {
    let head = bytes.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(bytes).trim_ascii_start();
    let starts_with =
        |text: &str| head.get(..text.len()).is_some_and(|head| head.eq_ignore_ascii_case(text.as_bytes()));
    if bytes.is_empty() {
        Err(ReadError::new("the file is empty"))
    } else if starts_with("version https://git-lfs") {
        Err(ReadError::new("this is a Git LFS pointer, not the file itself; run `git lfs pull`"))
    } else if starts_with("<!doctype html") || starts_with("<html") {
        Err(ReadError::new("this is a web page; download the raw file instead"))
    } else {
        Ok(())
    }
}

/// Reads a file that the model at `model_path` refers to, and lists the file in `model.dependencies`. An
/// error quotes `reference`.
pub fn read_beside(model_path: &Path, reference: &str, model: &mut Model) -> Result<Vec<u8>, ReadError> {
    let read = find_beside(model_path, reference, model).and_then(|path| {
        let bytes = read(&path);
        model.side_files.digests.insert(path.clone(), bytes.as_deref().ok().map(Digest::of));
        let bytes = bytes?;
        if !model.dependencies.contains(&path) {
            model.dependencies.push(path);
        }
        check_not_placeholder(&bytes)?;
        Ok(bytes)
    });
    read.with_context(|| format!("\"{reference}\""))
}

/// Like [`resolve`], and notes the outcome in `model.side_files`.
pub fn find_beside(model_path: &Path, reference: &str, model: &mut Model) -> Result<PathBuf, ReadError> {
    let path = resolve(model_path, reference);
    model.side_files.found.insert(reference.to_owned(), path.as_ref().ok().cloned());
    path
}

/// Whether the references of the model at `model_path` still lead to the same files, with the same content.
pub fn are_side_files_unchanged(model_path: &Path, seen: &SideFiles) -> bool {
    seen.found.iter().all(|(reference, path)| resolve(model_path, reference).ok() == *path)
        && seen.digests.iter().all(|(path, digest)| read(path).as_deref().ok().map(Digest::of) == *digest)
}

/// Finds the file that `reference` names. Artists paint in one image format and ship another, so an image may also
/// lie there under another suffix.
fn resolve(model_path: &Path, reference: &str) -> Result<PathBuf, ReadError> {
    const READ: [&str; 8] = ["png", "tga", "jpg", "jpeg", "webp", "bmp", "dds", "ktx2"];
    const NOT_READ: [&str; 9] = ["psd", "psb", "tif", "tiff", "exr", "tx", "xcf", "kra", "gif"];
    let (stem, suffix) = reference.rsplit_once('.').unwrap_or_default();
    let is_among = |suffixes: &[&str]| suffixes.iter().any(|other| other.eq_ignore_ascii_case(suffix));
    let twin =
        || READ.iter().find_map(|suffix| resolve_as_named(model_path, &format!("{stem}.{suffix}")).ok());
    match resolve_as_named(model_path, reference) {
        as_named if is_among(&NOT_READ) || (as_named.is_err() && is_among(&READ)) => {
            twin().map_or(as_named, Ok)
        }
        as_named => as_named,
    }
}

/// Exporters write references percent-encoded or not, with either
/// slash, in the wrong case, or as a path on the author's machine of which only the last components still
/// exist.
fn resolve_as_named(model_path: &Path, reference: &str) -> Result<PathBuf, ReadError> {
    let folder = model_path.parent().unwrap_or(Path::new(""));
    let written = reference.replace('\\', "/");
    let written = match written.split_once(':') {
        Some((scheme, rest)) if scheme.eq_ignore_ascii_case("file") => {
            rest.strip_prefix("//").unwrap_or(rest)
        }
        // A single letter is a Windows drive.
        Some((scheme, rest)) if scheme.len() > 1 && rest.starts_with("//") => {
            return Err(io_error("nothing is fetched from a network; put the file beside the model"));
        }
        _ => &written,
    };
    let decoded = percent_decode_str(written).decode_utf8().unwrap_or(written.into());
    let found = find(folder, &decoded).or_else(|| (decoded != written).then(|| find(folder, written))?);
    // FBX readers unpack embedded files to `MODEL.fbm`, and model sites put images in `textures`.
    let in_usual_folders = || {
        let name = decoded.rsplit('/').next()?;
        let unpacked = model_path.with_extension("fbm");
        entry_in_any_case(&unpacked, name)
            .or_else(|| entry_in_any_case(&entry_in_any_case(folder, "textures")?, name))
    };
    found
        .or_else(|| in_usual_folders().filter(|path| path.is_file()))
        .ok_or_else(|| io_error("there is no such file beside the model"))
}

fn find(folder: &Path, path: &str) -> Option<PathBuf> {
    /// How many trailing components of a stale path are tried under the model's folder.
    const MAX_TAIL_COMPONENTS: usize = 8;

    // On Windows, even testing whether `//host/share` exists would connect to that host.
    let is_share = path.starts_with("//") || path.starts_with("/??/");
    if !is_share && folder.join(path).exists() {
        return Some(folder.join(path));
    }
    let is_name = |name: &&str| !matches!(*name, "" | ".") && !name.contains(':');
    let names: Vec<&str> = path.split('/').filter(is_name).collect();
    (names.len().saturating_sub(MAX_TAIL_COMPONENTS)..names.len()).find_map(|first| {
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
        fs::write(folder.path().join("hair.psd"), "layers").unwrap();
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
            ("eye.TGA", "Textures/eye.png"),
            ("hair.psd", "model.fbm/hair.png"),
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
