//! Repairs pasted text that TOML would refuse or misread: no-break spaces, lines that end in a bare CR, and
//! Windows paths between double quotes, where the `\t` in `models\tiger.glb` would be a tab.

/// The repaired text. Its length in bytes is unchanged, so error spans still point at the right place.
pub fn forgive(text: &str) -> String {
    let text = if text.contains('\n') { text } else { &text.replace('\r', "\n") };
    let spaced = |between_strings: &str| between_strings.replace('\u{A0}', "  ");
    let mut forgiven = String::with_capacity(text.len());
    let mut rest = text;
    while let Some(start) = rest.find(['#', '"', '\'']) {
        let delimiters = [("#", "\n"), ("\"\"\"", "\"\"\""), ("'''", "'''"), ("\"", "\""), ("'", "'")];
        let (open, close) =
            delimiters.into_iter().find(|(open, _)| rest[start..].starts_with(open)).unwrap_or_default();
        let (before, inside) = rest.split_at(start + open.len());
        let length = if open.starts_with('"') { unescaped(inside, close) } else { inside.find(close) };
        let (inside, after) = inside.split_at(length.unwrap_or(inside.len()));
        let (file, others) = inside.split_at(if open == "\"" { pasted_length(inside) } else { 0 });
        let (close, after) = after.split_at(close.len().min(after.len()));
        forgiven.extend([spaced(before).as_str(), &file.replace('\\', "/"), others, close]);
        rest = after;
    }
    forgiven + &spaced(rest)
}

/// The position of the first `quote` that no backslash escapes.
fn unescaped(text: &str, quote: &str) -> Option<usize> {
    let backslashes_before = |at: usize| text[..at].bytes().rev().take_while(|&byte| byte == b'\\').count();
    text.match_indices(quote).map(|(at, _)| at).find(|&at| backslashes_before(at).is_multiple_of(2))
}

/// For a string of the form `FILE` or `FILE#NODE`, the length of `FILE` if its backslashes are path
/// separators and not escapes. Otherwise 0.
fn pasted_length(string: &str) -> usize {
    let names_files = |file: &&str| {
        let extension = file.rfind('.').map_or("", |dot| &file[dot + 1..]);
        file.ends_with('*')
            || (matches!(extension.len(), 3 | 4) && extension.bytes().all(|byte| byte.is_ascii_alphabetic()))
    };
    // No path is longer than this, and the limit keeps a string of nothing but `#` from taking quadratic
    // time.
    let ends =
        string.match_indices('#').map(|(at, _)| at).chain([string.len()]).take_while(|&end| end < 4096);
    let file = ends.map(|end| &string[..end]).find(names_files).unwrap_or_default();
    // If the only backslashes are in `\\` and in Unicode escapes such as `\u00e9`, they were meant as
    // escapes.
    let is_meant = |escape: &str| {
        let digits = [("u", 4), ("U", 8)]
            .iter()
            .find_map(|&(letter, count)| escape.strip_prefix(letter)?.get(..count));
        digits.is_some_and(|digits| digits.bytes().all(|byte| byte.is_ascii_hexdigit()))
    };
    let mut escapes = file.split("\\\\").flat_map(|run| run.split('\\').skip(1));
    if escapes.all(is_meant) { 0 } else { file.len() }
}

#[cfg(test)]
mod tests {
    use super::forgive;

    #[test]
    fn pasted_paths_get_slashes() {
        for (written, read) in [
            (r#"a = "models\new\tree.glb""#, r#"a = "models/new/tree.glb""#),
            (r#"a = "C:\Users\ubeef\a b.FBX#Hat""#, r#"a = "C:/Users/ubeef/a b.FBX#Hat""#),
            (r#"a = "\\server\share\x.glb""#, r#"a = "//server/share/x.glb""#),
            (r#"a = ["take #2\run.fbx", "clips\*"]"#, r#"a = ["take #2/run.fbx", "clips/*"]"#),
            ("# 5\" tall\na = ['\"', \"b\\f.obj\"]", "# 5\" tall\na = ['\"', \"b/f.obj\"]"),
        ] {
            assert_eq!(forgive(written), read);
        }
    }

    #[test]
    fn escapes_that_were_meant_stay() {
        for text in [
            r#"a = "models\\new\\tree.glb""#,
            r#"a = "caf\u00e9\\\U0001F98A.glb""#,
            r#"a = "hat.glb#the \"tall\" one""#,
            r#"a = 'models\new.glb' # "a\b.glb""#,
            "a = 'no\u{A0}break'",
            r#"a = "left\tright""#,
            r#"a = "unclosed\"#,
        ] {
            assert_eq!(forgive(text), text);
        }
    }
}
