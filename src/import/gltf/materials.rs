//! Materials: their factors, and the texture of each kind of map.

use glam::{Vec3, Vec4};

use super::document::{Document, label, read_each};
use super::material_json::{Alpha, MaterialJson, SpecularGlossiness, TextureInfo};
use crate::import::error::ReadError;
use crate::model::{AlphaMode, MapKind, Material};

/// Each map's `image` is an index into the file's images, until `textures::load_images` replaces it.
pub fn read(document: &Document, repairs: &mut Vec<String>) -> Result<Vec<Material>, ReadError> {
    read_each("material", &document.materials, |index, json| {
        let label = label("Material", index, json.name.as_deref());
        let mut material = json.factors();
        for kind in MapKind::ALL {
            if let Some(texture) = json.texture(kind) {
                material.maps[kind as usize] = texture.map(document, &label, repairs)?;
            }
        }
        Ok(material)
    })
}

impl MaterialJson {
    fn factors(&self) -> Material {
        let pbr = &self.pbr_metallic_roughness;
        let extensions = &self.extensions;
        let strength = extensions.emissive.as_ref().and_then(|emissive| emissive.emissive_strength);
        let mut material = Material {
            name: self.name.clone().unwrap_or_default(),
            base_color: pbr.base_color_factor.map_or(Vec4::ONE, Vec4::from),
            metallic: pbr.metallic_factor.unwrap_or(1.0),
            roughness: pbr.roughness_factor.unwrap_or(1.0),
            emissive: Vec3::from(self.emissive_factor) * strength.unwrap_or(1.0),
            normal_scale: self.normal_texture.as_ref().and_then(|map| map.scale).unwrap_or(1.0),
            occlusion_strength: self.occlusion_texture.as_ref().and_then(|map| map.strength).unwrap_or(1.0),
            alpha: match self.alpha_mode {
                Alpha::Opaque => AlphaMode::Opaque,
                Alpha::Mask => AlphaMode::Mask { cutoff: self.alpha_cutoff.unwrap_or(0.5) },
                Alpha::Blend => AlphaMode::Blend,
            },
            double_sided: self.double_sided,
            unlit: extensions.unlit.is_some(),
            ..Material::default()
        };
        if let Some(specular_glossiness) = &extensions.specular_glossiness {
            specular_glossiness.approximate(&mut material);
        }
        material
    }

    fn texture(&self, kind: MapKind) -> Option<&TextureInfo> {
        let pbr = &self.pbr_metallic_roughness;
        match (kind, &self.extensions.specular_glossiness) {
            (MapKind::BaseColor, Some(specular_glossiness)) => &specular_glossiness.diffuse_texture,
            (MapKind::MetalRough, Some(_)) => &None,
            (MapKind::BaseColor, None) => &pbr.base_color_texture,
            (MapKind::MetalRough, None) => &pbr.metallic_roughness_texture,
            (MapKind::Normal, _) => &self.normal_texture,
            (MapKind::Occlusion, _) => &self.occlusion_texture,
            (MapKind::Emissive, _) => &self.emissive_texture,
        }
        .as_deref()
    }
}

impl SpecularGlossiness {
    /// Approximates specular-glossiness as metallic-roughness. The material is a dielectric of the diffuse
    /// colour, and becomes metallic as the specular colour outweighs the diffuse. A textured material's
    /// factors are only upper bounds, so it is never made a metal or a mirror.
    fn approximate(&self, material: &mut Material) {
        /// A dielectric's reflectance at normal incidence.
        const DIELECTRIC_F0: f32 = 0.04;

        let diffuse = self.diffuse_factor.map_or(Vec4::ONE, Vec4::from);
        let specular = self.specular_factor.map_or(Vec3::ONE, Vec3::from);
        let is_mapped = self.specular_glossiness_texture.is_some();
        let excess_specular = (specular.max_element() - DIELECTRIC_F0).max(0.0);
        let is_plain = !is_mapped && self.diffuse_texture.is_none() && excess_specular > 0.0;
        material.metallic = if is_plain {
            excess_specular / (excess_specular + diffuse.truncate().max_element())
        } else {
            0.0
        };
        material.base_color = diffuse.truncate().lerp(specular, material.metallic).extend(diffuse.w);
        material.roughness = 1.0 - self.glossiness_factor.unwrap_or(1.0) * if is_mapped { 0.4 } else { 1.0 };
    }
}
