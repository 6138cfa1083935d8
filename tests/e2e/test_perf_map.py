# SPDX-License-Identifier: GPL-2.0-only
"""Names of generated code follow the perf map through time."""

import pytest


@pytest.mark.parametrize("how", ["rewrite", "replace"])
def test_map_that_is_written_anew(host, how):
    target = host.start_workload("jit", how)
    profile = host.profile_around_a_line(target, 499, before=500, after=500)
    target.send("")
    target.wait()

    for name in ("first_[j]", "later_[j]"):
        assert profile.through("_start", "main", name).total > 100, profile
