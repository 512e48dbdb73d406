//! Scene files as people save them, and what they are told about mistakes.

use super::*;

#[test]
fn a_scene_means_the_same_however_it_was_saved() {
    let folder = Folder::new();
    for name in ["models/new/tree.glb", "мои модели/狐 1.GLB", "a#b/up.Glb"] {
        folder.save(name, &actor());
    }
    let clean = "# Dancers\n[characters.a]\nmodel = \"actor.glb\"\nscale = 2.0\nslots.x = [\"actor.glb#body\", \"none\"]\n\n\
        [[crowds]]\ncount = 3\nlayout = { spacing = 2.0, center = [2.0, 0.0] }\nspeed = [1.0, 2.0]\n\
        play = { dance = 2.0, sway = 1.0 }\nmorphs.jaw = 1.0\nfacing = 30.0\n";
    let marked = format!("\u{FEFF}{}", clean.replace('\n', "\r\n"));
    let utf16 =
        |text: &str, order: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(order).collect::<Vec<u8>>();
    let paths = [
        r"models\new\tree.glb",
        r"models\\new\\tree.glb",
        r".\models\..\actor.glb",
        r"мои модели\狐 1.GLB",
        r"a#b\up.Glb",
    ];
    let texts = paths.map(|path| clean.replace("actor.glb", path)).into_iter().chain([
        clean.replace(".0", ""),
        clean.replace("count = 3", "count = 3.0"),
        clean.replace('\n', "\r"),
        clean.replace(" = ", "\u{A0}=\u{A0}"),
        marked.clone(),
    ]);
    let encoded = [utf16(&marked, u16::to_le_bytes), utf16(&marked, u16::to_be_bytes)];

    let outcome = |engine: Result<Engine, Error>| {
        let mut engine = engine.unwrap_or_else(|error| panic!("{error}"));
        engine.run(0.25);
        engine.fingerprint()
    };
    let expected = outcome(Engine::from_toml(clean, folder.path(), &exact()));
    for bytes in texts.map(String::into_bytes).chain(encoded) {
        assert_eq!(outcome(Engine::load(folder.write("Моя сцена.TOML", bytes), &exact())), expected);
    }
    assert_eq!(outcome(Engine::from_toml(&marked, folder.path(), &exact())), expected);
}

/// Each case is scene text whose last line is wrong, and words that the error for that line must contain.
#[track_caller]
fn assert_refused(before: &str, cases: &[(&str, &str)]) {
    let folder = Folder::new();
    for (keys, words) in cases {
        for line_end in ["\n", "\r\n"] {
            let scene = format!("{before}{keys}\n").replace('\n', line_end);
            let place = format!("scene.toml, line {}: ", scene.lines().count());
            assert_contains(folder.load_error(&scene).lines().next().unwrap(), &[&place, words]);
        }
    }
}

#[test]
fn a_mistake_in_a_character_gives_its_line_its_cause_and_the_nearest_name() {
    assert_refused(
        "# é\n",
        &[
            ("version = 2", "this is scene version 2"),
            ("[character.a]", "did you mean `characters`"),
            ("[characters.a]", "needs a `model`"),
            ("characters.a = 'actor.glb'", "expected a table"),
            ("characters.a.model = 'Actor2.glb'", "did you mean `actor.glb`"),
            ("characters.a.model = “actor.glb”", "straight ones"),
            ("characters.a.scale = 1,5", "decimal point"),
            ("characters.a = { scale = -10,5 }", "decimal point"),
            ("[crowds]", "`[[crowds]]`"),
            ("[crowds.layout]", "`[[crowds]]`"),
            ("characters.a.parameters = {0=1,1='x'}", "expected a number"),
        ],
    );
    assert_refused(
        ACTOR,
        &[
            ("hieght = 2", "did you mean `height`"),
            ("height = '2'", "expected a number"),
            ("height = 1,8", "decimal point"),
            ("scale = 1\nheight = 2", "not both"),
            ("scale = -1", "`scale` is -1, and must be above 0"),
            ("scale = nan", "nan is not a number between"),
            ("slots.a = [\n'none',\n'actor.glb#bdy']", "did you mean `body`"),
            ("slots.a = { part = 'actor.glb', socket = 'haed' }", "did you mean `head`"),
            ("slots.hair = 'none'\nslots.hat = { part = 'none', hides = 'hare' }", "did you mean `hair`"),
            ("slots.hat = { part = 'none', hides = 'hat' }", "its own slot"),
            ("slots.hat = ['none', 'actor.glb']\noutfits.a.hat = 'actr'", "did you mean `actor`"),
            ("outfits.best = {}", "need `slots`"),
            ("tints.bdy = '#ffffff'", "did you mean `body`"),
            ("tints.body = 'red'", "#rrggbb"),
            ("gaits.go = { swai = 1 }", "did you mean `sway`"),
            ("gaits.go = { sway = 1, bow = 1 }", "two clips"),
            ("root_motion.stride = 'extract'\ngaits.go = { stride = 2 }", "root_motion \"remove\""),
            ("root_motion.stride = 'extrakt'", "did you mean `extract`"),
            ("layers.a = { clip = 'wnk' }", "did you mean `wink`"),
            ("layers.a = { clip = 'bow', joints = ['head', 'spin'] }", "did you mean `spine`"),
            ("layers.a = { clip = 'bow', morphs = 'jaws' }", "did you mean `jaw`"),
            ("states.idle.transitions = [{ to = 'idel', after = 1 }]", "did you mean `idle`"),
            ("states.a.transitions = [{ after = 1 }]", "missing key `to`"),
            ("states.a.transitions = [{ to = 'a' }]", "a transition needs"),
            (
                "parameters.fear = 0\nstates.a.transitions = [{ to = 'a', above.faer = 1 }]",
                "did you mean `fear`",
            ),
            ("events.bow.step = [0.1, 0.6]", "lasts 0.5 s"),
            ("look_at.joints = 'hed'", "did you mean `head`"),
            ("ik.a.joints = ['arm.l', 'shin.l', 'foot.l']", "does not lie below"),
        ],
    );
}

