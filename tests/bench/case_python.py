# SPDX-License-Identifier: GPL-2.0-only
"""Instructions per sample of Python, for the whole machine, at 100 Hz beside py-spy"""

import signal

from bench.profilers import OUTPUT, Kcollect, Session
from bench.programs import Program, Worker
from deps import python
from deps.cache import CHECKOUT
from harness.collapsed import Profile

PROGRAM = Program("Python 3.11, 30 frames", lambda lab: [
    python.program("3.11"), "-I", "-S", CHECKOUT / "tests/workloads/rounds.py"], "work")
HZ = 100  # py-spy's default
# Seconds of work. kcollect reads symbols once, after 5 s, which is not part of the steady state.
WARM_UP, MEASURED = 6, 3


def extra_time(worker, undisturbed):
    worker.work(WARM_UP)
    return worker.work(MEASURED) - undisturbed


def row(title, instructions, profile):
    samples = profile.total * MEASURED / (WARM_UP + MEASURED)
    return PROGRAM.title, title, f"{instructions / samples:,.0f}", f"{samples:,.0f}"


def run(lab):
    yield "program", "profiler", "instructions", "samples"
    worker = Worker(lab, PROGRAM)
    undisturbed = worker.work(MEASURED)
    with Session(lab, Kcollect("kcollect"), worker.job.pid, HZ) as session:
        instructions = extra_time(worker, undisturbed)
    yield row("kcollect, with native and kernel frames", instructions, session.profile)

    spy = lab.start(python.py_spy(), "record", "--pid", worker.job.pid, "--rate", HZ,
                    "--format", "raw", "--output", OUTPUT)
    spy.expect("Sampling process")
    instructions = extra_time(worker, undisturbed)
    spy.signal(signal.SIGINT)
    spy.wait()
    yield row("py-spy, Python frames alone", instructions, Profile.parse(lab.read(OUTPUT)))
