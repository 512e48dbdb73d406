//! Seeded scenes that combine all keys, and what must hold whatever the combination.

use std::collections::HashMap;

use super::*;

const STATES: [&str; 4] = ["a", "b", "c", "d"];
/// The most that a crowd's speed times a state's pace can be, and the most that root motion adds.
const MAX_SPEED: f32 = 3.0 * 2.0;
const MAX_ROOT_MOTION: f32 = 2.0 * 2.0 * 1.5 * 1.3;

/// Writes a scene, one random choice at a time.
struct Author {
    random: Random,
    has_places: bool,
}

impl Author {
    fn one_of(&mut self, options: &[&str]) -> String {
        let state = STATES[self.random.below(STATES.len())];
        options[self.random.below(options.len())].replace("STATE", state)
    }

    /// Each line of `choices` is left out, or gives one of its options, which `|` separates.
    fn some_of(&mut self, choices: &str, separator: &str) -> String {
        let mut text = String::new();
        for line in choices.lines() {
            let options: Vec<&str> =
                line.trim().split(" | ").filter(|it| self.has_places || !it.contains("'@")).collect();
            if !options.is_empty() && self.random.below(2) == 0 {
                text += &(self.one_of(&options).replace("'@", "'") + separator);
            }
        }
        text
    }

    fn state(&mut self, name: &str) -> String {
        let keys = "play = 'stride' | play = 'go' | play = ['sway', 'dance'] | play = { bow = 1, wink = 2 }
            repeat = 'once' | repeat = 'ping-pong'
            speed = -1 | speed = 0 | speed = 1.5
            pace = 0 | pace = 2 | pace = 0.5
            layers.nod = 0.7
            move = false | move = true | move.kind = 'chase' | move = { kind = 'flee', distance = 6 } | \
                move = { kind = 'goto', to = '@seats' } | move = { kind = 'goto', to = ['@deck', '@exit'] } | \
                move = { kind = 'goto', to = '@exit', then = 'leave' }
            radius = false | radius = 0.5
            face = true
            look = true
            reach = 'arm'
            set.fear = 0";
        let conditions = "on = 'end' | on = 'arrival'
            faster_than = 0.3 | slower_than = 0.5
            above.fear = 0.5 | below.fear = 2
            near.any = 3 | near.busy = 20 | not_near.busy = 2
            fade = 0 | fade = 1.5";
        let transitions = [(); 3].map(|()| {
            let to = self.one_of(&["'STATE'", "['STATE', 'a']", "{ STATE = 30, gone = 1 }"]);
            format!("{{ to = {to}, {}after = [0.1, 1.5] }}", self.some_of(conditions, ", "))
        });
        format!(
            "[characters.actor.states.{name}]\n{}transitions = [{}]\n",
            self.some_of(keys, "\n"),
            transitions.join(", ")
        )
    }

    fn crowd(&mut self, index: usize) -> String {
        let layouts = "{ center = [17, 8], spacing = 0.8 } | { shape = 'rings', inner = 1, center = [18, 8], spacing = 0.7 } | \
            { shape = 'scatter', columns = 9, center = [4, 8], anchor = [-0.5, 0], spacing = 0.5 } | { place = '@deck', shape = 'grid' } | \
            { spots = '@seats', shape = 'scatter' }";
        let layouts: Vec<&str> =
            layouts.split(" | ").filter(|it| self.has_places || !it.contains("'@")).collect();
        let layout = self.one_of(&layouts).replace("'@", "'");
        let keys = "state = 'STATE' | state = { a = 1, b = 2 } | play = 'go' | play = ['stride', 'wink']
            character = 'twin'
            radius = 0.2 | radius = 0.35
            size = [0.7, 1.3]
            speed = [0.5, 2]
            start = 'in-step' | start.around = 3 | start.along = [2, 1] | start.outward = -2
            facing = [0, 360] | facing.toward = [0, 0]
            layers.nod = [0, 1]
            morphs.jaw = [0, 1]
            changes = [{ at = 1, every = 2 }]
            look_at = {} | look_at.targets = [[0, 2, 0]]
            ik.arm.target = [0, 1, 0]";
        let moves = "move = { kind = 'wander', speed = [0.5, 3], range = 5 } | move.kind = 'stand' | move = { kind = 'orbit', speed = 2 } | \
            move = { kind = 'travel', by = [9, 2], acceleration = 2, turning = 90 } | move = { kind = 'path', points = [[20, 3], [3, 3]] } | \
            move = { kind = 'goto', to = '@exit', then = 'leave' } | move = { kind = 'goto', to = '@seats' } | move = { kind = 'goto', to = '@deck' }";
        let own = [(); 3]
            .map(|()| self.some_of(moves, "\n"))
            .into_iter()
            .find(|it| !it.is_empty())
            .unwrap_or_default();
        let company = match self.random.below(if index == 0 { 2 } else { 6 }) {
            1 => own + &self.one_of(&["group.size = 3", "group = { size = 8, columns = 4, spacing = 0.8 }"]),
            2 if !layout.contains("spots") => {
                own + "emit = { rate = 30, lifetime = [1, 4], lasting = 1, every = 2 }"
            }
            3 => "move = { kind = 'follow', tag = 'crowd0', speed = 2 }".into(),
            4 => self.one_of(&[
                "move = { kind = 'ride', tag = 'crowd0', joint = 'head' }",
                "move = { kind = 'ride', tag = 'crowd0', offset = [0, 1, 0] }",
            ]),
            _ => own,
        };
        let count = self.one_of(&["0", "1", "13", "70", "150"]);
        format!(
            "[[crowds]]\ncount = {count}\ntags = 'crowd{index}'\nlayout = {layout}\n{}{company}\n",
            self.some_of(keys, "\n")
        )
    }

