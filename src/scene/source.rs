//! Turns a scene's text or value tree, and the overrides of its keys, into its description.

use std::fmt;
use std::str::FromStr;

use toml::{Table, Value};

use super::explain::{explain, header_slip, syntax_slip};
use super::forms::whole;
use super::inherit::inherit;
use super::{Description, Key, Scene, SceneError, VERSION};
use crate::limits::NESTING;
use crate::lookup::find;

/// Keeps every product of two scene numbers well inside the range of `f32`.
const MAX_NUMBER: f64 = 1e9;

/// `KEY=VALUE`. The key is dotted, with numbers as array indices and double quotes around a name that needs them.
/// The value is TOML, or else a string without quotes.
#[derive(Clone, Debug)]
pub struct Override {
    pub(super) steps: Vec<String>,
    value: Value,
}

impl FromStr for Override {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let Some((steps, value)) = split_key(text.trim_start()).filter(|(steps, _)| steps[..] != [""]) else {
            return Err(format!("`{text}` is not KEY=VALUE, such as render.msaa=1"));
        };
        NESTING.check(steps.len()).map_err(|exceeded| format!("the key has {exceeded}"))?;
        Ok(Self { steps, value: value.trim().parse().unwrap_or_else(|_| value.trim().into()) })
    }
}

/// The steps of the key, and the text after its `=`.
fn split_key(text: &str) -> Option<(Vec<String>, &str)> {
    let mut steps = Vec::new();
    let mut step = String::new();
    let mut is_quoted = false;
    let mut letters = text.char_indices();
    while let Some((at, letter)) = letters.next() {
        match letter {
            '"' => is_quoted = !is_quoted,
            '\\' if is_quoted => step.push(letters.next()?.1),
            _ if is_quoted => step.push(letter),
            '.' | '[' => steps.push(std::mem::take(&mut step)),
            ']' => {}
            '=' => {
                let spaces = at - text[..at].trim_end().len();
                step.truncate(step.len() - spaces);
                steps.push(step);
                return Some((steps, &text[at + 1..]));
            }
            _ => step.push(letter),
        }
    }
    None
}

impl fmt::Display for Override {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let steps = Vec::from_iter(self.steps.iter().map(|step| Self::step(step)));
        write!(f, "{}={}", steps.join("."), self.value)
    }
}

impl Override {
    /// `name` as one step of a key.
    pub fn step(name: &str) -> String {
        if name.contains(['.', '[', ']', '=', '"']) || name.trim() != name {
            format!("\"{}\"", name.replace('\\', "\\\\").replace('"', "\\\""))
        } else {
            name.to_owned()
        }
    }

    fn apply(&self, root: &mut Value) -> Result<(), String> {
        let mut place = root;
        for step in &self.steps {
            // A feature that was only switched on or off becomes a table of its settings.
            if !place.is_table() && !place.is_array() {
                *place = Table::new().into();
            }
            place = match place {
                Value::Array(items) => {
                    let count = items.len();
                    let item = step.parse().ok().and_then(|index: usize| items.get_mut(index));
                    item.ok_or_else(|| format!("`{step}` is no place in a list of {count}; count from 0"))?
                }
                Value::Table(table) => table.entry(step.clone()).or_insert(Value::Table(Table::new())),
                _ => unreachable!("made a table above"),
            };
        }
        *place = self.value.clone();
        Ok(())
    }
}

pub fn describe_text(scene: &Scene) -> Result<Description, SceneError> {
    let in_text = |error: &toml::de::Error, slip: Option<String>| {
        scene.error_at(error.span(), slip.unwrap_or_else(|| explain(error.message())))
    };
    let root =
        Value::Table(scene.text.parse::<Table>().map_err(|error| {
            in_text(&error, error.span().and_then(|span| syntax_slip(&scene.text, span)))
        })?);
    // Checked first, because a later format's keys would be reported as mistakes.
    let version = root.get("version").and_then(|version| whole::<_, u32>(version.clone()).ok());
    if let Some(version) = version.filter(|&version| version != VERSION) {
        let cause = format!("this is scene version {version}, and this Throng reads version {VERSION}");
        return Err(scene.error(&Key::new("version"), cause));
    }
    let description: Description = toml::from_str(&scene.text).map_err(|error| {
        in_text(&error, error.span().and_then(|span| header_slip(&scene.text, span, error.message())))
    })?;
    override_and_check_numbers(scene, root, description)
}

