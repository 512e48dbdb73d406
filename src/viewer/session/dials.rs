//! The settings that can make a frame fail, and how they carry over to a scene that is loaded again.

use super::Session;
use crate::engine::{Engine, Tuning};
use crate::error::Error;
use crate::prepare::DebugView;
use crate::scene::Shortcuts;
use crate::viewer::selection;

#[derive(Clone, Debug, PartialEq)]
pub struct Dials {
    pub count: u64,
    pub shortcuts: Shortcuts,
    pub quality: f32,
    pub view: DebugView,
}

impl Dials {
    pub fn of(engine: &Engine) -> Self {
        let Tuning { shortcuts, quality, debug_view: view } = engine.tuning().clone();
        Self { count: engine.count(), shortcuts, quality, view }
    }

    /// A new count starts the scene again, and leaves a camera that the user has moved where it is.
    fn apply(&self, engine: &mut Engine) -> Result<(), Error> {
        engine.set_debug_view(self.view.clone())?;
        engine.set_shortcuts(self.shortcuts);
        engine.set_quality(self.quality);
        if self.count == engine.count() {
            return Ok(());
        }
        let (camera, is_users) = (engine.camera(), !engine.follows_path());
        let populated = engine.populate(Some(self.count), false);
        if is_users {
            engine.set_camera(camera);
        }
        populated
    }
}

impl Session {
    /// If that cannot be done, it says why and all stays as it was set before.
    pub(super) fn set(&mut self, dials: &Dials) {
        let before = Dials::of(&self.engine);
        if dials.count != before.count {
            // The new world reuses entities, and `followed` would be someone else.
            self.followed = None;
        }
        if let Err(error) = dials.apply(&mut self.engine) {
            self.notices.fail(error);
            before.apply(&mut self.engine).unwrap_or_else(|error| self.notices.fail(error));
        }
    }

    pub fn remember_as_good(&mut self) {
        self.last_good = Some(Dials::of(&self.engine));
    }

    /// After a frame that did not fit: goes back to the settings of the last that did, or if they are
    /// the same, to half the count. Gives `error` back when there is nothing to go back to.
    pub fn retreat(&mut self, error: Error) -> Result<(), Error> {
        let now = Dials::of(&self.engine);
        let smaller = match self.last_good.clone() {
            Some(good) if good != now => good,
            Some(_) if now.count > 0 => Dials { count: now.count / 2, ..now },
            _ => return Err(error),
        };
        self.notices.fail(error);
        self.set(&smaller);
        self.remember_as_good();
        Ok(())
    }

    /// Readies `engine` to take over, and tries a frame of it. Returns its dials as they were loaded.
    ///
    /// The same scene again keeps the user's camera, and each dial that its file has not changed.
    pub fn prepare(&self, engine: &mut Engine) -> Result<Dials, Error> {
        let authored = Dials::of(engine);
        engine.resize(self.engine.size());
        if engine.scene().path == self.engine.scene().path {
            let (old, live) = (&self.authored, Dials::of(&self.engine));
            let dials = Dials {
                count: newest(old.count, authored.count, live.count),
                shortcuts: newest(old.shortcuts, authored.shortcuts, live.shortcuts),
                quality: newest(old.quality, authored.quality, live.quality),
                view: DebugView::Shaded,
            };
            dials.apply(engine)?;
            if !self.engine.follows_path() {
                engine.set_camera(self.engine.camera());
            }
        }
        // The joint that it shows may be gone, which is no reason to refuse the scene.
        _ = engine.set_debug_view(self.engine.tuning().debug_view.clone());
        engine.prepare().map(|()| authored)
    }

    /// Takes an engine that has been prepared. The same scene again follows the same character.
    pub fn adopt(&mut self, engine: Engine, authored: Dials) {
        let is_same = engine.scene().path == self.engine.scene().path;
        let successor =
            self.followed().filter(|_| is_same).and_then(|old| selection::entity_with_id(&engine, old.id));
        self.followed = successor.zip(self.followed.map(|(_, follower)| follower));
        (self.engine, self.authored, self.notices.error) = (engine, authored, None);
        self.remember_as_good();
        self.notices.tell(format!("loaded {}", self.engine.scene().path.display()));
    }
}

/// What an edit of the file has changed counts, and otherwise what the user has set.
fn newest<T: PartialEq>(old_file: T, new_file: T, live: T) -> T {
    if new_file == old_file { live } else { new_file }
}
