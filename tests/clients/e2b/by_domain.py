"""The asynchronous SDK, with only E2B_DOMAIN and over TLS."""

import asyncio
import ssl

import httpx
from e2b import AsyncSandbox, PtySize
from expect import WATCH, raises, same

web = httpx.AsyncClient(verify=ssl.create_default_context())


async def serving(**options):
    sandbox = await AsyncSandbox.create(**options)
    await sandbox.files.write("index.html", sandbox.sandbox_id)
    await sandbox.commands.run("python3 -m http.server 3000", background=True)
    await sandbox.commands.run("until curl -s localhost:3000; do sleep 0.1; done")
    return sandbox


async def main():
    public, private = (
        await serving(),
        await serving(network={"allow_public_traffic": False}),
    )
    same((await web.get(f"https://{public.get_host(3000)}")).text, public.sandbox_id)
    url = f"https://{private.get_host(3000)}"
    same((await web.get(url)).status_code, 401)
    same(
        (
            await web.get(
                url, headers={"e2b-traffic-access-token": private.traffic_access_token}
            )
        ).status_code,
        200,
    )
    same((await web.get(public.download_url("index.html"))).text, public.sandbox_id)
    # What opens the ports gives no commands, and nothing of the daemon's own.
    for path in ("/health", "/files?path=index.html", "/metrics"):
        same(
            (await web.get(f"https://{public.get_host(49983)}{path}")).status_code, 401
        )
    interpreter = await web.post(f"https://{public.get_host(49999)}/execute")
    same(interpreter.status_code, 401)

    sandbox, events = await AsyncSandbox.connect(private.sandbox_id), asyncio.Queue()
    watcher = await sandbox.files.watch_dir("", events.put, recursive=True)
    await sandbox.files.write("a/b", b"\0")
    while (event := await asyncio.wait_for(events.get(), 60)).name != "a/b":
        same(event.name, "a")
    await watcher.stop()
    async with asyncio.timeout(60):
        while (
            WATCH
            in (await sandbox.commands.run("cat /proc/[0-9]*/cmdline; true")).stdout
        ):
            await asyncio.sleep(0.05)

    results = await asyncio.gather(
        *(sandbox.commands.run(f"echo {number}") for number in range(20))
    )
    same([int(result.stdout) for result in results], list(range(20)))
    reader = await sandbox.commands.run("tr a-z A-Z", background=True, stdin=True)
    await reader.send_stdin("loud")
    await reader.close_stdin()
    same((await reader.wait()).stdout, "LOUD")
    shown = []
    terminal = await sandbox.pty.create(PtySize(rows=11, cols=77), shown.append)
    await sandbox.pty.send_stdin(terminal.pid, b"stty size; exit\n")
    await terminal.wait()
    assert b"11 77" in b"".join(shown), shown

    same(
        (await sandbox.pause(), await (await sandbox.connect()).is_running()),
        (True, True),
    )
    sleeper = await sandbox.commands.run("sleep 99", background=True)
    await sandbox.kill()
    with raises(Exception, "sandbox"):
        await sleeper.wait()
    same(
        [info.sandbox_id for info in await AsyncSandbox.list().next_items()],
        [public.sandbox_id],
    )


asyncio.run(main())
