# SPDX-License-Identifier: GPL-2.0-only
"""Background sessions, kept apart from any others on the machine, and ended with the test."""

import contextlib
import json
import shutil
import tempfile
import time
from collections.abc import Iterator

import pytest

from harness.collapsed import Profile
from harness.lab import Lab
from vm.machine import TIMEOUT


def eventually(probe, what):
    """Wait until a function returns something true, and return that."""
    deadline = time.monotonic() + TIMEOUT
    while not (found := probe()):
        assert time.monotonic() < deadline, f"never {what}"
        time.sleep(0.1)
    return found


class Sessions:
    """Runs commands as `user`, which is words to put before them."""

    def __init__(self, lab, folder):
        self.lab = lab
        self.folder = folder
        self.user = ()
        self.collector = lab.collector
        self.pids = []

    def words(self, *args):
        return ("env", f"KCOLLECT_TMPDIR={self.folder}", *self.user, self.collector, *args)

    def run(self, *args, **options):
        return self.lab.run(*self.words(*args), **options)

    def start(self, *args, status=0, log="log"):
        job = self.run("start", "--source", "perf" if self.lab.is_host else "module",
                       "--log", log, *args, status=status)
        if not status:
            self.pids.append(int(job.expect(r"as process (\d+)")[1]))
        return job

    def all(self):
        return json.loads(self.run("status", "--json").stdout)["sessions"]

    def until(self, wanted, name="default"):
        """Wait until a function of the session's status is true, and return that status."""
        def probe():
            found = [session for session in self.all() if session["name"] == name]
            assert found, f"the session is gone: {self.log}"
            return wanted(found[0]) and found[0]
        return eventually(probe, "the status that was awaited")

    def samples(self, least, name="default"):
        return self.until(lambda session: session["samples"] >= least, name)

    def profile(self, command, *args):
        """What dump or stop gives."""
        job = self.run(command, "--format", "collapsed", "-o", "-", *args)
        profile = Profile.parse(job.stdout)
        profile.stderr = job.stderr
        return profile

    @property
    def log(self):
        return self.lab.read("log")

    def await_exit(self, pid):
        eventually(lambda: not self.lab.sh(f"cat /proc/{pid}/cmdline || :").stdout, "an exit")


@contextlib.contextmanager
def sessions_on(lab):
    folder = tempfile.mkdtemp() if lab.is_host else lab.run("mktemp", "-d").stdout.strip()
    lab.run("chmod", "1777", folder)
    sessions = Sessions(lab, folder)
    try:
        yield sessions
        sessions.user = ()
    finally:
        for session in sessions.all():
            lab.run("kill", "-KILL", session["pid"])
        for pid in sessions.pids:
            sessions.await_exit(pid)
        if lab.is_host:
            shutil.rmtree(folder)
    assert "Sanitizer" not in (log := lab.sh("cat log || :").stdout), log
    assert "runtime error" not in log, log


@pytest.fixture
def sessions(host: Lab) -> Iterator[Sessions]:
    with sessions_on(host) as made:
        yield made


@pytest.fixture
def in_guest(guest: Lab) -> Iterator[Sessions]:
    with sessions_on(guest) as made:
        yield made
