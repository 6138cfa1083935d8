# SPDX-License-Identifier: GPL-2.0-only
"""The spellings of async-profiler and perf work or name ours, and values are taken as written."""

import json
import re

import pytest

from harness import kcr
from harness.collapsed import Profile

# What the launcher of async-profiler 4 takes and kcollect does not, by its src/main/main.cpp.
REFUSED = """
    -j --jstackdepth -s --simple -n --norm --sig --ann -l --lib --dot -I -X -L --log --features
    --filter --width --height --minwidth --reverse --inverted --samples --total --trace --chunksize
    --chunktime --cstack --signal --clock --begin --end --target-cpu --proc --memlimit --live
    --nobatch --nofree --nostop --record-cpu --sched --tlab --ttsp --all-user --ratelimit --jfrsync
    --jfropts --timeout --loop --libpath --fdtransfer
    resume metrics load jcmd threaddump dumpheap inspectheap""".split()

# What perf 6.1 takes and kcollect does not, by its --list-cmds and -h.
REFUSED_OF_PERF = {
    "": "script annotate stat trace sched timechart lock probe evlist archive inject c2c version",
    "record": """-c --count --all-cpus -C -G -u --no-inherit -m --off-cpu --switch-events
                 --switch-output --overwrite -D -z -T -k -b""",
    "report": """-s --sort --children --no-children -g --call-graph -G --tui --comms --tid --pid -S
                 --dsos --time --percent-limit --show-nr-samples -F --header --vmlinux --inline -f
                 --input=perf.data""",
    "top": "-c -C --sort --stdio -K -E",
}


def quality(host, path):
    return json.loads(host.kcollect("report", path, "--view", "quality", "--json").stdout)


def test_a_run_in_the_words_of_asprof(host):
    target = host.start_workload("split")
    host.kcollect(target.pid, "--source", "perf", "-d", "0m1s", "-e", "ITimer,page-faults", "-i",
                  "2m", "-t", "-f", "%p-%t.collapsed", "-f", "100%.kcr")
    [output] = host.work.glob("*.collapsed")
    assert re.fullmatch(rf"{target.pid}-\d{{8}}T\d{{6}}\.\d{{3}}Z\.collapsed", output.name)
    assert {stack[0] for stack in Profile.read(output).stacks} == {f"[split tid={target.pid}]"}
    assert {row["event"]: row["period"] for row in quality(host, "100%.kcr")["events"]} == {
        "cpu": pytest.approx(2e6, rel=0.01), "page-faults": 2e6}


@pytest.mark.parametrize("words", ["-F 99 -g -p PID -- sleep 0.02",
                                   "--call-graph dwarf,16384 -gp PID sleep 0.02"])
def test_a_run_in_the_words_of_perf(host, words):
    target = host.start("sleep", 1000)
    host.record("-o", "a.kcr", *words.replace("PID", str(target.pid)).split()).wait()
    assert quality(host, "a.kcr")["target"] == f"sleep (pid {target.pid})"


def test_a_report_in_the_words_of_perf(host):
    path = kcr.broker(lost=0).save(host.work / "broker.kcr")
    assert (host.kcollect("report", "-i", path, "--stdio").stdout ==
            host.kcollect("report", path).stdout != "")


def test_lists_of_pids(host):
    one, two = (host.start("sleep", 1000).pid for _ in range(2))
    for words in ["--pid", f"{one}, {two}\n"], ["--pid", one, two], [f"{one},{two}"]:
        host.kcollect("collect", "--source", "perf", "-F", "99Hz", "-d", "1ms", "-f", "a.kcr",
                      *words)
        assert quality(host, "a.kcr")["target"] == f"sleep (pid {one}), sleep (pid {two})"
    assert "needs one running process" in host.record(one, two, "-f", "%p.kcr").wait(2).stderr
    assert "is no process id" in host.record("--pid", " ").wait(2).stderr


def start_like_a_jvm(lab, main_class):
    """A shell that is called java, and runs a script that is named like a class."""
    if not (lab.work / "java").exists():
        lab.run("cp", "/bin/sh", "java")
    (lab.work / main_class).write_text("echo ready; read end\n")
    job = lab.start("./java", main_class)
    job.expect("^ready$")
    return job


def test_a_jvm_by_its_name(host):
    name = f"Main{host.run('true').pid}"
    one = start_like_a_jvm(host, f"app.{name}")
    host.record("-d", "1ms", "-f", "a.kcr", name).wait()
    assert quality(host, "a.kcr")["target"] == f"java (pid {one.pid})"
    two = start_like_a_jvm(host, f"other.{name}")
    said = host.record(name).wait(2).stderr
    assert set(re.findall(r"\d+", said.split("2 such JVMs:")[1])) == {str(one.pid), str(two.pid)}
    assert "such JVMs" in host.kcollect("jps", status=2).stderr


