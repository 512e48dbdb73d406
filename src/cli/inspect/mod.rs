//! `throng inspect`.

mod facts;
mod text;
mod world;

use std::path::{Path, PathBuf};

use clap::Args;

use super::destination::{self, Destination, path_parser};
use super::flags::{self, SceneFlags};
use super::{CliResult, terminal};
use crate::assets::{atlas, pages_of};
use crate::engine::{Engine, Options};

#[derive(Args)]
#[command(mut_arg("path", flags::required))]
pub struct Inspect {
    #[command(flatten)]
    scene: SceneFlags,
    /// Print JSON in place of text
    #[arg(long)]
    json: bool,
    /// Save the texture pages: the first as FILE.png, and any others as FILE-1.png and so on
    #[arg(long, value_name = "FILE.png", value_parser = path_parser(destination::png_file))]
    atlas: Option<PathBuf>,
}

impl Inspect {
    pub fn run(self) -> CliResult {
        let options = self.scene.options().count(0);
        let (engine, models) = Engine::load_with_models(&self.scene.path, &options)?;
        // Bake the scene again with `render.atlas` toggled, so that both draw call counts come from real
        // bakes.
        let toggled_atlas = format!("render.atlas={}", !engine.scene().description.render.atlas);
        let other_engine =
            Engine::load(&self.scene.path, &Options { simplify: false, ..options.set(toggled_atlas) })?;
        let facts = facts::SceneFacts::new(&engine, &models, &other_engine);
        self.atlas.as_deref().map_or(Ok(()), |path| save_pages(&engine, path))?;
        if self.json { Destination::Stdout.write_json(&facts) } else { terminal::print(&text::scene(&facts)) }
    }
}

fn save_pages(engine: &Engine, first: &Path) -> CliResult {
    let pages = pages_of(engine.assets());
    terminal::warn(pages.is_empty().then_some("there are no textures, so no atlas was saved"));
    let path_of = |number: usize| {
        let mut name = first.file_stem().unwrap_or_default().to_owned();
        name.push(format!("-{number}.png"));
        if number == 0 { first.to_owned() } else { first.with_file_name(name) }
    };
    (0..pages.len()).try_for_each(|number| destination::check_not_input(&path_of(number), engine.files()))?;
    atlas::paint(&pages)?;
    for (number, page) in pages.into_iter().enumerate() {
        let path = path_of(number);
        let size = (page.width, page.height);
        Destination::open(Some(&path))?.write_png(
            page.mips()[0].as_flattened(),
            size,
            image::ColorType::Rgba8,
        )?;
        terminal::tell(format_args!("wrote {}", path.display()));
    }
    Ok(())
}
