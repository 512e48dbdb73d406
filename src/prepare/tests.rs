//! What a frame promises of culling and levels of detail, checked against each character's posed vertices.

use std::collections::{BTreeMap, BTreeSet};

use fearless_simd::{Level, dispatch, f32x8, prelude::*};
use glam::camera::rh::{proj::directx, view::look_at_mat4};
use glam::{Mat4, Vec3, Vec3Swizzles, Vec4Swizzles, vec3};
use hecs::Entity;

use super::impostors::FIRST_FIELD_WORD;
use super::visibility::{Spheres, Visibility};
use super::{Camera, Draw, MAX_VIEWS, Preparer, Settings, View};
use crate::assets::CharacterAsset;
use crate::crowd::Characters;
use crate::random::Random;
use crate::{Engine, Options, Outfit, Transform};

const SIZE: [u32; 2] = [320, 180];
const ASPECT: f32 = SIZE[0] as f32 / SIZE[1] as f32;
const EYE: Vec3 = vec3(3.0, 2.0, 40.0);

const DRESSED: &str = "
    camera = { position = [3, 2, 40], look_at = [0, 1, 0] }
    render.sun.elevation = 15
    crowds = [{ count = 603, size = [0.2, 2], play = ['Run', 'Cheer'], layout = { shape = 'scatter', spacing = 5 } }]
    [characters.a]
    model = 'cast/citizen.glb'
    slots.body = 'cast/citizen.glb#Body'
    slots.hair = ['none', 'cast/citizen.glb#Hair_Short', 'cast/wardrobe.glb#Hair_Bun']
    slots.hat = ['none', { part = 'cast/wardrobe.glb#Hat_Cap', hides = 'hair' }]";

fn load(options: Options) -> Engine {
    Engine::from_toml(DRESSED, "(built-in)", &options.size(SIZE[0], SIZE[1])).unwrap()
}

/// One character as it really is, whatever the frame says.
struct Truth {
    index: u32,
    scale: f32,
    /// The parts of its outfit that have triangles.
    parts: Vec<usize>,
    /// A sample of its posed vertices, in the world.
    vertices: Vec<Vec3>,
}

fn truths(engine: &Engine) -> Vec<Truth> {
    let asset = &engine.assets()[0];
    let mut query = engine.world().query::<(Entity, &Transform, &Outfit)>();
    let truths = query.iter().map(|(entity, transform, outfit)| {
        let snapshot = engine.snapshot(entity).unwrap();
        let pose = asset.pose(&snapshot.request);
        let sample = asset.geometry.vertices[..asset.geometry.full_detail_vertices].iter().step_by(41);
        let posed =
            sample.map(|vertex| vertex.deform(&asset.geometry.deltas, &asset.lods[0].skeleton, &pose)[0]);
        Truth {
            index: entity.id(),
            scale: transform.scale,
            parts: with_triangles(asset, asset.wardrobe.shown_parts(asset.wardrobe.shown(outfit.0))),
            vertices: posed.map(|position| snapshot.world_from_model.transform_point3(position)).collect(),
        }
    });
    truths.collect()
}

fn with_triangles(asset: &CharacterAsset, parts: impl Iterator<Item = usize>) -> Vec<usize> {
    parts.filter(|&part| !asset.submeshes(0, part).is_empty()).collect()
}

/// For each character in `draws`, by its index: its LOD, and the parts that are drawn, in order.
fn drawn<'a>(engine: &Engine, draws: impl Iterator<Item = Draw<'a>>) -> BTreeMap<u32, (usize, Vec<usize>)> {
    let asset = &engine.assets()[0];
    let indices: Vec<u32> = engine.frame().entity_ids().collect();
    let mut drawn = BTreeMap::<u32, (usize, Vec<usize>)>::new();
    for draw in draws {
        let parts = match draw.mesh.checked_sub(asset.wardrobe.parts().count()) {
            Some(merged) => with_triangles(asset, asset.wardrobe.shown_parts(asset.wardrobe.merged[merged])),
            None => vec![draw.mesh],
        };
        for &instance in draw.instances {
            let (lod, all_parts) = drawn.entry(indices[instance as usize]).or_insert((draw.lod, Vec::new()));
            assert_eq!(*lod, draw.lod, "one character has two LODs in one view");
            all_parts.extend(&parts);
            all_parts.sort_unstable();
        }
    }
    drawn
}

