//! An open window: its events, and each of its frames from input to present.

use std::path::PathBuf;
use std::time::Instant;

use winit::event::WindowEvent;

use super::LaunchOptions;
use super::compose::Compositor;
use super::hud::Hud;
use super::input::Input;
use super::meter::FrameMeter;
use super::reload::{ReloadEvent, Reloader};
use super::screen::Screen;
use super::session::{Command, Session, WindowRequest};
use crate::engine::Engine;
use crate::error::{Error, ErrorKind};
use crate::export::png::encode_png;
use crate::output;
use crate::render::{Offscreen, PassTimes, Renderer};

pub struct Window {
    /// The number of frames presented.
    pub frames: u64,
    /// `None` after a frame has failed, until the next frame creates another.
    renderer: Option<Renderer>,
    compositor: Compositor,
    hud: Hud,
    screen: Screen,
    input: Input,
    meter: FrameMeter,
    /// Of the latest frame whose timestamps have come back.
    pass_times: Option<PassTimes>,
    reloader: Reloader,
    title: String,
    /// The previous frame's end time and duration in seconds. `None` if the window has been hidden since.
    last_frame: Option<(Instant, f32)>,
}

impl Window {
    pub fn new(screen: Screen, session: &mut Session, launch: &LaunchOptions) -> Result<Self, Error> {
        if let Some(message) = session.engine.suit_adapter(&screen.gpu, &launch.options)? {
            session.notices.info(message);
        }
        session.engine.prepare_for(Some(&screen.gpu));
        let renderer = session.engine.renderer(&screen.gpu, Offscreen::FORMAT)?;
        renderer.warnings.iter().for_each(|warning| session.notices.warn(warning));
        let options = session.engine.share_with(launch.options.clone());
        let files = session.engine.files().to_vec();
        Ok(Self {
            frames: 0,
            renderer: Some(renderer),
            compositor: Compositor::new(&screen.gpu, screen.format())?,
            hud: Hud::new(&screen),
            screen,
            input: Input::default(),
            meter: FrameMeter::default(),
            pass_times: None,
            reloader: Reloader::start(launch.scene.clone(), options, files)?,
            title: String::new(),
            last_frame: None,
        })
    }

    pub fn event(&mut self, event: &WindowEvent, session: &mut Session) {
        match event {
            WindowEvent::Resized(size) => self.screen.resize((*size).into()),
            WindowEvent::Occluded(is_occluded) => self.screen.is_occluded = *is_occluded,
            WindowEvent::DroppedFile(path) => self.reloader.open(path.clone()),
            _ => {}
        }
        let is_for_hud = self.hud.event(&self.screen, event, self.input.pointer);
        if let Some(command) = self.input.event(event, is_for_hud, self.screen.native.scale_factor() as f32) {
            session.execute(command);
        }
    }

    /// Requests the next frame if the window is visible. Simulation time stops while the window is hidden.
    pub fn request_frame(&mut self) {
        if self.screen.is_showing() {
            self.screen.native.request_redraw();
        } else {
            self.last_frame = None;
        }
    }

    pub fn frame(&mut self, session: &mut Session) -> Result<(), Error> {
        if self.screen.size().contains(&0) {
            return Ok(());
        }
        self.handle_reload_events(session)?;
        // Time a frame from the end of the previous frame, because some platforms wait for vsync between the
        // two.
        let (start, seconds) = self.last_frame.take().unwrap_or((Instant::now(), 0.0));
        if let Err(error) = self.draw_crowd(session, seconds) {
            // The renderer may have failed part way through the frame, and the smaller scene needs its memory.
            // That is only freed once the GPU is idle, and the wait fails if the device no longer works.
            self.renderer = None;
            self.screen.gpu.wait()?;
            session.roll_back(error)?;
            return Ok(());
        }
        session.remember_as_good();
        self.handle_requests(session);
        let commands = self.present(session)?;

        let end = Instant::now();
        let seconds = (end - start).as_secs_f32();
        self.last_frame = Some((end, seconds));
        self.record_times(seconds * 1e3, session);
        self.set_title(session.title());
        commands.into_iter().for_each(|command| session.execute(command));
        puffin::GlobalProfiler::lock().new_frame();
        Ok(())
    }

