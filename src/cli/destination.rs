//! Where results go. A file is opened before the work, so that a bad path costs no time.

use std::io::Write;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::{CliResult, Failure, terminal};
use crate::export::png::encode_png;
use crate::import::is_model_path;
use crate::output::{AtomicFile, OutputError};

pub fn is_stdout(path: &Path) -> bool {
    path == Path::new("-")
}

pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension))
}

/// Checks the value of a flag that takes `FILE|-`. Scene and model names are refused, so that `bench --json
/// scene.toml` cannot overwrite the scene.
pub fn file_or_stdout(path: PathBuf) -> Result<PathBuf, &'static str> {
    if is_model_path(&path) || has_extension(&path, "toml") {
        return Err("this flag takes the file to write, and that is the name of a scene or a model");
    }
    Ok(path)
}

pub fn file(path: PathBuf) -> Result<PathBuf, &'static str> {
    if is_stdout(&path) { Err("this flag needs a file") } else { file_or_stdout(path) }
}

pub fn png_file(path: PathBuf) -> Result<PathBuf, &'static str> {
    if has_extension(&path, "png") { Ok(path) } else { Err("the name must end in .png") }
}

/// A clap parser that applies [`file_or_stdout`], [`file`] or [`png_file`]. Paths need not be Unicode.
pub fn path_parser(
    check: fn(PathBuf) -> Result<PathBuf, &'static str>,
) -> impl clap::builder::TypedValueParser<Value = PathBuf> {
    clap::builder::TypedValueParser::try_map(clap::builder::PathBufValueParser::new(), check)
}

/// Refuses two outputs with the same path, because the second would overwrite the first.
pub fn check_distinct(outputs: &[&Option<PathBuf>]) -> CliResult {
    let paths: Vec<&PathBuf> = outputs.iter().copied().flatten().collect();
    let absolute = |path: &Path| std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    match (1..paths.len())
        .find(|&index| paths[..index].iter().any(|other| absolute(other) == absolute(paths[index])))
    {
        Some(index) => Err(Failure::usage(format_args!("two outputs go to {}", paths[index].display()))),
        None => Ok(()),
    }
}

/// Refuses to write over one of `inputs`.
pub fn check_not_input(output: &Path, inputs: &[PathBuf]) -> CliResult {
    let Ok(existing) = output.canonicalize() else { return Ok(()) };
    if inputs.iter().any(|input| input.canonicalize().is_ok_and(|input| input == existing)) {
        return Err(Failure::new(format_args!(
            "{} is one of the files being read; name another",
            output.display()
        )));
    }
    Ok(())
}

pub enum Destination {
    Nowhere,
    Stdout,
    File(PathBuf, AtomicFile),
}

impl Destination {
    pub fn open(path: Option<&Path>) -> CliResult<Self> {
        Ok(match path {
            None => Self::Nowhere,
            Some(path) if is_stdout(path) => Self::Stdout,
            Some(path) => Self::File(path.to_owned(), AtomicFile::create(path)?),
        })
    }

    pub fn is_stdout(&self) -> bool {
        matches!(self, Self::Stdout)
    }

    pub fn write(self, bytes: &[u8]) -> CliResult {
        match self {
            Self::Nowhere => Ok(()),
            Self::Stdout => terminal::print(&String::from_utf8_lossy(bytes)),
            Self::File(path, mut file) => {
                file.write_all(bytes).map_err(|cause| OutputError { path, cause })?;
                Ok(file.commit()?)
            }
        }
    }

    pub fn write_json(self, value: &impl Serialize) -> CliResult {
        self.write((serde_json::to_string_pretty(value)? + "\n").as_bytes())
    }

    /// Writes `value` as JSON, and prints `text` unless the JSON goes to stdout. Both are attempted even if
    /// one fails.
    pub fn deliver(self, value: &impl Serialize, text: &str) -> CliResult {
        let printed = if self.is_stdout() { Ok(()) } else { terminal::print(text) };
        self.write_json(value).and(printed)
    }

    pub fn write_png(self, pixels: &[u8], size: (u32, u32), color: image::ColorType) -> CliResult {
        self.write(&encode_png(pixels, size, color)?)
    }
}
