# SPDX-License-Identifier: GPL-2.0-only
"""The collector's own CPU time per sample, natively, by replay of a guest's records"""

import resource

from bench.profilers import Kcollect, Session
from bench.programs import C, Worker
from deps.cache import call
from harness.collapsed import Profile

HZ = 10000
SHORT, LONG = 0.1, 3  # seconds of work; the difference leaves out start-up and output
REPEATS = 9


def children_cpu_time():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def replay(lab, worker, seconds):
    """Return the least CPU time that a replay of so much work takes, and its samples."""
    with Session(lab, Kcollect("", ("--save-raw", "/tmp/raw")), worker.job.pid, HZ):
        worker.work(seconds)
    lab.sh("cp /tmp/raw raw; rm /tmp/raw")
    output = lab.work / "replayed.collapsed"
    times = []
    for _ in range(REPEATS):
        before = children_cpu_time()
        call(lab.collector, "--replay", lab.work / "raw", "-o", output)
        times.append(children_cpu_time() - before)
    return min(times), Profile.read(output).total


def run(lab):
    yield "program", "microseconds", "samples"
    worker = Worker(lab, C)
    short_time, short_samples = replay(lab, worker, SHORT)
    long_time, long_samples = replay(lab, worker, LONG)
    samples = long_samples - short_samples
    yield C.title, f"{(long_time - short_time) / samples * 1e6:.2f}", f"{samples:,}"
