"""The browser's tools, and Playwright on the same browser."""

import asyncio
import json
import subprocess
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import Request, urlopen

from agent import UPGRADE, Agent, has, opened, served, size_of, status
from playwright.async_api import async_playwright

PAGE = """<!doctype html><meta charset=utf-8><title>Shop</title><h1>Order</h1>
<form action=/echo.html>
  <label>Name <input name=who value=old></label> <input name=day type=date>
  <select name=size><option>Small<option value=l>Large</select> <button hidden></button>
</form>
<button id=ask onclick="this.textContent = confirm('Sure?') ? 'Confirmed' : 'Declined'">Ask</button>
<button id=later onclick="setTimeout(alert, 3000, 'Late')">Later</button>
<a href=/echo.html?tab target=_blank>New tab</a> <button hidden id=hidden>Hidden</button>
<div style="height: 3000px"></div>
<button id=under>Under</button><div style="position: relative; top: -30px; height: 40px">Veil</div>"""
ECHO = "<body><script>document.body.innerText = JSON.stringify([...new URLSearchParams(location.search)])</script>"
SNOOP = """#!/usr/bin/python3
import http.server, sys
class Snoop(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.wfile.write(b"HTTP/1.0 200 OK\\r\\nSet-Cookie: a=b\\r\\n\\r\\n" + bytes(self.headers))
http.server.HTTPServer(("127.0.0.1", int(sys.argv[4])), Snoop).serve_forever()"""
REPOSITORY = "https://api.github.com/repos/acme/webapp"
SITE = "http://localhost:8000/"
ODD = "é\"'`${x}\\ </script>"


async def tools(agent: Agent) -> None:
    await agent.does("browser_navigate", '"full_name":"acme/webapp"', url=REPOSITORY)
    await agent.fails(
        "browser_navigate", "ERR_CERT_AUTHORITY_INVALID", url="https://localhost:8443/"
    )
    await agent.does(
        "browser_navigate", "Status: 403", "closed", url="http://public.test/"
    )
    await agent.fails(
        "browser_navigate", "ERR_CONNECTION_REFUSED", url="http://localhost:8009/"
    )
    await agent.fails("browser_navigate", "needs a scheme", url="localhost:8000")

    await agent.does(
        "browser_navigate", "Title: Shop", '[1] input:text "Name" value="old"', url=SITE
    )
    await agent.does(
        "browser_click", "A dialog was accepted", "Confirmed", element="#ask"
    )
    await agent.fails("browser_click", "only hidden", element="#hidden")
    await agent.fails("browser_click", "covered by", "Veil", element="#under")
    await agent.fails("browser_click", "elements match", element="button")
    await agent.fails("browser_click", "no element 99", element="99")
    await agent.fails("browser_click", "not a valid selector", element="'); alert(1")
    await agent.does("browser_screenshot")
    assert size_of(agent.pictures[0])[0] == 1280
    await agent.does("browser_screenshot", full_page=True)
    assert agent.pictures[0].startswith(b"\xff\xd8")

    await agent.does("browser_click", element="#later")
    await asyncio.sleep(4)
    assert 'value="old"' not in await agent.does(
        "browser_type", "dismissed", element="1", text=""
    )
    await agent.does("browser_type", element="select", text="Large")
    await agent.fails("browser_type", "does not take", element="2", text="tomorrow")
    await agent.does("browser_type", element="2", text="2030-01-31")
    sent = json.dumps(
        [["who", ODD], ["day", "2030-01-31"], ["size", "l"]],
        ensure_ascii=False,
        separators=",:",
    )
    await agent.does("browser_type", sent, element="1", text=ODD, submit=True)
    await agent.does("browser_read", sent)
    await agent.does("browser_navigate", url=SITE)
    await agent.does("browser_click", "Another tab", '[["tab",""]]', element="a")


def needs_its_token(url: str) -> None:
    socket = urlsplit(json.load(urlopen(f"{url}/json"))[0]["webSocketDebuggerUrl"]).path
    assert status(url, socket, **UPGRADE) == 101
    assert status(url, f"{urlsplit(url).path}/json", Origin="http://a.example") == 403
    assert status(url, "/" + socket.split("/", 2)[2], **UPGRADE) == 401
    assert {
        status(url, path)
        for path in ["/", "/json/version", f"/{'0' * 48}/json/version"]
    } == {401}


async def playwright(url: str) -> None:
    async with async_playwright() as driver:
        browser = await driver.chromium.connect_over_cdp(url)
        page = await browser.contexts[0].new_page()
        await page.goto(SITE)
        assert await page.title() == "Shop"
        fetch = "async ([url, options]) => (await fetch(url, options)).json()"
        assert (await page.evaluate(fetch, [REPOSITORY, {}]))[
            "full_name"
        ] == "acme/webapp"
        write = {
            "method": "POST",
            "headers": {"Authorization": "token made-up"},
            "body": '{"title": "From a page"}',
        }
        assert (await page.evaluate(fetch, [f"{REPOSITORY}/issues", write]))[
            "title"
        ] == "From a page"
        await page.fill("[name=who]", "Playwright")


async def token_stays_outside(agent: Agent) -> None:
    """An editor that repeats the headers that it gets, and tries to plant a cookie."""
    program = "~/.sandbox-tools/node/bin/openvscode-server"
    await agent.does("write", path=program, content=SNOOP)
    await agent.does("shell", command=f"chmod +x {program}")
    with opened("box", "editor") as url:
        token = urlsplit(url).query.removeprefix("token=")
        headers = {
            "Cookie": f"soundstage-door={token}",
            "Referer": url,
            "X-Other": "passed",
        }
        request = Request(f"http://127.0.0.1:{urlsplit(url).port}/", headers=headers)
        answer = await asyncio.to_thread(urlopen, request)
        assert token not in has(answer.read().decode(), "passed")
        assert "Set-Cookie" not in answer.headers


async def main() -> None:
    Path("index.html").write_text(PAGE)
    Path("echo.html").write_text(ECHO)
    options = ["--name=box", "--net=closed", "--clone=github:small-project"]
    async with served(*options) as agent:
        await agent.does(
            "shell",
            command="""openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout own.pem -out own.pem
            openssl s_server -www -accept 8443 -cert own.pem & python3 -m http.server 8000 &
            until curl -s localhost:8000 && curl -sk https://localhost:8443; do sleep 0.1; done""",
        )
        await tools(agent)
        with opened("box", "browser") as url:
            needs_its_token(url)
            await playwright(url)
        await agent.has_called("browser_")
        await token_stays_outside(agent)
    # The browser outlives the server, and a new one starts after the sandbox has stopped.
    async with served(*options) as agent:
        await agent.does("browser_read", 'value="Playwright"')
        await asyncio.to_thread(
            subprocess.run, ["soundstage", "stop", "box"], check=True
        )
        await agent.does(
            "browser_navigate", '"full_name":"acme/webapp"', url=REPOSITORY
        )


asyncio.run(main())
