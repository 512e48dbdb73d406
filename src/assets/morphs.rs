//! Morph channels: the weights that a character holds. Targets whose weights are always equal share a
//! channel.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use indexmap::IndexMap;

use crate::model::{InBetween, Mesh, Model, Property};

/// A weight that can be set by name.
#[derive(Clone, Debug, Default)]
pub struct Morph {
    pub name: String,
    channels: Vec<usize>,
    /// The stops of these hold channel indices in place of target indices.
    in_betweens: Vec<InBetween>,
}

impl Morph {
    /// The names of a mesh's morphs. An unnamed target is called by its index.
    pub fn names_in(mesh: &Mesh) -> impl Iterator<Item = String> {
        let targets = mesh.target_names.iter().enumerate();
        let targets =
            targets.map(|(index, name)| if name.is_empty() { index.to_string() } else { name.clone() });
        targets.chain(mesh.in_betweens.iter().map(|stages| stages.channel.clone()))
    }

    /// False if a cap has taken it out of the model.
    pub fn moves(&self) -> bool {
        !self.channels.is_empty() || !self.in_betweens.is_empty()
    }

    /// Appends the `(channel, weight)` pairs that put this morph at `weight`.
    #[inline]
    pub fn add_channel_weights(&self, weight: f32, pairs: &mut Vec<(usize, f32)>) {
        for &channel in &self.channels {
            pairs.push((channel, weight));
        }
        for stages in &self.in_betweens {
            pairs.extend(stages.target_weights(weight));
        }
    }
}

pub struct Channels {
    /// For each node, the channel of each of its targets.
    pub of_nodes: Vec<Vec<usize>>,
    /// For each channel, the first `(node, target)` that uses it.
    pub sources: Vec<(usize, usize)>,
    pub morphs: Vec<Morph>,
}

impl Channels {
    /// Targets share a channel when their name, their default and their curve in every clip are equal.
    pub fn find(model: &Model) -> Self {
        let curves = curve_hashes(model);
        let mut known = HashMap::new();
        let mut morphs: IndexMap<String, Morph> = IndexMap::new();
        let mut of_nodes = vec![Vec::new(); model.nodes.len()];
        let mut sources = Vec::new();
        for (index, node, mesh) in model.mesh_nodes() {
            for (target, name) in Morph::names_in(mesh).take(mesh.target_names.len()).enumerate() {
                let key = (name.clone(), node.weights[target].to_bits(), curves[index][target].finish());
                let channel = *known.entry(key).or_insert_with(|| {
                    morphs.entry(name).or_default().channels.push(sources.len());
                    sources.push((index, target));
                    sources.len() - 1
                });
                of_nodes[index].push(channel);
            }
            for stages in &mesh.in_betweens {
                let stops: Vec<_> =
                    stages.stops.iter().map(|&(weight, target)| (weight, of_nodes[index][target])).collect();
                let morph = morphs.entry(stages.channel.clone()).or_default();
                morph.channels.retain(|channel| stops.iter().all(|stop| stop.1 != *channel));
                morph.in_betweens.push(InBetween { channel: stages.channel.clone(), stops });
            }
        }
        let morphs = morphs.into_iter().map(|(name, morph)| Morph { name, ..morph }).collect();
        Self { of_nodes, sources, morphs }
    }

    /// A morph for each of `names`. One that the model does not have moves nothing.
    pub(super) fn morphs_named(self, names: Vec<String>) -> Vec<Morph> {
        let mut own: HashMap<_, _> =
            self.morphs.into_iter().map(|morph| (morph.name.clone(), morph)).collect();
        names
            .into_iter()
            .map(|name| own.remove(&name).unwrap_or(Morph { name, ..Morph::default() }))
            .collect()
    }
}

fn curve_hashes(model: &Model) -> Vec<Vec<DefaultHasher>> {
    let mut hashes: Vec<_> =
        model.nodes.iter().map(|node| vec![DefaultHasher::new(); node.weights.len()]).collect();
    for (number, clip) in model.clips.iter().enumerate() {
        for track in clip.tracks.iter().filter(|track| track.property == Property::Weights) {
            for (target, hash) in hashes[track.node].iter_mut().enumerate() {
                (number, track.interpolation as u8).hash(hash);
                let values = track.values.iter().skip(target).step_by(track.width());
                track.times.iter().chain(values).for_each(|number| number.to_bits().hash(hash));
            }
        }
    }
    hashes
}
