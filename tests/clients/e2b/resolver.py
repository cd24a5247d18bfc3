"""A name server for which every name is 127.0.0.1, as under a wildcard record."""

import socket

ANSWER = bytes.fromhex("c00c 0001 0001 0000003c 0004 7f000001")

server = socket.socket(type=socket.SOCK_DGRAM)
server.bind(("127.0.0.1", 53))
print("ready", flush=True)
while True:
    query, client = server.recvfrom(4096)
    question = query[12 : query.index(0, 12) + 5]
    is_for_ipv4 = question.endswith(b"\0\1\0\1")
    counts = bytes([0, 1, 0, is_for_ipv4, 0, 0, 0, 0])
    reply = query[:2] + b"\x81\x80" + counts + question + ANSWER * is_for_ipv4
    server.sendto(reply, client)
