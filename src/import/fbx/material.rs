//! Lambert and Phong materials, and the PBR ones of Maya, 3ds Max and Blender as ufbx unifies them.

use std::collections::HashMap;

use glam::{Affine2, Vec3};
use ufbx::{MaterialMap, ShaderType, TextureType};

use crate::import::dcc::{Builder, Surface, flip_v, roughness_from_shininess};
use crate::import::error::ReadError;
use crate::model::{Map, Wrap};

/// Converts a material when a mesh first uses it, so that unused textures are never decoded.
#[derive(Default)]
pub struct Materials {
    /// Material indices, keyed by the material's id and the UV set index of each of its textures. A texture
    /// names its UV set, and that name may have a different index in each mesh.
    converted: HashMap<(u32, Vec<usize>), usize>,
}

impl Materials {
    pub fn get(
        &mut self,
        material: &ufbx::Material,
        geometry: &ufbx::Mesh,
        builder: &mut Builder,
    ) -> Result<usize, ReadError> {
        let uv_sets = material.textures.iter().map(|used| uv_set(&used.texture, geometry)).collect();
        let key = (material.element.typed_id, uv_sets);
        if let Some(&known) = self.converted.get(&key) {
            return Ok(known);
        }
        let surface = surface(material, geometry, builder)?;
        let index = builder.add_material(surface)?;
        self.converted.insert(key, index);
        Ok(index)
    }
}

fn surface(
    material: &ufbx::Material,
    geometry: &ufbx::Mesh,
    builder: &mut Builder,
) -> Result<Surface, ReadError> {
    let ufbx::Material { pbr, fbx, features, shader_type, .. } = material;
    let is_phong = matches!(shader_type, ShaderType::Unknown | ShaderType::FbxLambert | ShaderType::FbxPhong);
    let mut map = |properties: &[&MaterialMap]| match properties.iter().find_map(|property| texture(property))
    {
        Some(texture) => map(texture, geometry, builder),
        None => Ok(None),
    };
    let mut surface = Surface {
        color: map(&[&pbr.base_color, &fbx.diffuse_color])?,
        has_color_map: texture(&pbr.base_color).or(texture(&fbx.diffuse_color)).is_some(),
        opacity: map(&[&pbr.opacity, &fbx.transparency_color, &fbx.transparency_factor])?,
        normal: map(&[&pbr.normal_map, &fbx.normal_map])?,
        bump: map(&[&fbx.bump])?,
        emissive: map(&[&pbr.emission_color])?,
        occlusion: map(&[&pbr.ambient_occlusion])?,
        // A Phong material's map holds specular exponents on no agreed scale, so it is ignored.
        roughness: if is_phong { None } else { map(&[&pbr.roughness, &pbr.glossiness])? },
        roughness_is_gloss: texture(&pbr.roughness).is_none(),
        metallic: map(&[&pbr.metalness])?,
        ..Surface::default()
    };

    // In FBX a texture replaces the value that it is connected to, rather than multiplying it.
    let base = color(&pbr.base_color).or(color(&fbx.diffuse_color)).filter(|_| !surface.has_color_map);
    let emission = surface.emissive.map_or(color(&pbr.emission_color), |_| Some(Vec3::ONE));
    let roughness = match is_phong {
        true => number(&fbx.specular_exponent).map(roughness_from_shininess),
        false => number(&pbr.roughness).or(number(&pbr.glossiness).map(|gloss| 1.0 - gloss)),
    };
    let opacity = if surface.opacity.is_some() { 1.0 } else { opacity(material, builder) };
    let factors = &mut surface.factors;
    factors.name = material.element.name.to_string();
    factors.base_color =
        (base.unwrap_or(Vec3::ONE) * number(&pbr.base_factor).unwrap_or(1.0)).extend(opacity);
    factors.emissive = emission.unwrap_or_default() * number(&pbr.emission_factor).unwrap_or(1.0);
    factors.roughness = surface.roughness.map_or(roughness.unwrap_or(factors.roughness), |_| 1.0);
    factors.metallic = surface.metallic.map_or(number(&pbr.metalness).unwrap_or(0.0), |_| 1.0);
    factors.double_sided = features.double_sided.enabled;
    factors.unlit = features.unlit.enabled;
    Ok(surface)
}

