//! Every mesh of a character in one vertex buffer, one index buffer and one table of morph deltas.

use std::borrow::Cow;
use std::ops::Range;

use glam::{Affine3A, Vec3, Vec4};

use super::atlas::Textures;
use super::morphs::Channels;
use super::sharing::SharedVec;
use super::skeleton::Skeleton;
use super::{BakeInput, Texel, Vertex, shading};
use crate::model::{AlphaMode, Delta, Influences, MapKind, Material, Pose, Primitive, transform_normal};

#[derive(Debug, Default)]
pub struct Geometry {
    pub vertices: SharedVec<Vertex>,
    /// The number of vertices at LOD 0. The vertices of coarser LODs follow them.
    pub full_detail_vertices: usize,
    pub indices: SharedVec<u32>,
    /// See [`Vertex::set_deltas`].
    pub deltas: SharedVec<Texel>,
    /// One per material.
    pub classes: Vec<MaterialClass>,
    /// By node, then by primitive.
    pub surfaces: Vec<Surface>,
}

/// One primitive of one mesh node.
#[derive(Debug)]
pub struct Surface {
    pub node: usize,
    pub primitive: usize,
    /// The range of vertices that came from the file, in the file's order.
    pub file_vertices: Range<usize>,
    /// The surface's triangles, kept until LOD generation consumes them.
    pub(super) indices: Vec<u32>,
}

/// The render state that triangles must share to be in one draw call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MaterialClass {
    pub alpha: Alpha,
    pub double_sided: bool,
    /// The index of the texture binding. `None` for distant LODs, whose colours are baked into their
    /// vertices.
    pub binding: Option<usize>,
}

impl MaterialClass {
    /// The number of draws in the main pass. A blended material takes two: its opaque parts first, then the
    /// translucent parts over them.
    pub fn passes(self) -> usize {
        1 + usize::from(self.alpha == Alpha::Blend)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Alpha {
    Opaque,
    Mask,
    Blend,
}

/// Where a blended surface lies among those of its character. The lesser is drawn first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct BlendLayer {
    pub render_queue: i32,
    /// The number of blended surfaces in front of it, negated. A submesh has the mean of its triangles, in 64ths.
    pub height: i32,
}

/// A range of triangles with one material class.
#[derive(Clone, Debug)]
pub struct Submesh {
    pub class: MaterialClass,
    pub indices: Range<u32>,
    /// The number of distinct vertices that the triangles use.
    pub vertices: usize,
    /// Blended submeshes of one character are drawn in this order.
    pub layer: BlendLayer,
}

impl Geometry {
    pub(super) fn build(
        input: &BakeInput,
        skeleton: &Skeleton,
        channels: &Channels,
        textures: &Textures,
    ) -> Self {
        let model = &input.model;
        let classes =
            model.materials.iter().zip(&textures.materials).map(|(material, placed)| MaterialClass {
                alpha: match material.alpha {
                    AlphaMode::Opaque => Alpha::Opaque,
                    AlphaMode::Mask { .. } => Alpha::Mask,
                    AlphaMode::Blend => Alpha::Blend,
                },
                double_sided: material.double_sided,
                binding: Some(placed.binding),
            });
        // The table's first texel is unused, so that address 0 can mean no deltas.
        let mut geometry =
            Self { classes: classes.collect(), deltas: vec![Texel::default()].into(), ..Self::default() };
        let model_from_nodes = Pose::rest(model).model_from_nodes(model);
        let rest_matrix = |palette_index: usize| {
            let entry = &skeleton.rig.palette[palette_index];
            model_from_nodes[skeleton.nodes[entry.joint]]
                * crate::animation::PaletteEntry::matrix(&entry.joint_from_mesh)
        };

        for (node, _, mesh) in model.mesh_nodes() {
            for (number, primitive) in mesh.primitives.iter().enumerate() {
                let material = primitive.material.unwrap_or(model.materials.len() - 1);
                let shaded = with_shading(primitive, &model.materials[material]);
                let first = geometry.vertices.len();
                geometry.add_vertices(
                    &shaded,
                    &VertexStyle::of(input, node, material),
                    skeleton,
                    node,
                    &channels.of_nodes[node],
                );

                let vertices = &geometry.vertices[first..];
                let mut indices = weld(vertices, &shaded.indices);
                for triangle in indices.as_chunks_mut::<3>().0 {
                    // A mirroring transform reverses the winding, whether the transform is in the palette or
                    // was folded into the vertices.
                    let folded =
                        skeleton.bindings[node].rigid.filter(|_| !is_skinned(skeleton, node, &shaded));
                    let model_from_folded_mesh = vertices[triangle[0] as usize].model_from_mesh(rest_matrix);
                    let model_from_mesh =
                        model_from_folded_mesh * folded.map_or(Affine3A::IDENTITY, |rigid| rigid.1);
                    if model_from_mesh.matrix3.determinant() < 0.0 {
                        triangle.swap(1, 2);
                    }
                    *triangle = triangle.map(|vertex| vertex + first as u32);
                }
                let file_vertices = first..first + primitive.positions.len();
                geometry.surfaces.push(Surface { node, primitive: number, file_vertices, indices });
            }
        }
        geometry.full_detail_vertices = geometry.vertices.len();
        geometry
    }

