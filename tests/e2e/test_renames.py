# SPDX-License-Identifier: GPL-2.0-only
"""A thread that changes its name is one thread."""

import re

import pytest

from e2e.test_readers import jfr_events, pprof
from e2e.test_report import report
from harness import kcr


def pools(host, path, *options):
    return {row["pool"]: (row["threads"], row["total"]["samples"])
            for row in report(host, path, "--view", "threads", *options)["pools"]}


def released(host, *names):
    """A recording of version 1.0, where a thread has 100 samples under each name in turn."""
    recording = kcr.Recording(lost=0)
    for second, name in enumerate(names):
        recording.add(100, "main;work", (name, 101), second)
    return recording.save(host.work / "old.kcr")


@pytest.mark.parametrize("names, expected", [
    (["server", "flusher"], "flusher"),
    # The last sample, taken at the thread's exit, has only the kernel's name.
    (["kafka-request-handler", "kafka-request-h"], "kafka-request-handler"),
    (["flusher", "server"], "flusher"),
])
def test_in_a_released_recording(host, names, expected):
    path = released(host, *names)
    host.kcollect("convert", path, "-o", "new.kcr", "-o", "out.pprof")
    for each in (path, "new.kcr", "out.pprof"):
        assert pools(host, each) == {expected: (1, 200)}
    for name in names:
        assert report(host, "new.kcr", "--thread", name)["samples"] == 200


def test_alternating_names_keep_their_pools(host):
    """Cassandra's workers take the name of each stage that they serve."""
    path = released(host, "ReadStage-1", "MutationStage-1", "ReadStage-1")
    host.kcollect("convert", path, "-o", "new.kcr", "-o", "out.jfr", "-o", "out.pprof")
    for each in (path, "new.kcr"):
        assert pools(host, each) == {"ReadStage-*": (1, 200), "MutationStage-*": (1, 100)}
        assert list(pools(host, each, "--threads").values()) == [(1, 300)]
        assert report(host, each, "--thread", "Read*")["samples"] == 200
    assert re.search(r"66\.67%\): ReadStage-1", pprof(host, "-tags", "out.pprof"))
    assert len({str(sample["sampledThread"])
                for sample in jfr_events(host, "out.jfr")["jdk.ExecutionSample"]}) == 1


def test_in_the_page(host, page):
    host.kcollect("convert", released(host, "starting", "flusher"), "--threads", "-o", "out.html")
    assert page.open(host.work / "out.html").graph()[1] == [("[flusher tid=101]", 100)]


@pytest.mark.parametrize("names, expected", [("first second", {"second"}),
                                             ("read write read", {"read", "write"})])
def test_while_recording(host, names, expected):
    profile = host.profile("-F", 499, "--threads", "--include", "^work$", "-o", "run.kcr", "--",
                           host.workload("renamer"), *names.split())
    [root] = {stack[0] for stack in profile.stacks}
    assert root.startswith(f"[{names.split()[-1]} tid=")
    assert pools(host, "run.kcr").keys() - {"renamer"} == expected
    assert list(pools(host, "run.kcr", "--threads")) == [root]
