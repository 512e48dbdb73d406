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
use super::{Ending, Launch};
use crate::engine::Engine;
use crate::error::{Error, ErrorKind};
use crate::render::GpuError;

/// How often a window that draws nothing still looks for Ctrl-C.
const IDLE: Duration = Duration::from_millis(100);
const USUAL_POINTS: [f64; 2] = [1280.0, 720.0];

/// Why the loop ended before the user closed the window.
enum Halt {
    NoDisplay(String),
    NoAdapter,
    Failed(Error),
}

struct App<'a> {
    launch: Launch<'a>,
    session: Session,
    window: Option<Window>,
    halt: Option<Halt>,
}

pub fn run(engine: Engine, launch: Launch) -> Result<Ending, Error> {
    let event_loop = match without_panic(EventLoop::new) {
        Ok(event_loop) => event_loop,
        Err(cause) => return Ok(Ending::NoDisplay(engine, cause)),
    };
    let mut app = App { launch, session: Session::new(engine), window: None, halt: None };
    let looped = event_loop.run_app(&mut app);
    let engine = app.session.engine;
    match app.halt {
        Some(Halt::NoDisplay(cause)) => Ok(Ending::NoDisplay(engine, cause)),
        Some(Halt::NoAdapter) => Ok(Ending::NoAdapter(engine)),
        Some(Halt::Failed(error)) => Err(error),
        None => looped.map(|()| Ending::Closed).map_err(|error| {
            Error::new(ErrorKind::Io, format!("the connection to the display was lost: {error}"))
        }),
    }
}

impl App<'_> {
    fn open(&mut self, event_loop: &ActiveEventLoop) -> Result<Window, Halt> {
        let size = match self.launch.size {
            Some(pixels) => Size::Physical(pixels.into()),
            None => Size::Logical(usual_size(event_loop)),
        };
        let attributes =
            winit::window::Window::default_attributes().with_title("Throng").with_inner_size(size);
        let native = without_panic(|| event_loop.create_window(attributes)).map_err(Halt::NoDisplay)?;
        let screen = Screen::new(Arc::new(native), event_loop.owned_display_handle(), &self.launch.adapter);
        let screen = screen.map_err(|error| match error {
            GpuError::NoAdapter => Halt::NoAdapter,
            other => Halt::Failed(other.into()),
        })?;
        Window::new(screen, &mut self.session, &self.launch).map_err(Halt::Failed)
    }

    fn halt(&mut self, event_loop: &ActiveEventLoop, halt: Halt) {
        self.halt.get_or_insert(halt);
        event_loop.exit();
    }

    fn is_done(&self) -> bool {
        let frames = self.window.as_ref().map_or(0, |window| window.frames);
        self.session.is_closing
            || self.launch.stop.load(Ordering::Relaxed)
            || self.launch.frames.is_some_and(|most| frames >= most)
    }
}

impl ApplicationHandler for App<'_> {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        if self.window.is_none() {
            match self.open(event_loop) {
                Ok(window) => self.window = Some(window),
                Err(halt) => self.halt(event_loop, halt),
            }
        }
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let is_running = !self.is_done() && self.halt.is_none();
        let Some(window) = self.window.as_mut().filter(|_| is_running) else { return };
        match event {
            WindowEvent::CloseRequested | WindowEvent::Destroyed => self.session.is_closing = true,
            WindowEvent::RedrawRequested => {
                if let Err(error) = window.frame(&mut self.session) {
                    self.halt(event_loop, Halt::Failed(error));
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
        event_loop.set_control_flow(ControlFlow::WaitUntil(Instant::now() + IDLE));
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        // The surface must go while the display that it belongs to is still open.
        self.window = None;
    }
}

/// [`USUAL_POINTS`], or less where that would leave the monitor no room for a title bar and a task bar.
fn usual_size(event_loop: &ActiveEventLoop) -> LogicalSize<f64> {
    let [width, height] = USUAL_POINTS;
    let monitor = event_loop.primary_monitor().or_else(|| event_loop.available_monitors().next());
    let room = monitor.map(|monitor| monitor.size().to_logical::<f64>(monitor.scale_factor()));
    match room.filter(|room| room.width > 0.0 && room.height > 0.0) {
        Some(room) => LogicalSize::new(width.min(room.width), height.min(room.height * 0.9)),
        None => LogicalSize::new(width, height),
    }
}

/// `winit` panics where a library or an X extension is missing. This gives its words as a cause.
fn without_panic<T, E: ToString>(open: impl FnOnce() -> Result<T, E>) -> Result<T, String> {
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

/// `winit`'s errors begin with the place in its own source that raised them.
fn without_source_line(error: &str) -> &str {
    let cause =
        error.strip_prefix("os error at ").and_then(|rest| rest.split_once(".rs:")?.1.split_once(": "));
    cause.map_or(error, |(_, cause)| cause)
}
