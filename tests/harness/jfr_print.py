# SPDX-License-Identifier: GPL-2.0-only
"""Hold what kcollect reads in a JFR file to what the JDK's `jfr print` shows."""

import collections
import json
import re
import struct
from datetime import datetime

import pytest

from deps import jdk
from harness.collapsed import Profile

Sample = collections.namedtuple("Sample", "time stack weight")
TIERS = {"Interpreted": "_[0]", "Inlined": "_[i]", "C1 compiled": "_[1]"}
LOCKS = re.compile(r"java/util/concurrent/(locks/(Reentrant|Stamped)|Semaphore)")
PRIMITIVES = dict(zip("ZBCSIJFD", "boolean byte char short int long float double".split()))


def duration(text):
    """Nanoseconds, from such as PT1M0.5S."""
    hours, minutes, seconds = re.fullmatch(r"PT(?:(\d+)H)?(?:(\d+)M)?(?:(.+)S)?", text).groups("0")
    return round((int(hours) * 3600 + int(minutes) * 60 + float(seconds)) * 1e9)


def moment(text):
    whole, fraction, zone = re.fullmatch(r"([^.]+?)(?:\.(\d+))?(Z|[-+]\d\d:\d\d)", text).groups("0")
    return int(datetime.fromisoformat(whole + zone).timestamp()) * 10**9 + int(f"{fraction:0<9}")


def class_name(value):
    name = value["name"]
    if array := re.fullmatch(r"(\[+)(?:L(.*);|(.))", name):
        element = class_name({"name": array[2]}) if array[2] else PRIMITIVES[array[3]]
        return element + "[]" * len(array[1])
    name = re.sub(r"([+./]0x[0-9a-f]+)?([./]\d+)?$", "", name)
    return re.sub(r"(\$\$Lambda)\$\d+$", r"\1", name).replace("/", ".")


def frame_name(frame):
    method, line = frame["method"], frame["lineNumber"]
    if method["descriptor"] in ("()L;", "(Lk;)L;"):
        return method["name"] + "_[k]" * (frame["type"] == "Kernel")
    return (f"{class_name(method['type'])}.{method['name']}{f':{line}' * (line > 0)}"
            f"{TIERS.get(frame['type'], '_[j]')}")


def stack_of(event):
    thread = event.get("sampledThread") or event.get("eventThread")
    trace = event["stackTrace"] or {"truncated": False, "frames": []}
    frames = ["[truncated]"] * trace["truncated"] + [*map(frame_name, reversed(trace["frames"]))]
    if "objectClass" in event:
        frames.append(class_name(event["objectClass"]))
    root = thread and f"[{thread['javaName'] or thread['osName']} tid={thread['osThreadId']}]"
    return (*([root] if root else []), *(frames or ["[no stack]"]))


def weights(cpu_period, wall_period):
    """For each type, a function that gives an event's name in kcollect, and its weight."""
    def wait(event):
        is_lock = "parkedClass" not in event or LOCKS.match((event["parkedClass"] or
                                                             {"name": ""})["name"])
        return "lock" if is_lock else "park", duration(event["duration"])

    return {
        "jdk.ExecutionSample": lambda _: ("cpu", cpu_period) if cpu_period else ("execution", 1),
        "jdk.CPUTimeSample": lambda event: ("cpu", duration(event["samplingPeriod"])),
        "jdk.NativeMethodSample": lambda _: ("native", 1),
        "profiler.WallClockSample": lambda event: ("wall", event["samples"] * wall_period),
        "jdk.ObjectAllocationInNewTLAB": lambda event: ("alloc", event["tlabSize"]),
        "jdk.ObjectAllocationOutsideTLAB": lambda event: ("alloc", event["allocationSize"]),
        "jdk.ObjectAllocationSample": lambda event: ("alloc-sample", event["weight"]),
        "profiler.LiveObject": lambda event: ("live", event["allocationSize"]),
        "profiler.Malloc": lambda event: ("nativemem", event["size"]),
        "jdk.JavaMonitorEnter": wait, "jdk.ThreadPark": wait, "profiler.NativeLock": wait,
    }


def printed(host, path, version=17, cpu_period=None, wall_period=None):
    """The samples of each event. Only async-profiler's files have periods."""
    kinds = weights(cpu_period, wall_period)
    text = host.run(jdk.home(version) / "bin/jfr", "print", "--json", "--stack-depth", 9999,
                    "--events", ",".join(kinds), path).stdout
    events = collections.defaultdict(list)
    for event in json.loads(text)["recording"]["events"]:
        name, weight = kinds[event["type"]](values := event["values"])
        events[name].append(Sample(moment(values["startTime"]), stack_of(values), weight))
    for name, usual in ("execution", "cpu"), ("alloc-sample", "alloc"):
        if name in events and usual not in events:
            events[usual] = events.pop(name)
    return events


def quality(host, path, *options):
    return json.loads(host.kcollect("report", path, "--view", "quality", "--json", *options).stdout)


def collapsed(host, path, *options):
    return Profile.parse(host.kcollect("convert", path, "-o", "-", "--format", "collapsed",
                                       *options).stdout)


def check_stacks(host, path, event, samples, only):
    """Collapsed text rounds each stack to a whole period or microsecond."""
    is_wait = event["unit"] == "nanoseconds" and event["event"] != "cpu"
    divisor = 1000 if is_wait else event["period"]
    expected = collections.Counter()
    for sample in samples:
        # The JDK cannot read a name beyond the BMP that it has written: that of Flight's threads.
        stack = tuple(frame.replace("\ufffd\ufffd", "𝔘") for frame in sample.stack)
        expected[stack] += sample.weight / divisor
    ours = collapsed(host, path, "-e", event["event"], "--threads", "--lines").stacks
    slack = 1.1 if event["unit"] == "nanoseconds" else 0
    wrong = [(stack, ours[stack], expected[stack]) for stack in ours | expected
             if only(stack) and abs(ours[stack] - expected[stack]) > slack]
    assert not wrong, (event, sorted(wrong)[:4])


def check_times(host, path, name, samples):
    """Cut the recording in the widest gap between two samples, which must have no durations."""
    start, = struct.unpack_from(">Q", (host.work / path).read_bytes(), 32)
    times = sorted(sample.time for sample in samples)
    before = max(range(1, len(times)), key=lambda i: times[i] - times[i - 1])
    cut = ((times[before - 1] + times[before]) // 2 - start) // 1000
    assert quality(host, path, "-e", name, "--to", f"{cut}us")["samples"] == before, times


def check(host, path, events, only=bool):
    """Compare all totals, and the weights of the stacks for which `only` is true."""
    figures = quality(host, path)
    assert {event["event"]: event["samples"] for event in figures["events"]} == {
        name: len(samples) for name, samples in events.items()}, figures
    for event in figures["events"]:
        samples = events[event["event"]]
        # Each side rounds ticks to nanoseconds.
        assert event["weight"] == pytest.approx(
            sum(sample.weight for sample in samples), rel=0,
            abs=2 * len(samples) * (event["unit"] == "nanoseconds")), event
        check_stacks(host, path, event, samples, only)
    assert figures["notes"] == [], figures
