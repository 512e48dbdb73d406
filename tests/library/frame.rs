//! The frame that a program reads to draw the crowd with a renderer of its own.

use std::collections::{BTreeSet, HashMap};

use glam::Mat4;
use glam::camera::rh::proj::directx;
use glam::camera::rh::view::look_at_mat4;
use throng::frame::{Draw, View};

use super::*;

pub const SIZE: [u32; 2] = [640, 360];

fn perspective() -> Mat4 {
    directx::perspective(0.8, 16.0 / 9.0, 0.1, 5000.0)
}

pub fn view_from(eye: Vec3, target: Vec3) -> View {
    View::new(look_at_mat4(eye, target, Vec3::Y), perspective(), SIZE).unwrap()
}

/// The `clip_from_world` of a light above the origin that covers `metres` to each side.
fn sun(metres: f32) -> Mat4 {
    directx::orthographic(-metres, metres, -metres, metres, 0.0, 500.0)
        * look_at_mat4(vec3(20.0, 200.0, 0.0), Vec3::ZERO, Vec3::Z)
}

/// Checks one draw against the asset and against [`Engine::palette`].
fn assert_draw_agrees(engine: &Engine, draw: &Draw, vertices: &[throng::asset::Vertex]) {
    let frame = engine.frame();
    let asset = engine.asset(draw.character).unwrap();
    let lod = asset.lods().nth(draw.lod).unwrap();
    let used = vertex_indices(asset, draw.lod, draw.mesh);
    for vertex in used.iter().map(|&index| &vertices[index]) {
        assert!(vertex.palette_indices.iter().all(|&entry| usize::from(entry) < lod.palette_len));
        assert!(vertex.morph_deltas.iter().all(|delta| delta.channel < lod.morph_channels));
        assert!(vertex.weights[lod.max_influences..].iter().all(|&weight| weight == 0.0));
        assert!((vertex.weights.iter().sum::<f32>() - 1.0).abs() < 1e-4);
    }

    let ids: Vec<u32> = frame.entity_ids().collect();
    let everyone = engine.everyone();
    for &instance in draw.instances {
        let entity = *everyone.iter().find(|entity| entity.id() == ids[instance as usize]).unwrap();
        assert_eq!(engine.read::<Member>(entity).character(), draw.character);
        let full = engine.palette(entity).unwrap();
        let world_from_model = frame.instances()[instance as usize].world_from_model();
        assert!(world_from_model.abs_diff_eq(full.world_from_model, 1e-5));

        let pose = frame.pose(draw, instance);
        assert_eq!(pose.palette().len(), lod.palette_len);
        assert!(pose.morph_weights().len() >= lod.morph_channels);
        for (found, (_, expected)) in pose.palette().zip(full.model_from_mesh) {
            assert!(found.abs_diff_eq(expected, 1e-4), "LOD {}: {found} against {expected}", draw.lod);
        }
    }
}

#[test]
fn every_draw_agrees_with_its_characters_at_every_lod_and_in_shadow_views() {
    let scene = "shortcuts = { throttle = false, share = false }
        characters = { citizen.model = 'cast/citizen.glb', dog = { model = 'cast/dog.glb', scale = 2, lift = 0.1 } }";
    let mut engine = Engine::from_toml(scene, scenes(), &Options::default()).unwrap();
    let kinds: Vec<_> = engine.characters().map(|(kind, _)| kind).collect();
    // The first character stands behind the camera, where only the lights see it.
    for (index, metres) in (0..).zip([-30.0, 1.5, 2.0, 4.0, 8.0, 15.0, 30.0, 60.0, 120.0, 240.0]) {
        for &kind in &kinds {
            let mut transform = Transform::at(vec3(0.0, 0.0, -metres)).with_heading(40.0 * index as f32);
            transform.scale = 0.8 + 0.05 * index as f32;
            let entity = engine.spawn(kind, transform).unwrap();
            let walk = engine.names(kind).clip("Walk").unwrap();
            engine
                .play(entity, Playback::new(walk).with(1.0 + 0.1 * index as f32, Repeat::Loop), 0.0)
                .unwrap();
        }
    }
    let view = view_from(Vec3::Y, vec3(0.0, 1.0, -1.0)).with_shadow(sun(40.0), [4096; 2]).unwrap();
    engine.set_view(view.with_shadow(sun(100.0), [512; 2]).unwrap());
    engine.step(0.3).unwrap();

    let frame = engine.frame();
    assert_eq!(frame.entity_ids().count(), frame.instances().len());
    assert_eq!((frame.shadow_count(), frame.shadow_draws(2).len(), frame.shadow_draws(9).len()), (2, 0, 0));
    let main: Vec<Draw> = frame.draws().collect();
    let shadows: Vec<Draw> = (0..2).flat_map(|shadow| frame.shadow_draws(shadow)).collect();
    let lods = |draws: &[Draw]| draws.iter().map(|draw| draw.lod).collect::<BTreeSet<_>>();
    assert!(lods(&main).len() >= 4 && lods(&shadows).len() >= 2, "{:?} {:?}", lods(&main), lods(&shadows));
    let in_main = |instance: &u32| main.iter().any(|draw| draw.instances.contains(instance));
    assert!(!shadows.iter().flat_map(|draw| draw.instances).all(in_main));

    for kind in kinds {
        let vertices: Vec<_> = engine.asset(kind).unwrap().vertices().collect();
        for draw in main.iter().chain(&shadows).filter(|draw| draw.character == kind) {
            assert_draw_agrees(&engine, draw, &vertices);
        }
    }
}

