//! Formats the facts of `throng inspect` as text.

use super::facts::{CharacterFacts, DrawCalls, Draws, SceneFacts};
use super::world::WorldFacts;
use crate::cli::terminal::{row, table};
use crate::format::{self, plural, visible};

fn count(number: usize) -> String {
    format::count(number as f64)
}

fn bytes(number: usize) -> String {
    format::bytes(number as f64)
}

fn percent(share: f32) -> String {
    format!("{:.0}%", share * 100.0)
}

/// Joins the tags whose condition is true.
fn tags<const N: usize>(tags: [(bool, &str); N]) -> String {
    tags.into_iter().filter_map(|(holds, tag)| holds.then_some(tag)).collect::<Vec<_>>().join(", ")
}

/// An indented table after an empty line, or nothing if it has no rows.
fn section(alignment: &str, header: Vec<String>, rows: impl Iterator<Item = Vec<String>>) -> String {
    let mut rows = rows.peekable();
    if rows.peek().is_none() {
        return String::new();
    }
    let lines = table(alignment, [header].into_iter().chain(rows));
    lines.lines().fold("\n".to_owned(), |text, line| text + "  " + line + "\n")
}

pub fn scene(facts: &SceneFacts) -> String {
    let mut text = format!("{}: {}\n", visible(&facts.scene), plural(facts.files.len(), "file"));
    let crowds = facts.crowds.iter().enumerate();
    let crowds = crowds.map(|(index, crowd)| row![index, crowd.character, count(crowd.count as usize)]);
    text += &section("<<", row!["crowd", "character", "count"], crowds);
    text.extend(facts.characters.iter().map(character));
    text.extend(facts.world.iter().map(world));
    text += &format!("\n{}\n", plural(facts.repairs.len(), "repair"));
    text.extend(facts.repairs.iter().map(|repair| format!("  {}\n", visible(repair))));
    text
}

fn world(facts: &WorldFacts) -> String {
    const MAX_LISTED: usize = 12;
    let [min, max] = facts.bounds.map(glam::Vec3::from);
    let heading = format!(
        "\nworld: from {min:.2} to {max:.2}\n  {} in {}; walkable ground of {} on {}; {}\n",
        plural(facts.triangles, "triangle"),
        plural(facts.chunks, "chunk"),
        plural(facts.cells, "cell"),
        plural(facts.island_count, "island"),
        plural(facts.nodes.len(), "named node"),
    );
    let area = |area: f32| format!("{area:.1} m²");
    let islands =
        facts.islands.iter().enumerate().map(|(island, it)| row![island, it.map_or("endless".into(), area)]);
    let places = facts.places.iter().map(|place| {
        let islands: Vec<String> = place.islands.iter().take(MAX_LISTED).map(u32::to_string).collect();
        row![
            place.name,
            area(place.area),
            islands.join(", ") + if place.islands.len() > MAX_LISTED { ", ..." } else { "" }
        ]
    });
    let spots = facts.spots.iter().map(|set| row![set.name, count(set.count), count(set.approachable)]);
    heading
        + &section("<", row!["island", "area"], islands)
        + &section("<><", row!["place", "area", "on islands"], places)
        + &section("<", row!["spots", "count", "beside walkable ground"], spots)
}

fn character(facts: &CharacterFacts) -> String {
    let [width, height, depth] = facts.size;
    let heading = format!(
        "\n{}: {height:.2} m high, {width:.2} wide and {depth:.2} deep at scale {}\n  {}, {}, {} posed into {}; {}\n",
        visible(&facts.name),
        facts.scale,
        plural(facts.nodes.len(), "node"),
        plural(facts.joints, "joint"),
        count(facts.posed_joints),
        plural(facts.palette_slots, "palette slot"),
        plural(facts.outfits as usize, "possible outfit"),
    );
    let traits = tags([
        (true, &format!("faces {} in its file", facts.forward)),
        (facts.is_humanoid, "is a humanoid"),
        (facts.dual_quaternions, "is skinned with dual quaternions"),
        (
            !facts.ignored_extensions.is_empty(),
            &format!("uses extensions that are ignored: {}", facts.ignored_extensions.join(", ")),
        ),
    ]);
    [
        heading,
        format!("  {}\n", visible(&traits)),
        nodes(facts),
        shapes(facts),
        clips(facts),
        appearance(facts),
        costs(facts),
    ]
    .concat()
}

