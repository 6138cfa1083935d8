# SPDX-License-Identifier: GPL-2.0-only
"""--slow on real servers, of whose requests 1% are slow, for two causes. The client times each.

The counting guest's clock stands still while the host is busy, so no other request is slow.
"""

import contextlib
import re
import shutil
import signal
import statistics
from datetime import datetime

import pytest

from deps.cache import BUILD
from harness import faults, real_servers, summary
from harness.sessions import sessions_on
from harness.waits import Recording, has
from vm.slow_disk import slow_disk

pytestmark = pytest.mark.only("6.1", "host")

SLOW_MS = 50


def view_of(lab):
    return Recording(lab.work / "slow.kcr").report("slow")


def record(lab, server, clients, count, *options):
    """Return the view, and the rounds from its time, once so many rare ones have been seen."""
    def rare_rounds():
        return [clients.job.stdout.count(f" {rare}\n") for rare in (0, 1)]

    clients.job.until(lambda: all(rare_rounds()), "a warm-up", timeout=900)
    job = lab.record("--pid", server.pid, "--slow", f"{SLOW_MS}ms", *options, "-o", "slow.kcr",
                     terminal=True)
    summary.await_samples(job, 100)
    first, wanted = len(clients.rounds), sum(rare_rounds()) + count
    clients.job.until(lambda: sum(rare_rounds()) >= wanted, "the rare requests", timeout=900)
    rounds = clients.rounds[first:]
    job.signal(signal.SIGINT)
    job.wait()
    clients.job.stop()
    (BUILD / "why").mkdir(exist_ok=True)
    shutil.copy(lab.work / "slow.kcr", BUILD / f"why/{type(server).__name__}Slow.kcr")
    return view_of(lab), rounds


def start_of(operation):
    return datetime.fromisoformat(operation["time"]).timestamp()


def is_round(operation, ms, start):
    return (operation["ms"] == pytest.approx(ms, rel=0.1) and
            abs(start_of(operation) - start) < ms / 4000)


def has_cause(operation, cause, frame, pattern=""):
    return (operation["cause"] == cause and has(operation["stack"], frame) and
            re.search(pattern, operation.get("object", "")))


def check(view, rounds, causes):
    """`causes` has the arguments of has_cause() for each of the two rare requests."""
    begin, end = rounds[0][1], rounds[-1][1] + rounds[-1][0] / 1000
    reported = [each for each in view["operations"] if begin <= start_of(each) < end]
    slow = [each for each in rounds if each[0] >= SLOW_MS and each[1] >= begin]
    missed = [(ms, start, rare) for ms, start, rare in slow if not any(
        is_round(each, ms, start) and rare >= 0 and has_cause(each, *causes[rare])
        for each in reported)]
    false = [each for each in reported if not any(is_round(each, *one[:2]) for one in slow)]
    print(f"{len(slow)} of {len(rounds)} rounds were slow; {len(missed)} were missed, "
          f"and {len(false)} of the {len(reported)} reported are false")

    assert {rare for _, _, rare in slow} >= {0, 1} and len(slow) < 0.03 * len(rounds), slow
    assert len(missed) <= 0.1 * len(slow), (missed, reported)
    assert len(false) < 0.05 * len(reported), (false, slow)
    assert {group["cause"] for group in view["groups"][:2]} == {cause[0] for cause in causes}
    assert all(group["of_slow"] > 4 * group["of_rest"] for group in view["groups"][:2])


@pytest.mark.thorough
def test_redis_with_keys_and_a_slow_peer(counting_guest):
    """One client, since others would be slow only by queueing behind its requests."""
    with real_servers.Redis(counting_guest) as server:
        faults.fill_with_long_keys(server, 1000)
        migrate, peer = faults.slow_migration(server)
        clients = server.clients(1, "INCR visits", "--rare", "KEYS *absent*", migrate)
        check(*record(counting_guest, server, clients, 40),
              [("cpu", "keysCommand"), ("network", "migrateCommand", peer)])