@pytest.mark.only("6.1")  # The host may run other JVMs.
def test_jps_is_the_only_jvm(guest):
    target = start_like_a_jvm(guest, "Main")
    guest.kcollect("jps", "-d", "100ms", "--wall", "10m", "-f", "%p.kcr")
    events = quality(guest, f"{target.pid}.kcr")["events"]
    assert {row["event"]: row["period"] for row in events}["wall"] == 10**7


def test_a_session_in_the_words_of_asprof(host, sessions):
    target = host.start("sleep", 1000)
    sessions.start("-i", "4ms", "-f", "%n-%p.kcr", "--dump-on-cpu", "80%", "--dump-to", "%p-%t.txt",
                   target.pid)
    assert sessions.samples(0)["events"] == ["cpu@4000000"]
    assert "--session NAME" in sessions.run("stop", target.pid, status=2).stderr
    assert f"wrote default-{target.pid}.kcr" in sessions.run("stop").stderr


def test_list_and_version(host):
    assert host.kcollect("list", "jps").stdout.startswith("cpu ")
    assert host.kcollect("-v").stdout == host.kcollect("--version").stdout


@pytest.mark.parametrize("command, words", [
    pytest.param("", REFUSED, id="asprof"),
    *(pytest.param(command, words.split(), id=f"perf-{command}")
      for command, words in REFUSED_OF_PERF.items())])
def test_the_rest_fails_with_an_equivalent_that_exists(host, command, words):
    ours = "".join(host.kcollect(name, "--help").stdout
                   for name in ("record", "start", "report")) + "--version "
    for word in words:
        cause, remedy = host.kcollect(*command.split(), word, status=2).stderr.split("; ", 1)
        assert cause.strip("'").endswith(word) and "--help" not in remedy, word
        for option in re.findall(r"--[a-z-]+", remedy):
            assert f"{option} " in ours, (word, remedy)
        for view in re.findall(r"--view (\w+)", remedy):
            assert f"\n  {view} " in ours.split("Views:")[1], (word, remedy)


@pytest.mark.parametrize("words, remedy", [
    ("-o collapsed -f out.txt -- true", "-o FILE.collapsed"),
    ("-o flat=20,traces=5 -- true", "--format txt"),
    ("-e java.util.Properties.getProperty -- true", "--include METHOD"),
    ("-e malloc -- true", "-e nativemem"),
    ("-e cpu,alloc=2m -- true", "alloc@2m"),
    ("-F vtable,comptask", "-F is samples a second"),
    ("--all 4194303", "-e cpu,wall,alloc"),
    ("-e cpu start 4194303", "put the command first"),
    ("-d 1 ls -- ", "put -- before it"),
    ("-d 1 python3 app.py", "put -- before it"),
    ("--include *park*", r"leave out the \*"),
    ("-f %n{5}.jfr -- true", "use %t"),
    ("-f %{HOME}.jfr -- true", "let the shell"),
    ("-o perf.data -- true", "-o FILE.kcr"),
    ("--call-graph 4194303", "leave it out"),
    ("-e probe:no_such_function -- true", "kprobe:FUNCTION"),
    ("-e {cycles,instructions} -- true", "leave out the braces"),
    ("-p 4194303 -- sleep soon", "such as 500ms"),
    ("-p 4194303 -d 1 -- sleep 1", "give one of"),
    ("report", "-o FILE.kcr"),
    ("--from 22:30 -- true", "kcollect report"),
])
def test_what_clashes_names_our_spelling(host, words, remedy):
    assert re.search(f"; .*{remedy}", host.kcollect(*words.split(), status=2).stderr)
    assert not list(host.work.iterdir())


def test_times_of_day(host):
    # It starts at 22:13:20 UTC, and lasts for 4 s.
    path = kcr.broker(lost=0).save(host.work / "broker.kcr")

    def report(*words, status=0):
        return host.run("env", "TZ=EST5", host.collector, "report", path, "--json", "-e", "CPU",
                        *words, status=status)

    expected = json.loads(report("--from", "1s", "--to", "3s").stdout)
    assert 0 < expected["samples"] < 1000
    for start, end in ("17:13:21", "17:13:23"), ("2023-11-14T22:13:21.000Z", "3s"):
        assert json.loads(report("--from", start, "--to", end).stdout) == expected
    assert ("runs from 2023-11-14 17:13:20 -0500 to 2023-11-14 17:13:24 -0500" in
            report("--from", "22:13:21", status=1).stderr)
    assert "is empty" in report("--from", "17:13:23", "--to", "17:13:21", status=2).stderr
