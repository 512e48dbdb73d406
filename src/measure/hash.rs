//! Fingerprints of a frame and of a scene's files. They tell runs apart, and keep nothing secret.

use std::hash::Hasher;
use std::path::Path;

// Unlike the standard library's hasher, FNV-1a gives the same in every release.
use fnv::FnvHasher;

use crate::assets::builtin;
use crate::crowd::Transform;
use crate::engine::Engine;

/// Hashes every character's transform, visible or not, and the palette and morph weights of each that the
/// last frame shows.
pub fn state(engine: &Engine) -> String {
    let mut hash = FnvHasher::default();
    for Transform { position, facing, scale } in engine.world().query::<&Transform>().iter() {
        hash.write(bytemuck::bytes_of(&[position.x, position.y, position.z, facing.x, facing.y, *scale]));
    }
    let frame = engine.frame();
    // The instances would not do: which characters have one depends on the renderer.
    frame.pose_addresses().for_each(|address| hash.write_u32(address.unwrap_or(u32::MAX)));
    frame.palette_regions().iter().for_each(|region| hash.write(bytemuck::cast_slice(region.texels())));
    hex(&hash)
}

/// Hashes the bytes of the scene and of every file that it reads, wherever they lie.
pub fn files(engine: &Engine) -> String {
    let mut hash = FnvHasher::default();
    for path in engine.files() {
        match built_in(path) {
            Some(bytes) => hash.write(bytes),
            // A file that has gone since it was loaded changes the hash, as it should.
            None => hash.write(&std::fs::read(path).unwrap_or_default()),
        }
    }
    hex(&hash)
}

fn hex(hash: &FnvHasher) -> String {
    format!("{:016x}", hash.finish())
}

fn built_in(path: &Path) -> Option<&'static [u8]> {
    let scene = || builtin::scene(Path::new(path.file_stem()?)).filter(|scene| scene.0 == path);
    builtin::model(path).or_else(|| Some(scene()?.1.as_bytes()))
}
