//! Model files into a [`Model`](crate::model::Model), one format a module.

mod error;

pub use error::ImportError;
