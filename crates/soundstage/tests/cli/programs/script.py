"""Runs a script on a terminal, and presses Ctrl-C if it prints `press`."""

import os
import pty
import select
import subprocess
import sys
import termios

screen, device = pty.openpty()
modes = termios.tcgetattr(device)
command = ["setsid", "--ctty", "bash", "-c", sys.argv[1]]
script = subprocess.Popen(command, stdin=device, stdout=device, stderr=device)

seen = b""
while script.poll() is None:
    if select.select([screen], [], [], 0.05)[0]:
        seen += os.read(screen, 4096)
    if b"press" in seen:
        seen = b""
        os.write(screen, b"\x03")

restored = termios.tcgetattr(device) == modes
print(f"exit {script.returncode}, modes {'restored' if restored else 'changed'}")
