//! Values that a scene may write in more than one form.
//!
//! Serde's untagged enums would lose the location and the cause of a mistake. Here the TOML type selects the
//! form, so that form's own error reaches the user.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;

use indexmap::IndexMap;
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{self, IntoDeserializer};
use serde::{Deserialize, Deserializer};

use crate::model::linear_from_srgb;

/// A scalar, an array or a table.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "cli", schemars(untagged, inline))]
pub enum Form<S, A, T> {
    Scalar(S),
    Array(A),
    Table(T),
}

/// Fills the position in a [`Form`] of a form that is not allowed.
#[derive(Clone, Debug)]
pub enum Never {}

#[cfg(feature = "cli")]
impl schemars::JsonSchema for Never {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Never".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({ "not": {} })
    }
}

impl<'de> Deserialize<'de> for Never {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let kind = toml::Value::deserialize(deserializer)?.type_str();
        Err(de::Error::custom(format!("this key takes no {kind}")))
    }
}

impl<'de, S: Deserialize<'de>, A: Deserialize<'de>, T: Deserialize<'de>> Deserialize<'de> for Form<S, A, T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(FormVisitor(PhantomData))
    }
}

struct FormVisitor<F>(PhantomData<F>);

macro_rules! visit_scalars {
    ($Inner:ty, $wrap:expr; $($method:ident: $type:ty),*) => {$(
        fn $method<E: de::Error>(self, value: $type) -> Result<Self::Value, E> {
            <$Inner>::deserialize(value.into_deserializer()).map($wrap)
        }
    )*};
}

impl<'de, S: Deserialize<'de>, A: Deserialize<'de>, T: Deserialize<'de>> de::Visitor<'de>
    for FormVisitor<Form<S, A, T>>
{
    type Value = Form<S, A, T>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a value")
    }

    visit_scalars!(S, Form::Scalar; visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64, visit_str: &str);

    fn visit_seq<Q: de::SeqAccess<'de>>(self, items: Q) -> Result<Self::Value, Q::Error> {
        A::deserialize(SeqAccessDeserializer::new(items)).map(Form::Array)
    }

    fn visit_map<M: de::MapAccess<'de>>(self, entries: M) -> Result<Self::Value, M::Error> {
        T::deserialize(MapAccessDeserializer::new(entries)).map(Form::Table)
    }
}

/// One item, or a list of them.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(from = "Form<T, Vec<T>, T>")]
#[cfg_attr(feature = "cli", schemars(inline))]
pub struct List<T>(Vec<T>);

impl<T> From<Form<T, Vec<T>, T>> for List<T> {
    fn from(form: Form<T, Vec<T>, T>) -> Self {
        match form {
            Form::Scalar(one) | Form::Table(one) => Self(vec![one]),
            Form::Array(many) => Self(many),
        }
    }
}

impl<T> Default for List<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Deref for List<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

/// A table, or a string as shorthand for the table's main key.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(from = "Form<String, Never, T>", bound = "T: Deserialize<'de> + From<String>")]
#[cfg_attr(feature = "cli", schemars(inline, bound = "T: schemars::JsonSchema"))]
pub struct Short<T>(T);

impl<T: From<String>> From<Form<String, Never, T>> for Short<T> {
    fn from(form: Form<String, Never, T>) -> Self {
        match form {
            Form::Scalar(text) => Self(text.into()),
            Form::Table(table) => Self(table),
        }
    }
}

impl<T> Deref for Short<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

/// Settings; `true` for their defaults, or `false` to switch the feature off.
#[derive(Clone, Copy, Debug, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(from = "Form<bool, Never, T>", bound = "T: Deserialize<'de> + Default")]
#[cfg_attr(feature = "cli", schemars(inline, bound = "T: schemars::JsonSchema"))]
pub struct Toggle<T>(pub Option<T>);

impl<T: Default> From<Form<bool, Never, T>> for Toggle<T> {
    fn from(form: Form<bool, Never, T>) -> Self {
        match form {
            Form::Scalar(on) => Self(on.then(T::default)),
            Form::Table(settings) => Self(Some(settings)),
        }
    }
}

impl<T: Default> Default for Toggle<T> {
    fn default() -> Self {
        Self(Some(T::default()))
    }
}

/// A value, or `false` for none. That lets an override, or a character that is `like` another, take a value away.
#[derive(Clone, Copy, Debug)]
pub struct Switch<T>(pub Option<T>);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Switch<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(SwitchVisitor(PhantomData))
    }
}

