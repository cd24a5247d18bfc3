//! The system calls that rustix does not wrap. All of the host's `unsafe` is here.
//!
//! Nothing here allocates, given paths as C strings, so the forked child may call any of it.
#![allow(unsafe_code)]

use std::ffi::CStr;
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::{io, ptr};

use rustix::fs::CWD;
use rustix::io::{Errno, Result};
use rustix::mount::{OpenTreeFlags, open_tree};

fn checked(result: libc::c_long) -> Result<libc::c_long> {
    if result < 0 { Err(Errno::from_io_error(&io::Error::last_os_error()).unwrap_or(Errno::IO)) } else { Ok(result) }
}

/// Runs `child` as PID 1 of new user and PID namespaces, and returns a handle on it and its id. It is born in `cgroup`
/// if the kernel can do that, and is told whether it was.
///
/// Other threads do not come along, and any lock that they held stays held. So `child` must make only system calls:
/// no allocating, no freeing, no panicking.
pub(super) fn fork_isolated(cgroup: Option<BorrowedFd<'_>>, child: impl FnOnce(bool)) -> io::Result<(OwnedFd, u32)> {
    const INTO_CGROUP: u64 = 1 << 33;
    let flags = libc::CLONE_NEWUSER | libc::CLONE_NEWPID | libc::CLONE_PIDFD;
    let mut handle: libc::c_int = -1;
    let born_inside = cgroup.and_then(|cgroup| {
        // `struct clone_args`: flags, where to put the pidfd, the exit signal at 4, and the cgroup last.
        let mut request = [0u64; 11];
        (request[0], request[1]) = (flags as u64 | INTO_CGROUP, &raw mut handle as u64);
        (request[4], request[10]) = (libc::SIGCHLD as u64, cgroup.as_raw_fd() as u64);
        // SAFETY: without CLONE_VM or a stack, this is a fork: the child has its own copy of memory. The kernel reads
        // `request`, whose size it is given, and writes only `handle`.
        checked(unsafe { libc::syscall(libc::SYS_clone3, &raw const request, size_of_val(&request)) }).ok()
    });
    let pid = match born_inside {
        Some(pid) => pid,
        // SAFETY: a fork, as above. The third argument is where the kernel writes the pidfd, on every architecture
        // that the seccomp filter supports.
        None => checked(unsafe {
            let flags = (flags | libc::SIGCHLD) as libc::c_long;
            libc::syscall(libc::SYS_clone, flags, 0usize, &raw mut handle, 0usize, 0usize)
        })?,
    };
    if pid == 0 {
        child(born_inside.is_some());
        // SAFETY: `_exit` runs none of the parent's destructors or exit handlers.
        unsafe { libc::_exit(125) }
    }
    // SAFETY: the kernel has just opened this descriptor for us.
    Ok((unsafe { OwnedFd::from_raw_fd(handle) }, pid as u32))
}

/// For a child that is only there to have a namespace.
pub(super) fn wait_to_be_killed(_: bool) {
    let _ = rustix::process::set_parent_process_death_signal(Some(rustix::process::Signal::KILL));
    let _ = rustix::thread::nanosleep(&rustix::thread::Timespec { tv_sec: 60, tv_nsec: 0 });
}

/// The program will start in a new user namespace, with no ids mapped.
pub(crate) fn in_a_user_namespace(command: &mut Command) {
    // SAFETY: between fork and exec, this makes one system call, which takes no pointer.
    unsafe { command.pre_exec(|| Ok(checked(libc::unshare(libc::CLONE_NEWUSER).into()).map(drop)?)) };
}

/// The program will have a session of its own, default signals, and no descriptor of ours but its standard three.
pub fn detached(command: &mut Command) {
    let detach = || {
        reset_signals();
        rustix::process::setsid()?;
        Ok(close_on_exec_above_stdio()?)
    };
    // SAFETY: between fork and exec, the closure makes only system calls.
    unsafe { command.pre_exec(detach) };
}

