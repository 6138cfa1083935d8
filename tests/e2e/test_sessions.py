# SPDX-License-Identifier: GPL-2.0-only
"""start, status, dump and stop; the flight recorder; rotating files."""

import json
import os
import re
import shutil
import signal
import stat

import pytest

from harness import summary
from harness.collapsed import Profile
from harness.sessions import eventually
from harness.waits import local

AS_NOBODY = ("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups")
LOCKING = re.compile(".*futex_wait.*")
FAST = ("-F", 499)
in_one_guest = pytest.mark.only("6.1")
thorough = pytest.mark.thorough


def in_phase(lab, phase):
    target = lab.start_workload("phases")
    target.send(phase)
    return target


def test_start_status_dump_stop(host, sessions):
    target = in_phase(host, "e")
    sessions.start("--pid", target.pid, *FAST)
    status = sessions.samples(50)
    assert status["cpu_ms"] > 0 and status["elapsed_ms"] > 0
    assert status.items() >= {
        "name": "default", "uid": os.geteuid(), "pid": sessions.pids[0], "state": "running",
        "target": f"phases (pid {target.pid})", "source": "perf", "events": ["cpu@2004008"],
        "lost": 0}.items()
    assert re.search(rf"session default of .*\n.*running\n.*phases \(pid {target.pid}\)\n"
                     r"  events   cpu at 499 Hz\n", sessions.run("status").stdout)

    first = sessions.profile("dump")
    assert first.through("main", "early").total > 40 and "late" not in first.frames
    target.send("l")
    sessions.samples(sessions.samples(0)["samples"] + 100)
    assert "cannot write" in sessions.run("stop", "-o", "absent/x.html", status=1).stderr
    assert sessions.samples(0)["state"] == "running"

    assert "keeps its profile" in sessions.run("stop", "--format", "collapsed", "-o", "/dev/full",
                                               status=1).stderr
    ended = sessions.samples(0)
    whole = sessions.profile("stop")
    assert ended["state"] == "ended" and whole.total == ended["samples"]
    assert whole.through("early").total >= first.through("early").total and "late" in whole.frames
    assert sessions.all() == []
    assert "no session" in sessions.run("dump", status=1).stderr
    assert not list(host.work.glob("*.html"))


def test_sessions_side_by_side_and_after_a_crash(host, sessions):
    one, two = in_phase(host, "e"), in_phase(host, "l")
    sessions.start("--session", "one", "--pid", one.pid, *FAST)
    sessions.start("--session", "two", "--pid", two.pid, *FAST, "-o", "two.folded")
    assert "runs already" in sessions.start("--session", "one", "--pid", two.pid, status=1).stderr
    assert "2 sessions" in sessions.run("stop", status=2).stderr
    sessions.samples(20, "two")
    assert "wrote two.folded" in sessions.run("stop", "--session", "two").stderr
    frames = Profile.read(host.work / "two.folded").frames
    assert "late" in frames and "early" not in frames

    # That keeps systemd-tmpfiles from it.
    assert os.stat(f"{sessions.folder}/kcollect-{os.geteuid()}/one").st_mode & stat.S_ISVTX
    os.kill(sessions.pids[0], signal.SIGKILL)
    eventually(lambda: sessions.all() == [], "forgot the crashed session")
    assert os.listdir(f"{sessions.folder}/kcollect-{os.geteuid()}") == []
    sessions.start("--session", "one", "--pid", one.pid, *FAST)
    sessions.samples(20, "one")
    os.kill(sessions.pids[-1], signal.SIGTERM)
    sessions.await_exit(sessions.pids[-1])
    assert len(list(host.work.glob("kcollect-*.html"))) == 1


@thorough
def test_session_outlasts_its_target(host, sessions):
    sessions.start(*FAST, "--", host.workload("split"), 200)
    sessions.until(lambda status: status["state"] == "ended")
    assert sessions.profile("stop").share("main", "sixty") > 40
    assert "ready" in sessions.log


