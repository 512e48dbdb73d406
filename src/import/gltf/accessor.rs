//! Decodes every kind of accessor: any component type, normalised, interleaved, sparse or all zeros.

use std::borrow::Cow;

use gltf::json::accessor::{ComponentType, Type, sparse};
use gltf::json::{self, Index};

use super::buffers::Buffers;
use super::document::{Document, item, size, valid_enum};
use crate::import::error::{Context, ReadError};

/// Elements whose bounds have been checked, decoded on demand.
pub struct Accessor<'a> {
    pub count: usize,
    /// Components in an element.
    pub width: usize,
    component: ComponentType,
    normalized: bool,
    /// `None` if the accessor has no buffer view, so that its elements default to zero.
    dense: Option<Cow<'a, [u8]>>,
    stride: usize,
    /// The indices of the elements that `sparse_values` replaces, in increasing order.
    sparse_indices: Vec<u32>,
    sparse_values: &'a [u8],
}

pub fn width(accessor: &json::Accessor) -> Result<usize, ReadError> {
    match valid_enum("type", &accessor.type_)? {
        Type::Mat2 | Type::Mat3 => Err(ReadError::new("nothing in a model is a MAT2 or a MAT3")),
        shape => Ok(shape.multiplicity()),
    }
}

impl<'a> Accessor<'a> {
    /// Opens an accessor whose elements have one of `widths` components.
    pub fn open(
        document: &Document,
        buffers: &'a Buffers,
        index: Index<json::Accessor>,
        widths: &[usize],
    ) -> Result<Self, ReadError> {
        let accessor = item("accessor", &document.accessors, index.value())?;
        Self::new(document, buffers, accessor, widths).with_context(|| format!("accessor {index}"))
    }

    fn new(
        document: &Document,
        buffers: &'a Buffers,
        accessor: &json::Accessor,
        widths: &[usize],
    ) -> Result<Self, ReadError> {
        let count = size(accessor.count);
        let width = width(accessor)?;
        if !widths.contains(&width) {
            return Err(ReadError::new(format_args!(
                "its elements have {width} components, not {}",
                widths[0]
            )));
        }
        let component = valid_enum("componentType", &accessor.component_type)?.0;
        let mut decoder = Self::zeros(count, width, component, accessor.normalized);
        if let Some(view) = accessor.buffer_view.map(|view| view.value()) {
            let stride = item("buffer view", &document.buffer_views, view)?.byte_stride;
            // Early exporters wrote 0 for tightly packed.
            decoder.stride =
                stride.map(|stride| stride.0).filter(|&stride| stride > 0).unwrap_or(decoder.stride);
            if decoder.stride < decoder.element_size() {
                return Err(ReadError::new(format_args!(
                    "a stride of {} makes its elements overlap",
                    decoder.stride
                )));
            }
            let length = count
                .checked_sub(1)
                .map_or(0, |last| last.saturating_mul(decoder.stride).saturating_add(decoder.element_size()));
            decoder.dense = Some(slice(buffers, view, accessor.byte_offset.map_or(0, size), length)?.into());
        }
        if let Some(sparse) = &accessor.sparse {
            decoder.read_sparse(buffers, sparse).with_context(|| "sparse".to_owned())?;
        }
        Ok(decoder)
    }

    fn zeros(count: usize, width: usize, component: ComponentType, normalized: bool) -> Self {
        let stride = width * component.size();
        let sparse_indices = Vec::new();
        Self { count, width, component, normalized, dense: None, stride, sparse_indices, sparse_values: &[] }
    }

    /// Replaces the accessor's data with tightly packed `elements`, such as those decoded from a Draco
    /// stream.
    pub fn replace_elements(&mut self, component: ComponentType, elements: Vec<u8>) {
        let count = elements.len() / (self.width * component.size());
        *self = Self {
            dense: Some(elements.into()),
            ..Self::zeros(count, self.width, component, self.normalized)
        };
    }

