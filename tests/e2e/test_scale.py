# SPDX-License-Identifier: GPL-2.0-only
"""Many CPUs, many rings and several workers."""

import re
import signal

import pytest

from harness import jvms, summary
from harness.collapsed import Profile
from harness.lab import Lab, built
from vm import module
from vm.guest import Guest
from vm.kernels import KERNELS

pytestmark = pytest.mark.thorough
CPUS = 16


def test_guest_with_sixteen_cpus():
    kernel = KERNELS["6.1"]
    ko = module.build(kernel)
    with Guest(kernel, cpus=CPUS) as machine:
        guest = Lab(machine)
        guest.run("insmod", ko)
        idle = guest.record("--pid", 1, "-F", 3000, "-o", "/dev/null", terminal=True)
        idle.expect(r"\d+ samples")
        assert guest.sh(f"cat /proc/{idle.pid}/task/*/comm").stdout.count("kcollect-work") == 3
        idle.stop()

        job = guest.record(
            "--workers", 4, "--threads", "-o", "out.collapsed", "--", "sh", "-c",
            f'for cpu in $(seq 0 {CPUS - 1}); do taskset -c $cpu "$0" & done; wait',
            guest.workload("split"), terminal=True)
        summary.await_samples(job, 8000)
        job.signal(signal.SIGINT, group=True)
        said = summary.after_progress(job.wait(status=None).stdout)
        profile = Profile.read(guest.work / "out.collapsed").through("main")
        assert not machine.new_complaints()

    shares = [profile.share(name) for name in ("sixty", "thirty", "ten")]
    print(shares, said)
    assert len({stack[0] for stack in profile.stacks if "sixty" in stack}) == CPUS, profile
    assert summary.lost(said) == 0 and re.search(r"stacks (100|99\.[5-9])", said), said
    assert shares == pytest.approx([60, 30, 10], abs=5), profile


def test_workers_do_not_race_on_a_live_jvm(host):
    target = jvms.start_javac(host, 17, "cold")
    job = host.start(built("build/tsan/kcollect"), "--source", "perf", "--pid", target.pid,
                     "-F", 999, "--workers", 4, "-o", "out.kcr", "-d", "12s")
    assert "ThreadSanitizer" not in job.wait().stderr
    assert summary.samples(job.stderr) > 1000


def test_sixty_four_rings_lose_nothing_and_do_not_race(host):
    target = host.start_workload("split")
    job = host.record("--pid", target.pid, "-F", 999, "--save-raw", "raw", "-o", "/dev/null",
                      terminal=True)
    summary.await_samples(job, 200)
    job.signal(signal.SIGINT)
    job.wait()
    target.stop()

    rings = host.run(built("build/tsan/rings"), "raw", 4, 160, 200, 100_000)
    assert (rings.stdout.split()[0], rings.stderr) == ("100000", "")
