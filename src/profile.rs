//! Profiler scopes, which compile to nothing without the `puffin` feature.

#[cfg(feature = "puffin")]
pub(crate) use puffin::{profile_function as function, profile_scope as scope};

#[cfg(not(feature = "puffin"))]
macro_rules! nothing {
    ($($label:expr),*) => { $(_ = $label;)* };
}

#[cfg(not(feature = "puffin"))]
pub(crate) use {nothing as function, nothing as scope};
