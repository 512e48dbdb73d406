//! The event loop: opening the window, deciding when to draw, and ending.

use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use winit::application::ApplicationHandler;
use winit::dpi::{LogicalSize, Size};
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoop};
use winit::window::WindowId;

use super::screen::Screen;
use super::session::Session;
use super::window::Window;
use super::{LaunchOptions, ViewerExit};
use crate::engine::Engine;
use crate::error::{Error, ErrorKind};
use crate::render::GpuError;

/// How often an idle window checks for Ctrl-C.
const IDLE_POLL_INTERVAL: Duration = Duration::from_millis(100);
const DEFAULT_SIZE_POINTS: [f64; 2] = [1280.0, 720.0];

/// Why the loop ended before the user closed the window.
enum ExitReason {
    NoDisplay(String),
    NoAdapter,
    Failed(Error),
}

struct App<'a> {
    launch: LaunchOptions<'a>,
    session: Session,
    window: Option<Window>,
    exit_reason: Option<ExitReason>,
}

pub fn run(engine: Engine, launch: LaunchOptions) -> Result<ViewerExit, Error> {
    let event_loop = match catch_winit_panic(EventLoop::new) {
        Ok(event_loop) => event_loop,
        Err(cause) => return Ok(ViewerExit::NoDisplay(engine, cause)),
    };
    let mut app = App { launch, session: Session::new(engine), window: None, exit_reason: None };
    let loop_result = event_loop.run_app(&mut app);
    let engine = app.session.engine;
    match app.exit_reason {
        Some(ExitReason::NoDisplay(cause)) => Ok(ViewerExit::NoDisplay(engine, cause)),
        Some(ExitReason::NoAdapter) => Ok(ViewerExit::NoAdapter(engine)),
        Some(ExitReason::Failed(error)) => Err(error),
        None => loop_result.map(|()| ViewerExit::Closed).map_err(|error| {
            Error::new(ErrorKind::Io, format!("the connection to the display was lost: {error}"))
        }),
    }
}

impl App<'_> {
    fn open(&mut self, event_loop: &ActiveEventLoop) -> Result<Window, ExitReason> {
        let size = match self.launch.size {
            Some(pixels) => Size::Physical(pixels.into()),
            None => Size::Logical(default_size(event_loop)),
        };
        let attributes =
            winit::window::Window::default_attributes().with_title("Throng").with_inner_size(size);
        let native =
            catch_winit_panic(|| event_loop.create_window(attributes)).map_err(ExitReason::NoDisplay)?;
        let screen = Screen::new(Arc::new(native), event_loop.owned_display_handle(), &self.launch.adapter);
        let screen = screen.map_err(|error| match error {
            GpuError::NoAdapter => ExitReason::NoAdapter,
            other => ExitReason::Failed(other.into()),
        })?;
        Window::new(screen, &mut self.session, &self.launch).map_err(ExitReason::Failed)
    }

    fn exit(&mut self, event_loop: &ActiveEventLoop, exit_reason: ExitReason) {
        self.exit_reason.get_or_insert(exit_reason);
        event_loop.exit();
    }

    fn is_done(&self) -> bool {
        let frames = self.window.as_ref().map_or(0, |window| window.frames);
        self.session.is_closing
            || self.launch.stop.load(Ordering::Relaxed)
            || self.launch.frames.is_some_and(|max_frames| frames >= max_frames)
    }
}

impl ApplicationHandler for App<'_> {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        if self.window.is_none() {
            match self.open(event_loop) {
                Ok(window) => self.window = Some(window),
                Err(exit_reason) => self.exit(event_loop, exit_reason),
            }
        }
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let is_running = !self.is_done() && self.exit_reason.is_none();
        let Some(window) = self.window.as_mut().filter(|_| is_running) else { return };
        match event {
            WindowEvent::CloseRequested | WindowEvent::Destroyed => self.session.is_closing = true,
            WindowEvent::RedrawRequested => {
                if let Err(error) = window.frame(&mut self.session) {
                    self.exit(event_loop, ExitReason::Failed(error));
                }
            }
            event => window.event(&event, &mut self.session),
        }
    }

    fn about_to_wait(&mut self, event_loop: &ActiveEventLoop) {
        if self.is_done() {
            event_loop.exit();
        } else if let Some(window) = &mut self.window {
            window.request_frame();
        }
        event_loop.set_control_flow(ControlFlow::WaitUntil(Instant::now() + IDLE_POLL_INTERVAL));
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        // Drop the surface while its display connection is still open.
        self.window = None;
    }
}

/// [`DEFAULT_SIZE_POINTS`], or less where that would leave the monitor no room for a title bar and a task bar.
fn default_size(event_loop: &ActiveEventLoop) -> LogicalSize<f64> {
    let [width, height] = DEFAULT_SIZE_POINTS;
    let monitor = event_loop.primary_monitor().or_else(|| event_loop.available_monitors().next());
    let monitor_size = monitor.map(|monitor| monitor.size().to_logical::<f64>(monitor.scale_factor()));
    match monitor_size.filter(|monitor_size| monitor_size.width > 0.0 && monitor_size.height > 0.0) {
        Some(monitor_size) => {
            LogicalSize::new(width.min(monitor_size.width), height.min(monitor_size.height * 0.9))
        }
        None => LogicalSize::new(width, height),
    }
}

/// `winit` panics if a library or an X extension is missing. Returns the panic's message as an error.
fn catch_winit_panic<T, E: ToString>(open: impl FnOnce() -> Result<T, E>) -> Result<T, String> {
    let hook = panic::take_hook();
    panic::set_hook(Box::new(|_| {}));
    let result = panic::catch_unwind(AssertUnwindSafe(open));
    panic::set_hook(hook);
    match result {
        Ok(opened) => opened.map_err(|error| without_source_line(&error.to_string()).to_owned()),
        Err(payload) => {
            let text = payload.downcast_ref::<String>().map(String::as_str);
            Err(text.or(payload.downcast_ref().copied()).unwrap_or("the window system failed").to_owned())
        }
    }
}

/// Strips the source location with which `winit`'s errors begin.
fn without_source_line(error: &str) -> &str {
    let cause =
        error.strip_prefix("os error at ").and_then(|rest| rest.split_once(".rs:")?.1.split_once(": "));
    cause.map_or(error, |(_, cause)| cause)
}
