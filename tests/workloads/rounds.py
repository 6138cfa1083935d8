# SPDX-License-Identifier: GPL-2.0-only
"""As rounds.c: for each line of input, do so many rounds of work, 30 Python frames deep."""

import sys
import time


def work():
    for _ in range(2000):
        pass


def ping(depth):
    return pong(depth - 1) if depth > 1 else work()


def pong(depth):
    return ping(depth - 1) if depth > 1 else work()


print("ready", flush=True)
for line in sys.stdin:
    start = time.monotonic_ns()
    for _ in range(int(line)):
        ping(28)
    print("took", time.monotonic_ns() - start, flush=True)
