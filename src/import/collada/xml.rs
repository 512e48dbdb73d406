//! Helpers for the XML tree: finding elements, parsing lists of numbers, and errors that give a line.

use std::fmt::Display;

use roxmltree::{Error, ParsingOptions};

use crate::error::ErrorKind;
use crate::import::dcc::parse_number;
use crate::import::error::{Context, ReadError};
use crate::limits::{XML_ATTRIBUTES, XML_NODES};
use crate::memory;

/// The nodes of an element and of the text after it.
const BYTES_PER_TAG: u64 = 160;

pub type Element<'a> = roxmltree::Node<'a, 'a>;

pub fn parse(text: &str) -> Result<roxmltree::Document<'_>, ReadError> {
    // The parser's time grows with the square of an element's attributes.
    for tag in text.split('<').filter(|tag| tag.len() > 1024 && !tag.starts_with('!')) {
        let count = |wanted: &[u8]| tag.bytes().filter(|byte| wanted.contains(byte)).count();
        if tag.contains('=') {
            XML_ATTRIBUTES.check(count(b"=").min(count(b"\"'") / 2))?;
        }
    }
    let tags = text.bytes().filter(|&byte| byte == b'<').count() as u64;
    memory::require("parsing its XML", tags.min(XML_NODES.max) * BYTES_PER_TAG)?;
    let options =
        ParsingOptions { allow_dtd: false, nodes_limit: XML_NODES.max as u32, ..Default::default() };
    roxmltree::Document::parse_with_options(text, options).map_err(|error| match error {
        Error::DtdDetected => {
            ReadError::new("it has a DTD, which COLLADA does not use; entities are not expanded")
        }
        Error::NodesLimitReached => ReadError::of_kind(
            ErrorKind::LimitExceeded,
            format_args!("more than the limit of {} XML nodes", XML_NODES.max),
        ),
        Error::UnclosedRootNode | Error::UnexpectedEndOfStream => {
            ReadError::new(format_args!("the file is cut short at line {}", text.lines().count()))
        }
        error => ReadError::new(format_args!("line {}: bad XML: {error}", error.pos().row)),
    })
}

/// The methods that the COLLADA reader adds to an XML element.
pub trait Xml<'a>: Copy {
    /// The tag, without its namespace.
    fn kind(self) -> &'a str;
    /// The name to show to users: the first of `name`, `id` and `sid` that is not empty.
    fn label(self) -> &'a str;
    fn all(self, kind: &'static str) -> impl Iterator<Item = Element<'a>> + Clone;
    fn required_attribute(self, name: &str) -> Result<&'a str, ReadError>;
    /// A whole number in an attribute.
    fn count(self, name: &str) -> Result<Option<usize>, ReadError>;
    /// The element's text, trimmed.
    fn word(self) -> &'a str;
    fn words(self) -> impl Iterator<Item = &'a str>;
    fn location(self) -> String;

    fn error(self, cause: impl Display) -> ReadError {
        ReadError::new(cause).inside(self.location())
    }

    fn child(self, kind: &'static str) -> Option<Element<'a>> {
        self.all(kind).next()
    }

    fn required(self, kind: &'static str) -> Result<Element<'a>, ReadError> {
        self.child(kind).ok_or_else(|| self.error(format_args!("there is no <{kind}>")))
    }

    /// Its `<input>` with this semantic.
    fn input(self, semantic: &str) -> Option<Element<'a>> {
        self.all("input").find(|input| input.attribute("semantic") == Some(semantic))
    }

    fn required_input(self, semantic: &str) -> Result<Element<'a>, ReadError> {
        self.input(semantic).ok_or_else(|| self.error(format_args!("there is no {semantic} input")))
    }

    fn numbers(self) -> Result<Vec<f32>, ReadError> {
        self.words().map(parse_number).collect::<Result<_, _>>().with_context(|| self.location())
    }

    fn integers<T: std::str::FromStr>(self) -> Result<Vec<T>, ReadError> {
        let bad = |word: &str| self.error(format_args!("\"{word:.40}\" is not an index or a count"));
        self.words().map(|word| word.parse().map_err(|_| bad(word))).collect()
    }
}

impl<'a> Xml<'a> for Element<'a> {
    fn kind(self) -> &'a str {
        self.tag_name().name()
    }

    fn label(self) -> &'a str {
        let mut labels = ["name", "id", "sid"].into_iter().filter_map(|name| self.attribute(name));
        labels.find(|label| !label.is_empty()).unwrap_or_default()
    }

    fn all(self, kind: &'static str) -> impl Iterator<Item = Element<'a>> + Clone {
        self.children().filter(move |child| child.kind() == kind)
    }

    fn required_attribute(self, name: &str) -> Result<&'a str, ReadError> {
        self.attribute(name).ok_or_else(|| self.error(format_args!("there is no `{name}` attribute")))
    }

    fn count(self, name: &str) -> Result<Option<usize>, ReadError> {
        let Some(text) = self.attribute(name) else { return Ok(None) };
        let bad = |_| self.error(format_args!("`{name}` is \"{text:.40}\", not a count"));
        Ok(Some(text.trim().parse::<u32>().map_err(bad)? as usize))
    }

    fn word(self) -> &'a str {
        self.text().unwrap_or_default().trim()
    }

    fn words(self) -> impl Iterator<Item = &'a str> {
        // A comment splits the text in two.
        let texts = self.children().filter(Element::is_text);
        texts.flat_map(|text| text.text().unwrap_or_default().split_ascii_whitespace())
    }

    fn location(self) -> String {
        format!("line {}, <{}>", self.document().text_pos_at(self.range().start).row, self.kind())
    }
}

/// Adds an element's line and tag to an error.
pub trait At<T> {
    fn at(self, element: Element) -> Result<T, ReadError>;
}

impl<T, E: Into<ReadError>> At<T> for Result<T, E> {
    fn at(self, element: Element) -> Result<T, ReadError> {
        self.with_context(|| element.location())
    }
}
