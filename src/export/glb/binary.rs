//! The binary chunk, with the buffer views and accessors that describe it.

use std::collections::HashMap;

use bytemuck::{Pod, cast_slice};
use serde_json::{Value, json};

pub trait Component: Pod {
    const TYPE: u32;
}

impl Component for u8 {
    const TYPE: u32 = 5121;
}

impl Component for u16 {
    const TYPE: u32 = 5123;
}

impl Component for u32 {
    const TYPE: u32 = 5125;
}

impl Component for f32 {
    const TYPE: u32 = 5126;
}

/// What a buffer view holds. glTF allows each view only one usage.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Usage {
    Vertices,
    Indices,
    BindMatrices,
    /// Animation keys, and the indices and values of sparse accessors.
    Other,
    Image,
}

#[derive(Default)]
pub struct BinaryChunk {
    bytes: Vec<u8>,
    views: Vec<Value>,
    accessors: Vec<Value>,
    /// Lets equal data be written once, which matters most for key times and constant tracks.
    accessor_by_data: HashMap<(Usage, u32, usize, Vec<u8>), usize>,
    /// The index and byte offset of the last view, if it holds `Usage::Other` data and so can be extended.
    shared_view: Option<(usize, usize)>,
}

impl BinaryChunk {
    /// Adds `bytes` in a new buffer view, and returns the view's index.
    pub fn view(&mut self, bytes: &[u8], usage: Usage) -> usize {
        let target = match usage {
            Usage::Vertices => Some(34962),
            Usage::Indices => Some(34963),
            _ => None,
        };
        let start = self.append(bytes);
        self.views
            .push(json!({ "buffer": 0, "byteOffset": start, "byteLength": bytes.len(), "target": target }));
        self.shared_view = None;
        self.views.len() - 1
    }

    /// Adds `bytes`, and returns the JSON members that locate them. Consecutive `Usage::Other` data shares
    /// one view.
    fn store(&mut self, bytes: &[u8], usage: Usage) -> Value {
        if let (Usage::Other, Some((view, view_start))) = (usage, self.shared_view) {
            let offset = self.append(bytes) - view_start;
            self.views[view]["byteLength"] = (offset + bytes.len()).into();
            return json!({ "bufferView": view, "byteOffset": offset });
        }
        let start = self.bytes.len();
        let view = self.view(bytes, usage);
        self.shared_view = (usage == Usage::Other).then_some((view, start));
        json!({ "bufferView": view })
    }

    fn append(&mut self, bytes: &[u8]) -> usize {
        let start = self.bytes.len();
        self.bytes.extend_from_slice(bytes);
        self.bytes.resize(self.bytes.len().next_multiple_of(4), 0);
        start
    }

    pub fn accessor<T: Component, const N: usize>(&mut self, elements: &[[T; N]], usage: Usage) -> usize {
        let key = (usage, T::TYPE, N, cast_slice(elements).to_vec());
        if let Some(&index) = self.accessor_by_data.get(&key) {
            return index;
        }
        let location = self.store(&key.3, usage);
        let index = self.push_accessor::<T, N>(location, elements.len());
        self.accessor_by_data.insert(key, index);
        index
    }

    /// Adds an accessor with `min` and `max`, which glTF requires for positions and key times.
    pub fn accessor_with_bounds<const N: usize>(&mut self, elements: &[[f32; N]], usage: Usage) -> usize {
        let index = self.accessor(elements, usage);
        self.set_bounds(index, elements.iter().copied());
        index
    }

    /// Adds an accessor of `count` morph offsets, which are zero except for those `listed`. The accessor is
    /// sparse, unless a dense one would be smaller.
    pub fn morph_accessor(&mut self, count: usize, listed: &[(u32, [f32; 3])]) -> usize {
        let is_short = count <= 1 << 16;
        if listed.len() * if is_short { 14 } else { 16 } >= count * 12 {
            let mut dense = vec![[0.0; 3]; count];
            listed.iter().for_each(|&(vertex, offset)| dense[vertex as usize] = offset);
            return self.accessor_with_bounds(&dense, Usage::Vertices);
        }
        let (vertices, offsets): (Vec<u32>, Vec<[f32; 3]>) = listed.iter().copied().unzip();
        let sparse = (!listed.is_empty()).then(|| {
            let short: Vec<u16> = vertices.iter().map(|&vertex| vertex as u16).collect();
            let (bytes, kind) =
                if is_short { (cast_slice(&short), u16::TYPE) } else { (cast_slice(&vertices), u32::TYPE) };
            let mut indices = self.store(bytes, Usage::Other);
            indices["componentType"] = kind.into();
            let values = self.store(cast_slice(&offsets), Usage::Other);
            json!({ "count": listed.len(), "indices": indices, "values": values })
        });
        let index = self.push_accessor::<f32, 3>(json!({ "sparse": sparse }), count);
        self.set_bounds(index, offsets.iter().copied().chain([[0.0; 3]]));
        index
    }

    fn push_accessor<T: Component, const N: usize>(&mut self, mut accessor: Value, count: usize) -> usize {
        accessor["componentType"] = T::TYPE.into();
        accessor["count"] = count.into();
        accessor["type"] = match N {
            1 => "SCALAR".into(),
            16 => "MAT4".into(),
            _ => format!("VEC{N}").into(),
        };
        self.accessors.push(accessor);
        self.accessors.len() - 1
    }

    fn set_bounds<const N: usize>(&mut self, index: usize, elements: impl Iterator<Item = [f32; N]> + Clone) {
        for (name, pick) in [("min", f32::min as fn(f32, f32) -> f32), ("max", f32::max)] {
            let bound = |axis: usize| elements.clone().map(|element| element[axis]).reduce(pick);
            self.accessors[index][name] = (0..N).map(bound).collect();
        }
    }

    /// Writes the accessors, views and buffer to `root`, and returns the chunk's bytes.
    pub fn finish(self, root: &mut Value) -> Vec<u8> {
        root["accessors"] = self.accessors.into();
        root["bufferViews"] = self.views.into();
        root["buffers"] =
            (!self.bytes.is_empty()).then(|| json!([{ "byteLength": self.bytes.len() }])).into();
        self.bytes
    }
}
