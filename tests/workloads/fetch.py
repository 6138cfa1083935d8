# SPDX-License-Identifier: GPL-2.0-only
"""fetch.py PORT: ask a web server on loopback for its page, for ever."""

import socket
import sys
import time

REQUEST = b"GET /page.html HTTP/1.1\r\nHost: localhost\r\nAccept-Encoding: gzip\r\n"


def fetch():
    with socket.create_connection(("127.0.0.1", int(sys.argv[1]))) as server:
        server.sendall((REQUEST + b"\r\n") * 20 + REQUEST + b"Connection: close\r\n\r\n")
        return server.makefile("rb").read().count(b"HTTP/1.1 200 OK")


while True:
    try:
        assert fetch() == 21
        break
    except ConnectionRefusedError:
        time.sleep(0.05)
print("ready", flush=True)
while True:
    fetch()
