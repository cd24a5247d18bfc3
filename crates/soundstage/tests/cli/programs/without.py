"""Runs a command as if the kernel lacked `nftables` or forbade `namespaces`."""

import ctypes
import errno
import os
import platform
import struct
import sys

arm = platform.machine() == "aarch64"
LOAD, IF_EQUAL, IF_ANY_BIT, RETURN = 0x20, 0x15, 0x45, 0x06
call, offset, test, value, error = {
    # socket(_, _, NETLINK_NETFILTER) and clone(CLONE_NEWUSER)
    "nftables": (198 if arm else 41, 32, IF_EQUAL, 12, errno.EPROTONOSUPPORT),
    "namespaces": (220 if arm else 56, 16, IF_ANY_BIT, 0x10000000, errno.EPERM),
}[sys.argv[1]]
rules = [
    (LOAD, 0, 0, 0),
    (IF_EQUAL, 0, 3, call),
    (LOAD, 0, 0, offset),
    (test, 0, 1, value),
    (RETURN, 0, 0, 0x50000 | error),
    (RETURN, 0, 0, 0x7FFF0000),
]
code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *r) for r in rules))
program = struct.pack("HP", len(rules), ctypes.addressof(code))

NO_NEW_PRIVILEGES, SET_SECCOMP, FILTER = 38, 22, 2
libc = ctypes.CDLL(None)
assert libc.prctl(NO_NEW_PRIVILEGES, 1, 0, 0, 0) == 0
assert libc.prctl(SET_SECCOMP, FILTER, program, 0, 0) == 0
os.execvp(sys.argv[2], sys.argv[2:])
