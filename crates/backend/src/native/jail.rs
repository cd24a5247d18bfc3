//! The forked child: it builds the sandbox around itself, and becomes the guest. `Jail::build` reads top to bottom.
//!
//! After the fork nothing here may allocate, free or panic (see `sys::fork_isolated`).

use std::ffi::CStr;
use std::io;
use std::mem::ManuallyDrop;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;

use rustix::fs::{CWD, FileType, Gid, Mode, OFlags, Uid, mkdir, open, rmdir, stat, symlink};
use rustix::io::{Errno, read, write};
use rustix::mount::{
    MountFlags, MountPropagationFlags, MoveMountFlags, UnmountFlags, mount, mount_change, mount_remount, move_mount,
    unmount,
};
use rustix::process::{Signal, chdir, pivot_root, set_parent_process_death_signal, setsid, umask};
use rustix::thread::{
    CapabilitiesSecureBits, CapabilitySet, CapabilitySets, configure_capability_in_ambient_set,
    remove_capability_from_bounding_set, set_capabilities, set_capabilities_secure_bits, set_no_new_privs,
    set_thread_groups, set_thread_res_gid, set_thread_res_uid,
};

use super::identity::Identity;
use super::layout::{EMPTY_FILE, Entry, GUEST, HOST_NAME, Layout, READ_ONLY, Source};
use super::{seccomp, sys};

pub(super) const MOUNT_OVERLAY: &str = "mount an overlay on the workspace";
const SAFE: MountFlags = MountFlags::NOSUID.union(MountFlags::NODEV);

pub(super) struct Jail<'a> {
    layout: &'a Layout<'a>,
    identity: Identity,
    id_maps: [String; 2],
    filter: Vec<libc::sock_filter>,
    /// The workspace, if the host has already detached it.
    lent: Option<BorrowedFd<'a>>,
    /// A place for each of the layout's sources.
    detached: Vec<Option<OwnedFd>>,
    stream: UnixStream,
    reporter: UnixStream,
}

struct Failure<'a> {
    step: &'static str,
    path: &'a CStr,
    errno: Errno,
}

trait Step<T> {
    fn on<'a>(self, step: &'static str, path: &'a CStr) -> Result<T, Failure<'a>>;

    fn step(self, step: &'static str) -> Result<T, Failure<'static>>
    where
        Self: Sized,
    {
        self.on(step, c"")
    }
}

impl<T> Step<T> for Result<T, Errno> {
    fn on<'a>(self, step: &'static str, path: &'a CStr) -> Result<T, Failure<'a>> {
        self.map_err(|errno| Failure { step, path, errno })
    }
}

/// The step that failed and why, from what the child reported. An empty report means that the guest started.
pub(super) fn read_report(report: &[u8]) -> Option<(String, io::Error)> {
    let (errno, step) = report.split_first_chunk()?;
    Some((
        String::from_utf8_lossy(step).trim_end().to_owned(),
        io::Error::from_raw_os_error(i32::from_ne_bytes(*errno)),
    ))
}

impl<'a> Jail<'a> {
    pub(super) fn new(
        layout: &'a Layout<'a>,
        identity: Identity,
        lent: Option<BorrowedFd<'a>>,
        stream: UnixStream,
        reporter: UnixStream,
    ) -> Self {
        let detached = layout.sources.iter().map(|_| None).collect();
        Self { layout, identity, id_maps: identity.maps(), filter: seccomp::filter(), lent, detached, stream, reporter }
    }

    /// Returns only after a failure, which it has reported.
    pub(super) fn enter(self) {
        let mut jail = ManuallyDrop::new(self);
        let Err(Failure { step, path, errno }) = jail.build();
        for part in [&errno.raw_os_error().to_ne_bytes(), step.as_bytes(), b" ", path.to_bytes()] {
            let _ = write(&jail.reporter, part);
        }
    }

    fn build(&mut self) -> Result<std::convert::Infallible, Failure<'a>> {
        let layout = self.layout;
        sys::reset_signals();
        set_parent_process_death_signal(Some(Signal::KILL)).step("tie the sandbox's life to ours")?;
        setsid().step("leave the terminal's session")?;
        sys::unshare_the_rest().step("make the namespaces")?;
        self.await_id_maps()?;
        rustix::system::sethostname(HOST_NAME.as_bytes()).step("set the host name")?;
        write_to(c"/proc/sys/net/ipv4/ip_unprivileged_port_start", b"0")?;

        // Take hold of all that is wanted from the host while its paths still resolve, and as the user who asked.
        mount_change(c"/", MountPropagationFlags::PRIVATE | MountPropagationFlags::REC)
            .step("make the mounts private")?;
        for (source, slot) in layout.sources.iter().zip(&mut self.detached) {
            *slot = detach(source, self.lent)?;
        }
        self.become_the_workloads_user()?;

