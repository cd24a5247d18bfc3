"""The tools on a daemon: the official MCP client over streamable HTTP, and Playwright over CDP."""

import asyncio
import os

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from playwright.async_api import async_playwright

URL = os.environ["SOUNDSTAGE_REMOTE"]
HEADERS = {"authorization": f"Bearer {os.environ['SOUNDSTAGE_TOKEN']}"}


async def does(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result
    return result.content[0].text.strip()


async def main():
    async with httpx2.AsyncClient(base_url=URL, headers=HEADERS, timeout=120) as http:

        def connect(path):
            return Client(streamable_http_client(URL + path, http_client=http))

        async with connect("/mcp?preset=github") as one, connect("/mcp") as other:
            tools = {tool.name: tool for tool in (await one.list_tools()).tools}
            assert "api.github.com" in tools["shell"].description
            assert "delegate" not in tools
            await does(one, "run_python", code="kept = 6; open('file', 'w').write('a')")
            assert await does(one, "run_python", code="kept * 7") == "42"
            assert "file" not in await does(other, "shell", command="ls")
            await does(one, "snapshot", tag="before")
            await does(one, "write", path="file", content="b")
            await does(one, "restore", tag="before")
            assert await does(one, "shell", command="cat file") == "a"
        assert (await http.get("/v1/sandboxes")).json() == []

        await http.post("/v1/sandboxes", json={"name": "box", "preset": "github"})
        async with connect("/v1/sandboxes/box/mcp") as client:
            await does(client, "write", path="index.html", content="<h1>Inside</h1>")
        serve = "python3 -m http.server 8000 & until curl -s localhost:8000; do sleep 0.1; done"
        called = await http.post(
            "/v1/sandboxes/box/tools/shell", json={"command": serve}
        )
        assert "Inside" in called.json()["text"]
        wrong = (await http.post("/v1/sandboxes/box/tools/read", json={})).json()
        assert wrong["is_error"] and "missing field `path`" in wrong["text"]
        assert (await http.post("/v1/sandboxes/box/tools/absent")).status_code == 404

        box = (await http.get("/v1/sandboxes/box")).json()
        early = await http.get(f"/{box['id']}{box['token']}/cdp/json")
        assert early.is_error, "the token of its ports starts no browser"
        url = (await http.post("/v1/sandboxes/box/apps/browser")).json()["url"]
        bare = url[: -len("/cdp") - 32] + "/cdp/json/version"
        assert httpx2.get(bare).status_code == 401
        async with async_playwright() as driver:
            page = await (await driver.chromium.connect_over_cdp(url)).new_page()
            await page.goto("http://localhost:8000")
            assert await page.inner_text("h1") == "Inside"
            fetch = "async (url) => (await (await fetch(url)).json()).full_name"
            name = await page.evaluate(
                fetch, "https://api.github.com/repos/acme/webapp"
            )
            assert name == "acme/webapp"

            prax = "/prax/ann/v1"
            assert (await http.get(f"{prax}/capabilities")).json()["browser_cdp"]
            socket = (await http.get(f"{prax}/cdp/json")).json()[0][
                "webSocketDebuggerUrl"
            ]
            assert socket.startswith(f"ws{URL[4:]}{prax}/cdp/ws/devtools/page/"), socket
            browser = await driver.chromium.connect_over_cdp(
                f"{URL}{prax}/cdp", headers=HEADERS
            )
            assert await browser.contexts[0].pages[0].evaluate("6 * 7") == 42


asyncio.run(main())
