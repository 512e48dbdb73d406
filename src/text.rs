//! Text files as editors save them: UTF-8 or UTF-16, with or without a byte order mark.

use std::borrow::Cow;
use std::fmt;

/// Where some bytes stop being text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TextError {
    encoding: &'static str,
    /// Counted from 1.
    pub line: usize,
}

impl fmt::Display for TextError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {} is not valid {}; save the file as UTF-8", self.line, self.encoding)
    }
}

impl std::error::Error for TextError {}

/// The text without its byte order mark. Unmarked UTF-16 is known by its first character, which
/// is ASCII in every format that Throng reads.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, TextError> {
    match bytes {
        [0xEF, 0xBB, 0xBF, rest @ ..] => utf8(rest),
        [0xFF, 0xFE, 0, 0, ..] | [0, 0, 0xFE, 0xFF, ..] => Err(error("UTF-8 or UTF-16", b"")),
        [0xFF, 0xFE, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xFE, 0xFF, rest @ ..] => utf16(rest, u16::from_be_bytes),
        [1..=0x7F, 0, ..] => utf16(bytes, u16::from_le_bytes),
        [0, 1..=0x7F, ..] => utf16(bytes, u16::from_be_bytes),
        _ => utf8(bytes),
    }
}

fn utf8(bytes: &[u8]) -> Result<Cow<'_, str>, TextError> {
    str::from_utf8(bytes).map(Cow::Borrowed).map_err(|bad| error("UTF-8", &bytes[..bad.valid_up_to()]))
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<Cow<'_, str>, TextError> {
    let (pairs, odd_byte) = bytes.as_chunks::<2>();
    let mut text = String::with_capacity(pairs.len());
    for character in char::decode_utf16(pairs.iter().copied().map(unit)) {
        text.push(character.map_err(|_| error("UTF-16", text.as_bytes()))?);
    }
    if odd_byte.is_empty() { Ok(Cow::Owned(text)) } else { Err(error("UTF-16", text.as_bytes())) }
}

fn error(encoding: &'static str, before: &[u8]) -> TextError {
    TextError { encoding, line: 1 + before.iter().filter(|&&byte| byte == b'\n').count() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_encoding_gives_the_same_text() {
        let text = "a = \"é狐🦊\"\r\n";
        for saved in [text.to_owned(), format!("\u{FEFF}{text}")] {
            assert_eq!(decode(saved.as_bytes()).unwrap(), text);
            for order in [u16::to_le_bytes, u16::to_be_bytes] {
                let bytes: Vec<u8> = saved.encode_utf16().flat_map(order).collect();
                assert_eq!(decode(&bytes).unwrap(), text);
            }
        }
    }

    #[test]
    fn bad_bytes_are_refused_with_their_line() {
        assert_eq!(decode(b"a\nb\ncaf\xE9").unwrap_err().line, 3);
        assert_eq!(decode(b"\xFF\xFEa\0\n\0\x00\xD8b\0").unwrap_err().line, 2);
        assert_eq!(decode(b"\xFF\xFEa\0b").unwrap_err().line, 1);
        assert_eq!(decode(b"\xFF\xFE\0\0a\0\0\0").unwrap_err().line, 1);
    }
}
