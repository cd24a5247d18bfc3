"""`soundstage mcp` through the official client, and `soundstage open`."""

import base64
import contextlib
import http.client
import os
import struct
import subprocess
from collections.abc import AsyncIterator, Iterator
from urllib.parse import urlsplit

from mcp import Client, StdioServerParameters


class Agent:
    def __init__(self, client: Client) -> None:
        self.client = client
        self.called: set[str] = set()
        # Those of the last call.
        self.pictures: list[bytes] = []

    async def call(
        self, tool: str, is_error: bool, arguments: dict[str, object]
    ) -> str:
        result = await self.client.call_tool(tool, arguments)
        text = "".join(part.text for part in result.content if part.type == "text")
        assert result.is_error == is_error, (tool, arguments, text)
        self.called.add(tool)
        self.pictures = [
            base64.b64decode(part.data)
            for part in result.content
            if part.type == "image"
        ]
        return text

    async def does(self, tool: str, *saying: str, **arguments: object) -> str:
        return has(await self.call(tool, False, arguments), *saying)

    async def fails(self, tool: str, *saying: str, **arguments: object) -> str:
        return has(await self.call(tool, True, arguments), *saying)

    async def has_called(self, *prefixes: str) -> None:
        """Every tool that starts with one of these, or with none of the usual ones."""
        names = {tool.name for tool in (await self.client.list_tools()).tools}
        wanted = {name for name in names if name.startswith(prefixes)}
        wanted = wanted or {
            name for name in names if not name.startswith(("browser_", "desktop_"))
        }
        assert wanted <= self.called, wanted - self.called


def has(text: str, *parts: str) -> str:
    for part in parts:
        assert part in text, f"expected {part!r} in:\n{text[:3000]}"
    return text


def size_of(png: bytes) -> tuple[int, int]:
    assert png.startswith(b"\x89PNG"), png[:8]
    width, height = struct.unpack_from(">II", png, 16)
    return width, height


@contextlib.asynccontextmanager
async def served(*options: str) -> AsyncIterator[Agent]:
    server = StdioServerParameters(
        command="soundstage", args=["mcp", *options], env=dict(os.environ)
    )
    async with Client(server) as client:
        yield Agent(client)


@contextlib.contextmanager
def opened(*arguments: str) -> Iterator[str]:
    with subprocess.Popen(
        ["soundstage", "open", *arguments], stdout=subprocess.PIPE, text=True
    ) as door:
        try:
            assert door.stdout
            yield has(door.stdout.readline().strip(), "http://")
        finally:
            door.terminate()


def status(url: str, path: str, **headers: str) -> int:
    """Of another path on the same port."""
    connection = http.client.HTTPConnection("127.0.0.1", urlsplit(url).port)
    connection.request(
        "GET",
        path,
        headers={name.replace("_", "-"): value for name, value in headers.items()},
    )
    return connection.getresponse().status


UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec_WebSocket_Version": "13",
    "Sec_WebSocket_Key": base64.b64encode(bytes(16)).decode(),
}
