# SPDX-License-Identifier: GPL-2.0-only
"""Run `kcollect watch`, record waits, and read what the workloads measured themselves."""

import json
import re
import signal
import subprocess

from harness.collapsed import Profile
from harness.lab import built


def stalls_of(job):
    return [json.loads(line) for line in job.stdout.split("\n")[:-1]]


def ended(stalls, kind, tid):
    return [s for s in stalls if (s["kind"], s["tid"], s["ongoing"]) == (kind, tid, False)]


def has(frames, name):
    return any(name in frame for frame in frames)


class Watch:
    """Watches a running process until the test has seen enough."""

    def __init__(self, lab, target, *options):
        self.job = lab.start(lab.collector, "watch", "--pid", target.pid, "--json", *options)
        self.job.expect("watching")

    @property
    def stalls(self):
        return stalls_of(self.job)

    def until(self, wanted):
        """The first stall for which a function is true."""
        return self.job.until(lambda: next(filter(wanted, self.stalls), None), "a stall")

    def finish(self):
        self.job.signal(signal.SIGINT)
        return stalls_of(self.job.wait())


def local(lab, name):
    """A workload whose pages are all in the guest, so that it never waits for the host."""
    program = lab.workload(name)
    lab.sh(f"cat {program} {lab.collector} $(LD_TRACE_LOADED_OBJECTS=1 {program} | "
           "grep -o '/[^ ]*') >/dev/null")
    return program


class Recording:
    """A finished .kcr file, which the host reads."""

    def __init__(self, path):
        self.path = path

    @classmethod
    def make(cls, lab, *args):
        recording = cls(lab.work / "waits.kcr")
        recording.stderr = lab.record("-o", recording.path, *args).wait().stderr
        return recording

    def _ask(self, command, *args):
        return subprocess.run([built("build/kcollect"), command, self.path, *map(str, args)],
                              capture_output=True, text=True, check=True).stdout

    def profile(self, *filters):
        return Profile.parse(self._ask("convert", *filters, "--format", "collapsed", "-o", "-"))

    def milliseconds(self, *filters):
        return self.profile(*filters).total / 1000

    def report(self, view, *options):
        return json.loads(self._ask("report", "--view", view, "--json", *options))


def measured(output):
    """The lines "TID WHAT MILLISECONDS" of workloads/stalls.c."""
    return [(int(tid), what, float(ms))
            for tid, what, ms in re.findall(r"^(\d+) (\w+) ([\d.]+)$", output, re.MULTILINE)]


def logged_waits(output):
    """The lines "thread TID waited MS ms on lock ADDRESS" of the lock workloads."""
    return [(int(tid), float(ms), address) for tid, ms, address in
            re.findall(r"thread (\d+) waited ([\d.]+) ms on lock (\S+)", output)]
