//! The window: its camera, its keys and its HUD.

use std::path::PathBuf;
use std::sync::atomic::AtomicBool;

use crate::engine::{Engine, Error, Options};
use crate::render::AdapterChoice;

/// What the window needs besides the scene that it starts with.
pub struct Launch<'a> {
    /// The path or built-in name that the scene was loaded by, and how, for loading it again.
    pub scene: PathBuf,
    pub options: Options,
    pub adapter: AdapterChoice,
    /// Closes after this many frames.
    pub frames: Option<u64>,
    /// Set by Ctrl-C.
    pub stop: &'a AtomicBool,
}

/// How a run in a window ended. Each holds the engine as it was then.
pub enum Ending {
    Closed(Engine),
    /// No window could be opened, and why.
    NoDisplay(Engine, String),
    NoAdapter(Engine),
}

/// Shows `engine` until the window closes. Ends each frame with `puffin`'s `new_frame`.
pub fn run(engine: Engine, launch: Launch) -> Result<Ending, Error> {
    todo!()
}
