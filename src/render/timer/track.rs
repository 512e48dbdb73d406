//! The GPU's track in the profiler.

use std::sync::OnceLock;

use super::{PASSES, PassTimes};

#[derive(Default)]
pub struct Track {
    /// Where the last scope ended.
    end_ns: i64,
}

impl Track {
    /// Adds a scope for each row that ran. The GPU's clock has another origin than the profiler's, so the
    /// scopes are laid end to end from `submitted_ns` on.
    pub fn report(&mut self, submitted_ns: i64, times: PassTimes) {
        static SCOPES: OnceLock<Vec<puffin::ScopeId>> = OnceLock::new();
        if !puffin::are_scopes_on() {
            return;
        }
        let mut profiler = puffin::GlobalProfiler::lock();
        let scopes = SCOPES.get_or_init(|| {
            profiler.register_user_scopes(
                &PASSES.map(|name| puffin::ScopeDetails::from_scope_name(format!("gpu {name}"))),
            )
        });
        let mut stream = puffin::Stream::default();
        self.end_ns = self.end_ns.max(submitted_ns);
        for (&scope, ms) in scopes.iter().zip(times).filter(|&(_, ms)| ms > 0.0) {
            let (start, _) = stream.begin_scope(|| self.end_ns, scope, "");
            self.end_ns += (ms * 1e6) as i64;
            stream.end_scope(start, self.end_ns);
        }
        if let Ok(info) = puffin::StreamInfo::parse(stream) {
            profiler.report_user_scopes(
                puffin::ThreadInfo { start_time_ns: None, name: "GPU".into() },
                &info.as_stream_into_ref(),
            );
        }
    }
}
