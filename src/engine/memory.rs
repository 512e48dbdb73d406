//! How much memory the process holds, and how much a crowd may take.

use std::fs;

use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

/// The least that the machine, a container and `ulimit -v` leave.
pub fn free_memory() -> u64 {
    let mut system = System::new();
    system.refresh_memory();
    let in_container = system.cgroup_limits().map(|limits| limits.total_memory.saturating_sub(limits.rss));
    // A system that does not say is given the benefit of the doubt.
    let on_machine = Some(system.available_memory()).filter(|&free| free > 0);
    [on_machine, in_container, free_address_space()].into_iter().flatten().min().unwrap_or(u64::MAX)
}

/// What this process holds in memory now.
pub fn resident_bytes(system: &mut System) -> Option<u64> {
    let own = sysinfo::get_current_pid().ok()?;
    let memory = ProcessRefreshKind::nothing().with_memory().without_tasks();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[own]), false, memory);
    system.process(own).map(sysinfo::Process::memory)
}

fn free_address_space() -> Option<u64> {
    let most = own_figure("limits", "Max address space")?;
    Some(most.saturating_sub(own_figure("status", "VmSize:")? * 1024))
}

/// The number after `label` in one of Linux's files about this process.
pub fn own_figure(file: &str, label: &str) -> Option<u64> {
    let text = fs::read_to_string(format!("/proc/self/{file}")).ok()?;
    text.lines().find_map(|line| line.strip_prefix(label))?.split_whitespace().next()?.parse().ok()
}
