//! The text of a new scene. Each line that is commented out works once its `#` is removed.

use super::survey::{Part, Survey};
use crate::assets::CharacterAsset;
use crate::format::visible;

const LINE_LETTERS: usize = 110;
/// The longest side, in metres, of a character whose units can be believed.
const PLAUSIBLE: std::ops::Range<f32> = 0.25..5.0;
const PERSON_METRES: f32 = 1.8;

/// A TOML string on one line.
fn quoted(text: &str) -> String {
    // The scene reader takes a lone backslash in a path for a slash, but leaves `\u` alone.
    format!("\"{}\"", visible(&text.replace('\\', r"\u005c").replace('"', r"\u0022")))
}

fn key(name: &str) -> String {
    let is_bare = !name.is_empty()
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || "_-".contains(letter));
    if is_bare { name.to_owned() } else { quoted(name) }
}

/// A comment that lists `names`, wrapped. With none, nothing.
fn listing<'a>(title: &str, names: impl IntoIterator<Item = &'a String>) -> String {
    let (mut text, mut line) = (String::new(), format!("# {title}:"));
    let mut names = names.into_iter().map(|name| visible(name)).peekable();
    if names.peek().is_none() {
        return text;
    }
    for name in names {
        if line.len() + name.len() > LINE_LETTERS {
            text += &(std::mem::replace(&mut line, "#  ".into()) + "\n");
        }
        line += &format!(" {name},");
    }
    format!("{text}{}\n", line.strip_suffix(',').unwrap_or(&line))
}

fn array(name: &str, items: impl Iterator<Item = String>) -> String {
    let items: Vec<String> = items.collect();
    match format!("{} = [{}]\n", key(name), items.join(", ")) {
        line if line.len() <= LINE_LETTERS => line,
        _ => format!("{} = [\n  {},\n]\n", key(name), items.join(",\n  ")),
    }
}

/// The factor for the first of metres, centimetres and millimetres that gives a believable size.
fn scale(extent: Option<f32>) -> String {
    let Some(extent) = extent else { return "scale = 1.0\n".into() };
    let units = [(1.0_f32, "metres"), (0.01, "centimetres"), (0.001, "millimetres")];
    let (scale, reason) = match units.into_iter().find(|(scale, _)| PLAUSIBLE.contains(&(extent * scale))) {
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

/// The start of the scene, which loads by itself.
pub fn character(name: &str, survey: &Survey) -> String {
    let (table, model) = (format!("characters.{}", key(name)), quoted(&survey.model));
    let mut text = format!(
        "# A crowd of {}. Metres, seconds and degrees; Y is up; paths are relative to this file.\n\
         # `throng inspect` tells more about the character, and `throng schema` lists every key.\n\
         version = 1\nseed = 1\n\n[{table}]\nmodel = {model}\n{}",
        visible(name),
        scale(survey.extent),
    );
    if !survey.clips.is_empty() {
        text += "# Each file's clip takes the file's name.\n";
        text += &array("clips", survey.clips.iter().map(|file| quoted(file)));
    }
    if !survey.shapes.is_empty() {
        text += &format!("\n# Blend shapes from whole meshes.\n[{table}.shapes]\n");
        text.extend(survey.shapes.iter().map(|(name, file)| format!("{} = {}\n", key(name), quoted(file))));
    }
    if !survey.slots.is_empty() {
        text += &format!(
            "\n# Each character draws one option from each slot. The slots are guessed from names.\n[{table}.slots]\n"
        );
    }
    for (name, slot) in &survey.slots {
        let parts = slot.parts.iter().map(|Part { source, socket }| match socket {
            Some(joint) => format!("{{ part = {}, socket = {} }}", quoted(source), quoted(joint)),
            None => quoted(source),
        });
        text += &array(name, parts.chain((!slot.is_needed).then(|| quoted("none"))));
    }
    text.extend(
        survey
            .left_out
            .iter()
            .map(|(file, cause)| format!("# Left out: {}\n", visible(&format!("{file}: {cause}")))),
    );
    text
}

/// What follows it, with the names that the loaded `character` has.
pub fn rest(character: &CharacterAsset, survey: &Survey) -> String {
    let [low, high] = character.bounds.rest.map(|corner| corner * character.scale);
    let side = Some((high - low).max_element()).filter(|&side| side > 0.1).unwrap_or(1.0);
    let (name, table) = (quoted(&character.name), format!("characters.{}", key(&character.name)));
    let mut text = format!("\n{}", listing("Bones, for sockets, layers, look_at and ik", &survey.bones));
    if let Some(head) = survey.bones.iter().find(|bone| bone.to_lowercase().contains("head")) {
        text += &format!("# [{table}.look_at]\n# joints = [{}]\n", quoted(head));
    }
    let gap = if survey.bones.is_empty() { "" } else { "\n" };
    text += &format!("{gap}[[crowds]]\ncharacter = {name}\ncount = 100\n");
    text += &format!(
        "# The shapes are grid, rings and scatter.\nlayout = {{ shape = \"grid\", spacing = {:.1} }}\n",
        side * 1.2
    );

    text += &listing("Clips", character.clips.iter().map(|clip| &clip.name));
    let moving = || character.clips.iter().filter(|clip| clip.moves);
    let named = |word: &str| {
        moving().filter(|clip| clip.name.to_lowercase().contains(word)).min_by_key(|clip| clip.name.len())
    };
    let mut chosen: indexmap::IndexSet<_> =
        ["idle", "walk", "run"].into_iter().filter_map(named).map(|clip| &clip.name).collect();
    if chosen.is_empty() {
        chosen.extend(moving().take(3).map(|clip| &clip.name));
    }
    if !chosen.is_empty() {
        text += "# Each character draws one clip from a list. A table of weights blends them instead.\n";
        text += &array("play", chosen.iter().map(|clip| quoted(clip)));
    }
    text += &listing("Morphs", character.morphs.iter().map(|morph| &morph.name));
    if let Some(morph) = character.morphs.first() {
        let switch = if chosen.is_empty() { "" } else { "# " };
        text += &format!(
            "# A weight, or a range that each character draws from.\n{switch}morphs = {{ {} = [0.0, 1.0] }}\n",
            key(&morph.name)
        );
    }
    text + &format!(
        "# Movement, and the personal space in which characters avoid each other.\n\
         # move = {{ kind = \"wander\", speed = 1.3 }}\n# radius = {radius:.2}\n\n\
         # Without a camera, the whole crowd is framed.\n\
         # [camera]\n# position = [0.0, {up:.1}, {back:.1}]\n# look_at = [0.0, 0.0, 0.0]\n\n\
         [render]\nmsaa = 4\nshadows = true\n",
        radius = side * 0.2,
        up = side * 3.0,
        back = side * 9.0,
    )
}
