//! How much of the machine other programs used during a measurement.

use std::time::Instant;

use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

/// From this share of all cores on, other programs are likely to have slowed a run.
const BUSY_SHARE: f32 = 0.15;

pub const BUSY_CAVEAT: &str = "The machine was busy with other work: the times are too long, and vary.";

pub fn is_busy(other_load: Option<f32>) -> bool {
    other_load.is_some_and(|share| share >= BUSY_SHARE)
}

pub struct LoadMeter {
    system: System,
    own_cpu_ms: Option<u64>,
    started: Instant,
}

impl LoadMeter {
    pub fn start() -> Self {
        let mut system = System::new();
        system.refresh_cpu_usage();
        Self { system, own_cpu_ms: own_cpu_ms(), started: Instant::now() }
    }

    /// The share of all cores' time since the start that went to other programs, from 0 to 1. `None` if that was
    /// too recent for the system's counters. The neighbours of a virtual machine do not show.
    pub fn other_load(mut self) -> Option<f32> {
        let elapsed = self.started.elapsed();
        if elapsed <= sysinfo::MINIMUM_CPU_UPDATE_INTERVAL {
            return None;
        }
        self.system.refresh_cpu_usage();
        let own_ms = own_cpu_ms()?.saturating_sub(self.own_cpu_ms?);
        let cores = Some(self.system.cpus().len()).filter(|&cores| cores > 0)?;
        let own_share = own_ms as f32 / (elapsed.as_secs_f32() * 1e3 * cores as f32);
        let share = (self.system.global_cpu_usage() / 100.0 - own_share).clamp(0.0, 1.0);
        Some((share * 100.0).round() / 100.0)
    }
}

/// The CPU time of all this process's threads.
fn own_cpu_ms() -> Option<u64> {
    let pid = sysinfo::get_current_pid().ok()?;
    let mut system = System::new();
    let cpu = ProcessRefreshKind::nothing().with_cpu().without_tasks();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, cpu);
    system.process(pid).map(sysinfo::Process::accumulated_cpu_time)
}
