use glam::{Affine2, Vec3, Vec4};

use super::Pixels;

/// A glTF metallic-roughness material. Colours are linear.
#[derive(Clone, Debug, PartialEq)]
pub struct Material {
    pub name: String,
    pub base_color: Vec4,
    pub metallic: f32,
    pub roughness: f32,
    pub emissive: Vec3,
    pub normal_scale: f32,
    pub occlusion_strength: f32,
    pub alpha: AlphaMode,
    pub double_sided: bool,
    pub unlit: bool,
    /// Among the blended materials of a character, those with a lower number are drawn first.
    pub render_queue: i32,
    /// Indexed by [`MapKind`].
    pub maps: [Option<Map>; MapKind::ALL.len()],
    /// A separate map whose red channel multiplies alpha, as FBX and OBJ have.
    pub opacity_map: Option<Map>,
}

impl Default for Material {
    /// Matte white. glTF's own default is a metal, which hides the form of an untextured model.
    fn default() -> Self {
        Self {
            name: String::new(),
            base_color: Vec4::ONE,
            metallic: 0.0,
            roughness: 0.8,
            emissive: Vec3::ZERO,
            normal_scale: 1.0,
            occlusion_strength: 1.0,
            alpha: AlphaMode::Opaque,
            double_sided: false,
            unlit: false,
            render_queue: 0,
            maps: [None; MapKind::ALL.len()],
            opacity_map: None,
        }
    }
}

impl Material {
    pub fn map(&self, kind: MapKind) -> Option<&Map> {
        self.maps[kind as usize].as_ref()
    }

    /// All of the material's maps, with the opacity map last.
    pub fn all_maps(&self) -> impl Iterator<Item = &Map> {
        self.maps.iter().chain([&self.opacity_map]).flatten()
    }

    pub fn all_maps_mut(&mut self) -> impl Iterator<Item = &mut Map> {
        self.maps.iter_mut().chain([&mut self.opacity_map]).flatten()
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AlphaMode {
    Opaque,
    Mask { cutoff: f32 },
    Blend,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MapKind {
    /// sRGB, with linear alpha.
    BaseColor,
    /// Tangent space, green up.
    Normal,
    /// Roughness in green, metalness in blue.
    MetalRough,
    /// Occlusion in the red channel.
    Occlusion,
    /// sRGB.
    Emissive,
}

impl MapKind {
    pub const ALL: [Self; 5] =
        [Self::BaseColor, Self::Normal, Self::MetalRough, Self::Occlusion, Self::Emissive];
}

/// An image and how a material samples it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Map {
    pub image: usize,
    /// 0 or 1.
    pub uv_set: usize,
    pub image_from_uv: Affine2,
    /// Along U and V.
    pub wrap: [Wrap; 2],
    /// Magnify without filtering.
    pub nearest: bool,
}

impl Map {
    pub fn new(image: usize) -> Self {
        let wrap = [Wrap::Repeat; 2];
        Self { image, uv_set: 0, image_from_uv: Affine2::IDENTITY, wrap, nearest: false }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Wrap {
    Repeat,
    Clamp,
    Mirror,
}

impl Wrap {
    /// Where `coordinate` falls in the image, from 0 to 1.
    pub fn apply(self, coordinate: f32) -> f32 {
        match self {
            Self::Repeat => coordinate.rem_euclid(1.0),
            Self::Clamp => coordinate.clamp(0.0, 1.0),
            Self::Mirror => 1.0 - (coordinate.rem_euclid(2.0) - 1.0).abs(),
        }
    }
}

/// RGBA pixels, row by row from the top. Neither side is zero.
#[derive(Clone, Debug, PartialEq)]
pub struct Image {
    pub name: String,
    pub width: u32,
    pub height: u32,
    pub pixels: Pixels,
}
