//! Reads a `<source>`: an array and its accessor. Each source is checked once, and shared by all inputs that
//! use it.

use glam::Affine3A;

use super::stack::affine_from_rows;
use super::xml::{At, Element, Xml};
use crate::import::error::ReadError;

/// The kinds of element that hold values. The first two hold numbers.
pub const ARRAYS: [&str; 5] = ["float_array", "int_array", "Name_array", "IDREF_array", "SIDREF_array"];

pub struct Source<'a> {
    pub element: Element<'a>,
    /// The array that holds its values.
    pub array: Element<'a>,
    pub count: usize,
    pub stride: usize,
    offset: usize,
    /// The offset of each component within a row. The specification says to skip an unnamed `<param>`.
    component_offsets: Vec<usize>,
    numbers: Vec<f32>,
    names: Vec<&'a str>,
}

impl<'a> Source<'a> {
    pub fn read(element: Element<'a>, accessor: Element<'a>, array: Element<'a>) -> Result<Self, ReadError> {
        let is_numeric = ARRAYS[..2].contains(&array.kind());
        let numbers = if is_numeric { array.numbers()? } else { Vec::new() };
        let names: Vec<&str> = if is_numeric { Vec::new() } else { array.words().collect() };

        let count =
            accessor.count("count")?.ok_or_else(|| accessor.error("there is no `count` attribute"))?;
        let stride = accessor.count("stride")?.unwrap_or(1);
        let offset = accessor.count("offset")?.unwrap_or(0);
        let named = accessor.all("param").zip(0..stride).filter(|(param, _)| param.has_attribute("name"));
        let mut component_offsets: Vec<usize> = named.map(|(_, component)| component).collect();
        if component_offsets.len() < 2 {
            component_offsets = (0..stride.min(4)).collect();
        }
        // The padding of the last row may be missing.
        let needed =
            offset + count.saturating_sub(1) * stride + component_offsets.last().map_or(0, |last| last + 1);
        let found = numbers.len() + names.len();
        if stride == 0 || (count > 0 && needed > found) {
            return Err(
                accessor.error(format_args!("{count} rows of {stride} do not fit an array of {found}"))
            );
        }
        Ok(Self { element, array, count, stride, offset, component_offsets, numbers, names })
    }

    fn start(&self, index: usize) -> Result<usize, ReadError> {
        if index >= self.count {
            let name = self.element.attribute("id").unwrap_or_default();
            let count = self.count;
            return Err(ReadError::new(format_args!(
                "index {index} is past the {count} rows of source \"{name}\""
            )));
        }
        Ok(self.offset + index * self.stride)
    }

    /// The first `N` components of a row. The row must have `min_components`, and further ones default to 1.
    pub fn vector<const N: usize>(&self, index: usize, min_components: usize) -> Result<[f32; N], ReadError> {
        let start = self.start(index)?;
        if self.component_offsets.len() < min_components || self.numbers.is_empty() {
            return Err(self.too_narrow(min_components));
        }
        Ok(std::array::from_fn(|i| {
            self.component_offsets.get(i).map_or(1.0, |component| self.numbers[start + component])
        }))
    }

    /// All its numbers, row after row.
    pub fn numbers(&self) -> Result<&[f32], ReadError> {
        let numbers = self.numbers.get(self.offset..self.offset + self.count * self.stride);
        numbers.ok_or_else(|| self.too_narrow(self.stride)).at(self.element)
    }

    /// Its matrices, with their translations in metres.
    pub fn matrices(&self, metres_per_unit: f32) -> Result<Vec<Affine3A>, ReadError> {
        let rows = self.numbers()?.as_chunks::<16>().0;
        Ok(rows.iter().map(|rows| affine_from_rows(rows, metres_per_unit)).collect())
    }

    pub fn names(&self) -> Result<Vec<&'a str>, ReadError> {
        if self.names.is_empty() && self.count > 0 {
            return Err(self.element.error("it holds numbers, where names are needed"));
        }
        Ok((0..self.count).map(|row| self.names[self.offset + row * self.stride]).collect())
    }

    fn too_narrow(&self, width: usize) -> ReadError {
        let name = self.element.attribute("id").unwrap_or_default();
        ReadError::new(format_args!("source \"{name}\" does not have {width} numbers a row"))
    }
}
