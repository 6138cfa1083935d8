# SPDX-License-Identifier: GPL-2.0-only
"""Instructions per sample, for the whole machine, at 1 kHz in steady state"""

from bench.profilers import PROFILERS, Session
from bench.programs import JAVA, SECOND, C, Worker
from deps.cache import RigError

PROGRAMS = (C, JAVA)
HZ = 1000
WARM_UP, MEASURED = 1, 3  # seconds of work


def measure(lab, worker, profiler):
    """Return the nanoseconds that the measured work took, its samples, and the whole profile."""
    with Session(lab, profiler, worker.job.pid, HZ) as session:
        worker.work(WARM_UP)
        elapsed = worker.work(MEASURED)
    samples = session.profile.total * MEASURED / (WARM_UP + MEASURED)
    if not 0.9 < samples / (elapsed / SECOND * HZ) < 1.1:
        raise RigError(f"{profiler.title} took {samples:.0f} samples in {elapsed} ns")
    return elapsed, samples, session.profile


def run(lab):
    yield "program", "profiler", "instructions", "samples", "whole stacks"
    for program in PROGRAMS:
        worker = Worker(lab, program)
        undisturbed = min(worker.work(MEASURED) for _ in range(2))
        for profiler in PROFILERS:
            elapsed, samples, profile = measure(lab, worker, profiler)
            rooted = profile.through(program.root)
            whole = rooted.total - rooted.incomplete.total
            yield (program.title, profiler.title, f"{(elapsed - undisturbed) / samples:,.0f}",
                   f"{samples:,.0f}", f"{whole / profile.total:.1%}")
        for title, instructions in program.published:
            yield program.title, title, f"{instructions:,}", "", "(not run here)"
        worker.job.stop()
