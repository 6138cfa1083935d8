# SPDX-License-Identifier: GPL-2.0-only
"""The files of the real perf tool: perf.data and perf script's text, held to perf's own reading."""

import collections
import json
import os
import re
import shlex
import shutil
import signal
import time
from pathlib import Path

import pytest

from harness.collapsed import Profile
from vm.machine import TIMEOUT

RECORD = ("perf", "record", "--no-bpf-event", "-o", "perf.data")
SPLIT = ("sixty", "thirty", "ten")


class Folder:
    """Runs perf and kcollect with a home of their own, since perf fills ~/.debug."""

    def __init__(self, host):
        self.host = host
        self.work = host.work
        self.env = ("env", f"HOME={host.work}", "DEBUGINFOD_URLS=")

    def record(self, options, *command):
        self.host.run(*self.env, *RECORD, *shlex.split(options), "--", *command)

    def record_at_least(self, size, target, *options):
        """Start perf, and return its job once it has written so many bytes."""
        job = self.host.start(*self.env, *RECORD, "-e", "cpu-clock", "--call-graph", "dwarf",
                              "-F", 499, "-m", 32, "-N", "-p", target.pid, *options)
        data, deadline = self.work / "perf.data", time.monotonic() + TIMEOUT
        while not data.exists() or data.stat().st_size < size:
            assert job.status is None and time.monotonic() < deadline, job
            time.sleep(0.02)
        return job

    def script(self, *options, data="perf.data"):
        return self.host.run(*self.env, "perf", "script", "-i", data, *options).stdout

    def kcollect(self, *args, **options):
        return self.host.run(*self.env, self.host.collector, *args, **options)

    def report(self, *args):
        return json.loads(self.kcollect("report", "--json", "--limit", 10000, *args).stdout)

    def events(self, path):
        """The samples and their weight, for each event."""
        return sorted((event["samples"], event["weight"] - event["lost_weight"])
                      for event in self.report(path, "--view", "quality")["events"])

    def profile(self, path="perf.data", *options):
        job = self.kcollect("convert", path, "--format", "collapsed", "-o", "-", *options)
        profile = Profile.parse(job.stdout)
        profile.stderr = job.stderr
        return profile.arrived

    def true_events(self, data="perf.data"):
        periods = collections.defaultdict(list)
        for line in self.script("-F", "period,event", data=data).splitlines():
            periods[line.split()[1]].append(int(line.split()[0]))
        assert periods
        return sorted((len(each), sum(each)) for each in periods.values())

    def true_stacks(self, data="perf.data"):
        """perf's names of the frames of each sample, root first."""
        text = self.script("-F", "comm,ip,sym", "--no-inline", data=data)
        return Profile(tuple(line.split(None, 1)[1] for line in sample.splitlines()[:0:-1])
                       for sample in text.split("\n\n") if sample)

    def save_script(self, *options):
        (self.work / "out.txt").write_text(self.script(*options))
        return "out.txt"


@pytest.fixture
def folder(host):
    return Folder(host)


def split_of(profile):
    return [profile.through("main", name).total for name in SPLIT]


def leaves_of(profile):
    return [profile.where(lambda stack: stack[-1:] == (name,)).total for name in SPLIT]


def in_inlined(profile):
    """The samples in the inlined workload's own code. perf shows its artificial functions too."""
    return profile.where(lambda stack: re.match(r"(inner|spin|burn|now)(:\d+)?_\[i\]", stack[-1]))


def assert_same_work(profile, truth):
    """Samples in the C library are left out, where either unwinder may get further."""
    assert profile.total == truth.total
    assert leaves_of(profile.through("main")) == leaves_of(truth) and sum(leaves_of(truth)) > 10


@pytest.mark.parametrize("options, program", [
    ("-g -N", "split-fp"), ("--call-graph dwarf -z -N", "split")])
def test_stacks_and_totals_are_perfs(host, folder, options, program):
    folder.record(f"-e cpu-clock -F 999 {options}", host.workload(program), 100)
    truth = folder.true_stacks()
    assert_same_work(folder.profile(), truth)
    text = folder.profile(folder.save_script("--no-inline"))
    assert_same_work(text, truth)
    assert split_of(text) == split_of(truth)
    assert folder.events("perf.data") == folder.events("out.txt") == folder.true_events()
    if "dwarf" in options:
        assert folder.profile().through("_start", "main").total >= sum(split_of(truth)) > 10


@pytest.mark.parametrize("options", [
    "-e cpu-clock,page-faults,task-clock:u -g", "-e {cpu-clock,page-faults}:S -g",
    pytest.param("-e cpu-clock", marks=pytest.mark.thorough)])
def test_every_event_of_a_pipeline_of_real_programs(folder, options):
    folder.record(f"-N {options}", "sh", "-c", "exec sort -R /usr/include/elf.h >/dev/null"
                  if ":S" in options else "cat /usr/include/*.h | gzip | wc -c")
    truth = folder.true_events()
    assert len(truth) == options.count(",") + 1
    assert folder.events("perf.data") == folder.events(folder.save_script("--no-inline")) == truth
    for name in ("perf.data", folder.save_script("--no-inline")):
        assert "; stacks may be incomplete" in folder.profile(name).stderr
    if "-g" not in options:
        assert "without their callers" in folder.profile().stderr


