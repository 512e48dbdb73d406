//! An OBJ file, a zero byte, and the `input.mtl` that it may name.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut files = bytes.splitn(2, |&byte| byte == 0);
    let (obj, mtl) = (files.next().unwrap_or_default(), files.next().unwrap_or_default());
    throng_fuzz::write_beside("input.mtl", mtl);
    throng_fuzz::load_and_pose("input.obj", obj);
});
