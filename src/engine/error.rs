use std::fmt;

/// Why a scene could not be loaded or run. Its text names the file, the place and the cause.
#[derive(Debug)]
pub struct Error(String);

impl Error {
    pub(crate) fn new(cause: impl fmt::Display) -> Self {
        Self(cause.to_string())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

macro_rules! from {
    ($($cause:ty),*) => {$(
        #[doc(hidden)]
        impl From<$cause> for Error {
            fn from(cause: $cause) -> Self {
                Self::new(cause)
            }
        }
    )*};
}

from!(
    crate::crowd::TooLarge,
    crate::export::ExportError,
    crate::import::ImportError,
    crate::limits::Exceeded,
    crate::output::OutputError,
    crate::render::GpuError,
    crate::scene::SceneError
);
