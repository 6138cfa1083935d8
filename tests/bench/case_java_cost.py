# SPDX-License-Identifier: GPL-2.0-only
"""Instructions per sample of Java with varied stacks, for the whole machine, at 1 kHz"""

import os
import re
from pathlib import Path

from bench.case_sample import measure, row
from bench.profilers import PROFILERS, AsyncProfiler
from bench.programs import Program, Worker
from deps import jdk
from deps.cache import RigError
from harness.lab import java_classes

KINDS = ("orders", "ledger", "messages")
# Seconds of work. kcollect merges its profile every 5 s, so this includes one merge.
MEASURED = 5
# Compile early and once, and keep the heap's size, so that the same work takes the same time.
STEADY = ("-XX:-TieredCompilation", "-XX:CompileThreshold=1500", "-Xbatch", "-Xms64m", "-Xmx64m",
          "-XX:+AlwaysPreTouch", "-XX:CompileCommand=quiet",
          "-XX:CompileCommand=exclude,Varied::main")
# async-profiler shows no native frames below main(). The JVM's own threads have no main().
ROOT = re.compile(r"Varied\.main.*|start_thread")
# Instructions per sample by which two undisturbed runs may differ, with kcollect and with
# async-profiler. Once that has been loaded into the JVM, they differ more, by about 5% of its cost.
NOISES = (200, 1000)


def program(kind):
    argv = [jdk.home(17) / "bin/java", *STEADY, "-cp", java_classes(), "Varied", kind]
    return Program(f"Java 17, {kind}", lambda _: argv, ROOT)


def profilers():
    """kcollect, and async-profiler if ASYNC_PROFILER names the folder that it is installed in."""
    home = os.environ.get("ASYNC_PROFILER")
    if not home:
        return [PROFILERS[0]]
    if not (Path(home) / "bin/asprof").is_file():
        raise RigError(f"{home} has no bin/asprof: set ASYNC_PROFILER to the folder that has")
    return [PROFILERS[0], AsyncProfiler("async-profiler -e cpu", Path(home).resolve())]


def run(lab):
    chosen = profilers()
    yield "program", "profiler", "instructions", "samples", "complete stacks"
    for subject in map(program, KINDS):
        worker = Worker(lab, subject)
        worker.work(MEASURED)
        for profiler, noise in zip(chosen, NOISES):
            worker.noise = noise
            yield row(subject, profiler, *measure(lab, worker, profiler, MEASURED))
        worker.job.stop()
