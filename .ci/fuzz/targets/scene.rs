//! A `--set` on the first line, and a scene file on the others.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut parts = bytes.splitn(2, |&byte| byte == b'\n');
    let (set, scene) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
    throng_fuzz::read_scene(scene, &String::from_utf8_lossy(set));
});
