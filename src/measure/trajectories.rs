//! Where every character is in every step, as CSV.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::crowd::{Member, Transform};
use crate::engine::Engine;
use crate::output::{AtomicFile, OutputError};

pub struct Trajectories {
    path: PathBuf,
    file: AtomicFile,
    frame: u64,
}

impl Trajectories {
    pub fn create(path: &Path) -> Result<Self, OutputError> {
        let mut file = AtomicFile::create(path)?;
        let header = writeln!(file, "frame,id,x,z,heading").and_then(|()| file.flush());
        header.map_err(|cause| OutputError { path: path.to_owned(), cause })?;
        Ok(Self { path: path.to_owned(), file, frame: 0 })
    }

    /// Writes a row for each character. Call this after spawning, and then after each step.
    pub fn add(&mut self, engine: &Engine) -> Result<(), OutputError> {
        let mut characters = engine.world().query::<(&Member, &Transform)>();
        let written: io::Result<()> = characters.iter().try_for_each(|(member, transform)| {
            let id = member.id();
            let ground = transform.ground();
            let heading = transform.heading();
            writeln!(self.file, "{},{id},{},{},{heading:.2}", self.frame, ground.x, ground.y)
        });
        self.frame += 1;
        written.map_err(|cause| OutputError { path: self.path.clone(), cause })
    }

    pub fn finish(self) -> Result<(), OutputError> {
        self.file.commit()
    }
}
