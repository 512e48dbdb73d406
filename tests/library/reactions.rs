//! Characters that notice, signal, follow and ride each other.

use super::*;

fn at(engine: &Engine, entity: Entity) -> Vec3 {
    engine.read::<Transform>(entity).position
}

/// The cosine of the angle between the way that one faces and the way to the other.
fn facing(engine: &Engine, entity: Entity, other: Entity) -> f32 {
    engine.read::<Transform>(entity).facing.dot((at(engine, other) - at(engine, entity)).xz().normalize())
}

fn states(engine: &Engine) -> Vec<&str> {
    engine.everyone().into_iter().map(|entity| engine.state(entity).unwrap_or("-")).collect()
}

#[test]
fn the_nearest_with_the_tag_and_the_state_becomes_the_target_and_is_chased_or_fled() {
    let keys = "senses = { prey = { tag = 'sheep', state = 'graze' }, wolf.tag = 'wolves' }
        [characters.actor.states]
        lurk.transitions = [{ to = 'hunt', near.prey = 10 }]
        hunt = { move = { kind = 'chase', distance = 1.5 }, transitions = [{ to = 'stare', on = 'arrival' }] }
        stare = { move = false, face = true }
        graze = {}
        sleep = {}
        alert.transitions = [{ to = 'run', near.wolf = 13 }]
        run = { move = { kind = 'flee', distance = 20 }, transitions = [{ to = 'gone', not_near.wolf = 19 }] }
        gone.despawn = true";
    let crowds = [
        "tags = 'wolves'\nstate = 'lurk'",
        "tags = 'sheep'\nstate = 'sleep'",
        "state = 'graze'",
        "tags = 'sheep'\nstate = 'graze'",
        "state = 'alert'",
    ];
    let mut engine = load_actor(keys, &crowds_of_one(crowds));
    let all = engine.everyone();
    engine.run(0.5);
    assert_eq!((engine.target(all[0]), engine.target(all[4])), (Some(all[3]), Some(all[0])));
    assert_eq!(states(&engine), ["hunt", "sleep", "graze", "graze", "run"]);
    engine.run(16.0);
    assert_eq!(states(&engine), ["stare", "sleep", "graze", "graze"]);
    assert!((1.3..1.6).contains(&at(&engine, all[0]).distance(at(&engine, all[3]))));

    let before = at(&engine, all[0]);
    engine.set_target(all[0], Some(all[1])).unwrap();
    engine.run(1.0);
    assert!(facing(&engine, all[0], all[1]) > 0.999 && at(&engine, all[0]) == before);
}

#[test]
fn a_state_looks_at_and_reaches_for_the_target_and_lets_go() {
    let scene = "[characters.citizen]
        model = '(built-in)/cast/citizen.glb'
        look_at.joints = 'Head'
        ik.arm.joints = ['LeftUpperArm', 'LeftLowerArm', 'LeftHand']
        senses.other = {}
        states.wait = { play = 'Idle', transitions = [{ to = 'greet', near.other = 2, after = 0.5 }] }
        states.greet = { play = 'Idle', look = true, reach = 'arm', transitions = [{ to = 'done', after = 2 }] }
        states.done.play = 'Idle'
        [[crowds]]\ncount = 1\nstate = 'wait'\nstart = 'in-step'\n[[crowds]]\ncount = 1\nlayout.center = [0.5, 0.6]";
    let mut engine = Folder::new().load(scene);
    let [one, other] = engine.everyone()[..] else { panic!() };
    let hand = engine.names(engine.character("citizen").unwrap()).joint("LeftHand").unwrap();
    let gap = |engine: &Engine| {
        Vec3::from(engine.socket(one, hand).unwrap().translation).xz().distance(vec2(0.5, 0.6))
    };
    let at_rest = gap(&engine);
    engine.run(2.0);
    let look = engine.read::<LookAt>(one);
    assert!(
        look.weight > 0.99
            && look.target.xz().distance(at(&engine, other).xz()) < 1e-3
            && gap(&engine) < at_rest - 0.25
    );
    engine.run(2.0);
    assert!(engine.read::<LookAt>(one).weight == 0.0 && (gap(&engine) - at_rest).abs() < 0.05);
}

