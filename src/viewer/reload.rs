//! The thread that watches files and loads scenes, so that the window never waits for a disk or a bake.

use std::path::PathBuf;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::Duration;

use super::watch::Watch;
use crate::engine::{Engine, Options};
use crate::error::{Error, ErrorKind};

const POLL: Duration = Duration::from_millis(200);

/// Each `Loading` is followed by one of the others.
pub enum News {
    Loading(PathBuf),
    Loaded(Box<Engine>),
    Failed(Error),
}

enum Request {
    Open(PathBuf),
    Reload,
}

/// Its thread ends after it is dropped. Nobody waits for that, since a load may take long.
pub struct Reloader {
    requests: Sender<Request>,
    news: Receiver<News>,
}

impl Reloader {
    /// For the scene at `path`, which has been loaded from `files`.
    pub fn start(path: PathBuf, options: Options, files: Vec<PathBuf>) -> Result<Self, Error> {
        let ((requests, inbox), (outbox, news)) = (channel(), channel());
        // The count and the overrides were meant for the first scene, and may not even apply to another.
        let for_others = Options { count: None, overrides: Vec::new(), ..options.clone() };
        let running = Watch::new(path, options, files);
        let thread = std::thread::Builder::new().name("reload".into());
        thread.spawn(move || serve(running, &for_others, &inbox, &outbox)).map_err(|error| {
            Error::new(ErrorKind::Io, format!("cannot start the thread that reloads the scene: {error}"))
        })?;
        Ok(Self { requests, news })
    }

    /// Loads another scene or model, and watches that one from then on.
    pub fn open(&self, path: PathBuf) {
        _ = self.requests.send(Request::Open(path));
    }

    pub fn reload(&self) {
        _ = self.requests.send(Request::Reload);
    }

    pub fn news(&self) -> Option<News> {
        self.news.try_recv().ok()
    }
}

fn serve(mut running: Watch, for_others: &Options, requests: &Receiver<Request>, news: &Sender<News>) {
    let load = |watch: &mut Watch| {
        _ = news.send(News::Loading(watch.path.clone()));
        let result = watch.load();
        let is_loaded = result.is_ok();
        _ = news.send(result.map_or_else(News::Failed, |engine| News::Loaded(Box::new(engine))));
        is_loaded
    };
    // A file that was dropped and is broken. It is watched too, until the user turns back to the old scene.
    let mut wanted: Option<Watch> = None;
    loop {
        let (is_running_due, is_wanted_due) = match requests.recv_timeout(POLL) {
            Ok(Request::Open(path)) => {
                wanted = Some(Watch::new(path.clone(), for_others.clone(), vec![path]));
                (false, true)
            }
            Ok(Request::Reload) => (true, false),
            Err(RecvTimeoutError::Timeout) => (running.poll(), wanted.as_mut().is_some_and(Watch::poll)),
            Err(RecvTimeoutError::Disconnected) => return,
        };
        if is_running_due {
            wanted = None;
            load(&mut running);
        } else if let Some(loaded) = wanted.take_if(|wanted| is_wanted_due && load(wanted)) {
            running = loaded;
        }
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::viewer::watch::tests::{TRIANGLE, scene};

    /// The count of the next scene that loads, and the errors before it.
    fn next_scene(reloader: &Reloader) -> (u64, usize) {
        let mut errors = 0;
        loop {
            match reloader.news.recv_timeout(Duration::from_secs(120)).expect("news from the thread") {
                News::Loading(_) => {}
                News::Failed(_) => errors += 1,
                News::Loaded(engine) => return (engine.count(), errors),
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
        assert!(matches!(reloader.news.iter().nth(1), Some(News::Failed(_))));
        fs::write(&second, scene("one.obj", 20)).unwrap();
        assert_eq!(next_scene(&reloader).0, 20, "the first scene's count is not the second's");
        reloader.reload();
        assert_eq!(next_scene(&reloader).0, 20);
    }
}
