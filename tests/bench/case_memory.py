# SPDX-License-Identifier: GPL-2.0-only
"""Instructions of a malloc and a free that are probed and not sampled, and of setting a probe"""

from bench.case_interrupt import cost

MODES = (("no probe", "none"), ("-e nativemem", "calls"), ("--leaks", "blocks"),
         ("--leaks with a uprobe on a return instead", "exits"))


def run(lab):
    yield "work", "instructions"
    for title, mode in MODES:
        [instructions] = cost(lab, "malloc", mode)
        yield f"malloc and free, {title}", f"{instructions:,}"
    [instructions] = cost(lab, "call")
    yield "malloc and free, --op malloc", f"{instructions:,}"
    [instructions] = cost(lab, "probe", 500, 10_000)
    yield "one probe on 10,000 threads, whose file 500 others map", f"{instructions:,}"
