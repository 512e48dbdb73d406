//! `survey`: a machine's record as a table.

use crate::support::Folder;

#[test]
fn a_survey_checks_and_times_each_technique_and_names_the_adapter() {
    let folder = Folder::new();
    let ran = folder.run("survey wardrobe --max-count 3 --size 64x64 --frames 2");
    let lines = ran.stdout.lines().filter_map(|line| line.strip_prefix("| ")?.strip_suffix(" |"));
    let table: Vec<Vec<&str>> = lines.map(|line| line.split(" | ").collect()).collect();
    assert!(table.iter().all(|row| row.len() == table[0].len()), "{}", ran.stdout);
    let cell = |technique: &str, column: &str| {
        let row = table.iter().find(|row| row[..2] == ["`wardrobe`", technique]).unwrap();
        row[table[0].iter().position(|name| *name == column).unwrap()]
    };
    assert_eq!(cell("full detail", "SSIM"), "1.000", "it is its own reference");
    assert!(cell("default", "Pose error mm").parse::<f32>().unwrap() < 0.1);

    let report = folder.run("bench wardrobe --count 3 --size 64x64 --frames 2 --time 5 --json -").json();
    assert_eq!(cell("default", "Triangles").replace(',', ""), report["triangles"].to_string());
    assert_ne!(cell("default", "Triangles"), cell("full detail", "Triangles"));
    ran.printed(&[&format!("## {}\n", report["machine"]["adapter"].as_str().unwrap())]);
}

#[test]
fn a_survey_needs_an_adapter_and_a_built_in_scene() {
    let folder = Folder::new();
    folder.without_adapter(1, "survey").told(&["no graphics adapter"]);
    folder.refuse(2, "survey dogs.toml", &["plaza"]);
}
