//! The GLB container: a header, a JSON chunk and an optional binary chunk.

use crate::import::error::ReadError;

/// The JSON and the binary chunk. A file that is not a GLB is all JSON.
pub fn split(bytes: &[u8]) -> Result<(&[u8], Option<&[u8]>), ReadError> {
    if !bytes.starts_with(b"glTF") {
        return Ok((bytes, None));
    }
    let version = word(bytes, 4)?;
    let length = word(bytes, 8)?;
    if version != 2 {
        return Err(ReadError::new(format_args!("this is GLB version {version}; only version 2 is read")));
    }
    let Some(bytes) = bytes.get(..length) else {
        let found = bytes.len();
        return Err(ReadError::new(format_args!(
            "the file is cut short: it has {found} of its {length} bytes"
        )));
    };

    let mut json = None;
    let mut binary = None;
    let mut start = 12;
    while start < bytes.len() {
        let size = word(bytes, start)?;
        let Some(data) = bytes.get(start + 8..).and_then(|rest| rest.get(..size)) else {
            return Err(ReadError::new(format_args!(
                "the chunk at byte {start} runs past the end of the file"
            )));
        };
        match &bytes[start + 4..start + 8] {
            b"JSON" => json = json.or(Some(data)),
            b"BIN\0" => binary = binary.or(Some(data)),
            _ => {}
        }
        start += 8 + size;
    }
    let json = json.ok_or_else(|| ReadError::new("the file has no JSON chunk"))?;
    // Some exporters pad with zeros, not spaces.
    let end = json.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
    Ok((&json[..end], binary))
}

fn word(bytes: &[u8], start: usize) -> Result<usize, ReadError> {
    match bytes[start.min(bytes.len())..].first_chunk() {
        Some(&word) => Ok(u32::from_le_bytes(word) as usize),
        None => Err(ReadError::new(format_args!("the file is cut short, in the header at byte {start}"))),
    }
}
