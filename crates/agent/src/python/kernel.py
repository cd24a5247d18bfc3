"""Runs cells of Python in one namespace, with nothing but the standard library.

It prints a port and a password. Each connection there is one cell, and they take turns: the client sends the password,
gets an empty line when its turn has come, sends the cell, and gets events, all as lines of JSON. The end of the client's
stream interrupts the cell.
"""

from __future__ import annotations

import ast
import base64
import builtins
import codecs
import contextlib
import faulthandler
import importlib.machinery
import inspect
import io
import json
import linecache
import os
import re
import secrets
import select
import signal
import socket
import subprocess
import sys
import threading
import traceback
import types
from typing import Any

# These two match the host's.
MAX_EVENT = 16 << 20
GRACE = 5.0
CHUNK = 1 << 16
FORMS = {
    "html": "text/html",
    "markdown": "text/markdown",
    "svg": "image/svg+xml",
    "png": "image/png",
    "jpeg": "image/jpeg",
    "pdf": "application/pdf",
    "latex": "text/latex",
    "json": "application/json",
    "javascript": "application/javascript",
}
NOTEBOOK_LINE = re.compile(
    r"^([ \t]*)(?:!(?!=)(.*)|%(pip .*)|%matplotlib\b.*)$", re.MULTILINE
)


class Outlet:
    """Sends events, and all that this process and its children print, to the client whose turn it is."""

    def __init__(self) -> None:
        self.client: socket.socket | None = None
        self.lock = threading.RLock()
        self.pipes = {}
        for name, descriptor in ("stdout", 1), ("stderr", 2):
            read, write = os.pipe()
            os.dup2(write, descriptor)
            os.set_blocking(read, False)
            getattr(sys, name).reconfigure(
                line_buffering=True, encoding="utf-8", errors="backslashreplace"
            )
            self.pipes[read] = name, codecs.getincrementaldecoder("utf-8")("replace")
        threading.Thread(target=self.pump, daemon=True).start()

    def pump(self) -> None:
        while select.select(list(self.pipes), [], []):
            self.drain()

    def drain(self) -> None:
        with self.lock:
            for pipe, (name, decoder) in self.pipes.items():
                with contextlib.suppress(BlockingIOError):
                    self.write({name: decoder.decode(os.read(pipe, CHUNK * 16))})

    def write(self, event: object) -> None:
        line = json.dumps(event).encode()
        if len(line) >= MAX_EVENT:
            line = json.dumps(
                {"stderr": f"[a result of {len(line)} bytes is too large to show]\n"}
            ).encode()
        with contextlib.suppress(OSError):
            if self.client:
                self.client.sendall(line + b"\n")

    def send(self, event: object) -> None:
        """It follows what has been printed so far. An interrupt waits, or it would leave half a line."""
        for stream in sys.__stdout__, sys.__stderr__:
            with contextlib.suppress(OSError, ValueError):
                if stream:
                    stream.flush()
        try:
            signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
            with self.lock:
                self.drain()
                self.write(event)
        finally:
            signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGINT})


def is_figure(value: object) -> bool:
    return isinstance(
        value, getattr(sys.modules.get("matplotlib.figure"), "Figure", ())
    )


def forms_of(value: Any) -> dict[str, object]:
    """By MIME type, with bytes in base64. Objects offer them as they do to Jupyter."""
    forms: dict[str, Any] = {"text/plain": repr(value)}
    if is_figure(value):
        picture = io.BytesIO()
        value.savefig(picture, format="png", bbox_inches="tight")
        forms["image/png"] = picture.getvalue()
    for name, kind in [("mimebundle", ""), *FORMS.items()]:
        with contextlib.suppress(Exception):
            form = getattr(type(value), f"_repr_{name}_")(value)
            form = form[0] if isinstance(form, tuple) else form
            forms.update({kind: form} if kind else form)
    plain: dict[str, object] = {}
    for kind, form in forms.items():
        with contextlib.suppress(TypeError, ValueError):
            form = base64.b64encode(form).decode() if isinstance(form, bytes) else form
            if form is not None:
                plain[kind] = json.loads(
                    sound(json.dumps(form, allow_nan=False, ensure_ascii=False))
                )
    return plain


def sound(text: str) -> str:
    """Without lone surrogates, which are not UTF-8."""
    return text.encode(errors="replace").decode()


def as_python(line: re.Match[str]) -> str:
    indent, command, pip = line.groups()
    command = f"python3 -m {pip}" if pip else command
    return f"{indent}__shell__({command!r})" if command else f"{indent}pass"


def shell(command: str) -> None:
    sys.stdout.flush()
    subprocess.run(command, shell=True, check=False)


