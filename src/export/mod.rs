//! Writes a [`Model`](crate::model::Model) to a file. Each format has its own module.

mod character;
mod glb;
mod merge;
mod obj;
pub mod png;

use std::fmt;

pub use character::{Appearance, merge_character};
pub use glb::glb;
pub use obj::obj;

use crate::model::Invalid;

/// Why a model could not be exported.
#[derive(Debug)]
pub enum ExportError {
    /// The model is invalid, or would exceed a limit once the nodes and keys that the format needs are added.
    Invalid(Invalid),
    Image(std::io::Error),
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
