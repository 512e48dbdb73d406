//! Formats numbers, and escapes text for terminals, CSV and HTML.

/// `value` rounded to a whole number, with commas between thousands.
pub fn count(value: f64) -> String {
    let digits = format!("{value:.0}");
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

/// Parses a whole number, with `,` or `_` between thousands or with no separators.
pub fn parse_count(text: &str) -> Option<u64> {
    let groups = text.trim().split([',', '_']);
    let are_thousands = groups.clone().skip(1).all(|group| group.len() == 3);
    groups.collect::<String>().parse().ok().filter(|_| are_thousands)
}

/// A size in B, kB, MB or GB, which are powers of 1,000.
pub fn bytes(value: f64) -> String {
    match [(1e9, "GB"), (1e6, "MB"), (1e3, "kB")].into_iter().find(|&(unit, _)| value >= unit) {
        Some((unit, name)) => format!("{:.1} {name}", value / unit),
        None => format!("{value:.0} B"),
    }
}

/// `1 clip`, `2 clips`.
pub fn plural(number: usize, noun: &str) -> String {
    let ending = match number {
        1 => "",
        _ if noun.ends_with("sh") => "es",
        _ => "s",
    };
    format!("{} {noun}{ending}", count(number as f64))
}

/// Escapes control characters, line separators and bidirectional overrides as `\uXXXX`, so that `text` cannot
/// control a terminal or reorder a line. JSON and TOML strings read those escapes back as the original.
pub fn visible(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
            escaped += &format!("\\u{:04x}", u32::from(character));
        } else {
            escaped.push(character);
        }
    }
    escaped
}

/// Applies [`visible`] to each line of `text`, and ends every line with a line feed.
pub fn visible_lines(text: &str) -> String {
    text.lines().map(|line| visible(line) + "\n").collect()
}

/// One CSV field that a spreadsheet shows as it is, and never runs as a formula.
pub fn csv_text(text: &str) -> String {
    let is_number = text.parse().is_ok_and(f64::is_finite);
    let guard = if !is_number && text.trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" };
    let field = format!("{guard}{}", visible(text));
    if field.contains([',', ';', '"']) { format!("\"{}\"", field.replace('"', "\"\"")) } else { field }
}

/// Escapes `text` for both HTML text and quoted attributes.
pub fn html_text(text: &str) -> String {
    [('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;"), ('"', "&quot;"), ('\'', "&#39;")]
        .into_iter()
        .fold(visible(text), |text, (character, entity)| text.replace(character, entity))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_grouped_and_scaled() {
        assert_eq!([0.0, 999.4, 999.6, 1234567.0].map(count), ["0", "999", "1,000", "1,234,567"]);
        assert_eq!([12.0, 1500.0, 2.5e9].map(bytes), ["12 B", "1.5 kB", "2.5 GB"]);
        assert_eq!(["50000", "50,000", " 50_000"].map(parse_count), [Some(50_000); 3]);
        assert_eq!(["1,5", "1,0000", "-1", "", "5k"].map(parse_count), [None; 5]);
    }

    #[test]
    fn names_stay_text() {
        assert_eq!(visible("é\u{1b}[2J\u{9b}\n"), r"é\u001b[2J\u009b\u000a");
        assert_eq!(html_text("<a b=\"&\">"), "&lt;a b=&quot;&amp;&quot;&gt;");
        let fields = ["=1+1", " @a", "-1+2", "-1.5", "a,\"b\"", "\t=1"].map(csv_text);
        assert_eq!(fields, ["'=1+1", "' @a", "'-1+2", "-1.5", r#""a,""b""""#, r"'\u0009=1"]);
    }
}