#[test]
fn a_mistake_in_a_crowd_gives_its_line_its_cause_and_the_nearest_name() {
    let character = "states.idle = {}\nlayers.wave.clip = 'bow'\nik.leg.joints = ['leg.l', 'shin.l', 'foot.l']\noutfits.best = {}\nslots.all = 'actor.glb'";
    assert_refused(
        &format!("{ACTOR}{character}\n[[crowds]]\ncount = 1\n"),
        &[
            ("[[crowds]]", "needs a `count`"),
            ("[[crowds]]\ncount = -1", "a whole number"),
            ("[[crowds]]\ncount = 1.5", "a whole number"),
            ("count = 2", "duplicate key"),
            ("character = 'Actor'", "did you mean `actor`"),
            ("play = 'Dance'", "did you mean `dance`"),
            ("play = [\n'dance',\n'swy']", "did you mean `sway`"),
            ("play = { dance = 1, boww = 1 }", "did you mean `bow`"),
            ("play = []", "must name something"),
            ("state = 'idl'", "did you mean `idle`"),
            ("layers.wav = 1", "did you mean `wave`"),
            ("morphs.blnk = 1", "did you mean `blink`"),
            ("morphs.jaw = [1, 0]", "1 is above 0"),
            ("outfit = 'bset'", "did you mean `best`"),
            ("changes = [{ at = 1 }]", "no `slots`"),
            ("ik.lge.target = [0, 0, 0]", "did you mean `leg`"),
            ("layout.shape = 'ring'", "did you mean `rings`"),
            ("layout.center = [1, 2, 3]", "expected 2 numbers, found 3"),
            ("move = { kind = 'travel' }", "`by`"),
            ("move = { kind = 'orbit', sped = 1 }", "did you mean `speed`"),
            ("repeat = 'once'\nstart.around = 10", "plays once"),
            ("look_at = {}", "has no `look_at`"),
            ("emit.rate = 1", "needs a `lifetime`"),
            ("[camera]\nfov = 180", "between 0.1 and 170"),
            ("[render]\nshadows = 'yes'", "true or false"),
            ("[render]\nshadows.cascade = 2", "did you mean `cascades`"),
        ],
    );
}

#[test]
fn a_failed_download_and_an_endless_line_get_short_answers() {
    let folder = Folder::new();
    for (scene, words) in [
        ("version https://git-lfs.github.com/spec/v1".to_owned(), "Git LFS pointer"),
        ("<!DOCTYPE html>".to_owned(), "web page"),
        ("characters.a.model = 'https://example.invalid/a.glb'".to_owned(), "nothing is fetched"),
        (format!("camera.fov = '{}'", "é".repeat(100_000)), "expected a number"),
    ] {
        let message = folder.load_error(&scene);
        assert!(message.len() < 2000);
        assert_contains(&message, &["scene.toml", words]);
    }
}

#[test]
fn an_override_changes_one_key_and_takes_the_blame_for_it() {
    let folder = Folder::new();
    let scene = format!("{ACTOR}[[crowds]]\ncount = 1");
    let engine = folder.load_with(&scene, &exact().set("crowds.0.play=bow").set("crowds[0].count = 2"));
    assert_eq!(
        engine.read::<Playback>(engine.everyone()[1]).clip(),
        actor_names(&engine).clip("bow").unwrap()
    );
    for (set, words) in [
        ("crowds.0.play=boww", "crowds.0.play=\"boww\": no clip"),
        ("crowds.1.count=1", "no place in a list of 1"),
        ("render.msa=1", "did you mean `msaa`"),
        ("characters.Actor.scale=2", "Actor.scale=2: no character is named `Actor`; did you mean `actor`"),
        ("render", "is not KEY=VALUE"),
        (&format!("{}b=1", "a.".repeat(100_000)), "100001 levels of nesting; the limit is 256"),
    ] {
        assert_contains(
            &Engine::from_toml(&scene, folder.path(), &exact().set(set)).unwrap_err().to_string(),
            &[words],
        );
    }
}
