//! What FBX, COLLADA and OBJ share. They hold an authoring program's data (polygons, curves, Phong
//! surfaces) where a [`Model`] holds an engine's (triangles, linear keys, PBR materials).

mod keys;
mod mesh;
mod morphs;
mod polygons;
mod surface;
mod triangulate;
mod weights;

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::path::Path;

pub use keys::{KeyFitter, Timeline};
pub use polygons::{Corner, Offset, Part, Polygons, Target, linear_vertex_color};
pub use surface::{Surface, flip_v, roughness_from_shininess};

use super::error::Fault;
use crate::limits;
use crate::model::{Model, Node};
use crate::text;

const LISTED_REPAIRS: usize = 1000;

/// A model under construction, with the running totals that stop a huge one early.
pub struct Builder<'a> {
    pub model: Model,
    path: &'a Path,
    noted: HashSet<String>,
    /// By file name or request. `None` for one that could not be read.
    images: HashMap<String, Option<usize>>,
    alphas: HashMap<usize, surface::Spread>,
    vertices: usize,
    triangles: usize,
    deltas: usize,
}

impl<'a> Builder<'a> {
    pub fn new(path: &'a Path) -> Self {
        let (model, noted, images, alphas) = Default::default();
        Self { model, path, noted, images, alphas, vertices: 0, triangles: 0, deltas: 0 }
    }

    /// Lists a repair, unless the same sentence is there already.
    pub fn repair(&mut self, sentence: impl Into<String>) {
        let sentence = sentence.into();
        if self.noted.len() <= LISTED_REPAIRS && self.noted.insert(sentence.clone()) {
            let is_one_too_many = self.noted.len() > LISTED_REPAIRS;
            self.model.repairs.push(if is_one_too_many {
                "Further repairs are not listed.".into()
            } else {
                sentence
            });
        }
    }

    pub fn add_node(&mut self, node: Node) -> Result<usize, Fault> {
        limits::NODES.check(self.model.nodes.len() + 1)?;
        self.model.nodes.push(node);
        Ok(self.model.nodes.len() - 1)
    }
}

/// Decodes a text format. Older exporters write names and comments in the system's code page, so
/// 8-bit text that is not UTF-8 is taken as Latin-1, which leaves every number and keyword intact.
pub fn decode_text(bytes: &[u8]) -> Result<Cow<'_, str>, Fault> {
    match text::decode(bytes) {
        Err(_) if !bytes.contains(&0) => Ok(bytes.iter().copied().map(char::from).collect()),
        decoded => Ok(decoded?),
    }
}

/// A finite number, or a fault that quotes the word.
pub fn parse_number(word: &str) -> Result<f32, Fault> {
    let number = word.parse().ok().filter(|number: &f32| number.is_finite());
    number.ok_or_else(|| Fault::new(format_args!("\"{word:.40}\" is not a finite number")))
}
