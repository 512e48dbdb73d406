//! The machine that a run used, and the run's peak memory.

use std::fs;
use std::time::{Duration, Instant};

use serde::Serialize;
use sysinfo::{CpuRefreshKind, System};

use crate::memory;
use crate::render::Gpu;

#[derive(Clone, Debug, Serialize)]
pub struct Machine {
    pub cpu: String,
    pub simd: &'static str,
    pub cores: usize,
    pub os: &'static str,
    /// `None` where nothing was drawn.
    pub adapter: Option<String>,
    pub driver: Option<String>,
    pub software_adapter: bool,
}

impl Machine {
    pub fn new(gpu: Option<&Gpu>) -> Self {
        let mut system = System::new();
        system.refresh_cpu_list(CpuRefreshKind::nothing());
        let brand = system.cpus().first().map(|cpu| cpu.brand().trim()).filter(|brand| !brand.is_empty());
        let info = gpu.map(|gpu| gpu.adapter.get_info());
        Self {
            cpu: brand.unwrap_or(std::env::consts::ARCH).to_owned(),
            simd: crate::animation::simd_name(),
            cores: std::thread::available_parallelism().map_or(1, usize::from),
            os: std::env::consts::OS,
            adapter: gpu.map(|gpu| Gpu::describe(&gpu.adapter)),
            driver: info.map(|info| format!("{} {}", info.driver, info.driver_info).trim().to_owned()),
            software_adapter: gpu.is_some_and(Gpu::is_software),
        }
    }
}

/// Peak resident memory: the kernel's high-water mark if available, and otherwise the largest of periodic
/// samples.
pub struct PeakMemory {
    sampler: Option<Sampler>,
}

impl PeakMemory {
    pub fn new() -> Self {
        Self { sampler: high_water_mark().is_none().then(Sampler::new) }
    }

    /// Forgets the peak so far, for a process that makes several runs.
    pub fn restart() {
        if cfg!(target_os = "linux") {
            // If the write is not allowed, the peak remains that of the whole process, which is an upper
            // bound.
            _ = fs::write("/proc/self/clear_refs", "5");
        }
    }

    /// Takes a sample if one is due. Call this between frames.
    pub fn poll(&mut self) {
        const INTERVAL: Duration = Duration::from_millis(100);
        if let Some(sampler) = self.sampler.as_mut().filter(|sampler| sampler.sampled_at.elapsed() > INTERVAL)
        {
            sampler.sample();
        }
    }

    pub fn bytes(&mut self) -> u64 {
        self.sampler.as_mut().map(Sampler::sample).or_else(high_water_mark).unwrap_or(0)
    }

    pub fn is_sampled(&self) -> bool {
        self.sampler.is_some()
    }
}

fn high_water_mark() -> Option<u64> {
    Some(memory::read_proc_number("status", "VmHWM:")? * 1024)
}

struct Sampler {
    system: System,
    sampled_at: Instant,
    max_bytes: u64,
}

impl Sampler {
    fn new() -> Self {
        let mut sampler = Self { system: System::new(), sampled_at: Instant::now(), max_bytes: 0 };
        sampler.sample();
        sampler
    }

    /// Takes a sample, and returns the maximum so far.
    fn sample(&mut self) -> u64 {
        self.max_bytes = self.max_bytes.max(memory::resident_bytes(&mut self.system).unwrap_or(0));
        self.sampled_at = Instant::now();
        self.max_bytes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_peak_outlasts_the_memory_that_made_it() {
        const BYTES: usize = 200_000_000;
        let mut peaks = [PeakMemory::new(), PeakMemory { sampler: Some(Sampler::new()) }];
        let allocation = std::hint::black_box(vec![1_u8; BYTES]);
        peaks[1].bytes();
        drop(allocation);
        assert!(peaks.iter_mut().all(|peak| peak.bytes() > BYTES as u64));
    }
}
