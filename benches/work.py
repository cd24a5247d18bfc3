#!/usr/bin/env python3
"""Times a C build inside and outside, `fork`, and four jobs at two sizes."""

from __future__ import annotations

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from live import medians, output, peak_mebibytes, seconds
from startup import build

HEADERS = "".join(f"#include <{name}.h>\n" for name in ("stdio", "stdlib", "string"))
FUNCTION = """int f%s(char *text, int n) {
  for (int i = 0; i < n; i++) n += strlen(text + i) > 3 ? printf("%%d", i * n) : rand();
  return n;
}
"""
MAKEFILE = "CFLAGS = -O2\nmain: $(patsubst %.c,%.o,$(wildcard *.c))\n"
REPOSITORY = "api.github.com/repos/acme/app"


def compile_c(soundstage: str, rounds: int) -> None:
    for file in range(40):
        functions = (FUNCTION % f"{file}_{number}" for number in range(10))
        Path(f"part{file}.c").write_text(HEADERS + "".join(functions))
    Path("main.c").write_text("int main(void) { return 0; }\n")
    Path("Makefile").write_text(MAKEFILE)
    prefixes = {"outside": [], "inside": [soundstage, "exec", "--"]}
    outside, inside = medians(prefixes, ["make", "-sB"], rounds).values()
    print(
        f"A build of 41 C files: {outside * 1000:.0f} ms outside, and {inside * 1000:.0f} ms "
        f"in a cold sandbox, or {inside / outside - 1:+.1%}. The target is 5%."
    )


def seed(issues: int) -> str:
    listed = [{"title": f"Issue {number}", "body": "Text"} for number in range(issues)]
    repos = [{"name": "acme/app", "issues": listed}]
    Path("seed.json").write_text(json.dumps({"repos": repos}))
    return "--clone=github:./seed.json"


def fork(soundstage: str, rounds: int) -> None:
    fill = f"""cd; for n in $(seq 100); do head -c 1000000 /dev/urandom >$n; done
        curl -sf -H "Authorization: token $GITHUB_TOKEN" {REPOSITORY}/issues -d '{{"title": "a"}}'"""
    output(soundstage, "shell", "--name=box", "--cow", seed(10_000), "-c", fill)
    times = []
    for _ in range(rounds):
        start = time.perf_counter()
        subprocess.run(
            [soundstage, "fork", "box", "new"], check=True, capture_output=True
        )
        times.append((time.perf_counter() - start) * 1000)
        output(soundstage, "rm", "new")
    output(soundstage, "rm", "box")
    print(
        f"`fork` with 100 MB in 100 files, and 10,000 issues: "
        f"{statistics.median(times):.0f} ms. The target is 250 ms."
    )


def cost(*argv: str) -> tuple[float, float]:
    """Seconds, and the peak MiB of that process alone."""
    start, peak = time.perf_counter(), 0.0
    with subprocess.Popen(
        argv, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL
    ) as it:
        while it.poll() is None:
            try:
                peak = peak_mebibytes(it.pid)
            except IndexError:
                pass  # It has just ended.
            time.sleep(0.002)
    if it.returncode:
        raise SystemExit(f"{argv} failed")
    return time.perf_counter() - start, peak


def scale(soundstage: str) -> None:
    def files(count: int) -> tuple[float, float]:
        for number in range(count):
            Path(f"../tree/{number // 20}").mkdir(parents=True, exist_ok=True)
            Path(f"../tree/{number // 20}/{number}").write_text("text")
        make = ["exec", "--name=box", "--workspace=../tree", "--cow", "touch", "a"]
        made = seconds([soundstage, *make])
        compared, peak = cost(soundstage, "diff", "box")
        output(soundstage, "rm", "box")
        return made + compared, peak

    def records(count: int) -> tuple[float, float]:
        return cost(soundstage, "exec", seed(count), "--", "curl", "-sf", REPOSITORY)

    def entries(count: int) -> tuple[float, float]:
        ask = ["--", "curl", "-sf", f"{REPOSITORY}?n=[1-{count}]"]
        return cost(soundstage, "exec", seed(1), "--trace=../trace.json", *ask)

    def sandboxes(count: int) -> tuple[float, float]:
        names = [f"box{number}" for number in range(count)]
        made = sum(seconds([soundstage, "exec", "--name", it, "true"]) for it in names)
        removed, peak = cost(soundstage, "rm", *names)
        return made + removed, peak

    jobs: dict[str, tuple[Callable[[int], tuple[float, float]], int]] = {
        "Files in a `--cow` workspace, made and then compared": (files, 5000),
        "Issues in a seed": (records, 2000),
        "Requests in a trace": (entries, 1000),
        "Named sandboxes, made and then removed": (sandboxes, 30),
    }
    print("\n| Work | Size | Time, peak | At ten times the size | Time grows |")
    print("|---|---|---|---|---|")
    for name, (job, size) in jobs.items():
        small, large = (sorted(job(n) for _ in range(3))[1] for n in (size, 10 * size))
        both = " | ".join(
            f"{it * 1000:,.0f} ms, {peak:.0f} MiB" for it, peak in (small, large)
        )
        print(f"| {name} | {size:,} | {both} | {large[0] / small[0]:.1f}× |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--binary", type=Path, help="time this one instead of building")
    options = parser.parse_args()
    soundstage = str((options.binary or build()).resolve())
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(HOME=home, SOUNDSTAGE_HOME=f"{home}/state", PATH=os.defpath)
        for name, job in {"c": compile_c, "fork": fork}.items():
            os.makedirs(f"{home}/{name}")
            os.chdir(f"{home}/{name}")
            job(soundstage, options.rounds)
        scale(soundstage)


if __name__ == "__main__":
    main()
