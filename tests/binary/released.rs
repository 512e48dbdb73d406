//! Every command and flag of release 0.1 must still parse. Never edit these lists to make a test pass.

use crate::support::Folder;

/// Each command, with its arguments and all of its flags.
const COMMANDS: [&str; 13] = [
    "run dogs.toml --set render.msaa=1 --seed 2 --count 2 --threads 2 --size 64x48 --no-shortcuts
        --no-cull --time 0.5 --view shaded --adapter 0 --backend gl --profile a.puffin
        --serve-profile 8585 --headless --frames 2 --screenshot a.png --record a.gif --fps 25",
    "bench dogs.toml --set render.msaa=1 --seed 2 --count 2 --threads 2 --size 64x48 --no-shortcuts
        --no-cull --time 0.5 --view shaded --adapter 0 --backend gl --profile a.puffin
        --serve-profile 8585 --frames 2 --no-render --json a.json --trajectories a.csv --budget-ms 16.5",
    "capacity dogs.toml --set render.msaa=1 --seed 2 --fps 25 --max-count 2 --threads 2 --hold-area
        --frames 2 --size 64x48 --no-shortcuts --no-cull --time 0.5 --no-render --adapter 0 --backend gl
        --json a.json",
    "sweep dogs.toml --set render.msaa=1 --seed 2 --counts 1,2 --threads 1,2
        --vary render.quality=0.5,1 --hold-area --frames 2 --size 64x48 --no-shortcuts --no-cull
        --time 0.5 --no-render --adapter 0 --backend gl --csv a.csv --json a.json --html a.html",
    "compare old.json new.json --threshold 2.5 --json a.json",
    "init dog.glb --output a.toml --force",
    "check dogs.toml --set render.msaa=1 --seed 2 --strict",
    "inspect dogs.toml --set render.msaa=1 --seed 2 --json --atlas a.png",
    "pose dogs.toml --set render.msaa=1 --seed 2 --clip Walk --clip-index 2 --time 0.5 --device cpu
        --adapter 0 --backend gl --json",
    "export dogs.toml --set render.msaa=1 --seed 2 --output a.glb --clip Walk --clip-index 2
        --time 0.5",
    "scenes",
    "adapters",
    "schema",
];

/// Short flags, optional values and the choices of a value.
const OTHER_FORMS: [&str; 9] = [
    "init dog.glb -o -",
    "export dogs.toml -o a.obj",
    "run --serve-profile",
    "run --serve-profile 127.0.0.1:8585",
    "bench --json -",
    "capacity --json -",
    "sweep --csv - --json -",
    "compare old.json new.json --json -",
    "pose dogs.toml --device gpu",
];
const VIEWS: [&str; 7] = ["shaded", "weights", "joint:Head", "morphs", "normals", "skeleton", "lod"];
const BACKENDS: [&str; 4] = ["vulkan", "metal", "dx12", "gl"];

/// A last `--help` ends the run after the flags and values before it have been checked. So nothing is
/// started, and flags that exclude each other can share a line.
#[test]
fn every_command_and_flag_of_the_first_release_still_parses() {
    let folder = Folder::new();
    folder.refuse(2, "run dogs.toml --absent --help", &["--absent"]);
    folder.refuse(2, "run dogs.toml --count many --help", &["many"]);
    folder.refuse(2, "run dogs.toml --headless 2 --help", &["2"]);

    let without_command = COMMANDS[0].strip_prefix("run").unwrap();
    let mut lines: Vec<String> = COMMANDS.into_iter().chain(OTHER_FORMS).map(String::from).collect();
    lines.push(without_command.into());
    lines.extend(VIEWS.map(|view| format!("run --view {view}")));
    lines.extend(BACKENDS.map(|backend| format!("run --backend {backend}")));
    for line in lines {
        folder.run(&format!("{line} --help")).printed(&["Usage: throng"]);
    }
    for line in ["-h", "run -h", "help", "help run", "-V", "--version"] {
        folder.run(line).printed(&["throng"]);
    }
}
