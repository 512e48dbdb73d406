//! An open window: its events, and each of its frames from input to present.

use std::path::PathBuf;
use std::time::Instant;

use winit::event::WindowEvent;

use super::Launch;
use super::compose::Composer;
use super::hud::Hud;
use super::input::Input;
use super::meter::Meter;
use super::reload::{News, Reloader};
use super::screen::Screen;
use super::session::{Command, Errand, Session};
use crate::engine::Engine;
use crate::error::{Error, ErrorKind};
use crate::export::png::encode_png;
use crate::output;
use crate::render::{Offscreen, Renderer};

pub struct Window {
    /// How many have been shown.
    pub frames: u64,
    renderer: Renderer,
    composer: Composer,
    hud: Hud,
    screen: Screen,
    input: Input,
    meter: Meter,
    reloader: Reloader,
    title: String,
    /// When the last frame ended and the seconds that it took, unless the window has been hidden since.
    last_frame: Option<(Instant, f32)>,
}

impl Window {
    pub fn new(screen: Screen, session: &mut Session, launch: &Launch) -> Result<Self, Error> {
        if let Some(message) = session.engine.suit_adapter(&screen.gpu, &launch.options)? {
            session.notices.tell(message);
        }
        let renderer = session.engine.renderer(&screen.gpu, Offscreen::FORMAT)?;
        renderer.warnings.iter().for_each(|warning| session.notices.warn(warning));
        let files = session.engine.files().to_vec();
        Ok(Self {
            frames: 0,
            renderer,
            composer: Composer::new(&screen.gpu, screen.format())?,
            hud: Hud::new(&screen),
            screen,
            input: Input::default(),
            meter: Meter::default(),
            reloader: Reloader::start(launch.scene.clone(), launch.options.clone(), files)?,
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
            session.obey(command);
        }
    }

    /// Asks for the next frame, unless nobody would see it. The scene's time stands still meanwhile.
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
        self.take_news(session)?;
        // A frame counts from the end of the last, since some platforms wait for the display in between.
        let (start, seconds) = self.last_frame.take().unwrap_or((Instant::now(), 0.0));
        if let Err(error) = self.draw_crowd(session, seconds) {
            // What the device survives, a smaller scene may too. The renderer was left half way.
            self.screen.gpu.check()?;
            session.retreat(error)?;
            self.renderer = session.engine.renderer(&self.screen.gpu, Offscreen::FORMAT)?;
            return Ok(());
        }
        session.remember_as_good();
        self.run_errands(session);
        let commands = self.show(session)?;

        let end = Instant::now();
        let seconds = (end - start).as_secs_f32();
        self.last_frame = Some((end, seconds));
        self.account(seconds * 1e3, session);
        self.set_title(session.title());
        commands.into_iter().for_each(|command| session.obey(command));
        puffin::GlobalProfiler::lock().new_frame();
        Ok(())
    }

    /// Tells the HUD and the scene's budget what the frame took.
    fn account(&mut self, frame_ms: f32, session: &mut Session) {
        let (stages, passes) = (session.engine.times(), self.renderer.pass_times());
        self.meter.record(frame_ms, stages, passes, self.renderer.bytes());
        // Waiting for the display is no work, and a coarser picture would not shorten it.
        let work_ms = match passes.filter(|_| session.vsync) {
            Some(passes) => f32::max(passes.iter().sum(), stages.0.iter().sum()),
            None => frame_ms,
        };
        session.engine.meet_budget(work_ms);
    }

    /// The GPU is still at work on the last frame while this one is simulated.
    fn draw_crowd(&mut self, session: &mut Session, seconds: f32) -> Result<(), Error> {
        session.engine.resize(self.screen.size());
        session.step(seconds, self.input.flight())?;
        self.screen.wait_for_room()?;
        self.composer.resize(&self.screen.gpu, self.screen.size())?;
        session.engine.draw(&mut self.renderer, &self.composer.picture.view, None)
    }

    /// Presents the picture under the HUD, and returns what the HUD's widgets asked for.
    fn show(&mut self, session: &Session) -> Result<Vec<Command>, Error> {
        self.screen.set_vsync(session.vsync);
        let Some(texture) = self.screen.acquire()? else {
            self.screen.gpu.wait()?;
            return Ok(Vec::new());
        };
        let (overlay, commands) = self.hud.frame(&self.screen, session, &self.meter);
        let target = texture.texture.create_view(&Default::default());
        let submission = self.composer.draw(&self.screen.gpu, &target, overlay)?;
        self.screen.present(texture, submission);
        self.frames += 1;
        Ok(commands)
    }

    fn take_news(&mut self, session: &mut Session) -> Result<(), Error> {
        while let Some(news) = self.reloader.news() {
            session.notices.loading = None;
            match news {
                News::Loading(path) => session.notices.loading = Some(path),
                News::Failed(error) => session.notices.fail(error),
                News::Loaded(engine) => {
                    if let Err(error) = self.adopt(*engine, session) {
                        self.screen.gpu.check()?;
                        session.notices.fail(error);
                    }
                }
            }
        }
        Ok(())
    }

    /// The old scene goes only when the new one has shown that it fits in memory and on the adapter.
    fn adopt(&mut self, mut engine: Engine, session: &mut Session) -> Result<(), Error> {
        let authored = session.prepare(&mut engine)?;
        let mut renderer = engine.renderer(&self.screen.gpu, Offscreen::FORMAT)?;
        engine.upload(&mut renderer)?;
        let warnings = engine.warnings().iter().chain(&renderer.warnings);
        warnings.for_each(|warning| session.notices.warn(warning));
        session.adopt(engine, authored);
        self.renderer = renderer;
        Ok(())
    }

    fn run_errands(&mut self, session: &mut Session) {
        for errand in std::mem::take(&mut session.errands) {
            match errand {
                Errand::Reload => self.reloader.reload(),
                Errand::Screenshot => match self.save_picture() {
                    Ok(path) => session.notices.tell(format!("saved {}", path.display())),
                    Err(error) => session.notices.fail(error),
                },
            }
        }
    }

    /// Under the first number that is free in the current folder.
    fn save_picture(&self) -> Result<PathBuf, Error> {
        let mut paths = (1_u64..).map(|number| PathBuf::from(format!("throng-{number}.png")));
        let path = paths.find(|path| !path.exists()).unwrap_or_default();
        let pixels = self.composer.picture.read(&self.screen.gpu)?;
        let png = encode_png(&pixels, self.composer.size().into(), image::ColorType::Rgba8);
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