def test_a_pipe_gzip_and_the_other_commands(host, folder):
    program = host.workload("split")
    job = host.sh(f"{shlex.join(folder.env + RECORD[:3])} -e cpu-clock -F 999 --call-graph dwarf "
                  f"-o - {program} 100 | tee perf.data | {host.collector} convert - -o out.kcr; "
                  "gzip -1k perf.data")
    assert "are missing here" not in job.stderr
    truth = folder.true_stacks()
    for path in ("out.kcr", "perf.data.gz"):
        assert_same_work(folder.profile(path), truth)

    diff = json.loads(folder.kcollect("diff", "--json", "--limit", 10000, "perf.data",
                                      folder.save_script("--no-inline")).stdout)
    assert [row["share"]["change"] for row in diff["self"] if row["function"] in SPLIT] == [0] * 3
    assert diff["before"]["event"] == diff["after"]["event"] == "cpu"

    times = [float(each) for each in re.findall(r"(\d+\.\d{9}):", folder.script("-G", "--ns"))]
    early = sum(each - times[0] < 0.0305 for each in times)
    assert 0 < folder.report("perf.data", "--to", "30500us")["samples"] == early < len(times)


def test_what_a_kill_leaves(host, folder):
    target = host.start_workload("split")
    job = folder.record_at_least(2**20, target)
    data = host.work / "perf.data"
    job.signal(signal.SIGKILL)
    job.wait(-signal.SIGKILL)
    target.stop()

    profile = folder.profile()
    assert "perf.data is cut short" in profile.stderr
    # perf itself needs the size of the complete records, and no claim that features follow.
    raw = bytearray(data.read_bytes())
    start = end = int.from_bytes(raw[40:48], "little")
    while end + 8 <= len(raw) >= end + (size := int.from_bytes(raw[end + 6:end + 8], "little")):
        end += size
    raw[48:56], raw[72:104] = (end - start).to_bytes(8, "little"), bytes(32)
    (host.work / "mended").write_bytes(raw[:end])
    assert_same_work(profile, folder.true_stacks("mended"))


@pytest.mark.parametrize("options", [
    "", "--no-buildid", pytest.param("--buildid-mmap", marks=pytest.mark.thorough)])
def test_a_binary_that_has_changed_gives_no_names(host, folder, options):
    program = Path(shutil.copy(host.workload("split-fp"), host.work / "program"))
    folder.record(f"-e cpu-clock -F 999 -g -N {options}", program, 50)
    before = folder.profile()
    assert split_of(before)[0] > 5

    # The same inode, with the same functions at the same offsets under other names.
    (host.work / "old").mkdir()
    shutil.copy(program, host.work / "old")
    image = program.read_bytes()
    notes = host.run("readelf", "-n", program).stdout
    build_id = bytes.fromhex(re.search(r"Build ID: (\w+)", notes)[1])
    program.write_bytes(image.replace(b"sixty", b"wrong").replace(build_id, build_id[::-1]))
    later = (host.work / "perf.data").stat().st_mtime_ns + 1
    os.utime(program, ns=(later, later))

    after = folder.profile()
    assert after.total == before.total and not after.frames & {"wrong", "main", *SPLIT}
    assert after.through(re.compile(r"program\+0x\w+")).total >= sum(split_of(before))
    assert re.search(f"may have changed since.*{program}.*perf archive", after.stderr)
    if options != "--no-buildid":
        assert folder.profile("perf.data", "--debug-dir", "old").stacks == before.stacks
        folder.kcollect("convert", "perf.data", "-o", "out.kcr")
        assert split_of(folder.profile("out.kcr", "--debug-dir", "old")) == split_of(before)


@pytest.mark.thorough
def test_a_deleted_binary_is_unwound_from_perfs_cache(host, folder):
    program = Path(shutil.copy(host.workload("inlined"), host.work / "program"))
    folder.record("-e cpu-clock -F 999 --call-graph dwarf", program, 50)
    stack = ("main", "outer", "middle_[i]", "inner_[i]")
    truth = len(re.findall(r": *\n(?:.* (?:spin|burn|now)\+.*\n)*.* inner\+", folder.script()))
    assert in_inlined(folder.profile(folder.save_script())).through(*stack).total == truth > 10
    program.unlink()
    assert in_inlined(folder.profile()).through("_start", *stack).total == truth

    (host.work / ".debug").rename(host.work / "archive")
    assert "outer" not in folder.profile().frames
    profile = folder.profile("perf.data", "--debug-dir", "archive")
    assert in_inlined(profile).through(*stack).total == truth


def test_kernel_frames_of_the_running_kernel(folder):
    folder.record("-e cpu-clock -g -N", *"dd if=/dev/urandom of=/dev/null bs=1M count=20".split())
    truth = folder.true_stacks().through("vfs_read").total
    assert truth > 5 or os.geteuid() != 0
    for path in ("perf.data", folder.save_script("--no-inline")):
        assert folder.profile(path).through("vfs_read_[k]").total == truth