/// The id of the process at the other end. None if that is outside our PID namespace, which rustix cannot express.
pub(crate) fn peer_id(socket: &UnixStream) -> Option<u32> {
    let (mut peer, mut size) = (libc::ucred { pid: 0, uid: 0, gid: 0 }, size_of::<libc::ucred>() as libc::socklen_t);
    // SAFETY: the kernel writes at most `size` bytes to `peer`. After a failure, its id is still 0.
    unsafe {
        libc::getsockopt(socket.as_raw_fd(), libc::SOL_SOCKET, libc::SO_PEERCRED, (&raw mut peer).cast(), &mut size)
    };
    u32::try_from(peer.pid).ok().filter(|id| *id != 0)
}

/// The remaining namespaces. The child makes these itself, so that the host need not wait for the network's.
pub(super) fn unshare_the_rest() -> Result<()> {
    let flags =
        libc::CLONE_NEWNS | libc::CLONE_NEWNET | libc::CLONE_NEWIPC | libc::CLONE_NEWUTS | libc::CLONE_NEWCGROUP;
    // SAFETY: takes no pointer, and leaves the descriptor table alone.
    checked(unsafe { libc::unshare(flags) }.into()).map(drop)
}

/// A copy of the mounts at and below `path`, attached nowhere.
pub(super) fn detached_copy(path: impl rustix::path::Arg) -> Result<OwnedFd> {
    open_tree(
        CWD,
        path,
        OpenTreeFlags::OPEN_TREE_CLONE | OpenTreeFlags::OPEN_TREE_CLOEXEC | OpenTreeFlags::AT_RECURSIVE,
    )
}

/// Adds `attributes` to a mount and all below it, and makes them private: no later mount passes in or out.
pub(super) fn set_mount_attributes(mount: BorrowedFd<'_>, attributes: u64, ids: Option<BorrowedFd<'_>>) -> Result<()> {
    let request = libc::mount_attr {
        attr_set: attributes,
        attr_clr: 0,
        propagation: libc::MS_PRIVATE,
        userns_fd: ids.map_or(0, |ids| ids.as_raw_fd() as u64),
    };
    let (flags, size) = (libc::AT_EMPTY_PATH | libc::AT_RECURSIVE, size_of_val(&request));
    // SAFETY: both pointers outlive the call, which only reads them, and `size` is that of `request`.
    checked(unsafe {
        libc::syscall(libc::SYS_mount_setattr, mount.as_raw_fd(), c"".as_ptr(), flags, &raw const request, size)
    })
    .map(drop)
}

/// Keeps whatever our own parent left open out of the sandbox.
pub(super) fn close_on_exec_above_stdio() -> Result<()> {
    // SAFETY: this flag closes nothing now, so no descriptor's owner is affected.
    checked(unsafe { libc::syscall(libc::SYS_close_range, 3, u32::MAX, libc::CLOSE_RANGE_CLOEXEC) }).map(drop)
}

/// Ignored and blocked signals would otherwise last through every `exec`.
pub(super) fn reset_signals() {
    // SAFETY: the default action needs no handler, and all zeros is the empty set. Calls that name a signal which
    // cannot be changed fail harmlessly.
    unsafe {
        for signal in 1..=libc::SIGSYS {
            libc::signal(signal, libc::SIG_DFL);
        }
        libc::sigprocmask(libc::SIG_SETMASK, &std::mem::zeroed(), ptr::null_mut());
    }
}

pub(super) fn install_filter(filter: &[libc::sock_filter]) -> Result<()> {
    let program = libc::sock_fprog { len: filter.len() as u16, filter: filter.as_ptr().cast_mut() };
    // Before Linux 5.16, a filter without this flag also turns off speculative stores, which slows all code.
    let flags = libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW;
    // SAFETY: the kernel copies `len` instructions from `filter` during the call, and writes nothing.
    checked(unsafe { libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &raw const program) })
        .map(drop)
}

/// Runs `program` with no arguments and no environment. It returns only if that fails.
pub(super) fn exec(program: &CStr) -> Errno {
    let (arguments, environment) = ([program.as_ptr(), ptr::null()], [ptr::null()]);
    // SAFETY: both arrays end in null, and their strings outlive the call.
    checked(unsafe { libc::execve(program.as_ptr(), arguments.as_ptr(), environment.as_ptr()) }.into())
        .err()
        .unwrap_or(Errno::IO)
}
