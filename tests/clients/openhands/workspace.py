"""OpenHands' SDK starts its own agent server, and works in it: `workspace.py URL TOKEN`."""

import os
import sys
import time
from pathlib import Path

import httpx
from openhands.sdk import LLM, Agent, Conversation
from openhands.workspace import APIRemoteWorkspace

url, token = sys.argv[1:]
# As the app sets it.
os.environ["OH_WEBHOOKS_0_BASE_URL"] = "http://localhost:3001/api/v1/webhooks"


def attach():
    return APIRemoteWorkspace(
        runtime_api_url=url,
        runtime_api_key=token,
        server_image="ghcr.io/openhands/agent-server:latest-python",
        target_type="source",
        session_id="real",
        forward_env=["OH_WEBHOOKS_0_BASE_URL"],
    )


def session():
    return httpx.get(f"{url}/sessions/real", headers={"X-API-Key": token})


def eventually(holds):
    deadline = time.monotonic() + 30
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.1)


with attach() as workspace:
    ran = workspace.execute_command(
        "echo $PPID; ls /agent-server/.venv/bin/python; exit 3"
    )
    server, python = ran.stdout.split()
    assert (python, ran.exit_code) == ("/agent-server/.venv/bin/python", 3)

    content = os.urandom(3_000_000)
    Path("in").write_bytes(content)
    assert workspace.file_upload("in", "/workspace/project/in").success
    assert (
        workspace.execute_command("cat in in >out", cwd="/workspace/project").exit_code
        == 0
    )
    assert workspace.file_download("/workspace/project/out", "out").success
    assert Path("out").read_bytes() == content * 2

    # The server has the key too, and asks for it.
    assert httpx.get(f"{workspace.host}/api/conversations/count").status_code == 401

    # Its events come over a WebSocket. No model is called.
    events = []
    agent = Agent(
        llm=LLM(model="openai/none", api_key="made-up", base_url="http://localhost:9"),
        tools=[],
    )
    conversation = Conversation(
        agent,
        workspace=workspace,
        callbacks=[events.append],
        visualizer=None,
    )
    conversation.send_message("over the socket")
    eventually(lambda: any("over the socket" in str(event) for event in events))
    eventually(
        lambda: (
            Path("webhooks").exists()
            and str(conversation.id) in Path("webhooks").read_text()
        )
    )
    conversation.close()

    workspace.pause()
    assert session().json()["status"] == "paused"
    assert httpx.get(f"{workspace.host}/health").status_code == 409
    workspace.resume()
    assert workspace.execute_command("echo $PPID").stdout.split() == [server]

    workspace.pause()
    again = attach()
    assert (
        again.execute_command("stat -c %s /workspace/project/in").stdout == "3000000\n"
    )
    again.keep_alive = True

assert session().status_code == 404
print("done")