#[test]
fn a_fixed_one_is_walked_round_and_one_without_a_radius_is_walked_through() {
    for (state, is_in_the_way) in [
        ("move = false", true),
        ("move = false, radius = false", false),
        ("move = false, radius = 1.5", true),
    ] {
        let crowds = "[[crowds]]\ncount = 1\nstate = 'down'\nradius = 0.3\nmove.kind = 'wander'
            [[crowds]]\ncount = 49\nlayout = { center = [-8, 0], spacing = 0.7 }\nradius = 0.3\nmove = { kind = 'travel', by = [30, 0] }";
        let mut engine = load_actor(&format!("states.down = {{ {state} }}"), crowds);
        let mut nearest = f32::MAX;
        for _ in 0..400 {
            engine.run(STEP);
            let all = engine.ground_positions();
            assert_eq!(all[0], Vec2::ZERO);
            nearest = all[1..].iter().map(|it| it.length()).fold(nearest, f32::min);
        }
        assert_eq!(
            nearest > if state.contains("1.5") { 1.6 } else { 0.45 },
            is_in_the_way,
            "{state}: {nearest}"
        );
    }
}

#[test]
fn one_that_waits_faces_the_way_it_will_go() {
    let keys = "states = { wait = { pace = 0, transitions = [{ to = 'go', after = 2 }] }, go.transitions = [{ to = 'wait', on = 'arrival' }] }";
    let mut engine = load_actor(
        keys,
        &crowds_of_one([
            "state = 'wait'\nstart = 'in-step'\nmove = { kind = 'travel', by = [2, 0], speed = 2 }",
        ]),
    );
    let walker = engine.everyone()[0];
    assert_eq!(engine.read::<Transform>(walker).facing, Vec2::X);
    engine.run(5.0);
    assert!(
        states(&engine) == ["wait"] && engine.read::<Transform>(walker).facing.distance(Vec2::NEG_X) < 1e-3
    );
}

#[test]
fn a_blow_lands_with_its_event_a_panic_spreads_and_the_scene_can_start_it() {
    let keys = "parameters = { fear = 0, health = 3 }
        senses.all = {}
        events = { bow.blow = 0.25, wink.scream = 0.5 }
        signals = { blow = { add.health = -1, within = 4 }, scream = { to = 'all', within = 3.5, set.fear = 1 } }
        [characters.actor.states]
        calm = { play = 'sway', transitions = [{ to = 'panic', above.fear = 0.5 }] }
        panic = { play = 'wink', repeat = 'once' }
        aim = { play = 'sway', transitions = [{ to = 'strike', near.all = 4, fade = 0 }] }
        strike.play = 'bow'";
    let mut engine = load_actor(keys, &crowds_of_one(["state = 'aim'", "play = 'sway'", "play = 'sway'"]));
    let (all, health) = (engine.everyone(), actor_names(&engine).parameter("health").unwrap());
    let mut blows = 0.0;
    for _ in 0..64 {
        blows += engine.events().len() as f32;
        engine.run(STEP);
        assert_eq!(
            all.iter().map(|&it| engine.read::<Parameters>(it).get(health)).collect::<Vec<_>>(),
            [3.0, 3.0 - blows, 3.0]
        );
    }
    assert!(blows >= 3.0);

    let signal = "[[signals]]\nat = 1\ntag = 'first'\nset.fear = 1\n";
    let crowds = crowds_of_one([
        "state = 'calm'\ntags = 'first'",
        "state = 'calm'",
        "state = 'calm'",
        "play = 'sway'",
        "state = 'calm'",
    ]);
    let mut engine = load_actor(keys, &(crowds + signal));
    for (seconds, panicking) in [(0.9, 0), (0.3, 1), (0.55, 2), (0.55, 3), (3.0, 3)] {
        engine.run(seconds);
        assert_eq!(states(&engine).iter().filter(|&&state| state == "panic").count(), panicking);
    }
}

