//! Throng animates and draws very large crowds.

pub mod bake;
pub mod crowd;
pub mod export;
pub mod import;
pub mod limits;
pub mod model;
pub mod output;
pub mod text;
