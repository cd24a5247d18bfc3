"""Plays the model providers and GitHub on port 443, and logs each request to `~/received`.

Each model has the agent run `sh work.sh` in its own shell tool, and then says what
that printed last. GitHub is the clone that `soundstage clone serve` has on port 4470.
"""

import http.client
import http.server
import json
import pathlib
import re
import ssl
import sys

COMMAND = "sh work.sh"


def script(body):
    """The model's answer, or None if it is time for the command."""
    done = re.findall(r"work-done-\d+", json.dumps(body))
    return f"The agent saw {done[-1]}" if done else None


def anthropic(body):
    tools = [tool["name"] for tool in body.get("tools", [])]
    shell = next((name for name in tools if name.lower() == "bash"), None)
    text = script(body) if shell else "A title"
    if text:
        block = {"type": "text", "text": ""}
        delta = {"type": "text_delta", "text": text}
    else:
        block = {"type": "tool_use", "id": "toolu_1", "name": shell, "input": {}}
        given = json.dumps({"command": COMMAND, "description": "Work"})
        delta = {"type": "input_json_delta", "partial_json": given}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{len(body['messages'])}", "type": "message", "content": []}
    message |= {"role": "assistant", "model": body["model"], "usage": usage}
    stop = {"stop_reason": "end_turn" if text else "tool_use"}
    return [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": stop, "usage": usage},
        {"type": "message_stop"},
    ]


def openai(body):
    if text := script(body):
        content = [{"type": "output_text", "text": text}]
        item = {"type": "message", "role": "assistant", "content": content}
    else:
        item = {"type": "function_call", "name": "exec_command", "call_id": "call_1"}
        item["arguments"] = json.dumps({"cmd": COMMAND, "yield_time_ms": 30000})
    return [
        {"type": "response.created", "response": {"id": "resp_1"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": "resp_1"}},
    ]


def google(body):
    text = script(body) if body.get("tools") else "{}"
    call = {"name": "run_shell_command", "args": {"command": COMMAND}}
    parts = [{"text": text} if text else {"functionCall": call}]
    content = {"role": "model", "parts": parts}
    return [{"candidates": [{"content": content, "finishReason": "STOP"}]}]


MODELS = {"/v1/messages": anthropic, "/v1/responses": openai}


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def reply(self, status, body=b"", headers=()):
        self.send_response(status)
        for name, value in [*headers, ("Content-Length", len(body))]:
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else body)

    def body(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if "Transfer-Encoding" in self.headers:
            del self.headers["Transfer-Encoding"]
            while length := int(self.rfile.readline(), 16):
                body += self.rfile.read(length + 2)[:-2]
            self.rfile.readline()
        return body

    def answer(self):
        host, path = self.headers["Host"], self.path.split("?")[0]
        body = self.body()
        names = ["Authorization", "X-Api-Key", "X-Goog-Api-Key"]
        key = " ".join(self.headers[name] for name in names if name in self.headers)
        line = f"{self.command} {host}{self.path} {key}".strip()
        with pathlib.Path.home().joinpath("received").open("a") as file:
            file.write(json.dumps({"line": line}) + "\n")
        model = google if path.endswith(":streamGenerateContent") else MODELS.get(path)
        if path.endswith("/contents/moved"):
            moved = "https://api.github.com/repos/acme/billing"
            self.reply(302, headers=[("Location", moved)])
        elif "github" in host:
            self.ask_the_clone(f"http://{host}{self.path}", body)
        elif "Upgrade" in self.headers:
            self.reply(426)
        elif model:
            events = "".join(
                (f"event: {event['type']}\n" if "type" in event else "")
                + f"data: {json.dumps(event)}\n\n"
                for event in model(json.loads(body))
            )
            self.reply(200, events.encode(), [("Content-Type", "text/event-stream")])
        else:
            self.reply(404, b"{}")

    def ask_the_clone(self, url, body):
        clone = http.client.HTTPConnection("127.0.0.1", 4470)
        clone.request(self.command, url, body, dict(self.headers))
        answer = clone.getresponse()
        framing = ["content-length", "transfer-encoding", "date", "server"]
        headers = [one for one in answer.getheaders() if one[0].lower() not in framing]
        self.reply(answer.status, answer.read(), headers)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = answer


class Server(http.server.ThreadingHTTPServer):
    def finish_request(self, request, address):
        super().finish_request(context.wrap_socket(request, server_side=True), address)


context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain(sys.argv[1], sys.argv[2])
server = Server(("", 443), Handler)
print("ready", flush=True)
server.serve_forever()
