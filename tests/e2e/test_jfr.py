# SPDX-License-Identifier: GPL-2.0-only
"""Reading JFR: the JDK's, async-profiler's and our own, whole or damaged."""

import gzip
import json
import re
import struct

import pytest

from deps import jdk
from harness import asprof, jfr_print, jvms, kcr
from harness.asprof import DEFAULT, RUNNABLE, SLEEPING, Chunk
from harness.jfr_print import collapsed, quality

MILLISECOND = 10**6
QUICK_JVM = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx64m")
# A release ignores the events that it lacks.
SETTINGS = {
    "ExecutionSample": {"period": "10 ms"}, "NativeMethodSample": {"period": "10 ms"},
    "JavaMonitorEnter": {"threshold": "10 ms"}, "ThreadPark": {"threshold": "10 ms"},
    "ObjectAllocationInNewTLAB": {}, "ObjectAllocationOutsideTLAB": {},
    "ObjectAllocationSample": {"throttle": "1000/s"}, "CPUTimeSample": {"throttle": "5ms"},
    "JVMInformation": {"period": "beginChunk"},
}


def save(host, *parts, name="in.jfr"):
    (host.work / name).write_bytes(b"".join(part if isinstance(part, bytes) else part.to_bytes()
                                            for part in parts))
    return name


def totals(host, path):
    return [(event["event"], event["unit"], event["samples"], event["weight"])
            for event in quality(host, path)["events"]]


def recorded_by_the_jdk(host, version):
    (host.work / "all.jfc").write_text('<configuration version="2.0">' + "".join(
        f'<event name="jdk.{event}">' + "".join(
            f'<setting name="{name}">{value}</setting>'
            for name, value in {"enabled": "true", "stackTrace": "true", **settings}.items()) +
        "</event>" for event, settings in SETTINGS.items()) + "</configuration>")
    job = host.run(*jvms.command(host, version, *QUICK_JVM,
                                 "-XX:StartFlightRecording=settings=./all.jfc,filename=jdk.jfr",
                                 "Flight"))
    return job.pid, (host.work / "jdk.jfr").read_bytes()


def chunks_of(content):
    while content:
        size, = struct.unpack_from(">Q", content, 8)
        yield content[:size]
        content = content[size:]


def is_within_a_chunk(stack):
    """The JDK may lose the stack of an event that spans two, and `jfr print` then guesses."""
    text = ";".join(stack)
    return "Flight." in text and "Flight.beginChunk" not in text


@pytest.mark.parametrize("version", [17, *(pytest.param(version, marks=pytest.mark.thorough)
                                           for version in (8, 11, 21, 25))])
def test_the_jdks_recording(host, version):
    pid, content = recorded_by_the_jdk(host, version)
    events = jfr_print.printed(host, "jdk.jfr", max(version, 17))
    assert {"alloc", "lock", "park"} <= events.keys()
    jfr_print.check(host, "jdk.jfr", events, is_within_a_chunk)
    jfr_print.check_times(host, "jdk.jfr", "alloc", events["alloc"])
    assert quality(host, "jdk.jfr")["target"] == f"java (pid {pid})"

    locks = json.loads(host.kcollect("report", "jdk.jfr", "--view", "locks", "--json", "--thread",
                                     "café 𝔘 *").stdout)["locks"]
    rows = {(lock["class"], lock["kind"], (lock["holder"] or {}).get("pool")) for lock in locks}
    assert rows >= {
        ("Flight$Ledger", "monitor", "main"),
        ("java.util.concurrent.locks.ReentrantLock$NonfairSync", "park", None)}

    # A cut costs at most the chunk that it is in, even if more chunks follow.
    first, second, *rest = chunks_of(content)
    without = quality(host, save(host, first, *rest))["samples"]
    for size in 70, len(second) // 2, len(second) - 1:
        figures = quality(host, save(host, first, second[:size], *rest))
        assert without <= figures["samples"] <= sum(map(len, events.values()))
        [note] = figures["notes"]
        assert f"between byte {len(first)} and byte {len(first) + size}" in note["text"]


