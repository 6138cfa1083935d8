# SPDX-License-Identifier: GPL-2.0-only
"""For the cases that time the collector on the host, with the perf source."""

import re
import signal
import time
from pathlib import Path

from harness import summary
from harness.collapsed import Profile
from harness.lab import Lab, built


class Native(Lab):
    """The host, with the collector as users build it."""

    @property
    def collector(self):
        return built("build/kcollect")


def children(pid):
    return [int(word) for word in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def status_field(path, name):
    return int(re.search(rf"^{name}:\s+(\d+)", Path(path).read_text(), re.M)[1])


def cpu_seconds(times):
    """Of a shell's children, from the last line that its `times` prints."""
    return sum(60 * int(minutes) + float(seconds)
               for minutes, seconds in re.findall(r"(\d+)m([\d.]+)s", times)[-2:])


class Metered:
    """A run of the collector, whose CPU time can be read meanwhile and at its end."""

    def __init__(self, lab, pids, hz, *options):
        self._output = lab.work / "metered.collapsed"
        self._job = lab.start("bash", "-c", 'trap : INT; "$@"; times', "bash", lab.collector,
                              "--source", "perf", "--pid", ",".join(map(str, pids)), "-F", hz,
                              "-o", self._output, *options, terminal=True)
        summary.await_samples(self._job, 1)
        [self.pid] = children(self._job.pid)

    def reach(self, samples):
        """Wait for so many in all. Return how many there are, and the CPU seconds so far."""
        process_clock = ~self.pid << 3 | 2
        return summary.await_samples(self._job, samples), time.clock_gettime(process_clock)

    def finish(self):
        """Return the samples, the CPU seconds from start to exit, and the profile."""
        self._job.signal(signal.SIGINT, group=True)
        said = summary.after_progress(self._job.wait().stdout)
        return summary.samples(said), cpu_seconds(said), Profile.read(self._output)
