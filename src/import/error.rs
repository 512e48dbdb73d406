use std::fmt;
use std::path::PathBuf;

/// Why a model file was refused.
#[derive(Debug)]
pub struct ImportError {
    pub path: PathBuf,
    pub cause: ReadError,
}

/// What is wrong and where, in a file that the caller knows.
#[derive(Debug)]
pub struct ReadError {
    /// Outermost first: `mesh 2`, `primitive 0`, `POSITION`.
    places: Vec<String>,
    cause: String,
}

impl ReadError {
    pub fn new(cause: impl fmt::Display) -> Self {
        Self { places: Vec::new(), cause: cause.to_string() }
    }

    pub fn inside(mut self, place: String) -> Self {
        self.places.insert(0, place);
        self
    }
}

impl<E: std::error::Error> From<E> for ReadError {
    fn from(error: E) -> Self {
        Self::new(error)
    }
}

/// Adds the enclosing place to a fault on its way out.
pub trait Context<T> {
    fn with_context(self, place: impl FnOnce() -> String) -> Result<T, ReadError>;
}

impl<T, E: Into<ReadError>> Context<T> for Result<T, E> {
    fn with_context(self, place: impl FnOnce() -> String) -> Result<T, ReadError> {
        self.map_err(|error| error.into().inside(place()))
    }
}

impl fmt::Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.places.is_empty() {
            write!(f, "{}: ", self.places.join(", "))?;
        }
        f.write_str(&self.cause)
    }
}

impl fmt::Display for ImportError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.path.display(), self.cause)
    }
}

impl std::error::Error for ImportError {}
