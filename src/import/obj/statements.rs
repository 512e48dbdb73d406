//! The line syntax that OBJ and MTL share.

use crate::import::dcc::parse_number;
use crate::import::error::{Fault, Within};

#[derive(Clone, Copy)]
pub struct Statement<'a> {
    /// Counted from 1.
    pub line: usize,
    pub keyword: &'a str,
    /// All that follows the keyword, since names may hold spaces and `#`.
    pub rest: &'a str,
    /// No line ending follows it, as when a file is cut short.
    pub is_unended: bool,
}

impl<'a> Statement<'a> {
    /// The arguments, up to a comment.
    pub fn words(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.rest.split('#').next().unwrap_or_default().split_ascii_whitespace()
    }

    /// From `least` to `MAX` numbers, padded with zeros, and how many there are.
    pub fn numbers<const MAX: usize>(&self, least: usize) -> Result<([f32; MAX], usize), Fault> {
        let (mut numbers, mut count) = ([0.0; MAX], 0);
        for word in self.words() {
            if let Some(number) = numbers.get_mut(count) {
                *number = parse_number(word)?;
            }
            count += 1;
        }
        if !(least..=MAX).contains(&count) {
            let bound = if count < least { format!("at least {least}") } else { format!("at most {MAX}") };
            return Err(Fault::new(format_args!("`{}` has {count} numbers; it takes {bound}", self.keyword)));
        }
        Ok((numbers, count))
    }
}

/// Visits each statement, with lines that end in a backslash joined. A fault gains its line.
pub fn for_each_statement(
    text: &str,
    mut visit: impl FnMut(Statement) -> Result<(), Fault>,
) -> Result<(), Fault> {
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
            Statement { line, keyword, rest: rest.trim_ascii(), is_unended: lines.peek().is_none() };
        visit(statement).within(|| format!("line {line}"))?;
    }
    Ok(())
}
