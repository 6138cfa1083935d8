# SPDX-License-Identifier: GPL-2.0-only
"""Instructions per sample of a virtual thread with frozen frames, and of a platform thread"""

import re

from bench.case_sample import measure
from bench.profilers import PROFILERS
from bench.programs import Program, Worker
from harness import jvms


def run(lab):
    yield "JDK 25 with G1, 300 frames", "instructions", "samples", "whole stacks"
    for kind in "platform", "virtual":
        argv = jvms.command(lab, 25, "-XX:+UseG1GC", "Virtual", "rounds", kind)
        worker = Worker(lab, Program(kind, lambda _, argv=argv: argv, ""))
        cost, samples, profile = measure(lab, worker, PROFILERS[0])
        working = profile.through(re.compile(r"Rounds\.main_.*"))
        whole = working.where(lambda stack: jvms.java_frames(stack).count("Virtual.dive") == 240)
        yield (f"{kind} thread", f"{cost:,.0f}", f"{samples:,.0f}",
               f"{whole.total / working.total:.2%}")
        worker.job.stop()
