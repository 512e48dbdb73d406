//! The manual's walk-through, command by command.

use crate::support::{Folder, list, number};

const PAGE: &str = include_str!("../../docs/walkthrough.md");

/// The command at a size that a test can afford, and with limits on time that no machine misses.
fn scaled_down(command: &str) -> String {
    let values = [("--count", "30"), ("--runs", "2"), ("--budget-ms", "1e6"), ("--threshold", "1e30")];
    let mut words = Vec::from_iter(command.split_whitespace());
    for index in 1..words.len() {
        let value = values.iter().find(|(flag, _)| *flag == words[index - 1]);
        words[index] = value.map_or(words[index], |(_, value)| value);
    }
    words.push(match words[0] {
        "capacity" => "--frames 2 --max-count 30",
        "advise" => "--frames 2 --runs 1",
        "bench" => "--frames 2",
        _ => "",
    });
    words.join(" ")
}

#[test]
fn the_commands_lead_from_a_model_to_a_gate_that_stops_a_heavier_one() {
    let folder = Folder::new();
    folder.add_cast("citizen.glb", "hero.glb");
    let blocks = PAGE.split("```sh").skip(1).map(|rest| rest.split("```").next().unwrap());
    let commands = blocks.flat_map(str::lines).filter(|line| !line.is_empty());
    let commands = Vec::from_iter(commands.map(|line| scaled_down(line.strip_prefix("throng ").unwrap())));
    commands.iter().for_each(|command| _ = folder.without_adapter(0, command));
    assert_eq!(
        folder.new_files(),
        ["accepted.json", "advice.html", "hero-light.glb", "hero.glb", "hero.toml", "today.json"]
    );
    let light = &folder.run("inspect hero-light.glb --json").json()["characters"][0];
    assert!(number(&light["joints"]) <= 12.0 && !list(&light["clips"]).is_empty());

    // With the light hero accepted, the whole one is an artist's regression.
    let [.., accept, measure, compare] = &commands[..] else { panic!("{commands:?}") };
    folder.run(&format!("{accept} --set characters.hero.caps.joints=12"));
    folder.run(measure);
    folder.refuse(1, compare, &["more work", "upload_bytes"]);
}
