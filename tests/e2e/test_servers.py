# SPDX-License-Identifier: GPL-2.0-only
"""Real programs, as their distributions ship them."""

import re
import shutil

import pytest

from demo.subjects import free_port, postgres, redis
from deps import servers
from deps.cache import CHECKOUT
from harness.binaries import started
from harness.lab import built

# What a sample would begin with if the profiler saw its own handler.
OWN_FRAME = re.compile(r"(kc_\w+|stack_trace_save\w*|arch_stack_walk|perf_event_overflow)\S*_\[k\]")


@pytest.mark.thorough("aarch64")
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


def assert_server_is_complete(lab, pid, *frames):
    rate = ("-F", 1999, "-d", "1500ms") if lab.is_host else ("-F", 499, "-d", "5s")
    samples = 1500 if lab.is_host else 2000
    profile = lab.profile_at_least(samples, "--pid", pid, *rate)
    print(f"{profile.complete_share:.2f}% of {profile.total} are complete")
    assert profile.complete_share >= 99.5, profile.incomplete
    assert profile.share("__libc_start_main", *frames) > 10, profile


def check_postgres(lab):
    with postgres(lab) as server:
        assert_server_is_complete(lab, server.pid, "PostmasterMain", "PostgresMain", "PortalRun")


def check_nginx(lab):
    port = free_port()
    (lab.work / "page.html").write_text("".join(f"<p>{n * n}</p>" for n in range(100)))
    temporary = "".join(f"{kind}_temp_path {kind};" for kind in
                        ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (lab.work / "nginx.conf").write_text(
        f"daemon off; user root; pid nginx.pid; events {{}} http {{ access_log off; {temporary}"
        f"gzip on; server {{ listen 127.0.0.1:{port}; root .; }} }}")
    server = lab.start(servers.nginx(), "-e", "stderr", "-p", lab.work, "-c", "nginx.conf")
    lab.start("/usr/bin/python3", CHECKOUT / "tests/workloads/fetch.py", port).expect("^ready$")
    assert_server_is_complete(lab, server.pid, "ngx_master_process_cycle", "ngx_http_output_filter")


@pytest.mark.parametrize("check", [check_postgres, check_nginx])
def test_server_is_complete(host, check):
    check(host)


@pytest.mark.thorough
@pytest.mark.arch("x86_64")
@pytest.mark.parametrize("check", [check_postgres, check_nginx])
def test_server_is_complete_with_the_module(guest, check):
    check(guest)


@pytest.mark.thorough
@pytest.mark.arch("x86_64")
def test_rust_is_complete_with_the_module(guest):
    target = started(guest, built("build/workloads/rust/rusty-v0"))
    assert_server_is_complete(guest, target.pid, "rusty::serve")
