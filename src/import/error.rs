//! The errors of the importers.

use std::any::Any;
use std::fmt;
use std::path::PathBuf;

use crate::error::{Error, ErrorKind};
use crate::limits::Exceeded;
use crate::model::Invalid;

/// Why a model file was refused.
#[derive(Debug)]
pub struct ImportError {
    pub path: PathBuf,
    pub cause: ReadError,
}

impl ImportError {
    /// One of `Io`, `UnsupportedFormat`, `LimitExceeded`, `OutOfMemory` and `InvalidModel`.
    pub fn kind(&self) -> ErrorKind {
        self.cause.kind
    }
}

impl fmt::Display for ImportError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.path.display(), self.cause)
    }
}

impl std::error::Error for ImportError {}

/// What is wrong in a file, and where. [`ImportError`] adds the file's path.
///
/// It does not implement `std::error::Error`, so that `?` can convert every type that does.
#[derive(Debug)]
pub struct ReadError {
    kind: ErrorKind,
    /// Outermost first: `mesh 2`, `primitive 0`, `POSITION`.
    locations: Vec<String>,
    message: String,
}

impl ReadError {
    /// An error of the kind [`ErrorKind::InvalidModel`].
    pub fn new(message: impl fmt::Display) -> Self {
        Self::of_kind(ErrorKind::InvalidModel, message)
    }

    pub fn of_kind(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self { kind, locations: Vec::new(), message: message.to_string() }
    }

    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Adds the location that encloses those given so far.
    pub fn inside(mut self, location: String) -> Self {
        self.locations.insert(0, location);
        self
    }
}

/// An `io::Error` is not taken as [`ErrorKind::Io`] here, because decoders also use that type for damaged data.
impl<E: std::error::Error + 'static> From<E> for ReadError {
    fn from(error: E) -> Self {
        let any: &dyn Any = &error;
        if let Some(own) = any.downcast_ref::<Error>() {
            return Self::of_kind(own.kind(), own);
        }
        let exceeds_limit = any.is::<Exceeded>()
            || any.downcast_ref::<Invalid>().is_some_and(|invalid| invalid.exceeds_limit);
        Self::of_kind(if exceeds_limit { ErrorKind::LimitExceeded } else { ErrorKind::InvalidModel }, error)
    }
}

impl fmt::Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.locations.is_empty() {
            write!(f, "{}: ", self.locations.join(", "))?;
        }
        f.write_str(&self.message)
    }
}

/// Adds the enclosing location to the error of a `Result`.
pub trait Context<T> {
    fn with_context(self, location: impl FnOnce() -> String) -> Result<T, ReadError>;
}

impl<T, E: Into<ReadError>> Context<T> for Result<T, E> {
    fn with_context(self, location: impl FnOnce() -> String) -> Result<T, ReadError> {
        self.map_err(|error| error.into().inside(location()))
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;
    use crate::import::{from_bytes, load};
    use crate::model::{Clip, Model};

    fn error_for(name: &str, text: &str) -> ImportError {
        from_bytes(Path::new(name), text.as_bytes()).unwrap_err()
    }

    fn gltf_kind(members: &str) -> ErrorKind {
        error_for("a.gltf", &format!(r#"{{"asset":{{"version":"2.0"}},{members}}}"#)).kind()
    }

    #[test]
    fn an_unreadable_file_or_buffer_is_an_io_error() {
        let folder = tempfile::tempdir().unwrap();
        assert_eq!(load(&folder.path().join("gone.glb")).unwrap_err().kind(), ErrorKind::Io);
        assert_eq!(load(folder.path()).unwrap_err().kind(), ErrorKind::Io);
        assert_eq!(gltf_kind(r#""buffers":[{"byteLength":1,"uri":"gone.bin"}]"#), ErrorKind::Io);
    }

    #[test]
    fn an_unknown_format_is_unsupported() {
        assert_eq!(error_for("a.blend", "BLENDER").kind(), ErrorKind::UnsupportedFormat);
    }

    #[test]
    fn a_format_whose_feature_is_off_names_the_feature() {
        for (name, feature, is_on) in
            [("a.fbx", "`fbx`", cfg!(feature = "fbx")), ("a.dae", "`collada`", cfg!(feature = "collada"))]
        {
            let error = error_for(name, "not a model");
            assert_eq!(
                error.kind(),
                if is_on { ErrorKind::InvalidModel } else { ErrorKind::UnsupportedFormat }
            );
            assert_eq!(error.to_string().contains(feature), !is_on, "{error}");
        }
    }

    #[test]
    fn a_limit_is_recognised_in_an_importer_and_in_validation() {
        let joints = vec!["0"; 16_385].join(",");
        assert_eq!(gltf_kind(&format!(r#""skins":[{{"joints":[{joints}]}}]"#)), ErrorKind::LimitExceeded);
        let model = Model { clips: vec![Clip { duration: 1e6, ..Clip::default() }], ..Model::default() };
        assert_eq!(ReadError::from(model.validate().unwrap_err()).kind, ErrorKind::LimitExceeded);
    }

    #[test]
    fn anything_else_is_an_invalid_model() {
        assert_eq!(gltf_kind(r#""nodes":[{"children":[0]}]"#), ErrorKind::InvalidModel);
        assert_eq!(
            gltf_kind(r#""buffers":[{"byteLength":1,"uri":"data:;base64,@"}]"#),
            ErrorKind::InvalidModel
        );
        assert_eq!(error_for("a.obj", "f 1 2 3\n").kind(), ErrorKind::InvalidModel);
    }
}
