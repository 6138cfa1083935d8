# SPDX-License-Identifier: GPL-2.0-only
"""Complete Java stacks, natively, with the perf source"""

from bench.native import Native
from demo.subjects import activemq
from deps.jdk import VERSIONS
from harness import jvms

NEEDS_GUEST = False
SAMPLES = 10_000


def row(lab, program, release, job):
    profile = jvms.record(lab, job, SAMPLES)
    lab.stop_jobs()
    return program, str(release), f"{profile.total:,}", f"{profile.complete_share:.2f}%"


def run(host):
    yield "program", "JDK", "samples", "complete"
    lab = Native(host.machine)
    for mode in jvms.JAVAC_MODES:
        for release in VERSIONS:
            yield row(lab, f"javac, {mode}", release, jvms.start_javac(lab, release, mode))
    yield row(lab, "ActiveMQ under load", 17, activemq(lab))
