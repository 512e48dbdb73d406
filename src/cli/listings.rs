//! `throng scenes`, `throng adapters` and `throng schema`.

use super::CliResult;
use super::destination::Destination;
use super::terminal::{self, row, table};
use crate::assets::builtin;
use crate::render::{Gpu, GpuError};

pub fn scenes() -> CliResult {
    let rows = builtin::SCENES.iter().map(|(name, text)| {
        row![name, text.lines().next().and_then(|line| line.strip_prefix("# ")).unwrap_or_default()]
    });
    terminal::print(&table("<<", rows))
}

/// Lists the adapters, best first, with the numbers that `--adapter` takes.
pub fn adapters() -> CliResult {
    let adapters = Gpu::adapters(&Gpu::headless_instance());
    if adapters.is_empty() {
        return Err(GpuError::NoAdapter.into());
    }
    let rows = adapters.iter().enumerate().map(|(index, adapter)| {
        let info = adapter.get_info();
        let kind = match info.device_type {
            wgpu::DeviceType::DiscreteGpu => "discrete",
            wgpu::DeviceType::IntegratedGpu => "integrated",
            wgpu::DeviceType::VirtualGpu => "virtual",
            wgpu::DeviceType::Cpu => "software",
            wgpu::DeviceType::Other => "unknown",
        };
        row![index, info.name, info.backend, kind, format!("{} {}", info.driver, info.driver_info).trim()]
    });
    terminal::print(&table("><<<<", [row!["", "name", "backend", "kind", "driver"]].into_iter().chain(rows)))
}

pub fn schema() -> CliResult {
    Destination::Stdout.write_json(&crate::scene::schema())
}
