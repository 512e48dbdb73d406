//! A run's pictures as an animated GIF, an animated PNG, or numbered PNGs.

use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};

use image::RgbImage;

use super::destination::has_extension;
use super::{Failure, Outcome};
use crate::engine::Error;
use crate::output::{AtomicFile, OutputError, encode_png, write_atomically};

/// A GIF's delays are in these, and players slow down anything under two.
const GIF_TICKS_PER_SECOND: u16 = 100;
/// From 1, the best colours, to 30, the fastest.
const GIF_SPEED: i32 = 10;

pub struct Recorder {
    path: PathBuf,
    fps: u16,
    frames: u32,
    film: Film,
}

/// The encoders start with the first picture, which gives the size.
enum Film {
    Gif {
        file: Option<AtomicFile>,
        encoder: Option<gif::Encoder<AtomicFile>>,
    },
    /// The header holds the number of frames, which Ctrl-C may change, so they wait in `spool`.
    Apng {
        file: AtomicFile,
        spool: File,
        writer: Option<Box<png::Writer<File>>>,
        size: (u32, u32),
    },
    Folder,
}

impl Recorder {
    pub fn create(path: &Path, fps: u16) -> Outcome<Self> {
        let refuse = |cause| OutputError { path: path.to_owned(), cause };
        let film = if has_extension(path, "gif") {
            if !(GIF_TICKS_PER_SECOND.is_multiple_of(fps) && fps < GIF_TICKS_PER_SECOND) {
                return Err(Failure::usage("a GIF holds 1, 2, 4, 5, 10, 20, 25 or 50 frames a second"));
            }
            Film::Gif { file: Some(AtomicFile::create(path)?), encoder: None }
        } else if has_extension(path, "png") || has_extension(path, "apng") {
            let spool = tempfile::tempfile().map_err(refuse)?;
            Film::Apng { file: AtomicFile::create(path)?, spool, writer: None, size: (0, 0) }
        } else if path.extension().is_none()
            || path.is_dir()
            || path.to_string_lossy().ends_with(std::path::is_separator)
        {
            fs::create_dir_all(path).map_err(refuse)?;
            if numbered(path, 1).exists() {
                let cause =
                    "holds a recording already, whose frames would be mixed with these; name another folder";
                return Err(Failure::new(format_args!("{} {cause}", path.display())));
            }
            AtomicFile::create(&numbered(path, 1))?;
            Film::Folder
        } else {
            return Err(Failure::usage("--record takes FILE.gif, FILE.png, FILE.apng or a folder"));
        };
        Ok(Self { path: path.to_owned(), fps, frames: 0, film })
    }

    pub fn add(&mut self, picture: &RgbImage) -> Result<(), Error> {
        self.frames += 1;
        Ok(self.encode(picture).map_err(|cause| OutputError { path: self.path.clone(), cause })?)
    }

    fn encode(&mut self, picture: &RgbImage) -> io::Result<()> {
        match &mut self.film {
            Film::Gif { file, encoder } => {
                // The limit on a picture's side is well inside 16 bits.
                let (width, height) = (picture.width() as u16, picture.height() as u16);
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
            Film::Apng { spool, writer, size, .. } => {
                *size = picture.dimensions();
                let writer = match writer {
                    Some(writer) => writer,
                    None => {
                        writer.insert(Box::new(start_apng(spool.try_clone()?, *size, self.fps, u32::MAX)?))
                    }
                };
                Ok(writer.write_image_data(picture)?)
            }
            Film::Folder => {
                let png = encode_png(picture, picture.dimensions(), image::ColorType::Rgb8)?;
                write_atomically(&numbered(&self.path, self.frames), &png).map_err(|error| error.cause)
            }
        }
    }

    /// A film of no frames leaves no file.
    pub fn finish(self) -> Result<(), OutputError> {
        let refuse = |cause| OutputError { path: self.path.clone(), cause };
        match self.film {
            Film::Gif { encoder: Some(encoder), .. } => {
                encoder.into_inner().map_err(io::Error::other).map_err(refuse)?.commit()
            }
            Film::Apng { mut file, mut spool, writer: Some(writer), size } => {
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
                copy().map_err(refuse)?;
                file.commit()
            }
            _ => Ok(()),
        }
    }
}

fn numbered(folder: &Path, frame: u32) -> PathBuf {
    folder.join(format!("{frame:05}.png"))
}

fn start_apng<W: Write>(
    to: W,
    (width, height): (u32, u32),
    fps: u16,
    frames: u32,
) -> io::Result<png::Writer<W>> {
    let mut encoder = png::Encoder::new(to, width, height);
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_animated(frames, 0)?;
    encoder.set_frame_delay(1, fps)?;
    Ok(encoder.write_header()?)
}
