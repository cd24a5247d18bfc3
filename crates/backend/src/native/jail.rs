//! The forked child: it builds the sandbox around itself, and becomes the guest. `Jail::build` reads top to bottom.
//!
//! After the fork nothing here may allocate, free or panic (see `sys::fork_isolated`).

use std::ffi::CStr;
use std::io;
use std::mem::ManuallyDrop;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;

use rustix::fs::{CWD, FileType, Gid, Mode, OFlags, Uid, mkdir, open, rmdir, stat, symlink, unlink};
use rustix::io::{Errno, read, write};
use rustix::mount::{
    MountFlags, MountPropagationFlags, MoveMountFlags, UnmountFlags, mount, mount_change, mount_move, mount_remount,
    move_mount, unmount,
};
use rustix::process::{Signal, chdir, pivot_root, set_parent_process_death_signal, setsid, umask};
use rustix::thread::{
    CapabilitiesSecureBits, CapabilitySet, CapabilitySets, configure_capability_in_ambient_set,
    remove_capability_from_bounding_set, set_capabilities, set_capabilities_secure_bits, set_no_new_privs,
    set_thread_groups, set_thread_res_gid, set_thread_res_uid,
};
use soundstage_wire::message::Rights;

use super::identity::Identity;
use super::{seccomp, sys};
use crate::layout::{Anchors, EMPTY_FILE, Entry, GUEST, HOST_NAME, Layout, OWN_FOLDER, Role, Source};

pub(super) const MOUNT_OVERLAY: &str = "mount an overlay on the workspace";
pub(super) const MOUNT_ROOT: &str = "mount an overlay on the image";

const SAFE: MountFlags = MountFlags::NOSUID.union(MountFlags::NODEV);
const WRITABLE: u64 = libc::MOUNT_ATTR_NOSUID | libc::MOUNT_ATTR_NODEV;
const READ_ONLY: u64 = WRITABLE | libc::MOUNT_ATTR_RDONLY;
/// A device on a read-only mount can be written to, but its mode and owner cannot be changed.
const DEVICE: u64 = libc::MOUNT_ATTR_NOSUID | libc::MOUNT_ATTR_RDONLY;
const OVER_OWN_USERS: CapabilitySet = CapabilitySet::CHOWN
    .union(CapabilitySet::DAC_OVERRIDE)
    .union(CapabilitySet::FOWNER)
    .union(CapabilitySet::FSETID)
    .union(CapabilitySet::KILL)
    .union(CapabilitySet::SETGID)
    .union(CapabilitySet::SETUID);

pub(super) struct Plan<'a> {
    pub(super) layout: &'a Layout<'a>,
    pub(super) identity: Identity,
    pub(super) rights: Rights,
    /// For each of the layout's sources, its mount, if the host has already detached it.
    pub(super) lent: &'a [Option<OwnedFd>],
    /// Writing `0` to each of these joins a cgroup.
    pub(super) cgroups: &'a [OwnedFd],
    pub(super) lasting: bool,
}

