//! The thread that watches files and loads scenes, so that the window never waits for a disk or a bake.

use std::path::PathBuf;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::Duration;

use super::watch::Watcher;
use crate::assets::{atlas, pages_of};
use crate::engine::{Engine, Options};
use crate::error::{Error, ErrorKind};

const POLL_INTERVAL: Duration = Duration::from_millis(200);

/// Progress from the reload thread. Each `Loading` is followed by `Loaded` or `Failed`.
pub enum ReloadEvent {
    Loading(PathBuf),
    Loaded(Box<Engine>),
    Failed(Error),
}

enum Request {
    Open(PathBuf),
    Reload,
}

/// The thread ends after this handle is dropped. It is not joined, because a load may take long.
pub struct Reloader {
    requests: Sender<Request>,
    events: Receiver<ReloadEvent>,
}

impl Reloader {
    /// Starts watching the scene at `path`, which was loaded from `files`.
    pub fn start(path: PathBuf, options: Options, files: Vec<PathBuf>) -> Result<Self, Error> {
        let (requests, inbox) = channel();
        let (outbox, events) = channel();
        // The count and the overrides were meant for the first scene, and may not even apply to another.
        let other_scene_options = Options { count: None, overrides: Vec::new(), ..options.clone() };
        let running = Watcher::new(path, options, files);
        let thread = std::thread::Builder::new().name("reload".into());
        thread.spawn(move || serve(running, &other_scene_options, &inbox, &outbox)).map_err(|error| {
            Error::new(ErrorKind::Io, format!("cannot start the thread that reloads the scene: {error}"))
        })?;
        Ok(Self { requests, events })
    }

    /// Loads another scene or model, and watches the new file from then on.
    pub fn open(&self, path: PathBuf) {
        _ = self.requests.send(Request::Open(path));
    }

    pub fn reload(&self) {
        _ = self.requests.send(Request::Reload);
    }

    pub fn poll_event(&self) -> Option<ReloadEvent> {
        self.events.try_recv().ok()
    }
}

fn serve(
    mut running: Watcher,
    other_scene_options: &Options,
    requests: &Receiver<Request>,
    events: &Sender<ReloadEvent>,
) {
    let load = |watcher: &mut Watcher| {
        _ = events.send(ReloadEvent::Loading(watcher.path.clone()));
        // Textures are decoded here too, or the window would do that when it creates the renderer.
        let result =
            watcher.load().and_then(|engine| atlas::paint(&pages_of(engine.assets())).map(|()| engine));
        let is_loaded = result.is_ok();
        _ = events
            .send(result.map_or_else(ReloadEvent::Failed, |engine| ReloadEvent::Loaded(Box::new(engine))));
        is_loaded
    };
    // A drag-and-dropped file that failed to load. It is watched too, until the running scene is reloaded.
    let mut pending: Option<Watcher> = None;
    loop {
        let (is_running_due, is_pending_due) = match requests.recv_timeout(POLL_INTERVAL) {
            Ok(Request::Open(path)) => {
                pending = Some(Watcher::new(path.clone(), other_scene_options.clone(), vec![path]));
                (false, true)
            }
            Ok(Request::Reload) => (true, false),
            Err(RecvTimeoutError::Timeout) => (running.poll(), pending.as_mut().is_some_and(Watcher::poll)),
            Err(RecvTimeoutError::Disconnected) => return,
        };
        if is_running_due {
            pending = None;
            load(&mut running);
        } else if let Some(loaded) = pending.take_if(|pending| is_pending_due && load(pending)) {
            running = loaded;
        }
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::viewer::watch::tests::{TRIANGLE, scene};

    /// The character count of the next scene that loads, and the number of errors before it.
    fn next_scene(reloader: &Reloader) -> (u64, usize) {
        let mut errors = 0;
        loop {
            match reloader.events.recv_timeout(Duration::from_secs(120)).expect("news from the thread") {
                ReloadEvent::Loading(_) => {}
                ReloadEvent::Failed(_) => errors += 1,
                ReloadEvent::Loaded(engine) => return (engine.count(), errors),
            }
        }
    }

    #[test]
    fn a_broken_drop_leaves_the_old_scene_watched_and_a_good_one_takes_over() {
        let folder = tempfile::tempdir().unwrap();
        let [first, second, model] =
            ["first.toml", "second.toml", "one.obj"].map(|name| folder.path().join(name));
        fs::write(&model, TRIANGLE).unwrap();
        fs::write(&first, scene("one.obj", 1)).unwrap();
        let reloader = Reloader::start(first.clone(), Options::default().count(7), vec![first]).unwrap();

        reloader.open(second.clone());
        reloader.reload();
        assert_eq!(next_scene(&reloader), (7, 1));

        reloader.open(second.clone());
        assert!(matches!(reloader.events.iter().nth(1), Some(ReloadEvent::Failed(_))));
        fs::write(&second, scene("one.obj", 20)).unwrap();
        assert_eq!(next_scene(&reloader).0, 20, "the first scene's count is not the second's");
        reloader.reload();
        assert_eq!(next_scene(&reloader).0, 20);
    }
}
