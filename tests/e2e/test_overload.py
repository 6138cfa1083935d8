# SPDX-License-Identifier: GPL-2.0-only
"""Profiles stay true when the host or the collector is overloaded."""

import json
import re
import signal

import pytest

from deps.cache import CHECKOUT
from harness import summary
from harness.sessions import sessions_on
from harness.waits import Recording, local, measured

pytestmark = pytest.mark.arch("x86_64")
RUNNING = ("--where", "state=running")


def record_crowd(guest, *options):
    """200 threads of 32 KiB share a CPU, and then one thread works as long as they all did."""
    recording = Recording.make(guest, "-e", "wall", *options, "--",
                               local(guest, "overload"), 200, 32, 2000)
    ((_, _, lives),) = measured(recording.stderr)
    return recording, lives


def test_crowded_threads_get_their_share(counting_guest):
    recording, lives = record_crowd(counting_guest)
    running = recording.profile(*RUNNING)
    print(f"crowded {running.share('crowded'):.1f}%, wall {recording.milliseconds():.0f} ms "
          f"for {lives:.0f}")
    assert running.share("crowded") == pytest.approx(50, abs=5), running
    assert recording.milliseconds() == pytest.approx(lives, rel=0.02)


def test_waits_that_do_not_fit_keep_their_thread_state_and_weight(counting_guest):
    """At the collector's usual priority, hardly a wait would be lost."""
    recording = Recording(counting_guest.work / "waits.kcr")
    job = counting_guest.run(
        "nice", "-n", 1, counting_guest.collector, "-e", "wall", "--ring-size", "1M",
        "-o", recording.path, "--", local(counting_guest, "overload"), 200, 32, 2000)
    ((_, _, lives),) = measured(job.stderr)
    assert recording.milliseconds() == pytest.approx(lives, rel=0.02)

    share = recording.profile().share("[lost]")
    stated = float(re.search(r"lost \(([\d.]+)% of the time\)", job.stderr)[1])
    assert share > 5 and stated == pytest.approx(share, abs=0.1), job
    lost = recording.profile("--threads", "--where", "state=runnable")
    assert len({stack[0] for stack in lost.stacks if stack[1] == "[lost]"}) > 20, lost


@pytest.mark.thorough
def test_whole_host_keeps_the_cpu_time_of_a_parallel_build(counting_guest):
    """The shell's `times` says how much CPU time the compilers took."""
    guest = counting_guest
    job = guest.record("--all", "-F", 999, "-o", "all.kcr", terminal=True)
    guest.sh("for i in $(seq 100000); do :; done")
    summary.await_samples(job, 1)
    times = guest.sh(f"for i in $(seq 24); do /usr/bin/gcc -O2 -S -o /dev/null -D_GNU_SOURCE "
                     f"{CHECKOUT}/tests/workloads/overload.c & done; wait; times", timeout=900)
    job.signal(signal.SIGINT)
    job.wait()

    children = re.findall(r"(\d+)m([\d.]+)s", times.stdout.splitlines()[-1])
    used_ms = sum(60_000 * int(minutes) + 1000 * float(seconds) for minutes, seconds in children)
    profile = Recording(guest.work / "all.kcr").profile("--threads")
    sampled_ms = sum(count for stack, count in profile.stacks.items()
                     if re.search(r"\b(cc1|gcc)\b", stack[0]))
    print(f"{sampled_ms} samples for {used_ms:.0f} ms")
    assert used_ms > 2000 and sampled_ms == pytest.approx(used_ms, rel=0.05)


def stop_for(guest, pid, seconds):
    guest.sh(f"kill -STOP {pid}; sleep {seconds}; kill -CONT {pid}")


@pytest.mark.parametrize("ring", ["1M", "64k"])
def test_stopped_collector_loses_no_wall_time(guest, ring):
    """In the smaller ring, even the samples without stacks run out of room."""
    target = guest.start_workload("deep", 20)
    recording = Recording(guest.work / "waits.kcr")
    job = guest.record("--pid", target.pid, "-e", "wall", "-F", 999, "--ring-size", ring,
                       "-o", recording.path, terminal=True)
    summary.await_samples(job, 20)
    stop_for(guest, job.pid, 2)
    job.expect(r"lost \([\d.]+% of the weight\) \(Ctrl-C")
    job.signal(signal.SIGINT)
    said = summary.after_progress(job.wait().stdout)

    window = 1000 * float(re.search(r"samples in ([\d.]+) s,", said)[1])
    assert recording.milliseconds() == pytest.approx(window, rel=0.05), said
    assert recording.profile(*RUNNING).through("[lost]").total > 500_000, said


def test_status_shows_the_loss_of_a_collector_that_is_behind(guest):
    target = guest.start_workload("deep", 20)
    job = guest.record("--pid", target.pid, "-F", 999, "--ring-size", "256k",
                       "-o", "out.collapsed", terminal=True)
    summary.await_samples(job, 20)
    job.signal(signal.SIGSTOP)
    guest.sh(f"until {guest.collector} status | grep -q 'has lost [5-9][0-9].*% of its weight'; "
             "do sleep 0.2; done")
    (session,) = json.loads(guest.kcollect("status", "--json").stdout)["module"]["sessions"]
    assert session["lost"] > 0 and 50 <= session["lost_percent"] <= 100, session


def nice_values(lab, pid):
    stats = lab.sh(f"cat /proc/{pid}/task/*/stat").stdout.splitlines()
    return {int(line.rpartition(")")[2].split()[16]) for line in stats}


def test_collector_runs_ahead_of_its_command_unless_it_was_given_a_priority(guest):
    for nice, expected in (0, -20), (3, 3):
        job = guest.start("nice", "-n", nice, guest.collector, "-o", "out.collapsed", "--",
                          "sh", "-c", 'echo "command $$"; exec "$0"', guest.workload("split"))
        command = job.expect(r"^command (\d+)$")[1]
        assert nice_values(guest, job.pid) == {expected}
        assert nice_values(guest, command) == {nice}
        job.signal(signal.SIGINT)
        job.wait()


@pytest.mark.thorough
def test_threads_beyond_the_first_table_are_sampled(counting_guest):
    """The table starts with room for 16,384 more threads than the target has."""
    counting_guest.sh("echo 100000 >/proc/sys/kernel/threads-max; ulimit -u 100000")
    recording = Recording(counting_guest.work / "waits.kcr")
    job = counting_guest.sh(
        f"ulimit -s 64; ulimit -u 100000; {counting_guest.collector} -e offcpu "
        f"-o {recording.path} -- {local(counting_guest, 'overload')} 17000 1 100", timeout=600)
    assert "were not sampled" not in job.stderr, job
    threads = {stack[0] for stack in recording.profile("--threads").stacks}
    assert len(threads) == 17001


def test_background_session_states_its_loss_as_a_share(guest):
    target = guest.start_workload("deep", 20)
    with sessions_on(guest) as sessions:
        sessions.start("--pid", target.pid, "-F", 999, "--ring-size", "256k")
        sessions.samples(1)
        stop_for(guest, sessions.pids[0], 2)
        status = sessions.until(lambda status: status["lost"])
        lost_ms = status["lost_percent"] / 100 * status["elapsed_ms"]
        assert 1000 < lost_ms < status["elapsed_ms"], status
        assert "% of the weight)" in sessions.run("status").stdout
