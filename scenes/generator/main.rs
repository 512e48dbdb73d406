//! Builds the cast and the levels, and writes them to `scenes/cast` and `scenes/worlds`:
//! `cargo run --example cast`.
//!
//! [`kit`] has the modelling and animation tools. The other modules use them to make the files.

mod citizen;
mod dog;
mod horse;
mod kit;
mod props;
mod worlds;

use std::error::Error;
use std::path::Path;

fn main() -> Result<(), Box<dyn Error>> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("scenes");
    let models = [
        ("cast/citizen.glb", citizen::citizen()),
        ("cast/wardrobe.glb", citizen::wardrobe()),
        ("cast/props.glb", props::props()),
        ("cast/dog.glb", dog::dog()),
        ("cast/seated.glb", citizen::seated()),
        ("cast/combat.glb", citizen::combat()),
        ("cast/arms.glb", citizen::arms()),
        ("cast/horse.glb", horse::horse()),
        ("worlds/plaza.glb", worlds::plaza()),
        ("worlds/station.glb", worlds::station()),
        ("worlds/stadium.glb", worlds::stadium()),
        ("worlds/hills.glb", worlds::hills()),
    ];
    for (file, model) in models {
        let path = folder.join(file);
        let bytes = throng::internal::model::glb(&model)?;
        std::fs::write(&path, &bytes).map_err(|error| format!("{}: {error}", path.display()))?;
        println!("{file}: {} bytes", bytes.len());
        for (index, mesh) in model.meshes.iter().enumerate() {
            let triangles: usize = mesh.primitives.iter().map(|primitive| primitive.indices.len() / 3).sum();
            let copies = model.nodes.iter().filter(|node| node.mesh == Some(index)).count();
            println!("  {:<16}{triangles:>5} triangles × {copies}", mesh.name);
        }
    }
    Ok(())
}
