# SPDX-License-Identifier: GPL-2.0-only
"""Each mistake gets one message with its cause and a remedy, and leaves no file."""

import re

import pytest

from deps.cache import BUILD, CHECKOUT
from vm import module

FAILED, USAGE = 1, 2
AS_NOBODY = ("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups")


def assert_refused(machine, job, status, cause, remedy):
    job.wait(status)
    message = rf"kcollect: .*({cause}).*; .*({remedy}).*\n"
    assert re.fullmatch(message, job.stderr, re.IGNORECASE), job
    assert job.stdout == ""
    assert not list(machine.work.iterdir())


@pytest.fixture
def idle(request):
    """A target for runs that must not get as far as recording."""
    name = next(name for name in ("machine", "guest", "host") if name in request.fixturenames)
    return request.getfixturevalue(name).start("sleep", 1000).pid


def test_no_such_pid(machine):
    gone = machine.run("true").pid
    assert_refused(machine, machine.record("--pid", gone), FAILED, rf"no .*{gone}", "ps|pgrep")


def test_no_such_command(machine):
    assert_refused(machine, machine.record("--", "no-such-program"), FAILED,
                   "no-such-program", "PATH")


def test_no_module(guest, idle):
    guest.run("rmmod", "kcollect")
    assert_refused(guest, guest.record("--pid", idle), FAILED, "module", "insmod|modprobe")


@pytest.mark.thorough  # It builds a second module.
@pytest.mark.only("6.1")
def test_module_of_another_abi_version(guest, idle):
    # This header is found in place of the real one, since it takes that one's include guard.
    header = BUILD / "kmod/other-abi.h"
    text = re.sub(r"(#define KC_ABI_MAJOR) \d+", r"\1 99",
                  (CHECKOUT / "include/uapi/kcollect.h").read_text())
    if not header.exists() or header.read_text() != text:
        header.write_text(text)
    other = module.build(guest.kernel, f"CFLAGS_MODULE=-include {header}",
                         folder=BUILD / "kmod/other-abi")

    guest.run("rmmod", "kcollect")
    guest.run("insmod", other)
    job = guest.record("--pid", idle).wait(status=None)
    guest.run("rmmod", "kcollect")
    assert_refused(guest, job, FAILED, "99", "install|load")


def test_no_permission(guest, idle):
    # The checkout may lie where only its owner can look.
    guest.run("cp", guest.collector, "/tmp/kcollect")
    job = guest.start(*AS_NOBODY, "/tmp/kcollect", "--source", "module", "--pid", idle,
                      "-o", "/tmp/refused.collapsed")
    assert_refused(guest, job, FAILED, "permi", "root|sudo")


@pytest.mark.arch("x86_64")
def test_pmu_that_lacks_the_event(guest, idle):
    assert_refused(guest, guest.record("--pid", idle, "-e", "cycles"), FAILED, "cycles", "-e cpu")


def test_unknown_event(machine, idle):
    assert_refused(machine, machine.record("--pid", idle, "-e", "cylces"), USAGE,
                   "cylces", "kcollect events")


@pytest.mark.parametrize("rate", ["0", "-5", "fast", "99x", "1000000000", "1" * 30])
def test_nonsense_rate(host, idle, rate):
    assert_refused(host, host.record("--pid", idle, "-F", rate), USAGE, rate, r"\d")


@pytest.mark.parametrize("path", ["missing/out.collapsed", "/proc/out.collapsed"])
def test_unwritable_output_is_found_before_the_command_runs(machine, path):
    job = machine.record("-o", path, "--", "touch", "ran")
    assert_refused(machine, job, FAILED, path, "another path")
