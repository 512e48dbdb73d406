//! Records a run's frames as an animated GIF, an animated PNG, or numbered PNGs.

use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};

use image::RgbImage;

use super::destination::has_extension;
use super::{CliResult, Failure};
use crate::error::Error;
use crate::export::png::{encode_png, png_encoder};
use crate::output::{AtomicFile, OutputError, write_atomically};

/// A GIF's frame delays are whole ticks, and players slow down any delay under two ticks.
const GIF_TICKS_PER_SECOND: u16 = 100;
/// The colour quantiser's speed, from 1 (best colours) to 30 (fastest).
const GIF_SPEED: i32 = 10;

pub struct Recorder {
    path: PathBuf,
    fps: u16,
    frames: u32,
    sink: Sink,
}

/// Where the frames go. An encoder is created at the first picture, which gives the size.
enum Sink {
    Gif {
        file: Option<AtomicFile>,
        encoder: Option<gif::Encoder<AtomicFile>>,
    },
    /// The APNG header holds the frame count, which Ctrl-C may change. So frames are written to `spool`, and
    /// copied to `file` behind the right header at the end.
    Apng {
        file: AtomicFile,
        spool: File,
        writer: Option<Box<png::Writer<File>>>,
        size: (u32, u32),
    },
    Folder,
}

impl Recorder {
    pub fn create(path: &Path, fps: u16) -> CliResult<Self> {
        let to_error = |cause| OutputError { path: path.to_owned(), cause };
        let sink = if has_extension(path, "gif") {
            if !(GIF_TICKS_PER_SECOND.is_multiple_of(fps) && fps < GIF_TICKS_PER_SECOND) {
                return Err(Failure::usage("a GIF holds 1, 2, 4, 5, 10, 20, 25 or 50 frames a second"));
            }
            Sink::Gif { file: Some(AtomicFile::create(path)?), encoder: None }
        } else if has_extension(path, "png") || has_extension(path, "apng") {
            let spool = tempfile::tempfile().map_err(to_error)?;
            Sink::Apng { file: AtomicFile::create(path)?, spool, writer: None, size: (0, 0) }
        } else if path.extension().is_none()
            || path.is_dir()
            || path.to_string_lossy().ends_with(std::path::is_separator)
        {
            fs::create_dir_all(path).map_err(to_error)?;
            if frame_path(path, 1).exists() {
                let cause =
                    "holds a recording already, whose frames would be mixed with these; name another folder";
                return Err(Failure::new(format_args!("{} {cause}", path.display())));
            }
            AtomicFile::create(&frame_path(path, 1))?;
            Sink::Folder
        } else {
            return Err(Failure::usage("--record takes FILE.gif, FILE.png, FILE.apng or a folder"));
        };
        Ok(Self { path: path.to_owned(), fps, frames: 0, sink })
    }

    pub fn add(&mut self, picture: &RgbImage) -> Result<(), Error> {
        self.frames += 1;
        Ok(self.encode(picture).map_err(|cause| OutputError { path: self.path.clone(), cause })?)
    }

    fn encode(&mut self, picture: &RgbImage) -> io::Result<()> {
        match &mut self.sink {
            Sink::Gif { file, encoder } => {
                // The limit on a picture's side is well inside 16 bits.
                let width = picture.width() as u16;
                let height = picture.height() as u16;
                if let Some(file) = file.take() {
                    let started = encoder
                        .insert(gif::Encoder::new(file, width, height, &[]).map_err(io::Error::other)?);
                    started.set_repeat(gif::Repeat::Infinite).map_err(io::Error::other)?;
                }
                let mut frame = gif::Frame::from_rgb_speed(width, height, picture, GIF_SPEED);
                frame.delay = GIF_TICKS_PER_SECOND / self.fps;
                encoder
                    .iter_mut()
                    .try_for_each(|encoder| encoder.write_frame(&frame))
                    .map_err(io::Error::other)
            }
            Sink::Apng { spool, writer, size, .. } => {
                *size = picture.dimensions();
                let writer = match writer {
                    Some(writer) => writer,
                    None => {
                        writer.insert(Box::new(start_apng(spool.try_clone()?, *size, self.fps, u32::MAX)?))
                    }
                };
                Ok(writer.write_image_data(picture)?)
            }
            Sink::Folder => {
                let png = encode_png(picture, picture.dimensions(), image::ColorType::Rgb8)?;
                write_atomically(&frame_path(&self.path, self.frames), &png).map_err(|error| error.cause)
            }
        }
    }

    /// Commits the file. A recording with no frames leaves no file.
    pub fn finish(self) -> Result<(), OutputError> {
        let to_error = |cause| OutputError { path: self.path.clone(), cause };
        match self.sink {
            Sink::Gif { encoder: Some(encoder), .. } => {
                encoder.into_inner().map_err(io::Error::other).map_err(to_error)?.commit()
            }
            Sink::Apng { mut file, mut spool, writer: Some(writer), size } => {
                let copy = || -> io::Result<u64> {
                    writer.finish()?;
                    let mut empty = Vec::new();
                    start_apng(&mut empty, size, self.fps, self.frames)?.finish()?;
                    /// The length, name and checksum of the empty chunk that ends a PNG.
                    const END_BYTES: usize = 12;
                    let header = &empty[..empty.len() - END_BYTES];
                    spool.seek(io::SeekFrom::Start(header.len() as u64))?;
                    io::copy(&mut header.chain(spool), &mut file)
                };
                copy().map_err(to_error)?;
                file.commit()
            }
            _ => Ok(()),
        }
    }
}

fn frame_path(folder: &Path, frame: u32) -> PathBuf {
    folder.join(format!("{frame:05}.png"))
}

fn start_apng<W: Write>(to: W, size: (u32, u32), fps: u16, frames: u32) -> io::Result<png::Writer<W>> {
    let mut encoder = png_encoder(to, size, image::ColorType::Rgb8);
    encoder.set_animated(frames, 0)?;
    encoder.set_frame_delay(1, fps)?;
    Ok(encoder.write_header()?)
}