fn nodes(facts: &CharacterFacts) -> String {
    /// Caps the indentation, or a chain of thousands of nodes would fill the screen with spaces.
    const MAX_INDENT_DEPTH: usize = 24;
    let mut depths = vec![0; facts.nodes.len()];
    let rows = facts.nodes.iter().map(|node| {
        depths[node.index] = node.parent.map_or(0, |parent| depths[parent] + 1);
        let name = if node.name.is_empty() { "(unnamed)" } else { &node.name };
        let roles = tags([
            (node.joint, "joint"),
            (node.mesh, "mesh"),
            (node.hidden, "hidden"),
            (node.animated, "animated"),
        ]);
        row![
            node.index,
            "  ".repeat(depths[node.index].min(MAX_INDENT_DEPTH)) + name,
            node.bone.as_deref().unwrap_or(""),
            roles
        ]
    });
    section("><<<", row!["node", "name", "humanoid bone"], rows)
}

fn shapes(facts: &CharacterFacts) -> String {
    let meshes = facts.meshes.iter().map(|mesh| {
        let influences =
            mesh.influences.iter().map(|&vertices| count(vertices)).collect::<Vec<_>>().join(" / ");
        let influences = if influences.is_empty() { "rigid" } else { &influences };
        row![
            mesh.name,
            mesh.node,
            mesh.primitives,
            count(mesh.vertices),
            count(mesh.triangles),
            mesh.morph_targets,
            influences
        ]
    });
    let morphs = facts.morphs.iter().map(|morph| {
        let farthest = format!("{:.1} mm", morph.farthest_mm);
        row![
            morph.name,
            count(morph.moved_vertices),
            count(morph.vertices),
            percent(morph.moved_share),
            farthest
        ]
    });
    let header = row![
        "mesh",
        "node",
        "primitives",
        "vertices",
        "triangles",
        "morphs",
        "vertices with 1 / 2 / ... influences"
    ];
    section("<>>>>><", header, meshes)
        + &section("<", row!["morph", "moves", "of", "share", "farthest"], morphs)
}

fn clips(facts: &CharacterFacts) -> String {
    let rows = facts.clips.iter().enumerate().map(|(index, clip)| {
        let seconds = format!("{:.3}", clip.seconds);
        let error = format!("{:.3} mm", clip.worst_error_mm);
        let still = tags([(!clip.moves, "still")]);
        row![
            index,
            clip.name,
            seconds,
            clip.tracks,
            clip.packed_frames,
            bytes(clip.packed_bytes),
            error,
            format!("{:.2} m/s", clip.ground_speed),
            still
        ]
    });
    section(
        "><",
        row!["clip", "name", "seconds", "tracks", "frames", "packed", "worst error", "ground speed"],
        rows,
    )
}

fn appearance(facts: &CharacterFacts) -> String {
    let materials = facts.materials.iter().map(|material| {
        let class = tags([
            (true, material.alpha),
            (material.double_sided, "double-sided"),
            (material.unlit, "unlit"),
        ]);
        let maps = material.maps.iter().map(|(name, [width, height])| format!("{name} {width}x{height}"));
        row![material.name, class, maps.collect::<Vec<_>>().join(", ")]
    });
    let parts = facts.parts.iter().filter(|_| facts.parts.len() > 1);
    let parts = parts.map(|part| {
        row![part.slot, part.name, percent(part.chance), count(part.triangles), part.hides.join(", ")]
    });
    let pages = facts.atlas_pages.iter().map(|page| {
        let size = format!("{}x{}", page.size[0], page.size[1]);
        row![page.kind, size, percent(page.fill), if page.packed { "packed" } else { "one image" }]
    });
    section("<<<", row!["material", "class", "maps"], materials)
        + &section("<<>><", row!["slot", "part", "chance", "triangles", "hides"], parts)
        + &section("<>><", row!["atlas page", "size", "fill"], pages)
}

fn costs(facts: &CharacterFacts) -> String {
    let DrawCalls { with_atlas, without_atlas } = &facts.draw_calls;
    let draws = [("with atlas", with_atlas), ("without", without_atlas)].into_iter().map(|(name, draws)| {
        let Draws { every_outfit, one_outfit, one_outfit_merged } = draws;
        row![name, every_outfit, one_outfit, one_outfit_merged]
    });
    let levels = facts.levels.iter().enumerate().map(|(index, lod)| {
        let error = format!("{:.1} mm", lod.error_mm);
        let pose = bytes(lod.pose_bytes);
        row![index, error, count(lod.triangles), lod.joints, lod.influences, lod.morph_channels, pose]
    });
    let memory = facts.bytes.iter().map(|(name, &size)| row![name.replace('_', " "), bytes(size)]);
    section("<", row!["draw calls", "every outfit", "one at worst", "merged"], draws)
        + &section("<", row!["lod", "error", "triangles", "joints", "influences", "morphs", "a pose"], levels)
        + &section("<", row!["memory", bytes(facts.bytes.values().sum())], memory)
}
