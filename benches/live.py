#!/usr/bin/env python3
"""Times commands in a live sandbox, beside `docker exec` in a live container.

Run it as `scripts/with-engine benches/live.py`. The commands take turns, so that a drift in
the machine's speed affects all alike.
"""

from __future__ import annotations

import argparse
import json
import os
import platform
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from startup import build

IMAGE = "debian:test"
PEER = "docker exec"
WARM_UP = 5
BUFFER = bytearray(1 << 20)


def output(*argv: str) -> str:
    return subprocess.check_output(argv, stdin=subprocess.DEVNULL, text=True).strip()


def zeros(mebibytes: int) -> list[str]:
    return ["dd", "if=/dev/zero", "bs=1M", f"count={mebibytes}", "status=none"]


def seconds(argv: list[str], expected: int = 0) -> float:
    """Reads the command's stdout from a pipe, and checks its length."""
    program, length = shutil.which(argv[0]) or argv[0], 0
    reader, writer = os.pipe()
    null = (os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0)
    streams = [null, (os.POSIX_SPAWN_DUP2, writer, 1)]
    environment = dict(os.environ)
    start = time.perf_counter()
    pid = os.posix_spawn(program, argv, environment, file_actions=streams)
    os.close(writer)
    while count := os.readv(reader, [BUFFER]):
        length += count
    status = os.waitpid(pid, 0)[1]
    elapsed = time.perf_counter() - start
    os.close(reader)
    if status or length != expected:
        sys.exit(f"{argv} ended with status {status} after {length} bytes")
    return elapsed


def medians(
    prefixes: dict[str, list[str]], argv: list[str], rounds: int, expected: int = 0
) -> dict[str, float]:
    times: dict[str, list[float]] = {name: [] for name in prefixes}
    for _ in range(rounds):
        for name, prefix in prefixes.items():
            time.sleep(0.02)
            times[name].append(seconds(prefix + argv, expected))
    return {name: statistics.median(samples) for name, samples in times.items()}


def peak_mebibytes(pid: int) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) / 1024


def peaks(prefix: list[str], keeper: int, mebibytes: int) -> str:
    """Of the client, while its command waits after the output, and of the keeper."""
    argv = [*prefix, "sh", "-c", " ".join(zeros(mebibytes)) + "; cat"]
    with subprocess.Popen(
        argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as client:
        assert client.stdout
        for _ in range(mebibytes):
            client.stdout.read(1 << 20)
        return f"{peak_mebibytes(client.pid):.1f} + {peak_mebibytes(keeper):.1f} MiB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=200)
    parser.add_argument("--binary", type=Path, help="time this one instead of building")
    options = parser.parse_args()
    engine = os.environ.get("SOUNDSTAGE_TEST_ENGINE") or sys.exit(__doc__)
    soundstage = str((options.binary or build()).resolve())

    with ExitStack() as cleanup:
        home = cleanup.enter_context(tempfile.TemporaryDirectory())
        os.environ.update(HOME=home, SOUNDSTAGE_HOME=f"{home}/state")
        os.environ["DOCKER_HOST"] = f"unix://{engine}"
        output("git", "init", "--quiet", f"{home}/project")
        os.chdir(f"{home}/project")

        run = ["run", "--detach", "--network=none", IMAGE, "sleep", "infinity"]
        container = output("docker", *run)
        cleanup.callback(output, "docker", "rm", "--force", container)
        prefixes = {PEER: ["docker", "exec", container]}
        for name, more in {"native": [], "docker": ["--image", IMAGE]}.items():
            start = [soundstage, "exec", "--name", name]
            output(*start, "--backend", name, *more, "--", "true")
            cleanup.callback(output, soundstage, "rm", name)
            prefixes[name] = [*start, "--"]

        medians(prefixes, ["true"], WARM_UP)
        quick = medians(prefixes, ["true"], options.rounds)
        bulk = medians(prefixes, zeros(1024), 7, 1 << 30)
        version = output("docker", "version", "--format", "{{.Server.Version}}")
        print(f"Linux {platform.release()}, {os.cpu_count()} cores, Engine {version}\n")
        print("| In | `true` | Faster by | 1 GiB of stdout | Faster by |")
        print("|---|---|---|---|---|")
        for name in prefixes:
            print(
                f"| `{name}` | {quick[name] * 1000:.1f} ms | {quick[PEER] / quick[name]:.1f}× "
                f"| {bulk[name]:.2f} s | {bulk[PEER] / bulk[name]:.1f}× |"
            )
        print("\nThe targets are 15× and 3×. Peak memory of the client + the keeper:\n")
        for listed in json.loads(output(soundstage, "ls", "-o", "json")):
            for size in (64, 4096):
                used = peaks(prefixes[listed["name"]], listed["pid"], size)
                print(f"- `{listed['name']}`, {size} MiB of stdout: {used}")


if __name__ == "__main__":
    main()