/// Whether `point` is in the picture, with its sides pushed out by `margin` metres or more.
fn is_inside(clip_from_world: Mat4, point: Vec3, margin: f32) -> bool {
    let clip = clip_from_world * point.extend(1.0);
    let slack = |axis: usize| {
        margin * (clip_from_world.row(axis).xyz().length() + clip_from_world.row(3).xyz().length())
    };
    clip.x.abs() <= clip.w + slack(0) && clip.y.abs() <= clip.w + slack(1)
}

/// Whoever has a vertex that `is_needed` is drawn, with each part exactly once. Nobody is drawn who is far
/// from that. `is_needed` takes a margin in metres.
#[track_caller]
fn assert_draws_who_is_needed(
    truths: &[Truth],
    drawn: &BTreeMap<u32, (usize, Vec<usize>)>,
    is_needed: impl Fn(Vec3, f32) -> bool,
) {
    const MAX_MARGIN_PER_SCALE: f32 = 4.0;
    for truth in truths {
        let needs = |margin: f32| truth.vertices.iter().any(|&vertex| is_needed(vertex, margin));
        match drawn.get(&truth.index) {
            Some((_, parts)) => {
                assert_eq!(*parts, truth.parts);
                assert!(needs(MAX_MARGIN_PER_SCALE * truth.scale), "{} is drawn for nothing", truth.index);
            }
            None => assert!(!needs(0.0), "{} is missing", truth.index),
        }
    }
    assert!((10..truths.len() * 3 / 4).contains(&drawn.len()), "{} are drawn", drawn.len());
}

#[test]
fn a_camera_draws_everyone_that_it_sees_and_every_caster_of_a_shadow_that_it_sees() {
    let levels = crate::simd::levels().into_iter().map(|level| (false, level));
    let options = Options::default();
    let _keeps_the_bake = load(options.clone().set("render.merge=false"));
    for (merge, level) in levels.chain([(true, Level::new())]) {
        let mut engine = load(options.clone().set(format!("render.merge={merge}")));
        engine.prepare_with(level, false);
        assert_eq!(engine.assets()[0].wardrobe.merged.is_empty(), !merge);
        engine.step(0.3).unwrap();
        let frame = engine.frame();
        let truths = truths(&engine);
        let clip_from_world = frame.view.clip_from_offset * Mat4::from_translation(-EYE);
        assert_draws_who_is_needed(&truths, &drawn(&engine, frame.draws()), |vertex, margin| {
            is_inside(clip_from_world, vertex, margin)
        });

        let to_sun = engine.cascade_settings().unwrap().to_sun;
        let mut shadows_from_outside = 0;
        assert_eq!(frame.shadow_count(), 4);
        for (shadow, cascade) in frame.view.cascades.iter().enumerate() {
            let casters = drawn(&engine, frame.shadow_draws(shadow));
            let is_served = |point: Vec3| {
                let depth = (clip_from_world * point.extend(1.0)).w;
                is_inside(clip_from_world, point, 0.0) && (cascade.near..cascade.far).contains(&depth)
            };
            for truth in &truths {
                // The shadow of a vertex may fall on anything between it and the ground.
                let shadow_of =
                    |vertex: Vec3| [0.0, 0.5, 1.0].map(|fall| vertex - to_sun * (fall * vertex.y / to_sun.y));
                if truth.vertices.iter().any(|&vertex| shadow_of(vertex).into_iter().any(is_served)) {
                    assert_eq!(casters.get(&truth.index).map(|caster| &caster.1), Some(&truth.parts));
                    shadows_from_outside +=
                        usize::from(!truth.vertices.iter().any(|&vertex| is_served(vertex)));
                }
            }
            assert!(casters.len() < truths.len() / 2);
        }
        assert!(shadows_from_outside > 5, "{shadows_from_outside}");
    }
}

