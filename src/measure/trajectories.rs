//! Where every character is, step by step, as CSV.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::ValueEnum;

use crate::crowd::{Kind, Member, Outfit, Playback, StateMachine, Transform};
use crate::engine::Engine;
use crate::format::csv_text;
use crate::output::{AtomicFile, OutputError};

/// What can follow the five columns that every file has.
#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum Column {
    /// The height of its feet
    Y,
    /// The name of its kind
    Character,
    /// The index of its crowd in the scene
    Crowd,
    /// Empty without a state machine
    State,
    /// In a blend, the clip with the most weight
    Clip,
    /// From 0 at the clip's start to 1 at its end
    Progress,
    /// Metres for each unit of its model
    Scale,
    /// SLOT=OPTION for each slot that shows, joined by ;
    Outfit,
}

pub struct Trajectories {
    path: PathBuf,
    file: AtomicFile,
    columns: Vec<Column>,
    every: u64,
    frame: u64,
}

type Row<'a> = (&'a Member, &'a Transform, &'a Playback, Option<&'a StateMachine>, Option<&'a Outfit>);

impl Trajectories {
    /// It will hold frames 0, `every`, twice that and so on.
    pub fn create(path: &Path, columns: &[Column], every: u64) -> Result<Self, OutputError> {
        let mut file = AtomicFile::create(path)?;
        let names: String = columns.iter().map(|column| format!(",{column:?}").to_lowercase()).collect();
        let header = writeln!(file, "frame,id,x,z,heading{names}").and_then(|()| file.flush());
        header.map_err(|cause| OutputError { path: path.to_owned(), cause })?;
        Ok(Self { path: path.to_owned(), file, columns: columns.to_vec(), every, frame: 0 })
    }

    /// Writes a row for each character, if this frame is wanted. Call this after spawning, and then after each step.
    pub fn add(&mut self, engine: &Engine) -> Result<(), OutputError> {
        let written = match self.frame.is_multiple_of(self.every) {
            true => engine.world().query::<Row>().iter().try_for_each(|row| self.write(engine.kinds(), row)),
            false => Ok(()),
        };
        self.frame += 1;
        written.map_err(|cause| OutputError { path: self.path.clone(), cause })
    }

    fn write(
        &mut self,
        kinds: &[Kind],
        (member, transform, playback, state_machine, outfit): Row,
    ) -> io::Result<()> {
        let (file, kind, ground) = (&mut self.file, &kinds[usize::from(member.kind)], transform.ground());
        write!(file, "{},{},{},{},{:.2}", self.frame, member.id(), ground.x, ground.y, transform.heading())?;
        for column in &self.columns {
            let cell = match column {
                Column::Y => transform.position.y.to_string(),
                Column::Character => csv_text(&kind.asset.name),
                Column::Crowd => member.crowd.to_string(),
                Column::State => {
                    let state = state_machine.and_then(|it| kind.spec.states.get_index(it.state.into()));
                    csv_text(state.map_or("", |(name, _)| name))
                }
                Column::Clip => {
                    csv_text(kind.asset.clips.get(playback.clip().index()).map_or("", |clip| &clip.name))
                }
                Column::Progress => format!("{:.5}", playback.progress()),
                Column::Scale => (transform.scale * kind.asset.scale).to_string(),
                Column::Outfit => csv_text(&outfit.map_or(String::new(), |outfit| describe(kind, outfit))),
            };
            write!(file, ",{cell}")?;
        }
        writeln!(file)
    }

    pub fn finish(self) -> Result<(), OutputError> {
        self.file.commit()
    }
}

fn describe(kind: &Kind, outfit: &Outfit) -> String {
    let wardrobe = &kind.asset.wardrobe;
    let worn = wardrobe.slots.iter().zip(wardrobe.shown(outfit.0));
    let pairs = worn.filter_map(|(slot, option)| {
        Some(format!("{}={}", slot.name, slot.options.get(usize::from(option))?.name))
    });
    pairs.collect::<Vec<_>>().join(";")
}
