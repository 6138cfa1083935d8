# SPDX-License-Identifier: GPL-2.0-only
"""Instructions per sample of C++ with varied stacks, for the whole machine, at 1 kHz"""

from collections.abc import Iterable, Iterator

from bench.case_sample import measure, row
from bench.profilers import PROFILERS
from bench.programs import Program, Worker
from harness.lab import Lab

# kcollect symbolizes and merges new stacks every 5 s, so this much work includes that once.
SECONDS = 5


def program(kind: str, has_dwarf: bool = False) -> Program:
    name = "varied-fp" if has_dwarf else "varied-fp-no-dwarf"
    return Program(f"C++, {kind}{', with DWARF' * has_dwarf}",
                   lambda lab: [lab.workload(name), kind], "main")


def rows(lab: Lab, subject: Program, profilers: Iterable[object]) -> Iterator[tuple[str, ...]]:
    worker = Worker(lab, subject)
    for profiler in profilers:
        yield row(subject, profiler, *measure(lab, worker, profiler, SECONDS))
    worker.job.stop()


def run(lab: Lab) -> Iterator[tuple[str, ...]]:
    kcollect, perf_by_frame_pointers, _ = PROFILERS
    yield "program", "profiler", "instructions", "samples", "complete stacks"
    for kind in "logs", "formulas", "tables":
        yield from rows(lab, program(kind), (kcollect, perf_by_frame_pointers))
    yield from rows(lab, program("logs", has_dwarf=True), (kcollect,))
