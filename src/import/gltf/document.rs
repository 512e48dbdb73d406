//! The JSON of a glTF file, and checked lookups of its indices, enums and extensions.

use std::collections::BTreeSet;

use gltf::json::validation::{Checked, USize64};
use gltf::json::{self, Index};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::material_json::MaterialJson;
use crate::import::error::{Context, ReadError};
use crate::limits::{JSON_VALUES, NESTING};
use crate::text;

/// The extensions that are read, wholly or in part. `docs/models.md` says what each part is.
pub const READ_EXTENSIONS: [&str; 18] = [
    "EXT_meshopt_compression",
    "EXT_texture_webp",
    "KHR_animation_pointer",
    "KHR_draco_mesh_compression",
    "KHR_materials_emissive_strength",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_transmission",
    "KHR_materials_unlit",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    "KHR_node_visibility",
    "KHR_texture_basisu",
    "KHR_texture_transform",
    "MSFT_texture_dds",
    "VRM",
    "VRMC_materials_mtoon",
    "VRMC_vrm",
    "VRMC_vrm_animation",
];

/// Replaces the `gltf` crate's `Root`, which cannot parse an empty scene or a channel without a node.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Document {
    pub accessors: Vec<json::Accessor>,
    pub animations: Vec<Animation>,
    pub buffers: Vec<json::Buffer>,
    pub buffer_views: Vec<json::buffer::View>,
    pub extensions: Map<String, Value>,
    extensions_required: Vec<String>,
    extensions_used: Vec<String>,
    pub images: Vec<json::Image>,
    pub materials: Vec<MaterialJson>,
    pub meshes: Vec<json::Mesh>,
    pub nodes: Vec<json::Node>,
    pub samplers: Vec<json::texture::Sampler>,
    pub scene: Option<Index<Scene>>,
    pub scenes: Vec<Scene>,
    pub skins: Vec<json::Skin>,
    pub textures: Vec<json::Texture>,
}

#[derive(Deserialize)]
pub struct Scene {
    #[serde(default)]
    pub nodes: Vec<Index<json::Node>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Animation {
    pub name: Option<String>,
    pub channels: Vec<Channel>,
    pub samplers: Vec<json::animation::Sampler>,
}

#[derive(Deserialize)]
pub struct Channel {
    pub sampler: Index<json::animation::Sampler>,
    pub target: Target,
}

#[derive(Deserialize)]
pub struct Target {
    pub node: Option<usize>,
    pub path: String,
    #[serde(default)]
    pub extensions: Value,
}

/// Parsed before the rest, so that a glTF 1 file is refused for its version and not with an obscure JSON
/// error.
#[derive(Deserialize)]
struct Header {
    asset: Option<Asset>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Asset {
    version: String,
    min_version: Option<String>,
}

impl Document {
    pub fn parse(bytes: &[u8]) -> Result<Self, ReadError> {
        let not_gltf =
            || ReadError::new("this is not glTF: it has no GLB header and no JSON with an \"asset\"");
        // Byte order marks and the zeros of UTF-16 may come before the opening brace.
        if bytes.iter().find(|byte| byte.is_ascii_graphic()) != Some(&b'{') {
            return Err(not_gltf());
        }
        let text = text::decode(bytes)?;
        let (values, depth) = count_values_and_depth(&text);
        JSON_VALUES.check(values)?;
        NESTING.check(depth)?;
        let asset = parse_json::<Header>(&text)?.asset.ok_or_else(not_gltf)?;
        let version = asset.min_version.as_ref().unwrap_or(&asset.version);
        if version != "2.0" && (asset.min_version.is_some() || version.split('.').next() != Some("2")) {
            return Err(ReadError::new(format_args!("this is glTF {version}; only glTF 2.0 is read")));
        }
        parse_json(&text)
    }

