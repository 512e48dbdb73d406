//! Tells whoever is waiting how far a long part of loading has come.

use std::panic::RefUnwindSafe;
use std::sync::Arc;

/// Shows one task at a time. Any thread may advance it.
pub trait Gauge: Send + Sync + RefUnwindSafe {
    fn begin(&self, task: &str, steps: u64);
    fn advance(&self);
    fn end(&self);
}

/// By default, nobody is told.
#[derive(Clone, Default)]
pub struct Progress(pub Option<Arc<dyn Gauge>>);

/// Ends when it is dropped.
pub struct Task<'a>(Option<&'a dyn Gauge>);

impl Progress {
    pub fn begin(&self, task: &str, steps: usize) -> Task<'_> {
        Task(self.0.as_deref().inspect(|gauge| gauge.begin(task, steps as u64)))
    }
}

impl Task<'_> {
    pub fn advance(&self) {
        self.0.inspect(|gauge| gauge.advance());
    }
}

impl Drop for Task<'_> {
    fn drop(&mut self) {
        self.0.inspect(|gauge| gauge.end());
    }
}

impl std::fmt::Debug for Progress {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Progress").finish_non_exhaustive()
    }
}
