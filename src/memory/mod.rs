//! How much memory the process holds, and how much more it may take.

mod cgroup;

use std::borrow::Cow;
use std::fmt::Display;
use std::fs;
use std::path::Path;

use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

use crate::error::{Error, ErrorKind};

/// Asking the system takes about as long as filling this much memory, so smaller needs are not checked.
const MIN_CHECKED_BYTES: u64 = 1 << 20;
/// Left free for the needs that are too small to check, and for reporting an error.
const RESERVE_BYTES: u64 = 32 << 20;

/// Refuses work that needs more memory than is free. Call it before allocating: a failed allocation aborts,
/// and where memory is overcommitted the system ends the process later instead.
pub fn require(work: impl Display, bytes: u64) -> Result<(), Error> {
    if bytes < MIN_CHECKED_BYTES {
        return Ok(());
    }
    let free = free_memory().saturating_sub(RESERVE_BYTES);
    if bytes <= free {
        return Ok(());
    }
    let [needed, free] = [bytes, free].map(|bytes| bytes / 1_000_000);
    let cause = format!("{work} needs about {needed} MB, and {free} MB of memory are free");
    Err(Error::new(ErrorKind::OutOfMemory, cause))
}

/// Frees a large buffer that loading is done with, so that the system gets its memory back.
///
/// Once glibc has freed a block of up to 32 MB, it takes all later blocks of that size from its heap, which
/// seldom shrinks. A crowd's growing columns would then leave their old copies resident. A block that is
/// shrunk first has no such effect.
pub fn release<'a, T: Clone + 'a>(buffer: impl Into<Cow<'a, [T]>>) {
    if let Cow::Owned(mut buffer) = buffer.into() {
        buffer.clear();
        buffer.shrink_to(1);
        std::hint::black_box(&buffer);
    }
}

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
