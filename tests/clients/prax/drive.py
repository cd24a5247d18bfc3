"""Sends what Prax's client sends: `drive.py PART URL TOKEN OTHER_TOKEN`."""

import io
import json
import sys
import tarfile
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import Request, urlopen

part, URL, TOKEN, OTHER_TOKEN = sys.argv[1:]
ANN = "+15550100"


def call(route, body=None, *, token=TOKEN, base="", wait=60, **query):
    """Gives the status and the answer. An error's is its `detail`."""
    method, path = route.split()
    data = json.dumps(body).encode() if isinstance(body, dict) else body
    url = f"{URL}{base}/v1/{path}?{urlencode(query)}"
    request = Request(url, data, {"Authorization": f"Bearer {token}"}, method=method)
    try:
        with urlopen(request, timeout=wait) as answer:
            is_json = answer.headers["content-type"] == "application/json"
            return answer.status, json.load(answer) if is_json else answer.read()
    except HTTPError as error:
        return error.code, json.load(error)["detail"]


def ok(*arguments, **options):
    status, answer = call(*arguments, **options)
    assert status == 200, (status, answer)
    return answer


def refused(status, words, *arguments, **options):
    answer = call(*arguments, **options)
    assert answer[0] == status and words in answer[1], (arguments, options, answer)


def shell(command, timeout=60, **options):
    return ok("POST shell", {"command": command, "timeout": timeout}, **options)


def run(*cmd, cwd=None, env=None, timeout=300):
    return ok("POST exec", {"cmd": cmd, "cwd": cwd, "env": env, "timeout": timeout})


def write(path, data, user_id=ANN, **options):
    return ok("PUT files/write", data, user_id=user_id, path=path, **options)


def listed(path="", recursive=False, user_id=ANN, **options):
    query = {"user_id": user_id, "path": path, "recursive": recursive}
    return [
        each["path"] for each in ok("GET files/list", **query, **options)["entries"]
    ]


def tar(*members, mode="w"):
    """Each member is a name and its content, or the type of a link."""
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode=mode) as out:
        for name, content in members:
            member = tarfile.TarInfo(name)
            if content in (tarfile.SYMTYPE, tarfile.LNKTYPE):
                member.type, member.linkname, content = content, "fine", b""
            member.size = len(content)
            out.addfile(member, io.BytesIO(content))
    return archive.getvalue()


def eventually(holds):
    deadline = time.monotonic() + 30
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def commands():
    assert ok("GET health") == {"status": "ok", "sandbox": True}
    able = {name for name, has in ok("GET capabilities").items() if has}
    assert able == {"persistent", "shell", "file_api", "remote", "browser_cdp"}
    assert "cannot install" in ok("GET runtime-mode")["mode"]

    ran = shell("pwd; echo é >&2; sleep 777 & echo kept >file; exit 3")
    assert (ran["stdout"], ran["stderr"], ran["exit_code"]) == (
        "/workspace\n",
        "é\n",
        3,
    )
    assert not ran["truncated"] and not ran["timed_out"]
    ran = run("sh", "-c", 'echo "$PWD $A $0"', "$(id); 'x", cwd="/tmp", env={"A": "b"})
    assert (ran["stdout"], ran["returncode"]) == ("/tmp b $(id); 'x\n", 0)
    assert ran["args"][3] == "$(id); 'x"
    ran = run("no-such-program")
    assert ran["returncode"] == 127 and "no-such-program" in ran["stderr"]

    def sleeping():
        script = "cat /proc/[0-9]*/cmdline | tr '\\0' ' ' | grep -o 'slee[p] [0-9]*'"
        return set(shell(script)["stdout"].splitlines())

    ran = shell("echo before; setsid sleep 888 & sleep 889", timeout=2)
    assert (ran["stdout"], ran["exit_code"], ran["timed_out"]) == (
        "before\n",
        124,
        True,
    )
    assert "timed out after 2 s" in ran["stderr"]
    assert run("sleep", "890", timeout=0.2)["returncode"] == 124
    eventually(lambda: sleeping() == {"sleep 777"})
    with ThreadPoolExecutor() as pool:
        vanishing = pool.submit(shell, "sleep 999", timeout=900, wait=4)
        eventually(lambda: "sleep 999" in sleeping())
        assert isinstance(vanishing.exception(), TimeoutError)
    eventually(lambda: sleeping() == {"sleep 777"})

    ran = shell("python3 -c \"print('€' * 5000, end='')\"; seq 9999 >&2")
    mark = "\n[soundstage] output truncated: 5001 more bytes were cut\n"
    assert ran["stdout"] == "€" * 3333 + mark and ran["truncated"]
    assert ran["stderr"].startswith("1\n") and "truncated" in ran["stderr"]
    assert len(run("seq", "500000")["stdout"].split()) == 500000
    assert "output truncated" in run("head", "-c9M", "/dev/zero")["stdout"][-80:]

    assert ok("POST restart", {}) == {"status": "restarted"}
    assert sleeping() == set() and shell("cat file")["stdout"] == "kept\n"

    assert "an image" in ok("POST packages", {"package_name": "jq"})["error"]
    for name in ["", "-y", "a; id", "jq-"]:
        refused(400, "package_name", "POST packages", {"package_name": name})
    refused(403, "--image", "POST rebuild", {"dockerfile_content": "FROM scratch"})
    refused(401, "token", "POST shell", {"command": "true"}, token="wrong")
    refused(405, "method", "GET shell")
    refused(400, "command", "POST shell", {})
    refused(400, "will not do", "POST shell", b"{")
    refused(400, "shel", "POST shell", {"command": "true", "shel": "bash"})
    refused(400, "empty", "POST exec", {"cmd": []})
    for timeout in [0, -1, 1e300, "soon"]:
        refused(400, "timeout", "POST shell", {"command": "true", "timeout": timeout})


