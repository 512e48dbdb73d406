//! `throng init`.

mod body;
mod gait;
mod inventory;
mod level;
mod template;

use std::path::{Component, Path, PathBuf};

use clap::Args;

use super::destination::{Destination, has_extension, is_stdout};
use super::{CliResult, Failure, terminal};
use crate::engine::{Engine, Options};
use inventory::Inventory;

#[derive(Args)]
pub struct Init {
    /// A character or a level, or a folder of parts, props, shapes and clips
    #[arg(value_name = "MODEL|FOLDER")]
    source: PathBuf,
    /// Where to write the scene [default: the source's name with .toml, here]
    #[arg(short, long, value_name = "FILE.toml|-")]
    output: Option<PathBuf>,
    /// Replace the file if it exists
    #[arg(long)]
    force: bool,
}

impl Init {
    pub fn run(self) -> CliResult {
        let source = real_path(&self.source)?;
        let name = if source.is_dir() { source.file_name() } else { self.source.file_stem() };
        let name = name.map_or("scene".into(), |name| name.to_string_lossy());
        let output = self.output.clone().unwrap_or_else(|| format!("{name}.toml").into());
        if !is_stdout(&output) && !has_extension(&output, "toml") {
            return Err(Failure::usage("a scene's name must end in .toml"));
        } else if !is_stdout(&output) && output.exists() && !self.force {
            return Err(Failure::new(format_args!(
                "{} exists; name another with -o, or pass --force",
                output.display()
            )));
        }
        let destination = Destination::open(Some(&output))?;
        let folder =
            real_path(output.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new(".")))?;

        let text = match self.level_scene(&name, &folder)? {
            Some(text) => text,
            None => self.character_scene(&name, &folder)?,
        };
        let is_file = !destination.is_stdout();
        destination.write(text.as_bytes())?;
        if is_file {
            terminal::tell(format_args!("wrote {0}; see it with: throng {0}", output.display()));
        }
        Ok(())
    }

    fn level_scene(&self, name: &str, folder: &Path) -> CliResult<Option<String>> {
        if self.source.is_dir() {
            return Ok(None);
        }
        let options = Options { progress: terminal::loading(), ..Options::default() };
        let file = written_path(&self.source, folder)?;
        Ok(level::scene(&crate::import::load(&self.source)?, name, &file, folder, &options))
    }

    fn character_scene(&self, name: &str, folder: &Path) -> CliResult<String> {
        let inventory = Inventory::new(&self.source, &|path| written_path(path, folder))?;
        terminal::warn(inventory.left_out.iter().map(|(file, cause)| format!("{file} is left out: {cause}")));
        // The character is loaded before the rest of the scene is written, so that the scene uses only names
        // that exist.
        let head = template::character(name, &inventory);
        let (engine, mut models) =
            Engine::parse(&head, folder, &Options { simplify: false, ..Options::default() }, true)?;
        let asset = &engine.assets()[0];
        terminal::warn(engine.warnings());
        Ok(head + &template::rest(asset, &inventory, &gait::Locomotion::find(asset, &mut models[0])))
    }
}

fn real_path(path: &Path) -> CliResult<PathBuf> {
    path.canonicalize().map_err(|cause| Failure::new(format_args!("{}: {cause}", path.display())))
}

/// The path to write in a scene for the file at `path`. `folder` is the scene's folder, and must be
/// canonical.
fn written_path(path: &Path, folder: &Path) -> CliResult<String> {
    // Only the parent is canonicalised, so that a symbolic link keeps its own name and the files beside it.
    let parent = path.parent().filter(|parent| *parent != Path::new("")).unwrap_or(Path::new("."));
    let path = real_path(parent)?.join(path.file_name().unwrap_or_default());
    let shared =
        path.components().zip(folder.components()).take_while(|(ours, theirs)| ours == theirs).count();
    let up = folder.components().skip(shared).map(|_| Component::ParentDir);
    let relative: PathBuf = up.chain(path.components().skip(shared)).collect();
    let shares_a_folder = path.components().take(shared).any(|step| matches!(step, Component::Normal(_)));
    let written = if shares_a_folder { &relative } else { &path }.to_str();
    let written =
        written.ok_or_else(|| Failure::new(format_args!("{}: the path is not Unicode", path.display())))?;
    Ok(written.trim_start_matches(r"\\?\").replace(std::path::MAIN_SEPARATOR, "/"))
}
