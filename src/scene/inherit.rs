//! `like`: a character takes the keys of another, except those that it gives itself.

use toml::{Table, Value};

use super::{Key, Scene, SceneError};
use crate::error::ErrorKind;
use crate::limits::INHERITED_VALUES;
use crate::lookup::unknown_name;

/// Tables are merged down to the keys of one named item, such as `states.walk.play`. Deeper ones are replaced whole.
const MERGED_LEVELS: usize = 3;

/// Fills in the characters of `root`. Returns whether any is like another.
pub fn inherit(scene: &Scene, root: &mut Value) -> Result<bool, SceneError> {
    let Some(characters) = root.get_mut("characters").and_then(Value::as_table_mut) else { return Ok(false) };
    let mut done = Table::new();
    let mut inherited = 0;
    for (name, mut spec) in std::mem::take(characters) {
        if let Some(other) = spec.get("like").and_then(Value::as_str) {
            let key = Key::new("characters").join(&name).join("like");
            let unknown = || unknown_name("earlier character", other, done.keys().map(String::as_str));
            let base = done.get(other).ok_or_else(|| scene.error(&key, unknown()))?;
            inherited += count_values(base);
            INHERITED_VALUES
                .check(inherited)
                .map_err(|it| scene.error(&key, it).with_kind(ErrorKind::LimitExceeded))?;
            let mut base = base.clone();
            if let Some(base) =
                base.as_table_mut().filter(|_| spec.get("scale").or(spec.get("height")).is_some())
            {
                base.retain(|key, _| !matches!(key, "scale" | "height"));
            }
            merge(&mut base, spec, MERGED_LEVELS);
            spec = base;
        }
        done.insert(name, spec);
    }
    *characters = done;
    Ok(inherited > 0)
}

fn merge(base: &mut Value, own: Value, levels: usize) {
    match (base, own) {
        (Value::Table(base), Value::Table(own)) if levels > 0 => {
            for (key, value) in own {
                merge(base.entry(key).or_insert(false.into()), value, levels - 1);
            }
        }
        (base, own) => *base = own,
    }
}

fn count_values(value: &Value) -> usize {
    1 + match value {
        Value::Table(table) => table.values().map(count_values).sum(),
        Value::Array(items) => items.iter().map(count_values).sum(),
        _ => 0,
    }
}
