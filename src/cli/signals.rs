//! Handles the signals that would otherwise kill the process and leave its temporary files behind.

use signal_hook::consts::{SIGHUP, SIGTERM, SIGXFSZ};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

/// Installs the handlers. SIGTERM (a CI job's time limit) and SIGHUP (a closed terminal) still kill the
/// process, but only after the temporary files are removed.
pub fn handle() {
    // With SIGXFSZ caught, a write past the file size limit fails with an error instead of killing the
    // process.
    _ = signal_hook::flag::register(SIGXFSZ, Default::default());
    // The thread registers the signals itself, so that none is caught while there is no thread to handle it.
    _ = std::thread::Builder::new().name("signals".into()).spawn(|| {
        let fatal = [SIGTERM].into_iter().chain(is_hangup_fatal().then_some(SIGHUP));
        if let Some(signal) = Signals::new(fatal).ok().and_then(|mut signals| signals.forever().next()) {
            _ = crate::output::discard_unfinished(|| emulate_default_handler(signal));
        }
    });
}

/// Whether SIGHUP would kill the process. False under `nohup`, which a handler would defeat, and where there
/// is no `/proc` to ask.
fn is_hangup_fatal() -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored =
        status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    ignored.is_some_and(|signals| signals >> (SIGHUP - 1) & 1 == 0)
}
