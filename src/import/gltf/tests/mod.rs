//! Small glTF files, put together in memory.

mod compression;
mod damage;
mod extensions;
mod geometry;
mod materials;
mod rigs;

use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use bytemuck::{Pod, cast_slice};
use glam::{Mat4, Vec3};
use serde_json::{Value, json};

use crate::import::from_bytes;
use crate::import::testing::{self, assert_refused};
use crate::model::{Model, Pose, Primitive};

const I8: u32 = 5120;
const U8: u32 = 5121;
const I16: u32 = 5122;
const U16: u32 = 5123;
const U32: u32 = 5125;
const F32: u32 = 5126;

const CORNERS: [Vec3; 3] = [Vec3::ZERO, Vec3::X, Vec3::Y];
const PRIMITIVE: &str = "/meshes/0/primitives/0";

#[derive(Clone)]
struct File {
    json: Value,
    buffer: Vec<u8>,
}

impl File {
    /// One node that shows [`CORNERS`], which are accessor 0.
    fn triangle() -> Self {
        let json = json!({
            "asset": { "version": "2.0" },
            "accessors": [],
            "bufferViews": [],
            "nodes": [{ "mesh": 0 }],
            "meshes": [{ "primitives": [{ "attributes": {} }] }],
        });
        let mut file = Self { json, buffer: Vec::new() };
        file.attribute("POSITION", F32, &CORNERS.map(|corner| corner.to_array()));
        file
    }

    /// The triangle on two joints, nodes 1 and 2. Its last corner follows the second.
    fn skinned() -> Self {
        let mut file = Self::triangle();
        file.attribute("JOINTS_0", U8, &[[0_u8; 4], [0; 4], [1, 0, 0, 0]]);
        file.attribute("WEIGHTS_0", F32, &[[1_f32, 0.0, 0.0, 0.0]; 3]);
        let matrices =
            [Mat4::IDENTITY, Mat4::from_translation(-Vec3::Y)].map(|matrix| matrix.to_cols_array());
        file.json["skins"] =
            json!([{ "joints": [1, 2], "inverseBindMatrices": file.accessor(F32, &matrices) }]);
        file.json["nodes"] =
            json!([{ "mesh": 0, "skin": 0 }, { "children": [2] }, { "translation": [0, 1, 0] }]);
        file
    }

    fn view<T: Pod>(&mut self, values: &[T]) -> usize {
        let start = self.buffer.len();
        let length = size_of_val(values);
        self.buffer.extend_from_slice(cast_slice(values));
        self.buffer.resize(self.buffer.len().next_multiple_of(4), 0);
        self.push("bufferViews", json!({ "buffer": 0, "byteOffset": start, "byteLength": length }))
    }

    fn accessor<T: Pod, const N: usize>(&mut self, component: u32, elements: &[[T; N]]) -> usize {
        let shape = match N {
            1 => "SCALAR".to_owned(),
            16 => "MAT4".to_owned(),
            _ => format!("VEC{N}"),
        };
        let view = self.view(elements);
        let count = elements.len();
        self.push(
            "accessors",
            json!({ "bufferView": view, "componentType": component, "count": count, "type": shape }),
        )
    }

    /// Adds an attribute to the primitive, and returns its accessor for further changes.
    fn attribute<T: Pod, const N: usize>(
        &mut self,
        name: &str,
        component: u32,
        elements: &[[T; N]],
    ) -> &mut Value {
        let index = self.accessor(component, elements);
        self.primitive()["attributes"][name] = index.into();
        &mut self.json["accessors"][index]
    }

    fn zeros(&mut self, shape: &str, count: u64) -> usize {
        self.push("accessors", json!({ "componentType": F32, "count": count, "type": shape }))
    }

    /// The `sparse` member of an accessor.
    fn sparse(&mut self, indices: &[u16], values: &[[f32; 3]]) -> Value {
        let places = json!({ "bufferView": self.view(indices), "componentType": U16 });
        json!({ "count": indices.len(), "indices": places, "values": { "bufferView": self.view(values) } })
    }

    /// Adds a clip of one channel.
    fn clip<const N: usize>(
        &mut self,
        target: Value,
        interpolation: &str,
        times: &[f32],
        values: &[[f32; N]],
    ) {
        let input = self.accessor(F32, times.as_chunks::<1>().0);
        let output = self.accessor(F32, values);
        let sampler = json!({ "input": input, "output": output, "interpolation": interpolation });
        self.push(
            "animations",
            json!({ "channels": [{ "sampler": 0, "target": target }], "samplers": [sampler] }),
        );
    }

    fn push(&mut self, list: &str, item: Value) -> usize {
        let mut items = self.json[list].as_array_mut().map(std::mem::take).unwrap_or_default();
        let index = items.len();
        items.push(item);
        self.json[list] = items.into();
        index
    }

    fn primitive(&mut self) -> &mut Value {
        self.json.pointer_mut(PRIMITIVE).unwrap()
    }

    /// A copy with the value at a JSON pointer replaced or added.
    fn with(&self, pointer: &str, value: Value) -> Self {
        let mut file = self.clone();
        let place =
            pointer.split('/').skip(1).fold(&mut file.json, |parent, key| match key.parse::<usize>() {
                Ok(index) => &mut parent[index],
                Err(_) => &mut parent[key],
            });
        *place = value;
        file
    }

    /// The JSON, with a first buffer at `uri` unless it has buffers of its own.
    fn text(&self, uri: Option<&str>) -> String {
        let mut json = self.json.clone();
        if json["buffers"].is_null() {
            json["buffers"] = json!([{ "byteLength": self.buffer.len(), "uri": uri }]);
        }
        json.to_string()
    }

    fn embedded(&self) -> String {
        self.text(Some(&data_uri(&self.buffer)))
    }

    fn glb(&self) -> Vec<u8> {
        let mut text = self.text(None).into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');
        let word = |value: usize| (value as u32).to_le_bytes();
        let header =
            [*b"glTF", word(2), word(28 + text.len() + self.buffer.len()), word(text.len()), *b"JSON"];
        [header.as_flattened(), &text, &word(self.buffer.len()), b"BIN\0", &self.buffer].concat()
    }

    #[track_caller]
    fn load(&self) -> Model {
        testing::load("test.glb", self.glb())
    }

    #[track_caller]
    fn load_primitive(&self) -> Primitive {
        self.load().meshes.remove(0).primitives.remove(0)
    }

    #[track_caller]
    fn assert_refused(&self, cause: &str) {
        assert_refused("test.glb", self.glb(), cause);
    }
}

fn data_uri(bytes: &[u8]) -> String {
    format!("data:application/octet-stream;base64,{}", BASE64_STANDARD.encode(bytes))
}

/// Each of `notes` is in exactly one repair, and there are no others.
#[track_caller]
fn assert_repairs(model: &Model, notes: &[&str]) {
    let is_noted = |note| model.repairs.iter().filter(|repair| repair.contains(note)).count() == 1;
    assert!(notes.iter().all(is_noted) && model.repairs.len() == notes.len(), "{:?}", model.repairs);
}

#[track_caller]
fn assert_posed(model: &Model, pose: &Pose, expected: [[f32; 3]; 3]) {
    let found = &pose.deform(model)[0].positions;
    assert!(found.iter().zip(expected).all(|(a, b)| a.abs_diff_eq(b.into(), 1e-5)), "{found:?}");
}
