//! The table that a builder fills, and Rust values in the forms that a scene file writes them.

use std::path::Path;

use toml::{Table, Value};

/// One table of a scene. A builder uses each key as a value or a table, or else as a list.
#[derive(Clone, Debug, Default)]
pub struct Fields(Table);

impl Fields {
    pub fn with(key: &str, value: impl Into<Value>) -> Self {
        let mut fields = Self::default();
        fields.set(key, value);
        fields
    }

    pub fn set(&mut self, key: &str, value: impl Into<Value>) {
        self.0.insert(key.to_owned(), value.into());
    }

    /// Appends to the list at `key`.
    pub fn push(&mut self, key: &str, value: impl Into<Value>) {
        let items = self.0.entry(key).or_insert_with(|| Value::Array(Vec::new()));
        items.as_array_mut().expect("only `push` writes this key").push(value.into());
    }

    /// Sets `key.name`.
    pub fn insert(&mut self, key: &str, name: impl Into<String>, value: impl Into<Value>) {
        subtable(&mut self.0, key).insert(name.into(), value.into());
    }

    /// Sets `key.outer.inner`.
    pub fn insert_nested(
        &mut self,
        key: &str,
        outer: impl Into<String>,
        inner: impl Into<String>,
        value: impl Into<Value>,
    ) {
        subtable(subtable(&mut self.0, key), outer).insert(inner.into(), value.into());
    }
}

impl From<Fields> for Value {
    fn from(fields: Fields) -> Self {
        Self::Table(fields.0)
    }
}

fn subtable(table: &mut Table, key: impl Into<String>) -> &mut Table {
    let value = table.entry(key).or_insert_with(|| Value::Table(Table::new()));
    if !value.is_table() {
        *value = Table::new().into();
    }
    value.as_table_mut().expect("it was made a table")
}

pub fn list(items: impl IntoIterator<Item = impl Into<Value>>) -> Value {
    Value::Array(items.into_iter().map(Into::into).collect())
}

pub fn names(names: impl IntoIterator<Item = impl Into<String>>) -> Value {
    list(names.into_iter().map(|name| Value::String(name.into())))
}

pub fn named_numbers(pairs: impl IntoIterator<Item = (impl Into<String>, f32)>) -> Value {
    Value::Table(pairs.into_iter().map(|(name, number)| (name.into(), number.into())).collect())
}

/// A scene holds paths as text, so a path that is not Unicode is later reported as a missing file.
pub fn path_text(path: impl AsRef<Path>) -> String {
    path.as_ref().to_string_lossy().into_owned()
}