#[test]
fn morph_weights_are_those_of_the_clip_and_the_program() {
    let crowds = crowds_of_one(
        ["", "morphs.jaw = -0.75"].map(|keys| format!("play = 'wink'\nstart = 'in-step'\n{keys}")),
    );
    let mut engine = load_actor("", &crowds);
    engine.run(0.25);
    for (entity, expected) in engine.everyone().into_iter().zip([vec2(0.5, 0.0), vec2(0.5, -0.75)]) {
        let (_, weights) = engine.drawn(entity).pose();
        assert!(weights.len() == 2 && Vec2::from_slice(&weights).abs_diff_eq(expected, 1e-3), "{weights:?}");
    }
}

#[test]
fn a_frame_is_empty_at_first_and_then_borrows_the_engines_buffers() {
    let mut engine = load_actor("", "[[crowds]]\ncount = 5");
    assert!(engine.frame().instances().is_empty() && engine.frame().draws().len() == 0);
    engine.run(STEP);
    let [first, second] = [engine.frame(), engine.frame()];
    assert_eq!(first.instances().len(), 5);
    assert!(std::ptr::eq(first.instances(), second.instances()));
    assert!(std::ptr::eq(first.palette_regions(), second.palette_regions()));
    let draw = first.draws().next().unwrap();
    assert!(std::ptr::eq(draw.instances, second.draws().next().unwrap().instances));
    let weights = first.pose(&draw, draw.instances[0]).morph_weights().as_ptr();
    let mut regions = second.palette_regions().iter();
    assert!(regions.any(|region| region.texels().as_flattened().as_ptr_range().contains(&weights)));
}

#[test]
fn a_region_keeps_its_version_until_its_texels_or_its_address_change() {
    let scene = format!(
        "shortcuts.share = false\n{ACTOR}[[crowds]]\ncount = 400\nplay = 'sway'\nspeed = [0.05, 0.5]
        emit = {{ rate = 400, lifetime = 60 }}"
    );
    let mut engine = Folder::new().load_with(&scene, &Options::default());
    engine.set_view(view_from(vec3(0.0, 20.0, 60.0), Vec3::ZERO));
    let mut by_version = HashMap::new();
    let mut before: Vec<(u64, (u32, Vec<u32>))> = Vec::new();
    let mut kept = 0;
    let mut moved = 0;
    for _ in 0..48 {
        engine.run(STEP);
        let regions = engine.frame().palette_regions().iter();
        let now: Vec<_> = regions
            .map(|region| {
                (region.version(), (region.address(), bytemuck::cast_slice(region.texels()).to_vec()))
            })
            .collect();
        for (version, contents) in &now {
            assert_eq!(contents.0 % 2048, 0);
            assert!(by_version.entry(*version).or_insert_with(|| contents.clone()) == contents);
        }
        // An empty region costs no upload, so its version may change freely. Region 0 holds baked palettes.
        for (index, (old, new)) in
            before.iter().zip(&now).enumerate().filter(|(_, (_, new))| !new.1.1.is_empty())
        {
            assert_eq!(old.0 == new.0, old.1 == new.1, "region {index}");
            kept += usize::from(index > 0 && old == new);
            moved += usize::from(old.1.0 != new.1.0 && old.1.1 == new.1.1);
        }
        before = now;
    }
    assert!(kept > 0 && moved > 0, "{kept} kept, {moved} moved");
}

#[test]
fn a_view_refuses_singular_matrices_empty_sizes_and_a_fifth_shadow() {
    let refusal = |view: Result<View, Error>, words: &str| {
        let error = view.unwrap_err();
        assert_contains(&error.to_string(), &[words]);
        error.kind()
    };
    let view = || view_from(Vec3::ONE, Vec3::ZERO);
    let mut kinds = Vec::new();
    for singular in [Mat4::ZERO, Mat4::NAN, Mat4::from_scale(vec3(1.0, 0.0, 1.0))] {
        kinds.push(refusal(View::new(singular, perspective(), SIZE), "`view_from_world`"));
        kinds.push(refusal(View::new(Mat4::IDENTITY, singular, SIZE), "`clip_from_view`"));
        kinds.push(refusal(view().with_shadow(singular, SIZE), "`clip_from_world`"));
    }
    for size in [[0, 1], [1, 0]] {
        kinds.push(refusal(View::new(Mat4::IDENTITY, perspective(), size), "pixel"));
        kinds.push(refusal(view().with_shadow(sun(10.0), size), "pixel"));
    }
    assert_eq!(kinds, [ErrorKind::InvalidArgument; 13]);

    let full = (0..4).fold(view(), |view, _| view.with_shadow(sun(10.0), SIZE).unwrap());
    assert_eq!(refusal(full.with_shadow(sun(10.0), SIZE), "at most 4"), ErrorKind::LimitExceeded);
}