    pub fn surfaces_of(&self, node: usize) -> &[Surface] {
        let first = self.surfaces.partition_point(|surface| surface.node < node);
        &self.surfaces[first..self.surfaces.partition_point(|surface| surface.node <= node)]
    }

    fn add_vertices(
        &mut self,
        primitive: &Primitive,
        style: &VertexStyle,
        skeleton: &Skeleton,
        node: usize,
        channels: &[usize],
    ) {
        let binding = &skeleton.bindings[node];
        let rigid = binding.rigid.filter(|_| !is_skinned(skeleton, node, primitive));
        let fold = rigid.map_or(Affine3A::IDENTITY, |rigid| rigid.1);
        let handedness = fold.matrix3.determinant().signum();
        let normal_fold =
            Some(fold.matrix3.inverse().transpose()).filter(|matrix| matrix.is_finite()).unwrap_or_default();

        let mut deltas: Vec<(usize, Delta)> = Vec::new();
        for (target, &channel) in primitive.targets.iter().zip(channels) {
            deltas.extend(target.iter().map(|&delta| (channel, delta)));
        }
        deltas.sort_by_key(|(channel, delta)| (delta.vertex, *channel));
        // Two targets of one mesh may share a channel.
        deltas.dedup_by(|next, kept| {
            let same = (next.0, next.1.vertex) == (kept.0, kept.1.vertex);
            if same {
                kept.1.position += next.1.position;
                kept.1.normal += next.1.normal;
                kept.1.tangent += next.1.tangent;
            }
            same
        });
        let vertices = &mut *self.vertices;
        let table = &mut *self.deltas;
        vertices.reserve(primitive.positions.len());
        let mut deltas = deltas.chunk_by_mut(|a, b| a.1.vertex == b.1.vertex).peekable();

        for (index, (&position, &normal)) in primitive.positions.iter().zip(&primitive.normals).enumerate() {
            let tangent = primitive.tangents.get(index).copied().unwrap_or(Vec4::X + Vec4::W);
            let folded_tangent = fold.transform_vector3(tangent.truncate());
            let [uv, second_uv] =
                primitive.uv_sets.each_ref().map(|uvs| uvs.get(index).copied().unwrap_or_default());
            let mut vertex = Vertex {
                position: fold.transform_point3(position).into(),
                normal: Vertex::pack_direction(transform_normal(fold.matrix3, normal), 0.0),
                tangent: Vertex::pack_direction(folded_tangent, tangent.w.signum() * handedness),
                uvs: [uv.x, uv.y, second_uv.x, second_uv.y],
                material: style.material,
                flags: style.flags,
                ..Vertex::default()
            };
            vertex.set_color(primitive.colors.get(index).copied().unwrap_or(Vec4::ONE) * style.color);
            vertex.set_influences(match rigid {
                Some((palette_index, _)) => Influences::rigid(palette_index as u16),
                None => {
                    let pairs = primitive.influences[index].iter();
                    let pairs = pairs
                        .filter_map(|(joint, weight)| Some((binding.skin_entries[joint]? as u16, weight)));
                    let dual_share = primitive.influences[index].dual_share;
                    Influences {
                        dual_share,
                        ..Influences::from_pairs(pairs).expect("a valid vertex has a weight")
                    }
                }
            });
            let vertex_deltas = deltas
                .next_if(|vertex_deltas| vertex_deltas[0].1.vertex as usize == index)
                .unwrap_or_default();
            // The normal and tangent were normalised, so scale their deltas by the same factors.
            let inverse_length = |direction: Vec3| direction.length().max(f32::MIN_POSITIVE).recip();
            for (_, delta) in vertex_deltas.iter_mut() {
                delta.position = fold.transform_vector3(delta.position);
                delta.normal = normal_fold * delta.normal * inverse_length(normal_fold * normal);
                delta.tangent = fold.transform_vector3(delta.tangent) * inverse_length(folded_tangent);
            }
            vertex.set_deltas(vertex_deltas, table);
            vertices.push(vertex);
        }
    }
}

fn is_skinned(skeleton: &Skeleton, node: usize, primitive: &Primitive) -> bool {
    !skeleton.bindings[node].skin_entries.is_empty() && !primitive.influences.is_empty()
}

fn with_shading<'a>(primitive: &'a Primitive, material: &Material) -> Cow<'a, Primitive> {
    let mut primitive = Cow::Borrowed(primitive);
    if primitive.normals.is_empty() {
        shading::add_flat_normals(primitive.to_mut());
    }
    if let Some(normal_map) = material.map(MapKind::Normal).filter(|_| primitive.tangents.is_empty()) {
        shading::add_tangents(primitive.to_mut(), normal_map);
    }
    primitive
}

