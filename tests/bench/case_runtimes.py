# SPDX-License-Identifier: GPL-2.0-only
"""Instructions per sample of Go and of Node, for the whole machine, at 1 kHz in steady state"""

from bench.case_sample import measure, row
from bench.profilers import PROFILERS
from bench.programs import GO, NODE, Worker


def run(lab):
    yield "program", "profiler", "instructions", "samples", "complete stacks"
    for program in GO, NODE:
        worker = Worker(lab, program)
        yield row(program, PROFILERS[0], *measure(lab, worker, PROFILERS[0]))
        worker.job.stop()
