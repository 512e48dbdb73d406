use std::fmt;
use std::path::PathBuf;

/// Why a model file was refused.
#[derive(Debug)]
pub struct ImportError {
    pub path: PathBuf,
    pub fault: Fault,
}

/// What is wrong and where, in a file that the caller knows.
#[derive(Debug)]
pub struct Fault {
    /// Outermost first: `mesh 2`, `primitive 0`, `POSITION`.
    places: Vec<String>,
    cause: String,
}

impl Fault {
    pub fn new(cause: impl fmt::Display) -> Self {
        Self { places: Vec::new(), cause: cause.to_string() }
    }
}

impl<E: std::error::Error> From<E> for Fault {
    fn from(error: E) -> Self {
        Self::new(error)
    }
}

/// Adds the enclosing place to a fault on its way out.
pub trait Within<T> {
    fn within(self, place: impl FnOnce() -> String) -> Result<T, Fault>;
}

impl<T, E: Into<Fault>> Within<T> for Result<T, E> {
    fn within(self, place: impl FnOnce() -> String) -> Result<T, Fault> {
        self.map_err(|error| {
            let mut fault = error.into();
            fault.places.insert(0, place());
            fault
        })
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.places.is_empty() {
            write!(f, "{}: ", self.places.join(", "))?;
        }
        f.write_str(&self.cause)
    }
}

impl fmt::Display for ImportError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.path.display(), self.fault)
    }
}

impl std::error::Error for ImportError {}