/// Remaps `indices` so that equal vertices share the first one's index, and reorders them for the vertex
/// cache.
fn weld(vertices: &[Vertex], indices: &[u32]) -> Vec<u32> {
    if indices.is_empty() {
        return Vec::new();
    }
    let (count, groups) = meshopt::generate_vertex_remap(vertices, None);
    let mut first_of_group = vec![0; count];
    groups
        .iter()
        .enumerate()
        .rev()
        .for_each(|(vertex, &group)| first_of_group[group as usize] = vertex as u32);
    let welded: Vec<u32> =
        indices.iter().map(|&vertex| first_of_group[groups[vertex as usize] as usize]).collect();
    meshopt::optimize_vertex_cache(&welded, vertices.len())
}

/// What a primitive's vertices take from its material and its tint.
struct VertexStyle {
    material: u16,
    color: Vec4,
    flags: u16,
}

impl VertexStyle {
    fn of(input: &BakeInput, node: usize, index: usize) -> Self {
        let material = &input.model.materials[index];
        let worn = input
            .wardrobe
            .parts()
            .find_map(|(slot, option)| Some((slot, option.part.original(&input.model, node)?)));
        let (slot, original) = worn.map_or((None, node), |(slot, original)| (Some(&slot.name), original));
        // If a material has the tint's name, the tint applies only to that material and not to a node or slot
        // of the same name, so that a hat keeps its other colours.
        let is_not_material_name =
            |name: &&String| input.model.materials.iter().all(|material| &material.name != *name);
        let nodes = [node, original].map(|node| &input.model.nodes[node].name);
        let mut names = nodes
            .into_iter()
            .filter(is_not_material_name)
            .chain([&material.name])
            .chain(slot.filter(is_not_material_name));
        let tint = names.find_map(|name| input.tints.iter().position(|tint| &tint.name == name));
        Self {
            material: index as u16,
            color: if tint.is_some() { Vec3::ONE.extend(material.base_color.w) } else { material.base_color },
            flags: tint.map_or(0, |tint| tint as u16 + 1) | if material.unlit { Vertex::UNLIT } else { 0 },
        }
    }
}
