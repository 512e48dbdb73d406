//! The numbers with which visibility and LODs are decided, as a shader reads them.

use bytemuck::{Pod, Zeroable};
use glam::{Vec3, Vec4};

use super::MAX_SHADOW_VIEWS;

/// For a camera and its cascades. Twin of `Rules` in `shaders/cull/shared.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Rules {
    pub sides: [Vec4; 4],
    /// The range of depth that each serves, and the error that its casters may have.
    pub cascades: [Vec4; MAX_SHADOW_VIEWS],
    pub shadow_inward: Vec4,
    pub eye: Vec3,
    pub cascade_count: u32,
    pub forward: Vec3,
    pub shadow_forward: f32,
    pub filter_reach: f32,
    pub error_per_metre: f32,
    pub hysteresis: f32,
    /// 0 without impostors.
    pub impostor_factor: f32,
    pub culls: u32,
    pub uses_lods: u32,
    /// The height of the lowest surface that shadows fall on.
    pub floor: f32,
    pub padding: u32,
}
