# SPDX-License-Identifier: GPL-2.0-only
"""Instructions per sample, for the whole machine, at 1 kHz in steady state"""

from bench.profilers import PROFILERS, Session
from bench.programs import JAVA, SECOND, C, Worker
from deps.cache import RigError

PROGRAMS = (C, JAVA)
HZ = 1000
# Seconds of work. kcollect reads symbols once, after 5 s, which is not part of the steady state.
WARM_UP, MEASURED = 6, 3
ATTEMPTS = 5


def measure(lab, worker, profiler, seconds=MEASURED):
    """Return the instructions per sample, the samples that they are of, and the whole profile."""
    for _ in range(ATTEMPTS):
        before = worker.work(seconds)
        with Session(lab, profiler, worker.job.pid, HZ) as session:
            worker.work(WARM_UP)
            elapsed = worker.work(seconds)
        after = worker.work(seconds)
        samples = session.profile.total * seconds / (WARM_UP + seconds)
        if not 0.9 < samples / (elapsed / SECOND * HZ) < 1.1:
            raise RigError(f"{profiler.title} took {samples:.0f} samples in {elapsed} ns")
        # A JIT compiler that is still improving the program would hide the profiler's cost.
        if abs(before - after) / samples <= worker.noise:
            return (elapsed - min(before, after)) / samples, samples, session.profile
    raise RigError(f"the program is not steady: the same work took {before} and {after} ns")


def row(program, profiler, cost, samples, profile):
    rooted = profile.through(program.root)
    complete = (rooted.total - rooted.incomplete.total) / profile.total
    return program.title, profiler.title, f"{cost:,.0f}", f"{samples:,.0f}", f"{complete:.1%}"


def run(lab):
    yield "program", "profiler", "instructions", "samples", "complete stacks"
    for program in PROGRAMS:
        worker = Worker(lab, program)
        for profiler in PROFILERS:
            yield row(program, profiler, *measure(lab, worker, profiler))
        for title, instructions in program.published:
            yield program.title, title, f"{instructions:,}", "", "(not run here)"
        worker.job.stop()
