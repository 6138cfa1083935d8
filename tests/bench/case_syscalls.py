# SPDX-License-Identifier: GPL-2.0-only
"""Instructions of a system call that is counted, and not sampled"""

from bench.case_interrupt import cost

# A title, the sessions, and how many of them follow the caller.
CALLERS = (("no session", 0, 0), ("another task's", 1, 0), ("a target's", 1, 1))


def run(lab):
    yield "getppid", "instructions"
    for title, *sessions in CALLERS:
        [instructions] = cost(lab, "syscall", *sessions)
        yield title, f"{instructions:,}"
