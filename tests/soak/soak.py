"""Makes and ends sandboxes while the CLI, keepers, guests, the daemon and the Docker
engine are killed at random. Then nothing may be left, and no acknowledged write lost.
Last, four workloads misbehave in limited sandboxes, whose neighbour must answer.
"""

from __future__ import annotations

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from machine import DAEMON, Fault, Machine, eventually, kill, processes

# The options of each kind of sandbox, whether it has a name, and its share.
KINDS = [
    (["--backend=native"], False, 66),
    (["--backend=native", "--cow"], False, 8),
    (["--backend=native"], True, 14),
    ([f"--remote={DAEMON}"], True, 6),
    ([f"--remote={DAEMON}"], False, 3),
    (["--backend=docker"], True, 1),
    (["--backend=docker"], False, 2),
]
ASK = 'curl -sf -H "Authorization: token $GITHUB_TOKEN" api.github.com/user/repos'
# Each script, and the exit codes that say that a limit ended it.
NUISANCES = {
    "fork bomb": ("b() { b | b & }; b; while :; do :; done", [124]),
    "memory hog": ("while :; do tail /dev/zero; done", [124, 137]),
    "disk filler": ("cat /dev/zero >~/file", [125]),
    "output flood": ("yes", [124]),
}
LIMITS = ["--memory=256m", "--cpus=1", "--pids=256", "--disk=200m", "--timeout=10s"]


def life(machine: Machine, number: int) -> bool:
    """Of one sandbox. Says whether a write was acknowledged."""
    shares = [share for *_, share in KINDS]
    options, is_named, _ = random.Random(number).choices(KINDS, shares)[0]
    name = f"box{number}"
    if not is_named:
        Path(name).mkdir()
        argv = ["shell", *options, f"--workspace={name}", "-c", f"echo {name} >file"]
        if machine.run(*argv).returncode or "--cow" in options:
            return False
        if not Path(name, "file").exists():
            raise Fault(f"{name} {options} lost its write to the workspace")
        return True

    shell = ["shell", *options, f"--name={name}", "--workspace=empty", "--clone=github"]
    write = f"""echo {name} >~/file && {ASK} -d '{{"name": "{name}"}}'"""
    is_written = machine.run(*shell, "-c", write).returncode == 0
    if is_written:
        file, listing = machine.insist(
            *shell, "-c", f"echo $(cat ~/file); {ASK}"
        ).split("\n", 1)
        if [file, *(repo["name"] for repo in json.loads(listing))] != [name, name]:
            raise Fault(f"{name} {options} lost a write: {file!r} {listing[:200]}")
    remote = [option for option in options if "remote" in option]
    machine.insist("rm", *remote, name, unless="no sandbox")
    return is_written


def kill_clients_keepers_and_guests(
    machine: Machine, done: threading.Event, killed: Counter[str]
) -> None:
    while not done.wait(0.15):
        kind = random.choice(["CLI", "keeper", "guest"])
        if kind == "CLI":
            with machine.lock:
                pids = [client.pid for client in machine.clients]
        elif kind == "keeper":
            pids = [pid for pid, line in processes().items() if " keep " in line]
        else:
            pids = [pid for pid in processes() if is_a_guest(pid)]
        if pids:
            kill(random.choice(pids))
            killed[kind] += 1


def is_a_guest(pid: int) -> bool:
    with suppress(OSError):
        status = Path(f"/proc/{pid}/status").read_text()
        return f"NSpid:\t{pid}\t1\n" in status
    return False


def kill_servers(machine: Machine, done: threading.Event, killed: Counter[str]) -> None:
    while not done.wait(random.uniform(2, 10)):
        kind = random.choice(["daemon", "daemon", "engine"])
        server = machine.daemon if kind == "daemon" else machine.engine
        server.kill()
        server.wait()
        killed[kind] += 1
        (machine.start_daemon if kind == "daemon" else machine.start_engine)()


