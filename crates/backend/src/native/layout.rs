//! Decides what the sandbox's file system holds. It starts empty: only what is listed here gets in.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{CStr, CString, OsStr};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};

use super::etc;
use super::identity::Identity;
use super::toolchains::Toolchains;
use crate::{During, Error, Spec};

pub(super) const HOST_NAME: &str = "soundstage";
pub(super) const GUEST: &CStr = c"/.soundstage/guest";
pub(super) const EMPTY_FILE: &CStr = c"/.soundstage/empty";

/// Shown read-only, where they exist.
const SYSTEM: &[&str] =
    &["/bin", "/lib", "/lib32", "/lib64", "/libx32", "/nix/store", "/opt", "/sbin", "/sys/devices/system/cpu", "/usr"];
const DEVICES: &[&str] = &["/dev/full", "/dev/null", "/dev/random", "/dev/tty", "/dev/urandom", "/dev/zero"];
const DEVICE_LINKS: &[(&str, &str)] = &[
    ("/dev/fd", "/proc/self/fd"),
    ("/dev/ptmx", "pts/ptmx"),
    ("/dev/stderr", "/proc/self/fd/2"),
    ("/dev/stdin", "/proc/self/fd/0"),
    ("/dev/stdout", "/proc/self/fd/1"),
];
const TEMPORARY: &[&str] = &["/dev/shm", "/tmp", "/var/tmp"];
/// These act on the whole machine, and let in its uid 0 without asking for a capability.
const PROC_READ_ONLY: &[&str] =
    &["/proc/acpi", "/proc/bus", "/proc/fs", "/proc/irq", "/proc/scsi", "/proc/sys", "/proc/sysrq-trigger"];
const PROC_HIDDEN: &[&str] = &["/proc/keys", "/proc/timer_list"];

const WRITABLE: u64 = libc::MOUNT_ATTR_NOSUID | libc::MOUNT_ATTR_NODEV;
pub(super) const READ_ONLY: u64 = WRITABLE | libc::MOUNT_ATTR_RDONLY;
/// A device on a read-only mount can be written to, but its mode and owner cannot be changed.
const DEVICE: u64 = libc::MOUNT_ATTR_NOSUID | libc::MOUNT_ATTR_RDONLY;

pub(super) enum Workspace {
    Empty,
    Shared,
    /// With the layer's folder.
    Overlay(PathBuf),
    /// With the copy's folder.
    Copy(PathBuf),
}

/// Something to mount from the host.
pub(super) struct Source {
    pub(super) path: CString,
    pub(super) attributes: u64,
    pub(super) optional: bool,
    pub(super) is_workspace: bool,
}

/// What stands at a path. Numbers are indexes of sources.
pub(super) enum Entry<'a> {
    Folder,
    File {
        content: Cow<'a, [u8]>,
        executable: bool,
    },
    Link(CString),
    /// A private tmpfs, with these options.
    Memory(&'static CStr),
    Terminals,
    Host(usize),
    Overlay {
        lower: usize,
        layer: usize,
    },
    ReadOnly,
    /// Covered by an empty file or folder.
    Hidden,
}

pub(super) struct Layout<'a> {
    pub(super) sources: Vec<Source>,
    /// Parents come before their children.
    pub(super) entries: Vec<(CString, Entry<'a>)>,
    pub(super) home: PathBuf,
}

#[derive(Default)]
struct Planner<'a> {
    sources: Vec<Source>,
    entries: BTreeMap<PathBuf, Entry<'a>>,
}

impl<'a> Layout<'a> {
    pub(super) fn plan(
        spec: &Spec<'a>,
        identity: Identity,
        toolchains: &Toolchains,
        directory: &Path,
        workspace: &Workspace,
    ) -> Result<Self, Error> {
        let mut planner = Planner::default();
        planner.system()?;
        let home = planner.home(&spec.host.home);
        planner.workspace(directory, workspace)?;

        for path in etc::FROM_HOST.iter().map(PathBuf::from).chain(etc::versioned()) {
            planner.show(&path)?;
        }
        for (path, content) in etc::generated(spec.host, identity, &home) {
            planner.file(path, content.into_bytes(), false);
        }
        for (path, target) in etc::LINKS {
            planner.link(Path::new(path), Path::new(target))?;
        }
        planner.file(crate::TRUST_STORE, spec.authorities, false);
        planner.file(OsStr::from_bytes(GUEST.to_bytes()), soundstage_guest::BINARY, true);
        planner.file(OsStr::from_bytes(EMPTY_FILE.to_bytes()), &[][..], false);

        for path in &toolchains.shown {
            planner.show(path)?;
        }
        for (path, target) in &toolchains.links {
            planner.link(path, target)?;
        }
        for path in spec.hidden.iter().chain(&toolchains.secrets) {
            // A layer leaves hidden paths out by itself.
            if !(path.starts_with(directory) && matches!(workspace, Workspace::Overlay(_) | Workspace::Copy(_))) {
                planner.hide(path);
            }
        }
        // A read-only mount does not stop a `connect`.
        for socket in host_sockets().filter(|socket| planner.is_from_host(socket)).collect::<Vec<_>>() {
            if socket.symlink_metadata().is_ok_and(|found| found.file_type().is_socket()) {
                planner.hide(&socket);
            }
        }

        let entries = planner.entries.into_iter().map(|(path, entry)| Ok((c_string(&path)?, entry)));
        Ok(Self { sources: planner.sources, entries: entries.collect::<Result<_, Error>>()?, home })
    }
}

