# SPDX-License-Identifier: GPL-2.0-only
"""-e offcpu, wall and lock, on programs that measure their own waits."""

import re

import pytest

from harness.waits import Recording, local, logged_waits, measured

STATES = ("running", "sleeping", "uninterruptible", "runnable")


def test_states_add_up_to_a_threads_life(counting_guest):
    recording = Recording.make(counting_guest, "-e", "wall", "-e", "offcpu", "-e", "cpu", "--",
                               local(counting_guest, "stalls"), "mix")
    rows = measured(recording.stderr)
    truth = {what: ms for _, what, ms in rows}
    thread = ("--thread", rows[0][0])

    wall = recording.milliseconds("--event", "wall", *thread)
    seen = {state: recording.milliseconds("--event", "wall", *thread, "--where", f"state={state}")
            for state in STATES}
    print(f"life {truth['life']:.0f} ms, wall {wall:.0f}",
          {state: f"{seen[state] / wall:.1%} for {truth[state] / truth['life']:.1%}"
           for state in STATES})
    assert wall == pytest.approx(truth["life"], rel=0.02)
    for state in STATES:
        assert seen[state] / wall == pytest.approx(truth[state] / truth["life"], abs=0.05), state
    assert recording.milliseconds("--event", "offcpu", *thread) == pytest.approx(
        wall - seen["running"], abs=1)
    assert recording.profile("--event", "cpu", *thread).share("mix", "compute") > 50
    blocked = recording.profile("--event", "offcpu", *thread, "--where", "state=uninterruptible")
    assert blocked.share("mix", "write_block", "kernel_clone_[k]") > 95, blocked


@pytest.mark.thorough("aarch64")
def test_wall_time_is_the_window_whenever_a_wait_began(guest):
    """One thread sleeps from before the run until after it, and the other never does."""
    sleeper, worker = guest.start_workload("stalls"), guest.start_workload("split")
    recording = Recording.make(guest, "-e", "wall", "-d", 5, "--pid",
                               f"{sleeper.pid},{worker.pid}")
    window = 1000 * float(re.search(r"samples in ([\d.]+) s,", recording.stderr)[1])
    for target in (sleeper, worker):
        wall = recording.milliseconds("--thread", target.pid)
        print(f"window {window:.0f} ms, wall {wall:.0f}")
        assert wall == pytest.approx(window, rel=0.02)
    assert recording.profile("--thread", sleeper.pid).share("main", "ksys_read_[k]") > 99


@pytest.mark.thorough("aarch64")
def test_short_waits_are_sampled_without_bias(counting_guest):
    recording = Recording.make(counting_guest, "-e", "offcpu@4ms", "--",
                               local(counting_guest, "stalls"), "naps")
    truth = {what: ms for _, what, ms in measured(recording.stderr)}
    profile = recording.profile("--thread", "naps")
    expected = 100 * truth["short_nap"] / sum(truth.values())
    print(f"short naps {profile.share('short_nap'):.1f}% for {expected:.1f}%")
    assert profile.share("short_nap") == pytest.approx(expected, abs=5), profile


@pytest.mark.arch("x86_64")
def test_states_become_frames_on_request(counting_guest):
    profile = counting_guest.profile("-e", "offcpu", "--frames", "state", "--",
                                     local(counting_guest, "stalls"), "stuck")
    assert profile.through("write_block", re.compile(r".*uninterruptible.*")).total == \
        pytest.approx(5 * 123_000, rel=0.05), profile


def test_waits_carry_their_wakers(counting_guest):
    recording = Recording.make(counting_guest, "-e", "offcpu", "--",
                               local(counting_guest, "stalls"), "pipeline")
    assert recording.milliseconds(
        "--thread", "consumer", "--where", "waker_stack=*;pipeline;produce;*pipe_write*"
    ) == pytest.approx(40 * 30, rel=0.05)
    assert recording.milliseconds(
        "--thread", "pipeline", "--where", "waker_stack=*hrtimer_wakeup*"
    ) == pytest.approx(41 * 30, rel=0.05)

    view = recording.report("wakeups")
    rows = {(row["waiter"], row["waker"]): row for row in view["wakeups"]}
    assert re.fullmatch(r"produce:\d+", rows["consumer", "pipeline"]["site"])
    assert rows["consumer", "pipeline"]["wakeups"] == pytest.approx(40, abs=2)
    assert ["consumer", "pipeline", "[timer]"] in [row["chain"] for row in view["chains"]], view


@pytest.mark.thorough("aarch64")
@pytest.mark.parametrize("kind, hold", [("spinlock", 60), ("mutex", 3)])
def test_lock_time_is_what_the_waiter_measured(counting_guest, kind, hold):
    recording = Recording.make(counting_guest, "-e", "lock", "--", local(counting_guest, "locks"),
                               kind, hold, "sleep", 3000 // hold)
    waits = logged_waits(recording.stderr)
    total = recording.milliseconds("--where", f"lock={int(waits[0][2], 16)}")
    assert total == pytest.approx(sum(ms for _, ms, _ in waits), rel=0.1)
    # Its threads also wait for work, which is no contention.
    assert recording.milliseconds() == pytest.approx(total, rel=0.02)
    assert recording.milliseconds("--where", "release_stack=*AppendBatch*") > 0.9 * total

    top = recording.report("locks")["locks"][0]
    assert (top["address"], top["holder"]["pool"]) == (waits[0][2], "locks")
    assert top["waits"] == pytest.approx(len(waits), rel=0.1)
    assert any(re.fullmatch(r"kudu::SyncLog:\d+", frame)
               for frame in top["meanwhile"]["stack"]), top
