"""Files, signed URLs and polled watchers."""

import io
import os

import httpx
from e2b import (
    FileNotFoundException,
    FileType,
    NotFoundException,
    RateLimitException,
    Sandbox,
    SandboxException,
)
from expect import WATCH, count_of, eventually, raises, same

other, sandbox = Sandbox.create(), Sandbox.create()
files, run = sandbox.files, sandbox.commands.run

written = files.write("a/b/one.txt", "é\r\n")
same(
    (written.name, written.path, written.type),
    ("one.txt", "/workspace/a/b/one.txt", FileType.FILE),
)
same((files.read("/home/user/a/b/one.txt"), other.files.exists("a")), ("é\r\n", False))
noise = os.urandom(3_000_000)
for options in [{}, {"use_octet_stream": True}, {"gzip": True}]:
    for data in [noise, io.BytesIO(noise)]:
        files.remove("noise")
        files.write("noise", data, **options)
        assert b"".join(files.read("noise", format="stream")) == noise
names = ['say "x"; y', "back\\slash", "é $(id) %41+&", "-rf"]
files.write_files(
    [{"path": f"odd/{name}", "data": name} for name in names]
    + [{"path": "~/empty", "data": ""}]
)
same(
    [(entry.name, files.read(entry.path)) for entry in files.list("odd")],
    [(name, name) for name in sorted(names)],
)
same((files.read("~/empty"), run("ls ~").stdout), ("", "empty\n"))

run(
    "chmod 640 a/b/one.txt; touch -d 2020-01-02T03:04:05Z a/b/one.txt; ln -s b a/link; ln -s gone a/broken"
)
info = files.get_info("a/b/one.txt")
same(
    (info.size, info.mode, info.permissions, info.type),
    (4, 0o640, "-rw-r-----", FileType.FILE),
)
same(
    (info.modified_time.timestamp(), f"{info.owner} {info.group}\n"),
    (1577934245, run("stat -c '%U %G' a").stdout),
)
link = files.get_info("a/link")
same(
    (link.type, link.symlink_target, link.symlink_target_type),
    (FileType.SYMLINK, "b", FileType.DIR),
)
same([entry.name for entry in files.list("a")], ["b", "broken", "link"])
same(
    [entry.name for entry in files.list("a", depth=5)],
    ["b", "one.txt", "broken", "link"],
)

same(
    (files.make_dir("x/y"), files.make_dir("x/y"), files.exists("x/y")),
    (True, False, True),
)
same(files.rename("a", "x/z/a").path, "/workspace/x/z/a")
# To another mount.
same(files.rename("x/z/a/b/one.txt", "/tmp/two.txt").mode, 0o640)
files.rename("x", "/tmp/x")
same(
    (files.read("/tmp/two.txt"), files.exists("/tmp/x/z/a/b"), files.exists("x")),
    ("é\r\n", True, False),
)
files.remove("/tmp/x")
same(files.exists("/tmp/x"), False)
for call in (
    files.read,
    files.list,
    files.get_info,
    files.watch_dir,
    lambda path: files.rename(path, "new"),
):
    with raises(FileNotFoundException):
        call("missing")
for call, words in [
    (lambda: files.read("odd"), "not a plain file"),
    (lambda: files.make_dir("noise"), "exists"),
    (lambda: files.remove(""), "empty"),
    (lambda: files.watch_dir("noise"), "Not a directory"),
    (lambda: files.write("/usr/new", ""), "Read-only"),
    (
        lambda: files.write("new", "", metadata={"a": "b"}),
        "does not support a file's metadata",
    ),
    (lambda: files.read("noise", user="mallory"), "does not support acting as"),
    (lambda: files.list("odd", user="mallory"), "does not support acting as"),
]:
    with raises(SandboxException, words):
        call()

up, down = (
    sandbox.upload_url("signed"),
    sandbox.download_url("signed", use_signature_expiration=600),
)
same(httpx.post(up, files={"file": ("elsewhere", b"content")}).status_code, 200)
response = httpx.get(down)
same(
    (response.text, response.headers["content-security-policy"]), ("content", "sandbox")
)
for url in [
    up,
    down.replace("path=signed", "path=noise"),
    sandbox.download_url("signed", None, -5),
    down + "0",
]:
    same(httpx.get(url).status_code, 401)
same(httpx.post(down, content=b"").status_code, 401)


def changes(watcher):
    """Up to the making of `end`."""
    files.make_dir("watched/end")
    seen = []
    eventually(
        lambda: (
            seen.extend(watcher.get_new_events())
            or any(event.name == "end" for event in seen)
        )
    )
    files.remove("watched/end")
    return [event for event in seen if event.name != "end"]


def told(watcher):
    return [f"{event.type.value} {event.name}" for event in changes(watcher)]


files.make_dir("watched/old")
flat = files.watch_dir("watched")
files.write("watched/f", "1")
files.write("watched/f", "2")
run("cd watched; echo 3 >>f; chmod 600 f; mv f g; rm g; touch old/unseen")
same(
    told(flat),
    [
        "create f",
        "write f",
        "write f",
        "write f",
        "chmod f",
        "rename f",
        "create g",
        "remove g",
    ],
)
flat.stop()

deep = files.watch_dir("watched", recursive=True, include_entry=True)
run("mkdir -p watched/p/q/r")
same(
    [(event.name, event.entry.type) for event in changes(deep)],
    [(n, FileType.DIR) for n in ("p", "p/q", "p/q/r")],
)
run("mv watched/p /workspace/away; mkdir away/q/unseen watched/old/seen")
same(
    [line for line in told(deep) if line != "remove end"],
    ["rename p", "create old/seen"],
)
with raises(NotFoundException):
    type(deep)(
        other.files._rpc, deep._watcher_id, other.connection_config, other._envd_version
    ).get_new_events()
run("rm -r watched")
with raises(NotFoundException, "moved or removed"):
    eventually(lambda: deep.get_new_events() is None)
deep.stop()

watchers = [files.watch_dir("odd") for _ in range(16)]
with raises(RateLimitException, "16 watchers"):
    files.watch_dir("odd")
eventually(lambda: count_of(sandbox, WATCH) == 16)
for watcher in watchers:
    watcher.stop()
eventually(lambda: count_of(sandbox, WATCH) == 0)
