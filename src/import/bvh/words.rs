//! The words of a BVH file, with the line that each is on.

use crate::import::error::ReadError;

pub struct Words<'a> {
    text: &'a str,
    /// What has not been read.
    rest: &'a str,
}

impl<'a> Words<'a> {
    pub fn new(text: &'a str) -> Self {
        // Programs for DOS end a file with Ctrl-Z, and some others with NUL.
        let text = text.trim_end_matches(['\u{1A}', '\0']);
        Self { text, rest: text }
    }

    /// Of the last word, counted from 1.
    pub fn line(&self) -> usize {
        let read = &self.text[..self.text.len() - self.rest.len()];
        1 + read.matches('\n').count().max(read.matches('\r').count())
    }

    /// A brace is a word by itself. A colon, as after `Frames`, is taken as a space.
    pub fn next(&mut self) -> Option<&'a str> {
        let is_space = |letter: char| letter.is_whitespace() || letter == ':';
        let rest = self.rest.trim_start_matches(is_space);
        let end = rest.find(|letter| is_space(letter) || letter == '{' || letter == '}');
        let (word, rest) = rest.split_at(end.map_or(rest.len(), |end| end.max(1)));
        (!word.is_empty()).then(|| {
            self.rest = rest;
            word
        })
    }

    /// Up to the end of the line or a brace, since a name may hold spaces and colons.
    pub fn name(&mut self) -> &'a str {
        let (name, rest) = self.rest.split_at(self.rest.find(['\n', '\r', '{']).unwrap_or(self.rest.len()));
        self.rest = rest;
        name.trim()
    }

    pub fn is_at_line_end(&self) -> bool {
        self.rest.trim_start_matches([' ', '\t']).chars().next().is_none_or(|letter| "\r\n".contains(letter))
    }

    /// `wanted` says what should come, for the error.
    pub fn require(&mut self, wanted: &str) -> Result<&'a str, ReadError> {
        self.next()
            .ok_or_else(|| ReadError::new(format_args!("the file is cut short where {wanted} should be")))
    }

    /// In any case.
    pub fn expect(&mut self, keyword: &str) -> Result<(), ReadError> {
        match self.require(&format!("\"{keyword}\""))? {
            word if word.eq_ignore_ascii_case(keyword) => Ok(()),
            word => Err(ReadError::new(format_args!("expected \"{keyword}\", and found \"{word:.40}\""))),
        }
    }

    pub fn count(&mut self) -> Result<usize, ReadError> {
        let word = self.require("a count")?;
        word.parse().map_err(|_| ReadError::new(format_args!("\"{word:.40}\" is not a count")))
    }
}
