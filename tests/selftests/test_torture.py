# SPDX-License-Identifier: GPL-2.0-only
"""The torture suite, and what needs a guest of its own. These run with `--torture MINUTES`."""

import contextlib
import signal
import time

import pytest

from deps.cache import BUILD
from harness.lab import built
from selftests.test_selftests import may_skip
from vm import module
from vm.guest import Guest
from vm.kernels import KERNELS

pytestmark = pytest.mark.torture

SLOWEST_ROUND = 900  # seconds, on the debug kernel of a busy host


def program(guest, name):
    built(f"selftests-{guest.arch.name}")
    return BUILD / "selftests" / guest.arch.name / name


def test_torture(guest, tap, request):
    seconds = round(request.config.option.torture * 60)
    guest.load_stock_modules("brd", "fuse", "overlay")
    job = guest.start("env", f"KO={guest.ko}", program(guest, "torture/torture"), seconds,
                      request.config.option.seed)
    log = BUILD / f"torture-{guest.name}.log"
    while job.status is None:
        shown = log.write_text(job.stdout)
        job.until(lambda: len(job.stdout) > shown or job.status is not None, "progress",
                  timeout=seconds + SLOWEST_ROUND)
    log.write_text(job.stdout)
    tap(job, may_skip=lambda scenario: may_skip(guest.kernel, scenario))


@contextlib.contextmanager
def own_guest(name, **options):
    with Guest(KERNELS[name], **options) as guest:
        guest.run("insmod", module.build(guest.kernel))
        yield guest
        assert guest.new_complaints() == ""


@pytest.mark.only("6.1", "7.3-arm64")
def test_small_machine_then_lockdown(guest):
    """Neither can be undone in a running kernel.

    On arm64 each NUMA node would reserve 64 MiB for CMA, in which no ring may lie.
    """
    with own_guest(guest.name, cmdline="maxcpus=1 mem=256M numa=off") as small:
        small.run(program(small, "ring_test"), "-t", "cpu_gets_its_ring_when_it_comes_online")
        assert "pass:1 " in small.run(program(small, "torture/torture"), 0, 1,
                                      "largest_rings").stdout

        small.sh("echo integrity >/sys/kernel/security/lockdown; : </dev/kcollect")
        small.sh("echo confidentiality >/sys/kernel/security/lockdown")
        assert "not permitted" in small.run("cat", "/dev/kcollect", status=1).stderr
        small.run("rmmod", "kcollect")


@pytest.mark.only("6.1", "6.12-rt", "debug")
def test_suspend_and_resume(guest):
    """The guest's 9p does not survive it, so all that runs afterwards is in memory."""
    with own_guest(guest.name, cmdline="no_console_suspend") as sleeper:
        sleeper.run("cp", program(sleeper, "torture/torture"), "/tmp")
        job = sleeper.run("env", "--chdir=/tmp", "PM_TEST=core", "./torture", 10, 1,
                          "suspended_machine", timeout=SLOWEST_ROUND)
        assert "pass:1 " in job.stdout


@pytest.mark.only("6.1-arm64", "7.3-arm64")
def test_memory_tags(guest):
    with own_guest(guest.name, machine_options="mte=on") as tagging:
        assert "pass:1 " in tagging.run(program(tagging, "torture/torture"), 0, 1,
                                        "tagged_stacks").stdout


@contextlib.contextmanager
def paused(guest):
    guest.machine.signal_emulator(signal.SIGSTOP)
    try:
        yield
    finally:
        guest.machine.signal_emulator(signal.SIGCONT)


def test_paused_machine_is_not_counted(guest):
    job = guest.start(program(guest, "source_test"), "-t", "timer_weighs_by_elapsed_time")
    job.expect("RUN")
    for _ in range(3):
        time.sleep(0.2)
        with paused(guest):
            time.sleep(1)  # PAUSE in source_test.c
    assert "pass:1 " in job.wait().stdout
