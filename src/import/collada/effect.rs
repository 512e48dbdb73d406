//! Materials, the common profile of their effects, and images.

use std::collections::HashMap;

use glam::{Affine2, Vec2, Vec3, Vec4};
use roxmltree::NodeId;

use super::document::Document;
use super::xml::{At, Element, Xml};
use crate::import::dcc::{Builder, Surface, flip_v, roughness_from_shininess};
use crate::import::error::ReadError;
use crate::model::{Map, Wrap};

/// The weights of red, green and blue in a transparent colour, from the specification.
const LUMINANCE: Vec3 = Vec3::new(0.212671, 0.715160, 0.072169);

/// Converts a material when a mesh first uses it, so that unused textures are never decoded.
#[derive(Default)]
pub struct Materials {
    /// Material indices, keyed by the `<material>` and the texture coordinate names that are bound to the
    /// second UV set.
    converted: HashMap<(NodeId, Vec<String>), usize>,
}

impl Materials {
    /// The material that an instance's `<bind_material>` gives to `symbol`, for polygons that have
    /// the TEXCOORD sets `uv_sets`.
    pub fn bound<'a>(
        &mut self,
        document: &Document<'a>,
        bindings: Option<Element<'a>>,
        symbol: &str,
        uv_sets: &[usize],
        builder: &mut Builder,
    ) -> Result<Option<usize>, ReadError> {
        let instances = bindings.and_then(|bindings| bindings.child("technique_common"));
        let mut instances = instances.into_iter().flat_map(|technique| technique.all("instance_material"));
        let instance =
            instances.find(|instance| symbol.is_empty() || instance.attribute("symbol") == Some(symbol));
        let url = instance.and_then(|instance| instance.attribute("target")).unwrap_or(symbol);
        let Some(material) = document.find(url, &["material"]) else {
            if instance.is_some() {
                builder.repair(format!("Material \"{url}\" is not in the file, so it is plain white."));
            }
            return Ok(None);
        };

        let mut on_second_set = Vec::new();
        for input in instance.into_iter().flat_map(|instance| instance.all("bind_vertex_input")) {
            let set = input.count("input_set")?.unwrap_or(0);
            if uv_sets.get(1) == Some(&set) && uv_sets[0] != set {
                on_second_set.push(input.attribute("semantic").unwrap_or_default().to_owned());
            }
        }
        let key = (material.id(), on_second_set);
        if let Some(&known) = self.converted.get(&key) {
            return Ok(Some(known));
        }
        let effect = material
            .child("instance_effect")
            .and_then(|used| document.find(used.attribute("url")?, &["effect"]));
        let surface =
            effect.map(|effect| Effect { document, effect, on_second_set: &key.1 }.surface(builder));
        let mut surface = surface.transpose()?.flatten().unwrap_or_else(|| {
            let name = material.label();
            builder.repair(format!("Material \"{name}\" has no common effect, so it is plain white."));
            Surface::default()
        });
        surface.factors.name = material.label().to_owned();
        let index = builder.add_material(surface).at(material)?;
        self.converted.insert(key, index);
        Ok(Some(index))
    }
}

struct Effect<'a, 'd> {
    document: &'d Document<'a>,
    effect: Element<'a>,
    on_second_set: &'d [String],
}

