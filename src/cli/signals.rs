//! Signals that would kill the process with its temporary files still there.

use signal_hook::consts::{SIGHUP, SIGTERM, SIGXFSZ};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

/// A CI job's time limit, or a closed terminal, still kills the process, but after those files are gone.
pub fn handle() {
    // Caught, it leaves the write that passed the limit on file sizes to fail with an error.
    _ = signal_hook::flag::register(SIGXFSZ, Default::default());
    // Registered by the thread itself, so that a signal is never caught with nobody to answer it.
    _ = std::thread::Builder::new().name("signals".into()).spawn(|| {
        let deadly = [SIGTERM].into_iter().chain(dies_of_hangup().then_some(SIGHUP));
        if let Some(signal) = Signals::new(deadly).ok().and_then(|mut signals| signals.forever().next()) {
            _ = crate::output::discard_unfinished(|| emulate_default_handler(signal));
        }
    });
}

/// Not under `nohup`, which a handler would defeat, nor where there is no `/proc` to tell.
fn dies_of_hangup() -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored =
        status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    ignored.is_some_and(|signals| signals >> (SIGHUP - 1) & 1 == 0)
}
