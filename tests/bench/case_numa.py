# SPDX-License-Identifier: GPL-2.0-only
"""Instructions of one sample's interrupt on two NUMA nodes, where pages may be PROT_NONE"""

from bench.case_interrupt import KIB, cost
from harness.lab import Lab
from vm import module
from vm.guest import Guest
from vm.kernels import KERNELS

NEEDS_GUEST = False  # It boots its own.
# A title, and the arguments of selftests/cost.c.
SHAPES = (
    ("a 30 KB stack", "sample", 16 * KIB, 0, "user"),
    ("about the default limit", "sample", 241 * KIB, 0, "user"),
    ("the highest limit, in a system call", "sample", 1023 * KIB, 0, "kernel"),
    ("a 14 KB stack, and the longest chain", "chain", 1024, 96),
)


def run(host):
    yield "sample", "bytes copied", "instructions", "with what was added PROT_NONE"
    with Guest(KERNELS["6.1"], count=True, cmdline="numa=fake=2") as guest:
        guest.run("insmod", module.build(guest.kernel))
        for title, *shape in SHAPES:
            present, copied = cost(Lab(guest), *shape)
            protected, _ = cost(Lab(guest), *shape, settings=["PROT_NONE=1"])
            yield title, f"{copied:,}", f"{present:,}", f"{protected:,}"
