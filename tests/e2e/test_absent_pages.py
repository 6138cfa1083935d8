# SPDX-License-Identifier: GPL-2.0-only
"""Stacks whose pages a sample cannot simply read: under NUMA balancing, and in swap."""

import re

import pytest

from harness import jvms

SPINNER = ("start_thread", "spinner", "descend", "bottom")
SLEEPER = ("start_thread", "sleeper", "descend", "bottom", "pause")
x86_64_first = pytest.mark.thorough("aarch64")


@pytest.fixture
def balancing(guest):
    """The default on a machine with several nodes."""
    guest.sh("echo 1 >/proc/sys/kernel/numa_balancing")
    yield guest
    guest.sh("echo 0 >/proc/sys/kernel/numa_balancing")


def await_scans(guest, pid):
    """Until the balancer has been over all of the process's memory, from start to end."""
    guest.sh(f"""scans() {{ sed -n 's/^mm->numa_scan_seq *: *//p' /proc/{pid}/sched; }}
                 until [ "$(scans)" -ge 2 ]; do sleep 0.1; done""")


@x86_64_first
def test_numa_balancing_costs_the_module_no_stack(balancing):
    target = balancing.start_workload("cold")
    await_scans(balancing, target.pid)
    profile = balancing.profile("--pid", target.pid, "-e", "wall", "-d", "1s")

    assert profile.complete_share == 100, profile.incomplete
    assert profile.through(*SPINNER).total and profile.through(*SLEEPER).total, profile


@pytest.mark.thorough
@pytest.mark.only("6.1")
def test_perf_gets_past_pages_that_numa_balancing_unmapped(balancing):
    target = balancing.start_workload("cold")
    await_scans(balancing, target.pid)
    profile = balancing.profile_at_least(1000, "--pid", target.pid, "--source", "perf", "-F", 99)

    assert "NUMA balancing" in profile.stderr
    assert profile.share(*SPINNER) > 50, profile


@pytest.mark.thorough
@pytest.mark.only("6.1")
def test_java_under_numa_balancing(balancing):
    target = jvms.start(balancing, 17, "Known", "shares")
    await_scans(balancing, target.pid)
    profile = balancing.profile("--pid", target.pid, "-e", "wall", "-d", "3s")

    assert profile.complete_share >= 99.5, profile.incomplete


@pytest.fixture
def swapping(guest):
    guest.load_stock_modules("brd")
    guest.sh("mkswap /dev/ram0 && swapon /dev/ram0")
    yield guest
    guest.run("swapoff", "/dev/ram0")


@pytest.mark.only("6.1")
def test_stacks_in_swap_are_faulted_in(swapping):
    # The kernel finds new pages to page out only if they were made on its own CPU.
    target = swapping.start("taskset", "-c", "0", swapping.workload("cold"), "swap")
    target.expect("^ready$")
    memory = swapping.run("cat", f"/proc/{target.pid}/smaps_rollup").stdout
    assert int(re.search(r"Swap: *(\d+)", memory)[1]) >= 32

    profile = swapping.profile_at_least(300, "--pid", target.pid, "-e", "wall")

    assert profile.through(*SPINNER).total and profile.through(*SLEEPER).total, profile
