//! Buffer views under `EXT_meshopt_compression`. The C++ decoders trust their sizes, so every
//! combination that the extension does not allow is refused first.

use bytemuck::{Pod, Zeroable, cast_slice, cast_slice_mut};
use serde::Deserialize;

use crate::import::error::ReadError;

pub const NAMES: [&str; 2] = ["EXT_meshopt_compression", "KHR_meshopt_compression"];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Compressed {
    pub buffer: usize,
    #[serde(default)]
    pub byte_offset: usize,
    pub byte_length: usize,
    byte_stride: usize,
    count: usize,
    mode: Mode,
    #[serde(default)]
    filter: Filter,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum Mode {
    Attributes,
    Triangles,
    Indices,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum Filter {
    #[default]
    None,
    Octahedral,
    Quaternion,
    Exponential,
    Color,
}

impl Compressed {
    pub fn decoded_size(&self) -> usize {
        self.count.saturating_mul(self.byte_stride)
    }

    pub fn decode(&self, stream: &[u8]) -> Result<Vec<u8>, ReadError> {
        let count = self.count;
        let whole_triangles = self.count.is_multiple_of(3);
        match (self.mode, self.byte_stride) {
            (Mode::Triangles, 2) if whole_triangles => {
                bytes(meshopt::decode_index_buffer::<u16>(stream, count))
            }
            (Mode::Triangles, 4) if whole_triangles => {
                bytes(meshopt::decode_index_buffer::<u32>(stream, count))
            }
            (Mode::Indices, 2) => bytes(meshopt::decode_index_sequence::<u16>(stream, count)),
            (Mode::Indices, 4) => bytes(meshopt::decode_index_sequence::<u32>(stream, count)),
            (Mode::Attributes, stride @ 4..=256) if stride.is_multiple_of(4) => {
                let mut words = VERTEX_DECODERS[stride / 4 - 1](stream, count).map_err(damaged)?;
                self.unfilter(&mut words)?;
                Ok(cast_slice(&words).to_vec())
            }
            _ => Err(self.mismatch("mode")),
        }
    }

    fn unfilter(&self, words: &mut [u32]) -> Result<(), ReadError> {
        match (self.filter, self.byte_stride) {
            (Filter::None, _) => {}
            (Filter::Octahedral, 4) => meshopt::decode_filter_oct::<i8>(cast_slice_mut(words)),
            (Filter::Octahedral, 8) => meshopt::decode_filter_oct::<i16>(cast_slice_mut(words)),
            (Filter::Quaternion, 8) => meshopt::decode_filter_quat(cast_slice_mut(words)),
            (Filter::Exponential, _) => meshopt::decode_filter_exp::<1>(cast_slice_mut(words)),
            (Filter::Color, 4) => meshopt::decode_filter_color::<u8>(cast_slice_mut(words)),
            (Filter::Color, 8) => meshopt::decode_filter_color::<u16>(cast_slice_mut(words)),
            _ => return Err(self.mismatch("filter")),
        }
        Ok(())
    }

    fn mismatch(&self, what: &str) -> ReadError {
        let Self { count, byte_stride, .. } = self;
        ReadError::new(format_args!(
            "its meshopt {what} does not allow {count} elements of {byte_stride} bytes"
        ))
    }
}

fn bytes<T: Pod>(decoded: meshopt::Result<Vec<T>>) -> Result<Vec<u8>, ReadError> {
    Ok(cast_slice(&decoded.map_err(damaged)?).to_vec())
}

fn damaged(_: meshopt::Error) -> ReadError {
    ReadError::new("its meshopt stream is damaged")
}

type VertexDecoder = fn(&[u8], usize) -> meshopt::Result<Vec<u32>>;

/// The safe decoder takes its stride from a type parameter, so there is a decoder for each stride of 1 to 64
/// words.
const VERTEX_DECODERS: [VertexDecoder; 64] = {
    macro_rules! decoders {
        ($($words:literal)+) => { [$(decode_vertices::<$words>),+] };
    }
    decoders!(
        1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32
        33 34 35 36 37 38 39 40 41 42 43 44 45 46 47 48 49 50 51 52 53 54 55 56 57 58 59 60 61 62 63 64
    )
};

/// A wrapper that supplies `Default`, which arrays have only up to 32 elements.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
struct Vertex<Words>(Words);

impl<Words: Zeroable> Default for Vertex<Words> {
    fn default() -> Self {
        Self(Words::zeroed())
    }
}

fn decode_vertices<const WORDS: usize>(stream: &[u8], count: usize) -> meshopt::Result<Vec<u32>> {
    meshopt::decode_vertex_buffer::<Vertex<[u32; WORDS]>>(stream, count).map(bytemuck::cast_vec)
}