    fn read_sparse(&mut self, buffers: &'a Buffers, sparse: &sparse::Sparse) -> Result<(), ReadError> {
        let count = size(sparse.count);
        let sparse::Sparse { indices, values, .. } = sparse;
        if count > self.count {
            return Err(ReadError::new(format_args!("it replaces {count} elements of {}", self.count)));
        }
        let mut listed =
            Self::zeros(count, 1, valid_enum("componentType", &indices.component_type)?.0, false);
        let length = count.saturating_mul(listed.stride);
        listed.dense =
            Some(slice(buffers, indices.buffer_view.value(), size(indices.byte_offset), length)?.into());
        self.sparse_indices = listed.indices(self.count)?;
        if !self.sparse_indices.is_sorted_by(|a, b| a < b) {
            return Err(ReadError::new("its indices do not rise"));
        }
        let length = count * self.element_size();
        self.sparse_values = slice(buffers, values.buffer_view.value(), size(values.byte_offset), length)?;
        Ok(())
    }

    fn element_size(&self) -> usize {
        self.width * self.component.size()
    }

    /// The indices of the only elements that can be non-zero. `None` if the accessor has dense data.
    pub fn nonzero_indices(&self) -> Option<&[u32]> {
        self.dense.is_none().then_some(&self.sparse_indices)
    }

    /// The bytes from the start of `element`. The slice may extend past the element's end.
    fn bytes(&self, element: usize) -> &[u8] {
        match (self.sparse_indices.binary_search(&(element as u32)), &self.dense) {
            (Ok(position), _) => &self.sparse_values[position * self.element_size()..],
            (Err(_), Some(dense)) => &dense[element * self.stride..],
            (Err(_), None) => &[0; 64],
        }
    }

    /// The first `N` components of an element.
    pub fn get<const N: usize>(&self, element: usize) -> [f32; N] {
        let bytes = self.bytes(element);
        let (raw, max): ([f32; N], f32) = match self.component {
            ComponentType::F32 => return components(bytes, f32::from_le_bytes),
            ComponentType::I8 => (components(bytes, |b| i8::from_le_bytes(b).into()), i8::MAX.into()),
            ComponentType::U8 => (components(bytes, |b| u8::from_le_bytes(b).into()), u8::MAX.into()),
            ComponentType::I16 => (components(bytes, |b| i16::from_le_bytes(b).into()), i16::MAX.into()),
            ComponentType::U16 => (components(bytes, |b| u16::from_le_bytes(b).into()), u16::MAX.into()),
            ComponentType::U32 => (components(bytes, |b| u32::from_le_bytes(b) as f32), u32::MAX as f32),
        };
        if self.normalized { raw.map(|value| (value / max).max(-1.0)) } else { raw }
    }

    pub fn iter<const N: usize>(&self) -> impl Iterator<Item = [f32; N]> {
        (0..self.count).map(|element| self.get(element))
    }

    /// Every element as an index, which must be below `bound`. Decoding through `f32` is exact for every
    /// index within the vertex limit.
    pub fn indices(&self, bound: usize) -> Result<Vec<u32>, ReadError> {
        let checked = self.iter().enumerate().map(|(position, [index])| {
            if index as u32 as f32 == index && (index as usize) < bound {
                Ok(index as u32)
            } else {
                Err(ReadError::new(format_args!(
                    "index {position} is {index}, but there are {bound} elements"
                )))
            }
        });
        checked.collect()
    }
}

fn components<const N: usize, const SIZE: usize>(
    bytes: &[u8],
    decode: impl Fn([u8; SIZE]) -> f32,
) -> [f32; N] {
    let components = &bytes.as_chunks().0[..N];
    std::array::from_fn(|index| decode(components[index]))
}

fn slice<'a>(buffers: &'a Buffers, view: usize, start: usize, length: usize) -> Result<&'a [u8], ReadError> {
    let bytes = buffers.view(view)?;
    let end = start.saturating_add(length);
    let short = || {
        ReadError::new(format_args!("it ends at byte {end} of buffer view {view}, which has {}", bytes.len()))
    };
    bytes.get(start..end).ok_or_else(short)
}