def files():
    assert listed() == [] and listed("missing") == []
    blob = bytes(range(256)) * 1000
    assert write("a/blob", blob) == {"path": "a/blob", "bytes": len(blob)}
    assert (
        write("a/b/note.md", iter([b"one\n  CAF\xc3\x89 (x)\n", b"caf\xc3\xa9 (x)"]))[
            "bytes"
        ]
        == 25
    )
    shell(
        "cd /workspace/15550100; cp a/blob copy; ln -s a near; ln -s $PWD/a/b far; ln -s /etc out"
    )
    for path in ["copy", "near/blob", "far/../blob", "./a//blob"]:
        assert ok("GET files/read", user_id=ANN, path=path) == blob
    refused(413, "max_bytes", "GET files/read", user_id=ANN, path="copy", max_bytes=9)
    refused(404, "no file", "GET files/read", user_id=ANN, path="a")
    refused(404, "no file", "GET files/read", user_id=ANN, path="nothing/here")
    refused(400, "folder", "PUT files/write", b"", user_id=ANN, path="a")
    listing = ok("GET files/list", user_id=ANN, path="a")
    assert listing["root"] == "/workspace/15550100"
    assert [each["type"] for each in listing["entries"]] == ["dir", "file"]
    assert listing["entries"][1]["size"] == len(blob)
    assert listed("a", recursive=True) == ["a/b/note.md", "a/blob"]

    def grep(query, **more):
        return ok("POST files/grep", {"user_id": ANN, "query": query, **more})

    hit = {"path": "a/b/note.md", "session_id": "b", "snippet": "CAFÉ (x)"}
    assert grep("café (X)", path="", include="*", max_count=200)["results"] == [hit]
    assert grep("caf.")["results"] == [] and grep("root")["results"] == []
    write("0-crowd.txt", "café\n".encode() * 6000)
    assert grep("café", include="*.md") == {"results": [hit], "truncated": False}
    found = grep("café", max_count=1)
    assert len(found["results"]) == 1 and found["truncated"]

    long = "d" * 150 + "/é"
    for mode, path in [("w", "in/deep/plain"), ("w:gz", "in/zipped")]:
        archive = tar((long, blob[:777]), ("empty", b""), mode=mode)
        assert ok("PUT files/push_tar", archive, user_id=ANN, path=path) == {
            "extracted": 2
        }
    shell("cd /workspace/15550100/in/zipped; ln -s /etc/passwd link; mkfifo pipe")

    def pulled(path):
        archive = io.BytesIO(ok("GET files/pull_tar", user_id=ANN, path=path))
        with tarfile.open(fileobj=archive) as members:
            return {each.name: members.extractfile(each).read() for each in members}

    assert pulled("in/zipped") == {
        f"in/zipped/{long}": blob[:777],
        "in/zipped/empty": b"",
    }
    assert len(pulled("in")) == 4 and pulled("missing") == {}

    shell(
        "cd /workspace/15550100; ln -s .. up; ln -s /tmp/new dangling; ln -s loop loop"
    )
    for path in [
        "..",
        "../bo/x",
        "a/../../x",
        "/etc/passwd",
        "out/passwd",
        "up/x",
        "dangling",
    ]:
        for route in ["GET files/list", "GET files/read", "GET files/pull_tar"]:
            refused(400, "leads out", route, user_id=ANN, path=path)
        for route in ["PUT files/write", "PUT files/push_tar"]:
            refused(400, "leads out", route, tar(("x", b"")), user_id=ANN, path=path)
        refused(
            400,
            "leads out",
            "POST files/grep",
            {"user_id": ANN, "query": "x", "path": path},
        )
    refused(400, "links", "GET files/read", user_id=ANN, path="loop")
    for user in ["", "+", "..", "a/b", "a\\b", "x" * 300]:
        refused(400, "user_id", "GET files/list", user_id=user)
    for status, words, member in [
        (400, "leads out", ("../x", b"")),
        (400, "leads out", ("/x", b"")),
        (400, "neither", ("x", tarfile.SYMTYPE)),
        (400, "neither", ("x", tarfile.LNKTYPE)),
        (400, "too long", ("x" * 100_000, b"")),
        (413, "limit", ("x", bytes(2 << 20))),
    ]:
        archive = tar(("fine", b"first"), member, mode="w:gz")
        refused(status, words, "PUT files/push_tar", archive, user_id=ANN, path="bad")
    for body in [b"", b"nonsense", tar(("fine", b"first"), ("x", blob))[:5000]]:
        refused(
            400, "not a whole tar", "PUT files/push_tar", body, user_id=ANN, path="bad"
        )
    assert listed("bad") == []
    refused(400, "out", "PUT files/push_tar", tar(("out/x", b"")), user_id=ANN)
    shell("cd /workspace; mv 15550100 moved; ln -s /etc 15550100")
    refused(400, "leads out", "GET files/read", user_id=ANN, path="passwd")


