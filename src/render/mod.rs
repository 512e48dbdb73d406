//! Draws a [`Frame`](crate::prepare::Frame) with `wgpu`.
//!
//! [`CrowdPass`] borrows a device and draws the characters into its caller's render passes. [`Renderer`]
//! is the first such caller: it makes Throng's own picture, with sky, ground and cascaded shadows.
//!
//! All data reaches the shaders that draw meshes through textures and vertex buffers, which every backend has.

mod error;
mod gpu;
mod offscreen;
mod pass;
mod picture;
mod resources;
#[cfg(test)]
mod tests;
mod timer;

pub use error::GpuError;
pub use gpu::{AdapterChoice, FRAMES_IN_FLIGHT, Gpu};
pub use offscreen::Offscreen;
pub use pass::{CrowdPass, Light, PassOptions, can_cull, can_draw_impostors, can_pose, skin_one};
pub use picture::{Lighting, Renderer, Settings};
pub use timer::{PASSES, PassTimes};
