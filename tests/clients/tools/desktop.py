"""The image that images/ builds: its programs, plots, the desktop, and the live view and the editor in a browser."""

import asyncio
import os
from pathlib import Path
from urllib.parse import urlsplit

from agent import UPGRADE, Agent, opened, served, size_of, status
from playwright.async_api import Page, async_playwright, expect
from tables import query_tables

# The pages are viewed in the sandbox's own Chromium, which comes to them from outside, through these ports.
DESKTOP, EDITOR = "7001", "7002"
TYPED = "$(x) 'éÉ→ж' -- exec"


def keep(name: str, picture: bytes) -> None:
    if folder := os.environ.get("SCREENSHOTS"):
        Path(folder, name).write_bytes(picture)


async def until(agent: Agent, condition: str) -> None:
    await agent.does(
        "shell", command=f"until {condition}; do sleep 0.1; done", timeout=60
    )


async def programs(agent: Agent) -> None:
    versions = "git --version; gh --version; node --version"
    await agent.does(
        "shell",
        "git version",
        "gh version 2",
        "v24.",
        command=versions,
    )
    await agent.does("install_package", packages=["git"], manager="apt")
    await agent.fails(
        "install_package",
        "Unable to locate",
        packages=["no-such-package"],
        manager="apt",
    )
    await query_tables(agent)
    plots = """import matplotlib.pyplot as plt, pandas
for width in 3, 6:
    plt.figure(figsize=(width, 2)); plt.plot([1, 3, 2]); plt.show(); plt.close()
pandas.read_csv('plain.csv').plot.bar(x='city')
pandas.read_csv('plain.csv')"""
    await agent.does("run_python", "Zürich", code=plots)
    narrow, wide, bars = agent.pictures
    assert size_of(narrow)[0] < size_of(wide)[0]
    keep("plot.png", bars)


async def desktop(agent: Agent) -> None:
    await agent.fails("desktop_open", "not found", command="no-such-program")
    for name, place in ("left", "+20+20"), ("right", "+660+20"):
        await agent.does(
            "desktop_open",
            "is active",
            command=f"xterm -geometry 60x20{place} -e 'cat >{name}'",
        )
    await agent.does("desktop_screenshot")
    before = agent.pictures[0]
    assert size_of(before) == (1280, 800)
    await agent.does("desktop_mouse", action="click", x=150, y=150)
    await agent.does("desktop_keyboard", text=f"{TYPED}?", keys=["BackSpace", "Return"])
    await until(agent, "test -s left")
    typed = Path("left").read_text(), Path("right").read_text()
    assert typed == (f"{TYPED}\n", ""), typed

    await agent.does("desktop_mouse", action="drag", x=200, y=28, to_x=300, to_y=328)
    await until(
        agent,
        "DISPLAY=:99 xdotool getactivewindow getwindowgeometry | grep 'Position: 1[0-9][0-9],3[0-9][0-9]'",
    )
    await agent.does("desktop_screenshot")
    assert agent.pictures[0] != before
    keep("desktop.png", agent.pictures[0])
    await agent.fails("desktop_keyboard", "cannot press", keys=["NoSuchKey"])
    await agent.fails("desktop_mouse", "off the screen", action="click", x=1280, y=0)
    await agent.has_called("desktop_")


def needs_its_token(url: str) -> None:
    cookie = f"soundstage-door={urlsplit(url).query.removeprefix('token=')}"
    assert status(url, "/", Cookie=cookie) == 200
    assert {
        status(url, "/"),
        status(url, "/?token=0"),
        status(url, "/", Cookie=f"{cookie}0"),
    } == {401}
    assert status(url, "/websockify", **UPGRADE) == 401
    assert (
        status(
            url, "/websockify", Cookie=cookie, Origin="http://localhost:8000", **UPGRADE
        )
        == 403
    )


async def live_view(agent: Agent, page: Page) -> None:
    with opened("box", "desktop", "--port", DESKTOP) as url:
        needs_its_token(url)
        await page.goto(url)
        await page.wait_for_selector("html.noVNC_connected")
        await page.keyboard.type("live\n", delay=50)
        await until(agent, "grep live left")
        keep("live.png", await page.screenshot())


async def editor(agent: Agent, page: Page) -> None:
    Path("notes.txt").write_text("first\n")
    with opened("box", "editor", "--port", EDITOR) as url:
        needs_its_token(url)
        await page.goto(url)
        await page.get_by_role("button", name="Yes, I trust the authors").click()
        await page.get_by_role("treeitem", name="notes.txt").dblclick()
        await expect(page.locator(".view-lines")).to_contain_text(
            "first", timeout=60_000
        )
        await page.keyboard.type("edited ")
        await page.keyboard.press("Control+s")
        await until(agent, "grep 'edited first' notes.txt")
        keep("editor.png", await page.screenshot())


async def main() -> None:
    path = "--env=PATH=/opt/conda/bin:/usr/local/bin:/usr/sbin:/usr/bin"
    ports = [f"--allow=localhost:{port}" for port in (DESKTOP, EDITOR)]
    async with (
        served("--name=box", "--net=closed", path, *ports) as agent,
        async_playwright() as driver,
    ):
        await agent.does("shell", command="rm /etc/apt/sources.list")
        await programs(agent)
        with opened("box", "browser") as url:
            await desktop(agent)
            page = await (await driver.chromium.connect_over_cdp(url)).new_page()
            page.set_default_timeout(90_000)
            await live_view(agent, page)
            await editor(agent, page)
        # The next browser finds the desktop up.
        await agent.does(
            "shell",
            command="pkill -KILL -x chromium; while pgrep -x chromium; do sleep 0.1; done",
        )
        await agent.does(
            "browser_navigate", url="data:text/html,<title>On the desktop</title>Hello"
        )
        await until(agent, "DISPLAY=:99 xdotool search --name 'On the desktop'")
        await agent.does("desktop_screenshot")
        keep("window.png", agent.pictures[0])


asyncio.run(main())
