//! The error that the library returns.

use std::fmt;

/// Why a scene could not be loaded, run or drawn.
///
/// Its text is for people, and names the file, the place and the cause. Programs match on [`Error::kind`].
#[derive(Clone, Debug)]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

/// What went wrong, for a program to act on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A file could not be read or written, or the system refused a thread, a socket or a window.
    Io,
    /// A model file is damaged, or breaks the rules of its format.
    InvalidModel,
    /// A scene, an override or a character built in code has a wrong key or value.
    InvalidScene,
    /// A file is in a format that Throng does not read, or that this build's Cargo features leave out.
    UnsupportedFormat,
    /// A name that the program looked up does not exist, or fits several items.
    UnknownName,
    /// An argument is out of range, or belongs to another engine or another kind of character.
    InvalidArgument,
    /// An input is past one of the limits that the manual lists.
    LimitExceeded,
    /// The crowd or its frame does not fit in main memory or on the graphics device.
    OutOfMemory,
    /// There is no graphics adapter, the device failed, or it rejected a shader or a pipeline.
    Gpu,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self { kind, message: message.to_string() }
    }

    /// What went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
