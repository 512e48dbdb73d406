//! Running out of the device's memory.

use super::*;
use crate::render::resources;

#[test]
fn a_texture_that_does_not_fit_is_an_error_and_the_device_still_draws() {
    let text = "characters.dog.model = 'cast/dog.glb'\ncrowds = [{ count = 1 }]";
    let mut engine = scene(text, &Options::default().size(32, 32));
    run(&mut engine, 1);
    // On GL, `wgpu` does not ask the driver whether an allocation succeeded.
    for gpu in gpus().iter().filter(|gpu| gpu.adapter.get_info().backend != wgpu::Backend::Gl) {
        let before = Canvas::new(gpu, &engine).take(&mut engine);
        let terabyte = [8192, 8192, 1024];
        let format = wgpu::TextureFormat::Rgba32Uint.into();
        let created =
            resources::texture(&gpu.device, "vast", terabyte, format, wgpu::TextureUsages::COPY_DST);
        assert!(matches!(created, Err(GpuError::OutOfMemory)), "{created:?}");
        assert_eq!(Canvas::new(gpu, &engine).take(&mut engine), before);
    }
}