        // From here on no path leads to the host, so no link in a workspace can steer a mount or a write there.
        enter_empty_root()?;
        let users_umask = umask(Mode::empty());
        for (path, entry) in &layout.entries {
            self.place(path, entry)?;
        }
        umask(users_umask);
        mount_remount(c"/", MountFlags::BIND | MountFlags::RDONLY | SAFE, c"").step("make the root read-only")?;

        self.connect_stdio().step("connect the guest's stream")?;
        sys::close_on_exec_above_stdio().step("close inherited descriptors")?;
        keep_only_net_admin().step("drop capabilities")?;
        set_no_new_privs(true).step("forbid new privileges")?;
        sys::install_filter(&self.filter).step("install the seccomp filter")?;
        Err(sys::exec(GUEST)).on("run", GUEST)
    }

    fn await_id_maps(&self) -> Result<(), Failure<'static>> {
        if self.identity.is_stand_in {
            return read(&self.reporter, &mut [0])
                .and_then(|length| if length == 1 { Ok(()) } else { Err(Errno::PIPE) })
                .step("wait for the id maps");
        }
        let [users, groups] = &self.id_maps;
        write_to(c"/proc/self/setgroups", b"deny")?;
        write_to(c"/proc/self/uid_map", users.as_bytes())?;
        write_to(c"/proc/self/gid_map", groups.as_bytes())
    }

    fn become_the_workloads_user(&self) -> Result<(), Failure<'static>> {
        if !self.identity.is_stand_in {
            return Ok(());
        }
        let (uid, gid) = (Uid::from_raw(self.identity.inside.0), Gid::from_raw(self.identity.inside.1));
        set_thread_groups(&[]).step("leave root's groups")?;
        set_thread_res_gid(gid, gid, gid).step("change group")?;
        set_thread_res_uid(uid, uid, uid).step("change user")?;
        // Changing user has cleared this. If the host died in between, the guest finds its stream closed.
        set_parent_process_death_signal(Some(Signal::KILL)).step("tie the sandbox's life to ours")
    }

    fn place(&self, path: &'a CStr, entry: &Entry<'_>) -> Result<(), Failure<'a>> {
        match entry {
            Entry::Folder => make_folder(path).on("make", path),
            Entry::File { content, executable } => make_file(path, content, *executable).on("write", path),
            Entry::Link(target) => symlink(target.as_c_str(), path).on("link", path),
            Entry::Memory(options) => make_folder(path)
                .and_then(|()| mount(c"tmpfs", path, c"tmpfs", SAFE, *options))
                .on("mount a tmpfs on", path),
            Entry::Terminals => {
                let (flags, options) = (MountFlags::NOSUID | MountFlags::NOEXEC, c"newinstance,ptmxmode=0666,mode=620");
                make_folder(path).and_then(|()| mount(c"devpts", path, c"devpts", flags, options)).on("mount", path)
            }
            Entry::Host(source) => self.attach(*source, path).on("mount", path),
            Entry::Overlay { lower, layer } => self.overlay(*lower, *layer, path).step(MOUNT_OVERLAY),
            Entry::ReadOnly => ignore_absent(cover(path, path)).on("protect", path),
            Entry::Hidden => ignore_absent(hide(path)).on("hide", path),
        }
    }

    fn attach(&self, source: usize, path: &CStr) -> Result<(), Errno> {
        let Some(Some(tree)) = self.detached.get(source) else { return Ok(()) };
        if FileType::from_raw_mode(rustix::fs::fstat(tree)?.st_mode).is_dir() {
            make_folder(path)?;
        } else {
            make_file(path, b"", false)?;
        }
        attach(tree, path)
    }

    /// An overlay takes its layers by path, so they are attached for as long as it takes to mount it.
    fn overlay(&self, lower: usize, layer: usize, path: &CStr) -> Result<(), Errno> {
        // `volatile`, or unmounting would wait for the whole of the host's disk to sync.
        const OPTIONS: &CStr = c"lowerdir=/.lower,upperdir=/.layer/upper,workdir=/.layer/work,userxattr,volatile";
        let staged = [(lower, c"/.lower"), (layer, c"/.layer")];
        staged.iter().try_for_each(|(source, stage)| self.attach(*source, stage))?;
        make_folder(path)?;
        mount(c"overlay", path, c"overlay", SAFE, OPTIONS)?;
        staged.iter().try_for_each(|(_, stage)| unmount(*stage, UnmountFlags::DETACH).and_then(|()| rmdir(*stage)))
    }

    fn connect_stdio(&self) -> Result<(), Errno> {
        let null = open(c"/dev/null", OFlags::RDWR | OFlags::CLOEXEC, Mode::empty())?;
        rustix::stdio::dup2_stdin(&self.stream)?;
        rustix::stdio::dup2_stdout(&null)?;
        rustix::stdio::dup2_stderr(&null)
    }
}

