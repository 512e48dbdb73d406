//! Timed runs and their results: reports, profiles, sweeps, capacity searches and comparisons.

pub mod capacity;
pub mod compare;
mod hash;
mod machine;
pub mod page;
mod profile;
mod report;
mod schedule;
mod session;
pub mod sweep;
mod timings;
mod trajectories;

pub use profile::Profiler;
pub use report::{Report, VERSION};
pub use schedule::Schedule;
pub use session::{Monitor, Session};
pub use timings::TimeStats;
pub use trajectories::Trajectories;
