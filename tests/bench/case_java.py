# SPDX-License-Identifier: GPL-2.0-only
"""Complete Java stacks, natively, with the perf source"""

from demo.subjects import activemq
from deps.jdk import VERSIONS
from harness import jvms
from harness.lab import Lab, built
from vm.machine import Host

SAMPLES = 10_000


class Native(Lab):
    """The host, with the collector as users build it."""

    @property
    def collector(self):
        return built("build/kcollect")


def row(lab, program, release, job):
    profile = jvms.record(lab, job, SAMPLES)
    lab.stop_jobs()
    return program, str(release), f"{profile.total:,}", f"{profile.complete_share:.2f}%"


def run(_guest):
    yield "program", "JDK", "samples", "complete"
    with Host() as host:
        lab = Native(host)
        for mode in jvms.JAVAC_MODES:
            for release in VERSIONS:
                yield row(lab, f"javac, {mode}", release, jvms.start_javac(lab, release, mode))
        yield row(lab, "ActiveMQ under load", 17, activemq(lab))
