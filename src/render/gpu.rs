//! Throng's own device: finding an adapter, and catching whatever goes wrong with it later.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, OnceLock};

use super::GpuError;

/// The most frames that the GPU may have queued, including the one that is being recorded.
pub const FRAMES_IN_FLIGHT: usize = 2;

/// Which adapter to use. By default, the fastest kind there is.
#[derive(Clone, Debug, Default)]
pub struct AdapterChoice {
    pub backend: Option<wgpu::Backend>,
    /// Part of its name, or its index among [`Gpu::adapters`].
    pub adapter: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Gpu {
    pub adapter: wgpu::Adapter,
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    /// The first error that nothing caught. Later ones only follow from it.
    fault: Arc<OnceLock<GpuError>>,
}

/// Whether the adapter's buffers and textures take main memory.
pub fn shares_main_memory(adapter: &wgpu::AdapterInfo) -> bool {
    matches!(adapter.device_type, wgpu::DeviceType::IntegratedGpu | wgpu::DeviceType::Cpu)
}

/// Whether `wgpu` would silently draw nothing with it. Where an old GL has compute shaders as an extension, `wgpu` leaves
/// the bindings to the shaders, whose GLSL cannot state them. It asks for GL 3.3, and NVIDIA gives exactly that.
pub fn is_unusable_gl(adapter: &wgpu::Adapter) -> bool {
    let info = adapter.get_info();
    // The version of GL ES starts with a word, which sorts after every digit.
    info.backend == wgpu::Backend::Gl
        && info.driver_info.as_str() < "4.3"
        && adapter.get_downlevel_capabilities().flags.contains(wgpu::DownlevelFlags::COMPUTE_SHADERS)
}

impl Gpu {
    pub fn headless_instance() -> wgpu::Instance {
        wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env())
    }

