//! The roster on the GPU. It stays there, and each frame uploads the chunks of it that have changed.

use std::ops::Range;

use wgpu::BufferUsages;

use crate::prepare::roster::{Roster, STREAMS};
use crate::render::pass::staging::Upload;
use crate::render::{GpuError, resources};

const LABEL: &str = "bytes of character records";

pub struct GpuRoster {
    /// The streams, one after the other.
    pub buffer: wgpu::Buffer,
    /// In characters.
    pub capacity: usize,
    /// Of each chunk's streams, as the buffer holds them.
    versions: Vec<[Option<u64>; STREAMS]>,
}

impl GpuRoster {
    pub fn new(device: &wgpu::Device, capacity: usize, words: [usize; STREAMS]) -> Result<Self, GpuError> {
        let bytes = capacity * words.iter().sum::<usize>() * size_of::<u32>();
        let buffer =
            resources::buffer(device, LABEL, bytes as u64, BufferUsages::STORAGE | BufferUsages::COPY_DST)?;
        Ok(Self { buffer, capacity, versions: Vec::new() })
    }

    /// To call if the copies of the last upload were never submitted.
    pub fn forget(&mut self) {
        self.versions.clear();
    }

    /// Returns the word at which each stream starts. A character has `words` in each.
    pub fn upload(
        &mut self,
        upload: &mut Upload,
        roster: &Roster,
        words: [usize; STREAMS],
    ) -> Result<[u32; STREAMS], GpuError> {
        if roster.len() > self.capacity {
            *self = Self::new(upload.device, roster.len() + roster.len() / 8, words)?;
        }
        self.versions.resize(roster.chunks.len(), Default::default());
        let starts =
            std::array::from_fn(|stream| (self.capacity * words[..stream].iter().sum::<usize>()) as u32);
        for stream in 0..STREAMS {
            // Neighbours that have changed go up in one copy.
            let mut runs: Vec<Range<usize>> = Vec::new();
            for (chunk, held) in roster.chunks.iter().zip(&mut self.versions) {
                if !chunk.is_needed || held[stream] == chunk.versions[stream] {
                    continue;
                }
                held[stream] = chunk.versions[stream];
                match runs.last_mut().filter(|run| run.end == chunk.rows.start) {
                    Some(run) => run.end = chunk.rows.end,
                    None => runs.push(chunk.rows.clone()),
                }
            }
            for rows in runs {
                let range = rows.start * words[stream]..rows.end * words[stream];
                let offset = (starts[stream] as usize + range.start) * size_of::<u32>();
                upload.write(&self.buffer, offset as u64, &roster.streams[stream][range])?;
            }
        }
        Ok(starts)
    }
}