def users():
    def seen(**options):
        return shell("cat /workspace/*/secret", **options)["stdout"]

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda _: write("secret", b"ann's"), range(6)))
    assert seen() == seen(base=f"/prax/{ANN}") == "ann's"

    assert listed(token=OTHER_TOKEN) == [] and seen(token=OTHER_TOKEN) == ""
    assert seen() == "ann's"

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda _: write("secret", b"bo's", user_id="bo"), range(6)))
    assert seen(base="/prax/bo") == "bo's" and seen(base=f"/prax/{ANN}") == "ann's"
    assert ok("POST shell", {"command": "ls", "user_id": "bo"})["stdout"] == "bo\n"
    assert ok("GET files/read", user_id=ANN, path="secret") == b"ann's"
    assert seen() == "" and "/prax/USER_ID" in shell("true")["stderr"]
    refused(
        403,
        "another user",
        "GET files/read",
        base="/prax/bo",
        user_id=ANN,
        path="secret",
    )
    refused(401, "token", "GET health", base="/prax/bo", token="wrong")
    assert shell("echo $FROM", base="/prax/bo")["stdout"] == "the-preset\n"
    refused(429, "limit of 3", "GET files/list", user_id="cy")
    refused(503, "limit of 3", "GET health", base="/prax/cy")


def packages():
    assert ok("GET capabilities")["install"]
    assert "which can install" in ok("GET runtime-mode")["mode"]
    assert ok("POST packages", {"package_name": "greeter"})["installed"] == "greeter"
    assert shell("cat /usr/share/greeting")["stdout"] == "hello\n"
    assert (
        "Unable to locate" in ok("POST packages", {"package_name": "nothing"})["error"]
    )


{each.__name__: each for each in [commands, files, users, packages]}[part]()
print("done")
