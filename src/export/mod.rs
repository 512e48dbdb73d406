//! A [`Model`](crate::model::Model) into a file, one format a module.

mod glb;
pub mod merge;
mod obj;

use std::fmt;

pub use glb::glb;
pub use obj::obj;

use crate::model::Invalid;

/// Why a model could not be put into a file.
#[derive(Debug)]
pub enum ExportError {
    /// The model is not valid, or would pass a limit with the nodes and keys that the format needs.
    Invalid(Invalid),
    Image(png::EncodingError),
    TooLarge {
        bytes: usize,
    },
}

impl fmt::Display for ExportError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Invalid(invalid) => write!(f, "the model cannot be exported: {invalid}"),
            Self::Image(error) => write!(f, "a texture cannot be written as PNG: {error}"),
            Self::TooLarge { bytes } => write!(f, "the model takes {bytes} bytes; a GLB holds {}", u32::MAX),
        }
    }
}

impl std::error::Error for ExportError {}
