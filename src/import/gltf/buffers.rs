//! The bytes behind a file's buffer views, loaded and decompressed.

use std::borrow::Cow;
use std::ops::Range;
use std::path::Path;

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::document::{Document, extension, item, read_each, size};
use super::meshopt::{self, Compressed};
use crate::import::error::{Context, ReadError};
use crate::import::files;
use crate::limits::BUFFER_BYTES;
use crate::memory;
use crate::model::Model;

pub struct Buffers<'a> {
    buffers: Vec<Cow<'a, [u8]>>,
    views: Vec<View>,
}

enum View {
    Slice { buffer: usize, range: Range<usize> },
    Decompressed(Vec<u8>),
}

impl<'a> Buffers<'a> {
    pub fn load(
        document: &Document,
        binary_chunk: Option<&'a [u8]>,
        path: &Path,
        model: &mut Model,
    ) -> Result<Self, ReadError> {
        let compressed = read_each("buffer view", &document.buffer_views, |_, view| {
            extension::<Compressed>(view.extensions.as_ref().map(|e| &e.others), &meshopt::NAMES)
        })?;
        let mut total =
            compressed.iter().flatten().map(Compressed::decoded_size).fold(0, usize::saturating_add);
        BUFFER_BYTES.check(total)?;
        memory::require("decompressing its buffers", total as u64)?;

        let buffers = read_each("buffer", &document.buffers, |index, buffer| {
            let meshopt_extension =
                extension::<Value>(buffer.extensions.as_ref().map(|e| &e.others), &meshopt::NAMES)?;
            let bytes = match (&buffer.uri, binary_chunk) {
                // A fallback buffer repeats the compressed views for readers that cannot decompress, so it is
                // not read.
                _ if meshopt_extension
                    .is_some_and(|meshopt_extension| meshopt_extension["fallback"] == true) =>
                {
                    Cow::default()
                }
                (Some(uri), _) => Cow::Owned(read_uri(path, uri, model)?),
                (None, Some(chunk)) if index == 0 => Cow::Borrowed(chunk),
                (None, _) => Cow::default(),
            };
            total += bytes.len();
            BUFFER_BYTES.check(total)?;
            Ok(bytes)
        })?;

        let views =
            read_each("buffer view", &document.buffer_views, |index, view| match &compressed[index] {
                Some(stream) => {
                    let range = range_in(&buffers, stream.buffer, stream.byte_offset, stream.byte_length)?;
                    Ok(View::Decompressed(stream.decode(&buffers[stream.buffer][range])?))
                }
                None => {
                    let buffer = view.buffer.value();
                    let start = view.byte_offset.map_or(0, size);
                    Ok(View::Slice {
                        buffer,
                        range: range_in(&buffers, buffer, start, size(view.byte_length))?,
                    })
                }
            })?;
        Ok(Self { buffers, views })
    }

    pub fn view(&self, index: usize) -> Result<&[u8], ReadError> {
        Ok(match item("buffer view", &self.views, index)? {
            View::Slice { buffer, range } => &self.buffers[*buffer][range.clone()],
            View::Decompressed(bytes) => bytes,
        })
    }
}

fn range_in(
    buffers: &[Cow<[u8]>],
    buffer: usize,
    start: usize,
    length: usize,
) -> Result<Range<usize>, ReadError> {
    let end = start.saturating_add(length);
    let found = item("buffer", buffers, buffer)?.len();
    if end > found {
        return Err(ReadError::new(format_args!(
            "it ends at byte {end} of buffer {buffer}, which has {found}"
        )));
    }
    Ok(start..end)
}

/// The bytes in a `data:` URI, or the contents of the file that any other URI names.
pub fn read_uri(path: &Path, uri: &str, model: &mut Model) -> Result<Vec<u8>, ReadError> {
    const BASE64: GeneralPurpose = GeneralPurpose::new(
        &base64::alphabet::STANDARD,
        GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
    );
    if !is_data_uri(uri) {
        return files::read_beside(path, uri, model);
    }
    let (media_type, data) =
        uri.split_once(',').ok_or_else(|| ReadError::new("the data URI has no comma"))?;
    let data: Cow<[u8]> = percent_decode_str(data).into();
    if media_type.to_ascii_lowercase().ends_with(";base64") {
        BASE64.decode(data).with_context(|| "base64 data".to_owned())
    } else {
        Ok(data.into_owned())
    }
}

pub fn is_data_uri(uri: &str) -> bool {
    uri.get(..5).is_some_and(|scheme| scheme.eq_ignore_ascii_case("data:"))
}
