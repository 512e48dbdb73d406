//! Materials: their factors, and the texture of each kind of map.

use glam::{Vec3, Vec4};

use super::conversions::ExtraMaps;
use super::document::{Document, label, read_each};
use super::material_json::{Alpha, MaterialJson, TextureInfo};
use crate::import::error::ReadError;
use crate::model::{AlphaMode, MapKind, Material};

/// Each map's `image` is an index into the file's images, until `textures::load_images` replaces it.
pub fn read(document: &Document, repairs: &mut Vec<String>) -> Result<Vec<(Material, ExtraMaps)>, ReadError> {
    read_each("material", &document.materials, |index, json| {
        let label = label("Material", index, json.name.as_deref());
        let mut material = json.factors();
        let mut map =
            |texture: Option<&TextureInfo>| texture.map_or(Ok(None), |it| it.map(document, &label, repairs));
        for kind in MapKind::ALL {
            material.maps[kind as usize] = map(json.texture(kind))?;
        }
        let glossy = json.extensions.specular_glossiness.as_ref();
        let clear = json.extensions.transmission.as_ref();
        let extra_maps = ExtraMaps {
            specular_glossiness: map(glossy.and_then(|it| it.specular_glossiness_texture.as_deref()))?,
            transmission: map(clear.and_then(|it| it.transmission_texture.as_deref()))?,
        };
        Ok((material, extra_maps))
    })
}

impl MaterialJson {
    fn factors(&self) -> Material {
        let pbr = &self.pbr_metallic_roughness;
        let extensions = &self.extensions;
        let strength = extensions.emissive.as_ref().and_then(|emissive| emissive.emissive_strength);
        Material {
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
        }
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
