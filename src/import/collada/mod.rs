//! COLLADA 1.4 and 1.5.
//!
//! Lengths are converted to metres wherever they occur. Only the root nodes are rotated to Y up, so that
//! every other node keeps the axes that its author gave it.

mod animation;
mod controller;
mod curve;
mod document;
mod effect;
mod geometry;
mod scene;
mod source;
mod stack;
#[cfg(test)]
mod tests;
mod xml;

use std::path::Path;

use super::dcc::Builder;
use super::error::ReadError;
use crate::model::Model;
use animation::Animations;
use controller::Meshes;
use document::Document;
use scene::Scene;

pub fn read(path: &Path, bytes: &[u8]) -> Result<Model, ReadError> {
    if bytes.starts_with(b"PK\x03\x04") {
        return Err(ReadError::new("this is a ZIP archive; unpack the .dae file from it"));
    }
    let mut builder = Builder::new(path);
    let text = builder.decode("the model", bytes)?;
    let tree = xml::parse(&text)?;
    let document = Document::new(&tree, &mut builder)?;

    let animations = Animations::read(&document, &mut builder)?;
    let mut scene = Scene::place(&document, &mut builder)?;
    scene.set_transforms(&document, &animations.channels, &mut builder)?;
    let morphs = Meshes::attach_all(&document, &scene, &mut builder)?;
    animations.add_clips(&document, &scene, &morphs, &mut builder)?;
    Ok(builder.model)
}