@pytest.mark.thorough
def test_postgres_with_a_large_query_and_a_slow_disk(counting_guest):
    with contextlib.ExitStack() as stack:
        disk = stack.enter_context(slow_disk(counting_guest, 80))
        server = stack.enter_context(real_servers.Postgres(counting_guest, disk))
        clients = server.clients(
            3, "SELECT n FROM counter", "--rare", "SELECT count(md5(n::text)) FROM "
            "generate_series(1, 10000) AS n", "INSERT INTO events VALUES (1)", pause=0.03)
        check(*record(counting_guest, server, clients, 40),
              [("cpu", "PortalRun"), ("disk", "XLogFlush", r"/pg_wal/[0-9A-F]{24}$")])


@pytest.mark.thorough
@pytest.mark.parametrize("options", [(), ("--op", "Command.executeQuery")], ids=["idle", "op"])
def test_h2_with_a_large_query_and_a_sleep(counting_guest, options):
    with real_servers.H2(counting_guest) as server:
        server.clients(1, "CREATE ALIAS IF NOT EXISTS NAP FOR 'java.lang.Thread.sleep(long)'"
                       ).await_rounds(1).job.stop()
        clients = server.clients(
            3, "SELECT 1", "--rare", "SELECT SUM(RAND()) FROM SYSTEM_RANGE(1, 40000)",
            "CALL NAP(80)", pause=0.03)
        check(*record(counting_guest, server, clients, 40, *options),
              [("cpu", "Select.queryGroup"), ("sleep", "Thread.sleep")])


@pytest.mark.thorough
@pytest.mark.parametrize("server_type, request_text", [
    (real_servers.Redis, "KEYS *absent*"),
    (real_servers.Postgres, "SELECT count(md5(n::text)) FROM generate_series(1, 1000) AS n"),
])
def test_requests_back_to_back_are_not_one_slow_one(counting_guest, server_type, request_text):
    """The client never pauses, and has to share the only CPU with the server."""
    with server_type(counting_guest) as server:
        if server_type is real_servers.Redis:
            faults.fill_with_long_keys(server, 100)
        clients = server.clients(1, request_text).await_rounds(3)
        counting_guest.kcollect("--pid", server.pid, "--slow", f"{SLOW_MS}ms", "-d", "2s",
                                "-o", "slow.kcr")
        rounds = clients.rounds
    view = view_of(counting_guest)

    median = statistics.median(ms for ms, _, _ in rounds)
    print(f"{len(rounds)} rounds, the median of {median} ms; "
          f"{len(view['busy_periods'])} busy periods")
    assert SLOW_MS / 10 < median < SLOW_MS / 2
    for operation in view["operations"]:
        assert any(is_round(operation, ms, start) for ms, start, _ in rounds), operation


def test_flight_recorder_keeps_slow_operations(counting_guest):
    with real_servers.Redis(counting_guest) as server, sessions_on(counting_guest) as sessions:
        migrate, peer = faults.slow_migration(server)
        sessions.start("--pid", server.pid, "--slow", f"{SLOW_MS}ms", "--keep", "1m")
        clients = server.clients(1, migrate, pause=0.05).await_rounds(5)
        rounds = clients.rounds
        clients.job.stop()
        sessions.run("stop", "-o", "slow.kcr")
    operations = view_of(counting_guest)["operations"]

    for ms, start, _ in rounds:
        found = [each for each in operations if is_round(each, ms, start)]
        assert len(found) == 1, (ms, start, operations)
        assert has_cause(found[0], "network", "migrateCommand", peer), found


@pytest.mark.parametrize("words, cause", [
    (("--pid", 1, "--slow", "1ms"), "no length for an operation"),
    (("--pid", 1, "--slow", "20ms", "-F", 99), "too low for --slow"),
    (("--pid", 1, "--slow", "20ms", "--include", "main"), "would cut slow operations apart"),
    (("report", "absent.kcr", "--view", "slow", "--exclude", "main"), "would cut slow"),
])
def test_what_would_hide_operations_is_refused(host, words, cause):
    assert cause in host.kcollect(*words, status=2).stderr
