//! Materials, with their textures, samplers and images.

use glam::{Affine2, Vec2, Vec3, Vec4};
use image::ColorType;
use indexmap::IndexSet;
use serde_json::{Value, json};

use super::binary::{BinaryChunk, Usage};
use super::non_default;
use crate::export::ExportError;
use crate::export::png::encode_compact_png;
use crate::model::{AlphaMode, Image, Map, MapKind, Material, Model, Wrap};

/// The resources that the materials written so far refer to, each in order of first use.
#[derive(Default)]
struct Tables {
    images: IndexSet<usize>,
    samplers: IndexSet<([Wrap; 2], bool)>,
    /// An image and a sampler, as indices into the two sets above.
    textures: IndexSet<(usize, usize)>,
    extensions: IndexSet<&'static str>,
}

/// Returns the extensions that it used.
pub fn write(
    model: &Model,
    binary: &mut BinaryChunk,
    root: &mut Value,
) -> Result<Vec<&'static str>, ExportError> {
    let mut tables = Tables::default();
    root["materials"] = model.materials.iter().map(|material| tables.material(material)).collect();
    root["textures"] =
        tables.textures.iter().map(|used| json!({ "source": used.0, "sampler": used.1 })).collect();
    root["samplers"] = tables.samplers.iter().map(|&(wrap, nearest)| sampler(wrap, nearest)).collect();
    let images = tables.images.into_iter().map(|index| {
        let image = &model.images[index];
        let view = binary.view(&to_png(image).map_err(ExportError::Image)?, Usage::Image);
        Ok(json!({ "name": image.name, "mimeType": "image/png", "bufferView": view }))
    });
    root["images"] = images.collect::<Result<_, _>>()?;
    Ok(tables.extensions.into_iter().collect())
}

impl Tables {
    fn material(&mut self, material: &Material) -> Value {
        let [base_color, mut normal, metal_rough, mut occlusion, emissive] =
            MapKind::ALL.map(|kind| material.map(kind).map(|map| self.texture(map)));
        if let Some(normal) = &mut normal {
            normal["scale"] = non_default(material.normal_scale, 1.0).into();
        }
        if let Some(occlusion) = &mut occlusion {
            occlusion["strength"] = non_default(material.occlusion_strength.clamp(0.0, 1.0), 1.0).into();
        }
        let (alpha_mode, cutoff) = match material.alpha {
            AlphaMode::Opaque => (None, None),
            AlphaMode::Mask { cutoff } => (Some("MASK"), Some(cutoff.max(0.0))),
            AlphaMode::Blend => (Some("BLEND"), None),
        };
        let strength = material.emissive.max_element().max(1.0);
        let emissive_factor = (material.emissive / strength).clamp(Vec3::ZERO, Vec3::ONE);

        let mut extensions = json!({});
        if material.unlit {
            self.add_extension(&mut extensions, "KHR_materials_unlit", json!({}));
        } else if strength > 1.0 {
            // glTF forbids this on an unlit material, which emits nothing anyway.
            self.add_extension(
                &mut extensions,
                "KHR_materials_emissive_strength",
                json!({ "emissiveStrength": strength }),
            );
        }
        json!({
            "name": material.name,
            "pbrMetallicRoughness": {
                "baseColorFactor": non_default(material.base_color.clamp(Vec4::ZERO, Vec4::ONE).to_array(), [1.0; 4]),
                "baseColorTexture": base_color,
                "metallicFactor": non_default(material.metallic.clamp(0.0, 1.0), 1.0),
                "roughnessFactor": non_default(material.roughness.clamp(0.0, 1.0), 1.0),
                "metallicRoughnessTexture": metal_rough,
            },
            "normalTexture": normal,
            "occlusionTexture": occlusion,
            "emissiveTexture": emissive,
            "emissiveFactor": non_default(emissive_factor.to_array(), [0.0; 3]),
            "alphaMode": alpha_mode,
            "alphaCutoff": cutoff,
            "doubleSided": non_default(material.double_sided, false),
            "extensions": extensions,
        })
    }

    fn texture(&mut self, map: &Map) -> Value {
        let image = self.images.insert_full(map.image).0;
        let sampler = self.samplers.insert_full((map.wrap, map.nearest)).0;
        let mut extensions = json!({});
        if map.image_from_uv != Affine2::IDENTITY {
            self.add_extension(&mut extensions, "KHR_texture_transform", uv_transform(map.image_from_uv));
        }
        let index = self.textures.insert_full((image, sampler)).0;
        json!({ "index": index, "texCoord": non_default(map.uv_set, 0), "extensions": extensions })
    }

    fn add_extension(&mut self, extensions: &mut Value, name: &'static str, value: Value) {
        self.extensions.insert(name);
        extensions[name] = value;
    }
}

/// `KHR_texture_transform` cannot express shear, so any shear is lost.
fn uv_transform(image_from_uv: Affine2) -> Value {
    let u = image_from_uv.x_axis;
    let v = image_from_uv.y_axis;
    let direction = u.try_normalize().unwrap_or_else(|| -v.normalize_or(Vec2::Y).perp());
    json!({
        "offset": non_default(image_from_uv.translation.to_array(), [0.0; 2]),
        "rotation": non_default(-direction.to_angle(), 0.0),
        "scale": non_default([u.dot(direction), v.dot(direction.perp())], [1.0; 2]),
    })
}

fn sampler(wrap: [Wrap; 2], nearest: bool) -> Value {
    const NEAREST: u32 = 9728;
    const LINEAR: u32 = 9729;
    const TRILINEAR: u32 = 9987;
    let [s, t] = wrap.map(|wrap| match wrap {
        Wrap::Repeat => None,
        Wrap::Clamp => Some(33071),
        Wrap::Mirror => Some(33648),
    });
    json!({ "magFilter": if nearest { NEAREST } else { LINEAR }, "minFilter": TRILINEAR, "wrapS": s, "wrapT": t })
}

/// The image as a PNG file, without an alpha channel if it is opaque.
fn to_png(image: &Image) -> std::io::Result<Vec<u8>> {
    let is_opaque = image.pixels.iter().all(|pixel| pixel[3] == u8::MAX);
    let (color, channels) = if is_opaque { (ColorType::Rgb8, 3) } else { (ColorType::Rgba8, 4) };
    let samples: Vec<u8> = image.pixels.iter().flat_map(|pixel| &pixel[..channels]).copied().collect();
    encode_compact_png(&samples, (image.width, image.height), color)
}
