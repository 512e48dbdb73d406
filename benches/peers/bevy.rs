//! Times Bevy's animation and transform propagation on a crowd of one glTF model, with no renderer.
//!
//! Bevy makes its palettes while it extracts a frame for drawing, so they are not in this figure.

use std::error::Error;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use bevy::app::PluginsState;
use bevy::asset::RecursiveDependencyLoadState;
use bevy::gltf::GltfPlugin;
use bevy::mesh::MeshPlugin;
use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use bevy::world_serialization::WorldSerializationPlugin;

const USAGE: &str = "usage: bevy MODEL.glb COUNT CLIP [CLIP]";
const WARM_UP_FRAMES: usize = 5;
const FRAMES: usize = 60;

type Fallible<T> = Result<T, Box<dyn Error>>;

fn main() -> Fallible<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [path, count, clips @ ..] = arguments.as_slice() else { return Err(USAGE.into()) };
    let (path, count) = (PathBuf::from(path).canonicalize()?, count.parse::<usize>()?);
    if clips.is_empty() || count == 0 {
        return Err(USAGE.into());
    }

    let mut app = App::new();
    let file_path = path.parent().ok_or(USAGE)?.to_string_lossy().into_owned();
    app.add_plugins((MinimalPlugins, TransformPlugin, AssetPlugin { file_path, ..default() }))
        .add_plugins((WorldSerializationPlugin, ImagePlugin::default(), MeshPlugin))
        .add_plugins((GltfPlugin::default(), AnimationPlugin))
        .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_secs(1) / 60));
    while app.plugins_state() == PluginsState::Adding {}
    app.finish();
    app.cleanup();

    let model = load(&mut app, path.file_name().ok_or(USAGE)?.into())?;
    spawn(&mut app, &model, count, clips)?;
    (0..WARM_UP_FRAMES).for_each(|_| app.update());
    let mut milliseconds: Vec<f64> = (0..FRAMES)
        .map(|_| {
            let start = Instant::now();
            app.update();
            start.elapsed().as_secs_f64() * 1e3
        })
        .collect();
    milliseconds.sort_by(f64::total_cmp);

    let moving = moving_entities(&mut app);
    if moving < count {
        return Err(format!("only {moving} entities move, so the crowd is not playing").into());
    }
    println!(
        "{count} characters, {moving} moving entities: {:.2} ms a frame (median)",
        milliseconds[FRAMES / 2]
    );
    Ok(())
}

fn load(app: &mut App, name: PathBuf) -> Fallible<Handle<Gltf>> {
    let server = app.world().resource::<AssetServer>().clone();
    let model = server.load(name);
    loop {
        app.update();
        match server.recursive_dependency_load_state(&model) {
            RecursiveDependencyLoadState::Loaded => return Ok(model),
            RecursiveDependencyLoadState::Failed(error) => return Err(error.to_string().into()),
            _ => {}
        }
    }
}

/// A square grid, in which everyone blends `clips` evenly from a time of its own.
fn spawn(app: &mut App, model: &Handle<Gltf>, count: usize, clips: &[String]) -> Fallible<()> {
    let gltf = app.world().resource::<Assets<Gltf>>().get(model).ok_or("the model is gone")?;
    let scene = gltf.scenes.first().ok_or("the model has no scene")?.clone();
    let find =
        |name: &String| gltf.named_animations.get(name.as_str()).cloned().ok_or(format!("no clip `{name}`"));
    let (graph, nodes) = AnimationGraph::from_clips(clips.iter().map(find).collect::<Result<Vec<_>, _>>()?);
    let graph = app.world_mut().resource_mut::<Assets<AnimationGraph>>().add(graph);

    let side = count.isqrt();
    for index in 0..count {
        let place = Transform::from_xyz((index % side) as f32 * 2.0, 0.0, (index / side) as f32 * 2.0);
        app.world_mut().spawn((WorldAssetRoot(scene.clone()), place));
    }
    (0..2).for_each(|_| app.update());

    let world = app.world_mut();
    let players: Vec<Entity> = world.query_filtered::<Entity, With<AnimationPlayer>>().iter(world).collect();
    for (index, entity) in players.into_iter().enumerate() {
        let mut player = AnimationPlayer::default();
        for &node in &nodes {
            player.play(node).repeat().seek_to(index as f32 / count as f32);
        }
        world.entity_mut(entity).insert((player, AnimationGraphHandle(graph.clone())));
    }
    Ok(())
}

/// How many entities one more frame moves.
fn moving_entities(app: &mut App) -> usize {
    let places =
        |world: &mut World| world.query::<&GlobalTransform>().iter(world).copied().collect::<Vec<_>>();
    let before = places(app.world_mut());
    app.update();
    places(app.world_mut()).iter().zip(&before).filter(|(after, before)| after != before).count()
}
