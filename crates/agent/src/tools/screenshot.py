"""Prints Xvfb's screen as a PNG. Xvfb keeps it in a file, in the XWD format, with four bytes to a pixel."""

import struct
import sys
import zlib
from pathlib import Path


def chunk(kind: bytes, data: bytes) -> bytes:
    return (
        struct.pack(">I", len(data))
        + kind
        + data
        + struct.pack(">I", zlib.crc32(kind + data))
    )


screen = Path("/dev/shm/screen/Xvfb_screen0").read_bytes()
header = struct.unpack_from(">25I", screen)
width, height, is_big_endian, colours = header[4], header[5], header[7], header[19]
start = header[0] + colours * 12
pixels, rgb = screen[start : start + width * height * 4], bytearray(width * height * 3)
for channel, place in enumerate((1, 2, 3) if is_big_endian else (2, 1, 0)):
    rgb[channel::3] = pixels[place::4]
rows = b"".join(
    b"\0" + rgb[at : at + width * 3] for at in range(0, len(rgb), width * 3)
)
shape = struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
sys.stdout.buffer.write(
    b"\x89PNG\r\n\x1a\n"
    + chunk(b"IHDR", shape)
    + chunk(b"IDAT", zlib.compress(rows))
    + chunk(b"IEND", b"")
)