def test_start_fails_with_the_reason(host, sessions):
    target = host.start_workload("phases")
    for status, reason, *arguments in [
        (1, "cannot write absent/x.html", "-o", "absent/x.html"),
        (1, "needs the module", "--dump-on-stall", "100ms"),
        (2, "no name for a session", "--session", "../x"),
        (2, "no standard output", "-o", "-"),
        (2, "--name or --cgroup", "--follow"),
        (2, "nowhere to write", "--rotate", "1m"),
        (2, "no pattern", "--rotate", "1m", "-o", "%t/same.kcr"),
        (2, "no pattern", "--rotate", "1m", "-o", "%t-%q.kcr"),
        (2, "under the limit", "--rotate", "10ms"),
        (2, "no files to cap", "--max-disk", "1G"),
        (2, "nothing would cause", "--dump-to", "%t.kcr"),
        (2, "leaks are known only", "--leaks", "--keep", "1m"),
        (2, "add -e cpu", "--dump-on-cpu", 50, "-e", "page-faults"),
    ]:
        assert reason in sessions.start("--pid", target.pid, *arguments, status=status).stderr
    assert "no option mine" in sessions.run("stop", "--", "mine", status=2).stderr
    assert "cannot run absent" in sessions.start("--", "absent", status=1).stderr
    assert sessions.all() == []

    os.chmod(f"{sessions.folder}/kcollect-{os.geteuid()}", 0o777)
    assert "mode 700" in sessions.start("--pid", target.pid, status=1).stderr


def test_recorder_keeps_the_last_seconds(host, sessions):
    target = in_phase(host, "e")
    sessions.start("--pid", target.pid, *FAST, "--keep", "1s")
    eventually(lambda: "early" in sessions.profile("dump").frames, "sampled the first phase")
    target.send("l")
    eventually(lambda: (frames := sessions.profile("dump").frames) and "late" in frames and
               "early" not in frames, "forgot the first phase")
    assert sessions.samples(0)["kept_ms"] >= 1000
    target.stop()
    sessions.until(lambda status: status["state"] == "ended")
    assert sessions.profile("stop").share("main", "late") > 90


def test_recorder_keeps_to_its_memory(host, sessions):
    target = in_phase(host, "t")
    sessions.start("--pid", target.pid, "-F", 999, "--keep", "2s", "--memory", "2k",
                   "--rotate", "1h", "-o", "%t.txt")
    renewed = sessions.until(lambda status: status["renewals"])
    target.send("l")
    sessions.samples(renewed["samples"] + 200)
    assert sessions.samples(0)["kept_bytes"] <= 4096
    profile = eventually(lambda: (dump := sessions.profile("dump")) and "late" in dump.frames and
                         "had room for only" in dump.stderr and dump, "reported the lack of room")
    assert profile.through("main", "late").total
    sessions.run("stop")
    report = next(host.work.glob("*.txt")).read_text()
    assert "late" in report and "sampling paused" not in report


def test_dump_around_a_spike(host, sessions):
    target = host.start_workload("phases")
    sessions.start("--pid", target.pid, *FAST, "--dump-on-cpu", 3, "--dump-after", "300ms",
                   "--dump-to", "spike-%t.kcr")
    assert sessions.until(lambda status: status["elapsed_ms"] > 700)["files"] == 0
    target.send("l")
    sessions.until(lambda status: status["files"])
    sessions.run("stop", "-o", "/dev/null")
    [dump] = host.work.glob("spike-*.kcr")
    job = host.kcollect("convert", dump, "--format", "collapsed", "-o", "-")
    assert Profile.parse(job.stdout).through("late").total >= 12, job
    assert "rose to 3%" in job.stderr and f"wrote {dump.name}" in sessions.log


def test_rotation_loses_nothing_across_a_restart(host, sessions):
    name = f"phases{os.getpid()}"
    shutil.copy2(host.workload("phases"), host.work / name)
    first = host.start(f"./{name}")
    first.send("e")
    sessions.start("--name", name, "--follow", *FAST, "--rotate", "1s", "-o", "%n-%h-%%-%t.kcr")
    sessions.until(lambda status: status["files"] and status["samples"] > 20)
    first.stop()
    waiting = sessions.until(lambda status: status["state"] == "waiting")

    second = host.start(f"./{name}")
    second.send("l")
    status = sessions.samples(waiting["samples"] + 20)
    assert (status["restarts"], status["target"]) == (1, f"{name} (pid {second.pid})")
    second.stop()
    total = sessions.until(lambda status: status["state"] == "waiting")["samples"]
    sessions.run("stop")

    files = sorted(host.work.glob("*.kcr"))
    assert len(files) >= 2 and all(re.fullmatch(
        rf"default-{os.uname().nodename}-%-\d{{8}}T\d{{6}}\.\d{{3}}Z\.kcr", f.name) for f in files)
    host.kcollect("convert", *files, "-o", "merged.folded")
    merged = Profile.read(host.work / "merged.folded")
    assert merged.total == total and {"early", "late"} <= merged.frames


