# SPDX-License-Identifier: GPL-2.0-only
"""CPU seconds and peak memory to read perf's recordings of xz, natively"""

import json
import os
import subprocess

from bench.native import Native

NEEDS_GUEST = False
WORK = "cat /usr/include/linux/*.h | xz -4 >/dev/null"


def measure(lab, *argv, output="out"):
    with open(lab.work / output, "w") as out:
        child = subprocess.Popen(argv, cwd=lab.work, stdout=out, stderr=subprocess.DEVNULL,
                                 env={**os.environ, "DEBUGINFOD_URLS": ""})
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0, argv
    return f"{usage.ru_utime + usage.ru_stime:.2f}", f"{usage.ru_maxrss / 1024:.0f}"


def run(host):
    yield "perf record", "reader", "samples", "file, MiB", "seconds", "peak, MiB"
    lab = Native(host.machine)
    for options in ("-g", "--call-graph dwarf", "--call-graph dwarf -z"):
        lab.run("perf", "record", "-N", "-e", "cpu-clock", "-F", 20000, "-o", "data",
                *options.split(), "--", "sh", "-c", WORK)
        theirs = measure(lab, "perf", "script", "--no-inline", "-i", "data", output="text")
        for name, path in (("kcollect report", "data"), ("the same, of the text", "text")):
            cost = measure(lab, lab.collector, "report", "--json", path)
            samples = f"{json.loads((lab.work / 'out').read_text())['samples']:,}"
            yield options, name, samples, f"{(lab.work / path).stat().st_size / 2**20:.1f}", *cost
        yield options, "perf script --no-inline", samples, "", *theirs