#[test]
fn any_matrices_draw_everyone_that_they_see() {
    let mut engine = load(Options::default());
    engine.simulate(0.3).unwrap();
    let truths = truths(&engine);
    let view_from_world = look_at_mat4(EYE, Vec3::Y, vec3(0.3, 1.0, 0.0).normalize());
    let off_centre = Mat4::from_translation(vec3(0.7, 0.0, 0.0));
    let projections = [
        directx::perspective(0.8, ASPECT, 0.1, 500.0),
        directx::perspective_infinite_reverse(0.8, ASPECT, 0.1),
        off_centre * directx::perspective(0.6, ASPECT, 0.1, 500.0),
        Mat4::from_scale(vec3(1.0, -1.0, 1.0)) * directx::perspective(0.8, ASPECT, 0.1, 500.0),
        directx::orthographic(-16.0, 16.0, -9.0, 9.0, -500.0, 500.0),
    ];
    let sun = directx::orthographic(-20.0, 20.0, -20.0, 20.0, 0.0, 1.0)
        * look_at_mat4(vec3(-9.0, 20.0, 5.0), Vec3::ZERO, Vec3::Y);
    let spot = directx::perspective(1.2, 1.0, 1.0, 90.0)
        * look_at_mat4(vec3(30.0, 25.0, 0.0), vec3(30.0, 0.0, 9.0), Vec3::Y);
    for clip_from_view in projections {
        let view = View::new(view_from_world, clip_from_view, SIZE).unwrap();
        engine.set_view(view.with_shadow(sun, [512; 2]).unwrap().with_shadow(spot, [512; 2]).unwrap());
        engine.prepare().unwrap();
        let frame = engine.frame();
        let views = [
            (clip_from_view * view_from_world, drawn(&engine, frame.draws())),
            (sun, drawn(&engine, frame.shadow_draws(0))),
            (spot, drawn(&engine, frame.shadow_draws(1))),
        ];
        for (clip_from_world, drawn) in views {
            assert_draws_who_is_needed(&truths, &drawn, |vertex, margin| {
                is_inside(clip_from_world, vertex, margin)
            });
        }
        assert_eq!(frame.shadow_draws(2).len(), 0);
    }

    // A far plane culls too.
    engine.set_view(View::new(view_from_world, directx::perspective(0.8, ASPECT, 0.1, 45.0), SIZE).unwrap());
    engine.prepare().unwrap();
    assert!(
        engine
            .frame()
            .instances()
            .iter()
            .all(|instance| Vec3::from(instance.position).xz().distance(EYE.xz()) < 65.0)
    );
}

#[test]
fn a_lod_strays_by_no_more_pixels_than_the_quality_and_is_not_much_finer_than_that() {
    let fov = 45_f32.to_radians();
    let view_from_world = look_at_mat4(EYE, Vec3::Y, Vec3::Y);
    let perspective =
        View::new(view_from_world, directx::perspective(fov, ASPECT, 0.1, 500.0), SIZE).unwrap();
    let orthographic =
        View::new(view_from_world, directx::orthographic(-16.0, 16.0, -9.0, 9.0, -500.0, 500.0), SIZE)
            .unwrap();
    let per_metre_in_perspective = |distance: f32| SIZE[1] as f32 / (2.0 * (fov / 2.0).tan() * distance);
    type PixelsPerMetre<'a> = &'a dyn Fn(f32) -> f32;
    let cases: [(Option<View>, PixelsPerMetre); 3] = [
        (None, &per_metre_in_perspective),
        (Some(perspective), &per_metre_in_perspective),
        (Some(orthographic), &|_| 10.0),
    ];

    let mut engine = load(Options::default());
    let quality = engine.tuning().quality;
    for (view, pixels_per_metre) in cases {
        view.into_iter().for_each(|view| engine.set_view(view));
        engine.step(0.1).unwrap();
        let lods = &engine.assets()[0].lods;
        let drawn = drawn(&engine, engine.frame().draws());
        for truth in truths(&engine) {
            let Some(&(lod, _)) = drawn.get(&truth.index) else { continue };
            let nearest = truth.vertices.iter().map(|vertex| vertex.distance(EYE)).fold(f32::MAX, f32::min);
            let pixels = |lod: usize| lods[lod].error * truth.scale * pixels_per_metre(nearest);
            assert!(pixels(lod) <= quality * 1.001, "{} pixels at LOD {lod}", pixels(lod));
            if lod + 1 < lods.len() && nearest > 10.0 {
                assert!(pixels(lod + 1) > quality / 2.0, "LOD {} would do", lod + 1);
            }
        }
        assert!(BTreeSet::from_iter(drawn.values().map(|entry| entry.0)).len() >= 3);
    }
}

