# SPDX-License-Identifier: GPL-2.0-only
"""Programs whose true profile is known."""

import pytest

SPLIT = {"sixty": 60, "thirty": 30, "ten": 10}


def assert_split(profile):
    shares = {name: profile.share("main", name) for name in SPLIT}
    assert shares == pytest.approx(SPLIT, abs=3), profile


def test_split_by_timer(machine):
    target = machine.start_workload("split")
    assert_split(machine.profile_at_least(4000, "--pid", target.pid, "-F", 997, "-d", "5s"))


@pytest.mark.arch("aarch64")
def test_split_by_cycles(guest):
    target = guest.start_workload("split")
    assert_split(guest.profile_at_least(4000, "--pid", target.pid, "-e", "cycles@1000000",
                                        "-d", "5s"))


@pytest.mark.arch("x86_64")
def test_work_that_repeats_at_the_sampling_period(counting_guest):
    # Without jitter, a run would see all or nothing of the quarter.
    profile = counting_guest.profile("-F", 4000, "--", counting_guest.workload("periodic"),
                                     4000, 3000)
    assert profile.share("main", "quarter") == pytest.approx(25, abs=4), profile


@pytest.mark.arch("x86_64")
def test_numbers_are_cpu_time_over_the_period(counting_guest):
    profile = counting_guest.profile("-F", 2000, "--", counting_guest.workload("split"), 500)
    assert profile.through("main").total == pytest.approx(1000, rel=0.02), profile
