//! The window: its camera, its keys and its HUD.
//!
//! Keys, clicks and widgets all become commands to a [`session::Session`], which needs neither a window
//! nor a GPU. [`app`] runs the event loop, and [`window`] makes each frame.

mod app;
mod camera;
mod compose;
mod hud;
mod input;
mod keys;
mod meter;
mod notices;
mod pick;
mod reload;
mod screen;
mod selection;
mod session;
mod watch;
mod window;

use std::path::PathBuf;
use std::sync::atomic::AtomicBool;

use crate::engine::{Engine, Options};
use crate::error::Error;
use crate::render::AdapterChoice;

/// What the window needs besides the scene that it starts with.
pub struct Launch<'a> {
    /// The path or built-in name that the scene was loaded by, and how, for loading it again.
    pub scene: PathBuf,
    pub options: Options,
    /// In pixels. The default suits the monitor.
    pub size: Option<[u32; 2]>,
    pub adapter: AdapterChoice,
    /// Closes after this many frames.
    pub frames: Option<u64>,
    /// Set by Ctrl-C.
    pub stop: &'a AtomicBool,
}

/// How a run in a window ended. One that never began gives the engine back.
pub enum Ending {
    Closed,
    /// No window could be opened, and why.
    NoDisplay(Engine, String),
    NoAdapter(Engine),
}

/// Shows `engine` until the window closes. Ends each frame with `puffin`'s `new_frame`.
pub fn run(engine: Engine, launch: Launch) -> Result<Ending, Error> {
    app::run(engine, launch)
}
