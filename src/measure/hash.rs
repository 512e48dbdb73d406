//! Fingerprints of a frame and of a scene's files. They tell runs apart, and keep nothing secret.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use crate::crowd::Transform;
use crate::engine::{Engine, builtin};

/// 64-bit FNV-1a. Unlike the standard library's hasher, it is the same in every release.
struct Fnv(u64);

impl Fnv {
    fn new() -> Self {
        Self(0xcbf2_9ce4_8422_2325)
    }

    fn add(&mut self, bytes: &[u8]) {
        self.0 =
            bytes.iter().fold(self.0, |hash, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3));
    }

    fn hex(self) -> String {
        format!("{:016x}", self.0)
    }
}

impl Write for Fnv {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.add(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Of every character's transform, seen or not, and of the last frame's palettes and morph weights.
pub fn state(engine: &Engine) -> String {
    let mut hash = Fnv::new();
    for Transform { position, facing, scale } in engine.world().query::<&Transform>().iter() {
        hash.add(bytemuck::bytes_of(&[position.x, position.y, position.z, facing.x, facing.y, *scale]));
    }
    hash.add(bytemuck::cast_slice(&engine.frame.instances));
    engine.frame.regions.iter().for_each(|region| hash.add(bytemuck::cast_slice(&region.texels)));
    hash.hex()
}

/// Of the bytes of the scene and of all that it reads, wherever they lie.
pub fn files(engine: &Engine) -> String {
    let mut hash = Fnv::new();
    for path in &engine.files {
        match built_in(path) {
            Some(bytes) => hash.add(bytes),
            // A file that has gone since it was loaded changes the hash, as it should.
            None => _ = File::open(path).and_then(|mut file| io::copy(&mut file, &mut hash)),
        }
    }
    hash.hex()
}

fn built_in(path: &Path) -> Option<&'static [u8]> {
    let scene = || builtin::scene(Path::new(path.file_stem()?)).filter(|scene| scene.0 == path);
    builtin::model(path).or_else(|| Some(scene()?.1.as_bytes()))
}
