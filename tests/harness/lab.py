# SPDX-License-Identifier: GPL-2.0-only
"""A machine together with the collector and the workloads that are built for it."""

import functools
import re
import signal
import time

from deps.cache import BUILD, CHECKOUT, JOBS, call, locked
from harness import summary
from harness.collapsed import Profile
from vm import module
from vm.arch import AARCH64
from vm.machine import Host


@functools.cache
def built(target, *variables):
    """Have make bring a file up to date, once in a run, and return its path."""
    # The host's and the guests' tests share many targets, so one make runs at a time. The long
    # builds that share no file with the others must not block a test that is under way.
    apart = re.match(r"static|selftests|build/fuzz", target)
    with locked(BUILD / (apart[0].removeprefix("build/") if apart else "make")):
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
        self.collector  # Build it first, lest the workload spin all through the build.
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
        return profile.arrived

    def profile_around_a_line(self, target, hertz, before, after):
        """Record so many samples before `target` is sent an empty line, and so many after."""
        job = self.record("--pid", target.pid, "-F", hertz, "-o", "out.collapsed", terminal=True)
        seen = summary.await_samples(job, before)
        target.send("\n")
        summary.await_samples(job, seen + after)
        job.signal(signal.SIGINT)
        job.wait()
        return Profile.read(self.work / "out.collapsed").arrived

    def profile_at_least(self, samples, *args):
        """Record once, until so many samples have arrived, which takes longer on a busy host.

        A `-d` among the arguments is the least time to record, and does not end the run.
        """
        args, seconds = list(args), 0
        if "-d" in args[:args.index("--") if "--" in args else None]:
            at = args.index("-d")
            number, unit = re.fullmatch(r"([\d.]+)(ms|s|)", str(args[at + 1])).groups()
            seconds = float(number) / (1000 if unit == "ms" else 1)
            del args[at:at + 2]

        output = self.work / "profile.collapsed"
        output.unlink(missing_ok=True)
        job = self.record("-o", output, *args, terminal=True)
        job.expect(rf"{summary.NUMBER} samples")
        time.sleep(seconds)
        summary.await_samples(job, samples)
        job.signal(signal.SIGINT)
        job.wait()
        profile = Profile.read(output).arrived
        profile.stderr = summary.after_progress(job.stdout)
        return profile
