use glam::Vec3;

/// The light and the backdrop. Colours are linear.
#[derive(Clone, Copy, Debug, Default)]
pub struct Lighting {
    /// A unit vector.
    pub to_sun: Vec3,
    pub sun: Vec3,
    pub ambient_sky: Vec3,
    pub ambient_ground: Vec3,
    pub zenith: Vec3,
    pub horizon: Vec3,
    /// 0 to 1.
    pub clouds: f32,
    /// Where haze hides half. Infinite for none.
    pub haze_distance: f32,
    /// Its colour, and the side of a paving stone.
    pub ground: Option<(Vec3, f32)>,
    pub shadows: Option<Shadows>,
    pub exposure: f32,
    pub tone_mapping: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Shadows {
    pub cascades: usize,
    pub resolution: u32,
    /// `None`: to where a character is a few pixels tall.
    pub distance: Option<f32>,
}
