"""Making, finding, pausing and ending sandboxes. The daemon has the preset `tracker`, with a GitHub clone."""

import http.server
import json
import os
import threading
from datetime import UTC, datetime

from e2b import (
    ALL_TRAFFIC,
    AuthenticationException,
    Sandbox,
    SandboxException,
    SandboxNotFoundException,
    SandboxNotRunningException,
    SandboxQuery,
    SandboxState,
    Template,
    Volume,
)
from expect import count_of, eventually, raises, same

BOB = os.environ["OTHER_TOKEN"]


def seconds_left(sandbox):
    return (sandbox.get_info().end_at - datetime.now(UTC)).total_seconds()


def pages(**options):
    paginator, found = Sandbox.list(**options), []
    while paginator.has_next:
        found.append([info.sandbox_id for info in paginator.next_items()])
    return found


odd = {"team": "a&b=c %41+é"}
first = Sandbox.create(metadata=odd, envs={"GREETING": "it's $HOME"}, timeout=600)
second, third = (
    Sandbox.create("code-interpreter-v1"),
    Sandbox.create(metadata={"team": "b"}, idempotency_key="k"),
)
one, two, three = (sandbox.sandbox_id for sandbox in (first, second, third))
same(Sandbox.create(idempotency_key="k").sandbox_id, three)
info = first.get_info()
same((info.metadata, info.state, info.template_id), (odd, SandboxState.RUNNING, "base"))
same(Sandbox.connect(one).commands.run("echo $GREETING").stdout, "it's $HOME\n")

# Connecting only ever adds time.
assert 500 < seconds_left(first) <= 600
first.set_timeout(100)
assert 0 < seconds_left(first) <= 100
first.connect(timeout=900)
assert 800 < seconds_left(first) <= 900

# A paused sandbox keeps its processes, unless it is told not to.
second.commands.run("sleep 987", background=True, timeout=0).disconnect()
same((second.pause(), second.pause(), second.is_running()), (True, False, False))
with raises(SandboxNotRunningException, "paused"):
    second.files.exists("x")
with raises(SandboxException, "paused"):
    second.set_timeout(5)
same(pages(query=SandboxQuery(state=[SandboxState.PAUSED])), [[two]])
same(pages(query=SandboxQuery(state=[SandboxState.RUNNING]), limit=1), [[three], [one]])
same(pages(limit=2), [[three, two], [one]])
same(pages(limit=2, order="asc"), [[one, two], [three]])
same(pages(query=SandboxQuery(metadata=odd)), [[one]])
same(pages(query=SandboxQuery(template="code-interpreter-v1")), [[two]])
same(pages(query=SandboxQuery(started_after=third.get_info().started_at)), [[three]])
second.connect()
same((second.is_running(), len(second.commands.list())), (True, 1))
second.files.write("kept", "yes")
second.pause(mode="filesystem")
second.connect()
same((count_of(second, "sleep 987"), second.files.read("kept")), (0, "yes"))

# Each token has its own.
same(pages(api_key=BOB), [[]])
same(Sandbox.kill(one, api_key=BOB), False)
for call in (Sandbox.connect, Sandbox.get_info, Sandbox.pause):
    with raises(SandboxNotFoundException):
        call(one, api_key=BOB)
with raises(AuthenticationException):
    Sandbox.create(api_key="e2b_" + "0" * 32)

# At its time-out, a sandbox is removed or paused.
sleeper = Sandbox.create(lifecycle={"on_timeout": "pause"})
sleeper.files.write("kept", "yes")
sleeper.set_timeout(1)
third.set_timeout(1)
eventually(
    lambda: sleeper.get_info().state == SandboxState.PAUSED and not third.is_running()
)
same(sleeper.connect().files.read("kept"), "yes")
same((second.kill(), second.kill(), second.is_running()), (True, False, False))
with raises(SandboxNotRunningException):
    second.commands.run("true")

# A preset brings its clones.
issue = Sandbox.create("tracker").commands.run(
    "curl -sSf https://api.github.com/repos/acme/webapp/issues/2"
)
same(json.loads(issue.stdout)["number"], 2)
with raises(SandboxException, "does not permit the image", "none of: base, tracker"):
    Sandbox.create("my-template")

server = http.server.ThreadingHTTPServer(
    ("public.test", 8080), http.server.SimpleHTTPRequestHandler
)
threading.Thread(target=server.serve_forever, daemon=True).start()
for options, status in [
    ({}, "200"),
    ({"allow_internet_access": False}, "403"),
    ({"network": {"deny_out": [ALL_TRAFFIC]}}, "403"),
    ({"network": {"deny_out": [ALL_TRAFFIC], "allow_out": ["public.test"]}}, "200"),
    ({"network": {"deny_out": [server.server_address[0]]}}, "403"),
]:
    with Sandbox.create(**options) as sandbox:
        same(
            sandbox.commands.run(
                "curl -so /dev/null -w '%{http_code}' public.test:8080"
            ).stdout,
            status,
        )
with raises(SandboxException, "403", "--permit-host"):
    Sandbox.create(network={"allow_out": ["10.0.0.0/8"]})

for call, words in [
    (first.get_metrics, "`metrics`"),
    (first.create_snapshot, "`snapshots`"),
    (first.fork, "`fork`"),
    (lambda: first.update_network({"allow_internet_access": False}), "`network`"),
    (lambda: Volume.create("data"), "volumes"),
    (lambda: Template.build(Template().from_base_image(), "mine"), "templates"),
    (lambda: Sandbox.create(volume_mounts={"/data": "data"}), "`volumeMounts`"),
    (
        lambda: Sandbox.create(lifecycle={"on_timeout": "pause", "auto_resume": True}),
        "`autoResume`",
    ),
    (
        lambda: Sandbox.create(network={"mask_request_host": "localhost"}),
        "`maskRequestHost`",
    ),
    (
        lambda: Sandbox.create(network={"expose_localhost_ports": False}),
        "`exposeLocalhostPorts: false`",
    ),
]:
    with raises(Exception, "does not support", words):
        call()
