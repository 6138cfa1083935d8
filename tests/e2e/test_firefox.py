# SPDX-License-Identifier: GPL-2.0-only
"""The Firefox Profiler's own reader finds our totals, thread states and markers."""

import decimal
import json

import pytest

from browser.scene import Scene
from harness import kcr
from harness.collapsed import Profile
from harness.firefox import reading

MS = 10**6
ODD = 'a"b\\c</script> €'


def converted(host, source, *options, name="out.json"):
    host.kcollect("convert", source, "-o", name, *options)
    return host.work / name


def test_totals_by_thread_and_function(host):
    path = converted(host, kcr.broker().save(host.work / "in.kcr"), name="out.json.gz")
    with reading(path) as reader:
        tracks = reader.tracks()
        assert [(row["name"], row["pid"], row["tid"]) for row in tracks] == [
            ("net-2 (cpu)", "100", 102), ("net-1 (cpu)", "100", 101),
            ("GC Thread#0 (cpu)", "100", 103), ("java (cpu)", "100", 104),
            ("main (cpu)", "100", 100), ("main (wall)", "100", 100)]
        assert [row["selected"] for row in tracks] == [True] + [False] * 5
        cpu = reader.functions(*(row["name"] for row in tracks[:5]))
        assert sum(own for own, _ in cpu.values()) == 10_000
        assert (cpu["app.Codec.parse"], cpu["tcp_sendmsg"]) == ((2400, 3400), (3000, 3500))
        assert reader.functions("main (wall)") == {"main": (0, 500), "nanosleep": (500, 500)}
        assert reader.categories("net-2 (cpu)") == {"Java": 1500, "Native": 1000, "Kernel": 1000}
        about = reader.ask("profile", "meta")
        assert (about["product"], about["startTime"]) == ("server", kcr.EPOCH / MS)
        assert "3 lost" in json.dumps(about["extra"])


def test_a_real_run_has_the_total_of_its_collapsed_text(host):
    target = host.start_workload("split")
    host.record("--pid", target.pid, "-F", 500, "-d", "1s", "-o", "a.json", "-o", "a.folded").wait()
    profile = Profile.read(host.work / "a.folded")
    with reading(host.work / "a.json") as reader:
        found = reader.functions(*(row["name"] for row in reader.tracks()))
    assert profile.total > 0
    assert sum(own for own, _ in found.values()) / 2 == pytest.approx(profile.total, abs=0.501)


@pytest.fixture(scope="module")
def waits_file(tmp_path_factory):
    scene = Scene("server", seconds=10)
    wall, lock = scene.event("wall", "nanoseconds"), scene.event("lock", "nanoseconds")
    client, flusher = scene.thread(11, "client"), scene.thread(12, "flusher")
    call = scene.stack("main", "call")
    scene.add(call, [0], wall, client, 6000 * MS, 6, state="sleeping", object="10.0.0.1:9092",
              waker=flusher, waker_stack=scene.stack("main", "reply@a.c:7", "futex_wake_[k]"))
    scene.add(call, [6], wall, client, 1000 * MS + 1, 1, state="runnable")
    scene.add(scene.stack("main", "work"), [8, 9, 10], wall, client, 1000 * MS, state="running")
    scene.add(scene.stack("main", "sync"), [0], wall, flusher, 9000 * MS, 9,
              state="uninterruptible")
    scene.add(scene.stack("main", "sync"), [9], wall, flusher, 1000 * MS, 1, state="throttled")
    scene.add(scene.stack("main", ODD), [1, 8], lock, client, 10 * MS, 0.002, lock=0xbeef,
              holder=flusher, type="a label", cause=ODD)
    scene.add(scene.stack("new"), [2, 3], scene.event("alloc", "bytes"), client, 2**32 + 1)
    scene.add(scene.stack("late"), [4], scene.event("pause", "nanoseconds"), flusher, 50 * MS,
              0.05, pause_kind="gc", object="Allocation Failure")
    return scene.write(tmp_path_factory.mktemp("firefox") / "waits.json")


@pytest.fixture(scope="module")
def waits(waits_file):
    with reading(waits_file) as reader:
        yield reader


def test_states_are_categories(waits):
    assert waits.categories("client (wall)") == {
        "Sleeping": 6000, "Native": 3000, "Runnable": 1000.000001}
    assert waits.categories("flusher (wall)") == {"Uninterruptible": 9000, "Throttled": 1000}
    assert waits.functions("client (wall)")["call"] == (7000.000001, 7000.000001)


