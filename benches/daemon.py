#!/usr/bin/env python3
"""Times making a sandbox through the daemon, beside a container through Docker's API.

Run it as `scripts/with-engine benches/daemon.py`. Each is timed from the first request
to the first output of `echo`, over a connection that is already open.
"""

from __future__ import annotations

import argparse
import http.client
import json
import os
import platform
import secrets
import socket
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from startup import build

IMAGE = "debian:test"
AT_ONCE = 50
TOKEN = secrets.token_hex(16)


class Client(http.client.HTTPConnection):
    def send_json(
        self, method: str, path: str, body: object = None
    ) -> http.client.HTTPResponse:
        headers = {
            "authorization": f"Bearer {TOKEN}",
            "content-type": "application/json",
        }
        self.request(method, path, json.dumps(body).encode() if body else b"", headers)
        response = self.getresponse()
        if response.status >= 300:
            sys.exit(f"{method} {path}: {response.status} {response.read()!r}")
        return response

    def ask(self, method: str, path: str, body: object = None) -> Any:
        return json.loads(self.send_json(method, path, body).read() or "null")


class Engine(Client):
    def connect(self) -> None:
        self.sock = socket.socket(socket.AF_UNIX)
        self.sock.connect(os.environ["SOUNDSTAGE_TEST_ENGINE"])


def sandbox(client: Client) -> tuple[float, str]:
    """Gives the time of the first output, and the path that removes it."""
    path = "/v1/sandboxes/" + client.ask("POST", "/v1/sandboxes")["id"]
    events = client.send_json("POST", f"{path}/commands", {"argv": ["echo", "x"]})
    while json.loads(events.readline())["event"] != "stdout":
        pass
    first = time.perf_counter()
    events.read()
    return first, path


def container(client: Client) -> tuple[float, str]:
    config = {"Image": IMAGE, "Cmd": ["echo", "x"], "NetworkDisabled": True}
    path = "/containers/" + client.ask("POST", "/containers/create", config)["Id"]
    attached = Engine("engine")
    output = attached.send_json("POST", f"{path}/attach?stream=1&stdout=1")
    client.ask("POST", f"{path}/start")
    output.read(1)
    first = time.perf_counter()
    attached.close()
    return first, path


def milliseconds(
    connect: Callable[[], Client],
    make: Callable[[Client], tuple[float, str]],
    at_once: int,
) -> list[float]:
    """Nothing is removed until all have had their output."""
    barrier = threading.Barrier(at_once)

    def one(_: int) -> float:
        client = connect()
        client.connect()
        barrier.wait()
        start = time.perf_counter()
        first, path = make(client)
        barrier.wait()
        # Docker cannot remove one that is just ending, even by force.
        if make is container:
            client.ask("POST", f"{path}/wait")
        client.ask("DELETE", path)
        return (first - start) * 1000

    with ThreadPoolExecutor(at_once) as pool:
        return list(pool.map(one, range(at_once)))


def pss_mebibytes(pid: int) -> float:
    """Of a process and all below it."""
    rollup = Path(f"/proc/{pid}/smaps_rollup").read_text()
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    children = [int(child) for each in lists for child in each.read_text().split()]
    own = int(rollup.split("Pss:")[1].split()[0]) / 1024
    return own + sum(map(pss_mebibytes, children))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=100)
    parser.add_argument("--idle", type=int, default=1000)
    parser.add_argument("--binary", type=Path, help="time this one instead of building")
    options = parser.parse_args()
    os.environ.get("SOUNDSTAGE_TEST_ENGINE") or sys.exit(__doc__)
    soundstage = str((options.binary or build()).resolve())

    with ExitStack() as cleanup:
        home = cleanup.enter_context(tempfile.TemporaryDirectory())
        daemon = subprocess.Popen(
            [soundstage, "serve", "--listen", "0", "--backend", "native"],
            env={"HOME": home, "PATH": os.defpath, "SOUNDSTAGE_TOKEN": TOKEN},
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        )
        cleanup.callback(daemon.wait)
        cleanup.callback(daemon.terminate)
        assert daemon.stdout
        address = daemon.stdout.readline().strip().split("//")[1]

        def remove_all() -> None:
            client = Client(address)
            for each in client.ask("GET", "/v1/sandboxes"):
                client.ask("DELETE", f"/v1/sandboxes/{each['id']}")

        cleanup.callback(remove_all)
        kinds: dict[str, Callable[[int], list[float]]] = {
            "Docker": lambda n: milliseconds(lambda: Engine("engine"), container, n),
            "Soundstage": lambda n: milliseconds(lambda: Client(address), sandbox, n),
        }
        alone: dict[str, list[float]] = {name: [] for name in kinds}
        crowded: dict[str, list[float]] = {name: [] for name in kinds}
        for times, at_once, rounds in (alone, 1, options.rounds), (crowded, AT_ONCE, 4):
            for _ in range(rounds):
                for name, kind in kinds.items():
                    time.sleep(0.005 * at_once + 0.1)
                    times[name] += kind(at_once)

        print(f"Linux {platform.release()}, {os.cpu_count()} cores\n")
        print(f"| Through | Alone, median | {AT_ONCE} at once, median | 99th |")
        print("|---|---|---|---|")
        for name in kinds:
            medians = [statistics.median(times[name]) for times in (alone, crowded)]
            slowest = statistics.quantiles(crowded[name], n=100)[98]
            figures = " | ".join(f"{each:.1f} ms" for each in [*medians, slowest])
            print(f"| {name} | {figures} |")

        client = Client(address)
        last = []
        for _ in range(options.idle):
            start = time.perf_counter()
            last.append((sandbox(client)[0] - start) * 1000)
        each = pss_mebibytes(daemon.pid) / options.idle
        print("\nThe targets are 25 ms, 500 ms at the 99th percentile, and 5 MB.")
        print(f"{options.idle} idle sandboxes and the daemon: {each:.2f} MiB PSS each.")
        print(f"The last 100 took {statistics.median(last[-100:]):.1f} ms each.")


if __name__ == "__main__":
    main()
