# SPDX-License-Identifier: GPL-2.0-only
"""Instructions that sessions with waits add, where they take no sample"""

from bench.case_interrupt import cost

# A title, the sessions, and how many of them follow the two threads.
SWITCHES = (
    ("a target of 1 session", 1, 1),
    ("a target of 1 among 32 sessions", 32, 1),
    ("a target of 2 sessions", 2, 2),
    ("a target of 32 sessions", 32, 32),
    ("another task, 1 session", 1, 0),
    ("another task, 32 sessions", 32, 0),
)
SLEEPERS = 10_000


def run(lab):
    [alone] = cost(lab, "switch", 0, 0)
    yield "work", "added instructions"
    for title, *sessions in SWITCHES:
        [instructions] = cost(lab, "switch", *sessions)
        yield f"switch and wake-up of {title}", f"{instructions - alone:,}"
    for count in (1, SLEEPERS):
        instructions, samples = cost(lab, "sleepers", count)
        yield f"a second with {count:,} asleep ({samples:,} samples before)", f"{instructions:,}"
