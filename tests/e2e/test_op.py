# SPDX-License-Identifier: GPL-2.0-only
"""--op: an operation is one call of a function, which uprobes time or samples bound."""

import json
import signal

import pytest

from browser.lanes import Lanes
from browser.scene import Scene
from harness import faults, real_servers, summary
from harness.firefox import reading
from harness.waits import Recording, has

YIELDS = 5  # of enum how in calls.cpp
MS = 10**6


def start(lab, pid, slow, function):
    job = lab.record("--pid", pid, "--slow", slow, "--op", function, "-o", "op.kcr", terminal=True)
    summary.await_samples(job, 10)
    return job


def finish(lab, job):
    job.signal(signal.SIGINT)
    job.wait()
    return Recording(lab.work / "op.kcr").report("slow")


def test_calls_are_counted_and_timed_however_they_end(guest):
    """The program reads the clock inside and outside each call, so load changes no verdict."""
    job = guest.kcollect("--slow", "20ms", "--op", "serve", "-o", "op.kcr", "--save-raw", "op.raw",
                         "--", guest.workload("calls"))
    *slow, [count] = [[int(word) for word in line.split()] for line in job.stdout.splitlines()]
    view = Recording(guest.work / "op.kcr").report("slow")
    operations = sorted(view["operations"], key=lambda each: each["start"])

    # Only the first tail call from an indirect call site can end before that site has a probe.
    assert (view["exact"], view["calls"], view["untimed_calls"]) == (True, count, 1)
    assert sum(row["count"] for row in view["histogram"]) == count - 1
    assert len(operations) >= len(slow) == 18
    for (how, least, most), operation in zip(slow, operations):
        assert least / 1e6 - 0.01 <= operation["ms"] <= most / 1e6 + 0.01, (how, operation)
        assert how == YIELDS or "sleep" in {part["cause"] for part in operation["parts"]}, operation

    guest.kcollect("--replay", "op.raw", "--slow", "20ms", "-o", "replay.kcr")
    replayed = Recording(guest.work / "replay.kcr").report("slow")
    assert replayed["histogram"] == view["histogram"]


@pytest.mark.only("6.1")
def test_unknown_function_is_refused(guest):
    job = guest.kcollect("--slow", "20ms", "--op", "serv", "-o", "op.kcr", "--",
                         guest.workload("calls"), status=1)
    assert "no symbol shows a function serv in calls" in job.stderr


@pytest.mark.parametrize("words, cause", [
    (("--op", "serve"), "add --slow"),
    (("--slow", "20ms", "--op", "serve(int)"), "without its parameters"),
    (("--slow", "20ms", "--op", "f" * 600), "the limit for --op"),
])
def test_wrong_use_is_refused(host, words, cause):
    assert cause in host.kcollect("--pid", 1, *words, status=2).stderr


@pytest.fixture(scope="module")
def calls(tmp_path_factory):
    """serve() sleeps from 1 s to 1.4 s and from 2 s to 2.4 s, and has 7 quick calls."""
    scene = Scene("server", seconds=3)
    wall, op = scene.event("wall", "nanoseconds"), scene.event("op:serve", "count")
    thread = scene.thread(11, "worker")
    scene.add(scene.stack("main", "serve", "libc.so.6!usleep", "do_nanosleep_[k]"), [1, 2], wall,
              thread, 400 * MS, 0.4, state="sleeping", waker_context="hardirq", slow=50 * MS)
    scene.add(scene.stack("[calls]"), [1, 2], op, scene.thread(11, "comm"), 1, 0.4)
    scene.add(scene.stack("[calls]"), [0.5], op, thread, 7, call_under=MS)
    scene.add(scene.stack("main"), [2.5], scene.event("pause", "nanoseconds"), thread, 10 * MS,
              0.01, pause_kind="gc")
    return scene.write(tmp_path_factory.mktemp("op") / "calls.kcr")


def test_calls_that_a_range_cuts_keep_their_cause_and_have_no_length(host, calls):
    view = json.loads(host.kcollect("report", calls, "--view", "slow", "--json", "--from", "1100ms",
                                    "--to", "2200ms").stdout)
    assert [(each["ms"], each["cause"], each["truncated"]) for each in view["operations"]] == [
        (300, "sleep", True), (200, "sleep", True)]
    assert (view["calls"], view["untimed_calls"]) == (2, 2)


