//! How much work a frame holds.

use super::culler::ChunkResult;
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

impl Counts {
    pub(super) fn add_chunk(&mut self, result: &ChunkResult) {
        self.drawn.iter_mut().zip(result.drawn).for_each(|(total, drawn)| *total += drawn);
        result.jobs.iter().for_each(|(group, jobs)| self.posed[group.lod] += jobs.len());
    }
}
