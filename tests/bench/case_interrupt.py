# SPDX-License-Identifier: GPL-2.0-only
"""Instructions of one sample's interrupt, all of which run with interrupts off"""

from deps.cache import BUILD
from harness.lab import built

KIB = 1024
# A title, the bytes of stack to add, how many of its pages are absent, and where the time goes.
SHAPES = (
    ("a 14 KB stack", 0, 0, "user"),
    ("a 20 KB stack", 6 * KIB, 0, "user"),
    ("the same, in a system call", 6 * KIB, 0, "kernel"),
    ("about the default limit", 241 * KIB, 0, "user"),
    ("the worst: the highest limit, 63 absent pages, in a system call", 1023 * KIB, 63, "kernel"),
)
# A title, and the arguments of selftests/cost.c.
CHAINS = (
    ("a 14 KB stack, and a chain of 30 reads", "chain", 30, 80),
    ("the same, with the longest chain", "chain", 1024, 96),
    ("the same, with a chain that misses as often as it may", "misses"),
)


def cost(lab, *args, settings=()):
    """The numbers that selftests/cost.c prints."""
    built(f"selftests-{lab.arch.name}")
    program = BUILD / "selftests" / lab.arch.name / "cost"
    return [int(word) for word in lab.run("env", *settings, program, *args).stdout.split()]


def run(lab):
    yield "sample", "bytes copied", "instructions"
    for title, *shape in SHAPES:
        instructions, copied = cost(lab, "sample", *shape)
        yield title, f"{copied:,}", f"{instructions:,}"
    for title, *shape in CHAINS:
        instructions, copied = cost(lab, *shape)
        yield title, f"{copied:,}", f"{instructions:,}"
