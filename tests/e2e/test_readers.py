# SPDX-License-Identifier: GPL-2.0-only
"""Other people's tools read our files with the right totals, and we read theirs."""

import collections
import functools
import gzip
import http.server
import json
import re
import threading

import pytest

from browser.page import chromium
from deps import jdk, npm
from harness import kcr
from harness.collapsed import Profile

PROTO = "/usr/share/gocode/src/github.com/google/pprof/proto"
PROTOC = f"protoc -I {PROTO} profile.proto"


def exported(host, suffix, *options):
    """The known recording in another format."""
    host.kcollect("convert", kcr.broker().save(host.work / "in.kcr"), "-o", f"out.{suffix}",
                  *options)
    return host.work / f"out.{suffix}"


def pprof(host, *args):
    return host.run("go", "tool", "pprof", *args).stdout


def pprof_table(host, path, *options):
    """Each function's own and total amount."""
    rows = re.findall(r"^ *(\S+) +\S+% +\S+% +(\S+) +\S+% +(.+)$",
                      pprof(host, "-top", "-nodefraction=0", *options, path), re.MULTILINE)
    return {name: (own, total) for own, total, name in rows}


def test_go_pprof(host):
    path = exported(host, "pprof")
    assert "of 10000ms total" in pprof(host, "-top", path)
    table = pprof_table(host, path, "-sample_index=cpu_samples")
    assert table["app.Codec.parse"] == ("240", "340")
    assert table["tcp_sendmsg"] == ("300", "350")
    assert pprof_table(host, path, "-sample_index=wall")["nanosleep"] == ("500ms", "500ms")
    assert pprof_table(host, path, "-lines")["app.Net.poll Net.java:20"] == ("0", "1000ms")
    assert pprof_table(host, path, "-tagfocus=thread=net-1")["app.Net.poll"][1] == "2500ms"
    assert pprof_table(host, path, "-tagfocus=context=softirq")["app.Net.poll"][1] == "500ms"


def test_go_pprof_keeps_our_names_when_it_demangles(host):
    table = pprof_table(host, exported(host, "pprof"), "-symbolize=demangle=full")
    assert {"app.Codec.parse", "tcp_sendmsg"} <= table.keys()


def test_protoc_decodes_even_bad_names(host):
    (host.work / "in").write_bytes(b"main;bad\xff 3\nmain;f<int>(int) 4\n")
    host.kcollect("convert", "in", "-o", "out.pb.gz")
    job = host.sh(f"gzip -dc out.pb.gz | {PROTOC} --decode=perftools.profiles.Profile")
    assert not job.stderr
    assert re.findall(r"value: (\d+)", job.stdout) == ["3", "4"]
    assert pprof_table(host, "out.pb.gz")["f<int>(int)"] == ("4", "4")


def test_we_read_what_protoc_encodes(host):
    strings = ["", "samples", "count", "cpu", "microseconds", "main", "inlined", "/bin/app"]
    (host.work / "text").write_text("""
        sample_type { type: 1 unit: 2 } sample_type { type: 3 unit: 4 }
        period_type { type: 3 unit: 4 } period: 10000
        sample { location_id: [900, 70] value: [3, 30000] }
        sample { location_id: 70 value: [2, 20000] }
        mapping { id: 5 memory_start: 4096 memory_limit: 8192 file_offset: 256 filename: 7 }
        location { id: 70 line { function_id: 2 line: 8 } line { function_id: 1 line: 3 } }
        location { id: 900 mapping_id: 5 address: 4112 }
        function { id: 1 name: 5 } function { id: 2 name: 6 }
        """ + "".join(f'string_table: "{text}"\n' for text in strings))
    host.sh(f"{PROTOC} --encode=perftools.profiles.Profile < text > theirs")
    assert host.kcollect("convert", "theirs", "--lines", "-o", "-", "--format", "folded").stdout \
        == "main:3;inlined:8 2\nmain:3;inlined:8;app+0x110 3\n"


def test_we_read_what_go_pprof_writes(host):
    pprof(host, "-proto", "-output=theirs", exported(host, "pprof"))
    host.kcollect("convert", "theirs", "-o", "back.folded")
    assert (host.work / "back.folded").read_text() == exported(host, "folded").read_text()
    assert gzip.decompress((host.work / "theirs").read_bytes()) != \
        gzip.decompress((host.work / "out.pprof").read_bytes())


def jfr_events(host, path, version=17, only="*"):
    text = host.run(jdk.home(version) / "bin/jfr", "print", "--json", "--stack-depth", 999,
                    "--events", only, path)
    events = collections.defaultdict(list)
    for event in json.loads(text.stdout)["recording"]["events"]:
        events[event["type"]].append(event["values"])
    return events