class Kernel:
    def __init__(self) -> None:
        self.outlet = Outlet()
        self.pid = os.getpid()
        self.count = 0
        self.is_running = False
        self.loop: Any = None
        self.nowhere = os.open(os.devnull, os.O_WRONLY)
        # The cells are `__main__`, so that what they define can be pickled.
        self.own_module = sys.modules["__main__"]
        sys.modules["__main__"] = types.ModuleType("__main__")
        self.names = vars(sys.modules["__main__"])
        vars(builtins).update(display=self.display, __shell__=shell)
        sys.meta_path.insert(0, self)
        sys.path[0] = ""

    def find_spec(self, name: str, path: Any, target: object = None) -> Any:
        """An import hook, which has `pyplot.show` send the figures."""
        spec: Any = (
            importlib.machinery.PathFinder.find_spec(name, path)
            if name == "matplotlib.pyplot"
            else None
        )
        if spec:
            load = spec.loader.exec_module

            def load_and_patch(module: Any) -> None:
                load(module)
                module.show = lambda *_, **__: self.show_figures()

            spec.loader.exec_module = load_and_patch
        return spec

    def display(self, *values: object, is_main: bool = False) -> None:
        for value in values:
            self.outlet.send({"result": {"forms": forms_of(value), "is_main": is_main}})
            if is_figure(value) and "matplotlib.pyplot" in sys.modules:
                sys.modules["matplotlib.pyplot"].close(value)

    def show_figures(self) -> None:
        if pyplot := sys.modules.get("matplotlib.pyplot"):
            try:
                self.display(*map(pyplot.figure, pyplot.get_fignums()))
            finally:
                pyplot.close("all")

    def evaluate(self, code: str) -> None:
        name = f"<cell {self.count}>"
        linecache.cache[name] = len(code), None, code.splitlines(keepends=True), name
        flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
        tree: Any = None
        with contextlib.suppress(SyntaxError):
            tree = compile(
                code, name, "exec", flags | ast.PyCF_ONLY_AST, dont_inherit=True
            )
        if tree is None:
            tree = compile(
                NOTEBOOK_LINE.sub(as_python, code),
                name,
                "exec",
                flags | ast.PyCF_ONLY_AST,
                dont_inherit=True,
            )
        has_value = tree.body and isinstance(tree.body[-1], ast.Expr)
        last = ast.Expression(tree.body.pop().value) if has_value else "None"
        for part in (
            compile(tree, name, "exec", flags, True),
            compile(last, name, "eval", flags, True),
        ):
            value = eval(part, self.names)
            if part.co_flags & inspect.CO_COROUTINE:
                self.loop = (
                    self.loop or importlib.import_module("asyncio").new_event_loop()
                )
                task = self.loop.create_task(value)
                try:
                    value = self.loop.run_until_complete(task)
                finally:
                    task.cancel()
        if value is not None and not code.rstrip().endswith(";"):
            self.display(value, is_main=True)

    def interrupt(self, *_: object) -> None:
        if self.is_running:
            self.is_running = False
            raise KeyboardInterrupt

    def die_in(self, seconds: float) -> None:
        """This timer needs no lock of the interpreter's, which a cell that is stuck in C holds."""
        faulthandler.dump_traceback_later(seconds, file=self.nowhere, exit=True)

    def watch(self, client: socket.socket) -> None:
        with contextlib.suppress(OSError):
            client.recv(1)
        if self.is_running:
            self.die_in(GRACE)
            signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)

    def run(self, client: socket.socket, cell: dict[str, Any]) -> None:
        self.count += 1
        before = {name: os.environ.get(name) for name in cell["env"]}
        signal.signal(signal.SIGINT, self.interrupt)
        self.die_in(cell["seconds"] + GRACE)
        watcher = threading.Thread(target=self.watch, args=[client], daemon=True)
        try:
            try:
                self.is_running = True
                watcher.start()
                os.environ.update(cell["env"])
                self.evaluate(cell["code"])
                self.show_figures()
            finally:
                self.is_running = False
                # A child that the cell forked must not answer for it.
                if os.getpid() != self.pid:
                    os._exit(0)
        except BaseException as error:  # noqa: BLE001 (whatever a cell raises is its result)
            report = traceback.TracebackException.from_exception(error)
            report.stack[:] = [
                frame for frame in report.stack if frame.filename != __file__
            ]
            parts = {
                "name": type(error).__name__,
                "value": str(report),
                "traceback": "".join(report.format()),
            }
            self.outlet.send(
                {
                    "error": {
                        key: sound(text[-MAX_EVENT // 32 :])
                        for key, text in parts.items()
                    }
                }
            )
        for name, value in before.items():
            os.environ.pop(name, None)
            os.environ.update({} if value is None else {name: value})
        self.outlet.send({"finished": self.count})
        with contextlib.suppress(OSError):
            client.shutdown(socket.SHUT_RDWR)
        watcher.join()
        faulthandler.cancel_dump_traceback_later()

    def serve(self, listener: socket.socket, password: bytes) -> None:
        while True:
            client, _ = listener.accept()
            with (
                client,
                client.makefile("rb") as lines,
                contextlib.suppress(OSError, ValueError),
            ):
                client.settimeout(GRACE)
                if not secrets.compare_digest(lines.readline(100).strip(), password):
                    continue
                client.settimeout(None)
                client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                client.sendall(b"\n")
                cell = json.loads(lines.readline())
                self.outlet.client = client
                self.run(client, cell)
            self.outlet.client = None


def main() -> None:
    os.environ.setdefault("MPLBACKEND", "Agg")
    listener, password = socket.create_server(("127.0.0.1", 0)), secrets.token_hex()
    print(f"\nlistening {listener.getsockname()[1]} {password}", flush=True)
    Kernel().serve(listener, password.encode())


main()
