# SPDX-License-Identifier: GPL-2.0-only
"""Virtual threads have whole stacks, their own names, and their waits."""

import re

import pytest

from deps import jdk
from harness import jvms, waits
from harness.lab import java_classes
from vm.arch import AARCH64

pytestmark = [pytest.mark.only("6.1", "6.1-arm64"), pytest.mark.thorough]
x86_64 = pytest.mark.arch("x86_64")

FROZEN = "[frozen frames]"
UNKNOWN = re.compile(r"\[unknown (method|frames)]")
ENTRY = tuple(f"jdk.internal.vm.Continuation.{name}"
              for name in ("run", "enterSpecial", "enter", "enter0"))
CALLERS = {"straight": ("Virtual.straight",) * 300,
           "zigzag \u03b6": ("Virtual.ping", "Virtual.pong") * 150}
LABELS = re.compile(r"\[labels: virtual_thread=(.*), virtual_thread_id=(\d+)]")
# A pinned thread keeps its carrier, and JDK 21 pins four of those in Virtual.waits().
CARRIERS = "-Djdk.virtualThreadScheduler.parallelism=6"


def java(name):
    return re.compile(rf"{re.escape(name)}_\[.]")


def recursion(stack):
    return tuple(frame for frame in jvms.java_frames(stack)
                 if frame in ("Virtual.straight", "Virtual.ping", "Virtual.pong"))


def assert_callers_are_right(profile, ids):
    """A stack without markers has all of its thread's frames, and no others."""
    for stack in profile.stacks:
        labels, frames = LABELS.fullmatch(stack[0]), jvms.java_frames(stack)
        if not labels or any(frame.startswith("[") for frame in stack[1:]):
            continue
        assert ids[labels[1]] == labels[2], stack
        found, expected = recursion(stack), CALLERS[labels[1]]
        assert found == (expected if "Virtual.work" in frames else expected[:len(found)]), stack
        if found:
            assert frames[frames.index(ENTRY[0]):][:len(ENTRY)] == ENTRY, stack


@pytest.mark.parametrize("release, flags", [
    pytest.param(26, "-XX:+UseG1GC", marks=pytest.mark.arch("aarch64")),
    *(pytest.param(*row, marks=x86_64) for row in [
        (25, "-XX:+UseG1GC"),
        (21, "-XX:+UseG1GC"),
        (21, "-XX:+UseParallelGC -XX:-UseCompressedOops -XX:TieredStopAtLevel=1"),
        (27, "-XX:+UseSerialGC -XX:+UseCompactObjectHeaders -XX:HeapBaseMinAddress=40g")])])
def test_deep_stacks_are_whole(guest, release, flags):
    home = jdk.from_sid(release, "arm64") if guest.arch == AARCH64 else jdk.home(release)
    job = guest.start(home / "bin/java", "-cp", java_classes(),
                      *flags.split(), "-Xmx100m", "-Xmn8m", "Virtual", "deep")
    job.expect("^ready$", timeout=300)
    ids = dict(zip(CALLERS, re.search(r"ids (\d+) (\d+)", job.stdout).groups()))
    # A sample that finds its ring nearly full does without the frozen frames.
    recording = jvms.Recording(guest, job, "--frames", "labels", "--ring-size", "32M").more(500)
    job.send("\n")
    profile = recording.more(1500).finish()

    assert_callers_are_right(profile, ids)
    inside = profile.through(LABELS)
    for title, part in (("all", inside), ("spin", profile.through(java("Virtual.spin"))),
                        ("litter", profile.through(java("Virtual.litter")))):
        named = part.where(lambda stack: not any(frame[0] == "[" for frame in stack[1:]))
        print(f"{title}: {100 * named.total / part.total:.2f}% of {part.total} are whole")
    for leaf in "Virtual.spin", "Virtual.litter":
        working = profile.through(java(leaf))
        assert working.total > 0.1 * inside.total, profile
        assert working.share(LABELS) >= 99, working
        assert working.share(FROZEN) + 100 - working.complete_share <= 1, working
    assert inside.share(UNKNOWN) < 50, inside


