//! The system calls that a workload may not make.
//!
//! Having no capabilities already stops most harm. This closes the rest: ways to gain capabilities in a nested
//! namespace, parts of the kernel that namespaces do not divide, and the interfaces that most exploits have used.
//! Calls newer than this list fail as they would on an older kernel.
//!
//! It is assembled here because seccompiler gives a whole filter one error number, and `clone3` needs `ENOSYS` for
//! glibc to fall back to `clone`, whose flags a filter can read.

use libc::{BPF_ABS, BPF_JEQ, BPF_JGE, BPF_JMP, BPF_JSET, BPF_LD, BPF_RET, BPF_W, c_long, sock_filter};

#[cfg(target_arch = "x86_64")]
const ARCHITECTURE: u32 = 0xc000_003e;
#[cfg(target_arch = "aarch64")]
const ARCHITECTURE: u32 = 0xc000_00b7;

/// The first number after `mseal` (Linux 6.10). It also shuts out the x32 calls, whose numbers are huge.
const FIRST_UNKNOWN: u32 = 463;

const FORBIDDEN: &[c_long] = &[
    // Mounts and namespaces.
    libc::SYS_chroot,
    libc::SYS_fsconfig,
    libc::SYS_fsmount,
    libc::SYS_fsopen,
    libc::SYS_fspick,
    libc::SYS_mount,
    libc::SYS_mount_setattr,
    libc::SYS_move_mount,
    libc::SYS_open_by_handle_at,
    libc::SYS_open_tree,
    libc::SYS_pivot_root,
    libc::SYS_setns,
    libc::SYS_umount2,
    // Shared with the host: its keyrings, its log, its settings.
    libc::SYS_acct,
    libc::SYS_add_key,
    libc::SYS_delete_module,
    libc::SYS_finit_module,
    libc::SYS_init_module,
    libc::SYS_kexec_file_load,
    libc::SYS_kexec_load,
    libc::SYS_keyctl,
    libc::SYS_quotactl,
    libc::SYS_quotactl_fd,
    libc::SYS_reboot,
    libc::SYS_request_key,
    libc::SYS_swapoff,
    libc::SYS_swapon,
    libc::SYS_syslog,
    // The usual tools of kernel exploits.
    libc::SYS_bpf,
    libc::SYS_fanotify_init,
    libc::SYS_perf_event_open,
    libc::SYS_userfaultfd,
];

/// Programs fall back to something else on `ENOSYS`. A ring would make calls that no filter sees.
const ABSENT: &[c_long] =
    &[libc::SYS_clone3, libc::SYS_io_uring_enter, libc::SYS_io_uring_register, libc::SYS_io_uring_setup];

/// Others include `AF_VSOCK`, which reaches past a network namespace to a virtual machine's host.
const SOCKET_FAMILIES: &[i32] = &[libc::AF_UNIX, libc::AF_INET, libc::AF_INET6, libc::AF_NETLINK];
/// These type into a terminal.
const FORBIDDEN_IOCTLS: &[u32] = &[libc::TIOCSTI as u32, libc::TIOCLINUX as u32];

// Offsets in `struct seccomp_data`. An argument's offset is that of its low half.
const NUMBER: u32 = 0;
const ARCH: u32 = 4;
const FIRST_ARGUMENT: u32 = 16;
const SECOND_ARGUMENT: u32 = 24;

const ALLOW: sock_filter = instruction(BPF_RET, libc::SECCOMP_RET_ALLOW, 0, 0);

pub(super) fn filter() -> Vec<sock_filter> {
    let mut filter =
        vec![load(ARCH), instruction(BPF_JMP | BPF_JEQ, ARCHITECTURE, 1, 0), fail(libc::ENOSYS), load(NUMBER)];
    filter.extend(when(BPF_JGE, FIRST_UNKNOWN, &[fail(libc::ENOSYS)]));
    for (calls, errno) in [(FORBIDDEN, libc::EPERM), (ABSENT, libc::ENOSYS)] {
        filter.extend(calls.iter().flat_map(|call| when(BPF_JEQ, *call as u32, &[fail(errno)])));
    }

    // Every other namespace needs a capability, which only a new user namespace would give.
    let no_namespace = when(BPF_JSET, libc::CLONE_NEWUSER as u32, &[fail(libc::EPERM)]);
    let families: Vec<_> = SOCKET_FAMILIES.iter().flat_map(|family| when(BPF_JEQ, *family as u32, &[ALLOW])).collect();
    let ioctls: Vec<_> =
        FORBIDDEN_IOCTLS.iter().flat_map(|ioctl| when(BPF_JEQ, *ioctl, &[fail(libc::EPERM)])).collect();
    for (call, argument, tests, otherwise) in [
        (libc::SYS_clone, FIRST_ARGUMENT, &no_namespace, ALLOW),
        (libc::SYS_unshare, FIRST_ARGUMENT, &no_namespace, ALLOW),
        (libc::SYS_socket, FIRST_ARGUMENT, &families, fail(libc::EAFNOSUPPORT)),
        (libc::SYS_socketpair, FIRST_ARGUMENT, &families, fail(libc::EAFNOSUPPORT)),
        (libc::SYS_ioctl, SECOND_ARGUMENT, &ioctls, ALLOW),
    ] {
        filter.extend(when(BPF_JEQ, call as u32, &[&[load(argument)], &tests[..], &[otherwise]].concat()));
    }
    filter.push(ALLOW);
    filter
}

/// Runs `then` if the loaded word passes `test` against `value`, and skips it otherwise.
fn when(test: u32, value: u32, then: &[sock_filter]) -> Vec<sock_filter> {
    [&[instruction(BPF_JMP | test, value, 0, then.len() as u8)], then].concat()
}

fn load(offset: u32) -> sock_filter {
    instruction(BPF_LD | BPF_W | BPF_ABS, offset, 0, 0)
}

fn fail(errno: i32) -> sock_filter {
    instruction(BPF_RET, libc::SECCOMP_RET_ERRNO | errno as u32, 0, 0)
}

const fn instruction(code: u32, k: u32, skip_if_true: u8, skip_if_false: u8) -> sock_filter {
    sock_filter { code: code as u16, jt: skip_if_true, jf: skip_if_false, k }
}
