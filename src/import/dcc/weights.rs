//! Skin weights as files list them, any number a vertex, into [`Influences`].

use super::Builder;
use crate::import::error::Fault;
use crate::limits::{INFLUENCES, JOINTS};
use crate::model::Influences;

/// Rounding in a text file puts a sum of weights this far from 1, which is not worth a note.
const ROUNDING: f32 = 0.01;

impl Builder<'_> {
    /// The influences of each vertex from its `(joint, weight)` pairs. A vertex without any follows
    /// the joint after the last of `joint_count`, which the caller adds if the flag is true.
    pub fn influences(
        &mut self,
        mesh_name: &str,
        joint_count: usize,
        vertices: impl Iterator<Item = Result<Vec<(usize, f32)>, Fault>>,
    ) -> Result<(Vec<Influences>, bool), Fault> {
        JOINTS.check(joint_count)?;
        let (mut unweighted, mut crowded, mut negative, mut unnormalised) = (0, 0, 0, 0);
        let mut influences = Vec::new();
        for (vertex, pairs) in vertices.enumerate() {
            let mut pairs = pairs?;
            negative += usize::from(pairs.iter().any(|pair| pair.1 < 0.0));
            let sum: f32 = pairs.iter().map(|pair| pair.1.abs()).sum();
            if !sum.is_finite() {
                return Err(Fault::new(format_args!("the weights of vertex {vertex} are not finite")));
            }
            pairs.retain(|pair| pair.1 > 0.0);
            unweighted += usize::from(pairs.is_empty());
            crowded += usize::from(pairs.len() > INFLUENCES);
            unnormalised += usize::from(!pairs.is_empty() && (sum - 1.0).abs() > ROUNDING);
            let weighted =
                Influences::from_pairs(pairs.iter().map(|&(joint, weight)| (joint as u16, weight)));
            influences.push(weighted.unwrap_or(Influences::rigid(joint_count as u16)));
        }
        for (count, fault, remedy) in [
            (unweighted, "no weights".into(), "no bone moves them"),
            (crowded, format!("more than {INFLUENCES} influences"), "the strongest are kept"),
            (negative, "negative weights".into(), "those weights are dropped"),
            (unnormalised, "weights that do not sum to 1".into(), "they are normalised"),
        ] {
            if count > 0 {
                self.repair(format!("Mesh \"{mesh_name}\" has {count} vertices with {fault}; {remedy}."));
            }
        }
        Ok((influences, unweighted > 0))
    }
}
