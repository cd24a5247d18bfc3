#!/usr/bin/env python3
"""Times a cold sandbox that runs `true`, beside its peers doing the same.

Docker is among them under `scripts/with-engine`, and `srt` if it is on `PATH`.
The commands take turns, so that a drift in the machine's speed affects all alike.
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
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parent.parent
PEER = "bwrap --unshare-all --ro-bind / / --proc /proc --dev /dev true"
# The others take fifty times as long, and disturb the next command.
SLOW_SHARE = 10
WARM_UP = 20
# The kernel frees namespaces late. This keeps one command's clean-up out of the next's time.
PAUSE_SECONDS = 0.02


def build() -> Path:
    command = ["cargo", "build", "--release", "--locked", "--package", "soundstage"]
    subprocess.run(command, cwd=REPOSITORY, check=True)
    return (
        REPOSITORY / os.environ.get("CARGO_TARGET_DIR", "target") / "release/soundstage"
    )


def every_clone(binary: str) -> str:
    listing = subprocess.check_output([binary, "clone", "list", "-o", "json"])
    return " ".join(f"--clone {clone['name']}" for clone in json.loads(listing))


def milliseconds(argv: list[str]) -> float:
    time.sleep(PAUSE_SECONDS)
    start = time.perf_counter()
    subprocess.run(argv, stdin=subprocess.DEVNULL, check=True)
    return (time.perf_counter() - start) * 1000


def medians(commands: dict[str, str], rounds: int, warm_up: int) -> dict[str, float]:
    times: dict[str, list[float]] = {label: [] for label in commands}
    for _ in range(warm_up + rounds):
        for label, samples in times.items():
            program, *arguments = commands[label].split()
            samples.append(milliseconds([shutil.which(program) or program, *arguments]))
    return {label: statistics.median(each[warm_up:]) for label, each in times.items()}


def slow_peers(soundstage: str) -> dict[str, str]:
    commands = {}
    if shutil.which("srt"):
        commands["`srt true`"] = "srt true"
    if engine := os.environ.get("SOUNDSTAGE_TEST_ENGINE"):
        os.environ["DOCKER_HOST"] = f"unix://{engine}"
        run = "docker run --rm --network none"
        commands[f"`{run}`"] = f"{run} debian:test true"
        ours = "exec --backend docker"
        commands[f"`soundstage {ours}`"] = (
            f"{soundstage} {ours} --image debian:test -- true"
        )
    return commands


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=300)
    parser.add_argument("--binary", type=Path, help="time this one instead of building")
    options = parser.parse_args()

    shutil.which("bwrap") or sys.exit("install bubblewrap, then try again")
    soundstage = str((options.binary or build()).resolve())
    ours = "`soundstage exec -- true`"
    commands = {
        f"`{PEER}`": PEER,
        ours: f"{soundstage} exec -- true",
        "The same with every clone": f"{soundstage} exec {every_clone(soundstage)} -- true",
    }
    with (
        tempfile.TemporaryDirectory() as workspace,
        tempfile.TemporaryDirectory() as home,
    ):
        os.chdir(workspace)
        os.environ["SOUNDSTAGE_HOME"] = home
        times = medians(commands, options.rounds, WARM_UP)
        times |= medians(slow_peers(soundstage), 1 + options.rounds // SLOW_SHARE, 2)

    user = "root" if os.geteuid() == 0 else "an ordinary user"
    print(f"Linux {platform.release()}, {os.cpu_count()} cores, as {user}\n")
    print("| Command | Median | Against bwrap | Against `native` |\n|---|---|---|---|")
    for label, median in times.items():
        ratios = f"{median / times[f'`{PEER}`']:.2f}× | {median / times[ours]:.2f}×"
        print(f"| {label} | {median:.1f} ms | {ratios} |")


if __name__ == "__main__":
    main()