pub(super) struct Jail<'a> {
    plan: Plan<'a>,
    id_maps: [String; 2],
    filter: Vec<libc::sock_filter>,
    /// A place for each of the layout's sources.
    detached: Vec<Option<OwnedFd>>,
    /// The guest's stream and its door.
    stdio: [UnixStream; 2],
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
    pub(super) fn new(plan: Plan<'a>, stdio: [UnixStream; 2], reporter: UnixStream) -> Self {
        let detached = plan.layout.sources.iter().map(|_| None).collect();
        Self { id_maps: plan.identity.maps(), filter: seccomp::filter(), plan, detached, stdio, reporter }
    }

    /// Returns only after a failure, which it has reported.
    pub(super) fn enter(self, is_in_cgroup: bool) {
        let mut jail = ManuallyDrop::new(self);
        // The host makes sure of this before anything runs.
        jail.plan.cgroups.iter().filter(|_| !is_in_cgroup).for_each(|cgroup| _ = write(cgroup, b"0"));
        let Err(Failure { step, path, errno }) = jail.build();
        for part in [&errno.raw_os_error().to_ne_bytes(), step.as_bytes(), b" ", path.to_bytes()] {
            let _ = write(&jail.reporter, part);
        }
    }

    fn build(&mut self) -> Result<std::convert::Infallible, Failure<'a>> {
        let layout = self.plan.layout;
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
        for ((source, lent), slot) in layout.sources.iter().zip(self.plan.lent).zip(&mut self.detached) {
            *slot = detach(source, lent.as_ref())?;
        }
        self.become_the_workloads_user()?;

        // From here on no path leads to the host, so no link in a workspace can steer a mount or a write there.
        enter_empty_root()?;
        let users_umask = umask(Mode::empty());
        if let Some(image) = &layout.root {
            self.enter_image(image)?;
        }
        for (path, entry) in &layout.entries {
            self.place(path, entry)?;
            layout.anchors.iter().filter(|anchors| anchors.mount == *path).try_for_each(anchor)?;
        }
        umask(users_umask);
        let ours = if layout.root.is_some() { OWN_FOLDER } else { c"/" };
        mount_remount(ours, MountFlags::BIND | MountFlags::RDONLY | SAFE, c"").on("write-protect", ours)?;

        self.connect_stdio().step("connect the guest's stream")?;
        sys::close_on_exec_above_stdio().step("close inherited descriptors")?;
        drop_capabilities(self.plan.rights).step("drop capabilities")?;
        set_no_new_privs(true).step("forbid new privileges")?;
        sys::install_filter(&self.filter).step("install the seccomp filter")?;
        Err(sys::exec(GUEST)).on("run", GUEST)
    }

    fn await_id_maps(&self) -> Result<(), Failure<'static>> {
        if self.plan.identity.is_mapped_from_outside() {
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
        let Identity { inside, is_stand_in: true, .. } = self.plan.identity else { return Ok(()) };
        let (uid, gid) = (Uid::from_raw(inside.0), Gid::from_raw(inside.1));
        set_thread_groups(&[]).step("leave root's groups")?;
        set_thread_res_gid(gid, gid, gid).step("change group")?;
        set_thread_res_uid(uid, uid, uid).step("change user")?;
        // Changing user has cleared this. If the host died in between, the guest finds its stream closed.
        set_parent_process_death_signal(Some(Signal::KILL)).step("tie the sandbox's life to ours")
    }

    fn enter_image(&self, image: &Entry<'_>) -> Result<(), Failure<'a>> {
        const ROOT: &CStr = c"/.root";
        match image {
            Entry::Overlay { lower, layer } => self.overlay(*lower, *layer, ROOT).step(MOUNT_ROOT)?,
            copy => self.place(ROOT, copy)?,
        }
        make_real_folder(c"/.root/proc").and_then(|()| mount_move(c"/proc", c"/.root/proc")).step("move /proc")?;
        chdir(ROOT).step("enter the image")?;
        make_this_the_root()
    }

    fn place(&self, path: &'a CStr, entry: &Entry<'_>) -> Result<(), Failure<'a>> {
        match entry {
            Entry::Folder => make_folder(path).on("make", path),
            Entry::File { content, executable } => make_file(path, content, *executable).on("write", path),
            Entry::Link(target) => unless_there(symlink(target.as_c_str(), path)).on("link", path),
            Entry::Memory(options) => make_real_folder(path)
                .and_then(|()| mount(c"tmpfs", path, c"tmpfs", SAFE, *options))
                .on("mount a tmpfs on", path),
            Entry::Terminals => {
                let (flags, options) = (MountFlags::NOSUID | MountFlags::NOEXEC, c"newinstance,ptmxmode=0666,mode=620");
                make_folder(path).and_then(|()| mount(c"devpts", path, c"devpts", flags, options)).on("mount", path)
            }
            Entry::Host(source) | Entry::Private(source) => self.attach(*source, path).on("mount", path),
            Entry::Overlay { lower, layer } => self.overlay(*lower, *layer, path).step(MOUNT_OVERLAY),
            Entry::Covered(by) => ignore_absent(cover(by, path)).on("cover", path),
            Entry::ReadOnly => ignore_absent(cover(path, path)).on("protect", path),
            Entry::Hidden { .. } => ignore_absent(hide(path)).on("hide", path),
            Entry::Masked(content) => mask(path, content).on("mask", path),
        }
    }

    fn attach(&self, source: usize, path: &CStr) -> Result<(), Errno> {
        let Some(Some(tree)) = self.detached.get(source) else { return Ok(()) };
        if FileType::from_raw_mode(rustix::fs::fstat(tree)?.st_mode).is_dir() {
            make_folder(path)?;
        } else {
            unless_there(make_file(path, b"", false))?;
        }
        attach(tree, path)
    }

    /// An overlay takes its layers by path, so they are attached for as long as it takes to mount it.
    fn overlay(&self, lower: usize, layer: usize, path: &CStr) -> Result<(), Errno> {
        const LASTING: &CStr = c"lowerdir=/.lower,upperdir=/.layer/upper,workdir=/.layer/work,userxattr";
        // Without `volatile`, unmounting waits for the whole of the host's disk to sync.
        const PASSING: &CStr = c"lowerdir=/.lower,upperdir=/.layer/upper,workdir=/.layer/work,userxattr,volatile";
        let staged = [(lower, c"/.lower"), (layer, c"/.layer")];
        staged
            .iter()
            .try_for_each(|(source, stage)| make_real_folder(stage).and_then(|()| self.attach(*source, stage)))?;
        make_folder(path)?;
        mount(c"overlay", path, c"overlay", SAFE, if self.plan.lasting { LASTING } else { PASSING })?;
        staged.iter().try_for_each(|(_, stage)| unmount(*stage, UnmountFlags::DETACH).and_then(|()| rmdir(*stage)))
    }

    fn connect_stdio(&self) -> Result<(), Errno> {
        let null = open(c"/dev/null", OFlags::RDWR | OFlags::CLOEXEC, Mode::empty())?;
        rustix::stdio::dup2_stdin(&self.stdio[0])?;
        rustix::stdio::dup2_stdout(&self.stdio[1])?;
        rustix::stdio::dup2_stderr(&null)
    }
}

