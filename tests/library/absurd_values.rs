//! Absurd scenes and components: a refusal or a finite pose, and never a panic.

use super::*;

fn has_finite_poses(engine: &Engine) -> bool {
    let everyone = engine.everyone().into_iter().map(|entity| engine.palette(entity).unwrap());
    // The texels include morph bit masks. Those can look like NaN only with 24 channels or more.
    engine
        .frame()
        .palette_regions()
        .iter()
        .flat_map(|region| region.texels().as_flattened())
        .all(|number| number.is_finite())
        && everyone.flat_map(|palette| palette.model_from_mesh).all(|entry| entry.1.is_finite())
}

/// Whether `scene` loaded. Panics unless it either plays with finite poses or is refused with a line number.
fn survives(folder: &Folder, scene: &str, change: &str) -> bool {
    let options = Options::default().threads(1);
    let attempt = || match Engine::from_toml(scene, folder.path(), &options) {
        Err(error) => Err(error.to_string()),
        Ok(mut engine) => Ok([STEP, 0.4, STEP].into_iter().all(|seconds| {
            engine.step(seconds).unwrap();
            let mut places = engine.world().query::<&Transform>();
            has_finite_poses(&engine)
                && places.iter().all(|it| it.position.is_finite() && it.facing.is_normalized())
        })),
    };
    match std::panic::catch_unwind(std::panic::AssertUnwindSafe(attempt)) {
        Ok(Ok(true)) => true,
        Ok(Err(message)) if message.contains("(scene), line ") || message.contains("no [characters") => false,
        other => panic!("{change}: {other:?}"),
    }
}

/// The byte range of every scalar value in a scene.
fn values(text: &str) -> Vec<std::ops::Range<usize>> {
    fn collect(value: &toml::Spanned<toml::de::DeValue>, spans: &mut Vec<std::ops::Range<usize>>) {
        match value.get_ref() {
            toml::de::DeValue::Table(table) => table.values().for_each(|inner| collect(inner, spans)),
            toml::de::DeValue::Array(items) => items.iter().for_each(|inner| collect(inner, spans)),
            _ => spans.push(value.span()),
        }
    }
    let mut spans = Vec::new();
    toml::de::DeTable::parse(text).unwrap().get_ref().values().for_each(|value| collect(value, &mut spans));
    spans
}

fn replaced(text: &str, span: std::ops::Range<usize>, value: &str) -> String {
    [&text[..span.start], value, &text[span.end..]].concat()
}

#[test]
fn every_number_may_be_absurd() {
    let folder = folder_for_every_key();
    let mut loaded = 0;
    for span in values(EVERY_KEY).into_iter().filter(|span| EVERY_KEY[span.clone()].parse::<f32>().is_ok()) {
        let line = EVERY_KEY[..span.end].lines().last().unwrap();
        for number in ["nan", "inf", "-inf", "1e39"] {
            assert!(
                !survives(&folder, &replaced(EVERY_KEY, span.clone(), number), line),
                "{line} took {number}"
            );
        }
        for number in ["0", "-1", "1e-6", "1e-42", "1000000000", "-1e9"] {
            let change = format!("{line} as {number}");
            loaded += usize::from(survives(&folder, &replaced(EVERY_KEY, span.clone(), number), &change));
        }
    }
    assert!(loaded > 300, "{loaded}");
}

#[test]
fn seeded_damage_to_a_scene_is_refused_at_a_line_or_plays() {
    let others = [
        "0",
        "1e9",
        "-1e9",
        "1e-6",
        "''",
        "[]",
        "{}",
        "true",
        "[[]]",
        "'none'",
        "'狐'",
        "1979-05-27",
        "\"\\\"",
    ];
    let folder = folder_for_every_key();
    let spans = values(EVERY_KEY);
    let mut loaded = 0;
    for seed in 0..600 {
        let mut random = Random::new(seed);
        let span = spans[random.below(spans.len())].clone();
        let other = spans[random.below(spans.len())].clone();
        let mut lines: Vec<&str> = EVERY_KEY.lines().collect();
        let scene = match seed % 5 {
            0 => replaced(EVERY_KEY, span, others[random.below(others.len())]),
            1 => replaced(EVERY_KEY, span, &EVERY_KEY[other]),
            2 => EVERY_KEY[..random.below(EVERY_KEY.len())].to_owned(),
            3 => {
                (0..3).for_each(|_| _ = lines.remove(random.below(lines.len())));
                lines.join("\n")
            }
            _ => {
                let mut sorted = spans.clone();
                sorted.sort_by_key(|span| std::cmp::Reverse(span.start));
                sorted.retain(|span| EVERY_KEY[span.clone()].parse::<f32>().is_ok() && random.below(40) == 0);
                sorted
                    .into_iter()
                    .fold(EVERY_KEY.to_owned(), |text, span| replaced(&text, span, others[random.below(4)]))
            }
        };
        loaded += usize::from(survives(&folder, &scene, &format!("seed {seed}")));
    }
    assert!((60..540).contains(&loaded), "{loaded}");
}

