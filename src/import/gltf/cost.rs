//! Checks limits against the counts that a file declares, before anything is decoded. An accessor can be
//! shared or have no data at all, so the file's size does not bound those counts.

use gltf::json::mesh::{Mode, Primitive, Semantic};
use gltf::json::validation::Checked::Valid;
use gltf::json::{Accessor, Index};

use super::accessor;
use super::document::{Document, read_each};
use crate::import::error::ReadError;
use crate::{limits, memory};

/// A number is read into a float, and then copied into the model.
const BYTES_PER_NUMBER: u64 = 8;

/// Summed as floats, which cannot overflow and are exact far beyond every limit.
#[derive(Default)]
struct Cost {
    vertices: f64,
    triangles: f64,
    targets: f64,
    numbers: f64,
}

pub fn check(document: &Document) -> Result<(), ReadError> {
    limits::NODES.check(document.nodes.len())?;
    limits::MATERIALS.check(document.materials.len())?;
    read_each("skin", &document.skins, |_, skin| Ok(limits::JOINTS.check(skin.joints.len())?))?;

    let mut cost = Cost::default();
    read_each("mesh", &document.meshes, |_, mesh| {
        let targets = super::meshes::target_count(mesh);
        limits::MORPH_TARGETS.check(targets)?;
        cost.targets += (targets * mesh.primitives.len()) as f64;
        mesh.primitives.iter().for_each(|primitive| cost.add(document, primitive));
        Ok(())
    })?;
    let samplers = document.animations.iter().flat_map(|animation| {
        animation.channels.iter().filter_map(|channel| animation.samplers.get(channel.sampler.value()))
    });
    let (times, values) = samplers.fold((0.0, 0.0), |(times, values), sampler| {
        (times + count(document, sampler.input), values + numbers(document, sampler.output))
    });
    let bind_matrices = document.skins.iter().filter_map(|skin| skin.inverse_bind_matrices);
    cost.numbers += times + values + bind_matrices.map(|index| numbers(document, index)).sum::<f64>();

    limits::VERTICES.check(cost.vertices as u64)?;
    limits::TRIANGLES.check(cost.triangles as u64)?;
    limits::MORPH_DELTAS.check(cost.targets as u64)?;
    limits::KEY_VALUES.check(values.max(times) as u64)?;
    limits::ACCESSOR_NUMBERS.check(cost.numbers as u64)?;
    Ok(memory::require("reading its meshes and clips", cost.numbers as u64 * BYTES_PER_NUMBER)?)
}

impl Cost {
    fn add(&mut self, document: &Document, primitive: &Primitive) {
        let positions = primitive.attributes.get(&Valid(Semantic::Positions));
        let vertices = positions.map_or(0.0, |&index| count(document, index));
        let corners = primitive.indices.map_or(vertices, |index| count(document, index));
        self.vertices += vertices;
        self.triangles += match primitive.mode {
            Valid(Mode::Triangles) => (corners / 3.0).floor(),
            Valid(Mode::TriangleStrip | Mode::TriangleFan) => (corners - 2.0).max(0.0),
            _ => 0.0,
        };
        let attributes = primitive.attributes.values().chain(&primitive.indices);
        self.numbers += attributes.map(|&index| numbers(document, index)).sum::<f64>();

        let targets = primitive.targets.iter().flatten();
        let offsets =
            targets.flat_map(|target| [target.positions, target.normals, target.tangents]).flatten();
        for offsets in offsets.filter_map(|index| document.accessors.get(index.value())) {
            // Without a buffer view, only the listed vertices are visited.
            let listed = offsets.sparse.as_ref().map_or(0, |sparse| sparse.count.0);
            self.numbers +=
                3.0 * (if offsets.buffer_view.is_some() { offsets.count.0 } else { listed }) as f64;
        }
    }
}

/// An accessor's element count. An invalid index counts as zero here, and is reported where it is used.
fn count(document: &Document, index: Index<Accessor>) -> f64 {
    document.accessors.get(index.value()).map_or(0.0, |accessor| accessor.count.0 as f64)
}

fn numbers(document: &Document, index: Index<Accessor>) -> f64 {
    let width = document.accessors.get(index.value()).and_then(|accessor| accessor::width(accessor).ok());
    count(document, index) * width.unwrap_or(0) as f64
}
