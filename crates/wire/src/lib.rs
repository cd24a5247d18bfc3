//! The messages between host and guest, and the stream that carries them.
