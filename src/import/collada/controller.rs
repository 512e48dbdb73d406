//! The meshes of nodes. Each is a geometry, under an optional morph controller and an optional skin
//! controller.

use std::collections::HashMap;
use std::rc::Rc;

use glam::{Affine3A, Vec3};
use roxmltree::NodeId;

use super::document::Document;
use super::effect::Materials;
use super::geometry::Geometry;
use super::scene::Scene;
use super::stack;
use super::xml::{At, Element, Xml};
use crate::import::dcc::{Builder, Offset, Polygons, Target};
use crate::import::error::ReadError;
use crate::limits::MORPH_TARGETS;
use crate::model::{Joint, Node, Skin, Transform};

/// A node with morph weights, and the `<float_array>` of those weights, which channels may animate.
pub struct MorphedNode {
    pub node: usize,
    pub weight_array: NodeId,
}

pub struct Meshes<'a, 'd> {
    document: &'d Document<'a>,
    scene: &'d Scene<'a>,
    materials: Materials,
    /// Keyed by the geometry or controller, and the text of the instance's `<bind_material>`.
    converted: HashMap<(NodeId, &'a str), Option<Rc<ConvertedMesh<'a>>>>,
    /// A root that never moves, for vertices that no joint moves.
    bind_shape_node: Option<usize>,
}

struct ConvertedMesh<'a> {
    mesh: usize,
    weights: Vec<f32>,
    weight_array: Option<NodeId>,
    binding: Option<SkinBinding<'a>>,
}

/// A skin whose joints are still names, because each instance may resolve the names to different nodes.
struct SkinBinding<'a> {
    joints: Vec<(&'a str, Affine3A)>,
    /// True if the names are ids rather than sids.
    by_id: bool,
    /// Whether each joint has any weight. An extra last entry is for the bind shape, which the file calls
    /// joint -1.
    is_used: Vec<bool>,
    file_from_mesh: Affine3A,
}

impl<'a, 'd> Meshes<'a, 'd> {
    pub fn attach_all(
        document: &'d Document<'a>,
        scene: &'d Scene<'a>,
        builder: &mut Builder,
    ) -> Result<Vec<MorphedNode>, ReadError> {
        let mut meshes = Self {
            document,
            scene,
            materials: Materials::default(),
            converted: HashMap::new(),
            bind_shape_node: None,
        };
        let mut morphed = Vec::new();
        for (owner, scene_node) in scene.nodes.iter().enumerate() {
            let is_shown =
                |child: &Element| matches!(child.kind(), "instance_geometry" | "instance_controller");
            for instance in scene_node.element.children().filter(is_shown) {
                let Some(converted) = meshes.get(instance, builder)? else { continue };
                let Node { name, mesh, .. } = &builder.model.nodes[owner];
                // A model node holds one mesh, so each further mesh gets a child node of the same name.
                let extra = mesh.map(|_| Node { name: name.clone(), parent: Some(owner), ..Node::default() });
                let index = extra.map_or(Ok(owner), |extra| builder.add_node(extra)).at(instance)?;
                let skin = converted
                    .binding
                    .as_ref()
                    .map(|binding| meshes.add_skin(binding, instance, owner, builder));
                let skin = skin.transpose()?;
                let node = &mut builder.model.nodes[index];
                node.mesh = Some(converted.mesh);
                node.skin = skin;
                node.weights = converted.weights.clone();
                document.charge(instance, node.weights.len())?;
                morphed.extend(
                    converted.weight_array.map(|weight_array| MorphedNode { node: index, weight_array }),
                );
            }
        }
        Ok(morphed)
    }