struct SwitchVisitor<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> de::Visitor<'de> for SwitchVisitor<T> {
    type Value = Switch<T>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a value")
    }

    fn visit_bool<E: de::Error>(self, is_on: bool) -> Result<Self::Value, E> {
        is_on.then(|| T::deserialize(is_on.into_deserializer())).transpose().map(Switch)
    }

    visit_scalars!(T, |it| Switch(Some(it)); visit_i64: i64, visit_u64: u64, visit_f64: f64, visit_str: &str);

    fn visit_seq<Q: de::SeqAccess<'de>>(self, items: Q) -> Result<Self::Value, Q::Error> {
        T::deserialize(SeqAccessDeserializer::new(items)).map(|it| Switch(Some(it)))
    }

    fn visit_map<M: de::MapAccess<'de>>(self, entries: M) -> Result<Self::Value, M::Error> {
        T::deserialize(MapAccessDeserializer::new(entries)).map(|it| Switch(Some(it)))
    }
}

#[cfg(feature = "cli")]
impl<T: schemars::JsonSchema> schemars::JsonSchema for Switch<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> std::borrow::Cow<'static, str> {
        format!("Switch_{}", T::schema_name()).into()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({ "anyOf": [generator.subschema_for::<T>(), { "const": false }] })
    }
}

/// Reads a [`Switch`] into an optional key.
pub fn optional<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    Switch::deserialize(deserializer).map(|switch| switch.0)
}

/// Reads a [`Switch`] into a list, which is empty if it is off.
pub fn listed<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(
    deserializer: D,
) -> Result<T, D::Error> {
    optional(deserializer).map(Option::unwrap_or_default)
}

/// How a table of named items is written: each of them, or all at once, can be switched off.
pub type Named<T> = Switch<IndexMap<String, Switch<T>>>;

/// Reads the items of a [`Named`] that are on.
pub fn named<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
) -> Result<IndexMap<String, T>, D::Error> {
    let items = Named::deserialize(deserializer)?.0.into_iter().flatten();
    Ok(items.filter_map(|(name, item)| Some((name, item.0?))).collect())
}

/// A number, or `[low, high]`, from which each character gets a random value.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(try_from = "Form<f32, Numbers<2>, Never>")]
pub struct Span {
    pub low: f32,
    pub high: f32,
}

impl Span {
    pub const fn exactly(value: f32) -> Self {
        Self { low: value, high: value }
    }
}

impl TryFrom<Form<f32, Numbers<2>, Never>> for Span {
    type Error = String;

    fn try_from(form: Form<f32, Numbers<2>, Never>) -> Result<Self, String> {
        match form {
            Form::Scalar(value) => Ok(Self::exactly(value)),
            Form::Array(Numbers([low, high])) if low <= high => Ok(Self { low, high }),
            Form::Array(Numbers([low, high])) => {
                Err(format!("a range is [low, high], but {low} is above {high}"))
            }
        }
    }
}

/// Exactly `N` numbers. A plain array would silently ignore extra ones.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(try_from = "Vec<f32>")]
pub struct Numbers<const N: usize>(pub [f32; N]);

impl<const N: usize> TryFrom<Vec<f32>> for Numbers<N> {
    type Error = String;

    fn try_from(numbers: Vec<f32>) -> Result<Self, String> {
        let count = numbers.len();
        numbers.try_into().map(Self).map_err(|_| format!("expected {N} numbers, found {count}"))
    }
}

#[cfg(feature = "cli")]
impl<const N: usize> schemars::JsonSchema for Numbers<N> {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        format!("Numbers{N}").into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({ "type": "array", "items": { "type": "number" }, "minItems": N, "maxItems": N })
    }
}

/// Reads a whole number, which may also be written as `2.0` or `1e6`.
pub fn whole<'de, D: Deserializer<'de>, T: TryFrom<u64>>(deserializer: D) -> Result<T, D::Error> {
    let value = toml::Value::deserialize(deserializer)?;
    let as_float = value.as_float().filter(|number| number.fract() == 0.0 && number.abs() < 1e15);
    let number = value.as_integer().or(as_float.map(|number| number as i64));
    number
        .and_then(|number| T::try_from(number.try_into().ok()?).ok())
        .ok_or_else(|| de::Error::custom(format!("expected a whole number, 0 or more, and found {value}")))
}

/// The same, for a key that may be left out.
pub fn some_whole<'de, D: Deserializer<'de>, T: TryFrom<u64>>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    whole(deserializer).map(Some)
}

/// An sRGB colour, `"#rrggbb"`.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(try_from = "String")]
pub struct Color(pub u32);

impl Color {
    pub fn linear(self) -> [f32; 3] {
        let [_, red, green, blue] = self.0.to_be_bytes();
        [red, green, blue].map(|byte| linear_from_srgb(f32::from(byte) / 255.0))
    }
}

impl TryFrom<String> for Color {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let digits =
            text.strip_prefix('#').filter(|hex| hex.len() == 6 && hex.bytes().all(|b| b.is_ascii_hexdigit()));
        let value = digits.and_then(|hex| u32::from_str_radix(hex, 16).ok());
        value.map(Self).ok_or_else(|| format!("`{text}` is not a colour; write it as \"#rrggbb\""))
    }
}
