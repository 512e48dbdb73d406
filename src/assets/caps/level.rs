//! A level of detail as caps. The model then has that level's counts, and keeps its own textures and parts.

use crate::assets::{BakeInput, bake};
use crate::error::{Error, ErrorKind};
use crate::scene::Caps;

/// Lowers `caps` to the counts of LOD `level`, and puts that level's authored meshes in place of the full ones.
pub fn tighten(caps: &mut Caps, input: &mut BakeInput, level: usize) -> Result<(), Error> {
    if level == 0 {
        return Ok(());
    }
    let (asset, _) = bake(BakeInput { simplify: true, ..input.clone() }, &mut Default::default())?;
    let lod = asset.lods.get(level).ok_or_else(|| {
        let cause = format!("there is no level of detail {level}; the coarsest is {}", asset.lods.len() - 1);
        Error::new(ErrorKind::InvalidScene, cause)
    })?;
    let lower = |cap: &mut Option<usize>, count: usize| *cap = Some(cap.map_or(count, |cap| cap.min(count)));
    lower(&mut caps.joints, lod.skeleton.joints.max(1));
    lower(&mut caps.triangles, lod.max_triangles.max(1));
    lower(&mut caps.influences, lod.influences);
    if lod.skeleton.morph_channels == 0 {
        caps.morphs = Some(0);
    }
    use_authored_meshes(input, lod.error * input.scale);
    Ok(())
}

fn use_authored_meshes(input: &mut BakeInput, error_metres: f32) {
    let model = &mut input.model;
    for option in input.wardrobe.slots.iter_mut().flat_map(|slot| &mut slot.options) {
        let part = &mut option.part;
        let Some(index) = part.lods.iter().rposition(|lod| lod.0 <= error_metres) else { continue };
        let nodes = part.lods[index].1.clone();
        // Tints find a mesh by the name of the full one.
        for &node in &nodes {
            let original = part.original(model, node).unwrap_or(node);
            model.nodes[node].name = model.nodes[original].name.clone();
        }
        part.nodes = nodes;
        part.lods.drain(..=index);
    }
}