impl<'a> Planner<'a> {
    fn system(&mut self) -> Result<(), Error> {
        for path in SYSTEM.iter().map(Path::new) {
            match path.read_link() {
                Ok(target) => self.link(path, &target)?,
                Err(_) => self.show(path)?,
            }
        }
        for path in DEVICES.iter().map(Path::new) {
            let source = self.source(path, DEVICE, true, false)?;
            self.put(path, Entry::Host(source));
        }
        for (path, target) in DEVICE_LINKS {
            self.link(Path::new(path), Path::new(target))?;
        }
        self.put("/dev/pts", Entry::Terminals);
        self.put("/run", Entry::Memory(c"mode=755"));
        TEMPORARY.iter().for_each(|path| self.put(path, Entry::Memory(c"mode=1777")));
        PROC_READ_ONLY.iter().for_each(|path| self.put(path, Entry::ReadOnly));
        PROC_HIDDEN.iter().for_each(|path| self.put(path, Entry::Hidden));
        Ok(())
    }

    /// An empty home at the path of the real one, where toolchains expect it. Service accounts have homes such as
    /// `/` and `/usr/sbin`, and get another.
    fn home(&mut self, spelled: &Path) -> PathBuf {
        let real = spelled.canonicalize().unwrap_or_else(|_| spelled.to_owned());
        let taken = ["/", "/dev", "/etc", "/proc", "/usr/bin", "/usr/sbin", "/dev/null"].iter().chain(SYSTEM);
        let usable =
            !taken.into_iter().any(|path| real == Path::new(path)) && (real.is_dir() || !self.is_from_host(&real));
        let home = if usable { real } else { "/home/user".into() };
        self.put(&home, Entry::Memory(c"mode=700"));
        home
    }

    fn workspace(&mut self, directory: &Path, workspace: &Workspace) -> Result<(), Error> {
        let entry = match workspace {
            Workspace::Empty => Entry::Memory(c"mode=755"),
            Workspace::Shared => Entry::Host(self.source(directory, WRITABLE, false, true)?),
            Workspace::Copy(copy) => Entry::Host(self.source(copy, WRITABLE, false, false)?),
            Workspace::Overlay(layer) => Entry::Overlay {
                lower: self.source(directory, READ_ONLY, false, true)?,
                layer: self.source(layer, WRITABLE, false, false)?,
            },
        };
        self.put(directory, entry);
        Ok(())
    }

    fn source(&mut self, path: &Path, attributes: u64, optional: bool, is_workspace: bool) -> Result<usize, Error> {
        self.sources.push(Source { path: c_string(path)?, attributes, optional, is_workspace });
        Ok(self.sources.len() - 1)
    }

    fn put(&mut self, path: impl AsRef<Path>, entry: Entry<'a>) {
        let path = path.as_ref();
        for parent in path.ancestors().skip(1).filter(|parent| parent.parent().is_some()) {
            self.entries.entry(parent.to_owned()).or_insert(Entry::Folder);
        }
        self.entries.insert(path.to_owned(), entry);
    }

    fn file(&mut self, path: impl AsRef<Path>, content: impl Into<Cow<'a, [u8]>>, executable: bool) {
        self.put(path, Entry::File { content: content.into(), executable });
    }

    /// Whether a mount from the host, or a link into one, already decides what is at this path.
    fn is_from_host(&self, path: &Path) -> bool {
        let nearest =
            path.ancestors().filter_map(|path| self.entries.get(path)).find(|entry| !matches!(entry, Entry::Folder));
        matches!(nearest, Some(Entry::Host(_) | Entry::Overlay { .. } | Entry::Link(_)))
    }

    fn is_free(&self, path: &Path) -> bool {
        !self.is_from_host(path) && matches!(self.entries.get(path), None | Some(Entry::Folder))
    }

    fn show(&mut self, path: &Path) -> Result<(), Error> {
        if self.is_free(path) && path.exists() {
            let source = self.source(path, READ_ONLY, true, false)?;
            self.put(path, Entry::Host(source));
        }
        Ok(())
    }

    fn link(&mut self, path: &Path, target: &Path) -> Result<(), Error> {
        if self.is_free(path) && !self.entries.contains_key(path) {
            self.put(path, Entry::Link(c_string(target)?));
        }
        Ok(())
    }

    fn hide(&mut self, path: &Path) {
        // A hidden folder on the way to the workspace would take the workspace with it.
        if self.is_from_host(path) && !matches!(self.entries.get(path), Some(Entry::Folder)) {
            self.entries.insert(path.to_owned(), Entry::Hidden);
        }
    }
}

/// Where sockets on the host are. The kernel lists each as its server spelled it, perhaps through a link.
fn host_sockets() -> impl Iterator<Item = PathBuf> {
    let table = fs::read("/proc/net/unix").unwrap_or_default();
    let path = |line: &[u8]| {
        Some(PathBuf::from(OsStr::from_bytes(&line[line.windows(2).position(|pair| pair == b" /")? + 1..])))
    };
    let spelled: BTreeSet<_> = table.split(|byte| *byte == b'\n').filter_map(path).collect();
    spelled.into_iter().filter_map(|path| path.canonicalize().ok())
}

fn c_string(path: &Path) -> Result<CString, Error> {
    CString::new(path.as_os_str().as_bytes()).during(format_args!("use the path {}", path.display()))
}