def storm(machine: Machine, count: int, at_once: int) -> list[str]:
    done, started = threading.Event(), time.monotonic()
    killed: Counter[str] = Counter()
    with ThreadPoolExecutor(2) as killers, ThreadPoolExecutor(at_once) as pool:
        killing = [
            killers.submit(killer, machine, done, killed)
            for killer in (kill_clients_keepers_and_guests, kill_servers)
        ]
        lives = [pool.submit(life, machine, number) for number in range(count)]
        errors = [each.exception() for each in lives]
        done.set()
        errors += [each.exception() for each in killing]
    writes = sum(each.result() for each in lives if not each.exception())
    print(
        f"{count} sandboxes in {time.monotonic() - started:.0f} s. Killed: {dict(killed)}"
    )
    print(f"{writes} acknowledged writes were read back.", flush=True)
    return [repr(error) for error in errors if error]


def settle(machine: Machine) -> None:
    """What a killed process left is removed by the next start of its kind."""
    for options, _, _ in KINDS:
        machine.insist("exec", *options, "--workspace=empty", "--", "true")
    machine.insist("ls")
    machine.insist("ls", f"--remote={DAEMON}")


def exceptions(machine: Machine) -> None:
    """What is known to stay. The daemon keeps a sandbox whose changes were not fetched."""
    settle(machine)
    remote = f"--remote={DAEMON}"
    listed = json.loads(machine.insist("ls", remote, "-o", "json"))
    kept = [each["id"] for each in listed if each["name"] == each["id"]]
    for name in kept:
        machine.insist("rm", remote, name)
    print(f"Sandboxes that the daemon kept for their changes: {len(kept)}.")
    print(f"Containers that the engine forgot: {machine.clear_the_engines_strays()}.")


def leftovers(machine: Machine, before: dict[str, set[str]]) -> list[str]:
    left: list[str] = []

    def is_clean() -> bool:
        settle(machine)
        extra = {kind: now - before[kind] for kind, now in machine.inventory().items()}
        left[:] = [
            f"{len(each)} {kind} are left: {sorted(each)[:8]}"
            for kind, each in extra.items()
            if each
        ]
        return not left

    with suppress(Fault):
        eventually("nothing is left", is_clean)
    return left


def neighbours(machine: Machine) -> None:
    ask = ["exec", "--name=neighbour", "--workspace=empty", "--", "echo", "here"]
    machine.insist(*ask)
    for name, (script, codes) in NUISANCES.items():
        argv = [
            machine.binary,
            "exec",
            "--workspace=empty",
            *LIMITS,
            "--",
            "bash",
            "-c",
            script,
        ]
        times: list[float] = []
        null = subprocess.DEVNULL
        with subprocess.Popen(argv, stdin=null, stdout=null, stderr=null) as nuisance:
            while not times or nuisance.poll() is None:
                start = time.perf_counter()
                if (ran := machine.run(*ask)).stdout != "here\n":
                    raise Fault(f"beside a {name}, the neighbour said: {ran.stderr}")
                times.append((time.perf_counter() - start) * 1000)
                time.sleep(0.02)
        if nuisance.returncode not in codes:
            raise Fault(
                f"the {name} ended with {nuisance.returncode}, not at its limit"
            )
        print(
            f"Beside the {name}: {len(times)} answers, the slowest in {max(times):.0f} ms."
        )
    machine.insist("rm", "neighbour")


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/soak", description=__doc__)
    parser.add_argument("--count", type=int, default=10_000)
    parser.add_argument("--at-once", type=int, default=50)
    parser.add_argument("--binary", type=Path, default="target/release/soundstage")
    options = parser.parse_args()
    if os.getppid() != 1 or len(processes()) > 2:
        sys.exit(
            "run it through scripts/soak, which keeps other processes out of reach"
        )

    top = Path(tempfile.mkdtemp(prefix="soak."))
    print(f"After a fault, its files and logs stay in {top}.")
    machine = Machine(options.binary.resolve(), top)
    try:
        Path("empty").mkdir()
        settle(machine)
        time.sleep(1)
        before = machine.inventory()
        faults = storm(machine, options.count, options.at_once)
        neighbours(machine)
        exceptions(machine)
        faults += leftovers(machine, before)
    finally:
        machine.close()
    if "panicked" in (top / "daemon.log").read_text():
        faults.append("the daemon panicked")
    if faults:
        sys.exit("\n".join([f"{len(faults)} faults:", *faults[-40:]]))
    subprocess.run(["rm", "-rf", "--one-file-system", top], check=True)
    print("Nothing else is left, and nothing was lost.")


if __name__ == "__main__":
    main()
