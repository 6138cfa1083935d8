# SPDX-License-Identifier: GPL-2.0-only
"""stomp_load.py PORT: send persistent messages through a broker's queues, for ever."""

import itertools
import socket
import sys
import threading

QUEUES = 2
BATCH = 50
BODY = "x" * 1000


def exchange(port, queue):
    """Send a batch, wait until it has come back, and so on."""
    destination = f"destination:/queue/orders-{queue}\n"
    batch = f"SEND\n{destination}persistent:true\n\n{BODY}\0".encode() * BATCH
    with socket.create_connection(("127.0.0.1", port)) as broker:
        def await_frames(count):
            while count > 0:
                if not (data := broker.recv(65536)):
                    sys.exit("the broker closed the connection")
                count -= data.count(b"\0")

        broker.sendall(b"CONNECT\n\n\0")
        await_frames(1)
        broker.sendall(f"SUBSCRIBE\n{destination}\n\0".encode())
        for turn in itertools.count():
            broker.sendall(batch)
            await_frames(BATCH)
            if turn == 10:
                print("flowing", flush=True)


for number in range(QUEUES):
    threading.Thread(target=exchange, args=(int(sys.argv[1]), number)).start()
