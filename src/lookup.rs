//! Looks up names, and suggests the most similar one when a name is unknown.

/// The index of `name` in `known`, or the message of [`unknown_name`].
pub fn find<'a>(
    what: &str,
    name: &str,
    known: impl Iterator<Item = &'a String> + Clone,
) -> Result<usize, String> {
    known
        .clone()
        .position(|other| other == name)
        .ok_or_else(|| unknown_name(what, name, known.map(String::as_str)))
}

/// Says that there is no `what` called `name`, and which of `known` comes nearest.
pub fn unknown_name<'a>(what: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    const MAX_LISTED: usize = 12;
    let known: Vec<&str> = known.into_iter().collect();
    let Some(nearest) = nearest(name, known.iter().copied()) else {
        return format!("no {what} is named `{name}`; there are none");
    };
    let mut listed = known[..known.len().min(MAX_LISTED)].join(", ");
    if known.len() > MAX_LISTED {
        listed += &format!(" and {} more", known.len() - MAX_LISTED);
    }
    format!("no {what} is named `{name}`; did you mean `{nearest}`? (There are: {listed})")
}

/// The one of `known` that is most like `name`.
pub fn nearest<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let scored = known.map(|other| (similarity(name, other), other));
    scored.max_by(|a, b| a.0.total_cmp(&b.0)).map(|best| best.1)
}

/// The Jaro-Winkler similarity of two names, from 0 to 1, ignoring case.
pub fn similarity(a: &str, b: &str) -> f64 {
    // The comparison takes quadratic time, so only the start of a long name is compared.
    let start = |name: &str| name.chars().take(256).flat_map(char::to_lowercase).collect::<String>();
    strsim::jaro_winkler(&start(a), &start(b))
}
