//! The GPU's own time for each named pass or copy, from timestamp queries.
//!
//! Metal gives invalid timestamps if they are resolved by the command buffer that wrote them. So each frame
//! writes to its own query set, out of a ring, and that set is resolved once the frame has finished.

mod track;

use std::cell::RefCell;
use std::collections::VecDeque;
use std::sync::{Arc, OnceLock};

use wgpu::{BufferUsages, Features};

use self::track::Track;
use super::{Gpu, GpuError, resources};

/// The rows, in running order. All that is timed under one name in a frame adds up to that row.
pub const PASSES: [&str; 7] = ["upload", "pose", "shadows", "occlusion", "main", "impostors", "cull"];

/// Milliseconds, in the order of [`PASSES`]. A row under which nothing ran is 0.
pub type PassTimes = [f32; PASSES.len()];

/// The passes and copies that one frame can time. Each takes a pair of queries.
const MAX_SPANS: usize = 64;
const PAIR_BYTES: u64 = 2 * wgpu::QUERY_SIZE as u64;
/// Enough for the frames in flight, and for as many again whose resolves are queued behind them.
const MAX_QUERY_SETS: usize = 8;

struct QuerySet {
    queries: wgpu::QuerySet,
    resolved: wgpu::Buffer,
    readback: wgpu::Buffer,
}

/// A submitted frame whose timestamps have not been read yet.
struct Pending {
    frame: u64,
    set: QuerySet,
    /// The row of each pair of queries.
    rows: Vec<usize>,
    /// On the profiler's clock.
    submitted_ns: i64,
    finished: Arc<OnceLock<()>>,
    /// `None` until the resolve is submitted. Then it is set when mapping `set.readback` has ended.
    mapped: Option<Arc<OnceLock<()>>>,
}

/// Times whatever is recorded between [`Self::begin_frame`] and [`Self::end_frame`].
///
/// The default timer times nothing, and neither does one on an adapter without timestamps.
#[derive(Default)]
pub struct Timer {
    /// The set of the frame that is being recorded.
    current: Option<QuerySet>,
    /// The row of each pair of queries that `current` has handed out.
    rows: RefCell<Vec<usize>>,
    can_time_copies: bool,
    spare: Vec<QuerySet>,
    /// Oldest first.
    pending: VecDeque<Pending>,
    frames: u64,
    track: Track,
}

impl Timer {
    /// Also forgets the passes of a frame that was begun and never submitted.
    pub fn begin_frame(&mut self, device: &wgpu::Device) {
        self.rows.get_mut().clear();
        self.can_time_copies = device.features().contains(Features::TIMESTAMP_QUERY_INSIDE_ENCODERS);
        let has_room = self.pending.len() < MAX_QUERY_SETS;
        if self.current.is_none() && has_room && device.features().contains(Features::TIMESTAMP_QUERY) {
            // A frame is worth drawing even if there is no memory to time it.
            self.current = self.spare.pop().or_else(|| QuerySet::new(device).ok());
        }
    }

    /// The `timestamp_writes` of one render pass, which counts towards the row `name` of [`PASSES`].
    pub fn render_pass(&self, name: &str) -> Option<wgpu::RenderPassTimestampWrites<'_>> {
        let (query_set, begin) = self.next_pair(name)?;
        Some(wgpu::RenderPassTimestampWrites {
            query_set,
            beginning_of_pass_write_index: Some(begin),
            end_of_pass_write_index: Some(begin + 1),
        })
    }

    /// Like [`Self::render_pass`], for a compute pass.
    pub fn compute_pass(&self, name: &str) -> Option<wgpu::ComputePassTimestampWrites<'_>> {
        let (query_set, begin) = self.next_pair(name)?;
        Some(wgpu::ComputePassTimestampWrites {
            query_set,
            beginning_of_pass_write_index: Some(begin),
            end_of_pass_write_index: Some(begin + 1),
        })
    }

    /// Times the copies that `record` makes, if the adapter has timestamps outside of passes.
    /// A timed pass inside `record` would count twice.
    pub fn copies<T>(
        &self,
        name: &str,
        encoder: &mut wgpu::CommandEncoder,
        record: impl FnOnce(&mut wgpu::CommandEncoder) -> T,
    ) -> T {
        let Some((query_set, begin)) = self.can_time_copies.then(|| self.next_pair(name)).flatten() else {
            return record(encoder);
        };
        encoder.write_timestamp(query_set, begin);
        let result = record(encoder);
        encoder.write_timestamp(query_set, begin + 1);
        result
    }

    /// To call after the frame's last submission.
    pub fn end_frame(&mut self, gpu: &Gpu) {
        let frame = self.frames;
        self.frames += 1;
        let rows = self.rows.take();
        let Some(set) = self.current.take_if(|_| !rows.is_empty()) else { return };
        let finished = Arc::new(OnceLock::new());
        let signal = Arc::clone(&finished);
        gpu.queue.on_submitted_work_done(move || _ = signal.set(()));
        let submitted_ns = puffin::now_ns();
        let mut pending = Pending { frame, set, rows, submitted_ns, finished, mapped: None };
        // With Mesa's software GL, a later resolve leaves the window's screenshots out of date.
        if gpu.adapter.get_info().backend == wgpu::Backend::Gl {
            pending.resolve(gpu);
        }
        self.pending.push_back(pending);
    }

    /// The times that have come back since the last call, oldest first, each with the number of its frame.
    /// Frames count from 0. It does not wait, so call it in every frame.
    pub fn collect(&mut self, gpu: &Gpu) -> Vec<(u64, PassTimes)> {
        for pending in &mut self.pending {
            if pending.finished.get().is_some() && pending.mapped.is_none() {
                pending.resolve(gpu);
            }
        }
        let mut frames = Vec::new();
        while let Some(pending) = self.pending.pop_front_if(|pending| pending.is_readable()) {
            let Some(pairs) = pending.read() else { continue };
            if let Some(times) = sum_rows(&pending.rows, &pairs, gpu.queue.get_timestamp_period()) {
                self.track.report(pending.submitted_ns, times);
                frames.push((pending.frame, times));
            }
            self.spare.push(pending.set);
        }
        frames
    }

    /// Like [`Self::collect`], but waits for the times of every frame that was submitted.
    pub fn collect_all(&mut self, gpu: &Gpu) -> Result<Vec<(u64, PassTimes)>, GpuError> {
        // The first wait finishes the frames, and the second their resolves.
        gpu.wait()?;
        let mut frames = self.collect(gpu);
        gpu.wait()?;
        frames.extend(self.collect(gpu));
        Ok(frames)
    }

    /// The current query set, and the index of the first of two unused queries.
    fn next_pair(&self, name: &str) -> Option<(&wgpu::QuerySet, u32)> {
        let row = PASSES.iter().position(|&pass| pass == name).expect("a pass that is listed");
        let mut rows = self.rows.borrow_mut();
        let set = self.current.as_ref().filter(|_| rows.len() < MAX_SPANS)?;
        let begin = 2 * rows.len() as u32;
        rows.push(row);
        Some((&set.queries, begin))
    }
}

