//! The compatibility promises: programs and scenes written for a release work with every later release.
//!
//! A new release adds files here, and changes none. Commands and reports are tested in `tests/binary`.

mod program_0_1;
mod scenes;
