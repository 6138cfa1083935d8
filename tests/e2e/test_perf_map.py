# SPDX-License-Identifier: GPL-2.0-only
"""Names of generated code follow the perf map through time."""

import signal

import pytest

from harness import summary
from harness.collapsed import Profile


@pytest.mark.parametrize("how", ["rewrite", "replace"])
def test_map_that_is_written_anew(host, how):
    target = host.start_workload("jit", how)
    job = host.record("--pid", target.pid, "-F", 499, "-o", "out.collapsed", terminal=True)
    seen = summary.await_samples(job, 500)
    target.send("\n")
    summary.await_samples(job, seen + 500)
    job.signal(signal.SIGINT)
    job.wait()
    target.send("")
    target.wait()

    profile = Profile.read(host.work / "out.collapsed")
    for name in ("first_[j]", "later_[j]"):
        assert profile.through("_start", "main", name).total > 100, profile
