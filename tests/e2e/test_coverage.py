# SPDX-License-Identifier: GPL-2.0-only
"""All of the targets' CPU time is sampled, or the summary says what is not, and why."""

import re
import signal

import pytest

from harness import summary
from harness.collapsed import Profile
from harness.sessions import eventually

pytestmark = pytest.mark.arch("x86_64")

AS_NOBODY = ("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups")
PARANOID = "/proc/sys/kernel/perf_event_paranoid"
TO_STDOUT = ("--format", "collapsed", "-o", "-")
GAP = r"samples cover only (\d+)% of the ([\d.]+) (m?s) of (?:user )?CPU time"


def through_perf(lab, *arguments):
    job = lab.kcollect("--source", "perf", *TO_STDOUT, *arguments)
    profile = Profile.parse(job.stdout)
    profile.stderr = job.stderr
    return profile


def short_share(profile):
    short, long = (profile.through(name).total for name in ("short_work", "long_work"))
    assert short + long > 250, profile
    return 100 * short / (short + long)


@pytest.mark.parametrize("kind", ["processes", pytest.param("threads", marks=pytest.mark.thorough)])
def test_perf_gives_short_lived_tasks_their_share(guest, kind):
    profile = through_perf(guest, "-F", 499, "--", guest.workload("brief"), kind, 700)
    assert short_share(profile) == pytest.approx(50, abs=10), profile


def test_perf_gives_short_lived_processes_their_share_of_a_counter(guest):
    profile = through_perf(guest, "-e", "page-faults@101", "--ring-size", "16M", "--",
                           guest.workload("brief"), "processes", 400, "faults")
    assert short_share(profile) == pytest.approx(50, abs=10), profile


def test_perf_keeps_out_of_step_with_periodic_work(counting_guest):
    profile = through_perf(counting_guest, "-F", 1000, "--", counting_guest.workload("periodic"),
                           1000, 1000)
    assert profile.through("main").share("quarter") == pytest.approx(25, abs=6), profile


def test_perf_saves_nothing_of_other_processes(host):
    host.start_workload("crowd")
    target = host.start_workload("split")
    host.profile("--pid", target.pid, "-F", 999, "-d", "500ms", "--save-raw", "run.raw")
    raw = (host.work / "run.raw").read_bytes()
    assert b"/split\0" in raw and b"crowd" not in raw


def test_samples_of_others_that_perf_loses_are_not_the_targets(host):
    host.start_workload("crowd")
    job = host.record("--pid", host.start("sleep", 1000).pid, "-F", 999, "--ring-size", "128k",
                      "-o", "out.collapsed", terminal=True)
    job.expect("samples")
    host.sh(f"kill -STOP {job.pid}; sleep 0.3; kill -CONT {job.pid}")
    job.signal(signal.SIGINT)
    assert summary.lost(summary.after_progress(job.wait().stdout)) == 0, job


def test_perf_in_a_pid_namespace(guest):
    guest.start_workload("crowd")
    job = guest.run("unshare", "--pid", "--fork", "--mount-proc", guest.collector, "--source",
                    "perf", "-F", 499, *TO_STDOUT, "--", guest.workload("brief"), "processes", 100)
    frames = Profile.parse(job.stdout).frames
    assert {"short_work", "long_work"} <= frames and "spinner" not in frames, job


@pytest.fixture
def nobody(guest):
    """Words that run a command without privileges, in a folder with kcollect and `brief`."""
    before = guest.read(PARANOID).strip()
    guest.sh(f"""mkdir -m 777 /tmp/nobody; echo 1 >{PARANOID}
             cp -p {guest.collector} {guest.workload('brief')} /tmp/nobody""")
    yield ("env", "--chdir=/tmp/nobody", *AS_NOBODY)
    guest.sh(f"rm -r /tmp/nobody; echo {before} >{PARANOID}")


