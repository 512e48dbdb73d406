//! Parses a file into a ufbx scene, in metres with Y up. An error gives the location and the cause.

use std::cell::Cell;

use glam::Vec3;
use ufbx::{AllocatorOpts, ElementType, ErrorType, LoadOpts, SceneRoot, SpaceConversion};

use super::{ancestors, vector};
use crate::error::ErrorKind;
use crate::import::error::ReadError;
use crate::limits::{FBX_BYTES, JOINTS};
use crate::{memory, text};

const BINARY_SIGNATURE: &[u8] = b"Kaydara FBX Binary";

pub fn scene(bytes: &[u8]) -> Result<SceneRoot, ReadError> {
    let is_binary = bytes.starts_with(BINARY_SIGNATURE);
    let text = if is_binary { None } else { Some(text::decode_lossy(bytes)?.0) };
    let bytes = text.as_deref().map_or(bytes, str::as_bytes);

    // ufbx closes every open record at the end of the file, so it would load part of a truncated model.
    if is_binary { check_binary_is_complete(bytes) } else { check_ascii_is_complete(bytes) }?;
    let mut scene = load(bytes, SpaceConversion::ModifyGeometry)?;
    if roots_undo_the_unit(&scene) {
        drop(scene);
        scene = load(bytes, SpaceConversion::AdjustTransforms)?;
    }

    let unit = scene.metadata.geometry_scale * scene.metadata.root_scale;
    if !(scene.settings.unit_meters > 0.0 && (unit as f32).is_normal()) {
        return Err(ReadError::new(format_args!("the unit is {} metres long", scene.settings.unit_meters)));
    } else if scene.nodes.len() <= 1 {
        return Err(ReadError::new("there are no nodes"));
    }
    Ok(scene)
}

/// Whether the root scale cancels the file's unit. Blender writes a scene in metres as a scene in centimetres
/// whose roots are scaled by 100. Converting units at the roots removes that scale, and leaves the bones as
/// they are in the artist's other exports.
fn roots_undo_the_unit(scene: &ufbx::Scene) -> bool {
    let with = |kind| (&scene.nodes).into_iter().find(|node| node.attrib_type == kind);
    let node = with(ElementType::Bone).or_else(|| with(ElementType::Mesh));
    let root = node.and_then(|node| ancestors(node).find(|node| node.node_depth == 1));
    let unit = scene.metadata.geometry_scale as f32;
    let undoes = |root: &ufbx::Node| (vector(root.local_transform.scale) * unit).abs_diff_eq(Vec3::ONE, 1e-3);
    (unit - 1.0).abs() > 1e-3 && root.is_some_and(undoes)
}

