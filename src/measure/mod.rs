//! Timed runs and their results: reports, profiles, sweeps, capacity searches, comparisons and advice.

pub mod advise;
mod bottleneck;
mod budget;
pub mod capacity;
pub mod compare;
mod frame_queue;
mod hash;
mod load;
mod machine;
pub mod page;
mod picture;
mod profile;
mod reference;
mod render_target;
mod report;
pub mod runs;
mod schedule;
mod session;
mod statistics;
pub mod survey;
pub mod sweep;
mod timings;
mod trajectories;
pub mod work;

pub use bottleneck::Bottleneck;
pub use budget::{Budget, Measure};
pub use load::{BUSY_CAVEAT, LoadMeter};
pub use machine::Machine;
pub use profile::Profiler;
pub use report::{Report, VERSION};
pub use schedule::{Method, Schedule};
pub use session::{Monitor, Session};
pub use timings::TimeStats;
pub use trajectories::{Column, Trajectories};
