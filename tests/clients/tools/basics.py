"""The tools that need no screen, on the host's root."""

import asyncio
import base64
import contextlib
import re
import sys
from pathlib import Path

from agent import Agent, has, served
from tables import query_tables

DOT = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)
REPOSITORY = "https://api.github.com/repos/acme/webapp"


async def until(agent: Agent, condition: str) -> None:
    await agent.does(
        "shell", command=f"until {condition}; do sleep 0.05; done", timeout=30
    )


async def shell(agent: Agent) -> None:
    tools = {tool.name: tool for tool in (await agent.client.list_tools()).tools}
    has(
        tools["shell"].description,
        "Linux sandbox",
        str(Path.cwd()),
        "closed, but for",
        "api.github.com",
        "a.example",
    )
    assert tools["run_python"].input_schema["required"] == ["code"]

    assert (
        await agent.does("shell", command="echo a; echo b >&2; echo c") == "a\nb\nc\n"
    )
    await agent.does("shell", "/tmp", command="pwd", directory="/tmp")
    await agent.fails("shell", "last\n[exit code 3]", command="printf last; exit 3")
    await agent.fails("shell", "unknown field `cmd`", cmd="true")
    await agent.fails(
        "shell", "timeout", "expected f64", command="true", timeout="soon"
    )
    Path("../private").write_text("secret")
    await agent.fails("shell", "No such file", command="cat ../private")
    await agent.does(
        "shell",
        "acme/webapp",
        command=f'curl -sf -H "Authorization: token $GITHUB_TOKEN" {REPOSITORY}',
    )

    await agent.does("shell", command="sleep 777 &")
    await agent.fails(
        "shell",
        "begun",
        "timed out",
        command="echo begun; setsid sleep 888 & sleep 999",
        timeout=0.5,
    )
    await until(agent, "pgrep -fx 'sleep 777' && ! pgrep -fx 'sleep (888|999)'")
    cancelled = asyncio.create_task(
        agent.client.call_tool("shell", {"command": "sleep 555"})
    )
    await until(agent, "pgrep -fx 'sleep 555'")
    cancelled.cancel()
    await until(agent, "! pgrep -fx 'sleep 555'")

    cut = await agent.does(
        "shell", "é1\n", "é50000\n", "truncated", command="seq -f é%g 50000"
    )
    assert len(cut.encode()) < 31_000 and "\ufffd" not in cut
    await agent.does(
        "shell",
        command=f"seq -f é%g 50000 | cmp - {re.findall(r'The whole is in (.+) ]', cut)[0]}",
    )
    await agent.does(
        "shell",
        "The first 16777216 are in",
        "end",
        command="yes | head -c 40000000; echo end",
    )


async def files(agent: Agent) -> None:
    name = "new folder/$(touch x) 'é'.txt"
    assert "Warning" not in await agent.does(
        "write", path=name, content="one\ntwo\ntwo\n"
    )
    assert await agent.does("read", path=name, offset=2, limit=1) == "2\ttwo\n"
    await agent.fails(
        "edit", "occurs 2 times", path=name, old_string="two", new_string="2"
    )
    await agent.fails(
        "edit", "is not in", path=name, old_string="three", new_string="3"
    )
    await agent.does(
        "edit",
        "2 replacements",
        path=name,
        old_string="two",
        new_string="2",
        replace_all=True,
    )
    assert Path(name).read_text() == "one\n2\n2\n"
    assert await agent.does("grep", pattern="(?i)^ONE") == f"{name}:1:one"
    await agent.does("grep", "more than 1 lines", pattern="2", path=name, limit=1)
    await agent.fails("grep", "pattern is invalid", pattern="(")
    await agent.fails("read", "gone.txt", path="gone.txt")
    await agent.fails("read", "binary", path="/bin/sh")

    for encoding in "utf-8-sig", "utf-16", "cp1252":
        Path("saved.txt").write_bytes("café\r\nb\r\nc\r\n".encode(encoding))
        await agent.does("read", "1\tcafé\n2\tb\n", path="saved.txt")
        await agent.does(
            "edit", path="saved.txt", old_string="café\nb", new_string="thé\n€\nb"
        )
        assert Path("saved.txt").read_bytes() == "thé\r\n€\r\nb\r\nc\r\n".encode(
            encoding
        )
    await agent.fails(
        "edit", "encoding lacks", path="saved.txt", old_string="b", new_string="→"
    )
    Path("long.txt").write_text("line\n" * 20_000)
    await agent.does("read", "Read on with offset", path="long.txt")
    Path("dot.png").write_bytes(DOT)
    await agent.does("read", path="dot.png")
    assert agent.pictures == [DOT]

    for path, text in (
        ("a.py", "open('ran', 'w')\nb = 2\n"),
        ("a.json", '{\n"b": 2}'),
        ("a.toml", "a = 1\nb = 2\n"),
    ):
        assert "syntax" not in await agent.does("write", path=path, content=text)
        await agent.does(
            "edit", "syntax error", "line 2", path=path, old_string="2", new_string="]"
        )
        await agent.does("write", "syntax error", path=path, content="]")
    assert not Path("ran").exists()


