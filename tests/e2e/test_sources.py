# SPDX-License-Identifier: GPL-2.0-only
"""Choosing between the module and perf, and seeing and stopping sessions."""

import re
import signal

import pytest

from harness import summary
from harness.collapsed import Profile

AS_NOBODY = ("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups")
PARANOID = "/proc/sys/kernel/perf_event_paranoid"
TO_STDOUT = ("--format", "collapsed", "-o", "-")


def test_auto_takes_the_module_and_else_perf_and_says_so(guest):
    target = guest.start_workload("split")
    arguments = ("--pid", target.pid, "-F", 199, "-d", "2s", *TO_STDOUT)
    assert "perf" not in guest.kcollect(*arguments).stderr

    guest.run("rmmod", "kcollect")
    job = guest.kcollect(*arguments, "-o", "run.kcr")
    assert "; sampled with perf\n" in job.stderr, job
    quality = guest.kcollect("report", "run.kcr", "--view", "quality").stdout
    assert re.search(r"sampled with perf.*not loaded.*insmod", quality), quality
    assert Profile.parse(job.stdout).share("_start", "main", "sixty") > 40, job


@pytest.fixture
def as_nobody(guest):
    """Runs the collector without privileges, at a given perf_event_paranoid."""
    before = guest.read(PARANOID).strip()
    guest.run("cp", guest.collector, "/tmp/kcollect")

    def run(level, *arguments, status=0):
        guest.sh(f"echo {level} >{PARANOID}")
        return guest.run("env", "--chdir=/", *AS_NOBODY, "/tmp/kcollect", *arguments, status=status)
    yield run
    guest.sh(f"echo {before} >{PARANOID}")


@pytest.mark.only("6.1")
def test_perf_without_root_goes_as_far_as_it_may(guest, as_nobody):
    copy = ("-F", 499, "-d", "2s", *TO_STDOUT, "--", "dd", "if=/dev/zero", "of=/dev/null", "bs=64")

    job = as_nobody(1, *copy)
    assert "_[k]" in job.stdout and "are missing" not in job.stderr.replace("names are missing", "")

    job = as_nobody(2, *copy)
    assert "_[k]" not in job.stdout and Profile.parse(job.stdout).complete_share > 95, job
    assert re.search(r"kernel frames.*are missing.*perf_event_paranoid", job.stderr), job

    assert "perf_event_paranoid is 3" in as_nobody(3, *copy, status=1).stderr
    job = as_nobody(1, "--pid", guest.start("sleep", 1000).pid, *TO_STDOUT, status=1)
    assert re.fullmatch(r"kcollect: no permission to profile this process; .*sudo\n", job.stderr)


def test_perf_counts_its_losses(host):
    target = host.start_workload("split")
    job = host.record("--pid", target.pid, "-F", 999, "--ring-size", "128k", "-o", "out.collapsed",
                      terminal=True)
    summary.await_samples(job, 10)
    host.sh(f"kill -STOP {job.pid}; sleep 1; kill -CONT {job.pid}")
    job.signal(signal.SIGINT)
    assert summary.lost(summary.after_progress(job.wait().stdout)) > 50, job


def test_status_shows_a_session_and_root_can_stop_it(guest):
    assert "no sessions" in guest.kcollect("status").stdout
    target = guest.start_workload("split")
    job = guest.record("--pid", target.pid, "-o", "out.collapsed", terminal=True)
    summary.await_samples(job, 20)

    status = guest.kcollect("status").stdout
    assert guest.kcollect("--version").stdout.split()[1] in status.splitlines()[0]
    session, owner, state, threads, samples, _, _, events = status.splitlines()[2].split(None, 7)
    assert (int(owner), state, threads, events) == (job.pid, "running", "1", "cpu at 99 Hz")
    assert "0x" not in status.splitlines()[0]
    assert int(samples) >= 20

    guest.run("cp", guest.collector, "/tmp/kcollect")
    for command in (["status"], ["stop", "--force", session]):
        assert "no permission" in guest.run(*AS_NOBODY, "/tmp/kcollect", *command, status=1).stderr
    assert "no session 99999" in guest.kcollect("stop", "--force", 99999, status=1).stderr

    guest.kcollect("stop", "--force", session)
    assert "ended early" in job.wait().stdout
    assert "sixty" in Profile.read(guest.work / "out.collapsed").frames


@pytest.mark.parametrize("option, value, name", [
    ("-F", "50000", "limit on the rate"),
    ("--stack-size", "64M", "--stack-size"),
    ("--ring-size", "1G", "--ring-size"),
])
def test_each_limit_is_refused_by_name(guest, option, value, name):
    job = guest.record(option, value, "--", "touch", "ran").wait(status=1)
    assert name in job.stderr and job.stderr.count("\n") == 1, job
    assert not list(guest.work.iterdir())


def test_events_tells_what_this_machine_lacks(guest):
    lines = {line.split()[0]: line for line in guest.kcollect("events").stdout.splitlines()}
    assert "not on this machine" not in lines["cpu"]
    assert ("not on this machine" in lines["cycles"]) == (guest.arch.name == "x86_64")


def test_top_redraws_a_terminal_until_q(machine):
    target = machine.start_workload("split")
    job = machine.start(machine.collector, "top", "--pid", target.pid, "-F", 499, terminal=True)

    def screens():
        """The first ones are empty for as long as the binaries take to load."""
        return [screen for screen in job.stdout.split("\x1b[H") if "thirty" in screen]

    job.until(lambda: len(screens()) >= 3, "three screens")
    job.send("q")
    job.wait()
    screen = screens()[1]
    assert screen.index("sixty") < screen.index("thirty"), screen
    assert "% complete" in job.stdout


def test_names_never_reach_a_terminal_as_control_codes(host):
    hostile = host.work / "x\x1b[2J\x07"
    host.run("cp", "/usr/bin/yes", hostile)
    target = host.start("sh", "-c", 'exec "$0" >/dev/null', hostile)
    for command in (["top"], ["--threads", *TO_STDOUT], ["--format", "txt", "-o", "-"]):
        job = host.kcollect(*command, "--pid", target.pid, "-d", "1s")
        assert r"x\x1b[2J\x07" in job.stdout, job
        assert not re.search(r"[\x00-\x09\x0b-\x1f]", job.stdout + job.stderr), job


def test_symbols_come_from_a_debug_file_and_replay(host):
    target = host.start_workload("split")
    live = host.profile("--pid", target.pid, "-F", 499, "-d", "1s", "--save-raw", "run.raw")
    assert live.share("_start", "__libc_start_call_main", "main") > 99, live
    assert (host.work / "run.raw").stat().st_mode & 0o777 == 0o600
    replay = host.kcollect("--replay", "run.raw", *TO_STDOUT)
    assert Profile.parse(replay.stdout).stacks == live.stacks


def test_truncated_raw_file_replays_up_to_its_end(host):
    live = host.profile("--pid", host.start_workload("split").pid, "-F", 499, "-d", "2s",
                        "--save-raw", "run.raw")
    raw = host.work / "run.raw"
    raw.write_bytes(raw.read_bytes()[:-4099])
    job = host.kcollect("--replay", raw, *TO_STDOUT)
    assert "stopped early" in job.stderr and 0 < Profile.parse(job.stdout).total <= live.total

    raw.write_text("main;f 1\n")
    assert "not a raw recording" in host.kcollect("--replay", raw, *TO_STDOUT, status=1).stderr
