//! The text of a new scene. Each line that is commented out works once its `#` is removed.

use super::gait::Locomotion;
use super::inventory::{Clips, Inventory, Part};
use crate::assets::{CharacterAsset, ClipRole};
use crate::format::visible;

const GAIT: &str = "stride";
const MAX_LINE_LENGTH: usize = 110;
/// The plausible range of a character's longest side, which is used to guess the model's unit.
const PLAUSIBLE_METRES: std::ops::Range<f32> = 0.25..5.0;
const PERSON_METRES: f32 = 1.8;

/// A TOML string on one line.
pub fn quoted(text: &str) -> String {
    // Backslashes and quotes become `\u` escapes, because the scene reader treats any other lone backslash in
    // a path as a slash.
    format!("\"{}\"", visible(&text.replace('\\', r"\u005c").replace('"', r"\u0022")))
}

fn key(name: &str) -> String {
    let is_bare = !name.is_empty()
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || "_-".contains(letter));
    if is_bare { name.to_owned() } else { quoted(name) }
}

/// A wrapped TOML comment that lists `names`, or an empty string if there are none.
pub fn listing<'a>(title: &str, names: impl IntoIterator<Item = &'a String>) -> String {
    let mut text = String::new();
    let mut line = format!("# {title}:");
    let mut names = names.into_iter().map(|name| visible(name)).peekable();
    if names.peek().is_none() {
        return text;
    }
    for name in names {
        if line.len() + name.len() > MAX_LINE_LENGTH {
            text += &(std::mem::replace(&mut line, "#  ".into()) + "\n");
        }
        line += &format!(" {name},");
    }
    format!("{text}{}\n", line.strip_suffix(',').unwrap_or(&line))
}

fn array(name: &str, items: impl Iterator<Item = String>) -> String {
    let items: Vec<String> = items.collect();
    match format!("{} = [{}]\n", key(name), items.join(", ")) {
        line if line.len() <= MAX_LINE_LENGTH => line,
        _ => format!("{} = [\n  {},\n]\n", key(name), items.join(",\n  ")),
    }
}

/// The `scale` line, for the first of metres, centimetres and millimetres that gives a plausible size.
fn scale(extent: Option<f32>) -> String {
    let Some(extent) = extent else { return "scale = 1.0\n".into() };
    let units = [(1.0_f32, "metres"), (0.01, "centimetres"), (0.001, "millimetres")];
    let (scale, reason) =
        match units.into_iter().find(|(scale, _)| PLAUSIBLE_METRES.contains(&(extent * scale))) {
            Some((scale, unit)) => (scale, format!("which reads as {unit}")),
            None => {
                let rounded = format!("{:.1e}", PERSON_METRES / extent).parse().unwrap_or(1.0);
                (rounded, "and this makes it a person's size".into())
            }
        };
    format!(
        "# Its longest side is {extent:.3}, {reason}. In place of this, `height` sets its height in metres.\nscale = {scale:?}\n"
    )
}

/// The first part of the scene, which defines the character and can be loaded alone.
pub fn character(name: &str, inventory: &Inventory) -> String {
    let table = format!("characters.{}", key(name));
    let model = quoted(&inventory.model);
    let mut text = format!(
        "# A crowd of {}. Metres, seconds and degrees; Y is up; paths are relative to this file.\n\
         # `throng inspect` tells more about the character, and `throng schema` lists every key.\n\
         version = 1\nseed = 1\n\n[{table}]\nmodel = {model}\n{}",
        visible(name),
        scale(inventory.extent),
    );
    if !inventory.clips.is_empty() {
        text += "# A file's clip takes the file's name. \"built-in\" lends those of Throng's own cast.\n";
        let clips = inventory.clips.iter().map(|Clips { file, retarget }| match retarget {
            true => format!("{{ file = {}, retarget = true }}", quoted(file)),
            false => quoted(file),
        });
        text += &array("clips", clips);
    }
    if !inventory.shapes.is_empty() {
        text += &format!("\n# Blend shapes from whole meshes.\n[{table}.shapes]\n");
        text.extend(
            inventory.shapes.iter().map(|(name, file)| format!("{} = {}\n", key(name), quoted(file))),
        );
    }
    if !inventory.slots.is_empty() {
        text += &format!(
            "\n# Each character draws one option from each slot. The slots are guessed from names.\n[{table}.slots]\n"
        );
    }
    for (name, slot) in &inventory.slots {
        let parts = slot.parts.iter().map(|Part { source, socket }| match socket {
            Some(joint) => format!("{{ part = {}, socket = {} }}", quoted(source), quoted(joint)),
            None => quoted(source),
        });
        text += &array(name, parts.chain((!slot.is_required).then(|| quoted("none"))));
    }
    text.extend(
        inventory
            .left_out
            .iter()
            .map(|(file, cause)| format!("# Left out: {}\n", visible(&format!("{file}: {cause}")))),
    );
    text
}

