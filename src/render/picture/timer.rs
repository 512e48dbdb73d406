//! The GPU's own time for each pass, from timestamp queries, and its track in the profiler.

use std::sync::OnceLock;
use std::sync::mpsc::{Receiver, Sender, channel};

use wgpu::BufferUsages;

use crate::render::{Gpu, resources};

/// In the order in which they run. All cascades count as one.
pub const PASSES: [&str; 2] = ["shadows", "main"];

const TIMESTAMPS: u32 = 2 * PASSES.len() as u32;
const BYTES: u64 = TIMESTAMPS as u64 * 8;

/// One frame's timestamps on their way back.
struct Reading {
    buffer: wgpu::Buffer,
    has_shadows: bool,
    /// On the profiler's clock. The GPU's clock has another origin, so its passes are placed from here on.
    submitted_ns: i64,
}

pub struct Timer {
    queries: wgpu::QuerySet,
    resolved: wgpu::Buffer,
    spare: Vec<wgpu::Buffer>,
    readings: (Sender<Reading>, Receiver<Reading>),
    latest: Option<[f32; PASSES.len()]>,
    /// Where the last scope on the GPU's track ended.
    track_end_ns: i64,
}

impl Timer {
    pub fn new(gpu: &Gpu) -> Option<Self> {
        gpu.device.features().contains(wgpu::Features::TIMESTAMP_QUERY).then_some(())?;
        let descriptor = wgpu::QuerySetDescriptor {
            label: Some("timer"),
            ty: wgpu::QueryType::Timestamp,
            count: TIMESTAMPS,
        };
        let resolved = resources::buffer(
            &gpu.device,
            "bytes of timestamps",
            BYTES,
            BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC,
        )
        .ok()?;
        Some(Self {
            queries: gpu.device.create_query_set(&descriptor),
            resolved,
            spare: Vec::new(),
            readings: channel(),
            latest: None,
            track_end_ns: 0,
        })
    }

    fn writes(&self, begin: Option<u32>, end: Option<u32>) -> wgpu::RenderPassTimestampWrites<'_> {
        wgpu::RenderPassTimestampWrites {
            query_set: &self.queries,
            beginning_of_pass_write_index: begin,
            end_of_pass_write_index: end,
        }
    }

    /// The main pass has the first two queries, since a frame may have no shadows to write the others.
    pub fn main_pass(&self) -> wgpu::RenderPassTimestampWrites<'_> {
        self.writes(Some(0), Some(1))
    }

    pub fn shadow_pass(
        &self,
        cascade: usize,
        cascades: usize,
    ) -> Option<wgpu::RenderPassTimestampWrites<'_>> {
        let begin = (cascade == 0).then_some(2);
        let end = (cascade + 1 == cascades).then_some(3);
        begin.or(end).map(|_| self.writes(begin, end))
    }

    pub fn resolve(&mut self, gpu: &Gpu, encoder: &mut wgpu::CommandEncoder, has_shadows: bool) {
        self.collect(gpu);
        let create = || {
            resources::buffer(
                &gpu.device,
                "bytes of timestamps",
                BYTES,
                BufferUsages::MAP_READ | BufferUsages::COPY_DST,
            )
            .ok()
        };
        let Some(buffer) = self.spare.pop().or_else(create) else { return };
        encoder.resolve_query_set(
            &self.queries,
            0..if has_shadows { TIMESTAMPS } else { 2 },
            &self.resolved,
            0,
        );
        encoder.copy_buffer_to_buffer(&self.resolved, 0, &buffer, 0, BYTES);
        let reading = Reading { buffer: buffer.clone(), has_shadows, submitted_ns: puffin::now_ns() };
        let sender = self.readings.0.clone();
        encoder.map_buffer_on_submit(&buffer, wgpu::MapMode::Read, .., move |_| _ = sender.send(reading));
    }

    /// Takes in the frames that have finished, and returns the milliseconds of the latest.
    pub fn collect(&mut self, gpu: &Gpu) -> Option<[f32; PASSES.len()]> {
        while let Ok(Reading { buffer, has_shadows, submitted_ns }) = self.readings.1.try_recv() {
            let Ok(mapped) = buffer.get_mapped_range(..) else { continue };
            let ticks: [u64; TIMESTAMPS as usize] = bytemuck::pod_read_unaligned(&mapped);
            drop(mapped);
            buffer.unmap();
            self.spare.push(buffer);

            let nanoseconds = |first: usize| {
                ticks[first + 1].saturating_sub(ticks[first]) as f32 * gpu.queue.get_timestamp_period()
            };
            let durations = [if has_shadows { nanoseconds(2) } else { 0.0 }, nanoseconds(0)];
            self.latest = Some(durations.map(|ns| ns / 1e6));
            if puffin::are_scopes_on() {
                self.report(submitted_ns, durations);
            }
        }
        self.latest
    }

    fn report(&mut self, submitted_ns: i64, durations: [f32; PASSES.len()]) {
        static SCOPES: OnceLock<Vec<puffin::ScopeId>> = OnceLock::new();
        let mut profiler = puffin::GlobalProfiler::lock();
        let scopes = SCOPES.get_or_init(|| {
            profiler.register_user_scopes(
                &PASSES.map(|name| puffin::ScopeDetails::from_scope_name(format!("gpu {name}"))),
            )
        });
        let mut stream = puffin::Stream::default();
        self.track_end_ns = self.track_end_ns.max(submitted_ns);
        for (&scope, duration) in scopes.iter().zip(durations).filter(|pass| pass.1 > 0.0) {
            let (start, _) = stream.begin_scope(|| self.track_end_ns, scope, "");
            self.track_end_ns += duration as i64;
            stream.end_scope(start, self.track_end_ns);
        }
        if let Ok(info) = puffin::StreamInfo::parse(stream) {
            profiler.report_user_scopes(
                puffin::ThreadInfo { start_time_ns: None, name: "GPU".into() },
                &info.as_stream_into_ref(),
            );
        }
    }
}
