//! The `throng` binary, run as its users run it. One crate, so that it links once.

mod advise;
mod bench;
mod compare;
mod export;
mod failures;
mod init;
mod inspect;
#[cfg(target_os = "linux")]
mod memory;
mod profile;
mod released;
mod run;
mod schema;
mod search;
mod support;
mod survey;
mod walkthrough;
mod window;
mod world;