@pytest.mark.only("6.1")
def test_time_that_perf_cannot_sample_is_reported_and_replayed(guest, nobody):
    job = guest.run(*nobody, "./kcollect", *TO_STDOUT, "--save-raw", "run.raw", "--",
                    "bash", "-c", "./brief processes 500; times")
    gap = re.search(GAP + r".*less than a period; run kcollect with sudo", job.stderr)
    assert gap and int(gap[1]) < 75, job
    truth = sum(map(float, re.findall(r"\b0m([\d.]+)s", job.stderr)))
    assert float(gap[2]) / (1000 if gap[3] == "ms" else 1) == pytest.approx(truth, rel=0.1), job
    assert gap[0] in guest.kcollect("--replay", "/tmp/nobody/run.raw", *TO_STDOUT).stderr

    job = guest.run(*nobody, "./kcollect", *TO_STDOUT, "-e", "page-faults@1000", "--",
                    "./brief", "processes", 100, "faults")
    assert re.search(r"page-faults cover \d+ of its \d+ occurrences", job.stderr), job


@pytest.mark.only("6.1")
def test_running_session_reports_a_gap(guest, nobody, in_guest):
    target = guest.start(*nobody, "./brief", "processes", 1000000)
    target.expect("^ready$")
    in_guest.user, in_guest.collector = nobody, "./kcollect"
    in_guest.run("start", "--pid", target.pid)
    eventually(lambda: re.search(GAP, in_guest.profile("dump").stderr), "a gap")
    early = in_guest.profile("dump").stderr
    assert re.search(GAP + r" that the targets used just before \d{4}-", early), early
    assert re.search(GAP + " that the targets used, since", in_guest.profile("stop").stderr)
    in_guest.collector = guest.collector


def test_module_reports_time_that_its_timer_missed(guest):
    """A stopped session stands in for a timer that cannot fire."""
    target = guest.start_workload("split")
    job = guest.record("--pid", target.pid, "-F", 499, "-o", "out.collapsed", terminal=True)
    summary.await_samples(job, 1)
    session = guest.kcollect("status").stdout.splitlines()[2].split()[0]
    guest.sh(f"kill -STOP {job.pid}; {guest.collector} stop --force {session}")
    used = f"cut -d ' ' -f 14 /proc/{target.pid}/stat"
    stopped_at = int(guest.sh(used).stdout)
    eventually(lambda: int(guest.sh(used).stdout) > 2 * stopped_at + 30, "enough CPU time")
    job.signal(signal.SIGCONT)
    assert int(re.search(GAP, job.wait().stdout)[1]) < 55, job


@pytest.mark.parametrize("options", [[], ["--include", "ten"], ["-e", "page-faults:u"]])
def test_no_false_alarm(host, options):
    profile = host.profile(*options, "--", "sh", "-c", '"$0" 200; "$0" 200', host.workload("split"))
    assert "samples cover" not in profile.stderr


@pytest.mark.parametrize("arguments, words", [
    (["-e", "cpu@100s", "--", "true"], "the target (was idle until it )?exited after"),
    (["-e", "alignment-faults", "--", "true"], "alignment-faults never fired"),
    (["-e", "page-faults@1000000000", "--", "true"], "did not reach its period of 1000000000"),
    (["-e", "page-faults", "--include", "no_such_frame", "--", "true"], "none passed the filters"),
])
def test_command_without_samples_says_why(host, arguments, words):
    profile = host.profile(*arguments)
    assert re.search(f"there are no samples, since .*{words}.*; ", profile.stderr)


def test_process_without_samples_says_why(machine):
    target = machine.start("sleep", 1000)

    def why(state):
        eventually(lambda: f"(sleep) {state}" in machine.read(f"/proc/{target.pid}/stat"), state)
        return machine.profile("--pid", target.pid, "-d", "100ms", "--save-raw", "run.raw").stderr

    takes_modules = machine.run("test", "-e", "/proc/modules", status=None).status == 0
    remedy = "-e wall" if takes_modules else "put it under load\n"
    assert re.search(f"no samples, since the target was idle.*{remedy}", why("S"))
    assert "was idle" in machine.kcollect("--replay", "run.raw", *TO_STDOUT).stderr
    target.signal(signal.SIGSTOP)
    assert f"no samples, since process {target.pid} is stopped" in why("T")
