"""The dashboard in headless Chromium. With `apps`, the desktop and the editor that it links to."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import httpx2
from playwright.sync_api import expect, sync_playwright

URL, TOKEN = os.environ["SOUNDSTAGE_REMOTE"], os.environ["SOUNDSTAGE_TOKEN"]
MARKUP = "<img src=x onerror=alert(1)>"
api = httpx2.Client(base_url=f"{URL}/v1", headers={"x-api-key": TOKEN}, timeout=120)


def keep(page, name):
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=Path(folder, f"dashboard-{name}.png"))


def run(script):
    command = {"script": script, "timeout": "90"}
    assert '"code":0' in api.post("/sandboxes/demo/commands", json=command).text


def tab(page, name):
    page.get_by_role("link", name=name, exact=True).click()
    return page.locator(".panel")


def log_in(page):
    assert page.goto(URL).status == 401
    page.get_by_label("Token").fill("wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_have_text("the token is wrong or missing")
    keep(page, "login")
    page.get_by_label("Token").fill(TOKEN)
    page.keyboard.press("Enter")


def terminal(page):
    screen = tab(page, "Terminal")
    expect(screen).to_contain_text("$")
    screen.click()
    page.keyboard.type("seq 200; sleep 99\n")
    expect(screen).to_contain_text("199")
    page.keyboard.press("Control+c")
    page.keyboard.type(f"clear; printf '\\e[32m%s\\e[m\\n' $((6 * 7))é '{MARKUP}'\n")
    expect(screen.get_by_text("42é")).to_have_css("color", "rgb(143, 214, 148)")
    page.keyboard.type("ls --color -la; stty size >~/size\n")
    run("until [ -s ~/size ]; do sleep 0.1; done; test $(cut -d' ' -f2 ~/size) -gt 90")
    page.reload()
    expect(screen).to_contain_text("42é")
    keep(page, "terminal")


def panels(page):
    spec = {"name": "demo", "clones": ["github:small-project"], "net": "closed"}
    api.post("/sandboxes", json={**spec, "workspace": os.getcwd(), "cow": True})
    page.get_by_role("link", name="demo").click()
    terminal(page)

    panel = tab(page, "Traffic")
    issues = "https://api.github.com/repos/acme/webapp/issues"
    run(f"""curl -H "Authorization: Bearer $GH_TOKEN" {issues} -d '{{"title": "{MARKUP}"}}'
        curl {issues}/1; curl public.test; echo new >>notes.txt; touch '{MARKUP}'
        python3 -m http.server 8000 &""")
    expect(panel.locator("td.refused")).to_have_count(1)
    expect(panel).to_contain_text("POST api.github.com/repos/acme/webapp/issues")
    keep(page, "traffic")
    page.get_by_label("Only refusals").check()
    expect(panel.locator("tbody tr")).to_have_count(1)

    expect(tab(page, "Workspace").locator("div.added").last).to_have_text("+new")
    expect(panel).to_contain_text(MARKUP)
    keep(page, "workspace")
    expect(tab(page, "Clones")).to_contain_text(f"created issues {MARKUP}")
    keep(page, "clones")
    with page.context.expect_page() as opened:
        tab(page, "Ports").get_by_role("link", name="Open").click()
    expect(opened.value.locator("body")).to_contain_text("notes.txt")
    keep(page, "ports")

    page.get_by_role("button", name="Pause").click()
    expect(panel).to_contain_text("It is paused")
    assert api.get("/sandboxes/demo").json()["state"] == "paused"


def reports(page):
    Path("a.md").write_text(
        "# Says hi\n## Prompt\nGo.\n## Criteria\n- [D] Hi => `answer == 'hi'`"
    )
    local = {**os.environ, "SOUNDSTAGE_HOME": str(Path.home() / "daemon")}
    scored = ["soundstage", "run", "--remote=none", "a.md", "--", "echo", "hi"]
    subprocess.run(scored, env=local, check=True)
    assert api.get("/reports/..%2F..%2Ftokens").status_code == 404
    tab(page, "Scenario reports").get_by_role("link").click()
    report = page.frame_locator("iframe")
    expect(report.locator("h1")).to_have_text("1 of 1 scenario passed")
    keep(page, "report")


def make_and_remove(page):
    page.get_by_role("button", name="New sandbox").click()
    page.get_by_label("Name").fill("made")
    page.get_by_role("button", name="Make it").click()
    expect(tab(page, "Workspace")).to_contain_text("has 0 entries")
    page.once("dialog", lambda question: question.accept())
    page.get_by_role("button", name="Remove").click()
    expect(page.get_by_label("Sandboxes")).not_to_contain_text("made")
    assert api.get("/sandboxes/made").status_code == 404


def apps(page):
    api.post("/sandboxes", json={"name": "demo"})
    run("echo first >notes.txt")
    page.get_by_role("link", name="demo").click()
    tab(page, "Ports")

    def start(name):
        page.get_by_role("button", name=f"Start the {name}").click()
        with page.context.expect_page() as opened:
            page.get_by_role("link", name=f"Open the {name}").click()
        return opened.value

    desktop = start("desktop")
    desktop.wait_for_selector("html.noVNC_connected")
    editor = start("editor")
    editor.get_by_role("button", name="Yes, I trust the authors").click()
    editor.get_by_role("treeitem", name="notes.txt").dblclick()
    expect(editor.locator(".view-lines")).to_contain_text("first")
    keep(editor, "editor")


expect.set_options(timeout=60_000)
with sync_playwright() as driver:
    browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
    context = browser.new_context(viewport={"width": 1200, "height": 640})
    context.set_default_timeout(120_000)
    page, hosts, problems = context.new_page(), set(), []
    page.on("request", lambda request: hosts.add(request.url[: len(URL)]))
    page.on("pageerror", lambda error: problems.append(error))
    log_in(page)
    for part in [apps] if "apps" in sys.argv else [panels, reports, make_and_remove]:
        part(page)
    assert (hosts, problems, page.locator("img").count()) == ({URL}, [], 0), problems
