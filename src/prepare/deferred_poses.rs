//! Poses that are left for a GPU to compute: the `pose` stage packs their requests and evaluates nothing.
//!
//! A palette region keeps its requests until it is rebuilt. So a renderer that skipped the frame in which a
//! throttled character was due, or that has lost its texture, can still compute that character's pose.

use std::sync::{Arc, OnceLock};

use rayon::prelude::*;

use crate::animation::{Cell, LANES, PackedRequests, Poser, RequestHeader};
use crate::assets::CharacterAsset;
use crate::crowd::split;

/// The requests of one palette region, in the order of their poses.
#[derive(Debug)]
pub struct DeferredPoses {
    assets: Arc<[Arc<CharacterAsset>]>,
    pub requests: PackedRequests,
    /// The poses, once somebody has asked for them on the CPU.
    evaluated: OnceLock<Vec<Cell>>,
}

impl DeferredPoses {
    pub fn new(assets: Arc<[Arc<CharacterAsset>]>) -> Self {
        Self { assets, requests: PackedRequests::default(), evaluated: OnceLock::new() }
    }

    /// Replaces the requests with those of `parts`, whose pose offsets each count from 0. A part comes with
    /// the size of its poses in texels.
    pub fn join(&mut self, parts: &[(&PackedRequests, usize)]) {
        self.evaluated.take();
        let header_counts = parts.iter().map(|(part, _)| part.headers.len());
        let word_counts = parts.iter().map(|(part, _)| part.bodies.len());
        self.requests.headers.resize(header_counts.clone().sum(), RequestHeader::default());
        self.requests.bodies.resize(word_counts.clone().sum(), 0);

        let mut first_texel = 0;
        let mut first_word = 0;
        let mut starts = Vec::new();
        for (part, texels) in parts {
            starts.push((first_texel as u32, first_word as u32));
            first_texel += texels;
            first_word += part.bodies.len();
        }
        let headers = split(&mut self.requests.headers, header_counts);
        let bodies = split(&mut self.requests.bodies, word_counts);
        let tasks = parts.par_iter().zip(starts).zip(headers).zip(bodies);
        tasks.for_each(|((((part, _), (first_texel, first_word)), headers), bodies)| {
            bodies.copy_from_slice(&part.bodies);
            for (out, header) in headers.iter_mut().zip(&part.headers) {
                let pose_offset = first_texel + header.pose_offset;
                *out = RequestHeader { pose_offset, body: first_word + header.body, ..*header };
            }
        });
    }

    /// The poses, by the CPU's kernel. The first call computes them on the calling thread: a `rayon` worker
    /// that waited here for other tasks could be handed one that asks for the same poses, and deadlock.
    pub fn texels(&self) -> &[Cell] {
        self.evaluated.get_or_init(|| {
            let mut poser = Poser::default();
            let mut texels = Vec::new();
            let runs = self.requests.headers.chunk_by(|a, b| a.kind() == b.kind() && a.lod() == b.lod());
            for group in runs.flat_map(|run| run.chunks(LANES)) {
                let asset = &self.assets[group[0].kind()];
                let requests: Vec<_> = group.iter().map(|header| self.requests.unpack(header)).collect();
                texels.extend(poser.pose_all(&asset.rig, &asset.lods[group[0].lod()].skeleton, &requests));
            }
            texels
        })
    }
}
