//! Moves bulk output from a pipe to a link's socket with `splice`, so that the guest copies none of it.

use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::sync::Arc;

use rustix::io::{Errno, ioctl_fionread};
use rustix::pipe::{SpliceFlags, splice};
use soundstage_wire::Stream;
use tokio::io::Interest;
use tokio::net::UnixStream;
use tokio::sync::oneshot;

use crate::serve::socket;

#[derive(Clone)]
pub(crate) struct Bulk(Arc<(OwnedFd, UnixStream)>);

impl Bulk {
    pub(crate) fn new(pipe: impl AsFd, link: &OwnedFd) -> io::Result<Self> {
        Ok(Self(Arc::new((pipe.as_fd().try_clone_to_owned()?, socket(link.try_clone()?)?))))
    }

    /// Sends one frame of what is in the pipe now. False if that is nothing.
    pub(crate) async fn send(&self, to: &mut Stream) -> io::Result<bool> {
        let waiting @ 1.. = ioctl_fionread(&self.0.0)? as usize else { return Ok(false) };
        let (bulk, (done, is_done)) = (self.clone(), oneshot::channel());
        to.write_directly(waiting, |length| {
            Box::pin(async move { bulk.fill(length).await.map(|()| _ = done.send(())) })
        })
        .await?;
        is_done.await.map(|()| true).map_err(|_| io::ErrorKind::BrokenPipe.into())
    }

    async fn fill(&self, mut length: usize) -> io::Result<()> {
        let (pipe, socket) = &*self.0;
        while length > 0 {
            let some = || match splice(pipe, None, socket, None, length, SpliceFlags::NONBLOCK) {
                // The workload has read its own output back. The frame must still be whole.
                Ok(0) | Err(Errno::AGAIN) if ioctl_fionread(pipe)? == 0 => {
                    Ok(rustix::io::write(socket, &[0; 4096][..length.min(4096)])?)
                }
                moved => Ok(moved?),
            };
            length -= socket.async_io(Interest::WRITABLE, some).await?;
        }
        Ok(())
    }
}
