//! The window's surface (swapchain): its size and format, and recovery when acquiring a texture fails.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use wgpu::{CurrentSurfaceTexture, PresentMode, TextureFormat};
use winit::event_loop::OwnedDisplayHandle;

use crate::render::{AdapterChoice, FRAMES_IN_FLIGHT, Gpu, GpuError};

/// How long to wait after failing to acquire a texture.
const RETRY_DELAY: Duration = Duration::from_millis(50);

pub struct Screen {
    pub native: Arc<winit::window::Window>,
    pub gpu: Gpu,
    pub is_occluded: bool,
    instance: wgpu::Instance,
    /// `None` after the surface was lost, until it is recreated.
    surface: Option<wgpu::Surface<'static>>,
    config: wgpu::SurfaceConfiguration,
    is_configured: bool,
    /// A present mode without vsync, if the surface supports one.
    no_vsync_mode: Option<PresentMode>,
    in_flight: VecDeque<wgpu::SubmissionIndex>,
    retry_at: Instant,
}

impl Screen {
    pub fn new(
        native: Arc<winit::window::Window>,
        display: OwnedDisplayHandle,
        choice: &AdapterChoice,
    ) -> Result<Self, GpuError> {
        // GL picks its platform by the display, and without one cannot draw to a window.
        let descriptor = wgpu::InstanceDescriptor::new_with_display_handle_from_env(Box::new(display));
        let instance = wgpu::Instance::new(descriptor);
        let surface = instance.create_surface(Arc::clone(&native)).map_err(|_| GpuError::NoAdapter)?;
        let gpu = Gpu::new(&instance, choice, Some(&surface))?;
        let offered = surface.get_capabilities(&gpu.adapter);
        let mut config = surface.get_default_config(&gpu.adapter, 0, 0).ok_or(GpuError::NoAdapter)?;
        config.format = choose_format(&offered.formats).unwrap_or(config.format);
        config.present_mode = PresentMode::Fifo;
        let no_vsync_modes = [PresentMode::Immediate, PresentMode::Mailbox];
        let size = native.inner_size();
        let mut screen = Self {
            native,
            gpu,
            is_occluded: false,
            instance,
            surface: Some(surface),
            config,
            is_configured: false,
            no_vsync_mode: no_vsync_modes.into_iter().find(|mode| offered.present_modes.contains(mode)),
            in_flight: VecDeque::new(),
            retry_at: Instant::now(),
        };
        screen.resize(size.into());
        Ok(screen)
    }

    pub fn format(&self) -> TextureFormat {
        self.config.format
    }

    pub fn size(&self) -> [u32; 2] {
        [self.config.width, self.config.height]
    }

    pub fn resize(&mut self, size: [u32; 2]) {
        let size = size.map(|side| side.min(self.gpu.device.limits().max_texture_dimension_2d));
        self.is_configured &= size == self.size();
        [self.config.width, self.config.height] = size;
    }

    pub fn can_switch_vsync(&self) -> bool {
        self.no_vsync_mode.is_some()
    }

    pub fn set_vsync(&mut self, is_on: bool) {
        let mode = self.no_vsync_mode.filter(|_| !is_on).unwrap_or(PresentMode::Fifo);
        self.is_configured &= mode == self.config.present_mode;
        self.config.present_mode = mode;
    }

    /// Whether a frame would be visible. Each platform reports a hidden window in a different way.
    pub fn is_showing(&self) -> bool {
        !self.is_occluded
            && !self.size().contains(&0)
            && Instant::now() >= self.retry_at
            && self.native.is_minimized() != Some(true)
    }

    /// Blocks until fewer than [`FRAMES_IN_FLIGHT`] frames are queued on the GPU.
    pub fn wait_for_frame_in_flight(&mut self) -> Result<(), GpuError> {
        if self.in_flight.len() < FRAMES_IN_FLIGHT {
            return self.gpu.check();
        }
        crate::profile::function!();
        self.gpu.poll(wgpu::PollType::Wait { submission_index: self.in_flight.pop_front(), timeout: None })
    }

    /// Acquires the next surface texture. After `None`, the surface is reconfigured or recreated in a later
    /// frame, once the event behind the failure has arrived: a resize, or the window closing.
    pub fn acquire(&mut self) -> Result<Option<wgpu::SurfaceTexture>, GpuError> {
        crate::profile::function!();
        let surface = match &mut self.surface {
            Some(surface) => surface,
            lost => {
                let created = self.instance.create_surface(Arc::clone(&self.native));
                lost.insert(
                    created.map_err(|error| GpuError::Failed(format!("its surface was lost: {error}")))?,
                )
            }
        };
        if !std::mem::replace(&mut self.is_configured, true) {
            self.gpu.wait()?;
            surface.configure(&self.gpu.device, &self.config);
            self.gpu.check()?;
        }
        match surface.get_current_texture() {
            CurrentSurfaceTexture::Success(texture) => return Ok(Some(texture)),
            CurrentSurfaceTexture::Suboptimal(texture) => {
                self.is_configured = false;
                return Ok(Some(texture));
            }
            CurrentSurfaceTexture::Timeout | CurrentSurfaceTexture::Occluded => {}
            CurrentSurfaceTexture::Outdated | CurrentSurfaceTexture::Validation => self.is_configured = false,
            CurrentSurfaceTexture::Lost => {
                self.surface = None;
                self.is_configured = false;
            }
        }
        self.retry_at = Instant::now() + RETRY_DELAY;
        self.gpu.check().map(|()| None)
    }

    /// Presents `texture`. `submission` is the frame's last submission.
    pub fn present(&mut self, texture: wgpu::SurfaceTexture, submission: wgpu::SubmissionIndex) {
        crate::profile::function!();
        self.in_flight.push_back(submission);
        self.native.pre_present_notify();
        self.gpu.queue.present(texture);
    }
}

/// Prefers formats without sRGB conversion, because `egui` is designed to blend in gamma space.
fn choose_format(offered: &[TextureFormat]) -> Option<TextureFormat> {
    use TextureFormat::*;
    let usable = [Rgba8Unorm, Bgra8Unorm, Rgba8UnormSrgb, Bgra8UnormSrgb, Rgb10a2Unorm];
    usable.into_iter().find(|format| offered.contains(format))
}
