//! The commands that make many runs: `capacity` and `sweep`.

use crate::support::{DOGS, Folder, assert_has, list, number};

#[test]
fn capacity_stays_between_a_rate_that_anything_holds_and_one_that_nothing_does() {
    let folder = Folder::new();
    let capacity = "capacity dogs.toml --no-render --frames 2 --max-count 100 --json answer.json --fps";
    folder.run(&format!("{capacity} 1e-6 --hold-area")).printed(&[
        "no shortcuts",
        "max-count",
        "lod 0",
        "denser",
    ]);
    let all = folder.json("answer.json");
    assert_eq!(
        [&all["count"], &all["report"]["simulated"], &all["no_shortcuts"]["report"]["posed"]],
        [100; 3]
    );

    folder.run(&format!("{capacity} 1e12")).printed(&["With 1 character"]);
    let none = folder.json("answer.json");
    assert_eq!([&none["count"], &none["no_shortcuts"]["count"]], [0; 2]);
    assert!(["think", "advance", "steer", "cull", "pose"].iter().any(|stage| none["limited_by"] == *stage));
}

#[test]
fn capacity_takes_milliseconds_of_the_frame_or_of_the_cpu() {
    let folder = Folder::new();
    let capacity =
        "capacity dogs.toml --frames 2 --size 32x32 --max-count 4 --no-shortcuts --json answer.json";
    folder
        .run(&format!("{capacity} --budget-ms 1e9 --measure cpu"))
        .printed(&["CPU time within", "4 or more"]);
    let answer = folder.json("answer.json");
    assert_eq!((&answer["measure"], &answer["confirmed"]), (&"cpu".into(), &true.into()));
    assert_eq!(list(&answer["trials"]).last().unwrap()["p95_ms"], answer["report"]["ms"]["cpu"]["p95"]);
    assert_eq!(answer["interval"], serde_json::json!([4, null]));

    folder.run(&format!("{capacity} --budget-ms 1e-9 --measure cpu")).printed(&["0 to 1"]);
    assert_eq!(folder.json("answer.json")["bottleneck"], "cpu");
    folder.refuse(2, &format!("{capacity} --budget-ms 4 --fps 30"), &["--fps"]);
}

#[test]
fn capacity_says_how_many_are_on_screen_and_can_put_them_all_there() {
    let folder = Folder::new();
    folder.write("near.toml", format!("camera = {{ position = [0, 1, 0], look_at = [0, 0, -4] }}\n{DOGS}"));
    let capacity =
        "capacity near.toml --no-render --frames 2 --max-count 200 --budget-ms 1e9 --json answer.json";
    folder.run(capacity).printed(&["on screen", "--on-screen"]);
    let near = folder.json("answer.json");
    assert!(near["count"] == 200 && (1.0..150.0).contains(&number(&near["drawn"])), "{}", near["drawn"]);
    folder.run(&format!("{capacity} --on-screen"));
    assert_eq!(folder.json("answer.json")["drawn"], 200);
}

#[test]
fn characters_that_an_emitter_has_yet_to_spawn_are_not_counted() {
    let folder = Folder::new();
    folder.write(
        "stream.toml",
        "characters.dog.model = 'dog.glb'\ncrowds = [{ count = 100, emit = { rate = 60, lifetime = 9 } }]",
    );
    let flags = "stream.toml --no-render --frames 1 --time 0.4";
    let caveat = "Fewer were alive";
    folder
        .run(&format!("capacity {flags} --fps 1e-6 --max-count 1,000 --json answer.json"))
        .printed(&[caveat]);
    let answer = folder.json("answer.json");
    assert!((299.0..=300.0).contains(&number(&answer["count"])), "half a second at ten times the rate");
    assert_eq!(answer["count"], answer["report"]["simulated"]);
    folder.run(&format!("sweep {flags} --counts 10,20")).printed(&[caveat, "  alive  "]);
    assert!(!folder.run("bench stream.toml --no-render --frames 1 --time 2").stdout.contains(caveat));
}

#[test]
fn a_picture_that_the_budget_coarsened_is_reported() {
    let folder = Folder::new();
    let flags = "dogs.toml --no-render --frames 20 --set render.budget_ms=1e-6";
    folder.run(&format!("capacity {flags} --fps 1e-6 --max-count 1")).printed(&["coarser", " pixels."]);
    folder.run(&format!("sweep {flags} --counts 1")).printed(&["coarser", "  quality  "]);
}