fn locomotion_tables(table: &str, locomotion: &Locomotion) -> String {
    let mut text = String::new();
    if !locomotion.travelling.is_empty() {
        text += &format!(
            "\n# These clips travel. \"extract\" would let them move the character.\n[{table}.root_motion]\n"
        );
        text.extend(locomotion.travelling.iter().map(|clip| format!("{} = \"remove\"\n", key(clip))));
    }
    if locomotion.walking_speed.is_some() {
        text += &format!(
            "\n# Blended by the character's speed, so that its feet stay planted.\n[{table}.gaits]\n"
        );
        text += &array(GAIT, locomotion.clips.iter().map(|clip| quoted(clip)));
    }
    text
}

/// The rest of the scene, which uses the clip and morph names of the loaded `character`.
pub fn rest(character: &CharacterAsset, inventory: &Inventory, locomotion: &Locomotion) -> String {
    let [min, max] = character.bounds.rest.map(|corner| corner * character.scale);
    let side = Some((max - min).max_element()).filter(|&side| side > 0.1).unwrap_or(1.0);
    let name = quoted(&character.name);
    let table = format!("characters.{}", key(&character.name));
    let mut text = locomotion_tables(&table, locomotion);
    text += &format!("\n{}", listing("Bones, for sockets, layers, look_at and ik", &inventory.bones));
    if let Some(head) = &inventory.head {
        text += &format!("# [{table}.look_at]\n# joints = [{}]\n", quoted(head));
    }
    let gap = if inventory.bones.is_empty() { "" } else { "\n" };
    text += &format!("{gap}[[crowds]]\ncharacter = {name}\ncount = 100\n");
    text += &format!(
        "# The shapes are grid, rings and scatter.\nlayout = {{ shape = \"grid\", spacing = {:.1} }}\n",
        side * 1.2
    );

    text += &listing("Clips", character.clips.iter().map(|clip| &clip.name));
    let mut chosen: Vec<&String> = locomotion.clips.iter().collect();
    if chosen.is_empty() {
        let harmless = character
            .clips
            .iter()
            .filter(|clip| clip.moves && ClipRole::of(&clip.name) != Some(ClipRole::End));
        chosen.extend(harmless.take(3).map(|clip| &clip.name));
    }
    if locomotion.walking_speed.is_some() {
        text += &format!(
            "# A gait or a clip. Each character draws one from a list, and a table of weights blends clips.\nplay = \"{GAIT}\"\n"
        );
    } else if !chosen.is_empty() {
        text += "# Each character draws one clip from a list. A table of weights blends them instead.\n";
        text += &array("play", chosen.iter().map(|clip| quoted(clip)));
    }
    text += &listing("Morphs", character.morphs.iter().map(|morph| &morph.name));
    if let Some(morph) = character.morphs.first() {
        let comment_prefix = if chosen.is_empty() { "" } else { "# " };
        text += &format!(
            "# A weight, or a range that each character draws from.\n{comment_prefix}morphs = {{ {} = [0.0, 1.0] }}\n",
            key(&morph.name)
        );
    }
    text + &format!(
        "# Movement, and the personal space in which characters avoid each other.\n\
         {unless_gait}move = {{ kind = \"wander\", speed = {speed:.2} }}\n{unless_gait}radius = {radius:.2}\n\n\
         # Without a camera, the whole crowd is framed.\n\
         # [camera]\n# position = [0.0, {up:.1}, {back:.1}]\n# look_at = [0.0, 0.0, 0.0]\n\n\
         [render]\nmsaa = 4\nshadows = true\n",
        unless_gait = if locomotion.walking_speed.is_some() { "" } else { "# " },
        speed = locomotion.walking_speed.unwrap_or(1.3),
        radius = side * 0.2,
        up = side * 3.0,
        back = side * 9.0,
    )
}
