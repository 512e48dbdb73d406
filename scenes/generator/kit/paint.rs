//! Materials. A material that a scene tints has its colour only in the base colour factor, with grey textures
//! and vertex colours.

use glam::{Vec2, Vec3};
use throng::internal::model::linear_from_srgb;

/// A square image, as a function of UV.
#[derive(Clone, Copy)]
pub struct Texture {
    pub name: &'static str,
    pub side: u32,
    /// Encoded channels from 0 to 1.
    pub texel: fn(Vec2) -> glam::Vec4,
}

/// The settings of one material in the file.
pub struct Finish {
    pub name: &'static str,
    /// sRGB.
    pub color: u32,
    pub roughness: f32,
    pub texture: Option<Texture>,
    pub normal_map: Option<Texture>,
    /// Alpha-masked and double-sided.
    pub cutout: bool,
}

impl Finish {
    pub const fn plain(name: &'static str, color: u32, roughness: f32) -> Self {
        Self { name, color, roughness, texture: None, normal_map: None, cutout: false }
    }

    pub const fn textured(name: &'static str, color: u32, roughness: f32, texture: Texture) -> Self {
        Self { texture: Some(texture), ..Self::plain(name, color, roughness) }
    }

    pub const fn paint(&'static self) -> Paint {
        Paint { finish: self, color: 0xffffff }
    }
}

/// A finish, and a vertex colour in sRGB that multiplies it.
#[derive(Clone, Copy)]
pub struct Paint {
    pub finish: &'static Finish,
    pub color: u32,
}

static MATTE: Finish = Finish::plain("trim", 0xffffff, 0.8);
static GLOSS: Finish = Finish::plain("gloss", 0xffffff, 0.3);

impl Paint {
    /// A colour that no tint changes.
    pub const fn matte(color: u32) -> Self {
        Self { finish: &MATTE, color }
    }

    pub const fn gloss(color: u32) -> Self {
        Self { finish: &GLOSS, color }
    }

    /// A darker tone of the same finish; 255 leaves it as it is.
    pub const fn toned(self, grey: u8) -> Self {
        Self { color: grey as u32 * 0x010101, ..self }
    }
}

/// The channels of `0xRRGGBB`, still encoded.
pub fn srgb(color: u32) -> Vec3 {
    let [_, red, green, blue] = color.to_be_bytes();
    Vec3::new(red.into(), green.into(), blue.into()) / 255.0
}

pub fn linear_rgb(color: u32) -> Vec3 {
    srgb(color).map(linear_from_srgb)
}