@pytest.mark.parametrize("choices", [
    ("--header -I --show-mmap-events --show-task-events", "-F comm,ip,sym", "-G -F +addr,+insnlen"),
    pytest.param(("--ns -F +pid,+misc,+addr,+uregs", "-F comm,tid,time,ip,sym,dso", "-F ip,sym",
                  "-F comm,pid,tid,period,event,ip,sym,symoff", "-F comm,time,ip,sym",
                  "-G -F comm,tid,ip,sym", "-G -F ip,sym,dso"), marks=pytest.mark.thorough)])
def test_fields_of_perf_script(host, folder, choices):
    names = ("pool 1", "C2 Compiler 12", "tmux: server", "cafe", "[007] 5")
    folder.record("-e cpu-clock -F 99 --call-graph dwarf,2048 -N", host.workload("renamer"), *names)
    truth = collections.Counter(line.strip() for line in folder.script("-F", "comm").splitlines())
    leaves = len(re.findall(r"^ *\w+ work$", folder.script("-G", "-F", "ip,sym"), re.MULTILINE))
    assert leaves > 20 and truth.keys() >= set(names)
    for options in choices:
        profile = folder.profile(folder.save_script("--no-inline", *options.split()), "--threads")
        assert "skipped" not in profile.stderr, options
        assert profile.total == truth.total(), options
        assert profile.where(lambda stack: stack[-1] == "work").total == leaves, options
        for name in names if "-F ip" not in options else ():
            thread = re.compile(rf"\[{re.escape(name)} tid=\d+\]")
            assert profile.through(thread).total == truth[name], (options, name)

    job = folder.kcollect("report", folder.save_script("-F", "comm,tid,time,event"), status=1)
    assert "has no frames" in job.stderr and "ip and sym" in job.stderr


@pytest.mark.thorough
def test_source_lines_of_perf_script(host, folder):
    folder.record("-e cpu-clock -F 499 --call-graph dwarf -N", host.workload("inlined"), 50)
    ours = in_inlined(folder.profile("perf.data", "--lines"))
    stack = max(ours.stacks, key=ours.stacks.get)
    stack = stack[[frame.split(":")[0] for frame in stack].index("main"):][:4]
    theirs = folder.profile(folder.save_script("-F", "+srcline"), "--lines")
    assert in_inlined(theirs).through(*stack).total == ours.through(*stack).total > 5
    assert "skipped" not in theirs.stderr


@pytest.mark.thorough
def test_a_jvm_with_a_perf_map(host, folder):
    (host.work / "Main.java").write_text("public class Main { public static void main(String[] a) {"
                                         " System.out.println(ProcessHandle.current().pid()); } }")
    # The source launcher runs javac, which is the program that is profiled.
    job = host.run(*folder.env, *RECORD, "-e", "cpu-clock", "-F", 499, "-g", "-N", "java",
                   "-XX:+PreserveFramePointer", "-XX:+UnlockDiagnosticVMOptions",
                   "-XX:+DumpPerfMapAtExit", "-XX:TieredStopAtLevel=1", "Main.java")
    perf_map = Path(f"/tmp/perf-{int(job.stdout)}.map")
    try:
        text = folder.save_script("--no-inline")
        ours = folder.profile()
    finally:
        shutil.move(perf_map, host.work / "map")
    leaf = re.compile(rf"cpu-clock\S*: *\n\s*\w+ (.*)\+0x\w+ \({perf_map}\)")
    truth = collections.Counter(leaf.findall((host.work / text).read_text()))
    assert truth["Interpreter"] > 10
    for profile in (ours, folder.profile(text)):
        found = collections.Counter()
        for stack, count in profile.where(lambda stack: stack[-1].endswith("_[j]")).stacks.items():
            found[stack[-1].removesuffix("_[j]")] += count
        assert found == truth

    assert "jcmd PID Compiler.perfmap" in folder.profile().stderr
    (host.work / "map").rename(host.work / perf_map.name)
    assert folder.profile().stacks == ours.stacks


@pytest.mark.thorough
@pytest.mark.parametrize("clock", ["-k1", "-i"])
def test_a_jitdump_names_code_by_time(host, folder, clock):
    target = host.start_workload("dumper")
    job = folder.record_at_least(2**20, target, clock)
    target.send("\n")
    target.wait()
    job.wait()
    profile = folder.profile()
    if clock == "-k1":
        for name, other in (("even", "odd"), ("odd", "even")):
            assert profile.through(f"run_{name}", f"{name}_[j]").total, profile
            assert not profile.through(f"run_{name}", f"{other}_[j]").total
    else:
        assert "give perf record -k 1" in profile.stderr and "even_[j]" not in profile.frames


def test_a_folder_is_named_with_its_conversion(folder):
    folder.record("-e cpu-clock -N --threads", "true")
    for path in ("perf.data", "perf.data/data"):
        message = folder.kcollect("report", path, status=1).stderr
        assert "--threads" in message and "perf script -i" in message
