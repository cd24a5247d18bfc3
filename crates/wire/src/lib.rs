//! The messages between host and guest, and the stream that carries them.
//!
//! A backend supplies one byte stream. [`connect`] agrees on a version over it and turns it into a [`Link`], on which
//! either side opens [`Stream`]s. Each starts with an [`Open`] that says what it is for. The peer may be hostile, so
//! everything that it can make us hold has a cap.

mod frame;
mod handshake;
pub mod job;
mod link;
pub mod message;
pub mod pod;
mod relay;
pub mod resume;
mod state;
mod stream;
pub mod tool;

pub use link::{Incoming, Link, connect};
pub use message::Open;
pub use relay::relay;
pub use state::{MAX_STREAMS, Side};
pub use stream::{Payload, Stream};

/// Why a link, or a message on it, failed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("the other side closed the stream")]
    Closed,
    #[error("the other side is not Soundstage")]
    Stranger,
    #[error("the other side speaks versions {} to {} of the protocol, and this one {} to {}", theirs.0, theirs.1, ours.0, ours.1)]
    Version { ours: (u16, u16), theirs: (u16, u16) },
    #[error("the other side broke the protocol: {0}")]
    Protocol(&'static str),
    #[error("the stream failed: {0}")]
    Io(std::io::ErrorKind),
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        use std::io::ErrorKind::{BrokenPipe, ConnectionReset, UnexpectedEof};
        if let Some(cause) = error.get_ref().and_then(|cause| cause.downcast_ref::<Self>()) {
            return cause.clone();
        }
        match error.kind() {
            BrokenPipe | ConnectionReset | UnexpectedEof => Self::Closed,
            kind => Self::Io(kind),
        }
    }
}

#[cfg(test)]
mod tests;
