//! Texture references, samplers and the images behind them.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use glam::{Affine2, Vec2};
use gltf::json;
use gltf::json::texture::{MagFilter, WrappingMode};
use gltf::json::validation::Checked::{self, Valid};
use serde::Deserialize;

use super::buffers::{Buffers, is_data_uri, read_uri};
use super::conversions::ExtraMaps;
use super::document::{Document, extension, item};
use super::material_json::{TextureInfo, UvTransform};
use crate::import::error::ReadError;
use crate::import::images;
use crate::limits::{BUFFER_BYTES, IMAGES};
use crate::model::{Map, Model, Wrap};

impl TextureInfo {
    /// `None`, with a repair note about `material`, for a texture that cannot be drawn.
    pub fn map(
        &self,
        document: &Document,
        material: &str,
        repairs: &mut Vec<String>,
    ) -> Result<Option<Map>, ReadError> {
        let texture = item("texture", &document.textures, self.index)?;
        let UvTransform { offset, rotation, scale, tex_coord } = self.extensions.transform;
        let uv_set = tex_coord.unwrap_or(self.tex_coord);
        let image = source(texture)?;
        let Some(image) = image.filter(|_| uv_set < 2) else {
            let cause = if image.is_some() {
                "only two UV sets are read"
            } else {
                "it has no image in a known format"
            };
            repairs.push(format!("{material} is drawn without texture {}: {cause}.", self.index));
            return Ok(None);
        };
        item("image", &document.images, image)?;

        let scale = scale.map_or(Vec2::ONE, Vec2::from);
        let image_from_uv = Affine2::from_scale_angle_translation(scale, -rotation, offset.into());
        let mut map = Map { uv_set, image_from_uv, ..Map::new(image) };
        if let Some(sampler) = texture.sampler {
            let sampler = item("sampler", &document.samplers, sampler.value())?;
            map.wrap = [sampler.wrap_s, sampler.wrap_t].map(wrap);
            map.nearest = sampler.mag_filter == Some(Valid(MagFilter::Nearest));
        }
        Ok(Some(map))
    }
}

/// A texture's image index. The core `source` is preferred, because the images in extensions are lossy copies
/// of it.
fn source(texture: &json::Texture) -> Result<Option<usize>, ReadError> {
    /// The `gltf` crate's value for a missing `source`.
    const ABSENT: usize = u32::MAX as usize;

    #[derive(Deserialize)]
    struct Alternative {
        source: Option<usize>,
    }
    let names = ["EXT_texture_webp", "KHR_texture_basisu", "MSFT_texture_dds"];
    let alternative = extension::<Alternative>(texture.extensions.as_ref().map(|e| &e.others), &names)?;
    let plain = Some(texture.source.value()).filter(|&source| source != ABSENT);
    Ok(plain.or(alternative.and_then(|alternative| alternative.source)))
}

fn wrap(mode: Checked<WrappingMode>) -> Wrap {
    match mode {
        Valid(WrappingMode::ClampToEdge) => Wrap::Clamp,
        Valid(WrappingMode::MirroredRepeat) => Wrap::Mirror,
        _ => Wrap::Repeat,
    }
}

/// Decodes the images that materials use, and changes each map's `image` to an index into `model.images`.
pub fn load_images(
    document: &Document,
    buffers: &Buffers,
    path: &Path,
    model: &mut Model,
    extra_maps: &mut [ExtraMaps],
) -> Result<(), ReadError> {
    let maps = map_slots(model, extra_maps).flatten();
    let used: BTreeSet<usize> = maps.map(|map| map.image).collect();

    // All sizes are checked before any time goes into decoding.
    IMAGES.check(used.len())?;
    let mut files = Vec::new();
    let mut total_bytes = 0;
    let mut total_pixels = 0;
    for index in used {
        let image = &document.images[index];
        let file_name = image.uri.clone().filter(|uri| !is_data_uri(uri));
        let name = image.name.clone().filter(|name| !name.is_empty()).or(file_name);
        let name = name.unwrap_or_else(|| format!("image {index}"));
        let bytes = match (image.buffer_view, &image.uri) {
            (Some(view), _) => buffers.view(view.value()).map(Cow::Borrowed),
            (None, Some(uri)) => read_uri(path, uri, model).map(Cow::Owned),
            (None, None) => Err(ReadError::new("it has neither a URI nor a buffer view")),
        };
        if let Ok(bytes) = &bytes {
            total_bytes += bytes.len();
            BUFFER_BYTES.check(total_bytes)?;
            total_pixels = images::check_limits(&name, bytes, total_pixels)?;
        }
        files.push((index, name, bytes));
    }

    let mut loaded = BTreeMap::new();
    for (index, name, bytes) in files {
        loaded.insert(index, images::add(model, &name, bytes.as_deref())?);
    }
    for slot in map_slots(model, extra_maps) {
        *slot = slot.and_then(|map| Some(Map { image: loaded[&map.image]?, ..map }));
    }
    Ok(())
}

fn map_slots<'a>(
    model: &'a mut Model,
    extra_maps: &'a mut [ExtraMaps],
) -> impl Iterator<Item = &'a mut Option<Map>> {
    let extra =
        extra_maps.iter_mut().flat_map(|maps| [&mut maps.specular_glossiness, &mut maps.transmission]);
    model.materials.iter_mut().flat_map(|material| &mut material.maps).chain(extra)
}
