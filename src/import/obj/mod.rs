//! Wavefront OBJ. The format has neither units nor axes, so its numbers are kept.
//!
//! The reader is our own because blend shapes from whole meshes match vertices by their place among
//! the `v` lines, and OBJ crates renumber them and drop those that no face uses.

mod mtl;
mod statements;
#[cfg(test)]
mod tests;

use std::ops::Range;
use std::path::Path;

use glam::{Vec2, Vec3};
use indexmap::IndexMap;

use super::dcc::{Builder, Corner, Part, Polygons, linear_vertex_color};
use super::error::{Context, ReadError};
use crate::limits::{MATERIALS, NODES, TRIANGLES, VERTICES};
use crate::model::{Model, Node};
use mtl::Library;
use statements::{Statement, for_each_statement};

const ABSENT: u32 = u32::MAX;

pub fn read(path: &Path, bytes: &[u8]) -> Result<Model, ReadError> {
    let mut builder = Builder::new(path);
    let mut file = File::default();
    let text = builder.decode("the model", bytes)?;
    for_each_statement(&text, |statement| file.read(statement, &mut builder))?;
    file.objects.retain(|_, object| !object.faces.is_empty());
    if file.objects.is_empty() {
        return Err(ReadError::new("there are no faces (`f` lines)"));
    }

    let library = Library::open(path, &file.libraries, &mut builder);
    let materials = file.materials.keys().map(|name| library.material(name, &mut builder));
    let materials = materials.collect::<Result<Vec<_>, _>>()?;
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    for (name, object) in &file.objects {
        let name = if name.is_empty() { &*stem } else { name };
        let mesh = builder.add_mesh(file.polygons(name, object, &materials)?)?;
        builder.add_node(Node { name: name.to_owned(), mesh, ..Node::default() })?;
    }
    Ok(builder.model)
}

#[derive(Default)]
struct File {
    positions: Vec<Vec3>,
    /// Vertex colours as written. The list ends at the last vertex that has a colour.
    colors: Vec<Option<Vec3>>,
    /// True if colours run from 0 to 255, as some scanners write them. A component of 2 or more shows this.
    has_byte_colors: bool,
    uvs: Vec<Vec2>,
    normals: Vec<Vec3>,
    /// The zero-based position, UV and normal indices of every face's corners.
    corners: Vec<[u32; 3]>,
    triangles: usize,
    objects: IndexMap<String, Object>,
    materials: IndexMap<String, ()>,
    libraries: Vec<String>,

    // The state that applies to the next face.
    object: Option<usize>,
    material: Option<usize>,
    smoothing_group: u32,
    is_flat_shaded: bool,
}

#[derive(Default)]
struct Object {
    /// The indices of the `v` lines that follow the object's `o` line.
    declared: Vec<u32>,
    faces: Vec<Face>,
}

struct Face {
    line: usize,
    corners: Range<u32>,
    material: Option<usize>,
    smoothing_group: u32,
}