@pytest.mark.thorough
def test_the_chunk_of_a_jvm_that_was_killed(host):
    """From release 14 on, the JDK flushes its pools every second."""
    job = jvms.start(host, 17, *QUICK_JVM, "-XX:StartFlightRecording=settings=profile",
                     f"-XX:FlightRecorderOptions=repository={host.work}", "Mixed")
    [path] = host.work.glob("*/*.jfr")
    host.sh(f"until [ $({host.collector} convert {path} -e cpu -o - --format folded | "
            "grep -c Mixed.work) -gt 5 ]; do sleep 1; done")
    job.signal(9)
    job.wait(-9)
    ours = collapsed(host, path, "-e", "cpu")
    assert "cut short" in quality(host, path)["notes"][0]["text"]

    # Marked as finished, and without what follows its last flush, `jfr print` takes it too.
    content = path.read_bytes()
    flushed = save(host, content[:64], b"\0", next(chunks_of(content))[65:])
    events = jfr_print.printed(host, flushed)
    jfr_print.check(host, flushed, events)
    assert ours.total >= len(events["cpu"]) > 0


def test_async_profilers_recording(host):
    path = save(host, *asprof.server())
    events = jfr_print.printed(host, path, cpu_period=2 * MILLISECOND, wall_period=20 * MILLISECOND)
    jfr_print.check(host, path, events)
    jfr_print.check_times(host, path, "cpu", events["cpu"])
    figures = quality(host, path)
    assert [event["event"] for event in figures["events"]] == [
        "cpu", "wall", "alloc", "lock", "nativemem", "live"]
    assert (figures["source"], figures["start"], figures["duration"]) == (
        "async-profiler", "2023-11-14T22:13:20Z", 20 * 10**9)
    # Of a batch of sleeping samples from 3 s to 5 s, a quarter is left.
    assert collapsed(host, path, "-e", "wall", "--where", "state=sleeping", "--from", "4.5s",
                     "--to", "10s").total == 500_000


@pytest.mark.parametrize("settings, states, expected", [
    ({"event": "itimer", "interval": 0}, [DEFAULT], [("cpu", "nanoseconds", 1, 10 * MILLISECOND)]),
    # Before release 3, CPU samples were STATE_RUNNABLE, and before 4 wall samples had no own type.
    ({"event": "cpu", "interval": 7}, [RUNNABLE], [("cpu", "nanoseconds", 1, 7)]),
    ({"event": "wall", "interval": 0}, [RUNNABLE, SLEEPING],
     [("wall", "nanoseconds", 2, 100 * MILLISECOND)]),
    ({"event": "cpu", "interval": 7, "wall": 9}, [SLEEPING, DEFAULT],
     [("cpu", "nanoseconds", 1, 7), ("wall", "nanoseconds", 1, 9)]),
    ({"event": "cache-misses", "interval": 1000}, [DEFAULT], [("cache-misses", "count", 1, 1000)]),
    ({}, [DEFAULT], [("samples", "count", 1, 1)]),
], ids=["default", "old-cpu", "old-wall", "both", "counter", "later-chunk-alone"])
def test_async_profilers_settings_say_what_a_sample_is(host, settings, states, expected):
    chunk = Chunk(**settings)
    for state in states:
        chunk.add("ExecutionSample", 1, "main", state)
    assert totals(host, save(host, chunk)) == expected


def test_async_profilers_placeholders_count_against_quality(host):
    chunk = Chunk(event="cpu")
    for stack in ("truncated;A.f_[j]", "break_compiled;A.f_[j]", "not_walkable_Java",
                  "A.f_[j];unknown;/usr/lib/libz.so.1;libc.so.6!truncated"):
        chunk.add("ExecutionSample", 1, stack, DEFAULT)
    assert set(map(";".join, collapsed(host, save(host, chunk)).stacks)) == {
        "[truncated];A.f_[j]", "[broken];A.f_[j]", "[broken]",
        "A.f_[j];[unknown method];[libz.so.1];truncated"}
    figures = quality(host, "in.jfr")
    assert (figures["truncated"], figures["broken"]) == (1, 2)
    assert (figures["frames"], figures["named_frames"]) == (6, 4)