    /// Returns the extensions that the file uses and that are not read.
    pub fn check_extensions(&self, repairs: &mut Vec<String>) -> Result<Vec<String>, ReadError> {
        let is_ignored = |name: &&String| !READ_EXTENSIONS.contains(&name.as_str());
        // Lights are no part of a character.
        for name in
            self.extensions_required.iter().filter(is_ignored).filter(|name| *name != "KHR_lights_punctual")
        {
            if !name.starts_with("KHR_materials_") {
                return Err(ReadError::new(format_args!(
                    "it requires the extension {name}, which is not supported"
                )));
            }
            repairs.push(format!("Materials are drawn without {name}, which the file asks for."));
        }
        if self.extensions_used.iter().any(|name| name == "EXT_mesh_gpu_instancing") {
            repairs.push("EXT_mesh_gpu_instancing is ignored, so each node shows its mesh once.".to_owned());
        }
        let used: BTreeSet<&String> = self.extensions_used.iter().chain(&self.extensions_required).collect();
        Ok(used.into_iter().filter(is_ignored).cloned().collect())
    }
}

fn parse_json<T: DeserializeOwned>(text: &str) -> Result<T, ReadError> {
    serde_json::from_str(text).map_err(|error| {
        let cause = if error.is_eof() { "the file is cut short" } else { "the JSON is not valid glTF" };
        ReadError::new(format_args!("{cause}: {error}"))
    })
}

/// An upper bound on the JSON's count of values, and their deepest nesting. These are checked before parsing,
/// because three bytes of JSON can take hundreds of bytes once parsed.
fn count_values_and_depth(text: &str) -> (usize, usize) {
    let mut count = 0;
    let mut depth = 0_usize;
    let mut max_depth = 0;
    let mut rest = text;
    while let Some((outside, mut inside)) = rest.split_once('"').or((!rest.is_empty()).then_some((rest, "")))
    {
        for byte in outside.bytes() {
            match byte {
                b',' => count += 1,
                b'[' | b'{' => {
                    count += 1;
                    depth += 1;
                    max_depth = max_depth.max(depth);
                }
                b']' | b'}' => depth = depth.saturating_sub(1),
                _ => {}
            }
        }
        rest = loop {
            let (string, after) = inside.split_once('"').unwrap_or(("", ""));
            if string.bytes().rev().take_while(|&byte| byte == b'\\').count() % 2 == 0 {
                break after;
            }
            inside = after;
        };
    }
    (count, max_depth)
}

/// Looks up an index from the file. `kind` names the list in the error.
pub fn item<'a, T>(kind: &str, items: &'a [T], index: usize) -> Result<&'a T, ReadError> {
    let missing = || ReadError::new(format_args!("{kind} {index} does not exist; there are {}", items.len()));
    items.get(index).ok_or_else(missing)
}

/// Reads every item of a list, and names the one that fails.
pub fn read_each<'a, T, U>(
    kind: &str,
    items: &'a [T],
    mut read: impl FnMut(usize, &'a T) -> Result<U, ReadError>,
) -> Result<Vec<U>, ReadError> {
    let items = items.iter().enumerate();
    items.map(|(index, item)| read(index, item).with_context(|| format!("{kind} {index}"))).collect()
}

pub fn valid_enum<T: Copy>(property: &str, value: &Checked<T>) -> Result<T, ReadError> {
    match value {
        Checked::Valid(value) => Ok(*value),
        Checked::Invalid => {
            Err(ReadError::new(format_args!("\"{property}\" has a value that glTF does not define")))
        }
    }
}

pub fn size(value: USize64) -> usize {
    value.0.try_into().unwrap_or(usize::MAX)
}

/// The first of `names` among an object's extensions, parsed.
pub fn extension<T: DeserializeOwned>(
    extensions: Option<&Map<String, Value>>,
    names: &[&str],
) -> Result<Option<T>, ReadError> {
    let found = names.iter().find_map(|&name| Some((name, extensions?.get(name)?)));
    found.map(|(name, value)| T::deserialize(value).with_context(|| name.to_owned())).transpose()
}

/// `Mesh 2` or `Mesh 2 ("Body")`, for the start of a repair note.
pub fn label(kind: &str, index: usize, name: Option<&str>) -> String {
    match name {
        Some(name) if !name.is_empty() => format!("{kind} {index} (\"{name}\")"),
        _ => format!("{kind} {index}"),
    }
}
