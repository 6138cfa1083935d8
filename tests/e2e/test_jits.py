# SPDX-License-Identifier: GPL-2.0-only
"""Generated code outside HotSpot: jitdumps, Node and Python."""

import re
import shutil

import pytest

from deps import conda
from deps.cache import CHECKOUT
from harness import summary
from harness.collapsed import Profile

WORKLOADS = CHECKOUT / "tests/workloads"


def dumper_profile(lab, *args, options=()):
    target = lab.start_workload("dumper", *args)
    rate = ("-F", 1999, "-d", "400ms") if lab.is_host else ("-F", 499, "-d", "1s")
    profile = lab.profile_at_least(300, "--pid", target.pid, *rate, *options)
    target.send("")
    target.wait()
    return profile


def generated_under(profile, runner):
    """The frames that a runner has called, of which there must be some."""
    frames = {stack[stack.index(runner) + 1] for stack in profile.stacks if runner in stack[:-1]}
    return {frame for frame in frames if not frame.endswith("_[k]")}


def assert_each_sample_has_the_name_of_its_time(profile):
    for runner, name in [("even", "even"), ("odd", "odd"), ("moved", "odd"), ("mapped", "mapped")]:
        assert generated_under(profile, f"run_{runner}") == {f"{name}_[j]"}, profile
    assert profile.complete_share >= 99.5, profile.incomplete


@pytest.mark.thorough
def test_reused_and_moved_code_with_the_module(guest):
    assert_each_sample_has_the_name_of_its_time(dumper_profile(guest))


def test_reused_and_moved_code(host):
    profile = dumper_profile(host)
    assert_each_sample_has_the_name_of_its_time(profile)
    assert "jitdump" not in profile.stderr


def test_replay_needs_no_dump(host):
    live = dumper_profile(host, options=("--save-raw", "run.raw"))
    for dump in host.work.glob("jit-*.dump"):
        dump.unlink()
    host.kcollect("record", "--replay", "run.raw", "-o", "replayed.collapsed")
    replayed = Profile.read(host.work / "replayed.collapsed")
    assert_each_sample_has_the_name_of_its_time(replayed)
    assert not replayed.stacks - live.stacks


def test_lines_follow_their_code(host):
    profile = dumper_profile(host, options=("--lines",))
    for runner, line in [("even", "even:11"), ("odd", "odd:21"), ("moved", "odd:21")]:
        called = profile.through(re.compile(rf"run_{runner}:\d+"))
        assert called.share(f"{line}_[j]") > 90, called


@pytest.mark.parametrize("clock", ["wall-clock",
                                   pytest.param("no-clock", marks=pytest.mark.thorough)])
def test_dump_with_another_clock_has_names_and_a_note(host, clock):
    profile = dumper_profile(host, clock)
    assert profile.through("run_moved").share("odd_[j]") > 90, profile
    assert "stamped with another clock" in profile.stderr


@pytest.mark.parametrize("fault, note", [
    ("short-record", "malformed records in the jitdump of dumper were skipped: 1"),
    pytest.param("zeros", "is malformed, and the rest of it was not read",
                 marks=pytest.mark.thorough),
    ("cut", "ends within a record")])
def test_bad_dump_is_reported_and_the_rest_is_named(host, fault, note):
    profile = dumper_profile(host, fault)
    assert generated_under(profile, "run_even") == {"even_[j]"}, profile
    assert generated_under(profile, "run_mapped") == {"mapped_[j]"}, profile
    assert note in profile.stderr


@pytest.mark.parametrize("samples", [300, pytest.param(12000, marks=pytest.mark.thorough)])
def test_record_that_is_written_only_at_exit_names_earlier_samples(host, samples):
    """The longer run has had its first samples merged by then."""
    target = host.start_workload("dumper", "buffered")
    job = host.record("--pid", target.pid, "-F", 1999, "-o", "out.collapsed", terminal=True)
    summary.await_samples(job, samples)
    target.send("")
    job.wait()
    assert generated_under(Profile.read(host.work / "out.collapsed"), "run_even") == {"even_[j]"}


def test_node_with_a_jitdump(host):
    profile = host.profile("-F", 999, "--lines", "--", shutil.which("node"), "--perf-prof",
                           WORKLOADS / "busy.js", 700)
    assert profile.complete_share >= 99, profile.incomplete
    assert profile.share(re.compile(r"\[anon\].*")) < 1, profile
    assert profile.share(re.compile(r"node::Start\b.*"), re.compile(r".*:6_\[j\]")) > 10, profile


def test_python_through_its_trampolines_as_its_map_grows(host):
    target = host.start(conda.program("python", "3.12"), "-X", "perf", WORKLOADS / "layers.py")
    target.expect("^ready$")
    profile = host.profile_around_a_line(target, 1999, before=500, after=1000)
    target.stop()
    host.run("rm", f"/tmp/perf-{target.pid}.map")

    def through(*names):
        return profile.through("Py_RunMain", *(re.compile(rf"py::{name}:.*layers\.py_\[j\]")
                                               for name in ("<module>", *names)))

    assert profile.complete_share >= 99.5, profile.incomplete
    assert through().total >= 0.995 * profile.total, profile
    for caller in ("outer", "newcomer"):
        assert through(caller, "middle", "inner").total > 20, profile