#[test]
fn a_new_character_inherits_no_pose_from_the_one_whose_index_it_takes() {
    let scene = "characters.a.model = 'cast/citizen.glb'\nshortcuts = { share = false, lod = false }";
    let mut engine = Engine::from_toml(scene, "(built-in)", &Options::default()).unwrap();
    engine.set_camera(Camera::new(vec3(0.0, 1.0, 5000.0), Vec3::Y));
    let kind = engine.character("a").unwrap();
    let mut entity = engine.spawn(kind, Transform::at(Vec3::ZERO)).unwrap();
    let mut reused_poses = 0;
    for frames in 4..8 {
        for _ in 0..frames {
            engine.step(1.0 / 60.0).unwrap();
            reused_poses += 1 - engine.counts().posed[0];
        }
        engine.world_mut().despawn(entity).unwrap();
        let index = entity.id();
        entity = engine.spawn(kind, Transform::at(Vec3::ZERO)).unwrap();
        engine.step(1.0 / 60.0).unwrap();
        assert_eq!((entity.id(), engine.counts().posed[0]), (index, 1));
    }
    assert!(reused_poses > 4);
}

#[test]
fn an_entity_that_is_only_reserved_leaves_the_indices_in_range() {
    let mut engine = load(Options::default().count(3));
    let first = engine.world().iter().next().unwrap().entity();
    engine.world_mut().despawn(first).unwrap();
    engine.world().reserve_entity();
    engine.prepare().unwrap();
    assert_eq!(engine.counts().simulated, 2);
}

#[test]
fn at_every_simd_level_an_impostor_has_the_place_pose_and_looks_of_its_instance() {
    let scene = format!(
        "{DRESSED}\ntints.skin = ['#ff0000', '#00ff00', '#0000ff']\nslots.legs = ['none', 'cast/citizen.glb#Hair_Short']"
    );
    let options = Options::default().size(SIZE[0], SIZE[1]).set("shortcuts.throttle=false");
    let mut engine = Engine::from_toml(&scene, "(built-in)", &options).unwrap();
    engine.set_camera(Camera::new(vec3(0.0, 90.0, 400.0), Vec3::ZERO));
    // A part of another kind may name an option that the slot lacks.
    engine.world_mut().query_mut::<&mut Outfit>().into_iter().step_by(7).for_each(|outfit| outfit.0[1] = 200);
    engine.step(0.3).unwrap();
    let outfits: BTreeMap<u32, Outfit> =
        engine.world().query::<(Entity, &Outfit)>().iter().map(|(it, outfit)| (it.id(), *outfit)).collect();
    let wardrobe = &engine.assets()[0].wardrobe;
    let instances = engine.frame().instances().iter().zip(engine.frame().entity_ids());
    let expected: BTreeSet<_> = instances
        .map(|(it, index)| {
            let shown = wardrobe.shown(outfits[&index].0).map(|option| u32::from(option.wrapping_add(1)));
            (it.position.map(f32::to_bits), it.palette, it.tints, shown[..4].to_vec())
        })
        .collect();
    assert_eq!(expected.len(), 603);

    for level in crate::simd::levels() {
        engine.prepare_with(level, true);
        engine.prepare().unwrap();
        let super::Impostors { layout, records, .. } = engine.frame().impostors;
        let found = records.chunks(layout.words).map(|record| {
            let read = |field: &super::impostors::Field| {
                record[field.word as usize] >> field.shift & ((1 << field.bits) - 1)
            };
            let fields = &layout.kinds[0];
            (
                [record[0], record[1], record[2]],
                record[4],
                read(&fields.tints),
                fields.slots.iter().map(read).collect(),
            )
        });
        assert!(
            records.len() == 603 * layout.words && found.collect::<BTreeSet<_>>() == expected,
            "{level:?}"
        );
    }
}

