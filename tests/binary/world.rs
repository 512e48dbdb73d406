//! A level on the command line: from `init` to `inspect` and trajectories.

use crate::support::{Folder, list, number};

/// A floor of 20 by 10 m at a height of 2 m, and one of 4 by 4 m apart from it.
const HALL: &str = "o hall\nv 0 2 0\nv 0 2 10\nv 20 2 10\nv 20 2 0\nf 1 2 3 4\no pad\nv 30 2 0\nv 30 2 4\nv 34 2 4\nv 34 2 0\nf 5 6 7 8\n";

#[test]
fn init_keeps_a_level_at_its_size_with_a_crowd_and_inspect_gives_its_areas() {
    let folder = Folder::new();
    folder.write("hall.obj", HALL);
    folder.run("init hall.obj");
    assert!(folder.text("hall.toml").contains("[world]\nmodel = \"hall.obj\""));
    let world = folder.run("inspect hall.toml --json").json()["world"].take();
    let areas: Vec<f64> = list(&world["islands"]).iter().map(number).collect();
    assert!(
        matches!(areas[..], [large, small] if (188.0..196.0).contains(&large) && (13.0..15.0).contains(&small)),
        "{areas:?}"
    );
    assert_eq!((number(&world["bounds"][1][0]), list(&world["places"]).len()), (34.0, 3));
    folder.run("inspect hall.toml").printed(&["2 islands", "near_end", "m²"]);
    folder.run("hall.toml --view navigation --size 64x48 --screenshot ground.png");
    folder.refuse(1, "dogs.toml --view navigation --size 64x48 --screenshot ground.png", &["[world]"]);
}

#[test]
fn trajectories_take_more_columns_and_fewer_frames() {
    let folder = Folder::new();
    folder.write("hall.obj", HALL);
    folder.write(
        "hall.toml",
        "world.model = 'hall.obj'\nplaces.hall = 'hall'\n[characters.'=a,b']\nmodel = '(built-in)/cast/citizen.glb'\nscale = 0.5
        slots = { body = '(built-in)/cast/citizen.glb#Body', hat = 'none' }\nstates.go.play = 'Idle'
        [[crowds]]\ncount = 0\n[[crowds]]\ncount = 1\nlayout.place = 'hall'\nstate = 'go'\nstart = 'in-step'\nsize = 3",
    );
    let columns = "y,character,crowd,state,clip,scale,outfit,progress";
    folder.run(&format!("bench hall.toml --no-render --frames 20 --trajectories a.csv --trajectories-every 12 --trajectories-columns {columns}"));
    let text = folder.text("a.csv");
    let rows: Vec<&str> = text.lines().collect();
    assert_eq!((rows[0], rows.len()), (&*format!("frame,id,x,z,heading,{columns}"), 4));
    assert!(
        rows[1].starts_with("0,0,")
            && rows[1].ends_with(",2,\"'=a,b\",1,go,Idle,1.5,\"body=Body;hat=none\",0.00000"),
        "{}",
        rows[1]
    );
    assert!(rows[3].starts_with("24,0,") && !rows[3].ends_with("0.00000"));
    folder.refuse(
        2,
        "bench hall.toml --no-render --trajectories a.csv --trajectories-columns z",
        &["outfit"],
    );
}
