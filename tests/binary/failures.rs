//! Bad usage, bad input, outputs that fail, and Ctrl-C.

use crate::support::{DOGS, Folder, Ran};
#[cfg(unix)]
use crate::support::{Running, wait_for};

#[test]
fn bad_usage_is_status_2() {
    let folder = Folder::new();
    folder.run("--help").printed(&["capacity", "Exit status"]);
    for (arguments, word) in [
        ("bench --framse 3", "--frames"),
        ("bench --frames 0", "1 or more"),
        ("bench --size 640", "1280x720"),
        ("bench --count -1", "-1"),
        ("bench --set msaa", "KEY=VALUE"),
        ("bench --json dogs.toml", "file to write"),
        ("bench --json a --trajectories ./a", "two outputs"),
        ("--view bones", "skeleton"),
        ("--screenshot shot.jpg", ".png"),
        ("--serve-profile dogs.toml", "port"),
        ("pose dog.glb --clip Run --clip-index 0", "--clip-index"),
        ("pose dog.glb --time nan", "number"),
        ("check", "SCENE"),
        ("bnech", "`throng bench`"),
        ("--count 5 bench", "`throng bench`"),
    ] {
        assert_eq!(folder.refuse(2, arguments, &[word]).stdout, "");
    }
    assert_eq!((folder.text("dogs.toml"), folder.new_files()), (DOGS.into(), vec![]));
}

#[test]
fn bad_input_is_status_1_in_every_command_and_leaves_no_file() {
    let folder = Folder::new();
    folder.write("dogs.toml", DOGS.replace("\"Walk\"", "\"Wlak\""));
    for command in [
        "check",
        "inspect --atlas out.png",
        "pose",
        "export -o out.glb",
        "bench --json out.json --trajectories out.csv --profile out.puffin",
        "capacity --json out.json",
        "sweep --html out.html",
        "run --record out.gif --screenshot out.png",
        "run --record frames",
    ] {
        let ran = folder.refuse(1, &format!("{command} dogs.toml"), &["dogs.toml:14", "`Wlak`", "`Walk`"]);
        assert_eq!((ran.stdout, folder.new_files()), (String::new(), vec![]), "{command}");
    }
    folder.refuse(1, "check gone.toml", &["gone.toml"]);
    folder.write("dog.glb", &folder.read("dog.glb")[..5000]);
    folder.refuse(1, "init dog.glb", &["dog.glb"]);
}

#[test]
fn a_frame_of_billions_of_triangles_is_refused_unless_nothing_is_drawn() {
    let folder = Folder::new();
    let bench = "bench dogs.toml --count 1000000 --no-cull --set shortcuts.lod=false --size 16x16 --frames 1";
    folder.refuse(1, bench, &["triangles drawn in a frame; the limit is 1000000000", "lower the count"]);
    folder.run(&format!("{bench} --no-render"));
}

