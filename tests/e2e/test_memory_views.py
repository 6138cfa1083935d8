# SPDX-License-Identifier: GPL-2.0-only
"""Allocations and leaks in the report, and in other people's readers."""

import json

from browser.scene import Scene
from e2e.test_readers import jfr_events, pprof_table

KIB = 1024


def recorded(host, suffix, leaks=False):
    """Ten seconds: 3 MiB of rows, 1 MiB of arrays, a steady native leak and one late block."""
    scene = Scene("server", 10)
    alloc, native = scene.event("alloc", "bytes"), scene.event("nativemem", "bytes")
    thread = scene.thread(7, "worker")
    for name, size, count in (("app.Row", 32, 6), ("byte[]", 512 * KIB, 2)):
        stack = scene.stack("app.Codec.parse_[j]@Codec.java:7", "java.util.Arrays.copyOf_[i]", name)
        scene.add(stack, range(count), alloc, thread, 512 * KIB, size=size, **{"class": name})

    unfreed = {"unfreed": 1} if leaks else {}
    scene.add(scene.stack("main", "remember", "xmalloc", "libc.so.6!malloc"),
              [second + 0.5 for second in range(10)], native, thread, 64 * KIB, size=64, **unfreed)
    scene.add(scene.stack("main", "reply", "libc.so.6!calloc"), [9.75], native, thread, 100 * KIB,
              size=100 * KIB, **unfreed)
    return scene.write(host.work / f"memory.{suffix}")


def report(host, path, *options):
    return json.loads(host.kcollect("report", path, "--view", "memory", "--json", *options).stdout)


def test_java_heap_by_line_and_class(host):
    view = report(host, recorded(host, "kcr"))
    assert (view["event"], view["leaks"]) == ("alloc", False)
    assert [(row["site"], row["mostly"], row["total"]["weight"]) for row in view["sites"]] == \
        [("app.Codec.parse:7", "app.Row", 4096 * KIB)]
    assert [(row["name"], row["objects"]) for row in view["kinds"]] == \
        [("app.Row", 3072 * KIB // 32), ("byte[]", 2)]


def test_leaks_by_age_and_growth(host):
    path = recorded(host, "kcr", leaks=True)
    view = report(host, path, "--event", "nativemem")
    assert [(row["site"], row["objects"], row["mean_age"] / 1e9, row["oldest"] / 1e9)
            for row in view["sites"]] == [("remember", 10 * KIB, 5, 9.5), ("reply", 1, 0.25, 0.25)]
    assert [row["added"] // KIB for row in view["growth"]] == [64] * 9 + [164]
    text = host.kcollect("report", path, "--view", "memory").stdout
    print(text)
    assert "alloc: 4.0" in text and "what was not freed" in text


def test_profile_without_memory_says_what_to_record(host):
    (host.work / "in").write_text("main 1\n")
    assert "-e nativemem" in host.kcollect("report", "in", "--view", "memory", status=1).stderr


def test_pprof_has_the_types_of_a_heap(host):
    path = recorded(host, "pprof", leaks=True)
    assert pprof_table(host, path, "-alloc_space", "-unit=kB")["app.Row"][0] == "3072kB"
    assert pprof_table(host, path, "-alloc_objects")["byte[]"][0] == "2"
    assert pprof_table(host, path, "-inuse_space", "-unit=kB")["main"][1] == "740kB"
    assert pprof_table(host, path, "-inuse_objects")["remember"][1] == "10240"
    assert report(host, path)["weight"] == 4096 * KIB
    assert pprof_table(host, recorded(host, "pprof"),
                       "-sample_index=native_alloc_objects")["reply"][1] == "1"


def test_jfr_has_allocation_events(host):
    events = jfr_events(host, recorded(host, "jfr"))
    assert sorted((event["objectClass"]["name"], event["weight"],
                   event["stackTrace"]["frames"][0]["method"]["name"])
                  for event in events["jdk.ObjectAllocationSample"]) == \
        [("app/Row", 512 * KIB, "copyOf")] * 6 + [("byte[]", 512 * KIB, "copyOf")] * 2
    assert sum(event["size"] for event in events["profiler.Malloc"]) == 740 * KIB
