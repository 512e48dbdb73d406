//! The window's final pass: copies the rendered picture to the surface, and draws the HUD over it.
//!
//! The crowd is drawn to an offscreen texture, so that blending is correct whatever the surface's format, and
//! so that screenshots can be read back.

use crate::render::{Gpu, GpuError, Offscreen};

const SHADER: &str = include_str!("../../shaders/present.wgsl");

/// One frame of the HUD, ready to draw.
#[derive(Default)]
pub struct Overlay {
    pub primitives: Vec<egui::ClippedPrimitive>,
    pub textures: egui::TexturesDelta,
    pub pixels_per_point: f32,
}

pub struct Compositor {
    pub picture: Offscreen,
    pipeline: wgpu::RenderPipeline,
    hud: egui_wgpu::Renderer,
}

impl Compositor {
    /// Creates the pipelines for a surface of `format`.
    pub fn new(gpu: &Gpu, format: wgpu::TextureFormat) -> Result<Self, GpuError> {
        let label = Some("present");
        let source = wgpu::ShaderSource::Wgsl(SHADER.into());
        let module = &gpu.device.create_shader_module(wgpu::ShaderModuleDescriptor { label, source });
        let pipeline = gpu.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label,
            layout: None,
            vertex: wgpu::VertexState {
                module,
                entry_point: Some("vertex_main"),
                compilation_options: Default::default(),
                buffers: &[],
            },
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: Some(if format.is_srgb() { "fragment_linear" } else { "fragment_encoded" }),
                compilation_options: Default::default(),
                targets: &[Some(format.into())],
            }),
            primitive: Default::default(),
            depth_stencil: None,
            multisample: Default::default(),
            multiview_mask: None,
            cache: None,
        });
        let options = egui_wgpu::RendererOptions { dithering: false, ..Default::default() };
        let hud = egui_wgpu::Renderer::new(&gpu.device, format, options);
        Ok(Self { picture: Offscreen::new(gpu, [1, 1], Offscreen::FORMAT)?, pipeline, hud })
    }

    pub fn size(&self) -> [u32; 2] {
        let texture = self.picture.view.texture();
        [texture.width(), texture.height()]
    }

    pub fn resize(&mut self, gpu: &Gpu, size: [u32; 2]) -> Result<(), GpuError> {
        if size != self.size() {
            self.picture = Offscreen::new(gpu, size, Offscreen::FORMAT)?;
        }
        Ok(())
    }

    /// `target` must be the same size as the picture.
    pub fn draw(
        &mut self,
        gpu: &Gpu,
        target: &wgpu::TextureView,
        mut overlay: Overlay,
    ) -> Result<wgpu::SubmissionIndex, GpuError> {
        crate::profile::function!();
        let Gpu { device, queue, .. } = gpu;
        let mut encoder = gpu.encoder("present");
        let changed = std::mem::take(&mut overlay.textures.set);
        let freed = std::mem::take(&mut overlay.textures.free);
        // `egui_wgpu` panics on a device that has failed.
        gpu.poll(wgpu::PollType::Poll)?;
        for (id, changes) in changed {
            changes.iter().for_each(|change| self.hud.update_texture(device, queue, id, change));
        }
        let screen = egui_wgpu::ScreenDescriptor {
            size_in_pixels: self.size(),
            pixels_per_point: overlay.pixels_per_point,
        };
        let uploads = self.hud.update_buffers(device, queue, &mut encoder, &overlay.primitives, &screen);

        let resource = wgpu::BindingResource::TextureView(&self.picture.view);
        let bind_group = device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: Some("present"),
            layout: &self.pipeline.get_bind_group_layout(0),
            entries: &[wgpu::BindGroupEntry { binding: 0, resource }],
        });
        let color = wgpu::RenderPassColorAttachment {
            view: target,
            depth_slice: None,
            resolve_target: None,
            ops: Default::default(),
        };
        let descriptor = wgpu::RenderPassDescriptor {
            label: Some("present"),
            color_attachments: &[Some(color)],
            ..Default::default()
        };
        let mut pass = encoder.begin_render_pass(&descriptor).forget_lifetime();
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &bind_group, &[]);
        pass.draw(0..3, 0..1);
        self.hud.render(&mut pass, &overlay.primitives, &screen);
        drop(pass);

        let submission = queue.submit(uploads.into_iter().chain([encoder.finish()]));
        freed.iter().for_each(|id| self.hud.free_texture(id));
        gpu.check().map(|()| submission)
    }
}

