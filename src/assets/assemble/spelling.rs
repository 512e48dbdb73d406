//! Names as text: the prefixes that exporters add, and patterns with `*`.

/// `name` without its namespaces and path.
pub fn bare(name: &str) -> &str {
    let name = name.rsplit([':', '|']).next().unwrap_or(name);
    // Exporters that allow no colon write `mixamorig_Hips` or `mixamorigHips`.
    let glued = name.strip_prefix("mixamorig");
    glued.map_or(name, |rest| rest.trim_start_matches(|c: char| c.is_ascii_digit() || c == '_'))
}

/// Whether `name` fits `pattern`, in which `*` stands for any text.
pub fn fits(pattern: &str, name: &str) -> bool {
    let Some((head, tail)) = pattern.split_once('*') else { return pattern == name };
    let (middle, last) = tail.rsplit_once('*').unwrap_or(("", tail));
    let between = name.strip_prefix(head).and_then(|rest| rest.strip_suffix(last));
    between
        .and_then(|rest| middle.split('*').try_fold(rest, |rest, literal| Some(rest.split_once(literal)?.1)))
        .is_some()
}
