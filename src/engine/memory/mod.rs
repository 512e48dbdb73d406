//! How much memory the process holds, and how much a crowd may take.

mod cgroup;

use std::fs;
use std::path::Path;

use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

/// The free memory in bytes: the minimum of what the machine, the control groups and `ulimit -v` allow.
pub fn free_memory() -> u64 {
    let mut system = System::new();
    system.refresh_memory();
    let in_cgroups = cgroup::free_bytes(Path::new("/"));
    // A figure of 0 means that the system does not report available memory, so assume no limit.
    let on_machine = Some(system.available_memory()).filter(|&free| free > 0);
    [on_machine, in_cgroups, free_address_space()].into_iter().flatten().min().unwrap_or(u64::MAX)
}

/// This process's resident set size.
pub fn resident_bytes(system: &mut System) -> Option<u64> {
    let pid = sysinfo::get_current_pid().ok()?;
    let memory = ProcessRefreshKind::nothing().with_memory().without_tasks();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, memory);
    system.process(pid).map(sysinfo::Process::memory)
}

fn free_address_space() -> Option<u64> {
    let limit = read_proc_number("limits", "Max address space")?;
    Some(limit.saturating_sub(read_proc_number("status", "VmSize:")? * 1024))
}

/// The number after `label` in Linux's `/proc/self/{file}`.
pub fn read_proc_number(file: &str, label: &str) -> Option<u64> {
    let text = fs::read_to_string(format!("/proc/self/{file}")).ok()?;
    text.lines().find_map(|line| line.strip_prefix(label))?.split_whitespace().next()?.parse().ok()
}
