//! The guest as bytes, for a backend to put inside a sandbox. The program itself starts at `main.rs`.

pub mod processes;
pub mod trust;

/// A static Linux executable that needs nothing from the sandbox's files.
#[cfg(feature = "embed")]
pub static BINARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/guest"));
/// Tells it from other builds.
#[cfg(feature = "embed")]
pub const FINGERPRINT: &str = env!("GUEST_FINGERPRINT");

/// With this and the path of a socket, the guest connects to that twice: for its stream, and then for its door.
pub const CONNECT: &str = "--connect";
/// With this, its stdin and stdout are pipes that carry its stream, and it has no door.
pub const PIPES: &str = "--pipes";
/// With this and a word before its other arguments, it first writes the word to [`MARK_FILE`].
pub const MARK: &str = "--mark";
pub const MARK_FILE: &str = "/.soundstage-mark";
/// With this before its other arguments, it waits for its stdin to end and starts again. By then its user namespace has
/// ids, so that it starts with capabilities there.
pub const AWAIT_IDS: &str = "--await-ids";
