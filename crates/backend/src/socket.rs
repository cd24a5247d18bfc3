//! Unix sockets in the state folder, whose path may be longer than a socket's address can be.

use std::fs::{self, File};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;

/// Takes the place of an old socket.
pub fn listen(folder: &Path, name: &str) -> io::Result<UnixListener> {
    let _ = fs::remove_file(folder.join(name));
    by_a_short_path(folder, name, UnixListener::bind)
}

pub fn connect(folder: &Path, name: &str) -> io::Result<UnixStream> {
    by_a_short_path(folder, name, UnixStream::connect)
}

fn by_a_short_path<T>(folder: &Path, name: &str, with: impl FnOnce(String) -> io::Result<T>) -> io::Result<T> {
    let folder = File::open(folder)?;
    with(format!("/proc/self/fd/{}/{name}", folder.as_raw_fd()))
}
