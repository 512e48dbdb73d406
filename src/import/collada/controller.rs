//! What nodes show: a geometry, perhaps under a morph controller, perhaps under a skin controller.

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
use crate::import::error::Fault;
use crate::limits::MORPH_TARGETS;
use crate::model::{Joint, Node, Skin, Transform};

/// A node whose morph weights are the numbers of an array, which channels may drive.
pub struct MorphedNode {
    pub node: usize,
    pub weight_array: NodeId,
}

pub struct Meshes<'a, 'd> {
    document: &'d Document<'a>,
    scene: &'d Scene<'a>,
    materials: Materials,
    /// By geometry or controller, and the text of the instance's `<bind_material>`.
    converted: HashMap<(NodeId, &'a str), Option<Rc<Converted<'a>>>>,
    /// A root that never moves, for vertices that no joint moves.
    anchor: Option<usize>,
}

struct Converted<'a> {
    mesh: usize,
    weights: Vec<f32>,
    weight_array: Option<NodeId>,
    binding: Option<Binding<'a>>,
}

/// A skin whose joints are still names, since each instance may find other nodes under them.
struct Binding<'a> {
    joints: Vec<(&'a str, Affine3A)>,
    /// The names are ids and not sids.
    by_id: bool,
    /// For each joint, and last for the bind shape, which the file calls joint -1.
    is_used: Vec<bool>,
    file_from_mesh: Affine3A,
}

impl<'a, 'd> Meshes<'a, 'd> {
    pub fn attach_all(
        document: &'d Document<'a>,
        scene: &'d Scene<'a>,
        builder: &mut Builder,
    ) -> Result<Vec<MorphedNode>, Fault> {
        let (materials, converted) = Default::default();
        let mut meshes = Self { document, scene, materials, converted, anchor: None };
        let mut morphed = Vec::new();
        for (owner, placed) in scene.nodes.iter().enumerate() {
            let is_shown =
                |child: &Element| matches!(child.kind(), "instance_geometry" | "instance_controller");
            for instance in placed.element.children().filter(is_shown) {
                let Some(converted) = meshes.get(instance, builder)? else { continue };
                let Node { name, mesh, .. } = &builder.model.nodes[owner];
                // A node shows one mesh, so any others hang below it under the same name.
                let extra = mesh.map(|_| Node { name: name.clone(), parent: Some(owner), ..Node::default() });
                let index = extra.map_or(Ok(owner), |extra| builder.add_node(extra)).at(instance)?;
                let skin = converted
                    .binding
                    .as_ref()
                    .map(|binding| meshes.add_skin(binding, instance, owner, builder));
                let skin = skin.transpose()?;
                let node = &mut builder.model.nodes[index];
                (node.mesh, node.skin, node.weights) =
                    (Some(converted.mesh), skin, converted.weights.clone());
                document.spend(instance, node.weights.len())?;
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
    ) -> Result<Option<Rc<Converted<'a>>>, Fault> {
        let kind = instance.kind().trim_start_matches("instance_");
        let shown = self.document.link(instance, "url", &[kind])?;
        let bindings = instance.child("bind_material");
        let key =
            (shown.id(), bindings.map_or("", |element| &element.document().input_text()[element.range()]));
        self.document.spend(instance, key.1.len() / 8)?;
        if let Some(known) = self.converted.get(&key) {
            return Ok(known.clone());
        }
        let converted = self.convert(shown, bindings, builder)?.map(Rc::new);
        Ok(self.converted.entry(key).or_insert(converted).clone())
    }

    fn convert(
        &mut self,
        mut shown: Element<'a>,
        bindings: Option<Element<'a>>,
        builder: &mut Builder,
    ) -> Result<Option<Converted<'a>>, Fault> {
        let document = self.document;
        let mut unwrap = |kind| {
            let Some(controller) = shown.child(kind) else { return Ok(None) };
            shown = document.link(controller, "source", &["geometry", "controller"])?;
            Ok::<_, Fault>(Some(controller))
        };
        let (skin, morph) = (unwrap("skin")?, unwrap("morph")?);
        if shown.kind() != "geometry" {
            return Err(shown.fault("controllers can be stacked only as one skin over one morph"));
        }
        let name = shown.label().to_owned();
        let Some(geometry) = Geometry::of(shown)? else {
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
        let mesh = builder.add_mesh(mesh).at(shown)?;
        Ok(mesh.map(|mesh| Converted { mesh, weights: weights.unwrap_or_default(), weight_array, binding }))
    }

    fn add_skin(
        &mut self,
        binding: &Binding<'a>,
        instance: Element<'a>,
        owner: usize,
        builder: &mut Builder,
    ) -> Result<usize, Fault> {
        let scene = self.scene;
        let skeletons = instance.all("skeleton").map(|skeleton| skeleton.word().trim_start_matches('#'));
        let roots: Vec<usize> = skeletons.filter_map(|id| scene.find_near(owner, "id", id)).collect();
        self.document.spend(instance, binding.joints.len() * (roots.len() + 16))?;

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
                node.ok_or_else(|| instance.fault(format_args!("joint \"{name}\" is not in the scene")))?;
            joints.push(Joint { node, joint_from_mesh });
        }
        if binding.is_used[binding.joints.len()] {
            let rest = Transform { rotation: self.document.model_from_file, ..Transform::IDENTITY };
            let add = || builder.add_node(Node { name: "(bind shape)".into(), rest, ..Node::default() });
            let node = self.anchor.map_or_else(add, Ok).at(instance)?;
            self.anchor = Some(node);
            joints.push(Joint { node, joint_from_mesh: binding.file_from_mesh });
        }
        builder.model.skins.push(Skin { name: scene.nodes[owner].element.label().to_owned(), joints });
        Ok(builder.model.skins.len() - 1)
    }
}