#[test]
fn a_formation_keeps_its_ranks_a_circle_faces_inward_and_a_dog_keeps_to_heel() {
    let crowds = "[[crowds]]\ncount = 12\ntags = 'troop'\ngroup = { size = 12, columns = 3, spacing = 1 }\nradius = 0.3
        move = { kind = 'path', points = [[0, 12], [30, 12]], speed = [1, 2] }
        [[crowds]]\ncount = 4\ngroup.size = 4\nlayout.center = [-20, 0]\nradius = 0.3
        [[crowds]]\ncount = 1\ntags = 'owner'\nlayout.center = [-40, 0]\nmove = { kind = 'travel', by = [-60, 0] }
        [[crowds]]\ncount = 1\nmove = { kind = 'follow', tag = 'owner', offset = [1, 0, -0.5] }";
    let mut engine = load_actor("", crowds);
    let all = engine.everyone();
    engine.run(22.0);
    assert!(engine.read::<Transform>(all[0]).facing.x > 0.99);
    for (number, &member) in all[..12].iter().enumerate() {
        let wanted = vec3(-((number / 3) as f32), 0.0, [0.0, 1.0, -1.0][number % 3]);
        assert!((at(&engine, member) - at(&engine, all[0])).distance(wanted) < 0.2, "{number}");
    }
    assert!((12..16).all(|member| facing(&engine, all[member], all[12 + [3, 2, 1, 0][member - 12]]) > 0.95));
    assert!((at(&engine, all[17]) - at(&engine, all[16])).distance(vec3(0.5, 0.0, 1.0)) < 0.1);
    assert_eq!([all[0], all[5], all[17]].map(|it| engine.leader(it)), [None, Some(all[0]), Some(all[16])]);

    let before = at(&engine, all[5]);
    engine.world_mut().despawn(all[0]).unwrap();
    engine.run(4.0);
    assert!(at(&engine, all[5]).distance(before) > 1.0, "a group without a leader goes on");
}

#[test]
fn a_rider_is_carried_on_a_joint_or_at_an_offset_and_dismounts() {
    let keys = "states = { sit.transitions = [{ to = 'off', after = 3 }], off.move = { kind = 'flee' } }";
    let crowds = "[[crowds]]\ncount = 2\ntags = 'mounts'\nplay = 'sway'\nsize = 1.5\nmove = { kind = 'orbit', speed = 3 }
        [[crowds]]\ncount = 1\nstate = 'sit'\nstart = 'in-step'\nradius = 0.3\nmove = { kind = 'ride', tag = 'mounts', joint = 'head' }";
    let mut engine = load_actor(keys, crowds);
    let [first, second, rider] = engine.everyone()[..] else { panic!() };
    let head = actor_names(&engine).joint("head").unwrap();
    let spawned = engine.spawn(engine.character("actor").unwrap(), Transform::at(Vec3::ZERO)).unwrap();
    engine.play(spawned, Playback::new(actor_names(&engine).clip("sway").unwrap()), 0.0).unwrap();
    engine.ride(spawned, second, None, vec3(0.0, 2.0, -1.0)).unwrap();
    assert!(
        engine.ride(first, rider, None, Vec3::ZERO).is_err() && engine.follow(first, first, Vec3::X).is_err()
    );
    for _ in 0..90 {
        engine.run(STEP);
        assert!(at(&engine, rider).distance(engine.socket(first, head).unwrap().translation.into()) < 0.03);
        let mount = engine.read::<Transform>(second);
        assert!(
            at(&engine, spawned)
                .distance(mount.position + (Vec3::Y * 2.0 - vec3(mount.facing.x, 0.0, mount.facing.y)) * 1.5)
                < 1e-4
        );
        assert!(!engine.world().satisfies::<&PersonalSpace>(rider));
    }
    engine.world_mut().despawn(second).unwrap();
    engine.run(3.0);
    assert!(
        [rider, spawned].iter().all(|&it| at(&engine, it).y == 0.0)
            && engine.world().satisfies::<&PersonalSpace>(rider)
    );
}