def test_deep_stacks_are_whole_in_all_but_one_sample_of_a_hundred(counting_guest):
    """An emulator is far slower in the JVM's own code than in a loop, unless it counts."""
    guest = counting_guest
    home = jdk.from_sid(26, "arm64") if guest.arch == AARCH64 else jdk.home(25)
    job = guest.start(home / "bin/java", "-cp", java_classes(), "-XX:+UseG1GC", "-Xmx100m",
                      "-Xmn8m", "Virtual", "deep")
    job.expect("^ready$", timeout=300)
    job.send("\n")
    inside = guest.profile("--pid", job.pid, "-F", 997, "-d", "10s", "--frames", "labels"
                           ).through(LABELS)
    marked = inside.where(lambda stack: any(frame[0] == "[" for frame in stack[1:]))

    print(f"{marked.total} of {inside.total} have a marker")
    assert inside.total > 5000 and marked.total <= 0.01 * inside.total, marked


@x86_64
def test_concurrent_collector_keeps_the_marker(guest):
    job = jvms.start(guest, 25, "-XX:+UseZGC", "-Xmx100m", "Virtual", "deep")
    profile = jvms.record(guest, job, 300)

    assert profile.share(java(ENTRY[0]), FROZEN, java("Virtual.spin")) > 10, profile
    assert "frozen frames and waits, since ZGC and Shenandoah" in profile.stderr


def record_wall(guest, job):
    return waits.Recording.make(guest, "--pid", job.pid, "-e", "wall", "-d", "4s")


@x86_64
@pytest.mark.parametrize("release", [21, 25])
def test_waits_and_pinning(guest, release):
    job = jvms.start(guest, release, CARRIERS, "Virtual", "waits")
    recording = record_wall(guest, job)
    profile = recording.profile("--frames", "virtual_thread,pinned")

    def waiting(name, method, leaf):
        return profile.through(f"[virtual_thread: {name}]", java(ENTRY[2]), java(method), leaf)

    sleeper = waiting("sleeper", "Virtual.sleeping", "[parked: park]")
    assert [jvms.java_frames(stack).count("Virtual.sleeping") for stack in sleeper.stacks] == [300]
    queued = profile.through(java(ENTRY[2]), java("Virtual.queued"), "[parked: park]")
    assert queued.total == pytest.approx(5 * sleeper.total, rel=0.01)
    # Since JDK 24, a monitor no longer pins.
    state = "parked" if release >= 24 else "pinned"
    for name, method, leaf in (("blocked", "Virtual.blocked", f"[{state}: monitor]"),
                               ("waiter", "Virtual.waiting", f"[{state}: Object.wait]"),
                               ("pinned", "Virtual$Pinned.<clinit>", "[pinned: park]"),
                               ("reader", "Virtual.reading", "[pinned: native call]")):
        assert waiting(name, method, leaf).total > 0.5 * sleeper.total, profile
    assert all(stack[0].startswith("[virtual_thread: ")
               for stack in profile.through(re.compile(r"\[pinned: .*")).stacks)

    findings = recording.report("why")["findings"]
    assert any("a virtual thread is pinned" in text and "Virtual$Pinned" in text
               for text in (finding["text"] for finding in findings)), findings
    watch = waits.Watch(guest, job)
    assert watch.until(lambda stall: stall.get("virtual_thread") == "pinned")["pinned"] == "park"
    watch.finish()


@x86_64
def test_a_crowd_is_sampled(guest):
    count = 20000
    recording = record_wall(guest, jvms.start(guest, 25, "Virtual", "crowd", count))
    parked = recording.profile("--where", "state=parked")

    assert parked.share(java("Virtual.fewer")) == pytest.approx(25, abs=8)
    assert parked.share(java("Virtual.more")) == pytest.approx(75, abs=8)
    assert parked.total / 1e6 / 4 == pytest.approx(count, rel=0.3)
