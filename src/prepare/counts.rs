//! How much work a frame holds.

use crate::assets::MAX_LODS;

#[derive(Clone, Copy, Debug, Default)]
pub struct Counts {
    pub simulated: usize,
    /// Characters posed in this frame, by LOD.
    pub posed: [usize; MAX_LODS],
    /// Characters in the main view, by LOD.
    pub drawn: [usize; MAX_LODS],
    /// Morph weights other than 0, among the characters posed.
    pub active_morphs: usize,
    pub main: DrawCounts,
    /// All shadow views together.
    pub shadows: DrawCounts,
    /// The bytes of the frame that differ from the frame before.
    pub upload_bytes: usize,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct DrawCounts {
    pub draw_calls: usize,
    pub triangles: usize,
    pub vertices: usize,
}
