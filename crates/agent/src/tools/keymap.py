"""Gives each character on stdin that is not ASCII a key of its own, in place of the media keys.

xdotool would borrow a key for one stroke, and a busy program looks it up only after it has been given back.
"""

import ctypes
import sys

FIRST_KEY, LAST_KEY = 150, 249

characters = dict.fromkeys(
    ord(each) for each in sys.stdin.buffer.read().decode() if each >= "\xa0"
)
symbols = [code if code < 0x100 else code | 0x1000000 for code in characters][
    : LAST_KEY - FIRST_KEY + 1
]
x11 = ctypes.CDLL("libX11.so.6")
x11.XOpenDisplay.restype = ctypes.c_void_p
display = ctypes.c_void_p(x11.XOpenDisplay(None))
if display and symbols:
    # With and without Shift, or X would pair a capital with its small letter.
    table = (ctypes.c_ulong * (2 * len(symbols)))(
        *(symbol for symbol in symbols for _ in range(2))
    )
    x11.XChangeKeyboardMapping(display, FIRST_KEY, 2, table, len(symbols))
    x11.XCloseDisplay(display)
