# SPDX-License-Identifier: GPL-2.0-only
"""Run the files case_NAME.py of this folder in one guest that counts instructions.

A case's docstring is its title. Its `run(lab)` yields the rows of a table, the heading first.
One that sets `NEEDS_GUEST = False` gets the host instead.
"""

import contextlib
import importlib
from pathlib import Path

from deps.cache import RigError
from harness.lab import Lab
from vm import module
from vm.guest import Guest
from vm.machine import Host

CASES = sorted(path.stem.removeprefix("case_") for path in Path(__file__).parent.glob("case_*.py"))


def print_table(rows):
    widths = [max(len(cell) for cell in column) for column in zip(*rows)]
    for row in rows:
        print("  ".join(cell.rjust(width) if cell[:1].isdigit() else cell.ljust(width)
                        for cell, width in zip(row, widths)).rstrip(), flush=True)


@contextlib.contextmanager
def booted(kernel):
    ko = module.build(kernel)
    with Guest(kernel, count=True) as guest:
        guest.run("insmod", ko)
        print(f"Linux {guest.run('uname', '-rm').stdout}", end="", flush=True)
        yield guest
        if complaints := guest.new_complaints():
            raise RigError(f"the kernel complained:\n{complaints}")


def run_on(place, cases):
    with place as machine:
        for case in cases:
            print(f"\n{case.__doc__}", flush=True)
            print_table(list(case.run(Lab(machine))))
            machine.stop_jobs()


def run(kernel, names):
    if unknown := set(names) - set(CASES):
        raise RigError(f"no case {' '.join(unknown)}: there are {' '.join(CASES)}")
    cases = [importlib.import_module(f"bench.case_{name}") for name in names or CASES]
    if in_guest := [case for case in cases if getattr(case, "NEEDS_GUEST", True)]:
        run_on(booted(kernel), in_guest)
    if on_host := [case for case in cases if case not in in_guest]:
        run_on(Host(), on_host)
