//! Converts Phong and PBR surfaces, which have an image for each map, to glTF's metallic-roughness material.

use std::panic::RefUnwindSafe;

use glam::{Affine2, Vec2, Vec3};

use super::Builder;
use crate::import::error::ReadError;
use crate::import::{files, images};
use crate::limits::MATERIALS;
use crate::model::{AlphaMode, Image, Map, MapKind, Material};

/// The grey that stands in for a colour map that could not be read.
const MISSING_TEXTURE_COLOR: Vec3 = Vec3::splat(0.8);

/// A material as its file describes it. Colours are linear, and each map multiplies its factor.
#[derive(Default)]
pub struct Surface {
    /// The name, factors and flags. Its maps and alpha mode are filled in from the fields below.
    pub factors: Material,
    pub color: Option<Map>,
    /// True if the file names a colour map, whether or not the image could be read.
    pub has_color_map: bool,
    /// Opacity is this map's alpha, unless that is opaque everywhere. Then it is the map's brightness.
    pub opacity: Option<Map>,
    /// True if white in `opacity` means transparent.
    pub opacity_is_inverted: bool,
    pub normal: Option<Map>,
    /// A height map by definition, but many exporters put their normal map here.
    pub bump: Option<Map>,
    pub emissive: Option<Map>,
    pub occlusion: Option<Map>,
    pub roughness: Option<Map>,
    /// True if white in `roughness` means smooth.
    pub roughness_is_gloss: bool,
    pub metallic: Option<Map>,
}

/// The roughness whose highlight is as wide as that of a Blinn-Phong exponent: Walter et al.,
/// "Microfacet Models for Refraction through Rough Surfaces", with glTF's squared roughness.
pub fn roughness_from_shininess(exponent: f32) -> f32 {
    (2.0 / (exponent.max(0.0) + 2.0)).powf(0.25)
}

/// Converts a texture transform from V pointing up to V pointing down.
pub fn flip_v(image_from_uv: Affine2) -> Affine2 {
    let flip = Affine2::from_scale_angle_translation(Vec2::new(1.0, -1.0), 0.0, Vec2::Y);
    flip * image_from_uv * flip
}

/// How a channel of an image is distributed, taken as opacity.
#[derive(Clone, Copy)]
pub(super) enum AlphaCoverage {
    Opaque,
    /// Fully opaque or fully transparent, except at edges.
    Cutout,
    Translucent,
}

impl AlphaCoverage {
    fn of(image: &Image, channel: usize) -> Self {
        let pixels = image.pixels.read();
        let values = || pixels.iter().map(|pixel| pixel[channel]);
        if values().all(|value| value == u8::MAX) {
            Self::Opaque
        } else if values().filter(|value| (16..240).contains(value)).count() * 10 <= pixels.len() {
            Self::Cutout
        } else {
            Self::Translucent
        }
    }
}

