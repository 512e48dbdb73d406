//! `<source>`: an array seen through an accessor, checked once and shared by all who refer to it.

use glam::Affine3A;

use super::stack::affine_from_rows;
use super::xml::{At, Element, Xml};
use crate::import::error::Fault;

/// The kinds of element that hold values. The first two hold numbers.
pub const ARRAYS: [&str; 5] = ["float_array", "int_array", "Name_array", "IDREF_array", "SIDREF_array"];

pub struct Source<'a> {
    pub element: Element<'a>,
    /// The array that holds its values.
    pub array: Element<'a>,
    pub count: usize,
    pub stride: usize,
    offset: usize,
    /// The places within a row of its components. The specification skips an unnamed `<param>`.
    lanes: Vec<usize>,
    numbers: Vec<f32>,
    names: Vec<&'a str>,
}

impl<'a> Source<'a> {
    pub fn read(element: Element<'a>, accessor: Element<'a>, array: Element<'a>) -> Result<Self, Fault> {
        let is_numeric = ARRAYS[..2].contains(&array.kind());
        let numbers = if is_numeric { array.numbers()? } else { Vec::new() };
        let names: Vec<&str> = if is_numeric { Vec::new() } else { array.words().collect() };

        let count =
            accessor.count("count")?.ok_or_else(|| accessor.fault("there is no `count` attribute"))?;
        let (stride, offset) =
            (accessor.count("stride")?.unwrap_or(1), accessor.count("offset")?.unwrap_or(0));
        let named = accessor.all("param").zip(0..stride).filter(|(param, _)| param.has_attribute("name"));
        let mut lanes: Vec<usize> = named.map(|(_, lane)| lane).collect();
        if lanes.len() < 2 {
            lanes = (0..stride.min(4)).collect();
        }
        // The padding of the last row may be missing.
        let needed = offset + count.saturating_sub(1) * stride + lanes.last().map_or(0, |last| last + 1);
        let found = numbers.len() + names.len();
        if stride == 0 || (count > 0 && needed > found) {
            return Err(
                accessor.fault(format_args!("{count} rows of {stride} do not fit an array of {found}"))
            );
        }
        Ok(Self { element, array, count, stride, offset, lanes, numbers, names })
    }

    fn start(&self, index: usize) -> Result<usize, Fault> {
        if index >= self.count {
            let (name, count) = (self.element.attribute("id").unwrap_or_default(), self.count);
            return Err(Fault::new(format_args!(
                "index {index} is past the {count} rows of source \"{name}\""
            )));
        }
        Ok(self.offset + index * self.stride)
    }

    /// The first `N` components of a row, of which those past the first `least` default to 1.
    pub fn vector<const N: usize>(&self, index: usize, least: usize) -> Result<[f32; N], Fault> {
        let start = self.start(index)?;
        if self.lanes.len() < least || self.numbers.is_empty() {
            return Err(self.too_narrow(least));
        }
        Ok(std::array::from_fn(|i| self.lanes.get(i).map_or(1.0, |lane| self.numbers[start + lane])))
    }

    /// All its numbers, row after row.
    pub fn numbers(&self) -> Result<&[f32], Fault> {
        let numbers = self.numbers.get(self.offset..self.offset + self.count * self.stride);
        numbers.ok_or_else(|| self.too_narrow(self.stride)).at(self.element)
    }

    /// Its matrices, with their translations in metres.
    pub fn matrices(&self, metres_per_unit: f32) -> Result<Vec<Affine3A>, Fault> {
        let rows = self.numbers()?.as_chunks::<16>().0;
        Ok(rows.iter().map(|rows| affine_from_rows(rows, metres_per_unit)).collect())
    }

    pub fn names(&self) -> Result<Vec<&'a str>, Fault> {
        if self.names.is_empty() && self.count > 0 {
            return Err(self.element.fault("it holds numbers, where names are needed"));
        }
        Ok((0..self.count).map(|row| self.names[self.offset + row * self.stride]).collect())
    }

    fn too_narrow(&self, width: usize) -> Fault {
        let name = self.element.attribute("id").unwrap_or_default();
        Fault::new(format_args!("source \"{name}\" does not have {width} numbers a row"))
    }
}