    fn get(
        &mut self,
        instance: Element<'a>,
        builder: &mut Builder,
    ) -> Result<Option<Rc<ConvertedMesh<'a>>>, ReadError> {
        let kind = instance.kind().trim_start_matches("instance_");
        let source_element = self.document.link(instance, "url", &[kind])?;
        let bindings = instance.child("bind_material");
        let key = (
            source_element.id(),
            bindings.map_or("", |element| &element.document().input_text()[element.range()]),
        );
        self.document.charge(instance, key.1.len() / 8)?;
        if let Some(known) = self.converted.get(&key) {
            return Ok(known.clone());
        }
        let converted = self.convert(source_element, bindings, builder)?.map(Rc::new);
        Ok(self.converted.entry(key).or_insert(converted).clone())
    }

    fn convert(
        &mut self,
        mut source_element: Element<'a>,
        bindings: Option<Element<'a>>,
        builder: &mut Builder,
    ) -> Result<Option<ConvertedMesh<'a>>, ReadError> {
        let document = self.document;
        let mut take_controller = |kind| {
            let Some(controller) = source_element.child(kind) else { return Ok(None) };
            source_element = document.link(controller, "source", &["geometry", "controller"])?;
            Ok::<_, ReadError>(Some(controller))
        };
        let skin = take_controller("skin")?;
        let morph = take_controller("morph")?;
        if source_element.kind() != "geometry" {
            return Err(source_element.error("controllers can be stacked only as one skin over one morph"));
        }
        let name = source_element.label().to_owned();
        let Some(geometry) = Geometry::of(source_element)? else {
            builder.repair(format!("Geometry \"{name}\" is not a polygon mesh, and is left out."));
            return Ok(None);
        };

        let positions = geometry.positions(document)?;
        let material = |builder: &mut Builder, symbol: &str, uv_sets: &[usize]| {
            self.materials.bound(document, bindings, symbol, uv_sets, builder)
        };
        let parts = geometry.parts(document, &positions, builder, material)?;
        let mut mesh = Polygons { name, positions, parts, ..Polygons::default() };
        let morph = morph.map(|morph| read_morph(document, morph, geometry, &mut mesh)).transpose()?;
        let (weights, weight_array) = morph.unzip();
        let binding = skin.map(|skin| read_skin(document, skin, &mut mesh, builder)).transpose()?;
        let mesh = builder.add_mesh(mesh).at(source_element)?;
        Ok(mesh.map(|mesh| ConvertedMesh {
            mesh,
            weights: weights.unwrap_or_default(),
            weight_array,
            binding,
        }))
    }

    fn add_skin(
        &mut self,
        binding: &SkinBinding<'a>,
        instance: Element<'a>,
        owner: usize,
        builder: &mut Builder,
    ) -> Result<usize, ReadError> {
        let scene = self.scene;
        let skeletons = instance.all("skeleton").map(|skeleton| skeleton.word().trim_start_matches('#'));
        let roots: Vec<usize> = skeletons.filter_map(|id| scene.find_near(owner, "id", id)).collect();
        self.document.charge(instance, binding.joints.len() * (roots.len() + 16))?;

        let mut joints = Vec::new();
        for (&(name, joint_from_mesh), &is_used) in binding.joints.iter().zip(&binding.is_used) {
            // The specification asks for a sid under a <skeleton>; exporters also write ids and names.
            let attributes = if binding.by_id { &["id"][..] } else { &["sid", "id", "name"] };
            let below = |&attribute: &&'static str| {
                roots.iter().find_map(|&root| scene.find_below(root, attribute, name))
            };
            let anywhere = || attributes.iter().find_map(|attribute| scene.find_near(owner, attribute, name));
            let node = attributes.iter().find_map(below).or_else(anywhere).or((!is_used).then_some(owner));
            let node =
                node.ok_or_else(|| instance.error(format_args!("joint \"{name}\" is not in the scene")))?;
            joints.push(Joint { node, joint_from_mesh });
        }
        if binding.is_used[binding.joints.len()] {
            let rest = Transform { rotation: self.document.model_from_file, ..Transform::IDENTITY };
            let add = || builder.add_node(Node { name: "(bind shape)".into(), rest, ..Node::default() });
            let node = self.bind_shape_node.map_or_else(add, Ok).at(instance)?;
            self.bind_shape_node = Some(node);
            joints.push(Joint { node, joint_from_mesh: binding.file_from_mesh });
        }
        builder.model.skins.push(Skin { name: scene.nodes[owner].element.label().to_owned(), joints });
        Ok(builder.model.skins.len() - 1)
    }
}

/// Adds the morph targets to `mesh`. Returns their default weights, and the array that holds those weights.
fn read_morph<'a>(
    document: &Document<'a>,
    morph: Element<'a>,
    base: Geometry<'a>,
    mesh: &mut Polygons,
) -> Result<(Vec<f32>, NodeId), ReadError> {
    let inputs = morph.required("targets")?;
    let ids = document.source(inputs.required_input("MORPH_TARGET")?)?.names()?;
    let weight_source = document.source(inputs.required_input("MORPH_WEIGHT")?)?;
    let weights = weight_source.numbers()?.to_vec();
    MORPH_TARGETS.check(ids.len()).at(morph)?;
    if weights.len() != ids.len() {
        return Err(inputs.error(format_args!("{} weights for {} targets", weights.len(), ids.len())));
    }
    // A normalised target is a whole shape, and a relative one holds offsets.
    let base_weight = match morph.attribute("method").unwrap_or("NORMALIZED") {
        "NORMALIZED" => 1.0,
        "RELATIVE" => 0.0,
        other => {
            return Err(morph.error(format_args!("method \"{other:.40}\" is not NORMALIZED or RELATIVE")));
        }
    };

    let base_normals = base.vertex_normals(document)?;
    for id in ids {
        let element = document.follow(inputs, id, &["geometry"])?;
        let target = Geometry::of(element)?.ok_or_else(|| element.error("a morph target is not a mesh"))?;
        let positions = target.positions(document)?;
        if positions.len() != mesh.positions.len() {
            let found = positions.len();
            let needed = mesh.positions.len();
            return Err(
                element.error(format_args!("a morph target of {found} vertices, for a mesh of {needed}"))
            );
        }
        let normals = target.vertex_normals(document)?;
        let normal = |vertex: usize| {
            let shaped: &Vec3 = normals.as_ref()?.get(vertex)?;
            let base: &Vec3 = base_normals.as_ref()?.get(vertex)?;
            Some(shaped - base * base_weight)
        };
        let offsets =
            positions.iter().zip(&mesh.positions).enumerate().map(|(vertex, (shaped, base))| Offset {
                source: vertex as u32,
                position: shaped - base * base_weight,
                normal: normal(vertex).unwrap_or_default(),
            });
        mesh.targets.push(Target {
            name: element.label().to_owned(),
            offsets: offsets.filter(Offset::moves).collect(),
        });
    }
    Ok((weights, weight_source.array.id()))
}