    fn scene(seed: u64) -> String {
        let mut author = Self { random: Random::new(seed), has_places: !seed.is_multiple_of(4) };
        let mut text = format!(
            "seed = {seed}\n{ACTOR}gaits.go = {{ sway = 0, dance = 1.5 }}\nlayers.nod.clip = 'bow'\nparameters.fear = 0
            slots.a = ['actor.glb', 'none']\nlook_at.joints = 'head'\nik.arm.joints = ['arm.l', 'forearm.l', 'hand.l']
            senses = {{ any = {{}}, busy = {{ tag = 'crowd0', state = ['a', 'b'] }} }}\nevents = {{ bow.hit = 0.2, sway.cry = 1 }}
            signals = {{ hit.add.fear = 1, cry = {{ to = 'any', within = 2, set.fear = 1 }} }}\nstates.gone.despawn = true\n"
        );
        text += &author.some_of(
            "root_motion.stride = 'extract' | root_motion.stride = 'remove'\nskinning = 'dual-quaternion'",
            "\n",
        );
        text.extend(STATES.map(|name| author.state(name)));
        text += "[characters.twin]\nlike = 'actor'\nscale = 0.8\nstates.a.pace = 1\n[[signals]]\nat = 2\nevery = 1\nadd.fear = 0.3\n";
        if author.has_places {
            text += &author.one_of(&[
                "",
                "[world]\nmodel = 'level.obj'\nwalker.radius = 0.2\n",
                "[world]\nmodel = 'level.obj'\non_ground = true\nwalker.radius = 0.25\n",
            ]);
            text += "[places]\ndeck = { min = [1, -1, 1], max = [7, 4, 15] }\nexit = { min = [27, -1, 2], max = [29, 1, 14] }
                [spots.seats]\nrows = [{ from = [26.5, 0, 2], to = [26.5, 0, 14], count = 2, step = [2, 0, 0], facing = -90 }]\n";
        }
        text.extend((0..4).map(|index| author.crowd(index)));
        text + "[shortcuts]\n"
            + &author.some_of("cull = false\nlod = false\nthrottle = false\nshare = false", "\n")
    }
}

/// Returns everyone's transform, state and pose after a run.
fn play(folder: &Folder, scene: &str, seed: u64, threads: usize) -> String {
    let mut engine = folder.load_with(scene, &Options::default().threads(threads));
    let (mut steps, mut cameras) = (Random::new(seed), Random::new(threads as u64));
    let mut before: HashMap<u32, Vec3> = HashMap::new();
    for _ in 0..100 {
        let seconds = [STEP, STEP, STEP, 0.01, 0.1, 0.0, 0.7][steps.below(7)];
        engine.set_camera(Camera::new(vec3(cameras.between(-50.0, 50.0), 9.0, 20.0), vec3(15.0, 0.0, 8.0)));
        engine.step(seconds).unwrap();
        // One run also looks at the world after every step.
        for (entity, member, it) in
            engine.world().query::<(Entity, &Member, &Transform)>().iter().filter(|_| threads == 1)
        {
            assert!(
                it.position.is_finite() && (-0.3..9.0).contains(&it.position.y) && it.facing.is_normalized(),
                "{it:?}"
            );
            let travel = before
                .insert(member.id(), it.position)
                .map_or(0.0, |last| last.xz().distance(it.position.xz()));
            // A saddle goes wherever its mount's clip takes it.
            let mount = engine.leader(entity).filter(|_| scene.contains("'ride'"));
            if mount.is_some_and(|mount| engine.read::<Transform>(mount).position.distance(it.position) < 5.0)
            {
                continue;
            }
            let allowed = (1.5 * MAX_SPEED + MAX_ROOT_MOTION) * seconds + 1e-4;
            assert!(travel <= allowed, "{entity:?} went {travel} m in {seconds} s");
        }
    }
    let poses = engine
        .everyone()
        .into_iter()
        .map(|it| format!("{:?} {:?}\n", engine.state(it), engine.palette(it).unwrap()));
    let poses: String = poses.collect();
    assert!(!poses.contains("NaN") && !poses.contains("inf"));
    poses
}

#[test]
fn any_valid_scene_plays_within_bounds_and_the_same_on_any_threads_and_under_any_camera() {
    let mut bytes = 0;
    for seed in 0..40 {
        let folder = Level::random(&mut Random::new(seed)).folder();
        let scene = Author::scene(seed);
        let runs = std::panic::catch_unwind(|| [1, 3].map(|threads| play(&folder, &scene, seed, threads)));
        let [one, three] = runs.unwrap_or_else(|_| panic!("seed {seed}:\n{scene}"));
        assert!(one == three, "seed {seed}:\n{scene}");
        bytes += one.len();
    }
    assert!(bytes > 600_000);
}
