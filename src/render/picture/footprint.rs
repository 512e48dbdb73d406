//! The main memory that drawing a frame takes, known before any of it is allocated.

use super::{Renderer, attachments};
use crate::prepare::Frame;
use crate::prepare::impostors::grid_bytes;
use crate::render::FRAMES_IN_FLIGHT;

impl Renderer {
    /// An estimate in bytes, for `frame` in a picture of `size`. It does not count the frame itself.
    pub fn main_memory_for(&self, frame: Frame, size: [u32; 2]) -> u64 {
        let records = size_of_val(frame.instances)
            + size_of_val(frame.instance_indices)
            + size_of_val(&*frame.impostors.records);
        // The roster is uploaded. The instances, the decisions and the lists that the GPU makes of it are not.
        let [roster, decided] = frame.gpu_culling.map_or([0; 2], |culling| {
            let roster: usize = culling.roster.streams.iter().map(|stream| size_of_val(&**stream)).sum();
            [roster, 2 * (roster + culling.room.entries * size_of::<u32>())].map(|bytes| bytes as u64)
        });
        let frame_bytes = roster + frame.palette_bytes() + records as u64;
        // Staging buffers are main memory on every adapter, and each frame in flight holds its own.
        let staging = frame_bytes * FRAMES_IN_FLIGHT as u64;
        let sorted_lists = size_of_val(frame.instance_indices) as u64;
        if !self.gpu.shares_main_memory() {
            return staging + sorted_lists;
        }
        // The textures and buffers that receive a frame have room to grow.
        let frame_data = frame_bytes + frame_bytes / 2;
        let survivors = if self.settings.occlusion { sorted_lists } else { 0 };
        let cells = match frame.impostors.extent.views {
            0 => 0,
            _ => grid_bytes(size, self.settings.shadow_resolution).next_power_of_two(),
        };
        staging
            + sorted_lists
            + survivors
            + frame_data
            + self.picture_bytes(size)
            + cells
            + decided
            + self.environment.bytes()
            + self.crowd.asset_bytes()
    }

    /// The picture, its depth, and with MSAA its samples.
    fn picture_bytes(&self, [width, height]: [u32; 2]) -> u64 {
        let size = wgpu::Extent3d { width, height, depth_or_array_layers: 1 };
        let color = self.settings.format.theoretical_memory_footprint(size);
        let depth = attachments::DEPTH.theoretical_memory_footprint(size);
        match u64::from(self.settings.msaa) {
            1 => color + depth,
            samples => color + (color + depth) * samples,
        }
    }
}
