//! One of the byte streams that share a link.

use std::future::poll_fn;
use std::io;
use std::pin::Pin;
use std::task::{Context, Poll};

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

use crate::Link;

/// Writes a frame's payload straight to the link's byte stream, while nothing else is written there.
pub type Payload = Pin<Box<dyn Future<Output = io::Result<()>> + Send>>;

/// Behaves like a TCP connection: it has its own back-pressure, `shutdown` ends one direction, and dropping it
/// without that is a reset. The peer reads all that was written before either.
pub struct Stream {
    link: Link,
    id: u64,
}

impl Stream {
    pub(crate) fn new(link: Link, id: u64) -> Self {
        Self { link, id }
    }

    /// The same on both sides, and never used again on this link.
    pub fn id(&self) -> u64 {
        self.id
    }

    /// Queues up to `wanted` bytes, which is not 0, that need never be in memory. `payload` is told how many.
    pub async fn write_directly(&mut self, wanted: usize, payload: impl FnOnce(usize) -> Payload) -> io::Result<()> {
        let length = poll_fn(|cx| self.link.state().poll_take_room(self.id, cx, wanted)).await?;
        self.link.state().announce(self.id, length, payload(length));
        Ok(())
    }
}

impl AsyncRead for Stream {
    fn poll_read(self: Pin<&mut Self>, cx: &mut Context<'_>, into: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        self.link.state().poll_read(self.id, cx, into)
    }
}

impl AsyncWrite for Stream {
    fn poll_write(self: Pin<&mut Self>, cx: &mut Context<'_>, data: &[u8]) -> Poll<io::Result<usize>> {
        self.link.state().poll_write(self.id, cx, data)
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.link.state().end(self.id);
        Poll::Ready(Ok(()))
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        self.link.state().close(self.id);
    }
}
