//! Material extensions in terms of metallic-roughness and alpha: specular-glossiness, and transmission.

use std::collections::HashMap;

use glam::{Vec3, Vec4, Vec4Swizzles};

use super::document::{Document, label};
use super::material_json::{SpecularGlossiness, Transmission};
use crate::import::error::ReadError;
use crate::import::images;
use crate::model::{AlphaMode, Map, MapKind, Model, decode_srgb, encode_srgb};

/// A dielectric's reflectance at normal incidence.
const DIELECTRIC_F0: f32 = 0.04;
/// The share of light that passes clear glass. The rest keeps a trace of its highlights.
const CLEAR_GLASS: f32 = 0.92;
const LUMINANCE: Vec3 = Vec3::new(0.2126, 0.7152, 0.0722);

/// The maps of a material that Throng has no slot for.
#[derive(Clone, Copy)]
pub struct ExtraMaps {
    pub specular_glossiness: Option<Map>,
    pub transmission: Option<Map>,
}

/// The images must have been loaded.
pub fn convert(document: &Document, extra_maps: &[ExtraMaps], model: &mut Model) -> Result<(), ReadError> {
    let mut converter = Converter { model, made: HashMap::new() };
    for (material, (json, maps)) in document.materials.iter().zip(extra_maps).enumerate() {
        match (&json.extensions.specular_glossiness, maps.specular_glossiness) {
            (Some(factors), Some(map)) => converter.glossy_maps(material, factors, map)?,
            (Some(factors), None) => converter.glossy_factors(material, factors),
            (None, _) => {}
        }
        if let Some(transmission) =
            json.extensions.transmission.as_ref().filter(|it| it.transmission_factor > 0.0)
        {
            converter.transmission(material, transmission, maps.transmission)?;
        }
    }
    Ok(())
}

struct Converter<'a> {
    model: &'a mut Model,
    /// The images that were computed, by all that went into them.
    made: HashMap<String, usize>,
}

