//! Learns from inotify which folders have changed, so that a large workspace need not be gone over.
//!
//! A user has 128 instances by default, and editors need them. So all sandboxes together take at most [`SLOTS`], and
//! half of the watches. The others compare stamps, which finds the same more slowly.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram};
use std::path::{Path, PathBuf};

use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
use rustix::io::Errno;

use crate::folder::Folder;

const SLOTS: usize = 8;
const MAX_EVENTS: usize = 100_000;

pub(super) struct Watch {
    inotify: OwnedFd,
    paths: HashMap<i32, PathBuf>,
    capacity: usize,
    /// An abstract name is a lock that needs no file and goes with its process.
    _slot: UnixDatagram,
}

impl Watch {
    pub(super) fn new() -> Option<Self> {
        let user = rustix::process::geteuid().as_raw();
        let slot = (0..SLOTS).find_map(|slot| {
            UnixDatagram::bind_addr(&SocketAddr::from_abstract_name(format!("soundstage-watch-{user}-{slot}")).ok()?)
                .ok()
        })?;
        let allowed: usize =
            std::fs::read_to_string("/proc/sys/fs/inotify/max_user_watches").ok()?.trim().parse().ok()?;
        let inotify = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok()?;
        Some(Self { inotify, paths: HashMap::new(), capacity: allowed / 2 / SLOTS, _slot: slot })
    }

    pub(super) fn is_full(&self) -> bool {
        self.paths.len() >= self.capacity
    }

    pub(super) fn add(&mut self, path: &Path, folder: &Folder) -> Option<i32> {
        let events = WatchFlags::CREATE | WatchFlags::DELETE | WatchFlags::MOVE;
        let held = (!self.is_full()).then(|| format!("/proc/self/fd/{}", folder.as_file().as_raw_fd()))?;
        let id = inotify::add_watch(&self.inotify, held, events).ok()?;
        self.paths.insert(id, path.to_owned());
        Some(id)
    }

    /// A folder that has moved keeps its id, which may belong to the new path by now.
    pub(super) fn remove(&mut self, id: i32, path: &Path) {
        if self.paths.get(&id).is_some_and(|watched| watched == path) {
            self.paths.remove(&id);
            let _ = inotify::remove_watch(&self.inotify, id);
        }
    }

    /// The folders, and the files whose names matter, that came or went. Nothing if events were lost.
    pub(super) fn changes(&mut self, matters: impl Fn(&OsStr) -> bool) -> Option<Vec<PathBuf>> {
        let mut buffer = [MaybeUninit::uninit(); 16 * 1024];
        let (mut events, mut changes) = (inotify::Reader::new(&self.inotify, &mut buffer), Some(Vec::new()));
        for _ in 0..MAX_EVENTS {
            let event = match events.next() {
                Err(Errno::AGAIN) => return changes,
                event => event.ok()?,
            };
            let name = event.file_name().map(|name| OsStr::from_bytes(name.to_bytes()));
            if event.events().intersects(ReadFlags::QUEUE_OVERFLOW | ReadFlags::UNMOUNT) {
                changes = None;
            } else if let (Some(changes), Some(folder), Some(name)) = (&mut changes, self.paths.get(&event.wd()), name)
                && (event.events().contains(ReadFlags::ISDIR) || matters(name))
            {
                changes.push(folder.join(name));
            }
        }
        None
    }
}