    /// Best first.
    pub fn adapters(instance: &wgpu::Instance) -> Vec<wgpu::Adapter> {
        use wgpu::DeviceType::*;
        let mut adapters = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::all()));
        adapters.sort_by_key(|adapter| {
            let info = adapter.get_info();
            let kind = [DiscreteGpu, IntegratedGpu, VirtualGpu, Other, Cpu]
                .iter()
                .position(|&kind| kind == info.device_type);
            (is_unusable_gl(adapter), kind, info.backend == wgpu::Backend::Gl)
        });
        adapters
    }

    pub fn headless(choice: &AdapterChoice) -> Result<Self, GpuError> {
        Self::new(&Self::headless_instance(), choice, None)
    }

    pub fn new(
        instance: &wgpu::Instance,
        choice: &AdapterChoice,
        surface: Option<&wgpu::Surface>,
    ) -> Result<Self, GpuError> {
        let adapters = Self::adapters(instance);
        let fits = |&(index, adapter): &(usize, &wgpu::Adapter)| {
            let info = adapter.get_info();
            let is_named = |name: &String| {
                name.parse().map_or_else(
                    |_| info.name.to_lowercase().contains(&name.to_lowercase()),
                    |n: usize| n == index,
                )
            };
            choice.backend.is_none_or(|backend| backend == info.backend)
                && choice.adapter.as_ref().is_none_or(is_named)
                && surface.is_none_or(|surface| adapter.is_surface_supported(surface))
        };
        let wanted: Vec<String> =
            choice.backend.iter().map(wgpu::Backend::to_string).chain(choice.adapter.clone()).collect();
        match adapters.iter().enumerate().find(fits) {
            Some((_, adapter)) => Self::open(adapter, adapter.limits(), wgpu::Features::all()),
            None if wanted.is_empty() || adapters.is_empty() => Err(GpuError::NoAdapter),
            None => Err(GpuError::NoSuchAdapter(
                format!("`{}`", wanted.join(" ")),
                adapters.iter().map(Self::describe).collect(),
            )),
        }
    }

    /// A device with `limits`, and with those of `allowed` that the adapter has and the renderer can use.
    pub fn open(
        adapter: &wgpu::Adapter,
        limits: wgpu::Limits,
        allowed: wgpu::Features,
    ) -> Result<Self, GpuError> {
        use wgpu::Features;
        if is_unusable_gl(adapter) {
            return Err(GpuError::UnusableGl(adapter.get_info().driver_info));
        }
        let useful = Features::TIMESTAMP_QUERY
            | Features::TIMESTAMP_QUERY_INSIDE_ENCODERS
            | Features::TEXTURE_COMPRESSION_BC
            | Features::TEXTURE_ADAPTER_SPECIFIC_FORMAT_FEATURES
            | Features::MULTI_DRAW_INDIRECT_COUNT
            | Features::INDIRECT_FIRST_INSTANCE;
        let required_features = adapter.features() & useful & allowed;
        let descriptor =
            wgpu::DeviceDescriptor { required_features, required_limits: limits, ..Default::default() };
        let requested = pollster::block_on(adapter.request_device(&descriptor));
        let (device, queue) = requested.map_err(|error| GpuError::Failed(error.to_string()))?;

        let fault = Arc::new(OnceLock::new());
        let on_error = Arc::clone(&fault);
        device.on_uncaptured_error(Arc::new(move |error| _ = on_error.set(error.into())));
        let on_loss = Arc::clone(&fault);
        device.set_device_lost_callback(move |_, message| {
            _ = on_loss.set(GpuError::Failed(format!("it was lost. {message}")));
        });
        Ok(Self { adapter: adapter.clone(), device, queue, fault })
    }

    /// Its name and backend, and whether it is a software one.
    pub fn describe(adapter: &wgpu::Adapter) -> String {
        let info = adapter.get_info();
        format!(
            "{} ({}{})",
            info.name,
            info.backend,
            if info.device_type == wgpu::DeviceType::Cpu { ", software" } else { "" }
        )
    }

    pub fn is_software(&self) -> bool {
        self.adapter.get_info().device_type == wgpu::DeviceType::Cpu
    }

    /// Whether its buffers and textures are in main memory. Apple's own GPUs count as integrated ones.
    pub fn shares_main_memory(&self) -> bool {
        shares_main_memory(&self.adapter.get_info())
    }

    pub fn check(&self) -> Result<(), GpuError> {
        self.fault.get().map_or(Ok(()), |fault| Err(fault.clone()))
    }

    /// Blocks until all that was submitted is done.
    pub fn wait(&self) -> Result<(), GpuError> {
        self.poll(wgpu::PollType::wait_indefinitely())
    }

    pub fn poll(&self, how: wgpu::PollType) -> Result<(), GpuError> {
        self.check()?;
        // `wgpu` reports a device that is lost while it waits by panicking.
        match catch_unwind(AssertUnwindSafe(|| self.device.poll(how))) {
            Ok(Ok(_)) => self.check(),
            Ok(Err(error)) => Err(GpuError::Failed(error.to_string())),
            Err(_) => self.check().and(Err(GpuError::Failed("it was lost".into()))),
        }
    }

    pub fn encoder(&self, label: &str) -> wgpu::CommandEncoder {
        super::resources::encoder(&self.device, label)
    }

    /// The most samples, up to `wanted`, that both `formats` can have.
    pub(super) fn nearest_sample_count(&self, formats: [wgpu::TextureFormat; 2], wanted: u32) -> u32 {
        let features = self.device.features();
        let flags = |format: wgpu::TextureFormat| match features
            .contains(wgpu::Features::TEXTURE_ADAPTER_SPECIFIC_FORMAT_FEATURES)
        {
            true => self.adapter.get_texture_format_features(format).flags,
            false => format.guaranteed_format_features(features).flags,
        };
        let both = flags(formats[0]) & flags(formats[1]);
        [8, 4, 2]
            .into_iter()
            .find(|&count| count <= wanted && both.sample_count_supported(count))
            .unwrap_or(1)
    }
}
