//! Writes `puffin` frames to a file, and serves them to viewers that connect.

use std::io::Write;
use std::net::SocketAddr;
use std::path::Path;
use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use puffin::{FrameData, FrameSinkId, GlobalProfiler};

use crate::error::{Error, ErrorKind};
use crate::output::{AtomicFile, OutputError};

/// With this many frames unwritten, the run waits for the disk, so that memory stays bounded.
const MAX_QUEUED: usize = 256;
/// How long a viewer that has stopped reading may hold up the exit.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(2);

pub struct Profiler {
    file: Option<(FrameSinkId, JoinHandle<Result<(), OutputError>>)>,
    server: Option<puffin_http::Server>,
}

impl Profiler {
    /// Call this before the first scope, because puffin sends a scope's name only with the first frame that
    /// has the scope.
    pub fn start(path: Option<&Path>, address: Option<SocketAddr>) -> Result<Self, Error> {
        let serve = |address: SocketAddr| {
            puffin_http::Server::new(&address.to_string()).map_err(|error| {
                let cause = error.root_cause();
                Error::new(
                    ErrorKind::Io,
                    format!("cannot serve the profile on {address}: {cause}; name another address"),
                )
            })
        };
        let profiler =
            Self { server: address.map(serve).transpose()?, file: path.map(write_to).transpose()? };
        puffin::set_scopes_on(path.is_some() || address.is_some());
        Ok(profiler)
    }

    pub fn finish(self) -> Result<(), Error> {
        puffin::set_scopes_on(false);
        GlobalProfiler::lock().new_frame();
        if let Some(server) = self.server {
            let (closing, closed) = mpsc::channel::<()>();
            _ = thread::Builder::new().spawn(move || drop((server, closing)));
            _ = closed.recv_timeout(SHUTDOWN_TIMEOUT);
        }
        let Some((sink, writer)) = self.file else { return Ok(()) };
        GlobalProfiler::lock().remove_sink(sink);
        Ok(writer.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?)
    }
}

/// Streams every frame to `path`. `puffin`'s own writer keeps only the latest frames, and loses their scopes'
/// names.
fn write_to(path: &Path) -> Result<(FrameSinkId, JoinHandle<Result<(), OutputError>>), Error> {
    let mut file = AtomicFile::create(path)?;
    let to_error = |cause| OutputError { path: path.to_owned(), cause };
    file.write_all(b"PUF0").and_then(|()| file.flush()).map_err(to_error)?;
    let (sender, frames) = mpsc::sync_channel::<Arc<FrameData>>(MAX_QUEUED);
    let writer = thread::Builder::new().name("profile writer".into()).spawn(move || {
        // The commit reports a failed write.
        _ = frames.into_iter().try_for_each(|frame| frame.write_into(None, &mut file));
        file.commit()
    });
    let writer = writer.map_err(to_error)?;
    Ok((GlobalProfiler::lock().add_sink(Box::new(move |frame| _ = sender.send(frame))), writer))
}
