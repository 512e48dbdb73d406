//! How much a GPU can need for a frame that it culls itself. The buffers are sized before it has decided.

use crate::limits;

/// A roster keeps this many bits below each palette address.
pub const POSE_FLAG_BITS: u32 = 4;

/// Upper bounds.
#[derive(Clone, Copy, Debug, Default)]
pub struct Room {
    /// In all draw lists.
    pub entries: usize,
    pub impostors: usize,
    /// In all views.
    pub triangles: usize,
}

impl Room {
    /// The sum of the chunks' rooms, with a margin for those whom rounding puts on the other side of a limit.
    pub fn total(chunks: impl Iterator<Item = Self>) -> Self {
        let sum = chunks.fold(Self::default(), |sum, chunk| Self {
            entries: sum.entries + chunk.entries,
            impostors: sum.impostors + chunk.impostors,
            triangles: sum.triangles + chunk.triangles,
        });
        let with_margin = |count: usize| count + count / 16 + 256;
        Self { entries: with_margin(sum.entries), impostors: with_margin(sum.impostors), ..sum }
    }

    /// Whether the GPU can take the frame, with buffers of `max_bytes` and palettes that end at `palette_end`.
    /// If it may hold too many triangles, the CPU must count them.
    pub fn fits(&self, max_bytes: u64, palette_end: usize) -> bool {
        (self.entries * size_of::<u32>()) as u64 <= max_bytes
            && palette_end <= (u32::MAX >> POSE_FLAG_BITS) as usize
            && limits::FRAME_TRIANGLES.check(self.triangles).is_ok()
    }
}
