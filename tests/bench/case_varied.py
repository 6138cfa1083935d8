# SPDX-License-Identifier: GPL-2.0-only
"""Instructions per sample of real programs, whose stacks vary, at 1 kHz"""

from bench.profilers import Kcollect, Session
from demo.subjects import redis
from harness import jvms

HZ = 1000
WARM, MEASURED = 3000, 3000  # samples
PROGRAMS = (("Redis", redis), ("javac, cold", lambda lab: jvms.start_javac(lab, 17, "cold")))


def reach(lab, session, least):
    """Wait for so many samples. Return them, and the module's and the collector's time so far."""
    while True:
        text = lab.sh(f"sleep 0.5; cat /proc/{session.pid}/task/*/schedstat; echo; "
                      f"{lab.collector} status").stdout
        threads, status = text.split("\n\n", 1)
        row = dict(zip(*(line.split() for line in status.splitlines()[1:3])))
        if int(row["SAMPLES"]) >= least:
            return (int(row["SAMPLES"]), int(row["COST_MS"]) * 10**6,
                    sum(int(line.split()[0]) for line in threads.splitlines()))


def run(lab):
    yield "program", "in the module", "in the collector", "complete"
    for title, start in PROGRAMS:
        with Session(lab, Kcollect(""), start(lab).pid, HZ) as session:
            early = reach(lab, session, WARM)
            late = reach(lab, session, early[0] + MEASURED)
        samples, *costs = (after - before for before, after in zip(early, late))
        yield (title, *(f"{cost / samples:,.0f}" for cost in costs),
               f"{session.profile.complete_share:.2f}%")
        lab.stop_jobs()
