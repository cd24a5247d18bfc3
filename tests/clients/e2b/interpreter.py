"""The code interpreter's SDK."""

import asyncio
import os

import httpx
from e2b import NotFoundException, SandboxException, TimeoutException
from e2b_code_interpreter import AsyncSandbox, Sandbox
from expect import raises, same

PICTURE = """class Picture:
    def _repr_png_(self): return b'\\x89PNG'
    def _repr_html_(self): return '<b>'
display(Picture())"""

with Sandbox.create() as sandbox:
    printed = []
    ran = sandbox.run_code(
        "import os, sys; x = 6; print('out'); print('err', file=sys.stderr)",
        on_stdout=printed.append,
    )
    logs = ["".join(ran.logs.stdout), "".join(ran.logs.stderr)]
    same((logs, printed[0].line[:3]), (["out\n", "err\n"], "out"))
    ran = sandbox.run_code("x * int(os.environ['BY'])", envs={"BY": "7"})
    same((ran.text, ran.execution_count), ("42", 2))
    shown = sandbox.run_code(PICTURE).results[0]
    same((shown.png, shown.html, shown.is_main_result), ("iVBORw==", "<b>", False))
    error = sandbox.run_code("x / 0").error
    same((error.name, "x / 0" in error.traceback), ("ZeroDivisionError", True))

    with raises(TimeoutException):
        sandbox.run_code("while True: pass", timeout=1)
    same(sandbox.run_code("x").text, "6")
    with raises(SandboxException, "does not support running js"):
        sandbox.run_code("1", language="js")

    sandbox.files.write("/tmp/note", "kept")
    other = sandbox.create_code_context(cwd="/tmp")
    same(sandbox.run_code("x", context=other).error.name, "NameError")
    sandbox.run_code("y = 1", context=other)
    sandbox.restart_code_context(other)
    ran = sandbox.run_code("open('note').read(), 'y' in dir()", context=other)
    same(ran.text, "('kept', False)")
    same([each.id for each in sandbox.list_code_contexts()], ["default", other.id])
    sandbox.remove_code_context(other)
    with raises(NotFoundException, "no context"):
        sandbox.run_code("1", context=other)

    # The id of a public sandbox opens its ports, and must run no code.
    for path, name in (
        ("execute", sandbox.sandbox_id),
        ("contexts", sandbox.sandbox_id[:20]),
    ):
        headers = {"e2b-sandbox-id": name, "e2b-sandbox-port": "49999"}
        url = f"{os.environ['E2B_SANDBOX_URL']}/{path}"
        same(httpx.post(url, headers=headers, json={"code": "1"}).status_code, 401)
    same(sandbox.run_code("os._exit(1)").error.name, "KernelDied")


async def main():
    private = {"allow_public_traffic": False}
    async with await AsyncSandbox.create(network=private) as sandbox:
        context = await sandbox.create_code_context()
        same((await sandbox.run_code("1 + 1", context=context)).text, "2")


asyncio.run(main())
