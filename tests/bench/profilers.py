# SPDX-License-Identifier: GPL-2.0-only
"""The profilers that are compared. Each writes to the guest's tmpfs, and is read on the host."""

import shutil
import signal
from dataclasses import dataclass
from pathlib import Path

from deps.cache import call
from harness.collapsed import Profile

OUTPUT = "/tmp/profile"


@dataclass(frozen=True)
class Kcollect:
    title: str
    options: tuple = ()

    def start(self, lab, pid, hz):
        return lab.record("--pid", pid, "-F", hz, *self.options, "--format", "collapsed",
                          "-o", OUTPUT)

    def read(self, path):
        return Profile.read(path)


@dataclass(frozen=True)
class Perf:
    title: str
    options: tuple

    def start(self, lab, pid, hz):
        return lab.start(shutil.which("perf"), "record", "--pid", pid, "-F", hz, "-e", "cpu-clock",
                         *self.options, "--no-buildid", "--no-buildid-cache", "--no-bpf-event",
                         "-o", OUTPUT)

    def read(self, path):
        profile = Profile({})
        script = call("perf", "script", "--force", "--no-inline", "-F", "ip,sym", "-i", path)
        for sample in script.split("\n\n"):
            if frames := [line.split(maxsplit=1)[1] for line in sample.split("\n")
                          if line.startswith("\t")]:
                profile.stacks[tuple(reversed(frames))] += 1
        return profile


@dataclass(frozen=True)
class AsyncProfiler:
    title: str
    home: Path
    sleeps_in = "nanosleep"

    def start(self, lab, pid, hz):
        # The guest has its own /tmp, so it gets a copy.
        for part in "bin/asprof", "lib/libasyncProfiler.so":
            if not (copy := lab.work / part).exists():
                copy.parent.mkdir(exist_ok=True)
                shutil.copy(self.home / part, copy)
        job = lab.start(lab.work / "bin/asprof", "-e", "cpu", "-i", 10**9 // hz, "-d", 10**6,
                        "-o", "collapsed", "-f", OUTPUT, pid)
        job.until(lambda: "Profiling for" in job.stderr, "async-profiler's start")
        return job

    def read(self, path):
        return Profile.read(path)


class Session:
    """A profiler that is attached and sampling, for as long as a `with` statement lasts."""

    def __init__(self, lab, profiler, pid, hz):
        self._lab, self._profiler = lab, profiler
        self._job = profiler.start(lab, pid, hz)
        self.pid = self._job.pid
        self.profile = None

    def __enter__(self):
        # A profiler that polls has set everything up, and waits for its first samples.
        wait = getattr(self._profiler, "sleeps_in", "poll")
        self._lab.sh(f"until grep -q {wait} /proc/{self._job.pid}/task/*/wchan; do "
                     f"kill -0 {self._job.pid}; done")
        return self

    def __exit__(self, kind, *exception):
        self._job.signal(signal.SIGINT)
        # perf ends by raising the signal again.
        if self._job.wait(status=None).status != -signal.SIGINT:
            self._job.wait()
        if not kind:
            self._lab.sh(f"cp {OUTPUT} profile; rm {OUTPUT}")
            self.profile = self._profiler.read(self._lab.work / "profile")


PROFILERS = (
    Kcollect("kcollect (unwinds and names)"),
    Perf("perf record -g", ("-g",)),
    Perf("perf record --call-graph dwarf", ("--call-graph", "dwarf")),
)
