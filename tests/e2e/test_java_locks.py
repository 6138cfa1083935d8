# SPDX-License-Identifier: GPL-2.0-only
"""Monitors and java.util.concurrent locks, with their classes and holders."""

import re

import pytest

from harness import jvms
from harness.waits import Watch, has

CLASSES = {"m": ("monitor", "Locks$WriteAheadLog"),
           "r": ("park", "java.util.concurrent.locks.ReentrantLock$NonfairSync")}
WAITER = "request handler of the Java server"
X86_64 = pytest.mark.arch("x86_64")


@pytest.mark.parametrize("release, rounds", [
    pytest.param(17, 1, marks=pytest.mark.thorough("aarch64")),
    pytest.param(17, 10, marks=pytest.mark.thorough),
    pytest.param(8, 1, marks=[pytest.mark.thorough, X86_64]),
    pytest.param(25, 1, marks=[pytest.mark.thorough, X86_64]),
])
def test_waits_for_java_locks_and_then_a_deadlock(guest, release, rounds):
    target = jvms.start(guest, release, "-Xint", "-XX:+UseSerialGC", "-Xmx32m", "Locks", 1500)
    watch = Watch(guest, target, "--idle")
    watch.until(lambda stall: stall["thread"] == WAITER)  # So the JVM has been read.

    def waits(ongoing):
        return [stall for stall in watch.stalls if stall["thread"] == WAITER and "lock" in stall
                and stall["ongoing"] == ongoing and has(stall["user"], "Locks.handleRequest")]

    kinds = "mr" * rounds
    target.send(kinds)
    target.until(lambda: target.stdout.count("waited") == len(kinds), "the waits")
    watch.job.until(lambda: len(waits(False)) >= len(kinds), "their ends")
    truth = [int(ns) / 1e6 for ns in re.findall(r"waited (\d+)", target.stdout)]
    whole = waits(False)
    named = [stall for stall in whole if has(stall["holder"]["user"], "Locks.syncLog")]
    print(f"{len(named)} of {len(whole)} named; lengths off by up to "
          f"{max(abs(stall['ms'] / ms - 1) for stall, ms in zip(whole, truth)):.1%}")

    assert [stall["ms"] for stall in whole] == pytest.approx(truth, rel=0.1)
    assert [(s["lock"]["kind"], s["lock"]["class"]) for s in whole] == [CLASSES[k] for k in kinds]
    assert len(named) >= 0.95 * len(whole), whole
    assert all(stall["holder"]["thread"] == "main" for stall in whole)
    assert has(whole[1]["holder"]["release"]["user"], "Locks.appendBatch")

    target.send("d")
    stall = watch.until(lambda stall: "deadlock" in stall)
    assert {stall["thread"], stall["holder"]["thread"]} == {WAITER, "main"}
    watch.finish()


@pytest.mark.thorough
@X86_64
def test_idle_jvm_raises_no_alarm(guest):
    target = jvms.start(guest, 17, "Locks", 1)
    job = guest.kcollect("watch", "--pid", target.pid, "-d", 60, "--json")
    print(job.stderr)
    assert job.stdout == ""
