//! Reads model files into a [`Model`]. Each format has its own module.

mod affine;
mod bvh;
#[cfg(feature = "collada")]
mod collada;
mod dcc;
mod error;
#[cfg(feature = "fbx")]
mod fbx;
mod files;
mod gltf;
mod images;
#[cfg(test)]
mod mutation;
mod obj;
#[cfg(test)]
mod testing;
mod visibility;

use std::path::Path;

pub use error::ImportError;
use error::ReadError;
pub use files::are_side_files_unchanged;

use crate::error::ErrorKind;
use crate::limits;
use crate::model::Model;

/// The file name extensions of the model formats. A format whose feature is off is still listed, so that its
/// files get the error that names the feature.
const EXTENSIONS: &[&str] = &["gltf", "glb", "vrm", "vrma", "fbx", "dae", "obj", "bvh"];

/// Reads and validates a model, with the buffers and textures that it refers to.
pub fn load(path: &Path) -> Result<Model, ImportError> {
    from_bytes(path, &read_file(path)?)
}

/// Reads a whole regular file. Refuses one that is too large, or is the placeholder of a failed download.
pub fn read_file(path: &Path) -> Result<Vec<u8>, ImportError> {
    let bytes = files::read(path).and_then(|bytes| files::check_not_placeholder(&bytes).map(|()| bytes));
    bytes.map_err(|cause| ImportError { path: path.to_owned(), cause })
}

/// Like [`load`], for a file that is already in memory. `path` names the file in errors, and the file's
/// references are relative to it.
pub fn from_bytes(path: &Path, bytes: &[u8]) -> Result<Model, ImportError> {
    read(path, bytes).map_err(|cause| ImportError { path: path.to_owned(), cause })
}

/// Whether the extension, in any case, is that of a model format.
pub fn is_model_path(path: &Path) -> bool {
    EXTENSIONS.contains(&extension(path).as_str())
}

/// The extensions of the model formats, for a message.
pub fn listed_extensions() -> String {
    format!(".{}", EXTENSIONS.join(", ."))
}

fn read(path: &Path, bytes: &[u8]) -> Result<Model, ReadError> {
    limits::FILE_BYTES.check(bytes.len())?;
    files::check_not_placeholder(bytes)?;
    let model = match format(path, bytes).as_str() {
        "gltf" | "glb" | "vrm" | "vrma" => gltf::read(path, bytes),
        #[cfg(feature = "fbx")]
        "fbx" => fbx::read(path, bytes),
        #[cfg(not(feature = "fbx"))]
        "fbx" => Err(missing_feature("FBX", "fbx")),
        #[cfg(feature = "collada")]
        "dae" => collada::read(path, bytes),
        #[cfg(not(feature = "collada"))]
        "dae" => Err(missing_feature("COLLADA", "collada")),
        "obj" => obj::read(path, bytes),
        "bvh" => bvh::read(path, bytes),
        _ => Err(unknown_format()),
    }?;
    model.validate()?;
    Ok(model)
}

/// The file's format, as an extension. A known signature in the first bytes overrides the file's name.
fn format(path: &Path, bytes: &[u8]) -> String {
    let signatures: [(&[u8], &str); 3] =
        [(b"glTF", "glb"), (b"Kaydara FBX Binary", "fbx"), (b"; FBX", "fbx")];
    let signed = signatures.into_iter().find(|(signature, _)| bytes.starts_with(signature));
    signed.map_or_else(|| extension(path), |(_, format)| format.to_owned())
}

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

fn unknown_format() -> ReadError {
    let message = format!("not a model format that Throng reads ({})", listed_extensions());
    ReadError::of_kind(ErrorKind::UnsupportedFormat, message)
}

#[cfg(not(all(feature = "fbx", feature = "collada")))]
fn missing_feature(format: &str, feature: &str) -> ReadError {
    let message = format!("this build of Throng cannot read {format}; enable the Cargo feature `{feature}`");
    ReadError::of_kind(ErrorKind::UnsupportedFormat, message)
}