@pytest.mark.parametrize("version", [17, 25])
def test_jfr_print(host, version):
    path = exported(host, "jfr")
    events = jfr_events(host, path, version)
    samples = events["jdk.ExecutionSample"]
    assert collections.Counter(sample["sampledThread"]["osName"] for sample in samples) == {
        "net-1": 250, "net-2": 350, "main": 100, "GC Thread#0": 180, "java": 120}
    assert sum(sample["stackTrace"]["truncated"] for sample in samples) == 10
    assert sum(sample["startTime"].startswith("2023-11-14T22:13:22") for sample in samples) == 250
    assert [(frame["method"]["type"]["name"], frame["method"]["name"], frame["lineNumber"],
             frame["type"]) for frame in samples[0]["stackTrace"]["frames"][2:]] == [
        ("kernel", "do_syscall_64", 0, "Kernel"), ("libc.so.6", "write", 0, "Native"),
        ("sun/nio/ch/IOUtil", "write", 67, "JIT compiled"), ("app/Net", "poll", 10, "JIT compiled"),
        ("java/lang/Thread", "run", 833, "Interpreted")]
    assert sum(event["weight"] for event in events["kcollect.Sample"]) == 50 * kcr.PERIOD
    assert [(loss["event"], loss["amount"], loss["total"], loss["weight"])
            for loss in events["jdk.DataLoss"]] == [("cpu", 3, 3, 3 * kcr.PERIOD)]
    [recording] = events["kcollect.Recording"]
    assert (recording["host"], recording["command"]) == ("example", "kcollect --pid 100")
    assert "3 lost" in recording["quality"]
    assert [(event["samples"], event["eventThread"]["osName"], event["attributes"])
            for event in events["kcollect.ExecutionAttributes"]] == \
        [(1, "net-1", {"key": "context", "value": "softirq", "next": None, "type": "string"})] * 50
    text = host.run(jdk.home(version) / "bin/jfr", "print", "--stack-depth", 9, path).stdout
    assert text.count("app.Net.poll() line: 20") == 100


def jfr_fields(host, events, *path):
    """Each event's fields in order, with their units; without a file, the JDK's own."""
    text = host.run(jdk.home(17) / "bin/jfr", "metadata", "--events", events, *path).stdout
    return {name: [(field, re.findall(r"@(DataAmount|MemoryAddress)", before))
                   for before, field in re.findall(r"([^;]*) (\w+);", body)]
            for name, body in re.findall(r"class (\w+) extends jdk.jfr.Event \{(.*?)\n\}", text,
                                         re.DOTALL)}


def test_the_jdks_events_have_exactly_its_fields(host):
    """jfrconv assumes their layout, and Mission Control adds up only amounts of memory."""
    events = "ExecutionSample,JavaMonitorEnter,ThreadPark,ObjectAllocationSample"
    ours = jfr_fields(host, events, exported(host, "jfr"))
    assert ours == jfr_fields(host, events)
    assert ("weight", ["DataAmount"]) in ours["ObjectAllocationSample"]


def test_jfr_has_the_states_by_which_jfrconv_tells_cpu_from_wall_time(host):
    """Its --cpu takes STATE_DEFAULT, and its --wall the other states."""
    events = jfr_events(host, exported(host, "jfr"))
    assert {sample["state"] for sample in events["jdk.ExecutionSample"]} == {"STATE_DEFAULT"}
    assert [(sample["state"], sample["samples"]) for sample in events["profiler.WallClockSample"]] \
        == [("STATE_RUNNABLE", 1)] * 50


def test_jfr_has_the_attributes_of_other_events(host):
    recording = kcr.Recording()
    recording.add(1, "main;wait", event="wall", context="hardirq")
    recording.add(1, "main;wait", event="wall")
    host.kcollect("convert", recording.save(host.work / "in.kcr"), "-o", "out.jfr")
    assert [event["attributes"] for event in jfr_events(host, "out.jfr")["kcollect.Sample"]] == [
        {"key": "context", "value": "hardirq", "next": None, "type": "string"}, None]


def test_a_real_run_has_the_same_total_in_every_format(host):
    target = host.start_workload("split")
    profile = host.profile("--pid", target.pid, "-F", 500, "-d", "1s", "-o", "run.jfr",
                           "-o", "run.pprof")
    assert len(jfr_events(host, "run.jfr")["jdk.ExecutionSample"]) == profile.total > 0
    total = re.search(r"of (\d+)ns total", pprof(host, "-top", "-unit=ns", "run.pprof"))
    assert int(total[1]) / 2e6 == pytest.approx(profile.total, abs=0.5)
    host.kcollect("convert", "run.pprof", "-o", "back.folded")
    assert Profile.read(host.work / "back.folded").stacks == profile.stacks


@pytest.fixture(scope="module")
def speedscope():
    """A browser, and the address of speedscope, which reads JFR only when it is served."""
    files = functools.partial(http.server.SimpleHTTPRequestHandler,
                              directory=npm.node_modules() / "speedscope/dist/release")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), files) as server, chromium() as page:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield page, f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.mark.parametrize("suffix, row", [
    ("collapsed", "350 (35%) 300 (30%) tcp_sendmsg_[k]"),
    ("pprof", "3.50s (35%) 3.00s (30%) tcp_sendmsg"),
    ("jfr", "600 (60%) 0 (<0.01%) app.Net:poll"),
])
def test_speedscope(host, speedscope, suffix, row):
    page, address = speedscope
    page.do("open", address, {}, False)
    page.do("setInputFiles", "input[type=file]", str(exported(host, suffix, "-e", "cpu")))
    page.do("waitForSelector", "text=Sandwich")
    page.press("3")
    page.do("waitForSelector", "text=tcp_sendmsg")
    assert row in page.text("body")
