//! Finding a name among others, and suggesting the nearest where it is not there.

/// The index of `name` among `known`, or a sentence that suggests the nearest.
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
    let likenesses = known.map(|other| (likeness(name, other), other));
    likenesses.max_by(|a, b| a.0.total_cmp(&b.0)).map(|best| best.1)
}

/// From 0 to 1, whatever the case.
pub fn likeness(a: &str, b: &str) -> f64 {
    // Comparing takes time in the square of the length, and a name's start says enough.
    let start = |name: &str| name.chars().take(256).flat_map(char::to_lowercase).collect::<String>();
    strsim::jaro_winkler(&start(a), &start(b))
}