#[cfg(test)]
mod tests {
    use wgpu::TextureFormat::{Rgba8Unorm, Rgba8UnormSrgb};

    use super::*;
    use crate::render::AdapterChoice;

    #[test]
    fn the_window_gets_the_pictures_bytes_with_and_without_an_srgb_surface() {
        let gpu = Gpu::headless(&AdapterChoice::default()).unwrap_or_else(|error| panic!("{error}"));
        let pixels: Vec<u8> = (0..=255).flat_map(|level| [level, 255 - level, level / 2, 255]).collect();
        for format in [Rgba8Unorm, Rgba8UnormSrgb] {
            let mut compositor = Compositor::new(&gpu, format).unwrap();
            let descriptor = wgpu::TextureDescriptor {
                label: None,
                size: wgpu::Extent3d { width: 16, height: 16, depth_or_array_layers: 1 },
                mip_level_count: 1,
                sample_count: 1,
                dimension: wgpu::TextureDimension::D2,
                format: Offscreen::FORMAT,
                usage: wgpu::TextureUsages::TEXTURE_BINDING,
                view_formats: &[],
            };
            let device = &gpu.device;
            let order = Default::default();
            let ramp = wgpu::util::DeviceExt::create_texture_with_data(
                device,
                &gpu.queue,
                &descriptor,
                order,
                &pixels,
            );
            compositor.picture.view = ramp.create_view(&Default::default());

            let window = Offscreen::new(&gpu, [16, 16], format).unwrap();
            compositor
                .draw(&gpu, &window.view, Overlay { pixels_per_point: 1.0, ..Overlay::default() })
                .unwrap();
            // Drivers may round a conversion either way.
            for (shown, drawn) in window.read(&gpu).unwrap().into_iter().zip(&pixels) {
                assert!(shown.abs_diff(*drawn) <= 1, "{format:?} shows {drawn} as {shown}");
            }
        }
    }

    #[test]
    fn a_lost_device_is_an_error_and_no_panic() {
        let gpu = Gpu::headless(&AdapterChoice::default()).unwrap_or_else(|error| panic!("{error}"));
        let mut compositor = Compositor::new(&gpu, Rgba8Unorm).unwrap();
        let window = Offscreen::new(&gpu, [1, 1], Rgba8Unorm).unwrap();
        let context = egui::Context::default();
        let output = context.run_ui(Default::default(), |ui| _ = ui.label("text"));
        let primitives = context.tessellate(output.shapes, 1.0);
        let overlay = Overlay { primitives, textures: output.textures_delta, pixels_per_point: 1.0 };

        gpu.device.destroy();
        let error = compositor.draw(&gpu, &window.view, overlay).unwrap_err().to_string();
        assert!(error.starts_with("the graphics device failed: it was lost"), "{error}");
    }

    #[test]
    fn the_shader_translates_for_windows_and_macos() {
        use naga::back::{hlsl, msl};
        let module = naga::front::wgsl::parse_str(SHADER).unwrap();
        let mut validator =
            naga::valid::Validator::new(Default::default(), naga::valid::Capabilities::empty());
        let info = validator.validate(&module).unwrap();
        let mut text = String::new();
        hlsl::Writer::new(&mut text, &Default::default(), &Default::default())
            .write(&module, &info, None)
            .unwrap();
        assert!(text.contains("fragment_encoded"));
        let (text, _) = msl::write_string(&module, &info, &Default::default(), &Default::default()).unwrap();
        assert!(text.contains("fragment_encoded"));
    }
}