/// Adds the targets to `mesh`, and gives their weights and the array that holds them.
fn read_morph<'a>(
    document: &Document<'a>,
    morph: Element<'a>,
    base: Geometry<'a>,
    mesh: &mut Polygons,
) -> Result<(Vec<f32>, NodeId), Fault> {
    let inputs = morph.required("targets")?;
    let ids = document.source(inputs.required_input("MORPH_TARGET")?)?.names()?;
    let weight_source = document.source(inputs.required_input("MORPH_WEIGHT")?)?;
    let weights = weight_source.numbers()?.to_vec();
    MORPH_TARGETS.check(ids.len()).at(morph)?;
    if weights.len() != ids.len() {
        return Err(inputs.fault(format_args!("{} weights for {} targets", weights.len(), ids.len())));
    }
    // A normalised target is a whole shape, and a relative one holds offsets.
    let base_share = match morph.attribute("method").unwrap_or("NORMALIZED") {
        "NORMALIZED" => 1.0,
        "RELATIVE" => 0.0,
        other => {
            return Err(morph.fault(format_args!("method \"{other:.40}\" is not NORMALIZED or RELATIVE")));
        }
    };

    let base_normals = base.vertex_normals(document)?;
    for id in ids {
        let element = document.follow(inputs, id, &["geometry"])?;
        let target = Geometry::of(element)?.ok_or_else(|| element.fault("a morph target is not a mesh"))?;
        let positions = target.positions(document)?;
        if positions.len() != mesh.positions.len() {
            let (found, needed) = (positions.len(), mesh.positions.len());
            return Err(
                element.fault(format_args!("a morph target of {found} vertices, for a mesh of {needed}"))
            );
        }
        let normals = target.vertex_normals(document)?;
        let normal = |vertex: usize| {
            let (shaped, base): (&Vec3, &Vec3) =
                (normals.as_ref()?.get(vertex)?, base_normals.as_ref()?.get(vertex)?);
            Some(shaped - base * base_share)
        };
        let offsets =
            positions.iter().zip(&mesh.positions).enumerate().map(|(vertex, (shaped, base))| Offset {
                source: vertex as u32,
                position: shaped - base * base_share,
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
) -> Result<Binding<'a>, Fault> {
    let unit = document.metres_per_unit;
    let bind_shape = skin.child("bind_shape_matrix").map(|matrix| stack::values(matrix, 16)).transpose()?;
    let file_from_mesh = bind_shape.map_or(Affine3A::IDENTITY, |rows| stack::affine_from_rows(&rows, unit));
    let listing = skin.required("joints")?;
    let name_source = document.source(listing.required_input("JOINT")?)?;
    let names = name_source.names()?;
    let inverse_binds = document.source(listing.required_input("INV_BIND_MATRIX")?)?.matrices(unit)?;
    if names.len() != inverse_binds.len() {
        let (matrices, joints) = (inverse_binds.len(), names.len());
        return Err(listing.fault(format_args!("{matrices} matrices for {joints} joints")));
    }
    let is_used = read_weights(document, skin.required("vertex_weights")?, &names, mesh, builder)?;
    let joint_from_meshes = inverse_binds.into_iter().map(|joint_from_file| joint_from_file * file_from_mesh);
    let joints = names.into_iter().zip(joint_from_meshes).collect();
    Ok(Binding { joints, by_id: name_source.array.kind() == "IDREF_array", is_used, file_from_mesh })
}

/// Gives `mesh` its influences, and tells whether each joint, and last the bind shape, has any.
fn read_weights<'a>(
    document: &Document<'a>,
    table: Element<'a>,
    joint_names: &[&str],
    mesh: &mut Polygons,
    builder: &mut Builder,
) -> Result<Vec<bool>, Fault> {
    document.spend(table, table.range().len())?;
    let (joint_input, weight_input) = (table.required_input("JOINT")?, table.required_input("WEIGHT")?);
    let offset = |input: Element| input.count("offset").map(Option::unwrap_or_default);
    let (joint_offset, weight_offset) = (offset(joint_input)?, offset(weight_input)?);
    let stride =
        table.all("input").try_fold(1, |stride, input| offset(input).map(|offset| stride.max(offset + 1)))?;

    let counts: Vec<u32> = table.child("vcount").map_or(Ok(Vec::new()), Xml::integers)?;
    let indices: Vec<i32> = table.child("v").map_or(Ok(Vec::new()), Xml::integers)?;
    let needed = counts.iter().map(|&count| count as usize).sum::<usize>().saturating_mul(stride);
    let vertex_count = mesh.positions.len();
    if counts.len() != vertex_count {
        return Err(table.fault(format_args!("weights for {} of {vertex_count} vertices", counts.len())));
    } else if indices.len() != needed {
        return Err(table.fault(format_args!("{} indices, where <vcount> needs {needed}", indices.len())));
    }

    // The table may index a list of names of its own, in another order.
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
        let missing = || Fault::new(format_args!("joint {index} does not exist; there are {joint_count}"));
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
