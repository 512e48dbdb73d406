//! Loads a scene's level, unless an earlier load has built the same.

use std::collections::HashMap;
use std::sync::Arc;

use glam::{Affine3A, Quat, Vec2, Vec3, Vec3Swizzles};

use super::files::{Files, Note};
use crate::assets::Cache;
use crate::assets::world::{Flattened, Scenery, WorldAsset, box_around};
use crate::digest::Digest;
use crate::error::ErrorKind;
use crate::navigation::{Ground, Walker};
use crate::progress::Progress;
use crate::scene::{Description, Form, Key, SceneError, WalkerSpec, WorldSpec};

/// A level, with what was read for it.
pub struct LoadedWorld {
    pub asset: WorldAsset,
    pub(super) notes: Vec<Note>,
}

/// Places and spots need a ground to plan routes on, so with those a scene always has a world, if only an empty one.
pub fn load(
    files: &mut Files,
    cache: &Cache,
    progress: &Progress,
) -> Result<Option<Arc<LoadedWorld>>, SceneError> {
    let description = &files.scene.description;
    if description.world.is_none() && description.places.is_empty() && description.spots.is_empty() {
        return Ok(None);
    }
    let spec = description.world.clone().unwrap_or_default();
    let open = match spec.all_pieces().next() {
        Some(_) => spec.on_ground.then_some(None),
        None => Some(Some(reach_of_places(description))),
    };
    let key = Digest::of_value(&(files.scene.resolve(""), &spec, open, description.render.atlas));
    let world = match cache.worlds.get(key).filter(|found| files.are_unchanged(&found.notes)) {
        Some(found) => found,
        None => Arc::new(build(files, &spec, open, progress)?),
    };
    cache.worlds.insert(key, &world);
    Ok(Some(world))
}

/// With `open`, the level stands on the open ground. Its box is given if the level has no model.
fn build(
    files: &mut Files,
    spec: &WorldSpec,
    open: Option<Option<[Vec2; 2]>>,
    progress: &Progress,
) -> Result<LoadedWorld, SceneError> {
    let scene = files.scene;
    let key = Key::new("world").join(if spec.model.is_some() { "model" } else { "pieces" });
    files.notes.clear();
    let mut level = flatten(files, spec)?;
    files.release_models();
    let triangles = level.triangles();
    let bounds = box_around(triangles.as_flattened().iter().copied()).unwrap_or_default();
    let size = bounds[1] - bounds[0];
    let hint = format!(
        "the level is {:.2} by {:.2} m, and {:.2} m high; check its `scale`, and `walker`",
        size.x, size.z, size.y
    );

    let open = open.map(|given| given.unwrap_or(bounds.map(|corner| corner.xz())));
    let ground = Ground::build(triangles, walker(spec.walker), open, progress).map_err(|exceeded| {
        scene.error(&key, format!("{exceeded}; {hint}")).with_kind(ErrorKind::LimitExceeded)
    })?;
    if ground.cells().is_empty() {
        return Err(scene.error(&key, format!("there is no ground to walk on; {hint}")));
    }
    let landmarks = std::mem::take(&mut level.landmarks);
    let baked = Scenery::bake("world", level, scene.description.render.atlas)
        .map_err(|error| scene.error(&key, &error).with_kind(error.kind()))?;
    let (scenery, warnings) = baked.unzip();
    warnings.into_iter().flatten().for_each(|warning| files.warn(warning));
    let asset = WorldAsset { scenery: scenery.map(Arc::new), ground: Arc::new(ground), landmarks };
    Ok(LoadedWorld { asset, notes: std::mem::take(&mut files.notes) })
}

fn flatten(files: &mut Files, spec: &WorldSpec) -> Result<Flattened, SceneError> {
    let mut level = Flattened::default();
    let mut first_materials = HashMap::new();
    let of_pieces = (0..spec.pieces.len()).map(|index| Key::new("world").join("pieces").join(index));
    for (piece, key) in spec.all_pieces().zip(spec.model.iter().map(|_| Key::new("world")).chain(of_pieces)) {
        let (key, path) = (key.join("model"), files.scene.resolve(&piece.model));
        let model = files.model(&key, &path)?;
        let first_material = *first_materials.entry(path).or_insert_with(|| level.add_materials(&model));
        let world_from_model = Affine3A::from_scale_rotation_translation(
            Vec3::splat(piece.scale.unwrap_or(1.0)),
            Quat::from_rotation_y(piece.heading.unwrap_or(0.0).to_radians()),
            piece.position.map_or(Vec3::ZERO, |position| position.0.into()),
        );
        let added = level.add(&model, first_material, world_from_model);
        added.map_err(|error| files.scene.error(&key, &error).with_kind(error.kind()))?;
    }
    Ok(level)
}

fn walker(WalkerSpec { radius, height, step, slope }: WalkerSpec) -> Walker {
    Walker { radius, height, step: step.unwrap_or((height / 3.0).min(0.45)), slope_degrees: slope }
}

/// The box around the places and spots that the scene gives in numbers.
fn reach_of_places(description: &Description) -> [Vec2; 2] {
    let places = description.places.values().filter_map(|place| match place {
        Form::Table(corners) => Some([corners.min, corners.max]),
        _ => None,
    });
    let spots = description.spots.values().flat_map(|spots| {
        spots
            .at
            .iter()
            .map(|spot| [spot.position; 2])
            .chain(spots.rows.iter().map(|rows| [rows.from, rows.to]))
    });
    let points = places.chain(spots).flatten().map(|point| Vec3::from(point.0));
    box_around(points).unwrap_or_default().map(|corner| corner.xz())
}
