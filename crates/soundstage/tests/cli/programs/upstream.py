"""Plays the hosts outside a sandbox, on every address of the stage.

Ports 80 and 8080 speak HTTP, 443 HTTPS if given a certificate, and 2222 greets first
and then echoes. Each connection is logged to the file `reached` in the home folder.
"""

import http.server
import pathlib
import socketserver
import ssl
import sys
import threading


class Server(socketserver.ThreadingTCPServer):
    request_queue_size = 1024

    def verify_request(self, request, client_address):
        with pathlib.Path.home().joinpath("reached").open("a") as log:
            print(*request.getsockname(), file=log)
        return True


class Page(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b"upstream\n")


class Echo(socketserver.BaseRequestHandler):
    def handle(self):
        self.request.sendall(b"hello\n")
        while data := self.request.recv(65536):
            self.request.sendall(data)
        self.request.sendall(b"bye\n")


servers = [Server(("", port), Page) for port in (80, 8080)] + [Server(("", 2222), Echo)]
if len(sys.argv) > 1:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(sys.argv[1])
    servers.append(Server(("", 443), Page))
    servers[-1].socket = context.wrap_socket(servers[-1].socket, server_side=True)
for server in servers:
    threading.Thread(target=server.serve_forever).start()
print("ready", flush=True)
