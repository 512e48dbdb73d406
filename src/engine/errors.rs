//! The errors of the modules below, as the one [`Error`] that the library returns.

use crate::error::{Error, ErrorKind};
use crate::import::ImportError;
use crate::limits::Exceeded;
use crate::scene::SceneError;

#[doc(hidden)]
impl From<ImportError> for Error {
    fn from(cause: ImportError) -> Self {
        Self::new(cause.kind(), cause)
    }
}

#[doc(hidden)]
impl From<SceneError> for Error {
    fn from(cause: SceneError) -> Self {
        Self::new(cause.kind(), cause)
    }
}

#[doc(hidden)]
impl From<Exceeded> for Error {
    fn from(cause: Exceeded) -> Self {
        Self::new(ErrorKind::LimitExceeded, cause)
    }
}

#[cfg(feature = "cli")]
#[doc(hidden)]
impl From<crate::output::OutputError> for Error {
    fn from(cause: crate::output::OutputError) -> Self {
        Self::new(ErrorKind::Io, cause)
    }
}
