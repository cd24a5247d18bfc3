"""A full-screen program. It draws its size, and gives the terminal back on Ctrl-Z."""

import os
import signal
import termios
import tty

modes = termios.tcgetattr(0)


def draw(*_):
    columns, rows = os.get_terminal_size()
    os.write(1, f"\x1b[2J<{rows}x{columns}>".encode())


signal.signal(signal.SIGWINCH, draw)
tty.setraw(0)
draw()
while (key := os.read(0, 1)) != b"q":
    if key == b"\x1a":
        termios.tcsetattr(0, termios.TCSANOW, modes)
        os.write(1, b"<leaving>")
        os.kill(0, signal.SIGTSTP)
        tty.setraw(0)
        os.write(1, b"<back>")
    else:
        draw()
