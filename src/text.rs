//! Decodes text files. A byte order mark selects UTF-8 or UTF-16, and a file without one is UTF-8.

use std::borrow::Cow;
use std::fmt;

use encoding_rs::{Encoding, UTF_8};

/// Why a file could not be decoded as text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextError {
    /// `line` is counted from 1.
    Malformed { encoding: &'static Encoding, line: usize },
    /// The text starts with NUL characters, which no format that Throng reads allows.
    LeadingNul,
}

impl fmt::Display for TextError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Malformed { encoding, line } => write!(f, "line {line} is not valid {}", encoding.name())?,
            Self::LeadingNul => f.write_str("line 1 is not UTF-8, nor UTF-16 with a byte order mark")?,
        }
        f.write_str("; save the file as UTF-8")
    }
}

impl std::error::Error for TextError {}

/// The text in `bytes`, without its byte order mark.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, TextError> {
    let (text, malformed) = decode_lossy(bytes)?;
    malformed.map_or(Ok(text), Err)
}

/// The text with U+FFFD for each byte that is malformed, and the error that [`decode`] would give for them.
///
/// This is for the older model formats, whose exporters write names and comments in the system's code page.
pub fn decode_lossy(bytes: &[u8]) -> Result<(Cow<'_, str>, Option<TextError>), TextError> {
    let (text, encoding, is_malformed) = UTF_8.decode(bytes);
    // ASCII saved as UTF-32, or as UTF-16 without a mark, decodes without error but has NULs between its
    // characters. A parser would report something misleading, or skip every line.
    if text.chars().take(2).any(|character| character == '\0') {
        return Err(TextError::LeadingNul);
    }
    let malformed =
        is_malformed.then(|| TextError::Malformed { encoding, line: first_malformed_line(encoding, bytes) });
    Ok((text, malformed))
}

fn first_malformed_line(encoding: &'static Encoding, bytes: &[u8]) -> usize {
    let mut decoder = encoding.new_decoder_with_bom_removal();
    let capacity = decoder.max_utf8_buffer_length_without_replacement(bytes.len());
    let mut valid_prefix = String::with_capacity(capacity.unwrap_or(0));
    _ = decoder.decode_to_string_without_replacement(bytes, &mut valid_prefix, true);
    1 + valid_prefix.matches('\n').count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_encoding_gives_the_same_text() {
        let text = "a = \"é狐🦊\"\r\n";
        let marked = format!("\u{FEFF}{text}");
        assert_eq!(decode(text.as_bytes()).unwrap(), text);
        assert_eq!(decode(marked.as_bytes()).unwrap(), text);
        for order in [u16::to_le_bytes, u16::to_be_bytes] {
            let bytes: Vec<u8> = marked.encode_utf16().flat_map(order).collect();
            assert_eq!(decode(&bytes).unwrap(), text);
        }
    }

    #[test]
    fn bad_bytes_are_refused_with_their_line() {
        let message = |bytes: &[u8]| decode(bytes).unwrap_err().to_string();
        assert_eq!(message(b"a\nb\ncaf\xE9\n"), "line 3 is not valid UTF-8; save the file as UTF-8");
        assert!(message(b"\xEF\xBF\xBD\n\xE9").starts_with("line 2 "), "U+FFFD itself is valid");
        assert!(message(b"\xFF\xFEa\0\n\0\x00\xD8b\0").starts_with("line 2 is not valid UTF-16"));
        assert!(message(b"\xFF\xFEa\0b").starts_with("line 1 is not valid UTF-16"));
    }

    #[test]
    fn utf32_and_unmarked_utf16_are_refused() {
        for text in ["a = 1\n", "\n# é\n"] {
            for order in [u16::to_le_bytes, u16::to_be_bytes] {
                assert!(decode(&text.encode_utf16().flat_map(order).collect::<Vec<_>>()).is_err());
            }
            for text in [text.to_owned(), format!("\u{FEFF}{text}")] {
                for order in [u32::to_le_bytes, u32::to_be_bytes] {
                    assert!(
                        decode(&text.chars().map(u32::from).flat_map(order).collect::<Vec<_>>()).is_err()
                    );
                }
            }
        }
    }
}
