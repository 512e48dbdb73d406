//! Models into a character that is ready to play.

pub mod assemble;
pub mod atlas;
pub mod merge;
