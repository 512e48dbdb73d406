//! The kind of each error, which programs match on. `Gpu` is left out, since it needs a device.

use throng::CharacterBuilder;

use super::*;

#[track_caller]
fn assert_kind<T: std::fmt::Debug>(result: Result<T, Error>, expected: ErrorKind) {
    let error = result.unwrap_err();
    assert_eq!(error.kind(), expected, "{error}");
}

#[test]
fn a_bad_model_file_gives_the_same_kind_alone_in_a_scene_and_in_a_builder() {
    let folder = Folder::new();
    folder.write("cut.glb", &crate::model::glb(&actor()).unwrap()[..200]);
    folder.write("model.blend", b"BLENDER-v300\0\xff\xfe");
    folder.write("vast.obj", "v 3e38 0 0\nv 0 1 0\nv 0 0 1\nf 1 2 3\n");
    for (name, kind) in [
        ("absent.glb", ErrorKind::Io),
        ("cut.glb", ErrorKind::InvalidModel),
        ("model.blend", ErrorKind::UnsupportedFormat),
        ("vast.obj", ErrorKind::LimitExceeded),
    ] {
        let path = folder.path().join(name);
        assert_kind(Engine::load(&path, &exact()), kind);
        assert_kind(
            Engine::from_toml(&format!("characters.a.model = '{name}'"), folder.path(), &exact()),
            kind,
        );
        assert_kind(Engine::from_characters(&[CharacterBuilder::new("a", path)], &exact()), kind);
    }
}

#[test]
fn a_bad_scene_or_option_has_its_kind() {
    let folder = Folder::new();
    let load =
        |keys: &str, options: Options| Engine::from_toml(&format!("{ACTOR}{keys}"), folder.path(), &options);
    assert_kind(Engine::load(folder.path().join("absent.toml"), &exact()), ErrorKind::Io);
    assert_kind(load("hieght = 2", exact()), ErrorKind::InvalidScene);
    assert_kind(load("layers.a.clip = 'absent'", exact()), ErrorKind::InvalidScene);
    assert_kind(load("", exact().set("render")), ErrorKind::InvalidScene);
    let character = CharacterBuilder::new("a", folder.path().join("actor.glb")).height(-1.0);
    assert_kind(Engine::from_characters(&[character], &exact()), ErrorKind::InvalidScene);
    assert_kind(load("", exact().size(0, 1)), ErrorKind::InvalidArgument);
    assert_kind(load("", exact().count(10_000_001)), ErrorKind::LimitExceeded);
    assert_kind(load("[[crowds]]\ncount = 10000001", exact()), ErrorKind::LimitExceeded);
}

#[test]
fn a_bad_call_has_its_kind() {
    let mut engine = load_actor("", "");
    assert_kind(engine.character("absent"), ErrorKind::UnknownName);
    assert_kind(actor_names(&engine).clip("absent"), ErrorKind::UnknownName);
    assert_kind(actor_names(&engine).joint("absent"), ErrorKind::UnknownName);
    assert_kind(engine.simulate(-1.0), ErrorKind::InvalidArgument);
    assert_kind(engine.palette(Entity::DANGLING), ErrorKind::InvalidArgument);
    let foreign = folder_for_every_key().load(EVERY_KEY).character("extra").unwrap();
    assert_kind(engine.asset(foreign).map(drop), ErrorKind::InvalidArgument);
}

#[cfg(not(feature = "fbx"))]
#[test]
fn a_format_that_the_build_leaves_out_is_unsupported() {
    let folder = Folder::new();
    let path = folder.write("model.fbx", "Kaydara FBX Binary  \0");
    assert_kind(Engine::load(path, &exact()), ErrorKind::UnsupportedFormat);
}

/// Runs itself again in a child process that has 2 GB of address space.
#[cfg(target_os = "linux")]
#[test]
fn a_crowd_that_does_not_fit_is_out_of_memory() {
    const IS_CHILD: &str = "THRONG_TEST_LIMITED_MEMORY";
    if std::env::var_os(IS_CHILD).is_some() {
        let scene = format!("{ACTOR}[[crowds]]\ncount = 10000000");
        return assert_kind(
            Engine::from_toml(&scene, Folder::new().path(), &exact()),
            ErrorKind::OutOfMemory,
        );
    }
    let script = "ulimit -v 2000000 && exec \"$0\" a_crowd_that_does_not_fit_is_out_of_memory";
    let mut command = std::process::Command::new("sh");
    command.args(["-c", script]).arg(std::env::current_exe().unwrap()).env(IS_CHILD, "1");
    assert_contains(&String::from_utf8_lossy(&command.output().unwrap().stdout), &["ok. 1 passed"]);
}
