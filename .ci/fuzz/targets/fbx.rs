//! ufbx parses the file. The check for truncation and the conversion to a model are Throng's own code.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| throng_fuzz::load_and_pose("input.fbx", bytes));