def test_python_function_may_be_given_with_its_file(host, calls):
    job = host.kcollect("report", calls, "--view", "slow", "--op", "get (app.py)", status=1)
    assert "no call of get (app.py) was seen" in job.stderr


def test_page_has_calls_as_operations_and_not_as_an_event(host, page, calls):
    host.kcollect("convert", calls, "-o", "out.html")
    page.open(host.work / "out.html")
    assert page.options("#event") == ["wall", "pause"]
    assert [name for name in Lanes(page, (0, 3)).names() if "(" in name] == [
        "All threads (1)", "JVM pauses (1)", "Slow operations (2)"]

    host.kcollect("diff", calls, calls, "-o", "diff.html")
    assert page.open(host.work / "diff.html").options("#event") == ["wall", "pause"]


def test_firefox_has_calls_as_markers_of_their_thread(host, calls):
    host.kcollect("convert", calls, "-o", "out.json")
    with reading(host.work / "out.json") as reader:
        assert [row["name"] for row in reader.tracks()] == ["JVM pauses", "worker (wall)"]
        assert reader.categories("worker (wall)") == {"Sleeping": 800}
        assert [(row["start"], row["duration"]) for row in reader.markers("worker (wall)")
                if row["name"] == "op:serve"] == [(1000, 400), (2000, 400)]


@pytest.mark.only("6.1")
@pytest.mark.thorough
@pytest.mark.parametrize("function", ["incrCommand", "call"])
def test_redis_counts_as_many_calls(counting_guest, function):
    """incrCommand() is called through a table, and is only a tail call."""
    with real_servers.Redis(counting_guest) as server:
        faults.fill_with_long_keys(server, 1000)
        server.command("CONFIG", "RESETSTAT")
        job = start(counting_guest, server.pid, "50ms", function)
        server.command("-r", 3000, "INCR", "visits")
        server.command("-r", 5, "KEYS", "*absent*")
        view = finish(counting_guest, job)
        stats = server.command("INFO", "commandstats")
    keys_us = int(stats.split("cmdstat_keys:calls=5,usec=")[1].split(",")[0])
    slow_ms = sum(each["ms"] for each in view["operations"])
    print(view["calls"], "calls,", view["untimed_calls"], "untimed;", slow_ms, "ms;", keys_us, "us")

    assert "cmdstat_incr:calls=3000," in stats
    assert view["calls"] == (3005 if function == "call" else 3000)
    if function == "call":
        assert view["untimed_calls"] == 0
        assert slow_ms == pytest.approx(keys_us / 1000, rel=0.01)
        assert [has(each["stack"], "keysCommand") for each in view["operations"]] == [True] * 5


@pytest.mark.only("6.1")
@pytest.mark.thorough
def test_postgres_query_that_an_error_ends(counting_guest):
    """PostgreSQL leaves a failed query with siglongjmp(), and each client gets a new process."""
    with real_servers.Postgres(counting_guest) as server:
        job = start(counting_guest, server.pid, "50ms", "PortalRun")
        for _ in range(3):
            server.sql("SELECT 1 / length(pg_sleep(0.2)::text)", "SELECT pg_sleep(0.1)", "SELECT 1")
        view = finish(counting_guest, job)

    assert (view["calls"], view["untimed_calls"]) == (9, 0)
    lengths = [each["ms"] for each in view["operations"]]
    assert lengths == pytest.approx([200] * 3 + [100] * 3, abs=10)
    assert {each["cause"] for each in view["operations"]} == {"sleep"}


def test_uprobe_that_would_corrupt_its_instruction_is_refused(host):
    """The kernel takes this store for a jump, and skips it."""
    (host.work / "store.s").write_text(
        ".globl store\n.type store,@function\nstore: vmovdqu %xmm0,(%rdi)\nret\n")
    host.run("gcc", "-shared", "-nostdlib", "-o", "store.so", "store.s")
    job = host.kcollect("-e", f"uprobe:{host.work}/store.so:store", "--", "true", status=1)
    assert "an instruction that a uprobe would corrupt" in job.stderr
