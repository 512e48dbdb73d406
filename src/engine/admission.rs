//! Refuses a frame that would exhaust main memory or make the system reset the GPU, before it is uploaded.

use super::Engine;
use crate::error::{Error, ErrorKind};
use crate::limits;
use crate::render::Renderer;

impl Engine {
    pub(super) fn check_drawable(&self, renderer: &Renderer) -> Result<(), Error> {
        let counts = self.counts();
        limits::FRAME_TRIANGLES.check(counts.main.triangles + counts.shadows.triangles).map_err(|cause| {
            let advice = "lower the count, allow shortcuts, or measure the CPU alone with --no-render";
            Error::new(ErrorKind::LimitExceeded, format!("{cause}, since more could reset the GPU; {advice}"))
        })?;

        // An allocation seldom fails where main memory runs out: the system ends the process later instead.
        let frame = self.frame();
        let needed = frame.palette_bytes() + renderer.main_memory_for(frame, self.size);
        if needed > self.free_memory {
            let [needed, free] = [needed, self.free_memory].map(|bytes| bytes / 1_000_000);
            let cause = format!(
                "drawing needs about {needed} MB, and {free} MB of memory are free; \
                 lower the count or the picture's size, or allow shortcuts"
            );
            return Err(Error::new(ErrorKind::OutOfMemory, cause));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::Options;
    use crate::render::{AdapterChoice, Gpu, Offscreen};

    #[test]
    fn staging_counts_as_main_memory_and_so_does_the_picture_on_an_adapter_without_its_own() {
        let scene = "render.shadows = false\ncharacters.dog.model = 'dog.glb'\ncrowds = [{ count = 5000 }]";
        let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/scenes/cast");
        let options = Options::default().size(16, 16).no_shortcuts();
        let mut engine = Engine::from_toml(scene, folder, &options).unwrap();
        engine.prepare().unwrap();
        let gpu = Gpu::headless(&AdapterChoice::default()).unwrap_or_else(|error| panic!("{error}"));
        let mut renderer = engine.renderer(&gpu, Offscreen::FORMAT).unwrap();
        let palette_bytes = engine.frame().palette_bytes();

        engine.free_memory = 2 * palette_bytes;
        let before = renderer.bytes();
        let error = engine.upload(&mut renderer).unwrap_err();
        assert_eq!((error.kind(), renderer.bytes()), (ErrorKind::OutOfMemory, before), "{error}");

        engine.free_memory = 100_000_000;
        engine.upload(&mut renderer).unwrap();
        engine.resize([4096, 4096]);
        assert_eq!(engine.check_drawable(&renderer).is_err(), gpu.shares_main_memory());
    }
}