#[test]
fn odd_values_in_components_spoil_no_pose_and_nobody_else() {
    let folder = folder_for_every_key();
    let engine = folder.load(EVERY_KEY);
    let names = actor_names(&engine);
    let jaw = names.morph("jaw").unwrap();
    let nod = names.layer("nod").unwrap();
    let arm = names.limb("arm").unwrap();
    let fear = names.parameter("fear").unwrap();
    let bow = names.clip("bow").unwrap();
    let leap = names.state("leap").unwrap();
    type Write<'a> = &'a dyn Fn(&mut Engine, Entity, f32);
    let writes: [Write; 18] = [
        &|engine, it, odd| engine.edit::<Transform>(it).position = Vec3::splat(odd),
        &|engine, it, odd| engine.edit::<Transform>(it).facing = Vec2::splat(odd),
        &|engine, it, odd| engine.edit::<Transform>(it).scale = odd,
        &|engine, it, odd| engine.edit::<Playback>(it).speed = odd,
        &|engine, it, odd| engine.edit::<Playback>(it).set_progress(odd),
        &|engine, it, odd| engine.edit::<Mover>(it).speed = odd,
        &|engine, it, odd| engine.edit::<Mover>(it).go_to(Vec2::splat(odd)),
        &|engine, it, odd| engine.world_mut().insert_one(it, PersonalSpace::new(odd)).unwrap(),
        &|engine, it, odd| engine.edit::<MorphWeights>(it).set(jaw, odd),
        &|engine, it, odd| engine.edit::<Layers>(it).fade(nod, odd, odd),
        &|engine, it, odd| engine.edit::<Parameters>(it).set(fear, odd),
        &|engine, it, odd| engine.edit::<Reach>(it).set(arm, Vec3::splat(odd), 1.0),
        &|engine, it, odd| engine.edit::<Reach>(it).set(arm, Vec3::ONE, odd),
        &|engine, it, odd| *engine.edit(it) = LookAt::new(Vec3::splat(odd)),
        &|engine, it, odd| engine.edit::<LookAt>(it).weight = odd,
        &|engine, it, odd| *engine.edit(it) = Blend::new([(bow, odd), (bow, odd)]).unwrap(),
        &|engine, it, odd| {
            engine.play(it, Playback::new(bow), odd).and_then(|()| engine.enter(it, leap, odd)).unwrap()
        },
        &|engine, _, odd| {
            let mut camera = Camera::new(Vec3::splat(odd), Vec3::ZERO);
            camera.fov = odd;
            engine.set_camera(camera);
        },
    ];
    for (index, write) in writes.into_iter().enumerate() {
        for odd in [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, f32::MAX, -1e20, -1.0, 0.0, 1e-42] {
            for options in [exact(), Options::default().threads(1).set("shortcuts.throttle=true")] {
                let mut engine = folder.load_with(EVERY_KEY, &options);
                let all = engine.everyone();
                engine.world_mut().remove_one::<PersonalSpace>(all[1]).unwrap();
                all[..2].iter().for_each(|&entity| write(&mut engine, entity, odd));
                for seconds in [STEP, 1e-42, 0.3, 1e-8, STEP] {
                    engine.step(seconds).unwrap();
                    assert!(has_finite_poses(&engine), "write {index} of {odd}");
                }
                assert!(
                    engine.ground_positions()[2..].iter().all(|place| place.length() < 20.0),
                    "write {index} of {odd}"
                );
                assert!(
                    all[..2].iter().all(|&it| engine.read::<Mover>(it).velocity().is_finite()),
                    "{index} of {odd}"
                );
            }
        }
    }
}
