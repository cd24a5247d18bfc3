#!/usr/bin/env python3
"""Times the `kubernetes` backend beside `kubectl`, and what it costs the process that
has the gateway.

Run it as `scripts/with-engine scripts/with-cluster benches/cluster.py`. The cluster shares
this machine's processors, so the costs are that one process's own processor time.
"""

from __future__ import annotations

import argparse
import json
import os
import platform
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from daemon import TOKEN, Client, pss_mebibytes, sandbox
from live import medians, output, seconds, zeros
from startup import build

PEER = "kubectl exec"
REQUESTS = 2000
MEBIBYTES = 256
SCENARIO = """## Prompt
Go.
## Criteria
- [D] Ends => `exit_code == 0`
## Config
clones: github
seed: stale-issues
timeout: 900
"""
ISSUE = "https://api.github.com/repos/acme/webapp/issues/2"


def enter_the_nodes_network(cluster: Path) -> None:
    if (cluster / "network").stat().st_ino != os.stat("/proc/self/ns/net").st_ino:
        enter = ["nsenter", f"--net={cluster}/network", sys.executable, *sys.argv]
        os.execvp(enter[0], enter)


def live_commands(soundstage: str, rounds: int) -> None:
    output(soundstage, "exec", "--name", "box", "--", "true")
    pod = output("kubectl", "get", "pods", "-o", "name")
    prefixes = {
        PEER: ["kubectl", "exec", pod, "-c", "sandbox", "--"],
        "soundstage exec --name": [soundstage, "exec", "--name", "box", "--"],
    }
    medians(prefixes, ["true"], 5)
    quick = medians(prefixes, ["true"], rounds)
    bulk = medians(prefixes, zeros(MEBIBYTES), 3, MEBIBYTES << 20)
    print(f"| In a live pod | `true` | Faster by | {MEBIBYTES} MiB of stdout |")
    print("|---|---|---|---|")
    for name in prefixes:
        print(
            f"| `{name}` | {quick[name] * 1000:.1f} ms "
            f"| {quick[PEER] / quick[name]:.1f}× | {bulk[name]:.2f} s |"
        )
    output(soundstage, "rm", "box")


def cold_starts(soundstage: str) -> None:
    ours, theirs = [], []
    for number in range(5):
        ours.append(seconds([soundstage, "exec", "--", "true"]))
        start, name = time.perf_counter(), f"bare-{number}"
        output("kubectl", "run", name, "--image=debian:test", "--", "sleep", "inf")
        output("kubectl", "wait", "--for=condition=Ready", f"pod/{name}")
        theirs.append(time.perf_counter() - start)
        output("kubectl", "delete", "pod", name, "--now")
    print(f"\nA cold `exec -- true`: {statistics.median(ours):.1f} s.")
    print(f"A bare pod, until it is ready: {statistics.median(theirs):.1f} s.")


def warm_starts(soundstage: str, size: int) -> None:
    with subprocess.Popen(
        [soundstage, "serve", "--listen", "0", "--warm", str(size)],
        env={**os.environ, "SOUNDSTAGE_TOKEN": TOKEN},
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
    ) as daemon:
        assert daemon.stdout
        address = daemon.stdout.readline().strip().split("//")[1]
        times, paths, full = [], [], f"warm_pods {size}\n".encode()
        try:
            for _ in range(20):
                client = Client(address)
                while full not in client.send_json("GET", "/metrics").read():
                    time.sleep(0.2)
                start = time.perf_counter()
                first, path = sandbox(client)
                times.append((first - start) * 1000)
                paths.append(path)
                time.sleep(1)
            each = pss_mebibytes(daemon.pid) / len(paths)
        finally:
            for path in paths:
                Client(address).ask("DELETE", path)
            daemon.terminate()
    print(
        f"From the warm pool, to the first output: {statistics.median(times):.1f} ms, "
        f"and {max(times):.1f} ms at worst. Each then takes {each:.1f} MiB PSS here."
    )