def test_profile_is_saved_elsewhere_if_the_folder_is_gone(host, sessions):
    target = in_phase(host, "e")
    (host.work / "doomed").mkdir()
    job = host.start("env", "-C", "doomed", f"TMPDIR={host.work}", *sessions.words(
        "start", "--foreground", "--source", "perf", "--pid", target.pid))
    job.expect("samples phases")
    (host.work / "doomed").rmdir()
    job.signal(signal.SIGTERM)
    assert "the profile was saved as" in job.wait(status=1).stderr
    assert len(list(host.work.glob("kcollect-saved-*.html"))) == 1


def test_cap_removes_only_the_oldest_of_its_own(host, sessions):
    old = [host.work / f"p[1]-2020010{day}T000000.000Z.folded" for day in (1, 2, 3)]
    others = [host.work / "p[1]-notes.folded", host.work / "p1-20200101T000000.000Z.folded"]
    for age, path in enumerate(old + others):
        path.write_bytes(b"x" * 100_000)
        os.utime(path, (age, age))
    sessions.start("--pid", in_phase(host, "e").pid, "--rotate", "1h", "-o", "p[1]-%t.folded",
                   "--max-disk", "250k")
    sessions.run("stop")
    assert [path.exists() for path in old + others] == [False, True, True, True, True]


@thorough
def test_foreground_ends_at_its_duration(host, sessions):
    job = sessions.run("start", "--foreground", "--source", "perf", "-d", "1s", *FAST, "--pid",
                       in_phase(host, "e").pid, "-o", "out.folded", "-o", "out.jfr")
    assert summary.samples(job.stderr.split("\n", 1)[1]) == Profile.read(
        host.work / "out.folded").total > 0


@pytest.mark.arch("x86_64")
def test_module_is_armed_from_start_to_stop(guest, in_guest):
    def of_module():
        return json.loads(in_guest.run("status", "--json").stdout)["module"]["sessions"]

    target = in_phase(guest, "e")
    in_guest.start("--pid", target.pid, *FAST)
    [session] = of_module()
    assert (session["pid"], session["state"], session["owner"], session["events"]) == (
        in_guest.pids[0], "running", "root", ["cpu@2004008"])
    assert f"--pid {target.pid}" in session["command"]
    assert in_guest.samples(20)["source"] == "module"
    assert in_guest.profile("stop").through("main", "early").total > 10
    assert of_module() == []


@in_one_guest
def test_deadlock_is_dumped_and_a_crash_leaves_nothing_armed(guest, in_guest):
    target = guest.start(local(guest, "stalls"))
    target.expect("^ready$")
    in_guest.start("--pid", target.pid, "-e", "wall", "--dump-on-stall", "100ms",
                   "--dump-after", "500ms", "--dump-gap", "1ms", "--dump-to", "%t.folded")
    target.send("deadlock\n")
    # A busy host can starve a thread, and so cause a dump of its own.
    eventually(lambda: any(
        Profile.read(guest.work / dump).through("deadlock", LOCKING).total >= 100_000
        for dump in re.findall("stalled.*; wrote (.*)", in_guest.log)), "dumped the wait")
    eventually(lambda: in_guest.profile("dump").through("audit", LOCKING).total, "both threads")

    guest.run("kill", "-KILL", in_guest.pids[0])
    eventually(lambda: "no sessions" in in_guest.run("status").stdout, "disarmed")


@in_one_guest
def test_stall_keeps_its_length_across_renewals(guest, in_guest):
    """The other target's ever new stacks cause a renewal every second or so."""
    stuck, varied = guest.start(local(guest, "stalls")), in_phase(guest, "w")
    stuck.expect("^ready$")
    in_guest.start("--pid", stuck.pid, "--pid", varied.pid, "--keep", "2s", "--memory", "2k",
                   "--dump-on-stall", "5s", "--dump-after", "1ms", "--dump-to", "%t.folded")
    before = in_guest.until(lambda status: status["renewals"])["renewals"]
    stuck.send("deadlock\n")
    stall = eventually(lambda: re.search(r"stalled, sleeping, for (\d+) ms", in_guest.log),
                       "reported the stall")
    assert int(stall[1]) >= 5000
    assert in_guest.samples(0)["renewals"] >= before + 2


