# SPDX-License-Identifier: GPL-2.0-only
"""The released collector works with today's module, and its recordings give the same reports."""

import json
from pathlib import Path
from typing import Any

import pytest

from deps import release
from harness.collapsed import Profile
from harness.lab import Lab, built
from harness.waits import local, logged_waits, measured

pytestmark = [pytest.mark.history, pytest.mark.arch("x86_64")]

VIEWS = ("top", "tree", "threads", "kernel", "quality")
WAIT_VIEWS = (*VIEWS, "states", "wakeups")
# The release always showed a command's arguments: see CHANGELOG.md.
KEEP_ARGS = "--keep-args"
# A replay now names the symbols without a size, which run before and after these: see CHANGELOG.md.
OWN_CODE = ("--include", "^(main|start_thread)$")


def released_part(new: Any, old: Any) -> Any:
    """`new` without the keys that `old` lacks, since JSON may gain keys."""
    if isinstance(new, dict) and isinstance(old, dict):
        return {key: released_part(new[key], old[key]) for key in old if key in new}
    if isinstance(new, list) and isinstance(old, list) and len(new) == len(old):
        return [released_part(*pair) for pair in zip(new, old)]
    return new


class Released:
    """A run of the released collector in a guest. The host reads its files."""

    def __init__(self, guest: Lab, host: Lab, *args: object) -> None:
        self.host = host
        self.old, self.new = release.collector(), built("build/kcollect")
        self.kcr, self.raw = guest.work / "old.kcr", guest.work / "old.raw"
        self.stderr = guest.run(self.old, "record", "--source", "module", "-o", self.kcr,
                                "--save-raw", self.raw, *args).stderr

    def _collapsed(self, collector: Path, path: Path, *options: object) -> str:
        return self.host.run(collector, "convert", path, "--format", "collapsed", "-o", "-",
                             *options).stdout

    def profile(self, *filters: object) -> Profile:
        return Profile.parse(self._collapsed(self.old, self.kcr, *filters))

    def _replayed(self, collector: Path, name: str, *options: str) -> Path:
        self.host.run(collector, "record", "--replay", self.raw, "-o", name, *options)
        return self.host.work / name

    def _assert_same(self, old: Path, new: Path, event: str, views: tuple[str, ...],
                     *filters: str) -> None:
        options = ("--event", event, "--threads", "--lines")
        all_was, all_now = (Profile.parse(self._collapsed(collector, path, *options))
                            for collector, path in ((self.old, old), (self.new, new)))
        named = {stack: count for stack, count in all_was.stacks.items()
                 if not any("+0x" in frame for frame in stack)}
        assert named.items() <= all_now.stacks.items() and all_was.total == all_now.total

        expected = self._collapsed(self.old, old, *options, *filters)
        assert expected and self._collapsed(self.new, new, *options, *filters) == expected
        for view in views:
            question = ("--event", event, "--view", *view.split(), "--json", "-n", 0, *filters)
            was = json.loads(self.host.run(self.old, "report", old, *question).stdout)
            now = json.loads(self.host.run(self.new, "report", new, *question, KEEP_ARGS).stdout)
            assert released_part(now, was) == was, f"{view} of {event} in {new.name}"

    def assert_same_reports(self, **views_by_event: tuple[str, ...]) -> None:
        replays = (self._replayed(self.old, "old-replay.kcr"),
                   self._replayed(self.new, "new-replay.kcr", KEEP_ARGS))
        for event, views in views_by_event.items():
            self._assert_same(self.kcr, self.kcr, event, views)
            # A replay weighs a thread's first periods on a CPU anew: see CHANGELOG.md.
            if event != "wall":
                self._assert_same(*replays, event, views, *OWN_CODE)


def test_cpu(counting_guest: Lab, host: Lab) -> None:
    run = Released(counting_guest, host, "-F", 4999, "--", local(counting_guest, "split"), 300)
    profile = run.profile()
    shares = [profile.share("_start", "main", name) for name in ("sixty", "thirty", "ten")]
    assert shares == pytest.approx([60, 30, 10], abs=5), profile
    run.assert_same_reports(cpu=(*VIEWS, "callers sixty", "lines sixty"))


@pytest.mark.parametrize("event", ["wall", "offcpu"])
def test_waits(counting_guest: Lab, host: Lab, event: str) -> None:
    # The release showed a renamed thread as two. Under this name, `stalls mix` renames none.
    counting_guest.run("ln", "-sf", local(counting_guest, "stalls"), "/tmp/mix")
    run = Released(counting_guest, host, "-e", event, "--", "/tmp/mix", "mix")
    rows = measured(run.stderr)
    truth = {what: 1000 * ms for _, what, ms in rows}
    thread = ("--thread", rows[0][0])
    if event == "wall":
        assert run.profile(*thread).total == pytest.approx(truth["life"], rel=0.02)
    blocked = run.profile(*thread, "--where", "state=uninterruptible")
    assert blocked.total == pytest.approx(truth["uninterruptible"], abs=0.05 * truth["life"])
    assert blocked.share("mix", "write_block", "kernel_clone_[k]") > 95, blocked
    run.assert_same_reports(**{event: WAIT_VIEWS})


def test_locks(counting_guest: Lab, host: Lab) -> None:
    run = Released(counting_guest, host, "-e", "lock", "--", local(counting_guest, "locks"),
                   "mutex", 30, "sleep", 20)
    waits = logged_waits(run.stderr)
    assert run.profile("--where", f"lock={int(waits[0][2], 16)}").total == pytest.approx(
        1000 * sum(ms for _, ms, _ in waits), rel=0.1)
    run.assert_same_reports(lock=(*VIEWS, "locks"))


@pytest.mark.parametrize("new", [{}, {"rows": []}, {"rows": [{"n": 2}]}, {"rows": [{"n": 1}] * 2}])
def test_only_added_keys_are_overlooked(new: Any) -> None:
    old = {"rows": [{"n": 1}]}
    assert released_part({"rows": [{"n": 1, "added": 0}], "added": 0}, old) == old
    assert released_part(new, old) != old