#[test]
fn a_sweep_runs_every_combination_and_its_outputs_agree() {
    let folder = Folder::new();
    let axes =
        "--counts 4,40 --threads 1,2 --vary shortcuts.lod=true,false --frames 3 --size 64x64 --no-render";
    let ran = folder.run(&format!("sweep dogs.toml {axes} --csv s.csv --json s.json --html s.html"));
    let (sweep, csv) = (folder.json("s.json"), folder.text("s.csv"));
    let rows: Vec<Vec<&str>> = csv.lines().map(|row| row.split(',').collect()).collect();
    let column = |name: &str| rows[0].iter().position(|header| *header == name).unwrap();
    assert_eq!((list(&sweep["points"]).len(), rows.len()), (8, 9));
    for (index, (point, row)) in list(&sweep["points"]).iter().zip(&rows[1..]).enumerate() {
        let report = &point["report"];
        assert_eq!([&report["simulated"], &report["threads"]], [[4, 40][index % 2], 1 + index / 2 % 2]);
        assert_eq!(report["settings"]["shortcuts"]["lod"], index < 4);
        assert_eq!(row[column("shortcuts.lod")], (index < 4).to_string());
        assert_eq!(row[column("pose_p50_ms")].parse(), Ok(number(&report["ms"]["pose"]["p50"]) as f32));
    }
    let alone = folder.run("bench dogs.toml --count 40 --frames 3 --size 64x64 --no-render --json -").json();
    assert_eq!(sweep["points"][1]["report"]["state_hash"], alone["state_hash"], "runs leave nothing behind");
    ran.printed(&["shortcuts.lod", "frame ms"]);

    let page = folder.text("s.html");
    assert_eq!(page.matches("<svg").count(), 4);
    assert_eq!((page.matches("src=").count(), page.matches("src=\"data:image/").count()), (1, 1));
    assert!(["href=", "url(", "<script", "\"NaN", ",NaN"].iter().all(|word| !page.contains(word)));
}

#[test]
fn names_stay_text_in_the_page_and_the_sheet() {
    let folder = Folder::new();
    let clips = r#"clips = [{ file = "dog.glb", take = "Run", name = "<script>x</script>" },
        { file = "dog.glb", take = "Sit", name = "@SUM(1)" }]"#;
    folder.write("=A1&B.toml", DOGS.replace("[characters.dog]", &format!("[characters.dog]\n{clips}")));
    let sweep = "sweep =A1&B.toml --no-render --frames 1 --vary crowds.0.play=<script>x</script>,@SUM(1)";
    let ran = folder.without_adapter(0, &format!("{sweep} --csv - --html s.html")).told(&["no screenshot"]);
    ran.printed(&["\n'=A1&B,<script>x</script>,", "\n'=A1&B,'@SUM(1),"]);
    let page = folder.text("s.html");
    assert_has(&page, &["=A1&amp;B", "&lt;script&gt;x&lt;/script&gt;"]);
    assert!(!page.contains("<script") && !page.contains("A1&B"));
}

#[test]
fn a_bad_point_is_refused_before_any_is_run() {
    let folder = Folder::new();
    let sweep = "sweep dogs.toml --no-render --frames 100000000 --csv s.csv";
    folder.refuse(1, &format!("{sweep} --vary crowds.0.play=Run,Fly"), &["Fly"]);
    folder.refuse(1, &format!("{sweep} --counts 1,10000001"), &["10000001", "limit"]);
    for rival in ["--no-shortcuts", "--no-cull", "--vary shortcuts.cull=true"] {
        folder.refuse(2, &format!("{sweep} --vary shortcuts.cull=true,false {rival}"), &["cannot vary"]);
    }
    folder.refuse(2, &format!("{sweep} --vary crowds.0.count=1,2 --hold-area"), &["--counts"]);
    let counts = "--no-render --frames 1 --vary crowds.0.count=1,2 --counts 5";
    folder.refuse(2, &format!("sweep dog.glb {counts}"), &["--counts"]);
    folder.run(&format!("sweep dogs.toml {counts}"));
    folder.refuse(2, &format!("{sweep} --counts 1,000"), &["1000"]);
    assert_eq!(folder.new_files(), [""; 0]);
}
