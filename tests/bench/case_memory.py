# SPDX-License-Identifier: GPL-2.0-only
"""Instructions of a malloc and a free that are probed, and not sampled"""

from bench.case_interrupt import cost

MODES = (("no probe", "none"), ("-e nativemem", "calls"), ("--leaks", "blocks"))


def run(lab):
    yield "malloc and free", "instructions"
    for title, mode in MODES:
        [instructions] = cost(lab, "malloc", mode)
        yield title, f"{instructions:,}"
