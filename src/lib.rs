//! Throng animates and draws very large crowds.

pub mod animation;
pub mod bake;
pub mod crowd;
pub mod export;
pub mod frame;
pub mod import;
pub mod limits;
pub mod model;
pub mod output;
pub mod random;
pub mod scene;
pub mod text;
