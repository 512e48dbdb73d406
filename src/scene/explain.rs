//! Rewrites the error messages of `toml` and `serde` so that they name the user's mistake.

use std::ops::Range;

use crate::lookup::unknown_name;

/// Advice for the syntax error at `span`, if it is a common mistake: curly quotes or a decimal comma.
pub fn syntax_slip(text: &str, span: Range<usize>) -> Option<String> {
    let (before, rest) = text.split_at_checked(span.start)?;
    if rest.starts_with(['“', '”', '„', '‘', '’', '«']) {
        return Some("these are a word processor's quotes; write straight ones: \"".into());
    }
    let line = text[before.rfind('\n').map_or(0, |end| end + 1)..].lines().next()?;
    let has_decimal_comma = |value: &str| {
        let after_digits = value.trim_start().trim_start_matches('-').strip_prefix(char::is_numeric);
        let fraction = after_digits.and_then(|it| it.trim_start_matches(char::is_numeric).strip_prefix(','));
        fraction.is_some_and(|fraction| fraction.starts_with(char::is_numeric))
    };
    let is_slip = line.split('#').next()?.split('=').skip(1).any(has_decimal_comma);
    is_slip.then(|| "a number takes a decimal point, not a comma; several go in brackets: [1, 2]".into())
}

/// Advice for the error `message` at `span`, if its cause is a `[name]` header where `[[name]]` is needed.
pub fn header_slip(text: &str, span: Range<usize>, message: &str) -> Option<String> {
    let name = text.get(..span.end)?.lines().last()?.trim().strip_prefix('[')?.trim_end_matches(']');
    let is_slip = !name.starts_with('[') && message.contains("map, expected a sequence");
    is_slip.then(|| format!("this is a list of tables, so each is headed `[[{name}]]`, with two brackets"))
}

/// Turns serde's list of expected names into a suggestion, and its types into plain words.
pub fn explain(message: &str) -> String {
    let quoted: Vec<&str> = message.split('`').skip(1).step_by(2).collect();
    match quoted.split_first() {
        Some((name, known)) if message.starts_with("unknown field") => {
            unknown_name("key", name, known.iter().copied())
        }
        Some((name, known)) if message.starts_with("unknown variant") => {
            unknown_name("choice", name, known.iter().copied())
        }
        _ if let Some((found, _)) = message.split_once("expected struct") => {
            explain(&format!("{found}expected a table"))
        }
        _ => {
            let swap = |text: String, &(rust, plain): &(&str, &str)| text.replace(rust, plain);
            PLAIN_WORDS.iter().fold(message.trim().to_owned(), swap)
        }
    }
}

/// Serde's words for types, each with its replacement.
const PLAIN_WORDS: [(&str, &str); 7] = [
    ("expected f32", "expected a number"),
    ("expected a boolean", "expected true or false"),
    ("expected a sequence", "expected a list"),
    ("expected a map", "expected a table"),
    ("type: sequence", "type: list"),
    ("type: map", "type: table"),
    ("missing field", "missing key"),
];
