//! The one decoder of accessors: any component type, normalised, interleaved, sparse or all zeros.

use std::borrow::Cow;

use gltf::json::accessor::{ComponentType, Type, sparse};
use gltf::json::{self, Index};

use super::buffers::Buffers;
use super::document::{Document, item, known, size};
use crate::import::error::{Fault, Within};

/// Elements whose bounds have been checked, decoded on demand.
pub struct Accessor<'a> {
    pub count: usize,
    /// Components in an element.
    pub width: usize,
    component: ComponentType,
    normalized: bool,
    /// `None` where all are zero.
    dense: Option<Cow<'a, [u8]>>,
    stride: usize,
    /// The elements that `sparse_values` replaces, rising.
    sparse_indices: Vec<u32>,
    sparse_values: &'a [u8],
}

pub fn width(accessor: &json::Accessor) -> Result<usize, Fault> {
    match known("type", &accessor.type_)? {
        Type::Mat2 | Type::Mat3 => Err(Fault::new("nothing in a model is a MAT2 or a MAT3")),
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
    ) -> Result<Self, Fault> {
        let accessor = item("accessor", &document.accessors, index.value())?;
        Self::new(document, buffers, accessor, widths).within(|| format!("accessor {index}"))
    }

    fn new(
        document: &Document,
        buffers: &'a Buffers,
        accessor: &json::Accessor,
        widths: &[usize],
    ) -> Result<Self, Fault> {
        let (count, width) = (size(accessor.count), width(accessor)?);
        if !widths.contains(&width) {
            return Err(Fault::new(format_args!("its elements have {width} components, not {}", widths[0])));
        }
        let component = known("componentType", &accessor.component_type)?.0;
        let mut this = Self::zeros(count, width, component, accessor.normalized);
        if let Some(view) = accessor.buffer_view.map(|view| view.value()) {
            let stride = item("buffer view", &document.buffer_views, view)?.byte_stride;
            // Early exporters wrote 0 for tightly packed.
            this.stride = stride.map(|stride| stride.0).filter(|&stride| stride > 0).unwrap_or(this.stride);
            if this.stride < this.element_size() {
                return Err(Fault::new(format_args!(
                    "a stride of {} makes its elements overlap",
                    this.stride
                )));
            }
            let length = count
                .checked_sub(1)
                .map_or(0, |last| last.saturating_mul(this.stride).saturating_add(this.element_size()));
            this.dense = Some(slice(buffers, view, accessor.byte_offset.map_or(0, size), length)?.into());
        }
        if let Some(sparse) = &accessor.sparse {
            this.read_sparse(buffers, sparse).within(|| "sparse".to_owned())?;
        }
        Ok(this)
    }

    fn zeros(count: usize, width: usize, component: ComponentType, normalized: bool) -> Self {
        let (stride, sparse_indices) = (width * component.size(), Vec::new());
        Self { count, width, component, normalized, dense: None, stride, sparse_indices, sparse_values: &[] }
    }

    /// Takes tightly packed elements, one for each of its own, in place of those in the buffers.
    pub fn replace_elements(&mut self, component: ComponentType, elements: Vec<u8>) {
        let count = elements.len() / (self.width * component.size());
        *self = Self {
            dense: Some(elements.into()),
            ..Self::zeros(count, self.width, component, self.normalized)
        };
    }

    fn read_sparse(&mut self, buffers: &'a Buffers, sparse: &sparse::Sparse) -> Result<(), Fault> {
        let (count, sparse::Sparse { indices, values, .. }) = (size(sparse.count), sparse);
        if count > self.count {
            return Err(Fault::new(format_args!("it replaces {count} elements of {}", self.count)));
        }
        let mut listed = Self::zeros(count, 1, known("componentType", &indices.component_type)?.0, false);
        let length = count.saturating_mul(listed.stride);
        listed.dense =
            Some(slice(buffers, indices.buffer_view.value(), size(indices.byte_offset), length)?.into());
        self.sparse_indices = listed.indices(self.count)?;
        if !self.sparse_indices.is_sorted_by(|a, b| a < b) {
            return Err(Fault::new("its indices do not rise"));
        }
        let length = count * self.element_size();
        self.sparse_values = slice(buffers, values.buffer_view.value(), size(values.byte_offset), length)?;
        Ok(())
    }

    fn element_size(&self) -> usize {
        self.width * self.component.size()
    }

    /// The only elements that may be other than zero, where the accessor says so.
    pub fn listed(&self) -> Option<&[u32]> {
        self.dense.is_none().then_some(&self.sparse_indices)
    }

    /// Starts at the element, and may run on past it.
    fn bytes(&self, element: usize) -> &[u8] {
        match (self.sparse_indices.binary_search(&(element as u32)), &self.dense) {
            (Ok(place), _) => &self.sparse_values[place * self.element_size()..],
            (Err(_), Some(dense)) => &dense[element * self.stride..],
            (Err(_), None) => &[0; 64],
        }
    }

    /// The first `N` components of an element.
    pub fn get<const N: usize>(&self, element: usize) -> [f32; N] {
        let bytes = self.bytes(element);
        let (raw, most): ([f32; N], f32) = match self.component {
            ComponentType::F32 => return components(bytes, f32::from_le_bytes),
            ComponentType::I8 => (components(bytes, |b| i8::from_le_bytes(b).into()), i8::MAX.into()),
            ComponentType::U8 => (components(bytes, |b| u8::from_le_bytes(b).into()), u8::MAX.into()),
            ComponentType::I16 => (components(bytes, |b| i16::from_le_bytes(b).into()), i16::MAX.into()),
            ComponentType::U16 => (components(bytes, |b| u16::from_le_bytes(b).into()), u16::MAX.into()),
            ComponentType::U32 => (components(bytes, |b| u32::from_le_bytes(b) as f32), u32::MAX as f32),
        };
        if self.normalized { raw.map(|value| (value / most).max(-1.0)) } else { raw }
    }

    pub fn iter<const N: usize>(&self) -> impl Iterator<Item = [f32; N]> {
        (0..self.count).map(|element| self.get(element))
    }

    /// Every element as an index below `bound`. Floats are exact for every vertex that is allowed.
    pub fn indices(&self, bound: usize) -> Result<Vec<u32>, Fault> {
        let checked = self.iter().enumerate().map(|(place, [index])| {
            if index as u32 as f32 == index && (index as usize) < bound {
                Ok(index as u32)
            } else {
                Err(Fault::new(format_args!("index {place} is {index}, but there are {bound} elements")))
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

fn slice<'a>(buffers: &'a Buffers, view: usize, start: usize, length: usize) -> Result<&'a [u8], Fault> {
    let (bytes, end) = (buffers.view(view)?, start.saturating_add(length));
    let short =
        || Fault::new(format_args!("it ends at byte {end} of buffer view {view}, which has {}", bytes.len()));
    bytes.get(start..end).ok_or_else(short)
}
