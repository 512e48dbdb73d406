//! The command line: one module for each command, and the exit status.

mod advise;
mod bench;
mod capacity;
mod check;
mod compare;
mod destination;
mod export;
mod flags;
mod init;
mod inspect;
mod listings;
mod pose;
mod record;
mod run;
#[cfg(unix)]
mod signals;
mod summary;
mod survey;
mod sweep;
mod terminal;

use std::fmt::Display;
use std::panic;
use std::path::Path;
use std::process::ExitCode;
use std::sync::OnceLock;

use clap::{CommandFactory, Parser, Subcommand};

use crate::output;
use crate::render::GpuError;

/// Animates and draws very large crowds of skinned, morphing, individually dressed characters, and
/// tells you what that costs.
#[derive(Parser)]
#[command(name = "throng", version, args_conflicts_with_subcommands = true)]
#[command(
    after_help = "With no command, `run`. Exit status: 0 success, 1 bad input or a failed check, 2 bad usage."
)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    run: run::Run,
}

#[derive(Subcommand)]
enum Command {
    /// Show a scene in a window, or draw it to a picture or a film
    Run(run::Run),
    /// Time a scene's frames, stage by stage
    Bench(bench::Bench),
    /// Find the largest crowd that holds a frame rate
    Capacity(capacity::Capacity),
    /// Try changes to a scene, and rank them by what they save and cost
    Advise(advise::Advise),
    /// Time a scene over counts, threads or any of its keys
    Sweep(sweep::Sweep),
    /// Set two reports side by side, and fail on a regression
    Compare(compare::Compare),
    /// Check and time the built-in scenes under each technique, as a Markdown table
    Survey(survey::Survey),
    /// Write a commented scene for a model, or for a folder of parts and clips
    Init(init::Init),
    /// Load and validate a scene, without a GPU
    Check(check::Check),
    /// Show what is in a scene, what was repaired, and what it will cost
    Inspect(inspect::Inspect),
    /// Print the vertices of one character in one pose
    Pose(pose::Pose),
    /// Write one character as a rigged GLB or a posed OBJ
    Export(export::Export),
    /// List the built-in scenes
    Scenes,
    /// List the graphics adapters
    Adapters,
    /// Print the JSON schema of scene files, for editors
    Schema,
}

impl Command {
    fn run(self) -> CliResult {
        match self {
            Self::Run(command) => command.run(),
            Self::Bench(command) => command.run(),
            Self::Capacity(command) => command.run(),
            Self::Advise(command) => command.run(),
            Self::Sweep(command) => command.run(),
            Self::Compare(command) => command.run(),
            Self::Survey(command) => command.run(),
            Self::Init(command) => command.run(),
            Self::Check(command) => command.run(),
            Self::Inspect(command) => command.run(),
            Self::Pose(command) => command.run(),
            Self::Export(command) => command.run(),
            Self::Scenes => listings::scenes(),
            Self::Adapters => listings::adapters(),
            Self::Schema => listings::schema(),
        }
    }
}

type CliResult<T = ()> = Result<T, Failure>;

/// Why a command ends with a status other than 0.
struct Failure {
    status: u8,
    message: String,
}

impl Failure {
    /// Bad input, or a failed check.
    fn new(cause: impl Display) -> Self {
        Self { status: 1, message: cause.to_string() }
    }

    fn usage(cause: impl Display) -> Self {
        Self { status: 2, message: cause.to_string() }
    }
}

impl<E: std::error::Error> From<E> for Failure {
    fn from(cause: E) -> Self {
        Self::new(cause)
    }
}

/// Runs the command that the process was given.
pub fn main() -> ExitCode {
    terminal::handle_ctrl_c();
    #[cfg(unix)]
    signals::handle();
    let result = match Arguments::try_parse() {
        Ok(Arguments { command: Some(command), .. }) => run_catching_device_panics(command),
        Ok(Arguments { run, .. }) => check_not_command(&run.play.scene.path)
            .and_then(|()| run_catching_device_panics(Command::Run(run))),
        Err(usage_error) if usage_error.use_stderr() => {
            terminal::tell(usage_error.to_string().trim_end());
            return ExitCode::from(2);
        }
        Err(help) => help.print().map_err(terminal::unprintable),
    };
    let Err(Failure { status, message }) = result else { return ExitCode::SUCCESS };
    terminal::tell(format_args!("error: {message}"));
    // Another thread, such as the profile's writer, may still hold a file.
    output::abandon(status.into())
}

/// Any first argument parses as a scene. Without this check, a misspelt or misplaced command would be
/// reported as a missing file.
fn check_not_command(scene: &Path) -> CliResult {
    let arguments = Arguments::command();
    let word = scene.to_string_lossy();
    let mut commands = arguments.get_subcommands().map(clap::Command::get_name);
    match commands.find(|command| strsim::damerau_levenshtein(command, &word) <= 1) {
        Some(command) if !scene.exists() => Err(Failure::usage(format_args!(
            "there is no scene `{word}`; for the command, start with `throng {command}`"
        ))),
        _ => Ok(()),
    }
}

/// `wgpu` reports some device failures by panicking, so those panics become errors. Any other panic is a bug
/// in Throng, and is propagated.
fn run_catching_device_panics(command: Command) -> CliResult {
    static DEVICE_FAULT: OnceLock<String> = OnceLock::new();
    let previous_hook = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        let is_in_wgpu = |location: &panic::Location| {
            location.file().split(['/', '\\']).any(|name| name.contains("wgpu-"))
        };
        match info.location().is_some_and(is_in_wgpu) {
            true => _ = DEVICE_FAULT.set(info.payload_as_str().unwrap_or("it was lost").to_owned()),
            false => previous_hook(info),
        }
    }));
    panic::catch_unwind(|| command.run()).unwrap_or_else(|payload| match DEVICE_FAULT.get() {
        Some(fault) => Err(GpuError::Failed(fault.clone()).into()),
        None => panic::resume_unwind(payload),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_has_every_command_and_flag() {
        let manual = include_str!("../../docs/commands.md");
        let mut arguments = Arguments::command();
        arguments.clone().debug_assert();
        for command in arguments.get_subcommands_mut() {
            assert!(manual.contains(&format!("throng {command}")), "{command}");
            for flag in command.get_arguments().filter_map(|argument| argument.get_long()) {
                assert!(manual.contains(&format!("--{flag}")), "{command} --{flag}");
            }
        }
    }
}