def suite(
    soundstage: str, runs: int, at_once: int, script: str, *more: str
) -> tuple[float, float, float]:
    """Gives the time, the processor time and the peak MiB of one `run`."""
    counts = ["-n", str(runs), "--parallel", str(at_once)]
    argv = [soundstage, "run", "a.md", *counts, "--image=clients:test", *more]
    with tempfile.TemporaryFile() as report:
        start = time.perf_counter()
        argv += ["--no-save", "-o", "json", "--", "sh", "-c", script]
        process = subprocess.Popen(argv, stdout=report)
        _, status, usage = os.wait4(process.pid, 0)
        elapsed = time.perf_counter() - start
        if status:
            report.seek(0)
            every = json.load(report)["scenarios"][0]["runs"]
            sys.exit(f"a run failed: {next(it for it in every if it['score'] != 100)}")
    return elapsed, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def costs(soundstage: str, runs: int) -> None:
    Path("a.md").write_text(SCENARIO)
    elapsed, busy, peak = suite(soundstage, runs, 20, f"curl -sSf {ISSUE}")
    print(f"\n{runs} runs, 20 at once: {elapsed:.0f} s, and a peak of {peak:.0f} MiB.")
    each = busy / runs
    print(f"Processor time for a run: {each * 1000:.0f} ms.")

    asking = f"curl -sSf '{ISSUE}#[1-{REQUESTS}]' >/dev/null"
    elapsed, busy, _ = suite(soundstage, 4, 4, asking)
    print(
        f"For a request to a clone: {(busy / 4 - each) / REQUESTS * 1000:.2f} ms. "
        f"Four pods made {4 * REQUESTS} in {elapsed:.0f} s, their start included."
    )

    with open("../big", "wb") as big:
        big.truncate(MEBIBYTES << 20)
    serve = [sys.executable, "-m", "http.server", "-b", "127.0.0.1", "-d", "..", "8000"]
    quiet = subprocess.DEVNULL
    with subprocess.Popen(serve, stdout=quiet, stderr=quiet) as server:
        try:
            fetching = "curl -sSf -o /dev/null localhost:8000/big"
            elapsed, busy, _ = suite(
                soundstage, 4, 4, fetching, "--allow=localhost:8000"
            )
        finally:
            server.terminate()
    print(
        f"For a GiB that passes through: {(busy - 4 * each) * 256 / MEBIBYTES:.1f} s. "
        f"Four pods fetched {4 * MEBIBYTES} MiB in {elapsed:.0f} s, likewise."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=100)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--binary", type=Path, help="time this one instead of building")
    options = parser.parse_args()
    cluster = Path(os.environ.get("SOUNDSTAGE_TEST_CLUSTER") or sys.exit(__doc__))
    enter_the_nodes_network(cluster)
    soundstage = str((options.binary or build()).resolve())

    with ExitStack() as cleanup:
        home = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        (home / "project").mkdir()
        os.chdir(home / "project")
        # The other address leads through a forwarder.
        config = (cluster / "kubeconfig").read_text()
        (home / "kubeconfig").write_text(config.replace("127.0.0.1:6443", "10.96.0.1"))
        os.environ.update(
            HOME=str(home),
            PATH=f"{cluster}/bin:{os.environ['PATH']}",
            KUBECONFIG=f"{home}/kubeconfig",
            SOUNDSTAGE_HOME=f"{home}/state",
            SOUNDSTAGE_BACKEND="kubernetes",
            SOUNDSTAGE_IMAGE="debian:test",
            SOUNDSTAGE_INIT_IMAGE="busybox:test",
            SOUNDSTAGE_PIDS="none",
            SOUNDSTAGE_CPU_REQUEST="0.01",
        )
        print(f"Linux {platform.release()}, {os.cpu_count()} cores\n")
        live_commands(soundstage, options.rounds)
        cold_starts(soundstage)
        warm_starts(soundstage, 2)
        costs(soundstage, options.runs)
        print("\nThe targets are 10× in a live pod, and 100 ms from the warm pool.")


if __name__ == "__main__":
    main()
