//! `throng check`.

use clap::Args;

use super::flags::{self, SceneFlags};
use super::{CliResult, Failure, terminal};
use crate::format::{plural, visible};

#[derive(Args)]
#[command(mut_arg("path", flags::required))]
pub struct Check {
    #[command(flatten)]
    scene: SceneFlags,
    /// Exit with 1 if anything had to be repaired
    #[arg(long)]
    strict: bool,
}

impl Check {
    pub fn run(self) -> CliResult {
        let engine = self.scene.load(&self.scene.options())?;
        let path = visible(&engine.scene().path.display().to_string());
        let warnings = plural(engine.warnings().len(), "warning");
        if self.strict && !engine.warnings().is_empty() {
            return Err(Failure::new(format_args!("{path} has {warnings}")));
        }
        let characters = plural(engine.count() as usize, "character");
        let kinds = plural(engine.kinds().len(), "kind");
        let crowds = plural(engine.scene().description.crowds.len(), "crowd");
        terminal::print(&format!("{path}: ok; {characters} of {kinds} in {crowds}; {warnings}"))
    }
}
