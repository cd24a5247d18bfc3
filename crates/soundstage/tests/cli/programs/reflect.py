"""A server for a sandbox's port 3000. It answers with the request, as JSON, and adds each to `seen`.

A query's `header=NAME:VALUE` is set on the answer, `/page` serves the file `page.html`, and after an upgrade it echoes.
"""

import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit


class Reflect(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def answer(self):
        with Path("seen").open("a") as seen:
            print(self.command, self.path, file=seen)
        if self.headers["upgrade"]:
            self.wfile.write(b"HTTP/1.1 101 OK\r\nUpgrade: websocket\r\n")
            self.wfile.write(b"Connection: Upgrade\r\n\r\n")
            self.close_connection = True
            for line in self.rfile:
                self.wfile.write(line.upper())
            return
        url = urlsplit(self.path)
        headers = {name.lower(): value for name, value in self.headers.items()}
        body = self.rfile.read(int(headers.get("content-length", 0))).decode()
        text = json.dumps({"path": self.path, "headers": headers, "body": body})
        self.send_response(200)
        if url.path == "/page":
            text = Path("page.html").read_text()
            self.send_header("content-type", "text/html")
        for name, value in parse_qsl(url.query):
            if name == "header":
                self.send_header(*value.split(":", 1))
        self.send_header("content-length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    do_GET = do_POST = answer


ThreadingHTTPServer(("127.0.0.1", 3000), Reflect).serve_forever()
