//! Code shared by the FBX, COLLADA and OBJ importers. These formats hold the data of a digital content
//! creation (DCC) tool: polygons, curves and Phong surfaces. A [`Model`] holds an engine's data: triangles,
//! linear keys and PBR materials.

#[cfg(any(feature = "fbx", feature = "collada"))]
mod keys;
mod mesh;
mod morphs;
mod polygons;
mod surface;
mod triangulate;
#[cfg(any(feature = "fbx", feature = "collada"))]
mod weights;

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::path::Path;

#[cfg(any(feature = "fbx", feature = "collada"))]
pub use keys::{KeyFitter, Timeline};
pub use polygons::{Corner, Part, Polygons, linear_vertex_color};
#[cfg(any(feature = "fbx", feature = "collada"))]
pub use polygons::{Offset, Target};
pub use surface::{Surface, flip_v, roughness_from_shininess};

use super::error::ReadError;
use crate::model::{Model, Node};
use crate::{limits, text};

const MAX_LISTED_REPAIRS: usize = 1000;

/// A model under construction, with running totals so that a huge model is refused early.
pub struct Builder<'a> {
    pub model: Model,
    path: &'a Path,
    listed_repairs: HashSet<String>,
    /// Image indices, by a key that describes the image's source. `None` for an image that could not be read.
    images: HashMap<String, Option<usize>>,
    /// By image and channel.
    alpha_coverages: HashMap<(usize, usize), surface::AlphaCoverage>,
    /// Whether each image that was given as a bump map holds normals.
    normal_maps: HashMap<usize, bool>,
    vertices: usize,
    triangles: usize,
    deltas: usize,
}

impl<'a> Builder<'a> {
    pub fn new(path: &'a Path) -> Self {
        Self {
            model: Model::default(),
            path,
            listed_repairs: HashSet::new(),
            images: HashMap::new(),
            alpha_coverages: HashMap::new(),
            normal_maps: HashMap::new(),
            vertices: 0,
            triangles: 0,
            deltas: 0,
        }
    }

    /// Decodes the model's text, or that of a `file` which it names. Letters in a code page do not stop it loading.
    pub fn decode<'b>(&mut self, file: &str, bytes: &'b [u8]) -> Result<Cow<'b, str>, ReadError> {
        let (text, malformed) = text::decode_lossy(bytes)?;
        if let Some(malformed) = malformed {
            self.repair(format!("In {file}, {malformed}. Until then, such letters read as \u{FFFD}."));
        }
        Ok(text)
    }

    /// Lists a repair, unless the same sentence is there already.
    pub fn repair(&mut self, sentence: impl Into<String>) {
        let sentence = sentence.into();
        if self.listed_repairs.len() <= MAX_LISTED_REPAIRS && self.listed_repairs.insert(sentence.clone()) {
            let is_one_too_many = self.listed_repairs.len() > MAX_LISTED_REPAIRS;
            self.model.repairs.push(if is_one_too_many {
                "Further repairs are not listed.".into()
            } else {
                sentence
            });
        }
    }

    pub fn add_node(&mut self, node: Node) -> Result<usize, ReadError> {
        limits::NODES.check(self.model.nodes.len() + 1)?;
        self.model.nodes.push(node);
        Ok(self.model.nodes.len() - 1)
    }
}

/// Parses a finite number. The error quotes `word`.
pub fn parse_number(word: &str) -> Result<f32, ReadError> {
    let number = word.parse().ok().filter(|number: &f32| number.is_finite());
    number.ok_or_else(|| ReadError::new(format_args!("\"{word:.40}\" is not a finite number")))
}
