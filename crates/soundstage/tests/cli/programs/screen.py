"""Uses bash on a terminal as a person would.

Its arguments are pairs of keys to type and text to wait for. In place of keys,
`resize ROWS COLUMNS` resizes the terminal, and `modes` prints whether it is raw.
"""

import fcntl
import os
import pty
import re
import select
import struct
import subprocess
import sys
import termios
import time

ESCAPES = re.compile(rb"\x1b(\[[0-?]*[ -/]*[@-~]|\][^\a\x1b]*(\a|\x1b\\))|\s")
# A full-screen program asks where the cursor is, and what the terminal can do.
ANSWERS = {b"\x1b[6n": b"\x1b[1;1R", b"\x1b[c": b"\x1b[?62c"}
screen, device = pty.openpty()


def resize(rows, columns):
    fcntl.ioctl(screen, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))


def wait_for(text):
    """Programs draw a space by moving the cursor, so spaces do not count."""
    seen, deadline = b"", time.monotonic() + 90
    while text.replace(" ", "").encode() not in ESCAPES.sub(b"", seen):
        if time.monotonic() > deadline:
            sys.exit(
                f"no {text!r} in {ESCAPES.sub(b'', seen)[-3000:].decode(errors='replace')}"
            )
        if select.select([screen], [], [], 1)[0]:
            seen += (new := os.read(screen, 65536))
            for question, answer in ANSWERS.items():
                os.write(screen, answer * new.count(question))


resize(24, 100)
shell = subprocess.Popen(
    ["setsid", "--ctty", "bash", "--norc", "--noediting", "-i"],
    stdin=device,
    stdout=device,
    stderr=device,
    env=os.environ | {"TERM": "xterm-256color"},
)
try:
    for keys, expected in zip(sys.argv[1::2], sys.argv[2::2], strict=True):
        if keys.startswith("resize "):
            resize(*map(int, keys.split()[1:]))
        elif keys == "modes":
            print("cooked" if termios.tcgetattr(device)[3] & termios.ICANON else "raw")
        else:
            os.write(screen, keys.encode())
        wait_for(expected)
finally:
    shell.kill()
