//! What survived occlusion culling.

use wgpu::util::DrawIndexedIndirectArgs;

use crate::assets::MAX_LODS;
use crate::prepare::Counts;

/// The counters at the start of `tally` in `shaders/occlusion.wgsl`: characters tested, and characters kept.
pub type CharacterTally = [[u32; MAX_LODS]; 2];

/// One draw call that was culled, before culling.
#[derive(Clone, Copy)]
pub struct CulledCall {
    /// Its place among the indirect arguments.
    pub place: usize,
    pub instances: u32,
    /// Of one instance.
    pub vertices: usize,
}

/// One frame's counts.
#[derive(Clone, Copy)]
pub struct Outcome {
    /// With the main view's figures as they were after culling.
    pub counts: Counts,
    pub hidden_triangles: usize,
    /// How many depth pyramids that took.
    pub pyramids: usize,
}

impl Outcome {
    /// Takes away what was hidden. `words` are a [`CharacterTally`] and the indirect arguments, after culling.
    pub fn after_culling(mut self, calls: &[CulledCall], words: &[u32]) -> Self {
        let (tally, arguments) = words.split_at(size_of::<CharacterTally>() / size_of::<u32>());
        let [tested, kept]: &CharacterTally = bytemuck::from_bytes(bytemuck::cast_slice(tally));
        for (lod, drawn) in self.counts.drawn.iter_mut().enumerate() {
            *drawn -= (tested[lod] - kept[lod]) as usize;
        }
        const WORDS: usize = size_of::<DrawIndexedIndirectArgs>() / size_of::<u32>();
        for call in calls {
            let drawn: DrawIndexedIndirectArgs = bytemuck::cast(arguments.as_chunks::<WORDS>().0[call.place]);
            let hidden = (call.instances - drawn.instance_count) as usize;
            self.hidden_triangles += hidden * drawn.index_count as usize / 3;
            self.counts.main.vertices -= hidden * call.vertices;
        }
        self.counts.main.triangles -= self.hidden_triangles;
        self
    }
}
