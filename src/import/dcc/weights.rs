//! Converts a file's skin weights, of which a vertex may have any number, to [`Influences`].

use super::Builder;
use crate::import::error::ReadError;
use crate::limits::{INFLUENCES, JOINTS};
use crate::model::Influences;

/// How far rounding in a text file can put a sum of weights from 1. A sum this close gets no repair note.
const WEIGHT_SUM_TOLERANCE: f32 = 0.01;

impl Builder<'_> {
    /// Converts each vertex's `(joint, weight)` pairs to influences. A vertex with no weights is bound to the
    /// extra joint at index `joint_count`. The returned flag is true if the caller must add that joint.
    pub fn influences(
        &mut self,
        mesh_name: &str,
        joint_count: usize,
        vertices: impl Iterator<Item = Result<Vec<(usize, f32)>, ReadError>>,
    ) -> Result<(Vec<Influences>, bool), ReadError> {
        JOINTS.check(joint_count)?;
        let mut unweighted = 0;
        let mut over_limit = 0;
        let mut negative = 0;
        let mut unnormalised = 0;
        let mut influences = Vec::new();
        for (vertex, pairs) in vertices.enumerate() {
            let mut pairs = pairs?;
            negative += usize::from(pairs.iter().any(|pair| pair.1 < 0.0));
            let sum: f32 = pairs.iter().map(|pair| pair.1.abs()).sum();
            if !sum.is_finite() {
                return Err(ReadError::new(format_args!("the weights of vertex {vertex} are not finite")));
            }
            pairs.retain(|pair| pair.1 > 0.0);
            unweighted += usize::from(pairs.is_empty());
            over_limit += usize::from(pairs.len() > INFLUENCES);
            unnormalised += usize::from(!pairs.is_empty() && (sum - 1.0).abs() > WEIGHT_SUM_TOLERANCE);
            let weighted =
                Influences::from_pairs(pairs.iter().map(|&(joint, weight)| (joint as u16, weight)));
            influences.push(weighted.unwrap_or(Influences::rigid(joint_count as u16)));
        }
        for (count, problem, remedy) in [
            (unweighted, "no weights".into(), "no bone moves them"),
            (over_limit, format!("more than {INFLUENCES} influences"), "the strongest are kept"),
            (negative, "negative weights".into(), "those weights are dropped"),
            (unnormalised, "weights that do not sum to 1".into(), "they are normalised"),
        ] {
            if count > 0 {
                self.repair(format!("Mesh \"{mesh_name}\" has {count} vertices with {problem}; {remedy}."));
            }
        }
        Ok((influences, unweighted > 0))
    }
}