def test_joined_files_may_use_the_same_keys(host):
    runs = [Chunk(event="cpu", interval=interval).add("ExecutionSample", 1, stack, DEFAULT)
            for stack, interval in (("A.f_[j]", 1000), ("B.g_[j]", 3000))]
    (host.work / "joined.gz").write_bytes(gzip.compress(b"".join(run.to_bytes() for run in runs)))
    assert collapsed(host, "joined.gz").stacks == {("A.f_[j]",): 1, ("B.g_[j]",): 3}


def test_async_profiler_was_killed(host):
    first, second = asprof.server()
    figures = quality(host, save(host, first, second.to_bytes(finished=False)))
    assert figures["samples"] == quality(host, save(host, first))["samples"] == 9
    assert "10 samples there have no stacks" in figures["notes"][0]["text"]
    job = host.kcollect("report", save(host, first.to_bytes(finished=False)), status=1)
    assert re.search("cut short or damaged before its first stack; .*stopped", job.stderr)


@pytest.mark.thorough
def test_a_recording_may_be_larger_than_other_inputs(host):
    host.run("truncate", "-s", "1025M", save(host, *asprof.server()))
    assert quality(host, "in.jfr")["samples"] == 19


def test_constants_that_expand_without_bound_are_refused(host):
    stack = ";".join(f"{'A' * 60000}.f{i}_[j]" for i in range(300))
    chunk = Chunk(event="cpu").add("ExecutionSample", 1, stack, DEFAULT)
    assert "than the limits" in host.kcollect("report", save(host, chunk), status=1).stderr


def test_why_needs_samples_that_stand_for_time(host):
    """The JDK's execution samples do not, nor those of files that kcollect wrote at first."""
    host.kcollect("convert", kcr.broker().save(host.work / "in.kcr"), "-e", "cpu", "-o", "new.jfr")
    old = save(host, (host.work / "new.jfr").read_bytes().replace(b"kcollect.Event",
                                                                  b"kcollect.Other"))
    assert totals(host, old) == [("cpu", "count", 1000, 1000)]
    assert "needs the time" in host.kcollect("report", old, "--view", "why", status=1).stderr


def test_our_own_recording(host):
    recording = kcr.broker().save(host.work / "in.kcr")
    host.kcollect("convert", recording, "-o", "out.jfr")
    before, after = quality(host, recording), quality(host, "out.jfr")
    assert after == before
    for options in ((), ("-e", "wall"), ("--from", "2s"), ("--where", "context=softirq")):
        assert (collapsed(host, "out.jfr", "--threads", "--lines", *options).stacks ==
                collapsed(host, recording, "--threads", "--lines", *options).stacks)


@pytest.mark.thorough
def test_our_own_recording_of_a_real_run(host):
    job = jvms.start(host, 17, *QUICK_JVM, "Mixed")
    direct = jvms.record(host, job, 300, "-o", "run.jfr")
    printed = host.run(jdk.home(17) / "bin/jfr", "summary", "run.jfr").stdout
    back = collapsed(host, "run.jfr")
    assert back.total == int(re.search(r"jdk.ExecutionSample +(\d+)", printed)[1])
    assert jvms.java_only(back).stacks.keys() == jvms.java_only(direct).stacks.keys()