def test_threads_that_are_selected_together_keep_their_shares(waits):
    """The reader then counts samples, whatever they weigh."""
    counts = waits.categories("client (wall)", "flusher (wall)")
    assert {name: round(100 * count / sum(counts.values())) for name, count in counts.items()} == {
        "Sleeping": 30, "Native": 15, "Runnable": 5, "Uninterruptible": 45, "Throttled": 5}


def test_a_range_of_time_takes_its_part_of_a_long_wait(waits_file):
    with reading(waits_file) as reader:
        reader.ask("zoom", "push", range="2,4.5")
        assert reader.categories("flusher (wall)") == {"Uninterruptible": 2500}


def test_waits_and_pauses_are_markers(waits):
    def spans(track):
        return [(row["name"], row["start"], row["duration"]) for row in waits.markers(track)]

    assert spans("client (wall)") == [("sleeping", 0, 6000), ("runnable", 6000, 1000)]
    assert spans("client (lock)") == [("lock", 1000, 2), ("lock", 8000, 2)]
    assert spans("JVM pauses") == [("gc", 4000, 50)]
    sleep = waits.markers("client (wall)")[0]
    assert sleep["label"] == "10.0.0.1:9092"
    assert sleep["data"] == {"state": "sleeping", "object": "10.0.0.1:9092",
                             "waker": "[flusher tid=12]", "waker_stack": "reply:7 ← main"}
    stack = waits.ask("marker", "stack", marker=sleep["handle"])["stack"]
    assert [frame["name"] for frame in stack["frames"]] == ["call", "main"]
    assert waits.markers("client (lock)")[0]["data"] == {
        "weight": 10, "lock": "0xbeef", "holder": "[flusher tid=12]", "label.type": "a label",
        "label.cause": ODD}


def test_time_between_waits_is_blank_and_weighs_nothing(waits):
    assert waits.functions("client (lock)") == {"main": (0, 20), ODD: (20, 20)}
    [drawn] = waits.each("info", ["client (lock)"])
    assert drawn["sampleCount"] == 20 + 2


def test_memory_is_in_bytes(waits):
    [answer] = waits.each("samples", ["client (alloc)"])
    assert answer["weightType"] == "bytes"
    assert waits.functions("client (alloc)") == {"new": (2**33 + 2, 2**33 + 2)}


@pytest.mark.parametrize("options, expected", [
    ((), {"main": (0, 7), "f": (3, 3), "bad\\xff": (4, 4)}),
    pytest.param(("--include", "nothing"), {}, marks=pytest.mark.thorough),
])
def test_samples_without_times_or_threads(host, options, expected):
    (host.work / "in").write_bytes(b"main;f 3\nmain;bad\xff 4\n")
    with reading(converted(host, "in", *options)) as reader:
        assert reader.functions("[unknown thread]") == expected


@pytest.mark.thorough
def test_of_too_many_waits_the_longest_get_markers_and_all_count(host):
    scene = Scene(seconds=300)
    wall, thread = scene.event("wall", "nanoseconds"), scene.thread(1, "main")
    scene.add(scene.stack("nap"), (i / 1000 for i in range(200_000)), wall, thread, MS, 0.001)
    scene.add(scene.stack("sleep"), [200], wall, thread, 10**5 * MS, 100)
    with reading(scene.write(host.work / "out.json")) as reader:
        assert [row["duration"] for row in reader.markers("main")] == [10**5]
        assert reader.functions("main") == {"nap": (200_000,) * 2, "sleep": (10**5,) * 2}
        assert "only for waits of over 1.00 ms" in json.dumps(reader.ask("profile", "meta"))


@pytest.mark.thorough
def test_the_longest_times_give_a_bounded_file_with_the_exact_total(host):
    scene = Scene()
    for name in "wall", "lock", "offcpu":
        scene.add(scene.stack("nap"), [0, 1.8e10], scene.event(name, "nanoseconds"),
                  weight=2**59 + 1, seconds=1.8e10)
    text = scene.write(host.work / "out.json").read_text()
    tracks = json.loads(text, parse_float=decimal.Decimal)["threads"]
    assert [sum(track["samples"]["weight"]) * MS for track in tracks] == [2**60 + 2] * 3
    assert sum(track["samples"]["length"] for track in tracks) < 1_100_000