/// Exporters disagree on what the transparency factor and colour mean, so `Opacity` is preferred where the
/// file has it.
fn opacity(material: &ufbx::Material, builder: &mut Builder) -> f32 {
    let ufbx::Material { pbr, fbx, element, .. } = material;
    let written = ufbx::find_prop(&element.props, "Opacity").map(|opacity| opacity.value_vec4.x as f32);
    if let Some(opacity) = number(&pbr.opacity).filter(|_| material.features.opacity.enabled).or(written) {
        return opacity;
    }
    let tint = color(&fbx.transparency_color).map_or(1.0, |color| color.element_sum() / 3.0);
    let opacity = 1.0 - tint * number(&fbx.transparency_factor).unwrap_or(0.0);
    if opacity <= 0.0 {
        builder.repair(format!("Material \"{}\" would be invisible, and is taken as opaque.", element.name));
        return 1.0;
    }
    opacity
}

fn number(property: &MaterialMap) -> Option<f32> {
    property.has_value.then_some(property.value_vec4.x as f32)
}

fn color(property: &MaterialMap) -> Option<Vec3> {
    let ufbx::Vec4 { x, y, z, .. } = property.value_vec4;
    property.has_value.then_some(Vec3::new(x as f32, y as f32, z as f32))
}

fn texture(property: &MaterialMap) -> Option<&ufbx::Texture> {
    property.texture.as_deref().filter(|_| property.texture_enabled)
}

fn uv_set(texture: &ufbx::Texture, geometry: &ufbx::Mesh) -> usize {
    let file = texture.file_textures.first().map_or(texture, |file| file);
    geometry.uv_sets.iter().position(|set| *set.name == *file.uv_set).unwrap_or(0)
}

fn map(
    texture: &ufbx::Texture,
    geometry: &ufbx::Mesh,
    builder: &mut Builder,
) -> Result<Option<Map>, ReadError> {
    let name = &texture.element.name;
    let uv_set = uv_set(texture, geometry);
    let file = texture.file_textures.first().filter(|file| file.has_file || !file.content.is_empty());
    let Some(file) = file.filter(|_| uv_set < 2) else {
        let cause = if uv_set < 2 { "it names no image" } else { "only the first two UV sets are kept" };
        builder.repair(format!("Texture \"{name}\" is replaced by a plain colour: {cause}."));
        return Ok(None);
    };
    if texture.type_ != TextureType::File && texture.file_textures.len() > 1 {
        builder.repair(format!("Texture \"{name}\" mixes several images; only the first is drawn."));
    }

    let references = [&*file.relative_filename, &*file.absolute_filename, &*file.filename];
    let image = if file.content.is_empty() {
        builder.image_file(&references)?
    } else {
        let name = references.into_iter().find(|name| !name.is_empty()).unwrap_or(name);
        builder.embedded_image(name, &file.content)?
    };

    let m = &file.texture_to_uv;
    let mut image_from_uv =
        Affine2::from_cols_array(&[m.m00, m.m10, m.m01, m.m11, m.m03, m.m13].map(|n| n as f32));
    if !image_from_uv.matrix2.determinant().is_normal() {
        // The templates of old exporters have such a transform for textures that set none.
        let is_own = |property: &ufbx::Prop| match &*property.name {
            "UVSwap" => property.value_int != 0,
            "Scaling" => property.value_vec4.x != 0.0 || property.value_vec4.y != 0.0,
            _ => false,
        };
        if file.element.props.props.iter().any(is_own) {
            builder.repair(format!(
                "Texture \"{name}\" has a swapped or collapsed UV transform, which is ignored."
            ));
        }
        image_from_uv = Affine2::IDENTITY;
    }
    let wrap = [file.wrap_u, file.wrap_v].map(|mode| match mode {
        ufbx::WrapMode::Repeat => Wrap::Repeat,
        ufbx::WrapMode::Clamp => Wrap::Clamp,
    });
    Ok(image.map(|image| Map { uv_set, image_from_uv: flip_v(image_from_uv), wrap, ..Map::new(image) }))
}
