# SPDX-License-Identifier: GPL-2.0-only
"""Microseconds of the collector's CPU per sample of real programs, natively"""

import signal

from bench.native import Metered, Native, children, cpu_seconds
from demo.subjects import activemq, postgres, redis
from harness import jvms, summary

NEEDS_GUEST = False
HZ = 4999
SAMPLES, WARM = 50_000, 20_000


def collect(lab, title, pids):
    metered = Metered(lab, pids, HZ)
    (early, early_cpu), (late, late_cpu) = metered.reach(WARM), metered.reach(SAMPLES)
    samples, cpu, profile = metered.finish()
    return (title, "kcollect", f"{samples:,}", f"{cpu / samples * 1e6:.1f}",
            f"{(late_cpu - early_cpu) / (late - early) * 1e6:.1f}",
            f"{profile.complete_share:.2f}%")


def compare(lab, title, pids):
    """Both sample the same processes at the same time."""
    perf = lab.start("perf", "record", "-N", "-e", "cpu-clock", "-F", HZ, "--call-graph", "dwarf",
                     "--pid", ",".join(map(str, pids)), "-o", "data")
    ours = collect(lab, title, pids)
    perf.signal(signal.SIGINT)
    samples = summary.samples(perf.wait(status=None).stderr)
    times = lab.run("bash", "-ec", "DEBUGINFOD_URLS= perf script --no-inline -i data >/dev/null; "
                    "rm data; times").stdout
    cost = cpu_seconds(times) / samples
    return ours, (title, "perf script", f"{samples:,}", f"{cost * 1e6:.1f}", "", "")


def run(host):
    yield "program", "tool", "samples", "whole run", "once warm", "complete"
    lab = Native(host.machine)
    yield from compare(lab, "Redis", [redis(lab).pid])
    lab.stop_jobs()
    with postgres(lab) as server:
        yield from compare(lab, "PostgreSQL", [server.pid, *children(server.pid)])
    yield collect(lab, "javac", [jvms.start_javac(lab, 17, "cold").pid])
    lab.stop_jobs()
    yield collect(lab, "ActiveMQ", [activemq(lab).pid])
