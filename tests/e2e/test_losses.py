# SPDX-License-Identifier: GPL-2.0-only
"""Lost weight in the summary, the reports, diff, other formats and the page."""

import json
import re

import pytest

from browser.scene import Scene
from e2e.test_readers import jfr_events
from e2e.test_report import report
from harness import kcr

ONE, TWO = ("one", 101), ("two", 102)


def chance(share, count):
    return 1.96 * (share * (1 - share) / count)**0.5


def overloaded(path, marked=True):
    """Of 10 s of cpu, 6 s arrived, and thread "two" lost 4 s. Old recordings only count those."""
    recording = kcr.Recording(lost=400)
    recording.add(300, "main;parse", ONE)
    recording.add(300, "main;send", TWO, second=1)
    if marked:
        recording.add(400, "[lost]", TWO, second=1)
    return recording.save(path)


@pytest.fixture
def lossy(host):
    return overloaded(host.work / "lossy.kcr")


def test_summary_has_the_share_of_weight_and_not_of_samples(host):
    recording = kcr.Recording(lost=12, lost_weight=120 * kcr.PERIOD)
    recording.add(87, "main;parse")
    job = host.kcollect("convert", recording.save(host.work / "in.kcr"), "-o", "out.kcr")
    assert "87 samples in 4.00 s, 12 lost (58.0% of the time)" in job.stderr


@pytest.mark.parametrize("marked, share", [(True, 0.3), (False, 0.5)])
def test_margins_grow_by_the_lost_share(host, marked, share):
    answer = report(host, overloaded(host.work / "in.kcr", marked))
    assert [answer[key] for key in ("samples", "lost", "lost_share")] == [600, 400, 0.4]
    rows = {row["function"]: row["self"] for row in answer["functions"]}
    assert rows.keys() == {"main", "parse", "send"} and rows["send"]["share"] == share
    assert rows["send"]["margin"] == pytest.approx(0.4 + chance(share, 600), abs=0.01)


@pytest.mark.parametrize("view", ["top", "tree", "callers send", "threads", "kernel", "quality"])
def test_each_view_states_the_loss(host, lossy, view):
    assert "400 lost (40.0% of the time)" in \
        host.kcollect("report", lossy, "--view", *view.split()).stdout


def test_lost_waits_keep_their_state_and_are_nobodys_wakeup(host):
    scene = Scene("server", seconds=10)
    wall, thread = scene.event("wall", "nanoseconds"), scene.thread(11, "worker")
    scene.add(scene.stack("main", "nap"), [0], wall, thread, 6 * kcr.SECOND, 6, state="sleeping",
              waker=scene.thread(12, "timer"))
    scene.add(scene.stack("[lost]"), [6], wall, thread, 4 * kcr.SECOND, 4, state="runnable")
    path = scene.write(host.work / "waits.kcr")
    answer = report(host, path, "--view", "states")
    [row] = answer["pools"]
    assert (answer["lost_share"], row["runnable"]["share"], row["sleeping"]["share"]) == \
        (0.4, 0.4, 0.6)
    assert report(host, path, "--view", "wakeups")["unwoken"] == 0


def test_lost_samples_are_not_complete_stacks(host, lossy):
    answer = report(host, lossy, "--view", "quality")
    assert [answer[key] for key in ("samples", "complete", "lost_share")] == [600, 600, 0.4]


def test_lost_time_stays_with_its_thread(host, lossy):
    pools = report(host, lossy, "--view", "threads")["pools"]
    assert [(row["pool"], *(row[key]["share"] for key in ("total", "native", "lost")))
            for row in pools] == [("two", 0.7, 0.3, 0.4), ("one", 0.3, 0.3, 0)]


@pytest.mark.parametrize("options, marked, share", [
    ("--thread one", True, 0),
    ("--thread two", True, 4 / 7),
    ("--to 1s", True, 0),
    # These filters do not apply to a lost sample, so it passes as often as the others.
    ("--include parse", True, 0.4),
    ("--thread one", False, 0.4),
])
def test_filters_keep_their_part_of_the_loss(host, options, marked, share):
    answer = report(host, overloaded(host.work / "in.kcr", marked), *options.split())
    assert answer["lost_share"] == pytest.approx(share, abs=1e-5)


def test_a_change_that_loss_explains_is_not_significant(host, lossy):
    (host.work / "whole").write_text("main;parse 300\nmain;send 700\n")
    answer = json.loads(host.kcollect("diff", "whole", lossy, "--json").stdout)
    assert (answer["before"]["lost_share"], answer["after"]["lost_share"]) == (0, 0.4)
    assert [(row["function"], row["share"]["change"], row["share"]["significant"])
            for row in answer["self"]] == [("send", -0.4, False), ("parse", 0, False)]
    assert "400 lost (40.0% of the time)" in host.kcollect("diff", "whole", lossy).stdout


@pytest.mark.parametrize("suffix", ["kcr", "pprof", "collapsed"])
@pytest.mark.parametrize("options", [(), ("--threads",), ("--frames", "process")],
                         ids=["plain", "threads", "process"])
def test_loss_survives_conversion(host, lossy, suffix, options):
    host.kcollect("convert", lossy, "-o", f"out.{suffix}", *options)
    answer = report(host, f"out.{suffix}")
    assert [answer[key] for key in ("samples", "lost", "lost_share")] == [600, 400, 0.4]


def test_jfr_has_lost_time_as_truncated_stacks(host, lossy):
    host.kcollect("convert", lossy, "-o", "out.jfr")
    samples = jfr_events(host, "out.jfr")["jdk.ExecutionSample"]
    assert (len(samples), sum(each["stackTrace"]["truncated"] for each in samples)) == (1000, 400)


def test_page_states_the_loss_and_widens_margins(host, page, lossy):
    (host.work / "whole").write_text("main;parse 300\nmain;send 700\n")
    host.kcollect("convert", lossy, "-o", "out.html")
    host.kcollect("diff", "whole", lossy, "-o", "diff.html")
    page.open(host.work / "out.html")
    assert "400 lost (40.0% of the time)" in page.text("#summary")
    assert "40.0% lost" in page.text("#caption")
    margin = float(re.search(r"30.0% ± ([\d.]+)%", page.hover("send"))[1])
    assert margin == pytest.approx(100 * (0.4 + chance(0.3, 600)), abs=1)
    page.do("selectOption", "#threads", "pool:one")
    assert "lost" not in page.text("#caption")
    assert "within the noise" in page.open(host.work / "diff.html").hover("send")
