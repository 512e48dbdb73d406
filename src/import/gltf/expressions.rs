//! VRM expressions as named morph targets.
//!
//! An avatar's expression is a weighted sum of its targets, so it becomes one more target. An animation keeps each
//! expression's weight in the X of a node, which becomes a weight track that finds that target by name.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use serde::Deserialize;

use crate::import::error::{Context, ReadError};
use crate::limits::{KEY_VALUES, MORPH_DELTAS, MORPH_TARGETS};
use crate::model::{Delta, Mesh, Model, Property};

/// The presets of VRM 0.x, with their names in 1.0.
const OLD_PRESETS: [(&str, &str); 17] = [
    ("neutral", "neutral"),
    ("a", "aa"),
    ("i", "ih"),
    ("u", "ou"),
    ("e", "ee"),
    ("o", "oh"),
    ("blink", "blink"),
    ("blink_l", "blinkLeft"),
    ("blink_r", "blinkRight"),
    ("joy", "happy"),
    ("angry", "angry"),
    ("sorrow", "sad"),
    ("fun", "relaxed"),
    ("lookup", "lookUp"),
    ("lookdown", "lookDown"),
    ("lookleft", "lookLeft"),
    ("lookright", "lookRight"),
];

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Expressions {
    preset: IndexMap<String, Expression>,
    custom: IndexMap<String, Expression>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Expression {
    morph_target_binds: Vec<Bind>,
    /// In an animation.
    node: Option<usize>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct OldExpressions {
    blend_shape_groups: Vec<OldExpression>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct OldExpression {
    name: String,
    preset_name: String,
    binds: Vec<Bind>,
}

/// 1.0 names a node, and its weight runs to 1. 0.x names a mesh, and its weight runs to 100. Exporters write -1 for
/// what has been deleted.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Bind {
    #[serde(alias = "mesh")]
    node: i64,
    index: i64,
    weight: f32,
}

pub fn add(model: &mut Model, expressions: Expressions) -> Result<(), ReadError> {
    let mut sums = Vec::new();
    for (name, expression) in expressions.preset.into_iter().chain(expressions.custom) {
        if let Some(node) =
            expression.node.filter(|&node| model.nodes.get(node).is_some_and(|it| it.mesh.is_none()))
        {
            drive_by_node(model, node, &name);
        }
        let mesh_of = |bind: &Bind| model.nodes.get(usize::try_from(bind.node).ok()?)?.mesh;
        let terms = expression.morph_target_binds.iter().map(|bind| (mesh_of(bind), bind.index, bind.weight));
        sums.push((name, terms.collect()));
    }
    add_targets(model, sums)
}

pub fn add_old(model: &mut Model, expressions: OldExpressions) -> Result<(), ReadError> {
    let sums =
        expressions.blend_shape_groups.into_iter().map(|OldExpression { name, preset_name, binds }| {
            let preset = OLD_PRESETS.iter().find(|preset| preset.0.eq_ignore_ascii_case(&preset_name));
            let terms = binds.iter().map(|bind| (bind.node.try_into().ok(), bind.index, bind.weight / 100.0));
            (preset.map_or(name, |preset| preset.1.to_owned()), terms.collect())
        });
    add_targets(model, sums.collect())
}

/// The mesh, the target and the weight of one part of an expression.
type Term = (Option<usize>, i64, f32);

/// A mesh that has a target of the expression's name keeps that.
fn add_targets(model: &mut Model, sums: Vec<(String, Vec<Term>)>) -> Result<(), ReadError> {
    let own_targets: Vec<usize> = model.meshes.iter().map(|mesh| mesh.target_names.len()).collect();
    let mut deltas = 0;
    for (name, terms) in sums {
        let mut by_mesh: BTreeMap<usize, Vec<(usize, f32)>> = BTreeMap::new();
        let mut lost = 0;
        for (mesh, target, weight) in terms {
            match mesh
                .zip(usize::try_from(target).ok())
                .filter(|&(mesh, target)| own_targets.get(mesh).is_some_and(|&count| target < count))
            {
                Some((mesh, target)) => by_mesh.entry(mesh).or_default().push((target, weight)),
                None => lost += 1,
            }
        }
        if lost > 0 {
            model.repairs.push(format!(
                "Expression \"{name}\" has morph targets that do not exist, ignored ({lost})."
            ));
        }
        for (mesh, terms) in by_mesh {
            let mesh = &mut model.meshes[mesh];
            if !mesh.target_names.contains(&name) {
                add_sum(mesh, &name, &terms, &mut deltas)
                    .with_context(|| format!("expression \"{name}\""))?;
            }
        }
    }

    for node in &mut model.nodes {
        node.weights.resize(node.mesh.map_or(0, |mesh| model.meshes[mesh].target_names.len()), 0.0);
    }
    let mut values = 0;
    let tracks = model.clips.iter_mut().flat_map(|clip| &mut clip.tracks);
    for track in tracks.filter(|track| track.property == Property::Weights) {
        let width = model.nodes[track.node].weights.len();
        values += track.values.len() / track.width() * width;
        KEY_VALUES.check(values)?;
        let rows = track.values.chunks(track.width());
        track.values =
            rows.flat_map(|row| row.iter().copied().chain(std::iter::repeat(0.0)).take(width)).collect();
    }
    Ok(())
}

/// Adds a target that is the sum of `(target, weight)` `terms`. `work` counts the deltas that were read.
fn add_sum(mesh: &mut Mesh, name: &str, terms: &[(usize, f32)], work: &mut usize) -> Result<(), ReadError> {
    MORPH_TARGETS.check(mesh.target_names.len() + 1)?;
    mesh.target_names.push(name.to_owned());
    for primitive in &mut mesh.primitives {
        let mut sums: BTreeMap<u32, Delta> = BTreeMap::new();
        for &(target, weight) in terms {
            *work += primitive.targets[target].len().max(1);
            MORPH_DELTAS.check(*work)?;
            for delta in &primitive.targets[target] {
                let sum =
                    sums.entry(delta.vertex).or_insert(Delta { vertex: delta.vertex, ..Delta::default() });
                sum.position += delta.position * weight;
                sum.normal += delta.normal * weight;
                sum.tangent += delta.tangent * weight;
            }
        }
        primitive.targets.push(sums.into_values().collect());
    }
    Ok(())
}

/// Gives `node` an empty mesh with one target, whose weight follows the node's X.
fn drive_by_node(model: &mut Model, node: usize, name: &str) {
    model.nodes[node].mesh = Some(model.meshes.len());
    model.meshes.push(Mesh { target_names: vec![name.to_owned()], ..Mesh::default() });
    let tracks = model.clips.iter_mut().flat_map(|clip| &mut clip.tracks);
    for track in tracks.filter(|track| (track.node, track.property) == (node, Property::Translation)) {
        track.property = Property::Weights;
        let per_key = track.values_per_key();
        let weight =
            |(row, &x): (usize, &f32)| if row % per_key == per_key / 2 { x.clamp(0.0, 1.0) } else { x };
        track.values = track.values.iter().step_by(3).enumerate().map(weight).collect();
    }
}
