"""The soak's scratch home, its daemon and engine, and what it can see of them."""

from __future__ import annotations

import os
import signal
import subprocess
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

PATIENCE_SECONDS = 120
DAEMON = "http://127.0.0.1:8843"
LEFTOVERS = ["tmp/*", "home/*", "state/*/*", "state/remote/*/*", "project/.*"]


class Fault(Exception):
    """What the soak is there to find."""


def eventually(what: str, holds: Callable[[], bool]) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not holds():
        if time.monotonic() > deadline:
            raise Fault(f"never: {what}")
        time.sleep(0.3)


def processes() -> dict[int, str]:
    """Each one's command line. A process that has ended has none."""
    found = {}
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if line := (folder / "cmdline").read_text().replace("\0", " "):
                found[int(folder.name)] = line
    return found


def kill(pid: int) -> None:
    with suppress(ProcessLookupError):
        os.kill(pid, signal.SIGKILL)


class Machine:
    def __init__(self, binary: Path, top: Path) -> None:
        self.binary, self.top = str(binary), top
        self.clients: set[subprocess.Popen[str]] = set()
        self.lock = threading.Lock()
        for name in "home", "tmp", "project":
            (top / name).mkdir()
        os.chdir(top / "project")
        os.environ.clear()
        os.environ.update(
            PATH="/usr/bin:/bin:/usr/sbin:/sbin",
            HOME=f"{top}/home",
            TMPDIR=f"{top}/tmp",
            SOUNDSTAGE_HOME=f"{top}/state",
            SOUNDSTAGE_TOKEN="made-up-0123456789abcdef",
            DOCKER_HOST=f"unix://{top}/docker.sock",
        )
        subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
        # Or dockerd would use the machine's containerd, and write a key beside its settings.
        for folder in filter(os.path.isdir, ["/run", "/etc/docker"]):
            subprocess.run(["mount", "-t", "tmpfs", "tmpfs", folder], check=True)
        self.start_engine()
        self.start_daemon()

    def serve(self, log: str, *argv: str) -> subprocess.Popen[bytes]:
        with open(self.top / log, "a") as file:
            return subprocess.Popen(
                argv, stdin=subprocess.DEVNULL, stdout=file, stderr=file
            )

    def start_engine(self) -> None:
        self.engine = self.serve(
            "engine.log",
            *["dockerd", "--host", os.environ["DOCKER_HOST"], "--bridge=none"],
            *[f"--data-root={self.top}/data", "--iptables=false"],
            *["--exec-opt=native.cgroupdriver=cgroupfs", "--cgroup-parent=soak"],
        )
        eventually("the engine starts", lambda: self.containers() is not None)

    def start_daemon(self) -> None:
        serve = ["serve", "--backend=native", f"--listen={DAEMON.split('//')[1]}"]
        self.daemon = self.serve("daemon.log", self.binary, *serve)
        health = ["curl", "-sfo", os.devnull, f"{DAEMON}/healthz"]
        eventually("the daemon starts", lambda: subprocess.call(health) == 0)

    def containers(self) -> list[str] | None:
        listed = subprocess.run(
            ["docker", "ps", "-aq"], capture_output=True, text=True, check=False
        )
        return None if listed.returncode else listed.stdout.split()

    def run(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        """A client, which may be killed. It may fail, but must not hang or panic."""
        argv, pipe = [self.binary, *arguments], subprocess.PIPE
        client = subprocess.Popen(
            argv, stdin=subprocess.DEVNULL, stdout=pipe, stderr=pipe, text=True
        )
        with self.lock:
            self.clients.add(client)
        try:
            out, said = client.communicate(timeout=2 * PATIENCE_SECONDS)
        except subprocess.TimeoutExpired:
            raise Fault(f"it hangs: {arguments}") from None
        finally:
            with self.lock:
                self.clients.remove(client)
        if "panicked" in said:
            raise Fault(f"{arguments}: {said}")
        return subprocess.CompletedProcess(argv, client.returncode, out, said)

    def insist(self, *arguments: str, unless: str = "\0") -> str:
        """Tries until it works, or until its error has the words `unless`."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while (ran := self.run(*arguments)).returncode and unless not in ran.stderr:
            if time.monotonic() > deadline:
                raise Fault(f"it keeps failing: {arguments}: {ran.stderr}")
            time.sleep(0.3)
        return ran.stdout

    def inventory(self) -> dict[str, set[str]]:
        """All that a sandbox could leave behind, by kind."""
        own = ("dockerd", "containerd --config", "soak.py", " serve --backend")
        lines = processes().values()
        mounts = Path("/proc/self/mounts").read_text().splitlines()
        cgroups = Path("/sys/fs/cgroup")
        descriptors = Path(f"/proc/{self.daemon.pid}/fd").iterdir()
        return {
            "processes": {it for it in lines if not any(word in it for word in own)},
            "mounts": {it.split()[1] for it in mounts if "/netns/default" not in it},
            "cgroups": {
                str(folder)
                for pattern in ("soundstage-*/", "soak/*/")
                for folder in cgroups.rglob(pattern)
            },
            "containers": set(self.containers() or []),
            "descriptors of the daemon": {it.name for it in descriptors},
            "files": {
                str(path.relative_to(self.top))
                for pattern in LEFTOVERS
                for path in self.top.glob(pattern)
                if path.parent.name != "remote"
            },
        }

    def clear_the_engines_strays(self) -> int:
        """Killed while it starts a container, Docker forgets its shim, cgroups or mount."""
        folders = list(Path("/sys/fs/cgroup").rglob("soak/*/"))
        known = tuple(self.containers() or [])
        shims = {
            line.split(" -id ")[1].split()[0]: pid
            for pid, line in processes().items()
            if "containerd-shim" in line and " -id " in line
        }
        names = {*shims, *(folder.name for folder in folders)}
        strays = {name for name in names if not name.startswith(known)}
        for name in strays & shims.keys():
            kill(shims[name])
        # One that still has a process stays, and is found.
        for folder in folders:
            with suppress(OSError):
                if folder.name in strays:
                    folder.rmdir()
        points = [
            line.split()[1]
            for line in Path("/proc/self/mounts").read_text().splitlines()
        ]
        # The layer in which the engine prepares a container, before it has one to list.
        drafts = [
            point
            for point in points
            if point.startswith(f"{self.top}/data/") and point.endswith("-init/merged")
        ]
        for point in drafts:
            subprocess.run(["umount", point], check=True)
        return len(strays) + len(drafts)

    def close(self) -> None:
        for server in self.daemon, self.engine:
            server.terminate()
            server.wait()
        # An engine that was killed has left its folder mounted on itself.
        if f" {self.top}/data " in Path("/proc/self/mounts").read_text():
            subprocess.run(["umount", "--lazy", self.top / "data"], check=True)
        for folder in list(Path("/sys/fs/cgroup").rglob("soak/")):
            with suppress(OSError):
                folder.rmdir()
