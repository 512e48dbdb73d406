//! A report's counts of work and bytes. Unlike its times, they do not depend on how fast or busy the machine is.

use super::Report;
use crate::format;

pub struct Counter {
    /// In the report.
    pub key: &'static str,
    pub of: fn(&Report) -> f64,
}

/// Those that one scene and its settings decide.
pub const COUNTERS: &[Counter] = &[
    Counter { key: "posed", of: |report| report.counts.posed.get() },
    Counter { key: "drawn", of: |report| report.counts.drawn.get() },
    Counter { key: "draw_calls", of: |report| report.counts.draw_calls.get() },
    Counter { key: "triangles", of: |report| report.counts.triangles.get() },
    Counter { key: "shadow_draw_calls", of: |report| report.counts.shadow_draw_calls.get() },
    Counter { key: "shadow_triangles", of: |report| report.counts.shadow_triangles.get() },
    Counter { key: "vertices_skinned", of: |report| report.counts.vertices_skinned.get() },
    Counter { key: "active_morphs", of: |report| report.counts.active_morphs.get() },
    Counter { key: "upload_bytes", of: |report| report.counts.upload_bytes.get() },
    Counter { key: "gpu_bytes", of: |report| report.gpu_bytes as f64 },
];

/// The value of the report's `key`, for people.
pub fn count_text(key: &str, value: f64) -> String {
    if key.ends_with("_bytes") { format::bytes(value) } else { format::count(value) }
}
