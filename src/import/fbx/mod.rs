//! FBX, binary and ASCII, through ufbx.
//!
//! ufbx converts units and axes, folds pivots into plain transforms, and adds a helper node where
//! scale is inherited in a way that no transform can express.

mod material;
mod mesh;
mod shapes;
mod takes;
#[cfg(test)]
mod tests;

use std::path::Path;

use glam::{Affine3A, DQuat, Quat, Vec3};
use ufbx::{ElementType, ErrorType, SpaceConversion, WarningType};

use super::dcc::Builder;
use super::error::{Fault, Within};
use crate::limits::{FBX_BYTES, JOINTS, NODES};
use crate::model::{Model, Node, Transform};
use mesh::Meshes;

pub fn read(path: &Path, bytes: &[u8]) -> Result<Model, Fault> {
    let mut scene = parse(bytes, SpaceConversion::ModifyGeometry)?;
    if roots_undo_the_unit(&scene) {
        drop(scene);
        scene = parse(bytes, SpaceConversion::AdjustTransforms)?;
    }
    let mut builder = Builder::new(path);
    report_omissions(&scene, &mut builder)?;

    let nodes = Nodes::of(&scene)?;
    for node in &nodes.in_file_order {
        let parent = node.parent.as_ref().and_then(|parent| nodes.index(parent));
        let rest = transform(&node.local_transform);
        builder.add_node(Node { name: name(node), parent, rest, ..Node::default() })?;
    }
    let mut meshes = Meshes::default();
    for (index, node) in nodes.in_file_order.iter().enumerate() {
        meshes.attach(index, &nodes, &mut builder).within(|| format!("mesh \"{}\"", name(node)))?;
    }
    takes::read(&scene, &nodes, bytes.len(), &mut builder)?;
    Ok(builder.model)
}

fn parse(bytes: &[u8], space_conversion: SpaceConversion) -> Result<ufbx::SceneRoot, Fault> {
    // A small file that inflates to gigabytes is stopped long before the limit.
    let memory = (FBX_BYTES.most as usize).min((256 << 20) + bytes.len().saturating_mul(64));
    let allocator = || ufbx::AllocatorOpts { memory_limit: memory / 2, ..Default::default() };
    let options = ufbx::LoadOpts {
        temp_allocator: allocator(),
        result_allocator: allocator(),
        file_format: ufbx::FileFormat::Fbx,
        index_error_handling: ufbx::IndexErrorHandling::AbortLoading,
        node_depth_limit: JOINTS.most as u32,
        target_axes: ufbx::CoordinateAxes::right_handed_y_up(),
        target_unit_meters: 1.0,
        space_conversion,
        handedness_conversion_axis: ufbx::MirrorAxis::X,
        inherit_mode_handling: ufbx::InheritModeHandling::Compensate,
        generate_missing_normals: true,
        use_blender_pbr_material: true,
        ..Default::default()
    };
    ufbx::load_memory(bytes, options).map_err(|error| {
        Fault::new(match error.type_ {
            ErrorType::TruncatedFile => "the file is cut short".to_owned(),
            ErrorType::MemoryLimit => {
                format!("it unpacks to more than {} MiB, the limit for a file of this size", memory >> 21)
            }
            ErrorType::NodeDepthLimit => format!("nodes nest too deeply; the limit is {}", JOINTS.most),
            ErrorType::BadIndex => format!("a mesh has an index out of range: {}", error.info()),
            ErrorType::Unknown => "the file is damaged, cut short or not FBX".to_owned(),
            _ => format!("{} {}", error.description, error.info()).trim_end().to_lowercase(),
        })
    })
}

/// Blender writes a scene in metres as one in centimetres whose roots are scaled by 100. Converting
/// at the roots cancels that, and leaves the bones as they are in the artist's other exports.
fn roots_undo_the_unit(scene: &ufbx::Scene) -> bool {
    let with = |kind| (&scene.nodes).into_iter().find(|node| node.attrib_type == kind);
    let node = with(ElementType::Bone).or_else(|| with(ElementType::Mesh));
    let root = node.and_then(|node| ancestors(node).find(|node| node.node_depth == 1));
    let unit = scene.metadata.geometry_scale as f32;
    let undoes = |root: &ufbx::Node| (vector(root.local_transform.scale) * unit).abs_diff_eq(Vec3::ONE, 1e-3);
    (unit - 1.0).abs() > 1e-3 && root.is_some_and(undoes)
}

fn report_omissions(scene: &ufbx::Scene, builder: &mut Builder) -> Result<(), Fault> {
    // ufbx takes any text that parses as an empty scene.
    if scene.nodes.len() <= 1 {
        return Err(Fault::new("there are no nodes; the file is empty, cut short or not FBX"));
    }
    let unit = scene.metadata.geometry_scale * scene.metadata.root_scale;
    if !(scene.settings.unit_meters > 0.0 && (unit as f32).is_normal()) {
        return Err(Fault::new(format_args!("the unit is {} metres long", scene.settings.unit_meters)));
    }
    if !ufbx::coordinate_axes_valid(scene.settings.axes) {
        builder.repair("The file's axes are not valid, so Y is taken as up.");
    }
    for warning in &scene.metadata.warnings {
        match warning.type_ {
            WarningType::DuplicateConnection => {}
            _ => builder.repair(format!("The FBX reader worked around a fault: {}.", warning.description)),
        }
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
    Ok(())
}

/// ufbx's nodes as the model numbers them: without the implicit root, and helpers last.
struct Nodes<'a> {
    in_file_order: Vec<&'a ufbx::Node>,
    /// By ufbx's `typed_id`.
    indices: Vec<Option<usize>>,
}

impl<'a> Nodes<'a> {
    fn of(scene: &'a ufbx::Scene) -> Result<Self, Fault> {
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

/// A helper is named after its node, so that the tracks of another file find it.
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