impl QuerySet {
    fn new(device: &wgpu::Device) -> Result<Self, GpuError> {
        let descriptor = wgpu::QuerySetDescriptor {
            label: Some("timer"),
            ty: wgpu::QueryType::Timestamp,
            count: 2 * MAX_SPANS as u32,
        };
        let buffer =
            |usage| resources::buffer(device, "bytes of timestamps", MAX_SPANS as u64 * PAIR_BYTES, usage);
        Ok(Self {
            queries: resources::catch_errors(device, || device.create_query_set(&descriptor))?,
            resolved: buffer(BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC)?,
            readback: buffer(BufferUsages::MAP_READ | BufferUsages::COPY_DST)?,
        })
    }
}

impl Pending {
    fn resolve(&mut self, gpu: &Gpu) {
        let QuerySet { queries, resolved, readback } = &self.set;
        let pairs = self.rows.len() as u32;
        let mut encoder = gpu.encoder("resolve timestamps");
        encoder.resolve_query_set(queries, 0..2 * pairs, resolved, 0);
        encoder.copy_buffer_to_buffer(resolved, 0, readback, 0, u64::from(pairs) * PAIR_BYTES);
        let signal = Arc::clone(self.mapped.insert(Arc::default()));
        encoder.map_buffer_on_submit(readback, wgpu::MapMode::Read, .., move |_| _ = signal.set(()));
        gpu.queue.submit([encoder.finish()]);
    }

    fn is_readable(&self) -> bool {
        self.mapped.as_ref().is_some_and(|mapped| mapped.get().is_some())
    }

    /// The ticks at the beginning and the end of each span. `None` if mapping failed.
    fn read(&self) -> Option<[[u64; 2]; MAX_SPANS]> {
        let pairs = bytemuck::pod_read_unaligned(&self.set.readback.get_mapped_range(..).ok()?);
        self.set.readback.unmap();
        Some(pairs)
    }
}

/// Adds each valid pair of ticks to its row. `None` if no pair is valid.
fn sum_rows(rows: &[usize], pairs: &[[u64; 2]], tick_ns: f32) -> Option<PassTimes> {
    let mut times: Option<PassTimes> = None;
    for (&row, &[begin, end]) in rows.iter().zip(pairs) {
        // Metal leaves a sample that it did not take at 0, or sets all its bits.
        if begin != 0 && begin <= end && end != u64::MAX {
            times.get_or_insert_default()[row] += (end - begin) as f32 * tick_ns / 1e6;
        }
    }
    times
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spans_add_up_by_row_and_invalid_pairs_are_dropped() {
        let invalid = [[0, 9_000_000], [9_000_000, 0], [9, 8], [9, u64::MAX]];
        assert_eq!(sum_rows(&[0; 4], &invalid, 2.0), None);
        let valid = [[1, 500_001], [7, 1_000_007], [2, 250_002]];
        let times = sum_rows(&[4, 2, 4, 4, 4, 2, 1], &[&valid[..], &invalid].concat(), 2.0);
        assert_eq!(times, Some([0.0, 0.0, 2.0, 0.0, 1.5, 0.0, 0.0]));
    }
}
