//! Model files into a [`Model`], one format a module.

mod affine;
mod collada;
mod dcc;
mod error;
mod fbx;
mod files;
mod gltf;
mod images;
#[cfg(test)]
mod mutation;
mod obj;
#[cfg(test)]
mod testing;

use std::path::Path;

use error::Fault;
pub use error::ImportError;

use crate::limits;
use crate::model::Model;

/// The file name extensions of the formats that can be read.
const EXTENSIONS: &[&str] = &["gltf", "glb", "vrm", "fbx", "dae", "obj"];

/// Reads and validates a model, with the buffers and textures that it refers to.
pub fn load(path: &Path) -> Result<Model, ImportError> {
    from_bytes(path, &read_file(path)?)
}

/// The bytes of a regular file that is not too large, nor what a failed download leaves.
pub fn read_file(path: &Path) -> Result<Vec<u8>, ImportError> {
    let bytes = files::read(path).and_then(|bytes| files::check_not_placeholder(&bytes).map(|()| bytes));
    bytes.map_err(|fault| ImportError { path: path.to_owned(), fault })
}

/// As [`load`], for a file that is already in memory. `path` names it and anchors its references.
pub fn from_bytes(path: &Path, bytes: &[u8]) -> Result<Model, ImportError> {
    read(path, bytes).map_err(|fault| ImportError { path: path.to_owned(), fault })
}

/// Whether the extension, in any case, is that of a model format.
pub fn is_model_path(path: &Path) -> bool {
    EXTENSIONS.contains(&extension(path).as_str())
}

/// The extensions of the model formats, for a message.
pub fn listed_extensions() -> String {
    format!(".{}", EXTENSIONS.join(", ."))
}

fn read(path: &Path, bytes: &[u8]) -> Result<Model, Fault> {
    limits::FILE_BYTES.check(bytes.len())?;
    files::check_not_placeholder(bytes)?;
    let model = match format(path, bytes).as_str() {
        "gltf" | "glb" | "vrm" => gltf::read(path, bytes),
        "fbx" => fbx::read(path, bytes),
        "dae" => collada::read(path, bytes),
        "obj" => obj::read(path, bytes),
        _ => Err(unknown_format()),
    }?;
    model.validate()?;
    Ok(model)
}

/// The extension that the file should have: a signature outranks the name.
fn format(path: &Path, bytes: &[u8]) -> String {
    let signatures: [(&[u8], &str); 3] =
        [(b"glTF", "glb"), (b"Kaydara FBX Binary", "fbx"), (b"; FBX", "fbx")];
    let signed = signatures.into_iter().find(|(signature, _)| bytes.starts_with(signature));
    signed.map_or_else(|| extension(path), |(_, format)| format.to_owned())
}

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

fn unknown_format() -> Fault {
    Fault::new(format_args!("not a model format that Throng reads ({})", listed_extensions()))
}
