//! ufbx parses the file. The check that it is whole, and all that is made of it, are Throng's own.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| throng_fuzz::load_and_pose("input.fbx", bytes));