    /// Reports the frame's times to the HUD and to the scene's frame budget.
    fn record_times(&mut self, frame_ms: f32, session: &mut Session) {
        let stages = session.engine.times();
        let Some(renderer) = &mut self.renderer else { return };
        let latest = renderer.timer.collect(&self.screen.gpu).pop();
        self.pass_times = latest.map(|(_, times)| times).or(self.pass_times);
        let passes = self.pass_times;
        self.meter.record(frame_ms, stages, passes, renderer.bytes());
        self.meter.counts = renderer.counts();
        // Exclude the wait for vsync from the budget, because lowering quality would not shorten that wait.
        let work_ms = match passes.filter(|_| session.vsync) {
            Some(passes) => f32::max(passes.iter().sum(), stages.0.iter().sum()),
            None => frame_ms,
        };
        session.engine.meet_budget(work_ms);
    }

    /// Simulates this frame while the GPU is still drawing the previous frame.
    fn draw_crowd(&mut self, session: &mut Session, seconds: f32) -> Result<(), Error> {
        session.engine.resize(self.screen.size());
        session.step(seconds, self.input.flight())?;
        self.screen.wait_for_frame_in_flight()?;
        self.compositor.resize(&self.screen.gpu, self.screen.size())?;
        let renderer = match &mut self.renderer {
            Some(renderer) => renderer,
            dropped => dropped.insert(session.engine.renderer(&self.screen.gpu, Offscreen::FORMAT)?),
        };
        session.engine.draw(renderer, &self.compositor.picture.view, None)
    }

    /// Presents the picture under the HUD, and returns what the HUD's widgets asked for.
    fn present(&mut self, session: &Session) -> Result<Vec<Command>, Error> {
        self.screen.set_vsync(session.vsync);
        let Some(texture) = self.screen.acquire()? else {
            self.screen.gpu.wait()?;
            return Ok(Vec::new());
        };
        let (overlay, commands) = self.hud.frame(&self.screen, session, &self.meter);
        let target = texture.texture.create_view(&Default::default());
        let submission = self.compositor.draw(&self.screen.gpu, &target, overlay)?;
        self.screen.present(texture, submission);
        self.frames += 1;
        Ok(commands)
    }

    fn handle_reload_events(&mut self, session: &mut Session) -> Result<(), Error> {
        while let Some(event) = self.reloader.poll_event() {
            session.notices.loading = None;
            match event {
                ReloadEvent::Loading(path) => session.notices.loading = Some(path),
                ReloadEvent::Failed(error) => session.notices.report_error(error),
                ReloadEvent::Loaded(engine) => {
                    if let Err(error) = self.replace_scene(*engine, session) {
                        self.screen.gpu.check()?;
                        session.notices.report_error(error);
                    }
                }
            }
        }
        Ok(())
    }

    /// Replaces the old scene only after the new scene has proved to fit in memory and on the adapter.
    fn replace_scene(&mut self, mut engine: Engine, session: &mut Session) -> Result<(), Error> {
        engine.prepare_for(Some(&self.screen.gpu));
        let file_settings = session.prepare_replacement(&mut engine)?;
        let mut renderer = engine.renderer(&self.screen.gpu, Offscreen::FORMAT)?;
        engine.upload(&mut renderer)?;
        let warnings = engine.warnings().iter().chain(&renderer.warnings);
        warnings.for_each(|warning| session.notices.warn(warning));
        session.replace_engine(engine, file_settings);
        self.renderer = Some(renderer);
        Ok(())
    }

    fn handle_requests(&mut self, session: &mut Session) {
        for request in std::mem::take(&mut session.window_requests) {
            match request {
                WindowRequest::Reload => self.reloader.reload(),
                WindowRequest::Screenshot => match self.save_picture() {
                    Ok(path) => session.notices.info(format!("saved {}", path.display())),
                    Err(error) => session.notices.report_error(error),
                },
            }
        }
    }

    /// Saves a screenshot in the current folder, with the first unused number.
    fn save_picture(&self) -> Result<PathBuf, Error> {
        let mut paths = (1_u64..).map(|number| PathBuf::from(format!("throng-{number}.png")));
        let path = paths.find(|path| !path.exists()).unwrap_or_default();
        let pixels = self.compositor.picture.read(&self.screen.gpu)?;
        let colors: Vec<u8> =
            pixels.as_chunks().0.iter().flat_map(|&[red, green, blue, _]| [red, green, blue]).collect();
        let png = encode_png(&colors, self.compositor.size().into(), image::ColorType::Rgb8);
        output::write_atomically(&path, &png.map_err(|cause| Error::new(ErrorKind::Io, cause))?)?;
        Ok(path)
    }

    fn set_title(&mut self, title: String) {
        if title != self.title {
            self.screen.native.set_title(&title);
            self.title = title;
        }
    }
}
