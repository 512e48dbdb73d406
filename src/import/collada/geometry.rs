//! Reads a `<mesh>`: its positions, and the five kinds of element that list polygons.

use std::rc::Rc;

use glam::{Vec2, Vec3};

use super::document::Document;
use super::source::Source;
use super::xml::{At, Element, Xml};
use crate::import::dcc::{Builder, Corner, Part, linear_vertex_color};
use crate::import::error::ReadError;
use crate::limits::VERTICES;

/// The `<mesh>` of a `<geometry>`.
#[derive(Clone, Copy)]
pub struct Geometry<'a> {
    mesh: Element<'a>,
    vertices: Element<'a>,
}

impl<'a> Geometry<'a> {
    /// `None` for splines and other geometry that is not a mesh.
    pub fn of(geometry: Element<'a>) -> Result<Option<Self>, ReadError> {
        geometry.child("mesh").map(|mesh| Ok(Self { mesh, vertices: mesh.required("vertices")? })).transpose()
    }

    /// In metres.
    pub fn positions(&self, document: &Document<'a>) -> Result<Vec<Vec3>, ReadError> {
        let mut positions = vectors(document, self.vertices.required_input("POSITION")?)?;
        positions.iter_mut().for_each(|position| *position *= document.metres_per_unit);
        match positions.iter().position(|position| !position.is_finite()) {
            Some(vertex) => Err(self.vertices.error(format_args!("position {vertex} overflows in metres"))),
            None => Ok(positions),
        }
    }

    /// The normals, if there is one for each position.
    pub fn vertex_normals(&self, document: &Document<'a>) -> Result<Option<Vec<Vec3>>, ReadError> {
        self.vertices.input("NORMAL").map(|input| vectors(document, input)).transpose()
    }

    /// Returns a part for each list of polygons. `material` is called with the list's material symbol and
    /// TEXCOORD sets.
    pub fn parts(
        &self,
        document: &Document<'a>,
        positions: &[Vec3],
        builder: &mut Builder,
        mut material: impl FnMut(&mut Builder, &str, &[usize]) -> Result<Option<usize>, ReadError>,
    ) -> Result<Vec<Part>, ReadError> {
        let mut parts = Vec::new();
        for list in self.mesh.children() {
            match list.kind() {
                "triangles" | "polylist" | "polygons" | "tristrips" | "trifans" => {
                    document.charge(list, list.range().len())?;
                    let inputs = Inputs::of(document, list, self.vertices, positions)?;
                    let sets: Vec<usize> = inputs.uv_sets.iter().map(|(set, _)| *set).collect();
                    let mut part =
                        Part::new(material(builder, list.attribute("material").unwrap_or_default(), &sets)?);
                    inputs.read(list, &mut part)?;
                    parts.push(part);
                }
                "lines" | "linestrips" => builder.repair("Lines are left out."),
                _ => {}
            }
        }
        Ok(parts)
    }
}

fn vectors<'a>(document: &Document<'a>, input: Element<'a>) -> Result<Vec<Vec3>, ReadError> {
    let source = document.source(input)?;
    VERTICES.check(source.count).at(input)?;
    document.charge(input, source.count * 3)?;
    (0..source.count).map(|row| source.vector(row, 3).map(Vec3::from)).collect::<Result<_, _>>().at(input)
}

/// The offset of an input's index among a corner's indices, and the source that it indexes.
type Input<'a> = (usize, Rc<Source<'a>>);

/// How to read the corners of one list of polygons.
struct Inputs<'a, 'p> {
    positions: &'p [Vec3],
    /// Indices per corner.
    stride: usize,
    vertex_offset: usize,
    normals: Option<Input<'a>>,
    colors: Option<Input<'a>>,
    /// The two TEXCOORD inputs with the lowest set numbers, each with its number.
    uv_sets: Vec<(usize, Input<'a>)>,
}

impl<'a, 'p> Inputs<'a, 'p> {
    fn of(
        document: &Document<'a>,
        list: Element<'a>,
        vertices: Element<'a>,
        positions: &'p [Vec3],
    ) -> Result<Self, ReadError> {
        let vertex_offset = list.required_input("VERTEX")?.count("offset")?.unwrap_or(0);
        let mut inputs =
            Self { positions, stride: 1, vertex_offset, normals: None, colors: None, uv_sets: Vec::new() };
        for input in list.all("input").chain(vertices.all("input")) {
            let offset = if input.parent() == Some(list) {
                input.count("offset")?.unwrap_or(0)
            } else {
                vertex_offset
            };
            inputs.stride = inputs.stride.max(offset + 1);
            let read = || document.source(input).map(|source| (offset, source));
            match input.attribute("semantic") {
                Some("NORMAL") if inputs.normals.is_none() => inputs.normals = Some(read()?),
                Some("COLOR") if inputs.colors.is_none() => inputs.colors = Some(read()?),
                Some("TEXCOORD") => inputs.uv_sets.push((input.count("set")?.unwrap_or(0), read()?)),
                _ => {}
            }
        }
        inputs.uv_sets.sort_by_key(|(set, _)| *set);
        inputs.uv_sets.truncate(2);
        Ok(inputs)
    }