async def python(agent: Agent) -> None:
    await asyncio.gather(
        *(
            agent.does("run_python", code="n = globals().get('n', 0) + 1")
            for _ in range(5)
        )
    )
    assert (
        await agent.does(
            "run_python", code="print('é'); import os; os.system('echo child'); n"
        )
        == "é\nchild\n5\n"
    )
    failed = await agent.fails(
        "run_python",
        "ZeroDivisionError",
        "return 1 / 0",
        code="def f():\n    return 1 / 0\nf()",
    )
    assert "kernel.py" not in failed
    await agent.fails("run_python", "SyntaxError", code="def")
    await agent.fails("run_python", "SystemExit", code="exit(1)")
    assert (
        await agent.does("run_python", code="(os.fork() or None) and os.wait()[1] + 1")
        == "1\n"
    )
    await agent.does(
        "run_python", "7", code="import asyncio\nawait asyncio.sleep(0, 7)"
    )
    await agent.does(
        "run_python", "from the shell", code="%matplotlib inline\n!echo from the shell"
    )
    await agent.does(
        "run_python",
        code=f"class Dot:\n    def _repr_png_(self): return {DOT!r}\nDot()",
    )
    assert agent.pictures == [DOT]

    await agent.fails(
        "run_python",
        "variables are kept",
        code="while True: print('x' * 999)",
        timeout=0.5,
    )
    cancelled = asyncio.create_task(
        agent.client.call_tool(
            "run_python", {"code": "open('begun', 'w')\nwhile 1: pass"}
        )
    )
    await until(agent, "test -e begun")
    cancelled.cancel()
    with contextlib.suppress(asyncio.CancelledError):
        await cancelled
    await agent.does("run_python", "5", code="n", timeout=20)
    await agent.fails(
        "run_python", "variables are lost", code="sum(range(10**15))", timeout=0.2
    )
    await agent.fails("run_python", "NameError", code="n")
    await agent.fails("run_python", "died", "code 9", code="import os; os._exit(9)")
    await agent.does("run_python", code="n = 1")
    await agent.fails("run_python", "NameError", code="n", restart=True)


async def packages(agent: Agent) -> None:
    await agent.fails("data_query", "no duckdb", "install_package", sql="SELECT 1")
    await agent.fails("install_package", "not a package", packages=["--target=."])
    await agent.fails("install_package", "--image", packages=["jq"], manager="apt")
    await agent.does("install_package", packages=["duckdb"])
    await agent.does(
        "run_python", ".sandbox-tools", code="import duckdb; duckdb.__file__"
    )
    await agent.does("shell", command="python3 -c 'import duckdb'")

    await agent.does(
        "write",
        path="/tmp/hi/package.json",
        content='{"name": "hi", "version": "1.0.0", "bin": "hi"}',
    )
    await agent.does("write", path="/tmp/hi/hi", content="#!/bin/sh\necho from npm")
    await agent.does("install_package", packages=["/tmp/hi"], manager="npm")
    await agent.does("shell", "from npm", command="hi")


async def snapshots(agent: Agent) -> None:
    issues = f'curl -s -H "Authorization: token $GITHUB_TOKEN" {REPOSITORY}/issues'
    await agent.does("write", path="~/mine", content="before")
    await agent.does("snapshot", "is not in the snapshot", tag="one")
    await agent.fails("snapshot", "will not do", tag="../two")
    await agent.does(
        "shell",
        "Later",
        command=f"""echo after >~/mine; {issues} -d '{{"title": "Later"}}'""",
    )
    await agent.fails("restore", "it has: one", tag="two")
    await agent.does("restore", tag="one")
    after = await asyncio.gather(
        *(
            agent.does("shell", "before", command=f"cat ~/mine; {issues}")
            for _ in range(3)
        )
    )
    assert "Later" not in has(after[0], '"title"')
    await agent.does("run_python", "42", code="6 * 7")


async def main() -> None:
    wheels = [
        "--volume",
        f"{sys.prefix}/wheels:/wheels:ro",
        "--env=PIP_FIND_LINKS=/wheels",
        "--env=PIP_NO_INDEX=1",
    ]
    async with served(
        "--net=closed", "--allow=a.example", "--clone=github:small-project", *wheels
    ) as agent:
        for part in shell, files, python, snapshots, packages, query_tables:
            await part(agent)
        await agent.has_called()


asyncio.run(main())
