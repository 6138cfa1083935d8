# SPDX-License-Identifier: GPL-2.0-only
"""CPU seconds to read and write profiles, natively, for ten times the samples and stacks"""

import random

from bench.case_replay import children_cpu_time
from browser.scene import Scene
from deps.cache import call

SIZES = (100_000, 1_000_000)
SAMPLES_PER_STACK = 10
REPEATS = 3
SUFFIXES = "kcr", "folded", "pprof", "jfr", "html", "svg", "json"
JOBS = (
    *(f"convert in.kcr -o out.{suffix}" for suffix in SUFFIXES),
    "report out.folded",
    "report out.pprof",
    "report out.jfr",
    "report in.kcr --view kernel",
    "diff in.kcr in.kcr",
)


def write_recording(path, samples):
    """Stacks are 40 frames deep, and differ in their last 10, among 5,000 functions."""
    choose = random.Random(1).randrange
    scene = Scene(seconds=60)
    scene.event("cpu", "nanoseconds")
    threads = [scene.thread(tid, f"worker-{tid}") for tid in range(1, 9)]
    trunks = [scene.stack(*(f"app.Layer{depth}.run{trunk}_[j]" for depth in range(30)))
              for trunk in range(20)]
    for _ in range(samples // SAMPLES_PER_STACK):
        stack = scene.stack(*(f"app.Part.work{choose(5000)}_[j]" for _ in range(10)),
                            parent=trunks[choose(len(trunks))])
        scene.add(stack, (choose(60_000_000) / 1e6 for _ in range(SAMPLES_PER_STACK)),
                  thread=threads[choose(len(threads))])
    scene.write(path, flavour="build")


def cpu_time(lab, job):
    before = children_cpu_time()
    call(lab.collector, *job.split(), cwd=lab.work)
    return children_cpu_time() - before


def run(lab):
    yield "kcollect", *(f"{size:,} samples" for size in SIZES), "ratio"
    times = []
    for size in SIZES:
        write_recording(lab.work / "in.kcr", size)
        times.append([min(cpu_time(lab, job) for _ in range(REPEATS)) for job in JOBS])
    for job, small, large in zip(JOBS, *times):
        yield job, f"{small:.3f}", f"{large:.3f}", f"{large / small:.1f}"
