"""Makes harmless calls that an unprivileged process normally may, and prints the errors."""

import ctypes
import errno
import platform
import termios

libc = ctypes.CDLL(None, use_errno=True)
arm = platform.machine() == "aarch64"
NEW_USER_NAMESPACE = 0x10000000
SHARE_FILE_SYSTEM = 0x200

for name, number, *arguments in [
    ("keyctl", 219 if arm else 250, 0, -3, 0),
    ("io_uring", 425, 1, ctypes.create_string_buffer(120)),
    ("userfaultfd", 282 if arm else 323, 1),
    ("vsock", 198 if arm else 41, 40, 1, 0),
    # These three would fail without the filter too, but with other errors.
    ("tiocsti", 29 if arm else 16, 0, termios.TIOCSTI, b"x"),
    ("clone", 220 if arm else 56, NEW_USER_NAMESPACE | SHARE_FILE_SYSTEM, 0),
    ("clone3", 435, 0, 0),
    ("unshare", 97 if arm else 272, NEW_USER_NAMESPACE),
]:
    failed = libc.syscall(number, *arguments) < 0
    print(name, errno.errorcode[ctypes.get_errno()] if failed else "allowed")