fn detach<'a>(source: &'a Source, lent: Option<&OwnedFd>) -> Result<Option<OwnedFd>, Failure<'a>> {
    let tree = match lent {
        Some(lent) => rustix::io::fcntl_dupfd_cloexec(lent, 0),
        None => sys::detached_copy(source.path.as_c_str()),
    };
    let tree = match tree {
        Err(Errno::NOENT | Errno::ACCESS) if matches!(source.role, Role::System | Role::Device) => return Ok(None),
        tree => tree.on("open", &source.path)?,
    };
    let attributes = match source.role {
        Role::Device => DEVICE,
        role if role.is_writable() => WRITABLE,
        _ => READ_ONLY,
    };
    sys::set_mount_attributes(tree.as_fd(), attributes, None).on("restrict", &source.path)?;
    Ok(Some(tree))
}

fn enter_empty_root() -> Result<(), Failure<'static>> {
    // Any folder that is sure to exist will do as a place to start from.
    mount(c"tmpfs", c"/dev", c"tmpfs", SAFE, c"mode=755").step("mount the new root")?;
    chdir(c"/dev").step("enter the new root")?;
    // The kernel allows a new /proc only while the old one is in view.
    make_folder(c"proc").step("make /proc")?;
    mount(c"proc", c"proc", c"proc", SAFE | MountFlags::NOEXEC, None).step("mount /proc")?;
    make_this_the_root()
}

fn make_this_the_root() -> Result<(), Failure<'static>> {
    pivot_root(c".", c".").step("change root")?;
    unmount(c".", UnmountFlags::DETACH).step("let go of the old root")?;
    chdir(c"/").step("enter the new root")
}

/// The guest needs `NET_ADMIN` to set up the network, and gives it up before it runs anything.
fn drop_capabilities(rights: Rights) -> Result<(), Errno> {
    let kept = CapabilitySet::NET_ADMIN;
    let roots = if rights == Rights::OverOwnUsers { OVER_OWN_USERS } else { CapabilitySet::empty() };
    let for_now = kept | roots | CapabilitySet::SETPCAP;
    set_capabilities(None, CapabilitySets { effective: for_now, permitted: for_now, inheritable: kept })?;
    configure_capability_in_ambient_set(kept, true)?;
    for capability in (0..u64::BITS).map(|bit| CapabilitySet::from_bits_retain(1 << bit)) {
        match if roots.contains(capability) { Ok(()) } else { remove_capability_from_bounding_set(capability) } {
            // Past the last one that this kernel has.
            Err(Errno::INVAL) => break,
            result => result?,
        }
    }
    if !roots.is_empty() {
        return Ok(());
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

fn mask(path: &CStr, content: &[u8]) -> Result<(), Errno> {
    const DRAFT: &CStr = c"/.soundstage/mask";
    make_file(DRAFT, content, false)?;
    ignore_absent(cover(DRAFT, path))?;
    unlink(DRAFT)
}

/// The view with the mount points is buried under one without them.
fn anchor(Anchors { mount, folders, .. }: &Anchors) -> Result<(), Failure<'_>> {
    let clean = sys::detached_copy(mount.as_c_str()).on("copy the mount", mount)?;
    folders.iter().try_for_each(|folder| ignore_absent(hide(folder)).on("anchor", folder))?;
    attach(&clean, mount).on("mount", mount)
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
    unless_there(mkdir(path, Mode::from_raw_mode(0o755)))
}

/// In an image, a link may stand there.
fn make_real_folder(path: &CStr) -> Result<(), Errno> {
    let _ = unlink(path);
    make_folder(path)
}

fn unless_there(made: Result<(), Errno>) -> Result<(), Errno> {
    match made {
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
