//! The line syntax that OBJ and MTL share.

use crate::import::dcc::parse_number;
use crate::import::error::{Context, ReadError};

#[derive(Clone, Copy)]
pub struct Statement<'a> {
    /// Counted from 1.
    pub line: usize,
    pub keyword: &'a str,
    /// All that follows the keyword, since names may hold spaces and `#`.
    pub rest: &'a str,
    /// True if no line ending follows the statement, as in a truncated file.
    pub is_unterminated: bool,
}

impl<'a> Statement<'a> {
    /// The arguments, up to a comment.
    pub fn words(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.rest.split('#').next().unwrap_or_default().split_ascii_whitespace()
    }

    /// Parses `min` to `MAX` numbers. Returns the numbers, padded with zeros, and their count.
    pub fn numbers<const MAX: usize>(&self, min: usize) -> Result<([f32; MAX], usize), ReadError> {
        let mut numbers = [0.0; MAX];
        let mut count = 0;
        for word in self.words() {
            if let Some(number) = numbers.get_mut(count) {
                *number = parse_number(word)?;
            }
            count += 1;
        }
        if !(min..=MAX).contains(&count) {
            let bound = if count < min { format!("at least {min}") } else { format!("at most {MAX}") };
            return Err(ReadError::new(format_args!(
                "`{}` has {count} numbers; it takes {bound}",
                self.keyword
            )));
        }
        Ok((numbers, count))
    }
}

/// Visits each statement, joining lines that end in a backslash. Adds the line number to any error.
pub fn for_each_statement(
    text: &str,
    mut visit: impl FnMut(Statement) -> Result<(), ReadError>,
) -> Result<(), ReadError> {
    let ending = if text.contains('\n') { '\n' } else { '\r' };
    let mut lines = text.split(ending).map(str::trim_ascii).zip(1..).peekable();
    let mut joined = String::new();
    while let Some((mut text, line)) = lines.next() {
        if text.is_empty() || text.starts_with('#') {
            continue;
        }
        if text.ends_with('\\') {
            joined.clear();
            while let Some(head) = text.strip_suffix('\\') {
                joined.extend([head, " "]);
                text = lines.next().map_or("", |next| next.0);
            }
            joined.push_str(text);
            text = &joined;
        }
        let (keyword, rest) = text.split_once([' ', '\t']).unwrap_or((text, ""));
        let statement =
            Statement { line, keyword, rest: rest.trim_ascii(), is_unterminated: lines.peek().is_none() };
        visit(statement).with_context(|| format!("line {line}"))?;
    }
    Ok(())
}
