# SPDX-License-Identifier: GPL-2.0-only
"""A command's arguments and its output stay out of the profile."""

import gzip
import json

import pytest

from harness import kcr
from harness.collapsed import Profile
from harness.pyroscope import Pyroscope

SECRET = "hunter2"
SUFFIXES = ("html", "jfr", "txt", "kcr", "pprof", "folded", "svg", "json")
OUTPUTS = [f"-oout.{suffix}" for suffix in SUFFIXES]


def files_with(lab, text):
    """The suffixes of the outputs that hold a text, compressed or not."""
    def plain(path):
        data = path.read_bytes()
        return {".kcr": kcr.bodies, ".pprof": gzip.decompress}.get(path.suffix, bytes)(data)

    return {suffix for suffix in SUFFIXES if text.encode() in plain(lab.work / f"out.{suffix}")}


def described(lab, *arguments):
    report = json.loads(lab.kcollect("report", "--view", "quality", "--json", *arguments).stdout)
    return report["command"], report["target"]


def test_arguments_are_kept_only_on_request(host):
    command = ("--", "/bin/sh", "-c", ":", f"--password={SECRET}", "--keep-args", "x")
    job = host.record(*OUTPUTS, *command).wait()
    assert files_with(host, SECRET) == set() and SECRET not in job.stderr
    assert described(host, "out.kcr") == (
        f"kcollect record --source perf {' '.join(OUTPUTS)} -- sh", "sh")

    host.record("--keep-args", *OUTPUTS, *command).wait()
    assert files_with(host, SECRET) == {"html", "jfr", "txt", "kcr", "svg", "json"}
    assert described(host, "out.kcr")[1] == " ".join(command[1:])


def test_session_hides_arguments_and_where_it_pushes(host, sessions):
    server = Pyroscope()
    job = sessions.start("--push", f"{server.url}/{SECRET}", f"--push-tenant={SECRET}",
                         "--label", f"key=a -{SECRET} -- {SECRET}", "--", "sh", "-c",
                         "exec tail --pid $PPID -s 0.1 -f /dev/null", SECRET)
    said = job.stderr + sessions.run("status").stdout + sessions.run("status", "--json").stdout
    sessions.run("dump", *OUTPUTS)
    assert files_with(host, SECRET) == set() and SECRET not in said
    assert described(host, "out.kcr")[0].endswith(
        " --push ... --push-tenant ... --label ... -- sh")


@pytest.mark.parametrize("command, target, kept_command, kept_target", [
    (f"kcollect record -F 9 -- db -p {SECRET}", f"db -p {SECRET}",
     "kcollect record -F 9 -- db", "db"),
    pytest.param(f"kcollect record -- db {SECRET} {'x' * 99999}", f"db {SECRET} {'x' * 99999}",
                 "kcollect record -- db", "db", id="long"),
    ("(several)", f"db -p {SECRET}", "(several)", "db"),
    ("(several)", "db (pid 7)", "(several)", "db (pid 7)"),
    (f"kcollect start -a --push https://h/{SECRET} -F 9", "all processes",
     "kcollect start -a --push ... -F 9", "all processes"),
])
def test_old_recording_is_converted_without_arguments(host, command, target, kept_command,
                                                      kept_target):
    old = kcr.Recording(command=command, target=target)
    old.add(5, "main;work")
    old.save(host.work / "old.kcr")
    host.kcollect("convert", "old.kcr", *OUTPUTS)
    assert files_with(host, SECRET) == set()
    assert Profile.read(host.work / "out.folded").through("main", "work").total == 5
    assert described(host, "old.kcr") == (kept_command, kept_target)
    assert described(host, "old.kcr", "--keep-args")[1][:99] == target[:99]


@pytest.mark.parametrize("output", ["-o -", "-o /dev/stdout", "-o /proc/self/fd/1",
                                    "-o /dev/fd/3 3>&1", "-o got"])
def test_output_of_the_command_stays_out_of_the_profile(host, output):
    job = host.sh(f"{host.collector} --source perf -F 999 --format collapsed >got {output} -- "
                  f"sh -c 'echo chatter 99999; exec {host.workload('split')} 100'")
    profile = Profile.read(host.work / "got")
    assert "sixty" in profile.frames and "chatter" not in profile.frames
    assert "chatter 99999\n" in job.stderr


def test_output_of_the_command_is_otherwise_left_alone(host):
    assert host.record("-o", "out.txt", "--", "echo", "chatter").wait().stdout == "chatter\n"
    assert "chatter" not in host.sh(
        f"{host.collector} --source perf -o /dev/null -- echo chatter >/dev/null").stderr


@pytest.mark.only("6.1")
def test_watch_and_status_show_nothing_of_the_command(guest):
    job = guest.start(guest.collector, "watch", "--json", "--", "sh", "-c",
                      "echo chatter; read end", SECRET)
    job.until(lambda: "chatter" in job.stdout + job.stderr or None, "the command's output")
    assert "watch --json -- sh\n" in guest.kcollect("status").stdout
    job.send("\n")
    assert "chatter" not in job.wait().stdout and SECRET not in job.stderr