impl File {
    fn read(&mut self, statement: Statement, builder: &mut Builder) -> Result<(), ReadError> {
        match statement.keyword {
            "v" => self.read_vertex(statement)?,
            "vt" => self.uvs.push(Vec2::from_slice(&statement.numbers::<3>(1)?.0)),
            "vn" => self.normals.push(statement.numbers::<3>(3)?.0.into()),
            "f" | "fo" if is_truncated(statement) => {
                return Err(ReadError::new("the file is cut short, within a face"));
            }
            "f" | "fo" if statement.words().nth(2).is_some() => self.read_face(statement)?,
            "f" | "fo" => builder.repair("Faces with fewer than three corners are left out."),
            "o" => self.object = Some(index_of(&mut self.objects, statement.rest)),
            "usemtl" => self.material = Some(index_of(&mut self.materials, statement.rest)),
            "mtllib" => self.libraries.push(statement.rest.to_owned()),
            "s" => {
                self.is_flat_shaded = matches!(statement.words().next(), Some("off" | "0"));
                self.smoothing_group = statement.rest.parse::<u16>().unwrap_or(0).into();
            }
            "p" | "l" => builder.repair("Points and lines are left out."),
            "curv" | "curv2" | "surf" => builder.repair("Free-form curves and surfaces are left out."),
            // Grouping, display settings and the details of free-form geometry.
            "g" | "mg" | "vp" | "cstype" | "deg" | "bmat" | "step" | "parm" | "trim" | "hole" | "scrv"
            | "sp" | "end" | "con" | "bevel" | "c_interp" | "d_interp" | "lod" | "maplib" | "usemap"
            | "ctech" | "stech" | "shadow_obj" | "trace_obj" => {}
            unknown if unknown.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'_') => {
                builder.repair(format!(
                    "Lines that begin with `{unknown:.40}` are not understood and are skipped."
                ));
            }
            // Skipping a mangled `v` line would shift every later index.
            other => {
                return Err(ReadError::new(format_args!(
                    "\"{:.40}\" is not an OBJ keyword",
                    other.escape_debug().to_string()
                )));
            }
        }
        NODES.check(self.objects.len())?;
        Ok(MATERIALS.check(self.materials.len())?)
    }

    fn read_vertex(&mut self, statement: Statement) -> Result<(), ReadError> {
        let (numbers, count) = statement.numbers::<7>(3)?;
        let index = self.positions.len();
        VERTICES.check(index + 1)?;
        self.positions.push(Vec3::from_slice(&numbers));
        if count >= 6 {
            let color = Vec3::from_slice(&numbers[3..]);
            self.has_byte_colors |= color.max_element() >= 2.0;
            self.colors.resize(index, None);
            self.colors.push(Some(color));
        }
        self.current_object().declared.push(index as u32);
        Ok(())
    }

    fn read_face(&mut self, statement: Statement) -> Result<(), ReadError> {
        let first = self.corners.len();
        let counts = [self.positions.len(), self.uvs.len(), self.normals.len()];
        for word in statement.words() {
            let malformed =
                || ReadError::new(format_args!("\"{word:.40}\" is not a corner such as 1, 1/2 or 1/2/3"));
            let mut corner = [ABSENT; 3];
            for (attribute, number) in word.split('/').enumerate().filter(|(_, number)| !number.is_empty()) {
                let number: i32 = number.parse().ok().filter(|_| attribute < 3).ok_or_else(malformed)?;
                // A negative index counts back from the last element read so far.
                let index = i64::from(number) + if number < 0 { counts[attribute] as i64 } else { -1 };
                corner[attribute] =
                    index.try_into().map_err(|_| missing(attribute, number.into(), counts[attribute]))?;
            }
            if corner[0] == ABSENT {
                return Err(malformed());
            }
            TRIANGLES.check((self.triangles + self.corners.len() - first).saturating_sub(1))?;
            self.corners.push(corner);
        }
        self.triangles += self.corners.len() - first - 2;
        let face = Face {
            line: statement.line,
            corners: first as u32..self.corners.len() as u32,
            material: self.material,
            // Each flat-shaded face gets its own group, numbered above any group that the file can name.
            smoothing_group: if self.is_flat_shaded { u32::MAX - first as u32 } else { self.smoothing_group },
        };
        self.current_object().faces.push(face);
        Ok(())
    }

    fn current_object(&mut self) -> &mut Object {
        let index = *self.object.get_or_insert_with(|| index_of(&mut self.objects, ""));
        &mut self.objects[index]
    }

    fn corners_of(&self, face: &Face) -> &[[u32; 3]] {
        &self.corners[face.corners.start as usize..face.corners.end as usize]
    }

    /// The indices of the `v` lines that are an object's source vertices, in order. A file's only object gets
    /// every `v` line.
    fn vertices_of(&self, object: &Object) -> Vec<u32> {
        let all = 0..self.positions.len() as u32;
        if self.objects.len() == 1 {
            return all.collect();
        }
        let used = object.faces.iter().flat_map(|face| self.corners_of(face)).map(|corner| corner[0]);
        let mut vertices: Vec<u32> = used.filter(|index| all.contains(index)).collect();
        vertices.extend(&object.declared);
        vertices.sort_unstable();
        vertices.dedup();
        vertices
    }

    fn polygons(&self, name: &str, object: &Object, materials: &[usize]) -> Result<Polygons, ReadError> {
        let vertices = self.vertices_of(object);
        let positions: Vec<Vec3> = vertices.iter().map(|&index| self.positions[index as usize]).collect();
        let mut parts: IndexMap<Option<usize>, Part> = IndexMap::new();
        for face in &object.faces {
            let material = face.material.map(|index| materials[index]);
            let part = parts.entry(face.material).or_insert_with(|| Part::new(material));
            let corners = self.corners_of(face).iter().map(|&corner| self.corner(corner, face, &vertices));
            let corners: Result<Vec<Corner>, ReadError> = corners.collect();
            corners
                .and_then(|corners| part.add(&positions, &corners, &[]))
                .with_context(|| format!("line {}", face.line))?;
        }
        Ok(Polygons {
            name: name.into(),
            positions,
            parts: parts.into_values().collect(),
            ..Polygons::default()
        })
    }

    fn corner(&self, indices: [u32; 3], face: &Face, vertices: &[u32]) -> Result<Corner, ReadError> {
        let counts = [self.positions.len(), self.uvs.len(), self.normals.len()];
        if let Some(bad) = (0..3).find(|&i| indices[i] != ABSENT && indices[i] as usize >= counts[i]) {
            return Err(missing(bad, i64::from(indices[bad]) + 1, counts[bad]));
        }
        let [position, uv, normal] = indices.map(|index| index as usize);
        let color = self.colors.get(position).copied().flatten();
        let white = if self.has_byte_colors { 255.0 } else { 1.0 };
        Ok(Corner {
            source: vertices.partition_point(|&vertex| vertex < indices[0]) as u32,
            normal: self.normals.get(normal).copied().unwrap_or_default(),
            smoothing_group: face.smoothing_group,
            uvs: [self.uvs.get(uv).copied(), None],
            color: color.map(|color| linear_vertex_color((color / white).extend(1.0))),
        })
    }
}

/// Whether the file ends inside this face: before its third corner, or with fewer indices in its last corner
/// than in its first.
fn is_truncated(face: Statement) -> bool {
    let numbers = |corner: &str| corner.split('/').filter(|number| !number.is_empty()).count();
    face.is_unterminated
        && (face.words().count() < 3 || face.words().last().map(numbers) < face.words().next().map(numbers))
}

fn index_of<T: Default>(items: &mut IndexMap<String, T>, name: &str) -> usize {
    items.get_index_of(name).unwrap_or_else(|| items.insert_full(name.to_owned(), T::default()).0)
}

fn missing(attribute: usize, number: i64, counts: usize) -> ReadError {
    let keyword = ["v", "vt", "vn"][attribute];
    ReadError::new(format_args!("there is no `{keyword}` line {number}; there are {counts}, counted from 1"))
}
