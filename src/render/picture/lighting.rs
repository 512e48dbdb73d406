//! The light and the backdrop of Throng's own picture.

use glam::Vec3;

use crate::render::Light;

/// Colours are linear.
#[derive(Clone, Copy, Debug)]
pub struct Lighting {
    pub light: Light,
    pub zenith: Vec3,
    pub horizon: Vec3,
    /// How much of the sky they cover, from 0 to 1.
    pub clouds: f32,
    /// The distance at which haze hides half of what is there. Infinite for no haze.
    pub haze_distance: f32,
    /// The ground's colour, and the side of a paving stone.
    pub ground: Option<(Vec3, f32)>,
    pub exposure: f32,
    pub tone_mapping: bool,
}
