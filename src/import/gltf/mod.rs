//! glTF 2.0, as JSON or GLB. The `gltf` crate gives the JSON types and nothing else, since its
//! readers and its validator panic on damaged files and misread some valid ones.

mod accessor;
mod buffers;
mod clips;
mod container;
mod conversions;
mod cost;
mod document;
mod draco;
mod expressions;
mod influences;
mod material_json;
mod materials;
mod meshes;
mod meshopt;
mod nodes;
mod repair_counts;
#[cfg(test)]
mod tests;
mod textures;
mod vrm;

use std::path::Path;

use self::buffers::Buffers;
use self::document::Document;
use super::error::ReadError;
use super::visibility;
use crate::model::{Material, Model};

pub fn read(path: &Path, bytes: &[u8]) -> Result<Model, ReadError> {
    let (json, binary) = container::split(bytes)?;
    let mut model = Model::default();
    let document = Document::parse(json)?;
    model.ignored_extensions = document.check_extensions(&mut model.repairs)?;
    cost::check(&document)?;

    let buffers = Buffers::load(&document, binary, path, &mut model)?;
    model.meshes = meshes::read(&document, &buffers, &mut model.repairs)?;
    model.skins = nodes::read_skins(&document, &buffers)?;
    nodes::read(&document, &mut model)?;
    model.clips = clips::read(&document, &buffers, &model.nodes, &mut model.repairs)?;
    // Images can take far longer to decode than everything else, so other errors are looked for first.
    model.materials = vec![Material::default(); document.materials.len()];
    model.validate()?;
    visibility::inherit(&mut model, |_| true)?;
    let mut extra_maps;
    (model.materials, extra_maps) =
        materials::read(&document, &mut model.repairs)?.into_iter().unzip::<_, _, _, Vec<_>>();
    vrm::read(&document, &mut model)?;
    textures::load_images(&document, &buffers, path, &mut model, &mut extra_maps)?;
    conversions::convert(&document, &extra_maps, &mut model)?;
    Ok(model)
}
