# SPDX-License-Identifier: GPL-2.0-only
"""clients.py PROTOCOL PORT CLIENTS PAUSE REQUEST... [--rare REQUEST...]: load a server for ever.

Each client has one connection, on loopback. It sends the requests in turn, which is a round, and
pauses for so many seconds. One round in a hundred, at random, is instead one of the rare requests.
For each round it prints the milliseconds, the start in seconds since 1970, and which rare request
that was, or -1. An unexpected answer ends the program.
"""

import os
import random
import socket
import struct
import sys
import threading
import time


class Client:
    def __init__(self, port):
        self.socket = socket.create_connection(("127.0.0.1", port))
        self.answers = self.socket.makefile("rb")
        self.greet()

    def greet(self):
        """Do what the protocol needs before the first request."""

    def read(self, size):
        data = self.answers.read(size)
        assert len(data) == size, "the server closed the connection"
        return data


class Redis(Client):
    """For commands whose answer is one line."""

    def ask(self, request):
        self.socket.sendall(request + b"\r\n")
        answer = self.answers.readline()
        assert answer.startswith((b"+OK", b":", b"*0")), answer


class Http(Client):
    """A request is "METHOD PATH [BODY]"."""

    def ask(self, request):
        method, path, *rest = request.split(b" ", 2)
        body = b"".join(rest)
        self.socket.sendall(b"%s %s HTTP/1.1\r\nHost: localhost\r\nAccept-Encoding: gzip\r\n"
                            b"Content-Length: %d\r\n\r\n%s" % (method, path, len(body), body))
        status = self.answers.readline()
        assert b" 200 " in status, status
        headers = dict(line.lower().split(b": ", 1)
                       for line in iter(self.answers.readline, b"\r\n"))
        if b"content-length" in headers:
            self.read(int(headers[b"content-length"]))
            return
        while size := int(self.answers.readline(), 16):
            self.read(size + 2)
        self.read(2)


class Postgres(Client):
    def greet(self):
        self.exchange(b"", b"\0\3\0\0user\0test\0database\0postgres\0\0")

    def ask(self, request):
        self.exchange(b"Q", request + b"\0")

    def exchange(self, kind, body):
        self.socket.sendall(kind + struct.pack(">I", len(body) + 4) + body)
        # H2 leaves Nagle's algorithm on, so a delayed ACK would hold each answer up for 40 ms.
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)
        while kind != b"Z":  # Ready for a query
            kind, size = struct.unpack(">cI", self.read(5))
            body = self.read(size - 4)
            assert kind != b"E", body
            if (kind, body) == (b"R", b"\0\0\0\3"):  # A password in clear text is wanted.
                return self.exchange(b"p", b"test\0")


class Mysql(Client):
    """For statements that return no rows."""

    PROTOCOL_41, SECURE_CONNECTION, LATIN1, QUERY = 0x200, 0x8000, 8, b"\3"

    def greet(self):
        self.packet()
        self.exchange(1, struct.pack("<IIB23x", self.PROTOCOL_41 | self.SECURE_CONNECTION | 1,
                                     1 << 20, self.LATIN1) + b"root\0\0")

    def ask(self, request):
        self.exchange(0, self.QUERY + request)

    def packet(self):
        return self.read(int.from_bytes(self.read(4)[:3], "little"))

    def exchange(self, sequence, body):
        self.socket.sendall(struct.pack("<I", sequence << 24 | len(body)) + body)
        answer = self.packet()
        assert answer[0] == 0, answer


class Stomp(Client):
    """A request is "ANSWER FRAME": the command that is expected back, and what to send."""

    def greet(self):
        self.ask(b"CONNECTED CONNECT\n\n")

    def ask(self, request):
        expected, frame = request.split(b" ", 1)
        self.socket.sendall(frame + b"\0")
        answer = b""
        while b"\0" not in answer:
            answer += self.answers.read1() or self.read(1)
        assert answer.split()[0] == expected, answer


def load(client, pause, usual, rare, dice):
    while True:
        choice = dice.randrange(len(rare)) if rare and dice.random() < 0.01 else -1
        clock, start = time.time(), time.monotonic()
        for request in usual if choice < 0 else [rare[choice]]:
            client.ask(request.encode())
        os.write(1, b"%.3f %.6f %d\n" % ((time.monotonic() - start) * 1000, clock, choice))
        time.sleep(pause)


def fail(failure):
    threading.__excepthook__(failure)
    os._exit(1)


def main(protocol, port, clients, pause, *requests):
    kind = next(kind for kind in Client.__subclasses__() if kind.__name__.lower() == protocol)
    threading.excepthook = fail
    split = [*requests, "--rare"].index("--rare")
    for seed, client in enumerate([kind(int(port)) for _ in range(int(clients))]):
        threading.Thread(target=load, args=(client, float(pause), requests[:split],
                                            requests[split + 1:], random.Random(seed))).start()


main(*sys.argv[1:])
