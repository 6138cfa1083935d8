# SPDX-License-Identifier: GPL-2.0-only
"""Instructions that fixed work takes while the module takes no samples"""

from bench.case_interrupt import cost
from vm import module


def row(lab, title, sessions):
    return title, *(f"{instructions:,}" for instructions in cost(lab, "work", sessions))


def run(lab):
    yield "module", "computing", "a thread's life"
    lab.run("rmmod", "kcollect")
    yield row(lab, "not loaded", 0)
    lab.run("insmod", module.build(lab.kernel))
    yield row(lab, "loaded, no session", 0)
    yield row(lab, "one session follows the process", 1)
    yield row(lab, "32 sessions follow it", 32)
