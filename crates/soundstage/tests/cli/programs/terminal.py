"""Uses an interactive shell in a sandbox as a person at a terminal would.

Its arguments are those for `soundstage`.
"""

import fcntl
import os
import pty
import struct
import subprocess
import sys
import termios

screen, device = pty.openpty()


def resize(rows, columns):
    fcntl.ioctl(screen, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))


def type_until(keys, expected):
    os.write(screen, keys.encode())
    seen = b""
    while expected.encode() not in seen:
        seen += os.read(screen, 4096)


resize(24, 100)
modes = termios.tcgetattr(device)
command = ["setsid", "--ctty", "soundstage", *sys.argv[1:]]
cli = subprocess.Popen(command, stdin=device, stdout=device, stderr=device)

type_until("echo $((5*7))\r", "35")
type_until("test -t 0 -a -t 1 -a -t 2 && stty size\r", "24 100")
resize(30, 90)
type_until("until stty size | grep 90; do sleep 0.05; done\r", "30 90")
type_until("sh -c 'echo $((6*7)); exec sleep 999'\r", "42")
type_until("\x1a", "Stopped")
type_until("kill -9 %1; exec sh -c 'echo $((7*7)); exec sleep 999'\r", "49")
os.write(screen, b"\x03")

code = cli.wait()
restored = termios.tcgetattr(device) == modes
print(f"exit {code}, modes {'restored' if restored else 'changed'}")
