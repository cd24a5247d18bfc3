"""Sends SIZE bytes to the echo server on each of COUNT connections, all at once."""

import asyncio
import os
import sys


async def talk(size):
    reader, writer = await asyncio.open_connection("public.test", 2222)
    assert await reader.readline() == b"hello\n"
    data = os.urandom(size)
    writer.write(data)
    writer.write_eof()
    assert await reader.read() == data + b"bye\n"
    writer.close()


async def main(count, size):
    print(len(await asyncio.gather(*(talk(size) for _ in range(count)))))


asyncio.run(main(*map(int, sys.argv[1:])))