#[test]
fn what_is_too_large_is_refused_with_the_limit() {
    let folder = Folder::new();
    folder.refuse(1, "bench dogs.toml --count 10000001", &["10000001", "10000000"]);
    folder.refuse(1, "bench dogs.toml --size 99999x8", &["99999", "16384"]);
    folder.refuse(1, "bench dogs.toml --threads 5000", &["5000", "1024"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_crowd_too_large_for_memory_is_refused() {
    let folder = Folder::new();
    let script = r#"ulimit -v 1000000 && exec "$0" bench dogs.toml --no-render --threads 1 --count 10000000"#;
    let mut shell = std::process::Command::new("sh");
    shell.args(["-c", script, env!("CARGO_BIN_EXE_throng")]).current_dir(folder.path(""));
    Ran::expect(1, &mut shell).told(&["MB of memory are free", "lower the count"]);
}

#[test]
fn a_closed_pipe_is_an_error_and_loses_no_file() {
    let (folder, (reader, writer)) = (Folder::new(), std::io::pipe().unwrap());
    drop(reader);
    for arguments in
        ["--help", "schema", "pose dog.glb --json", "bench dogs.toml --no-render --json out.json"]
    {
        Ran::expect(1, folder.command(arguments).stdout(writer.try_clone().unwrap()))
            .told(&["standard output"]);
    }
    assert_eq!(folder.json("out.json")["frames"], 120);
    Ran::expect(1, folder.command("check gone.toml").stderr(writer));
}

#[test]
fn an_output_that_cannot_be_made_is_refused_before_the_work() {
    let bench = "bench dogs.toml --no-render --frames 100000000 --json gone/out.json";
    Folder::new().refuse(1, bench, &["gone/out.json", "folder"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_named_whatever_is_written() {
    let folder = Folder::new();
    for name in ["full", "full.png", "full.gif", "full.glb"] {
        std::os::unix::fs::symlink("/dev/full", folder.path(name)).unwrap();
    }
    for arguments in [
        "bench dogs.toml --no-render --json full",
        "bench dogs.toml --no-render --profile full",
        "bench dogs.toml --no-render --trajectories full",
        "sweep dogs.toml --no-render --frames 1 --counts 1 --csv full",
        "export dog.glb -o full.glb",
        "dogs.toml --size 32x32 --screenshot full.png",
        "dogs.toml --size 32x32 --frames 2 --record full.png",
        "dogs.toml --size 32x32 --frames 2 --record full.gif",
    ] {
        folder.refuse(1, arguments, &["cannot write full", "No space left"]);
    }
}

#[cfg(unix)]
#[test]
fn a_second_ctrl_c_ends_a_stuck_run_and_leaves_no_file() {
    let folder = Folder::new();
    assert!(std::process::Command::new("mkfifo").arg(folder.path("unread")).status().unwrap().success());
    let running =
        Running::start(&mut folder.command("bench dogs.toml --json out.json --trajectories unread"));
    wait_for(|| (folder.new_files().len() > 1).then_some(()));
    // Two signals in quick succession may arrive as one.
    wait_for(|| {
        running.interrupt();
        (folder.new_files().len() == 1).then_some(())
    });
    running.finish(1).told(&["interrupted"]);
    assert_eq!(folder.new_files(), ["unread"]);
}

#[cfg(unix)]
#[test]
fn a_signal_kills_a_run_and_leaves_no_file() {
    let folder = Folder::new();
    let bench = "bench dogs.toml --no-render --frames 100000000 --json run.json --trajectories run.csv";
    let dies_of = |first: &str, signals: &[&str]| {
        let running = Running::start(&mut folder.command_after(first, bench));
        wait_for(|| folder.new_files().into_iter().find(|name| folder.read(name).len() > 50_000));
        let signal = running.kill(signals);
        assert_eq!(folder.new_files(), [""; 0]);
        signal
    };
    assert_eq!(dies_of("true", &["TERM"]), Some(15));
    assert_eq!(dies_of("trap '' HUP", &["HUP", "TERM"]), Some(15), "as under `nohup`");
    if cfg!(target_os = "linux") {
        // The tests may be under `nohup` themselves, and then only the second signal counts.
        assert!(matches!(dies_of("true", &["HUP", "TERM"]), Some(1 | 15)));
    }
}

#[cfg(unix)]
#[test]
fn a_limit_on_file_sizes_is_an_error_and_leaves_no_file() {
    let folder = Folder::new();
    let bench = "bench dogs.toml --no-render --frames 1000 --trajectories run.csv";
    crate::support::Ran::expect(1, &mut folder.command_after("ulimit -f 20", bench))
        .told(&["run.csv", "too large"]);
    assert_eq!(folder.new_files(), [""; 0]);
}

#[cfg(unix)]
#[test]
fn ctrl_c_keeps_the_report_the_profile_and_the_trajectories() {
    use crate::profile;
    use crate::support::number;

    let folder = Folder::new();
    let outputs = "--json run.json --profile run.puffin --trajectories run.csv";
    let bench = format!("bench dogs.toml --no-render --frames 100000000 {outputs}");
    let running = Running::start(&mut folder.command(&bench));
    let is_well_under_way = |name: &String| folder.read(name).len() > 50_000;
    wait_for(|| folder.new_files().into_iter().find(is_well_under_way));
    assert!(
        folder.new_files().iter().all(|name| name.starts_with('.')),
        "nothing appears before it is whole"
    );
    running.interrupt();
    running.finish(0).printed(&["interrupted"]);

    let report = folder.json("run.json");
    let steps = 5 + number(&report["frames"]) as usize;
    assert!(report["interrupted"] == true && steps > 5);
    assert_eq!(profile::times_entered(&profile::read(&folder, "run.puffin"), "pose"), steps);
    assert_eq!(folder.text("run.csv").lines().count(), 1 + 9 * (1 + steps));
    assert_eq!(folder.new_files(), ["run.csv", "run.json", "run.puffin"]);
}
