//! Timed runs and their results: reports, profiles, sweeps, capacity searches and comparisons.

mod bottleneck;
pub mod capacity;
pub mod compare;
mod frame_queue;
mod hash;
mod machine;
pub mod page;
mod profile;
mod render_target;
mod report;
mod schedule;
mod session;
pub mod survey;
pub mod sweep;
mod timings;
mod trajectories;

pub use bottleneck::Bottleneck;
pub use machine::Machine;
pub use profile::Profiler;
pub use report::{Report, VERSION};
pub use schedule::{Method, Schedule};
pub use session::{Monitor, Session};
pub use timings::TimeStats;
pub use trajectories::{Column, Trajectories};
