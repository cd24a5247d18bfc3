"""A scripted model, which speaks as Anthropic, OpenAI and Gemini do. Usage: model.py PORT FOLDER

FOLDER/replies.json lists what to reply, and the last is repeated. Each request is added to FOLDER/asked.jsonl.
A reply is a text, {"status", "body"}, or {"exec": COMMAND}: a streamed tool call, and then the tool's output as text.
{"calls": [[TOOL, ARGUMENTS], …]} calls those tools.
"""

import json
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

folder = Path(sys.argv[2])


def next_reply():
    replies = json.loads((folder / "replies.json").read_text())
    (folder / "replies.json").write_text(json.dumps(replies[1:] or replies))
    return replies[0]


def spoken(path, text):
    if path.endswith("/v1/messages"):
        return {"content": [{"type": "text", "text": text}], "stop_reason": "end_turn"}
    if path.endswith(":generateContent"):
        return {
            "candidates": [
                {"content": {"parts": [{"text": text}]}, "finishReason": "STOP"}
            ]
        }
    return {"choices": [{"message": {"content": text}, "finish_reason": "stop"}]}


def calling(path, calls):
    calls = [(f"call{index}", *call) for index, call in enumerate(calls)]
    if path.endswith("/v1/messages"):
        uses = [
            {"type": "tool_use", "id": key, "name": name, "input": given}
            for key, name, given in calls
        ]
        return {"content": uses, "stop_reason": "tool_use"}
    if path.endswith(":generateContent"):
        parts = [
            {"functionCall": {"name": name, "args": given}} for _, name, given in calls
        ]
        return {"candidates": [{"content": {"parts": parts}, "finishReason": "STOP"}]}
    uses = [
        {
            "id": key,
            "type": "function",
            "function": {
                "name": name,
                "arguments": given if isinstance(given, str) else json.dumps(given),
            },
        }
        for key, name, given in calls
    ]
    return {"choices": [{"message": {"content": None, "tool_calls": uses}}]}


def streamed(messages, command):
    last = next(
        message
        for message in reversed(messages)
        if message["role"] in ("tool", "assistant", "system")
    )
    if last["role"] == "tool":
        delta, finish = {"content": f"It printed: {last['content']}"}, "stop"
    else:
        function = {"name": "exec", "arguments": json.dumps({"command": command})}
        call = {
            "index": 0,
            "id": f"call{len(messages)}",
            "type": "function",
            "function": function,
        }
        delta, finish = {"tool_calls": [call]}, "tool_calls"
    choices = [
        {"index": 0, "delta": {"role": "assistant", **delta}},
        {"index": 0, "delta": {}, "finish_reason": finish},
    ]
    events = [
        json.dumps(
            {"id": "one", "object": "chat.completion.chunk", "choices": [choice]}
        )
        for choice in choices
    ]
    return "".join(f"data: {event}\n\n" for event in [*events, "[DONE]"])


class Model(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        with (folder / "asked.jsonl").open("a") as log:
            print(
                json.dumps({"path": self.path, "headers": headers, "body": body}),
                file=log,
            )
        reply = next_reply()
        if isinstance(reply, str):
            self.answer(200, "application/json", json.dumps(spoken(self.path, reply)))
        elif "calls" in reply:
            self.answer(
                200, "application/json", json.dumps(calling(self.path, reply["calls"]))
            )
        elif "exec" in reply:
            self.answer(
                200, "text/event-stream", streamed(body["messages"], reply["exec"])
            )
        else:
            self.answer(
                reply["status"], "application/json", json.dumps(reply.get("body"))
            )

    def answer(self, status, kind, text):
        self.send_response(status)
        self.send_header("content-type", kind)
        self.send_header("content-length", str(len(text.encode())))
        self.send_header("retry-after", "0")
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


server = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Model)
print("ready", flush=True)
server.serve_forever()
