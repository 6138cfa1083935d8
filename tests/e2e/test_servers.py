# SPDX-License-Identifier: GPL-2.0-only
"""Real programs, as their distributions ship them."""

import re
import shutil

import pytest

from demo.subjects import redis
from deps.cache import CHECKOUT

# What a sample would begin with if the profiler saw its own handler.
OWN_FRAME = re.compile(r"(kc_\w+|stack_trace_save\w*|arch_stack_walk|perf_event_overflow)\S*_\[k\]")


def test_redis_from_start_to_tcp_sendmsg(guest):
    profile = guest.profile_at_least(2000, "--pid", redis(guest).pid, "-F", 499, "-d", "5s")

    assert profile.complete_share >= 99.5, profile.incomplete
    sending = profile.through("_start", "main", "aeMain", "write", "tcp_sendmsg_[k]")
    assert sending.total > 0.05 * profile.total, profile
    assert all(stack[0] == "_start" for stack in sending.stacks), sending
    assert not profile.through(OWN_FRAME).stacks
    assert not [frame for frame in profile.frames if "@GLIBC" in frame]


@pytest.mark.arch("x86_64")
def test_node_has_javascript_native_and_kernel_frames_in_one_stack(guest):
    node = guest.start(shutil.which("node"), "--perf-basic-prof",
                       "--interpreted-frames-native-stack", CHECKOUT / "tests/workloads/reader.js")
    node.expect("^ready$")
    profile = guest.profile("--pid", node.pid, "-F", 299, "-d", "3s")

    merged = profile.through("_start", re.compile(r"node::Start\b.*"),
                             re.compile(r".*serveForever.*_\[j\]"),
                             re.compile(r".*readSync.*_\[j\]"), "uv_fs_read", "ksys_read_[k]")
    assert merged.total > 0.5 * profile.total, profile