    fn read(&self, list: Element<'a>, part: &mut Part) -> Result<(), ReadError> {
        let vcount = list.child("vcount").filter(|_| list.kind() == "polylist");
        let mut sizes = vcount.map_or(Ok(Vec::new()), Xml::integers::<usize>)?.into_iter();
        let mut found = 0;
        for p in list.all("p") {
            let indices: Vec<u32> = p.integers()?;
            let unit = self.stride * if list.kind() == "triangles" { 3 } else { 1 };
            if !indices.len().is_multiple_of(unit) {
                return Err(p.error(format_args!("{} indices are not a multiple of {unit}", indices.len())));
            }
            let mut rest = &indices[..];
            while !rest.is_empty() {
                let size = match list.kind() {
                    "triangles" => Some(3),
                    "polylist" => sizes.next(),
                    _ => Some(rest.len() / self.stride),
                };
                let polygon = size.and_then(|size| rest.split_off(..size.saturating_mul(self.stride)));
                let polygon = polygon.ok_or_else(|| p.error("its indices do not add up to <vcount>"))?;
                self.add(list.kind(), polygon, part).at(p)?;
                found += 1;
            }
        }
        for polygon_with_holes in list.all("ph") {
            self.add_with_holes(polygon_with_holes, part)?;
            found += 1;
        }
        // A `count` that is too low is harmless, because every listed polygon has been read.
        let declared = list.count("count")?.unwrap_or(0).max(found + sizes.filter(|&size| size > 0).count());
        if declared > found {
            return Err(list.error(format_args!("{found} of its {declared} polygons are listed")));
        }
        Ok(())
    }

    /// Adds one polygon, fan or strip from a list of this `kind`.
    fn add(&self, kind: &str, indices: &[u32], part: &mut Part) -> Result<(), ReadError> {
        let corners = self.corners(indices)?;
        let triangle: fn(usize) -> [usize; 3] = match kind {
            _ if corners.len() < 3 => return Ok(()),
            "trifans" => |last| [0, last - 1, last],
            // Every other triangle of a strip has the opposite winding.
            "tristrips" => |last| [last - 2 + last % 2, last - 1 - last % 2, last],
            _ => return part.add(self.positions, &corners, &[]),
        };
        (2..corners.len())
            .try_for_each(|last| part.add(self.positions, &triangle(last).map(|i| corners[i]), &[]))
    }

    fn add_with_holes(&self, polygon_with_holes: Element<'a>, part: &mut Part) -> Result<(), ReadError> {
        let mut corners = Vec::new();
        let mut starts = Vec::new();
        for ring in [polygon_with_holes.required("p")?].into_iter().chain(polygon_with_holes.all("h")) {
            let indices: Vec<u32> = ring.integers()?;
            if indices.len() / 3 < self.stride || !indices.len().is_multiple_of(self.stride) {
                return Err(ring.error("its indices do not make three or more whole corners"));
            }
            starts.push(corners.len());
            corners.extend(self.corners(&indices).at(ring)?);
        }
        part.add(self.positions, &corners, &starts[1..]).at(polygon_with_holes)
    }

    fn corners(&self, indices: &[u32]) -> Result<Vec<Corner>, ReadError> {
        indices.chunks_exact(self.stride).map(|indices| self.corner(indices)).collect()
    }

    fn corner(&self, indices: &[u32]) -> Result<Corner, ReadError> {
        let mut corner = Corner { source: indices[self.vertex_offset], ..Corner::default() };
        if corner.source as usize >= self.positions.len() {
            let source = corner.source;
            let count = self.positions.len();
            return Err(ReadError::new(format_args!("vertex {source} does not exist; there are {count}")));
        }
        if let Some((offset, normals)) = &self.normals {
            corner.normal = normals.vector(indices[*offset] as usize, 3)?.into();
        }
        if let Some((offset, colors)) = &self.colors {
            corner.color = Some(linear_vertex_color(colors.vector(indices[*offset] as usize, 3)?.into()));
        }
        for (uv, (_, (offset, uvs))) in corner.uvs.iter_mut().zip(&self.uv_sets) {
            *uv = Some(Vec2::from(uvs.vector::<2>(indices[*offset] as usize, 2)?));
        }
        Ok(corner)
    }
}
