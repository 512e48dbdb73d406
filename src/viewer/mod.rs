//! The interactive viewer: a window with camera controls, key bindings and a HUD.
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

/// The viewer's settings, other than the initial scene.
pub struct LaunchOptions<'a> {
    /// The scene's path or built-in name. It is kept, with `options`, for reloading.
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

/// How the viewer ended. If the viewer could not start, the engine is returned for a headless run.
pub enum ViewerExit {
    Closed,
    /// No window could be opened. The string gives the reason.
    NoDisplay(Engine, String),
    NoAdapter(Engine),
}

/// Shows `engine` until the window closes. Ends each frame with `puffin`'s `new_frame`.
pub fn run(engine: Engine, launch: LaunchOptions) -> Result<ViewerExit, Error> {
    app::run(engine, launch)
}