impl Converter<'_> {
    /// Without a map of its own, specular is often left at its default of white by a material that is no metal.
    /// So only a plain colour becomes one, as far as its specular outweighs its diffuse.
    fn glossy_factors(&mut self, material: usize, json: &SpecularGlossiness) {
        let (diffuse, specular) = json.factors();
        let has_lost_map = json.specular_glossiness_texture.is_some();
        let excess = (specular.xyz().max_element() - DIELECTRIC_F0).max(0.0);
        let is_plain = !has_lost_map && json.diffuse_texture.is_none() && excess > 0.0;
        let material = &mut self.model.materials[material];
        material.metallic = if is_plain { excess / (excess + diffuse.xyz().max_element()) } else { 0.0 };
        material.base_color = diffuse.lerp(specular, material.metallic).with_w(diffuse.w);
        material.roughness = 1.0 - specular.w * if has_lost_map { 0.4 } else { 1.0 };
    }

    fn glossy_maps(
        &mut self,
        index: usize,
        json: &SpecularGlossiness,
        specular_map: Map,
    ) -> Result<(), ReadError> {
        let (diffuse, specular) = json.factors();
        let material = &self.model.materials[index];
        let diffuse_map = material.map(MapKind::BaseColor).copied();
        let layout = diffuse_map.unwrap_or(specular_map);
        if (layout.uv_set, layout.image_from_uv) != (specular_map.uv_set, specular_map.image_from_uv) {
            let label = label("Material", index, Some(&material.name));
            self.model
                .repairs
                .push(format!("{label} lays out its specular map unlike its diffuse map, which it follows."));
        }
        let texel = move |[diffuse_pixel, specular_pixel]: [[u8; 4]; 2]| {
            let diffuse = diffuse_map.map_or(Vec4::ONE, |_| decode_srgb(diffuse_pixel)) * diffuse.with_w(1.0);
            let specular = decode_srgb(specular_pixel) * specular;
            let (color, metallic) = base_color_and_metallic(diffuse.xyz(), specular.xyz());
            (color.extend(diffuse.w), metallic, 1.0 - specular.w)
        };
        let sources = [layout.image, specular_map.image];
        let inputs = format!("{diffuse} {specular} {}", diffuse_map.is_some());
        let color =
            self.image("base colour", &inputs, sources, move |pixels| encode_srgb(texel(pixels).0))?;
        let metal_rough = self.image("roughness and metalness", &inputs, sources, move |pixels| {
            let (_, metallic, roughness) = texel(pixels);
            [255, byte(roughness), byte(metallic), 255]
        })?;

        let material = &mut self.model.materials[index];
        material.maps[MapKind::BaseColor as usize] = Some(Map { image: color, ..layout });
        material.maps[MapKind::MetalRough as usize] = Some(Map { image: metal_rough, ..layout });
        material.base_color = Vec3::ONE.extend(diffuse.w);
        material.metallic = 1.0;
        material.roughness = 1.0;
        Ok(())
    }

    /// Blending cannot tint what lies behind, so coloured glass lets through as much as its colour is bright.
    fn transmission(&mut self, index: usize, json: &Transmission, map: Option<Map>) -> Result<(), ReadError> {
        let material = &self.model.materials[index];
        // Metal transmits nothing. With a map, the factor says only how metallic some part may be.
        let metallic = if material.map(MapKind::MetalRough).is_some() { 0.0 } else { material.metallic };
        let brightness = material.base_color.xyz().dot(LUMINANCE);
        let passed = (json.transmission_factor * (1.0 - metallic) * brightness).clamp(0.0, 1.0) * CLEAR_GLASS;
        if passed == 0.0 {
            return Ok(());
        }
        let opacity = move |[pixel, _]: [[u8; 4]; 2]| {
            let opacity = byte(1.0 - passed * f32::from(pixel[0]) / 255.0);
            [opacity, opacity, opacity, 255]
        };
        let image =
            map.map(|map| self.image("opacity", &passed.to_string(), [map.image; 2], opacity)).transpose()?;
        let material = &mut self.model.materials[index];
        if material.alpha == AlphaMode::Opaque {
            material.base_color.w = 1.0;
        }
        material.alpha = AlphaMode::Blend;
        material.opacity_map = map.zip(image).map(|(map, image)| Map { image, ..map });
        if map.is_none() {
            material.base_color.w *= 1.0 - passed;
        }
        Ok(())
    }

    /// `inputs` describes all that `combine` depends on.
    fn image(
        &mut self,
        label: &str,
        inputs: &str,
        sources: [usize; 2],
        combine: impl Fn([[u8; 4]; 2]) -> [u8; 4] + Send + Sync + std::panic::RefUnwindSafe + 'static,
    ) -> Result<usize, ReadError> {
        let key = format!("{label} {inputs} {sources:?}");
        if let Some(&image) = self.made.get(&key) {
            return Ok(image);
        }
        let image = images::combine(self.model, label, sources, combine)?;
        self.made.insert(key, image);
        Ok(image)
    }
}

impl SpecularGlossiness {
    /// Diffuse with alpha, and specular with glossiness.
    fn factors(&self) -> (Vec4, Vec4) {
        let specular = self.specular_factor.map_or(Vec3::ONE, Vec3::from);
        (
            self.diffuse_factor.map_or(Vec4::ONE, Vec4::from),
            specular.extend(self.glossiness_factor.unwrap_or(1.0)),
        )
    }
}

/// The base colour `c` and metalness `m` that reflect as much as `diffuse` and `specular` do. Those satisfy
/// `c (1 - F0) (1 - m) = diffuse (1 - max(specular))` and `F0 (1 - m) + c m = specular`, which is a quadratic in `m`.
fn base_color_and_metallic(diffuse: Vec3, specular: Vec3) -> (Vec3, f32) {
    // This is `c (1 - m)`.
    let scattered = diffuse * (1.0 - specular.max_element()) / (1.0 - DIELECTRIC_F0);
    let reflected = specular.dot(LUMINANCE);
    let linear = scattered.dot(LUMINANCE) + reflected - 2.0 * DIELECTRIC_F0;
    let discriminant = linear * linear + 4.0 * DIELECTRIC_F0 * (reflected - DIELECTRIC_F0);
    let metallic = match reflected > DIELECTRIC_F0 {
        true => ((discriminant.sqrt() - linear) / (2.0 * DIELECTRIC_F0)).clamp(0.0, 1.0),
        false => 0.0,
    };
    let as_metal = if metallic > 0.0 { specular - DIELECTRIC_F0 * (1.0 - metallic) } else { Vec3::ZERO };
    ((scattered + as_metal).max(Vec3::ZERO), metallic)
}

fn byte(share: f32) -> u8 {
    (share * 255.0).round() as u8
}