impl<'a> Effect<'a, '_> {
    fn surface(&self, builder: &mut Builder) -> Result<Option<Surface>, ReadError> {
        self.document.charge(self.effect, self.effect.range().len())?;
        let technique = self.effect.child("profile_COMMON").and_then(|profile| profile.child("technique"));
        let is_shader = |child: &Element| matches!(child.kind(), "constant" | "lambert" | "phong" | "blinn");
        let Some(shader) = technique.and_then(|technique| technique.children().find(is_shader)) else {
            return Ok(None);
        };
        // A constant surface shows its emission alone.
        let unlit = shader.kind() == "constant";
        let (diffuse, emission) = match unlit {
            true => (shader.child("emission"), None),
            false => (shader.child("diffuse"), shader.child("emission")),
        };
        let transparent = shader.child("transparent");
        let mode = transparent.and_then(|property| property.attribute("opaque")).unwrap_or("A_ONE");
        let mut surface = Surface {
            color: self.map(diffuse, builder)?,
            has_color_map: diffuse.is_some_and(|property| property.child("texture").is_some()),
            opacity: self.map(transparent, builder)?,
            opacity_is_inverted: mode.ends_with("ZERO"),
            bump: self.map(descendant(self.effect, "bump"), builder)?,
            emissive: self.map(emission, builder)?,
            ..Surface::default()
        };

        let mut opacity = 1.0;
        if transparent.is_none_or(|property| property.child("texture").is_none()) {
            let color = self.value(transparent)?.unwrap_or(Vec4::ONE);
            let amount = if mode.starts_with("RGB") { color.truncate().dot(LUMINANCE) } else { color.w };
            let amount = amount * self.value(shader.child("transparency"))?.map_or(1.0, |value| value.x);
            opacity = if surface.opacity_is_inverted { 1.0 - amount } else { amount };
        }
        // Several exporters invert transparency, and so write an opacity of zero for an opaque surface.
        if opacity <= 0.0 {
            builder.repair(format!(
                "Effect \"{}\" would be invisible, and is taken as opaque.",
                self.effect.label()
            ));
            opacity = 1.0;
        }

        let factors = &mut surface.factors;
        factors.base_color = self.value(diffuse)?.unwrap_or(Vec4::ONE).with_w(opacity);
        factors.emissive =
            surface.emissive.map_or(self.value(emission)?.unwrap_or_default().truncate(), |_| Vec3::ONE);
        let shininess = self.value(shader.child("shininess"))?;
        factors.roughness = shininess.map_or(factors.roughness, |value| roughness_from_shininess(value.x));
        factors.double_sided =
            descendant(self.effect, "double_sided").is_some_and(|flag| matches!(flag.word(), "1" | "true"));
        factors.unlit = unlit;
        Ok(Some(surface))
    }

    fn parameter(&self, sid: &str) -> Option<Element<'a>> {
        self.effect
            .descendants()
            .find(|element| element.kind() == "newparam" && element.attribute("sid") == Some(sid))
    }

    /// The colour or number in a shader property such as `<diffuse>`, padded with ones.
    fn value(&self, property: Option<Element<'a>>) -> Result<Option<Vec4>, ReadError> {
        let reference = property.and_then(|property| property.child("param")?.attribute("ref"));
        let holder = reference.map_or(property, |sid| self.parameter(sid));
        let is_value = |child: &Element| matches!(child.kind(), "color" | "float" | "float3" | "float4");
        let Some(value) = holder.and_then(|holder| holder.children().find(is_value)) else { return Ok(None) };
        let numbers = value.numbers()?;
        Ok(Some(Vec4::from_array(std::array::from_fn(|i| numbers.get(i).copied().unwrap_or(1.0)))))
    }

    fn map(&self, property: Option<Element<'a>>, builder: &mut Builder) -> Result<Option<Map>, ReadError> {
        let Some(texture) = property.and_then(|property| property.child("texture")) else { return Ok(None) };
        let name = texture.required_attribute("texture")?;

        // In COLLADA 1.4 a sampler names a surface, which names the image. In 1.5 the sampler names the
        // image. Some exporters name the image in place of the sampler.
        let sampler = self.parameter(name).and_then(|parameter| parameter.child("sampler2D"));
        let surface = sampler.and_then(|sampler| self.parameter(sampler.child("source")?.word()));
        let through_surface = surface.and_then(|surface| descendant(surface, "init_from")).map(Xml::word);
        let direct = sampler.and_then(|sampler| sampler.child("instance_image")?.attribute("url"));
        let Some(image) = self.document.find(through_surface.or(direct).unwrap_or(name), &["image"]) else {
            builder.repair(format!("Texture \"{name}\" is replaced by a plain colour: it names no <image>."));
            return Ok(None);
        };
        self.document.charge(texture, image.range().len())?;
        let image = read_image(image, builder)?;

        let wrap = ["wrap_s", "wrap_t"].map(|axis| {
            match sampler.and_then(|sampler| sampler.child(axis)).map(Xml::word) {
                Some("MIRROR") => Wrap::Mirror,
                Some("CLAMP" | "BORDER") => Wrap::Clamp,
                _ => Wrap::Repeat,
            }
        });
        let nearest = sampler
            .and_then(|sampler| sampler.child("magfilter"))
            .is_some_and(|filter| filter.word() == "NEAREST");
        // Maya's UV transform, which other exporters write too.
        let extra = |kind, default: f32| {
            descendant(texture, kind).and_then(|value| value.word().parse().ok()).unwrap_or(default)
        };
        let scale = Vec2::new(extra("repeatU", 1.0), extra("repeatV", 1.0));
        let offset = Vec2::new(extra("offsetU", 0.0), extra("offsetV", 0.0));
        let image_from_uv = flip_v(Affine2::from_scale_angle_translation(scale, 0.0, offset));
        if extra("rotateUV", 0.0) != 0.0 {
            builder.repair(format!("The rotation of texture \"{name}\" is ignored."));
        }
        let uv_set =
            usize::from(self.on_second_set.iter().any(|set| Some(&**set) == texture.attribute("texcoord")));
        Ok(image.map(|image| Map { image, uv_set, image_from_uv, wrap, nearest }))
    }
}

fn read_image(image: Element, builder: &mut Builder) -> Result<Option<usize>, ReadError> {
    if let Some(hex) = descendant(image, "hex").or(image.child("data")) {
        let digits: Option<Vec<u32>> =
            hex.words().flat_map(str::chars).map(|digit| digit.to_digit(16)).collect();
        let digits = digits.ok_or_else(|| hex.error("it holds more than hexadecimal digits"))?;
        let bytes: Vec<u8> = digits.as_chunks().0.iter().map(|[high, low]| (high * 16 + low) as u8).collect();
        return builder.embedded_image(image.label(), &bytes);
    }
    let reference = descendant(image, "ref").or(image.child("init_from")).map_or("", Xml::word);
    builder.image_file(&[if reference.is_empty() { image.label() } else { reference }])
}

fn descendant<'a>(element: Element<'a>, kind: &str) -> Option<Element<'a>> {
    element.descendants().find(|descendant| descendant.kind() == kind)
}