/// `root` is the value tree that builders filled.
pub fn describe_tree(scene: &Scene, root: Value) -> Result<Description, SceneError> {
    let description = root.clone().try_into().map_err(|error: toml::de::Error| {
        // `toml` gives the key only in the error's text, as a last line of "in `KEY`".
        let text = error.to_string();
        let key =
            text.trim_end().rsplit_once("\nin `").map_or("characters", |(_, key)| key.trim_end_matches('`'));
        scene.error_at(None, format!("{key}: {}", explain(error.message())))
    })?;
    override_and_check_numbers(scene, root, description)
}

/// The steps that scene files and builders share. `description` is `root` deserialised, before any override.
fn override_and_check_numbers(
    scene: &Scene,
    mut root: Value,
    mut description: Description,
) -> Result<Description, SceneError> {
    let in_set = |set: &Override, cause: String| scene.error_at(None, format!("{set}: {cause}"));
    for set in &scene.overrides {
        set.apply(&mut root).map_err(|cause| in_set(set, cause))?;
    }
    for set in &scene.overrides {
        // An override that names a new character but gives it no model is taken to be a typing mistake.
        if let [top, name, _, ..] = &set.steps[..]
            && top == "characters"
            && root[top].get(name).and_then(|spec| spec.get("model").or(spec.get("like"))).is_none()
        {
            find("character", name, description.characters.keys()).map_err(|cause| in_set(set, cause))?;
        }
    }
    check_numbers(scene, &Key::default(), &root)?;
    if inherit(scene, &mut root)? || !scene.overrides.is_empty() {
        description = root.try_into().map_err(|error: toml::de::Error| {
            let mut sets: Vec<String> = scene.overrides.iter().map(Override::to_string).collect();
            sets.extend(sets.is_empty().then(|| "`like`".to_owned()));
            scene.error_at(None, format!("{}: {}", sets.join(" "), explain(error.message())))
        })?;
    }
    Ok(description)
}

fn check_numbers(scene: &Scene, key: &Key, value: &Value) -> Result<(), SceneError> {
    let number = match value {
        Value::Table(table) => {
            return table.iter().try_for_each(|(name, v)| check_numbers(scene, &key.join(name), v));
        }
        Value::Array(items) => {
            return items
                .iter()
                .enumerate()
                .try_for_each(|(index, v)| check_numbers(scene, &key.join(index), v));
        }
        Value::Float(number) => *number,
        Value::Integer(number) if key.to_string() != "seed" && !key.to_string().ends_with(".count") => {
            *number as f64
        }
        _ => return Ok(()),
    };
    if number.abs() <= MAX_NUMBER {
        return Ok(());
    }
    Err(scene.error(key, format!("{value} is not a number between -{MAX_NUMBER} and {MAX_NUMBER}")))
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;

    #[test]
    fn a_quoted_name_is_one_step_and_is_shown_as_it_can_be_read() {
        let set: Override = format!("characters.{}.scale=2", Override::step("a.b=\"c")).parse().unwrap();
        assert_eq!(set.to_string(), r#"characters."a.b=\"c".scale=2"#);
        let scene =
            Scene::parse(Path::new("a.toml"), "characters.'a.b=\"c'.model = 'a.glb'", &[set]).unwrap();
        assert_eq!(scene.description.characters[0].scale, Some(2.0));
        assert_eq!(" crowds[0].count = 2".parse::<Override>().unwrap().to_string(), "crowds.0.count=2");
        assert!(["a", " =1", "\"a=1"].iter().all(|text| text.parse::<Override>().is_err()));
    }
}
