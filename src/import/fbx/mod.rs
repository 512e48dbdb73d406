//! FBX, binary and ASCII, through ufbx.
//!
//! ufbx converts units and axes, folds pivots into plain transforms, and adds a helper node where
//! scale is inherited in a way that no transform can express.

mod material;
mod mesh;
mod parse;
mod shapes;
mod takes;
#[cfg(test)]
mod tests;

use std::path::Path;

use glam::{Affine3A, DQuat, Quat, Vec3};
use ufbx::WarningType;

use super::dcc::Builder;
use super::error::{Context, ReadError};
use super::visibility;
use crate::limits::NODES;
use crate::model::{Model, Node, Transform};
use mesh::Meshes;

pub fn read(path: &Path, bytes: &[u8]) -> Result<Model, ReadError> {
    let scene = parse::scene(bytes)?;
    let mut builder = Builder::new(path);
    report_omissions(&scene, bytes, &mut builder);

    let nodes = Nodes::of(&scene)?;
    for node in &nodes.in_file_order {
        let parent = node.parent.as_ref().and_then(|parent| nodes.index(parent));
        let rest = transform(&node.local_transform);
        builder.add_node(Node {
            name: name(node),
            parent,
            rest,
            is_hidden: !node.visible,
            ..Node::default()
        })?;
    }
    let mut meshes = Meshes::default();
    for (index, node) in nodes.in_file_order.iter().enumerate() {
        meshes.attach(index, &nodes, &mut builder).with_context(|| format!("mesh \"{}\"", name(node)))?;
    }
    takes::read(&scene, &nodes, bytes.len(), &mut builder)?;
    let inherits = |node: usize| {
        let properties = &nodes.in_file_order[node].element.props;
        ufbx::find_prop(properties, "Visibility Inheritance").is_none_or(|property| property.value_int != 0)
    };
    builder.model.validate()?;
    visibility::inherit(&mut builder.model, inherits)?;
    Ok(builder.model)
}

fn report_omissions(scene: &ufbx::Scene, bytes: &[u8], builder: &mut Builder) {
    if !ufbx::coordinate_axes_valid(scene.settings.axes) {
        builder.repair("The file's axes are not valid, so Y is taken as up.");
    }
    for warning in &scene.metadata.warnings {
        match warning.type_ {
            WarningType::DuplicateConnection => {}
            _ => builder.repair(format!("The FBX reader worked around a fault: {}.", warning.description)),
        }
    }
    // ufbx does not keep a cluster's link mode, so the file's bytes are searched for the record.
    let additive: &[u8] =
        if scene.metadata.ascii { b"\tMode: \"Additive\"" } else { b"\x04ModeS\x08\0\0\0Additive" };
    let has_skins = !scene.skin_clusters.is_empty();
    if has_skins && bytes.windows(additive.len()).any(|run| run[0] == additive[0] && run == additive) {
        builder.repair("Additive skin clusters are played as normalised ones.");
    }
    let loose_clusters = (&scene.skin_clusters).into_iter().filter(|cluster| cluster.bone_node.is_none());
    for (count, what, remedy) in [
        (scene.constraints.len(), "constraints", "bake them into the takes"),
        (scene.cache_deformers.len(), "geometry caches", "export a skin or blend shapes"),
        (scene.nurbs_surfaces.len(), "NURBS surfaces", "convert them to polygons"),
        (loose_clusters.count(), "skin clusters without a bone", "export the whole skeleton"),
    ] {
        if count > 0 {
            builder.repair(format!("The file's {what} ({count}) are ignored; {remedy}."));
        }
    }
}

/// ufbx's nodes in the model's order: without the implicit root, and with helper nodes last.
struct Nodes<'a> {
    in_file_order: Vec<&'a ufbx::Node>,
    /// The model's node index for each of ufbx's `typed_id`s.
    indices: Vec<Option<usize>>,
}

impl<'a> Nodes<'a> {
    fn of(scene: &'a ufbx::Scene) -> Result<Self, ReadError> {
        let mut in_file_order: Vec<_> = (&scene.nodes).into_iter().filter(|node| !node.is_root).collect();
        NODES.check(in_file_order.len())?;
        in_file_order.sort_by_key(|node| (node.is_scale_helper, node.element.element_id));
        let mut indices = vec![None; scene.nodes.len()];
        for (index, node) in in_file_order.iter().enumerate() {
            indices[node.element.typed_id as usize] = Some(index);
        }
        Ok(Self { in_file_order, indices })
    }

    fn index(&self, node: &ufbx::Node) -> Option<usize> {
        self.indices[node.element.typed_id as usize]
    }
}

/// `node`, then its parent, and so on.
fn ancestors(node: &ufbx::Node) -> impl Iterator<Item = &ufbx::Node> {
    std::iter::successors(Some(node), |node| node.parent.as_deref())
}

/// A helper node is named after its parent, so that tracks from another file can find the helper by name.
fn name(node: &ufbx::Node) -> String {
    match &node.parent {
        Some(parent) if node.is_scale_helper => format!("{} (scale)", parent.element.name),
        _ => node.element.name.to_string(),
    }
}

fn vector(v: ufbx::Vec3) -> Vec3 {
    Vec3::new(v.x as f32, v.y as f32, v.z as f32)
}

fn transform(transform: &ufbx::Transform) -> Transform {
    let ufbx::Quat { x, y, z, w } = transform.rotation;
    let rotation: Quat = DQuat::from_xyzw(x, y, z, w).as_quat();
    Transform { translation: vector(transform.translation), rotation, scale: vector(transform.scale) }
}

fn affine(m: &ufbx::Matrix) -> Affine3A {
    let columns = [m.m00, m.m10, m.m20, m.m01, m.m11, m.m21, m.m02, m.m12, m.m22, m.m03, m.m13, m.m23];
    Affine3A::from_cols_array(&columns.map(|number| number as f32))
}
