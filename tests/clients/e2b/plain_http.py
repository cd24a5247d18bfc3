"""What today's SDKs never send: older forms, and bad input. Requests may take 1 s, and uploads 1 MiB."""

import gzip
import json
import os
import socket

import httpx
from expect import WATCH, eventually, same

URL, KEY = os.environ["E2B_API_URL"], {"x-api-key": os.environ["E2B_API_KEY"]}
STREAM = {"content-type": "application/connect+json"}
web = httpx.Client(
    base_url=URL, timeout=60, limits=httpx.Limits(max_keepalive_connections=0)
)


def envelope(message):
    text = json.dumps(message).encode()
    return b"\0" + len(text).to_bytes(4, "big") + text


def create():
    made = web.post(
        "/sandboxes",
        headers=KEY,
        json={"templateID": "base", "secure": False, "autoPause": False},
    )
    same(made.status_code, 201)
    return made.json()["sandboxID"], {"x-access-token": made.json()["envdAccessToken"]}


def watches():
    found = web.post(
        "/filesystem.Filesystem/ListDir", headers=access, json={"path": "/proc"}
    ).json()["entries"]
    paths = [f"{entry['path']}/cmdline" for entry in found if entry["name"].isdigit()]
    return sum(
        WATCH in web.get("/files", params={"path": path}, headers=access).text
        for path in paths
    )


def begun(path, headers, body):
    """A request that has a byte still to come."""
    connection = socket.create_connection((web.base_url.host, web.base_url.port), 60)
    fields = "".join(
        f"{name}: {value}\r\n"
        for name, value in {**headers, "content-length": len(body) + 1}.items()
    )
    connection.sendall(
        f"POST {path} HTTP/1.1\r\nhost: localhost\r\n{fields}\r\n".encode() + body
    )
    return connection


(name, access), (other, others_access) = create(), create()
web.post(
    "/filesystem.Filesystem/CreateWatcher", headers=access, json={"path": "/tmp"}
).raise_for_status()
same(watches(), 1)

# Older SDKs name no sandbox but by its token, say that they are `user`, and have other routes.
start = envelope({"process": {"cmd": "echo", "args": ["hi"]}, "tag": "t"})
assert (
    b'"stdout":"aGkK"'
    in web.post(
        "/process.Process/Start",
        headers=access | STREAM,
        auth=("user", ""),
        content=start,
    ).content
)
for action, status in [
    ("resume", 409),
    ("pause", 204),
    ("resume", 201),
    ("connect", 200),
    ("pause", 204),
]:
    same(
        web.post(
            f"/sandboxes/{other}/{action}", headers=KEY | others_access
        ).status_code,
        status,
    )
same(
    [listed["sandboxID"] for listed in web.get("/sandboxes", headers=KEY).json()],
    [name],
)

token = access["x-access-token"]
for wrong in [
    {},
    KEY,
    others_access,
    {"x-access-token": token[:20] + "0" * 64},
    *(
        {"x-access-token": text}
        for text in ("", name, name[20:], token[:20], KEY["x-api-key"])
    ),
]:
    for method, path in [
        ("GET", "/health"),
        ("GET", "/files?path=x"),
        ("POST", "/process.Process/List"),
    ]:
        same(
            web.request(
                method, path, headers={"e2b-sandbox-id": name} | wrong, json={}
            ).status_code,
            401,
        )
for path in ("/v2/sandboxes", f"/sandboxes/{name}", "/templates", "/files"):
    same(web.get(path).status_code, 401)
for path in ("/v2/sandboxes", "/v1/sandboxes", "/metrics"):
    same(web.get(path, headers=access).status_code, 501)
same(web.get(f"/sandboxes/{name[:20]}{'0' * 32}", headers=KEY).status_code, 404)
ours = web.post("/v1/sandboxes", headers=KEY).json()["id"]
same(web.delete(f"/sandboxes/{ours}", headers=KEY).status_code, 404)

FORM, ZIPPED = (
    {"content-type": "multipart/form-data; boundary=b"},
    {"content-encoding": "gzip"},
)
PART = b'--b\r\ncontent-disposition: form-data; name="file"; filename="x"\r\n\r\ncontent\r\n'
for path, headers, body, status in [
    ("/v2/sandboxes", KEY, b"{", 400),
    ("/v2/sandboxes", KEY, b'{"templateID": "base", "timeout": -1}', 400),
    ("/v2/sandboxes", KEY, b'{"templateID": "base", "envVars": {"=": ""}}', 400),
    ("/process.Process/Start", access | STREAM, b"", 400),
    ("/process.Process/Start", access | STREAM, start[:-1], 400),
    ("/process.Process/Start", access | STREAM, start + start, 400),
    ("/process.Process/Start", access | STREAM, b"\0\xff\xff\xff\xff", 413),
    (
        "/process.Process/Start",
        access | STREAM,
        envelope({"process": {}, "new": 1}),
        400,
    ),
    (
        "/process.Process/Start",
        access | STREAM | {"connect-timeout-ms": "soon"},
        start,
        400,
    ),
    ("/process.Process/List", access | {"content-type": "application/proto"}, b"", 415),
    (
        "/filesystem.Filesystem/Stat",
        access | {"content-type": "application/json"},
        b'{"path": "\\u0000"}',
        400,
    ),
    ("/files", access, b"content", 400),
    ("/files", access | FORM, PART, 400),
    ("/files", access | FORM, b"--b\r\n" + b"x" * 20000, 400),
    ("/files?path=one", access | FORM, PART + PART + b"--b--", 400),
    ("/files?path=x", access | ZIPPED, gzip.compress(b"content")[:-4], 400),
    ("/files?path=x", access | ZIPPED, gzip.compress(bytes(2 << 20)), 413),
]:
    response = web.post(path, headers=headers, content=body)
    same(
        (path, response.status_code, sorted(response.json())),
        (path, status, ["code", "message"]),
    )
for query in ("limit=0", "state=asleep", "nextToken=x", "startedAfter=x"):
    same(web.get(f"/v2/sandboxes?{query}", headers=KEY).json()["code"], 400)
slow = [
    begun("/process.Process/Start", access | STREAM, start),
    begun("/files?path=x", access, b"part"),
]
same([connection.recv(12) for connection in slow], [b"HTTP/1.1 408"] * 2)
same(web.get("/files?path=x", headers=access).status_code, 404)

# A port by header shares the daemon's origin.
server = envelope(
    {"process": {"cmd": "python3", "args": ["-m", "http.server", "3000"]}}
)
with web.stream(
    "POST", "/process.Process/Start", headers=access | STREAM, content=server
):
    port = {"e2b-sandbox-id": name, "e2b-sandbox-port": "3000"}
eventually(lambda: web.get("/", headers=port).status_code == 200)
assert (
    web.get("/", headers=port).headers["content-security-policy"].startswith("sandbox ")
)
same(web.get("/", headers=port | {"e2b-sandbox-id": name[:20]}).status_code, 401)

# Nobody polls the watcher from the start.
eventually(lambda: watches() == 0)