impl Builder<'_> {
    /// Loads the first of `references` that exists, and returns the image's index. `None`, with a repair
    /// note, if it cannot be loaded.
    pub fn image_file(&mut self, references: &[&str]) -> Result<Option<usize>, ReadError> {
        let mut named = references.iter().filter(|reference| !reference.is_empty());
        let found = named
            .clone()
            .find_map(|&name| Some((name, files::find_beside(self.path, name, &mut self.model).ok()?)));
        let (name, key) = match (found, named.next()) {
            (Some((name, path)), _) => (name, format!("file {}", path.display())),
            (None, Some(&name)) => (name, format!("missing {name}")),
            (None, None) => return Ok(None),
        };
        self.cached_image(key, |builder| {
            let bytes = files::read_beside(builder.path, name, &mut builder.model);
            images::add(&mut builder.model, name, bytes.as_deref())
        })
    }

    /// Loads an image that is embedded in the model's file. Each texture may hold its own copy of an image,
    /// and copies get the same index.
    #[cfg(any(feature = "fbx", feature = "collada"))]
    pub fn embedded_image(&mut self, name: &str, bytes: &[u8]) -> Result<Option<usize>, ReadError> {
        use std::hash::{DefaultHasher, Hash, Hasher};

        // Only the tail is hashed, so that asking again for a large image costs little.
        let mut hasher = DefaultHasher::new();
        (bytes.len(), bytes.rchunks(4096).next()).hash(&mut hasher);
        let key = format!("embedded {name} {}", hasher.finish());
        self.cached_image(key, |builder| images::add(&mut builder.model, name, Ok(bytes)))
    }

    fn cached_image(
        &mut self,
        key: String,
        make: impl FnOnce(&mut Self) -> Result<Option<usize>, ReadError>,
    ) -> Result<Option<usize>, ReadError> {
        if let Some(&known) = self.images.get(&key) {
            return Ok(known);
        }
        let image = make(self)?;
        self.images.insert(key, image);
        Ok(image)
    }

    pub fn add_material(&mut self, surface: Surface) -> Result<usize, ReadError> {
        MATERIALS.check(self.model.materials.len() + 1)?;
        let mut material = surface.factors.clone();
        if surface.has_color_map && surface.color.is_none() {
            material.base_color *= MISSING_TEXTURE_COLOR.extend(1.0);
        }
        material.base_color.w = material.base_color.w.clamp(0.0, 1.0);
        material.metallic = material.metallic.clamp(0.0, 1.0);
        material.roughness = material.roughness.clamp(0.0, 1.0);

        let bump = surface.bump.filter(|bump| {
            *self
                .normal_maps
                .entry(bump.image)
                .or_insert_with(|| is_normal_map(&self.model.images[bump.image]))
        });
        if surface.normal.is_none() && surface.bump.is_some() && bump.is_none() {
            self.repair(format!("Material \"{}\" has a height map, which is not drawn.", material.name));
        }
        material.maps[MapKind::BaseColor as usize] = surface.color;
        material.maps[MapKind::Normal as usize] = surface.normal.or(bump);
        material.maps[MapKind::MetalRough as usize] = self.pack_metal_rough(&surface)?;
        material.maps[MapKind::Occlusion as usize] = surface.occlusion;
        material.maps[MapKind::Emissive as usize] = surface.emissive;

        let coverage;
        (material.opacity_map, coverage) = self.opacity(&surface)?;
        let opacity = material.base_color.w;
        material.alpha = match coverage {
            _ if opacity == 0.0 => AlphaMode::Mask { cutoff: 0.5 },
            AlphaCoverage::Opaque if opacity == 1.0 => AlphaMode::Opaque,
            AlphaCoverage::Cutout if opacity == 1.0 => AlphaMode::Mask { cutoff: 0.5 },
            _ => AlphaMode::Blend,
        };
        self.model.materials.push(material);
        Ok(self.model.materials.len() - 1)
    }

    /// Returns a map with opacity in its red channel, or `None` if no such map is needed because the colour
    /// map's own alpha holds the opacity.
    fn opacity(&mut self, surface: &Surface) -> Result<(Option<Map>, AlphaCoverage), ReadError> {
        let Some(map) = surface.opacity else { return Ok((None, AlphaCoverage::Opaque)) };
        let alpha = self.alpha_coverage(map.image, 3);
        if surface.color.is_some_and(|color| color.image == map.image) {
            return Ok((None, alpha));
        }
        let map = match (alpha, surface.opacity_is_inverted) {
            (AlphaCoverage::Opaque, false) => map,
            (AlphaCoverage::Opaque, true) => {
                self.combine_images("opacity", [map; 2], |[pixel, _]| grey(!pixel[0]))?
            }
            _ => self.combine_images("opacity", [map; 2], |[pixel, _]| grey(pixel[3]))?,
        };
        Ok((Some(map), self.alpha_coverage(map.image, 0)))
    }

    fn alpha_coverage(&mut self, image: usize, channel: usize) -> AlphaCoverage {
        let known = self.alpha_coverages.entry((image, channel));
        *known.or_insert_with(|| AlphaCoverage::of(&self.model.images[image], channel))
    }

    fn pack_metal_rough(&mut self, surface: &Surface) -> Result<Option<Map>, ReadError> {
        let Surface { roughness, metallic, roughness_is_gloss, .. } = *surface;
        let Some(either) = roughness.or(metallic) else { return Ok(None) };
        let rough_name = roughness.map(|_| if roughness_is_gloss { "gloss" } else { "roughness" });
        let channel_names: Vec<&str> = rough_name.into_iter().chain(metallic.map(|_| "metalness")).collect();
        let packed = self.combine_images(
            &channel_names.join(" and "),
            [either, metallic.unwrap_or(either)],
            move |[rough, metal]| {
                let rough = if roughness_is_gloss { !rough[0] } else { rough[0] };
                [255, roughness.map_or(255, |_| rough), metallic.map_or(255, |_| metal[0]), 255]
            },
        );
        packed.map(Some)
    }

    /// [`images::combine`], once for each `label` and pair of images. The result has the first map's sampler and UVs.
    fn combine_images(
        &mut self,
        label: &str,
        maps: [Map; 2],
        combine: impl Fn([[u8; 4]; 2]) -> [u8; 4] + Send + Sync + RefUnwindSafe + 'static,
    ) -> Result<Map, ReadError> {
        let indices = maps.map(|map| map.image);
        let image = self.cached_image(format!("{label} {indices:?}"), |builder| {
            images::combine(&mut builder.model, label, indices, combine).map(Some)
        })?;
        Ok(Map { image: image.expect("a derived image is always made"), ..maps[0] })
    }
}

fn grey(value: u8) -> [u8; 4] {
    [value, value, value, u8::MAX]
}

/// Tangent-space normals lean towards +Z, which is blue; heights are grey.
fn is_normal_map(image: &Image) -> bool {
    let pixels = image.pixels.read();
    let sampled = pixels.iter().step_by(pixels.len().div_ceil(4099));
    let blueness = sampled.map(|&[r, g, b, _]| 2 * i32::from(b) - i32::from(r) - i32::from(g) - 64);
    blueness.sum::<i32>() > 0
}