#[test]
fn what_is_decided_for_a_whole_run_holds_for_each_sphere_in_it() {
    let mut engine = load(Options::default());
    engine.prepare().unwrap();
    let visibility = Visibility::new(engine.frame().view);
    let mut random = Random::new(1);
    let mut point =
        |metres: f32| Vec3::from([1.0, 0.2, 1.0].map(|share| random.between(-metres, metres) * share));
    let mut outcomes = BTreeSet::new();
    for number in 0..20_000 {
        let center = point([60.0, 900.0, 5000.0][number % 3]);
        let offsets = [(); 8].map(|()| center + point(30.0).clamp_length_max(20.0));
        dispatch!(Level::new(), simd => {
            let common = visibility.common_views(simd, center, center.y + EYE.y, 20.0, 3.0);
            let offset = [0, 1, 2].map(|axis| f32x8::from_fn(simd, |lane| offsets[lane][axis]));
            let radius = f32x8::from_fn(simd, |lane| [3.0, 0.0][lane % 2]);
            let views = visibility.views(simd, &Spheres { offset, height: offset[1] + EYE.y, radius });
            assert!(common.is_none_or(|common| views.to_array() == [common; 8]));
            outcomes.insert(common);
        });
    }
    assert_eq!(outcomes, BTreeSet::from([None, Some(0), Some(1)]));
}

#[test]
fn a_slot_with_many_options_draws_each_wearer_once() {
    let options = (0..30).map(|it| format!("{{ part = 'cast/citizen.glb#Hair_Short', name = 'wig{it}' }}"));
    let scene = format!("{DRESSED}\nslots.wig = [{}]", options.collect::<Vec<_>>().join(", "));
    let options = Options { simplify: false, ..Options::default().no_shortcuts() };
    let mut engine = Engine::from_toml(&scene, "(built-in)", &options).unwrap();
    engine.prepare().unwrap();
    let drawn = drawn(&engine, engine.frame().draws());
    assert!(truths(&engine).iter().all(|truth| drawn[&truth.index].1 == truth.parts));
}

#[test]
fn records_of_any_length_are_the_same_whether_their_run_shares_a_band_or_not() {
    let mut engine = load(Options::default().set("shortcuts.throttle=false"));
    engine.set_camera(Camera::new(vec3(0.0, 90.0, 900.0), Vec3::ZERO));
    engine.step(0.3).unwrap();
    let (shortcuts, quality) = (engine.tuning().shortcuts, engine.tuning().quality);
    let settings = Settings {
        shortcuts,
        quality,
        can_draw_impostors: true,
        max_palette_bytes: u64::MAX,
        ..Settings::default()
    };
    // Without frustum culling the shadow view takes everyone too, so no run is measured as one.
    let unculled =
        Settings { shortcuts: crate::scene::Shortcuts { cull: false, ..shortcuts }, ..settings.clone() };
    let elsewhere = directx::orthographic(9000.0, 9001.0, 0.0, 1.0, 0.0, 1.0);
    let view = engine.frame().view.clone().with_shadow(elsewhere, [1, 1]).unwrap();
    for words in 6..=9 {
        let [whole, staged] = [&settings, &unculled].map(|settings| {
            let mut preparer = Preparer::new(engine.assets().to_vec());
            preparer.impostors.layout.words = words;
            let view = view.clone();
            Characters::with_chunks(engine.world(), |chunks| preparer.cull(chunks, 603, view, settings))
                .unwrap();
            let mut records: Vec<_> = preparer.impostors.records.chunks(words).map(<[u32]>::to_vec).collect();
            records.iter_mut().for_each(|record| record[FIRST_FIELD_WORD as usize] &= !0 << MAX_VIEWS | 1);
            records
        });
        assert_eq!(whole.len(), 603);
        assert!(whole != staged, "their bands should order them differently");
        assert!(BTreeSet::from_iter(whole) == BTreeSet::from_iter(staged), "{words} words");
    }
}
