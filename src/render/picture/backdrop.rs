//! The sky and the ground (`shaders/backdrop.wgsl`), drawn wherever no opaque character is.

use super::{Settings, attachments, environment};
use crate::render::GpuError;
use crate::render::resources::Pipeline;

pub struct Backdrop {
    sky: wgpu::RenderPipeline,
    /// Without shadows, and with them.
    grounds: [wgpu::RenderPipeline; 2],
}

pub fn wgsl(has_shadows: bool) -> String {
    environment::wgsl(has_shadows) + include_str!("../../../shaders/backdrop.wgsl")
}

impl Backdrop {
    pub fn new(
        device: &wgpu::Device,
        environment: &wgpu::BindGroupLayout,
        settings: Settings,
    ) -> Result<Self, GpuError> {
        let pipeline = |fragment, has_shadows| {
            Pipeline {
                label: fragment,
                bind_groups: &[None, Some(environment)],
                wgsl: &wgsl(has_shadows),
                vertex: "vertex_main",
                buffers: &[],
                fragment: Some(fragment),
                targets: &[Some(settings.format.into())],
                primitive: wgpu::PrimitiveState {
                    topology: wgpu::PrimitiveTopology::TriangleStrip,
                    ..Default::default()
                },
                depth: Some(attachments::depth_test(wgpu::CompareFunction::GreaterEqual, false)),
                samples: settings.msaa,
            }
            .create(device)
        };
        Ok(Self {
            sky: pipeline("sky", false)?,
            grounds: [pipeline("ground", false)?, pipeline("ground", true)?],
        })
    }

    /// Bind group 1 must be set already.
    pub fn draw(&self, pass: &mut wgpu::RenderPass, has_shadows: bool) {
        pass.set_pipeline(&self.sky);
        pass.draw(0..4, 0..1);
        pass.set_pipeline(&self.grounds[usize::from(has_shadows)]);
        pass.draw(4..8, 0..1);
    }
}