fn read_skin<'a>(
    document: &Document<'a>,
    skin: Element<'a>,
    mesh: &mut Polygons,
    builder: &mut Builder,
) -> Result<SkinBinding<'a>, ReadError> {
    let unit = document.metres_per_unit;
    let bind_shape = skin.child("bind_shape_matrix").map(|matrix| stack::values(matrix, 16)).transpose()?;
    let file_from_mesh = bind_shape.map_or(Affine3A::IDENTITY, |rows| stack::affine_from_rows(&rows, unit));
    let listing = skin.required("joints")?;
    let name_source = document.source(listing.required_input("JOINT")?)?;
    let names = name_source.names()?;
    let inverse_binds = document.source(listing.required_input("INV_BIND_MATRIX")?)?.matrices(unit)?;
    if names.len() != inverse_binds.len() {
        let matrices = inverse_binds.len();
        let joints = names.len();
        return Err(listing.error(format_args!("{matrices} matrices for {joints} joints")));
    }
    let is_used = read_weights(document, skin.required("vertex_weights")?, &names, mesh, builder)?;
    let joint_from_meshes = inverse_binds.into_iter().map(|joint_from_file| joint_from_file * file_from_mesh);
    let joints = names.into_iter().zip(joint_from_meshes).collect();
    Ok(SkinBinding { joints, by_id: name_source.array.kind() == "IDREF_array", is_used, file_from_mesh })
}

/// Sets the influences of `mesh`. Returns the flags for [`SkinBinding::is_used`].
fn read_weights<'a>(
    document: &Document<'a>,
    table: Element<'a>,
    joint_names: &[&str],
    mesh: &mut Polygons,
    builder: &mut Builder,
) -> Result<Vec<bool>, ReadError> {
    document.charge(table, table.range().len())?;
    let joint_input = table.required_input("JOINT")?;
    let weight_input = table.required_input("WEIGHT")?;
    let offset = |input: Element| input.count("offset").map(Option::unwrap_or_default);
    let joint_offset = offset(joint_input)?;
    let weight_offset = offset(weight_input)?;
    let stride =
        table.all("input").try_fold(1, |stride, input| offset(input).map(|offset| stride.max(offset + 1)))?;

    let counts: Vec<u32> = table.child("vcount").map_or(Ok(Vec::new()), Xml::integers)?;
    let indices: Vec<i32> = table.child("v").map_or(Ok(Vec::new()), Xml::integers)?;
    let needed = counts.iter().map(|&count| count as usize).sum::<usize>().saturating_mul(stride);
    let vertex_count = mesh.positions.len();
    if counts.len() != vertex_count {
        return Err(table.error(format_args!("weights for {} of {vertex_count} vertices", counts.len())));
    } else if indices.len() != needed {
        return Err(table.error(format_args!("{} indices, where <vcount> needs {needed}", indices.len())));
    }

    // `<vertex_weights>` may index its own list of joint names, in a different order from `<joints>`.
    let own_names = document.source(joint_input)?.names()?;
    let by_name: HashMap<&str, usize> = joint_names.iter().copied().zip(0..).collect();
    let is_same_list = own_names == joint_names;
    let joint_count = joint_names.len();
    let joint_at = |index: i32| match own_names.get(index as usize) {
        None => (index == -1).then_some(joint_count),
        Some(_) if is_same_list => Some(index as usize),
        Some(name) => by_name.get(name).copied(),
    };

    let weights = document.source(weight_input)?;
    let mut is_used = vec![false; joint_count + 1];
    let mut entries = indices.chunks_exact(stride).map(|entry| {
        let index = entry[joint_offset];
        let missing =
            || ReadError::new(format_args!("joint {index} does not exist; there are {joint_count}"));
        let joint = joint_at(index).ok_or_else(missing)?;
        let [weight] = weights.vector(entry[weight_offset] as usize, 1)?;
        is_used[joint] |= weight > 0.0;
        Ok((joint, weight))
    });
    let vertices = counts.iter().map(|&count| entries.by_ref().take(count as usize).collect());
    let (influences, has_unweighted) = builder.influences(&mesh.name, joint_count, vertices).at(table)?;
    mesh.influences = influences;
    is_used[joint_count] |= has_unweighted;
    Ok(is_used)
}