fn detach<'a>(source: &'a Source, lent: Option<BorrowedFd<'_>>) -> Result<Option<OwnedFd>, Failure<'a>> {
    let tree = match lent {
        Some(lent) if source.is_workspace => rustix::io::fcntl_dupfd_cloexec(lent, 0),
        _ => sys::detached_copy(source.path.as_c_str()),
    };
    let tree = match tree {
        Err(Errno::NOENT | Errno::ACCESS) if source.optional => return Ok(None),
        tree => tree.on("open", &source.path)?,
    };
    sys::set_mount_attributes(tree.as_fd(), source.attributes, None).on("restrict", &source.path)?;
    Ok(Some(tree))
}

fn enter_empty_root() -> Result<(), Failure<'static>> {
    // Any folder that is sure to exist will do as a place to start from.
    mount(c"tmpfs", c"/dev", c"tmpfs", SAFE, c"mode=755").step("mount the new root")?;
    chdir(c"/dev").step("enter the new root")?;
    // The kernel allows a new /proc only while the old one is in view.
    make_folder(c"proc").step("make /proc")?;
    mount(c"proc", c"proc", c"proc", SAFE | MountFlags::NOEXEC, None).step("mount /proc")?;
    pivot_root(c".", c".").step("change root")?;
    unmount(c".", UnmountFlags::DETACH).step("let go of the host's root")?;
    chdir(c"/").step("enter the new root")
}

/// The guest needs this one to set up the network, and gives it up before it runs anything.
fn keep_only_net_admin() -> Result<(), Errno> {
    let kept = CapabilitySet::NET_ADMIN;
    let for_now = kept | CapabilitySet::SETPCAP;
    set_capabilities(None, CapabilitySets { effective: for_now, permitted: for_now, inheritable: kept })?;
    configure_capability_in_ambient_set(kept, true)?;
    for bit in 0..u64::BITS {
        match remove_capability_from_bounding_set(CapabilitySet::from_bits_retain(1 << bit)) {
            // Past the last one that this kernel has.
            Err(Errno::INVAL) => break,
            result => result?,
        }
    }
    set_capabilities_secure_bits(CapabilitiesSecureBits::NO_ROOT | CapabilitiesSecureBits::NO_ROOT_LOCKED)
}

fn hide(path: &CStr) -> Result<(), Errno> {
    if FileType::from_raw_mode(stat(path)?.st_mode).is_dir() {
        mount(c"tmpfs", path, c"tmpfs", SAFE | MountFlags::RDONLY, c"mode=555")
    } else {
        cover(EMPTY_FILE, path)
    }
}

/// Shows `source` read-only at `path`.
fn cover(source: &CStr, path: &CStr) -> Result<(), Errno> {
    let tree = sys::detached_copy(source)?;
    sys::set_mount_attributes(tree.as_fd(), READ_ONLY, None)?;
    attach(&tree, path)
}

fn attach(tree: &OwnedFd, path: &CStr) -> Result<(), Errno> {
    move_mount(tree, c"", CWD, path, MoveMountFlags::MOVE_MOUNT_F_EMPTY_PATH)
}

/// What we cannot reach with capabilities, the workload cannot without.
fn ignore_absent(result: Result<(), Errno>) -> Result<(), Errno> {
    match result {
        Err(Errno::NOENT | Errno::NOTDIR | Errno::ACCESS) => Ok(()),
        result => result,
    }
}

fn make_folder(path: &CStr) -> Result<(), Errno> {
    match mkdir(path, Mode::from_raw_mode(0o755)) {
        Err(Errno::EXIST) => Ok(()),
        result => result,
    }
}

fn make_file(path: &CStr, mut content: &[u8], executable: bool) -> Result<(), Errno> {
    let mode = Mode::from_raw_mode(if executable { 0o755 } else { 0o644 });
    let file = open(path, OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC, mode)?;
    while !content.is_empty() {
        content = content.get(write(&file, content)?..).unwrap_or_default();
    }
    Ok(())
}

fn write_to(path: &'static CStr, value: &[u8]) -> Result<(), Failure<'static>> {
    open(path, OFlags::WRONLY | OFlags::CLOEXEC, Mode::empty())
        .and_then(|file| write(file, value))
        .map(drop)
        .on("write", path)
}