#[test]
fn a_character_is_like_another_and_false_switches_any_table_off() {
    let scene = format!(
        "{ACTOR}height = 2\nlayers.nod.clip = 'bow'\nstates = {{ a = {{ play = 'sway', pace = 2 }}, b = {{}} }}
        [characters.twin]\nlike = 'actor'\nscale = 3\nlayers.nod = false\nstates.a.play = 'wink'
        [[crowds]]\ncharacter = 'twin'\ncount = 1\nstate = 'a'\nradius = 1\nmove.kind = 'wander'\nemit = {{ rate = 1, lifetime = 1 }}"
    );
    let load = |sets: &[&str]| {
        Folder::new().load_with(&scene, &sets.iter().fold(exact(), |options, &set| options.set(set)))
    };
    let engine =
        load(&["crowds.0.emit=false", "crowds.0.radius=false", "crowds.0.look_at=false", "world=false"]);
    let (twin, names) = (engine.everyone()[0], engine.names(engine.character("twin").unwrap()));
    assert!(
        names.state("b").is_ok() && names.layer("nod").is_err() && actor_names(&engine).layer("nod").is_ok()
    );
    assert_eq!(engine.read::<Playback>(twin).clip(), names.clip("wink").unwrap());
    assert!(
        (engine.read::<Mover>(twin).velocity().length() - 2.6).abs() < 1e-3
            && !engine.world().satisfies::<&PersonalSpace>(twin)
    );
    assert!(actor_names(&load(&["characters.actor.layers=false"])).layer("nod").is_err());

    for (keys, cause) in [
        ("[characters.b]\nlike = 'c'\n[characters.c]\nlike = 'b'", "no earlier character is named `c`"),
        ("senses.a.tag = 'actr'", "did you mean `actor`"),
        ("states.a.transitions = [{ to = 'a', near.foe = 1 }]", "no sense is named `foe`"),
        ("events.bow.hit = 0\nsignals.hit.add.life = 1", "no parameter is named `life`"),
        ("[[crowds]]\ncount = 1\nmove = { kind = 'ride', tag = 'actor' }", "tag of earlier crowds"),
    ] {
        assert_contains(&Folder::new().load_error(&format!("{ACTOR}{keys}")), &[cause, "line"]);
    }
}

#[test]
fn an_emitter_spawns_in_surges() {
    let mut engine = load_actor(
        "",
        "[[crowds]]\ncount = 99\nemit = { rate = 8, at = 1, lasting = 2, every = 5, lifetime = 99 }",
    );
    let counts = [1.0, 2.0, 3.0, 1.0].map(|seconds| {
        engine.run(seconds);
        engine.world().len()
    });
    assert_eq!(counts, [0, 16, 16, 24]);
}

#[test]
fn in_the_battle_fighters_face_living_enemies_the_fallen_lie_still_and_riders_keep_their_saddles() {
    let options = exact().threads(2).count(3200);
    let mut engine =
        Engine::load(concat!(env!("CARGO_MANIFEST_DIR"), "/scenes/battle.toml"), &options).unwrap();
    let all = engine.everyone();
    let names: Vec<String> = engine.characters().map(|(_, name)| name.to_owned()).collect();
    let kind = |engine: &Engine, entity| {
        let index = engine.characters().position(|(id, _)| id == engine.read::<Member>(entity).character());
        names[index.unwrap()].as_str()
    };
    let is_down = |engine: &Engine, entity| matches!(engine.state(entity), Some("fall" | "down"));
    let mut fallen = std::collections::HashMap::new();
    let [mut fighting, mut engaged, mut riding, mut dismounted] = [0; 4];
    for _ in 0..150 {
        (0..8).for_each(|_| engine.simulate(STEP).unwrap());
        for &entity in &all {
            match engine.state(entity).unwrap() {
                "fall" | "down" => assert_eq!(
                    *fallen.entry(entity).or_insert(engine.read::<Transform>(entity)),
                    engine.read::<Transform>(entity)
                ),
                "guard" | "strike" | "reel" => {
                    let foe = engine.target(entity).unwrap();
                    let is_enemy =
                        kind(&engine, foe)[..3] != kind(&engine, entity)[..3] && !is_down(&engine, foe);
                    fighting += 1;
                    engaged += usize::from(
                        is_enemy
                            && at(&engine, foe).distance(at(&engine, entity)) < 2.0
                            && facing(&engine, entity, foe) > 0.85,
                    );
                    dismounted += usize::from(kind(&engine, entity).ends_with("rider"));
                }
                "ride" | "slash" => {
                    let horse = engine.leader(entity).unwrap();
                    let saddle =
                        engine.names(engine.read::<Member>(horse).character()).joint("Saddle").unwrap();
                    let gap = at(&engine, entity)
                        .distance(engine.socket(horse, saddle).unwrap().translation.into());
                    assert!(gap < 0.12, "{gap}");
                    riding += 1;
                }
                _ => {}
            }
        }
    }
    assert!(fighting > 5000 && engaged * 10 >= fighting * 9, "{engaged} of {fighting}");
    assert!(fallen.len() > 300 && riding > 1000 && dismounted > 0, "{} {riding} {dismounted}", fallen.len());
}
