# SPDX-License-Identifier: GPL-2.0-only
"""How long a run takes to begin and to end, and what it does for an idle target, natively"""

import signal
import statistics
import time
from pathlib import Path

from bench.native import Native, status_field
from demo.subjects import activemq
from harness import raw, summary

NEEDS_GUEST = False
HZ = 999
SAMPLES = 10_000
REPEATS = 3
IDLE_SECONDS = 5


def begin(lab, pid):
    """Samples have the host's monotonic clock."""
    start = time.monotonic_ns()
    lab.record("--pid", pid, "-F", HZ, "-d", "1s", "--save-raw", "raw", "-o", "/dev/null").wait()
    return (next(raw.sample_headers(lab.work / "raw")).time - start) / 1e9


def end(lab, pid):
    job = lab.record("--pid", pid, "-F", HZ, "-o", "out.html", terminal=True)
    summary.await_samples(job, SAMPLES)
    start = time.monotonic()
    job.signal(signal.SIGINT)
    job.wait()
    return time.monotonic() - start


def wake_ups(pid):
    return sum(status_field(status, "voluntary_ctxt_switches")
               for status in Path(f"/proc/{pid}/task").glob("*/status"))


def idle(lab):
    job = lab.record("--pid", lab.start("sleep", "inf").pid, "-F", HZ, "-o", "/dev/null")
    time.sleep(1)
    before = wake_ups(job.pid)
    time.sleep(IDLE_SECONDS)
    return (wake_ups(job.pid) - before) / IDLE_SECONDS


def run(host):
    yield "measure", "value"
    lab = Native(host.machine)
    yield f"wake-ups a second, for an idle target at {HZ} Hz", f"{idle(lab):.0f}"
    broker = activemq(lab)
    for title, measure in (("to ActiveMQ's first sample", begin),
                           (f"from Ctrl-C to the HTML of {SAMPLES:,} samples", end)):
        seconds = statistics.median(measure(lab, broker.pid) for _ in range(REPEATS))
        yield f"seconds {title}", f"{seconds:.3f}"
