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
    environment::wgsl(0, has_shadows) + include_str!("../../../shaders/backdrop.wgsl")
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
                bind_groups: &[Some(environment)],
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
                multisample: wgpu::MultisampleState { count: settings.msaa, ..Default::default() },
            }
            .create(device)
        };
        Ok(Self {
            sky: pipeline("sky", false)?,
            grounds: [pipeline("ground", false)?, pipeline("ground", true)?],
        })
    }

    pub fn draw(&self, pass: &mut wgpu::RenderPass, environment: &wgpu::BindGroup, has_shadows: bool) {
        // Group 0, since wgpu 30 fails to rebind group 1 for a pipeline that leaves group 0 empty.
        pass.set_bind_group(0, environment, &[]);
        pass.set_pipeline(&self.sky);
        pass.draw(0..4, 0..1);
        pass.set_pipeline(&self.grounds[usize::from(has_shadows)]);
        pass.draw(4..8, 0..1);
    }
}
