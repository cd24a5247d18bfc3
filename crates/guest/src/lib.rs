//! The guest as bytes, for a backend to put inside a sandbox. The program itself starts at `main.rs`.

/// A static Linux executable that needs nothing from the sandbox's files.
#[cfg(feature = "embed")]
pub static BINARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/guest"));
