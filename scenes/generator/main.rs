//! Builds the cast and writes it to `scenes/cast`: `cargo run --example cast`.
//!
//! [`kit`] has the modelling and animation tools. The other modules use them to make one file or two each.

mod citizen;
mod dog;
mod horse;
mod kit;
mod props;

use std::error::Error;
use std::path::Path;

fn main() -> Result<(), Box<dyn Error>> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("scenes/cast");
    let cast = [
        ("citizen.glb", citizen::citizen()),
        ("wardrobe.glb", citizen::wardrobe()),
        ("props.glb", props::props()),
        ("dog.glb", dog::dog()),
        ("seated.glb", citizen::seated()),
        ("combat.glb", citizen::combat()),
        ("arms.glb", citizen::arms()),
        ("horse.glb", horse::horse()),
    ];
    for (file, model) in cast {
        let path = folder.join(file);
        let bytes = throng::internal::model::glb(&model)?;
        std::fs::write(&path, &bytes).map_err(|error| format!("{}: {error}", path.display()))?;
        println!("{file}: {} bytes", bytes.len());
        for mesh in &model.meshes {
            let triangles: usize = mesh.primitives.iter().map(|primitive| primitive.indices.len() / 3).sum();
            println!("  {:<16}{triangles:>5} triangles", mesh.name);
        }
    }
    Ok(())
}
