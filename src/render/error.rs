//! What can go wrong with a graphics adapter.

use std::fmt;

use crate::error::{Error, ErrorKind};

#[derive(Clone, Debug)]
pub enum GpuError {
    /// None at all, or none that can draw to the window.
    NoAdapter,
    /// What was asked for, and the adapters that there are.
    NoSuchAdapter(String, Vec<String>),
    /// With the driver's version.
    UnusableGl(String),
    TooLarge {
        what: &'static str,
        size: u64,
        limit: u64,
    },
    OutOfMemory,
    Failed(String),
}

impl fmt::Display for GpuError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoAdapter if cfg!(target_os = "linux") => f.write_str(
                "no graphics adapter was found; install your GPU's driver, or for a software one the package \
                 mesa-vulkan-drivers (Debian, Ubuntu, Fedora) or vulkan-swrast (Arch)",
            ),
            Self::NoAdapter => f.write_str("no graphics adapter was found; install your GPU's driver"),
            Self::NoSuchAdapter(wanted, known) => {
                write!(f, "no adapter matches {wanted}; there are: {}", known.join("; "))
            }
            Self::UnusableGl(version) => {
                write!(f, "wgpu cannot draw with this driver's GL, version {version}; use its Vulkan")
            }
            Self::TooLarge { what, size, limit } => {
                write!(f, "too large for the adapter: {size} {what}; its limit is {limit}")
            }
            Self::OutOfMemory => {
                f.write_str("the graphics device is out of memory; lower the count or the picture's size")
            }
            Self::Failed(cause) => write!(f, "the graphics device failed: {cause}"),
        }
    }
}

impl std::error::Error for GpuError {}

impl From<wgpu::Error> for GpuError {
    fn from(error: wgpu::Error) -> Self {
        match error {
            wgpu::Error::OutOfMemory { .. } => Self::OutOfMemory,
            other => Self::Failed(other.to_string()),
        }
    }
}

#[doc(hidden)]
impl From<GpuError> for Error {
    fn from(error: GpuError) -> Self {
        let is_size = matches!(error, GpuError::TooLarge { .. } | GpuError::OutOfMemory);
        Self::new(if is_size { ErrorKind::OutOfMemory } else { ErrorKind::Gpu }, error)
    }
}
