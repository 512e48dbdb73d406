//! Bytes into ufbx's scene, in metres with Y up, or into a fault that says where and why.

use std::cell::Cell;

use glam::Vec3;
use ufbx::{AllocatorOpts, ElementType, ErrorType, LoadOpts, SceneRoot, SpaceConversion};

use super::{ancestors, vector};
use crate::import::error::Fault;
use crate::limits::{FBX_BYTES, JOINTS};
use crate::text;

const BINARY_SIGNATURE: &[u8] = b"Kaydara FBX Binary";

pub fn scene(bytes: &[u8]) -> Result<SceneRoot, Fault> {
    let is_binary = bytes.starts_with(BINARY_SIGNATURE);
    // Text in a code page goes through as it is, and ufbx replaces the letters that it cannot read.
    let text = if is_binary { None } else { text::decode(bytes).ok() };
    let bytes = text.as_deref().map_or(bytes, str::as_bytes);

    // ufbx takes the end of the file for the end of whatever is open, and would give part of a model.
    if is_binary { check_binary_is_whole(bytes) } else { check_ascii_is_whole(bytes) }?;
    let mut scene = load(bytes, SpaceConversion::ModifyGeometry)?;
    if roots_undo_the_unit(&scene) {
        drop(scene);
        scene = load(bytes, SpaceConversion::AdjustTransforms)?;
    }

    let unit = scene.metadata.geometry_scale * scene.metadata.root_scale;
    if !(scene.settings.unit_meters > 0.0 && (unit as f32).is_normal()) {
        return Err(Fault::new(format_args!("the unit is {} metres long", scene.settings.unit_meters)));
    } else if scene.nodes.len() <= 1 {
        return Err(Fault::new("there are no nodes"));
    }
    Ok(scene)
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

fn load(bytes: &[u8], space_conversion: SpaceConversion) -> Result<SceneRoot, Fault> {
    let reached = Cell::new(0);
    let note_progress = |progress: &ufbx::Progress| {
        reached.set(progress.bytes_read as usize);
        ufbx::ProgressResult::Continue
    };
    let options = LoadOpts {
        space_conversion,
        progress_cb: ufbx::ProgressCb::Ref(&note_progress),
        progress_interval_hint: 64,
        ..options(bytes)
    };
    ufbx::load_memory(bytes, options).map_err(|error| explain(&error, bytes, reached.get()))
}

fn options<'a>(bytes: &[u8]) -> LoadOpts<'a> {
    let allocator = || AllocatorOpts { memory_limit: memory_limit(bytes), ..Default::default() };
    LoadOpts {
        temp_allocator: allocator(),
        result_allocator: allocator(),
        file_format: ufbx::FileFormat::Fbx,
        index_error_handling: ufbx::IndexErrorHandling::AbortLoading,
        node_depth_limit: JOINTS.max as u32,
        target_axes: ufbx::CoordinateAxes::right_handed_y_up(),
        target_unit_meters: 1.0,
        handedness_conversion_axis: ufbx::MirrorAxis::X,
        inherit_mode_handling: ufbx::InheritModeHandling::Compensate,
        generate_missing_normals: true,
        use_blender_pbr_material: true,
        ..Default::default()
    }
}

/// For each of ufbx's two allocators. A small file that inflates without end is stopped early.
fn memory_limit(bytes: &[u8]) -> usize {
    (FBX_BYTES.max as usize / 2).min(bytes.len().saturating_mul(64).saturating_add(128 << 20))
}

/// ufbx gives most faults neither a place nor a cause. How far it read gives the one, and whether
/// the file loads without its arrays narrows down the other.
fn explain(error: &ufbx::Error, bytes: &[u8], reached: usize) -> Fault {
    let place = match bytes.starts_with(BINARY_SIGNATURE) {
        true => format!("near byte {reached}"),
        false => format!("near line {}", line_at(bytes, reached)),
    };
    let loads_bare =
        || ufbx::load_memory(bytes, LoadOpts { ignore_all_content: true, ..options(bytes) }).is_ok();
    Fault::new(match error.type_ {
        ErrorType::MemoryLimit => {
            format!(
                "it unpacks to more than {} MiB, the limit for a file of its size",
                memory_limit(bytes) >> 20
            )
        }
        ErrorType::NodeDepthLimit => format!("nodes nest too deeply; the limit is {}", JOINTS.max),
        ErrorType::BadIndex => format!("{place}: a mesh has an index out of range: {}", error.info()),
        ErrorType::Unknown if loads_bare() => {
            format!("{place}: the mesh, skin or curve there has an index out of range or a bad array")
        }
        ErrorType::Unknown => format!("{place}: a record is malformed, or nodes form a cycle"),
        _ => format!("{place}: {} {}", error.description, error.info()).trim_end().to_owned(),
    })
}

/// Each section opens with the offset of its end, and an offset of zero follows the last.
fn check_binary_is_whole(bytes: &[u8]) -> Result<(), Fault> {
    let cut = |part: &str| Fault::new(format_args!("the file is cut short {part}, at byte {}", bytes.len()));
    let is_big_endian = bytes.get(22) == Some(&1);
    let number = |at: usize, width: usize| {
        let digits = bytes.get(at..)?.get(..width)?.iter().map(|&byte| u64::from(byte));
        let append = |number: u64, digit: u64| number << 8 | digit;
        usize::try_from(if is_big_endian { digits.fold(0, append) } else { digits.rev().fold(0, append) })
            .ok()
    };
    let width = if number(23, 4).ok_or_else(|| cut("in its header"))? >= 7500 { 8 } else { 4 };
    let mut start = 27;
    loop {
        let name_length = number(start + 3 * width, 1).ok_or_else(|| cut("after a section"))?;
        match number(start, width) {
            Some(0) => return Ok(()),
            Some(end) if end <= start => {
                return Err(Fault::new(format_args!("the section at byte {start} is damaged")));
            }
            Some(end) if end <= bytes.len() => start = end,
            _ => {
                let name = bytes[start + 3 * width + 1..].get(..name_length).unwrap_or(b"last");
                return Err(cut(&format!("in its {} section", name.escape_ascii())));
            }
        }
    }
}

/// Every brace closes, and the objects are followed by the connections that make a scene of them.
fn check_ascii_is_whole(bytes: &[u8]) -> Result<(), Fault> {
    let (mut depth, mut closer, mut word_start) = (0_i64, None, 0);
    let (mut has_sections, mut awaits_connections) = (false, false);
    for (at, &byte) in bytes.iter().enumerate() {
        match (closer, byte) {
            (Some(closing), _) => closer = closer.filter(|_| byte != closing),
            (None, b'"') => closer = Some(b'"'),
            (None, b';') => closer = Some(b'\n'),
            (None, b'{') if depth == 0 => {
                let name = bytes[word_start..at].trim_ascii();
                awaits_connections = name == b"Objects:" || awaits_connections && name != b"Connections:";
                (depth, has_sections) = (1, true);
            }
            (None, b'{') => depth += 1,
            (None, b'}') => depth -= 1,
            _ => {}
        }
        if depth == 0 && byte.is_ascii_uppercase() && bytes[at.saturating_sub(1)].is_ascii_whitespace() {
            word_start = at;
        }
    }
    if !has_sections {
        Err(Fault::new("this is not an FBX file, binary or ASCII"))
    } else if depth > 0 || awaits_connections {
        Err(Fault::new(format_args!("the file is cut short at line {}", line_at(bytes, bytes.len()))))
    } else {
        Ok(())
    }
}

fn line_at(bytes: &[u8], offset: usize) -> usize {
    1 + bytes.iter().take(offset).filter(|&&byte| byte == b'\n').count()
}
