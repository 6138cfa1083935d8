# SPDX-License-Identifier: GPL-2.0-only
"""The collector's throughput on 64 synthetic rings that hold PostgreSQL's samples, natively"""

import os

from bench.native import Metered, Native, children
from demo.subjects import postgres
from harness.lab import built

NEEDS_GUEST = False
REPEATS = 3
# Cores, workers, threads, recorded samples that are repeated, and samples in all.
SHAPES = ((1, 1, 160, 500, 500_000), (2, 1, 160, 500, 500_000), (2, 2, 160, 500, 500_000),
          (2, 1, 1600, 500, 500_000), (2, 1, 160, 5000, 500_000), (2, 1, 160, 500, 5_000_000))


def run(host):
    yield ("cores", "workers", "threads", "stacks", "samples", "a second", "MB a second",
           "CPU µs each", "to drain")
    lab = Native(host.machine)
    with postgres(lab) as server:
        metered = Metered(lab, children(server.pid), 4999, "--save-raw", "raw")
        metered.reach(5000)
        metered.finish()
    for cores, *shape in SHAPES:
        cpus = sorted(os.sched_getaffinity(0))[:cores]
        command = ("taskset", "-c", ",".join(map(str, cpus)), built("build/rings"), "raw", *shape)
        runs = [[int(word) for word in lab.run(*command).stdout.split()] for _ in range(REPEATS)]
        samples, size, elapsed, cpu, drain = min(runs, key=lambda figures: figures[2])
        yield (*(f"{number:,}" for number in (len(cpus), *shape[:3], samples)),
               f"{samples / elapsed * 1e9:,.0f}", f"{size / elapsed * 1e3:,.0f}",
               f"{cpu / samples / 1e3:.2f}", f"{drain / samples / 1e3:.2f}")
