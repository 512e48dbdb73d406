//! Which of the techniques that a scene asks for can run, given where its frames go.

use super::Engine;
use crate::assets::{Alpha, MAX_LODS};
use crate::prepare::DebugView;
use crate::prepare::impostors::grid_bytes;
use crate::prepare::roster::Roster;
use crate::scene::{CullTechnique, PoseTechnique};

/// The most characters that one dispatch of the culling shaders takes.
const MAX_GPU_CULLED: u64 = 4_000_000;
/// The most meshes, over all kinds and LODs, that the GPU culls. Each costs draw calls whether it shows or not.
const MAX_GPU_CULLED_MESHES: usize = 512 * MAX_LODS;

/// What the renderer of an engine's frames can take over from the CPU.
#[derive(Clone, Copy, Debug)]
pub struct Offload {
    pub poses: bool,
    pub impostors: bool,
    pub culling: bool,
    /// Whether `cull = "auto"` should leave culling to it.
    pub prefers_culling: bool,
    /// The largest buffer that its shaders can bind.
    pub max_bytes: u64,
}

impl Offload {
    /// A program's own renderer reads meshes and draw lists. Poses that are left to it can be computed on demand.
    pub const LIBRARY: Self =
        Self { poses: true, impostors: false, culling: false, prefers_culling: false, max_bytes: 0 };
    /// A run that draws nothing does the CPU's work for Throng's own renderer, and leaves none of it to a GPU.
    pub const UNDRAWN: Self = Self { poses: false, impostors: true, max_bytes: u64::MAX, ..Self::LIBRARY };
}

impl Engine {
    /// The technique that was asked for, or the CPU if that technique needs compute shaders and there are none.
    pub(crate) fn pose_in_force(&self) -> PoseTechnique {
        match self.tuning.pipeline.pose {
            PoseTechnique::Gpu if !self.offload.poses => PoseTechnique::Cpu,
            pose => pose,
        }
    }

    /// Where the last frame was culled. Never `Auto`.
    #[cfg(feature = "cli")]
    pub(crate) fn cull_in_force(&self) -> CullTechnique {
        if self.frame().gpu_culling.is_some() { CullTechnique::Gpu } else { CullTechnique::Cpu }
    }

    pub(super) fn should_cull_on_gpu(&self) -> bool {
        let is_wanted = match self.tuning.pipeline.cull {
            CullTechnique::Auto => self.offload.prefers_culling,
            CullTechnique::Cpu => false,
            CullTechnique::Gpu => true,
        };
        is_wanted && self.gpu_culling_obstacle().is_none()
    }

    /// Why the GPU cannot cull this scene, if it cannot.
    pub(crate) fn gpu_culling_obstacle(&self) -> Option<&'static str> {
        let meshes = || self.assets.iter().flat_map(|asset| &asset.lods).flat_map(|lod| &lod.meshes);
        let roster_words: usize = Roster::words(self.preparer.record_layout()).iter().sum();
        // A roster on the GPU has room to grow by an eighth.
        let roster_bytes = self.population() * roster_words as u64 * 4 * 9 / 8;
        if !self.offload.culling {
            Some("it needs drawing, on an adapter with compute shaders and indirect draws")
        } else if self.population() > MAX_GPU_CULLED || roster_bytes > self.offload.max_bytes {
            Some("there are too many characters for the adapter's buffers")
        } else if meshes().count() > MAX_GPU_CULLED_MESHES {
            Some("the characters have too many parts")
        } else if meshes().flatten().any(|submesh| submesh.class.alpha == Alpha::Blend) {
            Some("blended materials need sorting")
        } else if self.tuning.debug_view == DebugView::Skeleton {
            Some("the skeleton view has draws of its own")
        } else {
            None
        }
    }

    /// Whether the renderer's buffers can hold a record for every character, and the cells of every view.
    pub(super) fn can_draw_impostors(&self) -> bool {
        let shadow_side = self.cascade_settings().map_or(0, |cascades| cascades.resolution);
        let record_bytes = self.population() * self.preparer.record_layout().words as u64 * 4;
        self.offload.impostors
            && grid_bytes(self.size, shadow_side).max(record_bytes) <= self.offload.max_bytes
    }

    /// No more characters than this are alive.
    fn population(&self) -> u64 {
        self.simulation.world.len().into()
    }
}
