//! The sky and the ground (`shaders/backdrop.wgsl`), drawn wherever no solid character is.

use super::layouts::Layouts;
use super::shaders::{Pipeline, Shader, Variant};
use super::{Gpu, Settings, target};
use crate::frame::Frame;

pub struct Backdrop {
    sky: wgpu::RenderPipeline,
    /// Without shadows, and with them.
    grounds: [wgpu::RenderPipeline; 2],
}

impl Backdrop {
    pub fn new(gpu: &Gpu, layouts: &Layouts, settings: Settings) -> Self {
        let pipeline = |fragment, shadows| {
            Pipeline {
                label: fragment,
                layout: &layouts.pipeline(&gpu.device, [true, true, false, false]),
                module: &Shader::Backdrop.module(&gpu.device, Variant { shadows, ..Variant::default() }),
                vertex: "vertex_main",
                buffers: &[],
                fragment: Some(fragment),
                targets: &[Some(settings.format.into())],
                primitive: wgpu::PrimitiveState {
                    topology: wgpu::PrimitiveTopology::TriangleStrip,
                    ..Default::default()
                },
                depth: Some(target::depth_test(wgpu::CompareFunction::GreaterEqual, false)),
                samples: settings.msaa,
            }
            .create(&gpu.device)
        };
        Self {
            sky: pipeline("sky", false),
            grounds: [false, true].map(|shadows| pipeline("ground", shadows)),
        }
    }

    /// Bind groups 0 and 1 are the caller's.
    pub fn draw(&self, pass: &mut wgpu::RenderPass, frame: &Frame) {
        pass.set_pipeline(&self.sky);
        pass.draw(0..4, 0..1);
        pass.set_pipeline(&self.grounds[usize::from(!frame.cascades.is_empty())]);
        pass.draw(4..8, 0..1);
    }
}
