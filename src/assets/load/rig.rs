//! The humanoid bones of a model, as found and as a scene corrects them.

use crate::assets::assemble::NodeNames;
use crate::assets::assemble::humanoid::find_humanoid;
use crate::model::{Bone, Humanoid, Model};
use crate::scene::{HumanoidSpec, Key, Scene, SceneError};

/// `key` is the table that holds `spec`. `None` if the scene switches humanoid bones off.
pub fn humanoid(
    scene: &Scene,
    key: &Key,
    model: &Model,
    spec: &HumanoidSpec,
) -> Result<Option<Humanoid>, SceneError> {
    let Some(named) = &spec.0 else { return Ok(None) };
    let names = NodeNames::new(model);
    let mut corrections: Vec<(Bone, Option<usize>)> = Vec::new();
    for (bone, name) in named {
        let error = |cause: String| scene.error(&key.join("humanoid").join(bone), cause);
        // A node without a name goes by its index, as a clip does.
        let numbered = name.parse().ok().filter(|&node| node < model.nodes.len());
        let node = (name != "none").then(|| names.require(name).or_else(|cause| numbered.ok_or(cause)));
        let node = node.transpose().map_err(|cause| error(cause.to_string()))?;
        if let Some((other, _)) = corrections.iter().find(|other| node.is_some() && other.1 == node) {
            return Err(error(format!("`{name}` is `{other}` already")));
        }
        corrections.push((Bone::named(bone).expect("the scene's check knew it"), node));
    }
    Ok(Some(find_humanoid(model, &corrections)))
}