fn load(bytes: &[u8], space_conversion: SpaceConversion) -> Result<SceneRoot, ReadError> {
    let bytes_read = Cell::new(0);
    let note_progress = |progress: &ufbx::Progress| {
        bytes_read.set(progress.bytes_read as usize);
        ufbx::ProgressResult::Continue
    };
    let options = LoadOpts {
        space_conversion,
        progress_cb: ufbx::ProgressCb::Ref(&note_progress),
        progress_interval_hint: 64,
        ..options(bytes)
    };
    ufbx::load_memory(bytes, options).map_err(|error| describe_error(&error, bytes, bytes_read.get()))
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

/// The limit for each of ufbx's two allocators. It grows with the file, so that a small decompression bomb is
/// stopped early.
fn limit_for_size(bytes: &[u8]) -> usize {
    (FBX_BYTES.max as usize / 2).min(bytes.len().saturating_mul(64).saturating_add(128 << 20))
}

/// The same, or less where the free memory would not hold both.
fn memory_limit(bytes: &[u8]) -> usize {
    (limit_for_size(bytes) as u64).min(memory::free_memory() / 2).max(1) as usize
}

/// Most ufbx errors have neither a location nor a cause. The count of bytes read gives the location. Whether
/// the file loads without its arrays narrows down the cause.
fn describe_error(error: &ufbx::Error, bytes: &[u8], bytes_read: usize) -> ReadError {
    let location = match bytes.starts_with(BINARY_SIGNATURE) {
        true => format!("near byte {bytes_read}"),
        false => format!("near line {}", line_at(bytes, bytes_read)),
    };
    let loads_without_arrays =
        || ufbx::load_memory(bytes, LoadOpts { ignore_all_content: true, ..options(bytes) }).is_ok();
    if error.type_ == ErrorType::MemoryLimit && memory_limit(bytes) < limit_for_size(bytes) {
        let free = memory::free_memory() / 1_000_000;
        let message = format!("unpacking it needs more than the {free} MB of memory that are free");
        return ReadError::of_kind(ErrorKind::OutOfMemory, message);
    }
    let kind = match error.type_ {
        ErrorType::MemoryLimit | ErrorType::NodeDepthLimit => ErrorKind::LimitExceeded,
        _ => ErrorKind::InvalidModel,
    };
    let message = match error.type_ {
        ErrorType::MemoryLimit => {
            format!(
                "it unpacks to more than {} MiB, the limit for a file of its size",
                limit_for_size(bytes) >> 20
            )
        }
        ErrorType::NodeDepthLimit => format!("nodes nest too deeply; the limit is {}", JOINTS.max),
        ErrorType::BadIndex => format!("{location}: a mesh has an index out of range: {}", error.info()),
        ErrorType::Unknown if loads_without_arrays() => {
            format!("{location}: the mesh, skin or curve there has an index out of range or a bad array")
        }
        ErrorType::Unknown => format!("{location}: a record is malformed, or nodes form a cycle"),
        _ => format!("{location}: {} {}", error.description, error.info()).trim_end().to_owned(),
    };
    ReadError::of_kind(kind, message)
}

/// Refuses a truncated binary file. Each section starts with the offset of its end, and an offset of zero
/// follows the last section.
fn check_binary_is_complete(bytes: &[u8]) -> Result<(), ReadError> {
    let cut =
        |part: &str| ReadError::new(format_args!("the file is cut short {part}, at byte {}", bytes.len()));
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
                return Err(ReadError::new(format_args!("the section at byte {start} is damaged")));
            }
            Some(end) if end <= bytes.len() => start = end,
            _ => {
                let name = bytes[start + 3 * width + 1..].get(..name_length).unwrap_or(b"last");
                return Err(cut(&format!("in its {} section", name.escape_ascii())));
            }
        }
    }
}

/// Refuses a truncated ASCII file. Every brace must close, and `Objects` must be followed by `Connections`,
/// which links the objects into a scene.
fn check_ascii_is_complete(bytes: &[u8]) -> Result<(), ReadError> {
    let mut depth = 0_i64;
    let mut closer = None;
    let mut word_start = 0;
    let mut has_sections = false;
    let mut awaits_connections = false;
    for (at, &byte) in bytes.iter().enumerate() {
        match (closer, byte) {
            (Some(closing), _) => closer = closer.filter(|_| byte != closing),
            (None, b'"') => closer = Some(b'"'),
            (None, b';') => closer = Some(b'\n'),
            (None, b'{') if depth == 0 => {
                let name = bytes[word_start..at].trim_ascii();
                awaits_connections = name == b"Objects:" || awaits_connections && name != b"Connections:";
                depth = 1;
                has_sections = true;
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
        Err(ReadError::new("this is not an FBX file, binary or ASCII"))
    } else if depth > 0 || awaits_connections {
        Err(ReadError::new(format_args!("the file is cut short at line {}", line_at(bytes, bytes.len()))))
    } else {
        Ok(())
    }
}

fn line_at(bytes: &[u8], offset: usize) -> usize {
    1 + bytes.iter().take(offset).filter(|&&byte| byte == b'\n').count()
}
