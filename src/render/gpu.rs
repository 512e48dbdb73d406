//! Finding an adapter, and turning whatever goes wrong with it into an error.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, OnceLock};

#[derive(Clone, Debug)]
pub enum GpuError {
    /// None at all, or none that can draw to the window.
    NoAdapter,
    /// What was asked for, and the adapters that there are.
    NoSuchAdapter(String, Vec<String>),
    TooLarge {
        what: &'static str,
        size: u64,
        limit: u64,
    },
    Failed(String),
}

impl fmt::Display for GpuError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoAdapter if cfg!(target_os = "linux") => f.write_str(
                "no graphics adapter was found; install your GPU's driver, or for a software one the package \
                 mesa-vulkan-drivers (Debian, Ubuntu, Fedora) or vulkan-swrast (Arch)",
            ),
            Self::NoAdapter => f.write_str("no graphics adapter was found; install your GPU's driver"),
            Self::NoSuchAdapter(wanted, known) => {
                write!(f, "no adapter matches {wanted}; there are: {}", known.join("; "))
            }
            Self::TooLarge { what, size, limit } => {
                write!(f, "too large for the adapter: {size} {what}; its limit is {limit}")
            }
            Self::Failed(cause) => write!(f, "the graphics device failed: {cause}"),
        }
    }
}

impl std::error::Error for GpuError {}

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
    /// The first error. Later ones only follow from it.
    fault: Arc<OnceLock<String>>,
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
            (kind, info.backend == wgpu::Backend::Gl)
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
        let useful = Features::TIMESTAMP_QUERY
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
        let (on_error, on_loss) = (Arc::clone(&fault), Arc::clone(&fault));
        device.on_uncaptured_error(Arc::new(move |error| {
            _ = on_error.set(match error {
                wgpu::Error::OutOfMemory { .. } => {
                    "it is out of memory; lower the count or the picture's size".to_owned()
                }
                other => other.to_string(),
            });
        }));
        device.set_device_lost_callback(move |_, message| _ = on_loss.set(format!("it was lost. {message}")));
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

    pub fn check(&self) -> Result<(), GpuError> {
        self.fault.get().map_or(Ok(()), |fault| Err(GpuError::Failed(fault.clone())))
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
        self.device.create_command_encoder(&wgpu::CommandEncoderDescriptor { label: Some(label) })
    }

    pub(super) fn buffer(
        &self,
        label: &'static str,
        size: u64,
        usage: wgpu::BufferUsages,
    ) -> Result<wgpu::Buffer, GpuError> {
        fit(label, size, self.device.limits().max_buffer_size)?;
        let buffer = self.device.create_buffer(&wgpu::BufferDescriptor {
            label: Some(label),
            size: size.max(16),
            usage,
            mapped_at_creation: false,
        });
        self.check().map(|()| buffer)
    }

    /// `size` is width, height and layers.
    pub(super) fn texture(
        &self,
        label: &'static str,
        size: [u32; 3],
        shape: Shape,
        usage: wgpu::TextureUsages,
    ) -> Result<wgpu::Texture, GpuError> {
        let ([width, height, layers], limits) = (size, self.device.limits());
        fit(
            "pixels along a texture's side",
            width.max(height).into(),
            limits.max_texture_dimension_2d.into(),
        )?;
        fit("layers in a texture", layers.into(), limits.max_texture_array_layers.into())?;
        let texture = self.device.create_texture(&wgpu::TextureDescriptor {
            label: Some(label),
            size: wgpu::Extent3d { width, height, depth_or_array_layers: layers },
            mip_level_count: shape.mips,
            sample_count: shape.samples,
            dimension: wgpu::TextureDimension::D2,
            format: shape.format,
            usage,
            view_formats: &[],
        });
        self.check().map(|()| texture)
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

#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub format: wgpu::TextureFormat,
    pub mips: u32,
    pub samples: u32,
}

impl From<wgpu::TextureFormat> for Shape {
    fn from(format: wgpu::TextureFormat) -> Self {
        Self { format, mips: 1, samples: 1 }
    }
}

fn fit(what: &'static str, size: u64, limit: u64) -> Result<(), GpuError> {
    if size <= limit { Ok(()) } else { Err(GpuError::TooLarge { what, size, limit }) }
}

pub(super) fn texture_bytes(texture: &wgpu::Texture) -> u64 {
    let mips =
        (0..texture.mip_level_count()).map(|level| texture.size().mip_level_size(level, texture.dimension()));
    mips.map(|size| texture.format().theoretical_memory_footprint(size)).sum::<u64>()
        * u64::from(texture.sample_count())
}
