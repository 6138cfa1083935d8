# SPDX-License-Identifier: GPL-2.0-only
"""What other tools' files do and do not say about their samples, and inputs that repeat."""

import json
import os
import re

import pytest

from deps import jdk
from e2e.test_readers import PROTOC, jfr_events, pprof, pprof_table
from e2e.test_report import report
from harness import kcr

SECOND = 10**9


def encode(host, path, types, period, **functions):
    """Write a pprof file. A type is NAME/UNIT, and the period is of the last one."""
    strings = ["", *functions, *(word for each in types for word in each.split("/"))]
    kinds = ["{{ type: {} unit: {} }}".format(*map(strings.index, each.split("/")))
             for each in types]
    lines = [f"sample_type {kind}" for kind in kinds] + [f"period_type {kinds[-1]}"]
    for i, values in enumerate(functions.values(), 1):
        lines += [f"sample {{ location_id: {i} value: {values} }}",
                  f"location {{ id: {i} line {{ function_id: {i} }} }}",
                  f"function {{ id: {i} name: {i} }}"]
    lines += [f"period: {period}", *(f'string_table: "{text}"' for text in strings)]
    (host.work / "text").write_text("\n".join(lines))
    host.sh(f"{PROTOC} --encode=perftools.profiles.Profile < text > {path}")
    return path


def timed(host, path, parse, send, unit="nanoseconds", scale=SECOND):
    """CPU time in seconds, with a period of one unit and no count of samples."""
    return encode(host, path, [f"cpu/{unit}"], 1, parse=[parse * scale], send=[send * scale])


@pytest.mark.parametrize("unit, scale", [("nanoseconds", SECOND), ("microseconds", 10**6)])
def test_a_period_of_one_unit_counts_no_samples(host, unit, scale):
    path = timed(host, "in", 30, 10, unit, scale)
    answer = report(host, path)
    assert (answer["samples"], answer["weight"]) == (None, 40 * SECOND)
    assert answer["functions"][0]["self"] == {
        "share": 0.75, "margin": None, "samples": None, "weight": 30 * SECOND}
    text = host.kcollect("report", path).stdout
    assert "40.00 s in an unknown number of samples" in text and "±" not in text


def test_a_column_of_counts_outweighs_a_false_period(host):
    answer = report(host, encode(host, "in", ["samples/count", "cpu/nanoseconds"], 1,
                                 parse=[300, 3 * SECOND], send=[100, SECOND]))
    assert answer["samples"] == 400
    assert answer["functions"][0]["self"]["margin"] == pytest.approx(0.042, abs=0.001)


def test_a_true_period_counts_the_samples(host):
    assert report(host, encode(host, "in", ["cpu/nanoseconds"], 10**7, parse=[3 * SECOND],
                               send=[SECOND]))["samples"] == 400


def test_without_counts_no_difference_is_significant(host, page):
    files = timed(host, "a", 30, 10), timed(host, "b", 10, 30)
    rows = json.loads(host.kcollect("diff", *files, "--json").stdout)["self"]
    assert [(abs(row["share"]["change"]), row["share"]["noise"], row["share"]["significant"])
            for row in rows] == [(0.5, None, False)] * 2
    host.kcollect("diff", *files, "-o", "diff.html")
    host.kcollect("convert", "a", "-o", "a.html")
    assert "the noise is unknown" in page.open(host.work / "diff.html").hover("parse")
    tooltip = page.open(host.work / "a.html").hover("parse")
    assert "75.0%" in tooltip and "±" not in tooltip and "sample" not in tooltip


@pytest.mark.parametrize("suffix", ["kcr", "pprof", "collapsed"])
def test_conversion_makes_up_no_counts(host, suffix):
    host.kcollect("convert", timed(host, "in", 30, 10), "-o", f"out.{suffix}")
    answer = report(host, f"out.{suffix}")
    assert (answer["samples"], answer["functions"][0]["self"]["share"]) == (None, 0.75)


def test_weights_without_counts_convert_to_jfr(host):
    host.kcollect("convert", timed(host, "in", 150, 50), "-o", "out.jfr")
    summary = host.run(jdk.home(17) / "bin/jfr", "summary", "out.jfr").stdout
    assert re.search(r"jdk.ExecutionSample +20000 ", summary), summary
    assert [(event["samples"], event["weight"]) for event in
            jfr_events(host, "out.jfr", only="kcollect.Sample")["kcollect.Sample"]] == \
        [(0, 150 * SECOND), (0, 50 * SECOND)]


def test_a_heap_difference_has_what_grew_and_what_shrank(host):
    path = encode(host, "in", ["alloc_space/bytes", "inuse_space/bytes"], 524288,
                  grow=[9000, 7000], drop=[1000, -4000])
    assert pprof_table(host, path, "-unit=B", "-sample_index=alloc_space")["grow"][0] == "9000B"
    assert {event: {row["function"]: row["self"]["weight"]
                    for row in report(host, path, "-e", event)["functions"]}
            for event in ("alloc_space", "inuse_space", "inuse_space_decrease")} == {
        "alloc_space": {"grow": 9000, "drop": 1000}, "inuse_space": {"grow": 7000},
        "inuse_space_decrease": {"drop": 4000}}


def test_the_samples_of_a_diff_base_cancel(host):
    pprof(host, "-proto", "-output=change", "-diff_base", timed(host, "a", 30, 10),
          timed(host, "b", 35, 8))
    assert [report(host, "change", "-e", event)["weight"] for event in ("cpu", "cpu_decrease")] \
        == [5 * SECOND, 2 * SECOND]


def test_a_file_counts_once_by_any_name(host):
    path = kcr.broker().save(host.work / "a.kcr")
    os.link(path, host.work / "hard.kcr")
    (host.work / "soft.kcr").symlink_to(path)
    job = host.kcollect("report", "--json", "a.kcr", "./a.kcr", "hard.kcr", "soft.kcr")
    assert json.loads(job.stdout)["samples"] == 1000
    assert "soft.kcr is the same file as a.kcr" in job.stderr


@pytest.mark.parametrize("names", ["idle busy", "busy idle", "idle.collapsed busy idle"])
def test_an_empty_file_among_others_adds_nothing(host, names):
    (host.work / "busy").write_text("main;work 3\n")
    for name in ("idle", "idle.collapsed"):
        (host.work / name).touch()
    job = host.kcollect("convert", *names.split(), "--format", "collapsed", "-o", "-")
    assert job.stdout == "main;work 3\n" and "idle is empty" in job.stderr


def test_an_empty_file_that_is_named_twice_is_refused(host):
    (host.work / "idle").touch()
    assert "idle is empty; " in host.kcollect("report", "idle", "idle", status=1).stderr


def test_a_sum_is_not_added_to_its_parts_again(host):
    for name in "ab":
        kcr.broker().save(host.work / f"{name}.kcr")
    merge = f"{host.collector} convert *.kcr -o all.kcr"
    host.sh(merge)
    assert "all.kcr is both an input and the output" in host.sh(merge, status=2).stderr
    assert report(host, "all.kcr")["samples"] == 2000
    host.kcollect("convert", "all.kcr", "--thread", "main", "-o", "all.kcr")
    assert report(host, "all.kcr")["samples"] == 200
