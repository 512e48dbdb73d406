//! Primitives under `KHR_draco_mesh_compression`.

use std::collections::HashMap;

use draco_core::{DataType, DecodeLimits, DecoderBuffer, MeshDecoder, PointIndex};
use gltf::json::accessor::ComponentType;
use gltf::json::mesh::Primitive;
use serde::Deserialize;

use super::accessor::Accessor;
use super::buffers::Buffers;
use super::document::extension;
use crate::import::error::{Context, ReadError};
use crate::limits::{BUFFER_BYTES, TRIANGLES, VERTICES};

const NAME: &str = "KHR_draco_mesh_compression";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Compressed {
    buffer_view: usize,
    attributes: HashMap<String, u32>,
}

/// A decoded Draco stream, and the id of its attribute for each glTF semantic.
pub struct Draco {
    mesh: draco_core::Mesh,
    ids: HashMap<String, u32>,
}

impl Draco {
    /// `None` for a primitive that is not compressed.
    pub fn decode(primitive: &Primitive, buffers: &Buffers) -> Result<Option<Self>, ReadError> {
        let extensions = primitive.extensions.as_ref().map(|extensions| &extensions.others);
        let Some(compressed) = extension::<Compressed>(extensions, &[NAME])? else { return Ok(None) };
        let limits = DecodeLimits::default()
            .with_max_points(VERTICES.max)
            .with_max_faces(TRIANGLES.max)
            .with_max_decoded_bytes(BUFFER_BYTES.max);
        let mut stream = DecoderBuffer::new(buffers.view(compressed.buffer_view)?).with_limits(limits);
        let mut mesh = draco_core::Mesh::new();
        MeshDecoder::new().decode(&mut stream, &mut mesh).with_context(|| NAME.to_owned())?;
        Ok(Some(Self { mesh, ids: compressed.attributes }))
    }

    pub fn decoded_size(&self) -> usize {
        let attributes =
            (0..self.mesh.num_attributes()).map(|id| self.mesh.attribute(id).buffer().data_size());
        size_of_val(self.mesh.faces()) + attributes.sum::<usize>()
    }

    /// Three vertices a triangle.
    pub fn indices(&self) -> Vec<u32> {
        self.mesh.faces().iter().flatten().map(|point| point.0).collect()
    }

    /// Gives `accessor` the stream's values for `semantic`, if the stream has that attribute.
    pub fn fill(&self, semantic: &str, accessor: &mut Accessor) -> Result<(), ReadError> {
        let Some(&id) = self.ids.get(semantic) else { return Ok(()) };
        let mismatch =
            || ReadError::new(format_args!("Draco attribute {id} is missing or does not fit its accessor"));
        let attribute = self.mesh.attribute_by_unique_id(id).ok_or_else(mismatch)?;
        let component = match attribute.data_type() {
            DataType::Int8 => ComponentType::I8,
            DataType::Uint8 => ComponentType::U8,
            DataType::Int16 => ComponentType::I16,
            DataType::Uint16 => ComponentType::U16,
            DataType::Int32 | DataType::Uint32 => ComponentType::U32,
            DataType::Float32 => ComponentType::F32,
            _ => return Err(mismatch()),
        };
        if usize::from(attribute.num_components()) != accessor.width {
            return Err(mismatch());
        }
        let size = accessor.width * component.size();
        let values = attribute.buffer().data();
        let mut elements = Vec::with_capacity(self.mesh.num_points() * size);
        for point in 0..self.mesh.num_points() as u32 {
            let start =
                attribute.mapped_index(PointIndex(point)).0 as usize * attribute.byte_stride() as usize;
            elements.extend_from_slice(values.get(start..start + size).ok_or_else(mismatch)?);
        }
        accessor.replace_elements(component, elements);
        Ok(())
    }
}