START = "clone3;start_thread;JavaMain;JavaCalls::call_helper;call_stub"
# The same stacks from kcollect, and from async-profiler, as both gave them for Mixed.java.
TWINS = [
    (f"{START};app.Main.main_[0];app.Main$$Lambda.run_[j];vtable chunks",
     "app/Main.main_[0];app/Main$$Lambda.0x00007f0c00001000.run_[i];itable stub"),
    (f"{START};app.Main.main_[0];I2C/C2I adapters", "app/Main.main_[0];I2C/C2I adapters(0xbbe)"),
    (f"{START};app.Main.main_[0];JVM_Invoke;call_stub;Plain.run_[1];open;do_sys_open_[k]",
     "app/Main.main_[0];Plain.run_[j];libc.so.6!__GI___libc_open;do_sys_open.isra.0_[k]"),
    (f"{START};app.Main.main_[0];clock_gettime;libz.so.1+0x51f0",
     "app/Main.main_[0];libc.so.6!clock_gettime@@GLIBC_2.17;/usr/lib/libz.so.1"),
    ("clone3;start_thread;G1CMTask::scan<true>;oop_at_[i];__memcpy_avx_unaligned_erms",
     "libc.so.6!clone3;libc.so.6!start_thread;libjvm.so!void G1CMTask::scan<true>;"
     "libc.so.6!__memmove_avx_unaligned_erms"),
    ("clone3;start_thread;non-virtual thunk to LIRGenerator::block_do(BlockBegin*)",
     "libc.so.6!clone3;libc.so.6!start_thread;"
     "libjvm.so!non-virtual thunk to LIRGenerator::block_do"),
]


def diff_rows(host, before, after):
    text = host.kcollect("diff", before, after, "-o", "-", "--format", "collapsed").stdout
    return {stack: (int(old), int(new))
            for stack, old, new in (line.rsplit(" ", 2) for line in text.splitlines())}


@pytest.mark.parametrize("form", ["jfr", "collapsed"])
def test_a_diff_against_async_profiler_lines_up(host, form):
    chunk, ours, text = Chunk(event="cpu"), "", ""
    for count, (our_stack, their_stack) in enumerate(TWINS, 1):
        ours += f"{our_stack} {count}\n"
        chunk.add("ExecutionSample", 1, their_stack, DEFAULT, count=count)
        text += re.sub(r"[\w.]+!|_\[[01ij]\]", "", their_stack) + f" {count}\n"
    (host.work / "ours").write_text(ours)
    theirs = save(host, chunk if form == "jfr" else text.encode())
    rows = diff_rows(host, theirs, "ours")
    assert sorted(rows.values()) == [(count, count) for count in range(1, len(TWINS) + 1)]
    assert rows["app.Main.main_[j];Plain.run_[j];open;do_sys_open_[k]"] == (3, 3)
    assert diff_rows(host, "ours", theirs) == rows


def test_a_diff_leaves_out_only_what_the_other_profiler_cannot_see(host):
    (host.work / "ours").write_text(f"{START};A.f_[j];read;vfs_read_[k] 3\n"
                                    f"{START};A.f_[j];write 1\n")
    without_kernel = Chunk(event="itimer").add("ExecutionSample", 1, "A.f_[j];read", DEFAULT)
    assert diff_rows(host, save(host, without_kernel), "ours") == {
        "A.f_[j];read": (4, 3), "A.f_[j];write": (0, 1)}
    assert diff_rows(host, "ours", "ours")[f"{START};A.f_[j];read;vfs_read_[k]"] == (3, 3)


def test_a_diff_against_the_jdk_has_java_alone(host, monkeypatch):
    monkeypatch.setitem(asprof.TYPES, "jdk.NativeMethodSample", asprof.SAMPLED)
    monkeypatch.setitem(asprof.IDS, "NativeMethodSample", 100)
    jdks = save(host, Chunk().add("ExecutionSample", 1, "A.f_[j]", RUNNABLE))
    (host.work / "ours").write_text(f"{START};A.f_[j];read;vfs_read_[k] 3\nclone3;gc 9\n")
    assert diff_rows(host, jdks, "ours") == {"A.f_[j]": (3, 3)}
