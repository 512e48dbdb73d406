//! A texture, whose format is recognised by its first bytes. Throng's own code unpacks DDS and KTX2 texels.

#![no_main]

const MODEL: &[u8] = b"mtllib input.mtl\nusemtl a\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nf 1/1 2/1 3/1\n";

libfuzzer_sys::fuzz_target!(init: throng_fuzz::write_beside("input.mtl", b"newmtl a\nmap_Kd input.dds\n"), |bytes: &[u8]| {
    throng_fuzz::write_beside("input.dds", bytes);
    throng_fuzz::load_and_pose("input.obj", MODEL);
});