@thorough
@in_one_guest
def test_leaks_come_at_the_stop(guest, in_guest):
    target = guest.start("sh", "-c", 'read go; "$0" leaks; echo done; read end',
                         guest.workload("heap"))
    in_guest.start("--pid", target.pid, "--leaks", "-e", "nativemem@1")
    target.send("\n")
    target.expect("done")
    assert "kcollect stop" in in_guest.run("dump", "-o", "/dev/null", status=1).stderr
    assert in_guest.profile("stop").through("leak_large").total == 40 << 20


@thorough
@in_one_guest
def test_probes_stay_when_the_tables_are_renewed(guest, in_guest):
    target = in_phase(guest, "t")
    in_guest.start("--pid", target.pid, "-e", "nativemem@1", "-e", "cpu", *FAST,
                   "--keep", "2s", "--memory", "2k")
    in_guest.until(lambda status: status["renewals"])
    target.send("a")
    eventually(lambda: in_guest.profile("dump").through("allocate", "malloc").total, "a hit")


@thorough
@in_one_guest
def test_full_disk_is_reported_and_survived(guest, in_guest):
    guest.sh("mkdir /tmp/small; mount -t tmpfs -o size=256k small /tmp/small")
    try:
        target = in_phase(guest, "e")
        guest.sh("cat /dev/zero >/tmp/small/filler", status=1)
        in_guest.start("--pid", target.pid, "--rotate", "1s", "-o", "/tmp/small/%t.folded")
        status = in_guest.until(lambda status: "disk_problem" in status and status["samples"] > 5)
        assert "No space left" in status["disk_problem"] and status["state"] == "running"
        # A period without samples has an empty file, which needs no room.
        assert guest.sh("find /tmp/small -type f -size +0").stdout == "/tmp/small/filler\n"

        guest.run("rm", "/tmp/small/filler")
        in_guest.until(lambda status: status["files"] and "disk_problem" not in status)
        whole = in_guest.profile("stop")
        written = Profile.parse(guest.sh("cat /tmp/small/*").stdout)
        assert written.through("early").total == pytest.approx(whole.through("early").total,
                                                               rel=0.02, abs=10)
        assert ".kcollect" not in guest.run("ls", "-A", "/tmp/small").stdout
        assert re.search("No space left(.|\n)*written again", in_guest.log)
    finally:
        guest.sh("umount -l /tmp/small; rmdir /tmp/small")


@thorough
@in_one_guest
def test_cgroup_is_followed_when_it_is_made_anew(guest, in_guest):
    def enter(phase):
        target = in_phase(guest, phase)
        guest.sh(f"mkdir {group}; echo {target.pid} >{group}/cgroup.procs")
        return target

    def leave(target):
        target.stop()
        guest.run("rmdir", group)

    group = "/sys/fs/cgroup/followed"
    first = enter("e")
    in_guest.start("--cgroup", group, "--follow")
    in_guest.samples(10)
    leave(first)
    second = enter("l")
    in_guest.samples(in_guest.until(lambda status: status["restarts"])["samples"] + 10)
    assert {"early", "late"} <= in_guest.profile("stop").frames
    leave(second)


@thorough
@in_one_guest
def test_root_sees_and_stops_the_session_of_a_user(guest, in_guest):
    paranoid = "/proc/sys/kernel/perf_event_paranoid"
    before = guest.read(paranoid).strip()
    guest.sh(f"cp {guest.collector} {guest.workload('split')} /tmp; echo 2 >{paranoid}")
    try:
        in_guest.collector = "/tmp/kcollect"
        in_guest.start("--session", "roots", "--", "sleep", "1000")
        in_guest.user = AS_NOBODY
        in_guest.start("--source", "perf", "--", "/tmp/split", log="/dev/null")
        assert [session["name"] for session in in_guest.all()] == ["default"]
        in_guest.run("stop", "--session", "root/roots", "-o", "/dev/null", status=1)

        in_guest.user = ()
        assert [session["owner"] for session in in_guest.all()] == ["root", "nobody"]
        in_guest.samples(20)
        assert "sixty" in in_guest.profile("stop", "--session", "nobody/default").frames
        in_guest.run("stop", "-o", "/dev/null")
    finally:
        guest.sh(f"echo {before} >{paranoid}")
