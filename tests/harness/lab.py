# SPDX-License-Identifier: GPL-2.0-only
"""A machine together with the collector and the workloads that are built for it."""

import functools
import signal

from deps.cache import CHECKOUT, JOBS, call
from harness import summary
from harness.collapsed import Profile
from vm import module
from vm.arch import AARCH64
from vm.machine import Host


@functools.cache
def built(target, *variables):
    """Have make bring a file up to date, once in a run, and return its path."""
    call("make", "-s", JOBS, target, *variables, cwd=CHECKOUT)
    return CHECKOUT / target


def java_classes():
    """The class path of workloads/*.java."""
    return built("build/workloads/java/.stamp").parent


def load_lock_holder(guest):
    """Let the guest's processes hold their own mmap_lock: see selftests/holder."""
    guest.run("sh", "-c", '[ -d /sys/module/holder ] || insmod "$0"',
              module.build_holder(guest.kernel))


class Lab:
    """Has all that vm.machine.Machine has: run(), start(), sh(), read(), work, arch, name."""

    def __init__(self, machine):
        self.machine = machine
        self.is_host = isinstance(machine, Host)

    def __getattr__(self, name):
        return getattr(self.machine, name)

    @property
    def collector(self):
        """The collector's path. On the host it is the build with sanitizers."""
        if self.is_host:
            return built("build/asan/kcollect")
        if self.arch == AARCH64:
            built("static", f"CROSS_COMPILE={AARCH64.cross_compile}")
            return CHECKOUT / "build/static-aarch64/kcollect"
        return built("build/kcollect")

    def workload(self, name):
        """The path of the program made from workloads/NAME.c or .cpp."""
        return built(f"build/workloads/{self.arch.name}/{name}")

    def start_workload(self, name, *args):
        """Start a workload and wait until it has printed `ready`."""
        job = self.start(self.workload(name), *args)
        job.expect("^ready$")
        return job

    def kcollect(self, *args, **options):
        """Run the collector with exactly these arguments. The options are those of run()."""
        return self.run(self.collector, *args, **options)

    def record(self, *args, **options):
        """Start `kcollect record` in the background: with perf on the host, else the module."""
        return self.start(self.collector, "record", "--source",
                          "perf" if self.is_host else "module", *args, **options)

    def profile(self, *args):
        """Record to the end, which must be a success, and return the collapsed Profile."""
        output = self.work / "profile.collapsed"
        output.unlink(missing_ok=True)
        job = self.record("-o", output, *args).wait()
        profile = Profile.read(output)
        profile.stderr = job.stderr
        return profile

    def profile_around_a_line(self, target, hertz, before, after):
        """Record so many samples before `target` is sent an empty line, and so many after."""
        job = self.record("--pid", target.pid, "-F", hertz, "-o", "out.collapsed", terminal=True)
        seen = summary.await_samples(job, before)
        target.send("\n")
        summary.await_samples(job, seen + after)
        job.signal(signal.SIGINT)
        job.wait()
        return Profile.read(self.work / "out.collapsed")

    def profile_at_least(self, samples, *args):
        """Add up as many runs as it takes to get so many samples, which a busy host makes few."""
        total = Profile({})
        for _ in range(20):
            run = self.profile(*args)
            total.stacks += run.stacks
            total.stderr += run.stderr
            samples -= summary.samples(run.stderr)
            if samples <= 0:
                return total
        raise AssertionError(f"{samples} samples short: {total}")
