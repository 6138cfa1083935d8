# SPDX-License-Identifier: GPL-2.0-only
"""The page's timeline, on a recording whose every wait has a known cause."""

import json
import re

import pytest

from browser import colours
from browser.lanes import CAUSES, Lanes
from browser.page import firefox
from browser.scene import Scene
from deps.cache import call
from harness.lab import built

FUTEX = "libc.so.6!pthread_cond_wait", "futex_wait_[k]", "schedule_[k]"
TAKE = "java.util.concurrent.ThreadPoolExecutor.getTask_[j]", *FUTEX
LOG = "/data/wal.log"
# 2024-03-05 14:30:00.25 UTC
STARTED = 1_709_649_000_250_000_000
OPERATIONS = [
    {"pid": 1, "tid": 11, "thread": "handler-1", "time": "2024-03-05T14:30:02.150Z",
     "start": 1_900_000_000, "ms": 1000, "cause": "disk", "object": LOG, "stack": ["fdatasync"],
     "parts": [{"cause": "disk", "ms": 800, "object": LOG, "stack": ["vfs_fsync_[k]", "<b>"],
                "waited_for": {"pid": 1, "tid": 14, "thread": "flusher"}},
               {"cause": "cpu", "ms": 200, "stack": ["app.Handler.parse_[j]"]}]},
    {"pid": 1, "tid": 15, "thread": "cruncher", "start": 5_000_000_000, "ms": 500, "cause": "cpu",
     "stack": []},
]


def incident():
    """From 2 s to 2.8 s, handler-1 awaits a lock whose holder awaits a flusher's fdatasync.

    From 6 s, handler-2 waits as long for a lock of unknown holder. The JVM collects at 8 s.
    """
    scene = Scene("broker", seconds=10)
    scene.say("started", STARTED)
    wall, pause = scene.event("wall", "nanoseconds"), scene.event("pause", "nanoseconds")
    one, two, holder, flusher, cruncher = (scene.thread(11 + i, name) for i, name in enumerate(
        ("handler-1", "handler-2", "appender", "flusher", "cruncher")))

    def wait(thread, frames, start, end, state="sleeping", **attributes):
        scene.add(scene.stack("main", *frames), [start], wall, thread, round((end - start) * 1e9),
                  end - start, state=state, **attributes)

    def run(thread, name, start, end):
        ends = [tick / 100 for tick in range(round(start * 100) + 1, round(end * 100) + 1)]
        scene.add(scene.stack("main", name), ends, wall, thread, 10**7, state="running")

    def idle_but(thread, start, end):
        wait(thread, TAKE, 0, start, waker=cruncher,
             waker_stack=scene.stack("main", "app.Queue.offer_[j]"))
        wait(thread, TAKE, end, 10)

    idle_but(one, 1.9, 2.9)
    run(one, "app.Handler.parse_[j]", 1.9, 2)
    wait(one, ["app.Handler.put_[j]@Handler.java:7", *FUTEX], 2, 2.8, waker=holder,
         on_lock="app.Log 0x7f00", object="app.Log 0x7f00")
    run(one, "app.Handler.parse_[j]", 2.8, 2.9)
    idle_but(holder, 2, 2.8)
    wait(holder, ["app.Log.append_[j]", *FUTEX], 2, 2.75, waker=flusher, on_lock="app.Buffer 0x80")
    run(holder, "app.Log.append_[j]", 2.75, 2.8)
    idle_but(flusher, 2, 2.75)
    wait(flusher, ["app.Log.sync_[j]", "libc.so.6!fdatasync", "vfs_fsync_[k]", "io_schedule_[k]"],
         2, 2.75, "uninterruptible", object=LOG, syscall="fdatasync", waker_context="hardirq")
    idle_but(two, 6, 6.8)
    wait(two, ["app.Cache.get_[j]", *FUTEX], 6, 6.8, on_lock="app.Cache 0x90",
         waker_context="hardirq")
    run(cruncher, "app.Index.merge_[j]", 5, 10)
    scene.add(scene.stack("main", "app.Index.merge_[j]"), [8], pause, cruncher, 5 * 10**8, 0.5,
              pause_kind="gc", object="Allocation Failure")
    for tid in range(100, 130):
        wait(scene.thread(tid, f"io-{tid}"), TAKE, 0, 10)
    return scene


@pytest.fixture(scope="module")
def html(tmp_path_factory):
    folder = tmp_path_factory.mktemp("timeline")
    call(built("build/asan/kcollect"), "convert", incident().write(folder / "in.kcr"), "-o",
         folder / "out.html")
    return folder / "out.html"


@pytest.fixture
def lanes(page, html):
    return Lanes(page.open(html), (0, 10))


def window(page):
    return [float(time) for time in page.state()["window"].split("-")]


def until_window_changes(page, act):
    before = page.state().get("window")
    act()
    page.until(f"new URLSearchParams(location.hash.slice(1)).get('window') !== "
               f"{json.dumps(before)}")
    return window(page)


def check_colours(lanes):
    page = lanes.page
    assert page.shows("#timeline-view"), "a recording with contention opens on the timeline"
    assert lanes.names() == [
        "All threads (35)", "JVM pauses (1)", "cruncher tid=15", "appender tid=13",
        "flusher tid=14", "▾ handler-* (2)", "handler-1 tid=11", "handler-2 tid=12", "▸ io-* (30)"]
    assert lanes.colours("flusher", 2, 2.75) == {"disk": 1}
    assert lanes.colours("handler-1", 2, 2.8) == {"disk": 0.5}, "striped, as it is behind another"
    assert lanes.colours("handler-2", 0, 10) == {"lock": 0.1, "idle": 0.9}
    assert lanes.colours("cruncher", 5, 10) == {"cpu": 0.9, "gc": 0.1}
    assert lanes.colours("JVM pauses", 8, 8.5) == {"gc": 1}
    assert [lanes.row(name).texts[1] for name in ("All", "cruncher", "handler-1")] == [
        "52%", "50%", "2%"]
    assert lanes.row("All").texts[2] == "up to 3 busy at once"
    assert lanes.ticks()[:2] == ["14:30:02", "14:30:04"]
    assert lanes.labels("handler-1") == ["800 ms"]


def check_chain(lanes):
    page = lanes.page
    lanes.click("handler-1", 2.4)
    assert page.text("#picked").startswith("Wait at 14:30:02.250")
    assert [page.text(f"#columns article:nth-child({i})") for i in (1, 2, 3)] == [
        "handler-1 tid=11 Waited 800 ms · Disk, behind another thread In app.Handler.put:7 "
        "On app.Log 0x7f00 Woken by appender tid=13 3 native and kernel frames "
        "Handler.put Handler.java:7 main",
        "← Meanwhile appender tid=13 Waited 750 ms · Disk, behind another thread In app.Log.append "
        "Lock app.Buffer 0x80 Woken by flusher tid=14 3 native and kernel frames Log.append main",
        "← Meanwhile flusher tid=14 Waited 750 ms · Disk In app.Log.sync (fdatasync) "
        f"On {LOG} Woken by an interrupt (hardirq) 3 native and kernel frames Log.sync main"]
    canvas = page.bounds("#lanes")
    drawn = {tuple(round(each) for each in (x + canvas.x, start + canvas.y, end + canvas.y))
             for x, start, end in page.evaluate("lanes.curves")}
    wanted = [(*lanes.point(waker, time), lanes.point(waiter)[1]) for waker, waiter, time in (
        ("flusher", "appender", 2.75), ("appender", "handler-1", 2.8))]
    assert sorted(drawn) == [pytest.approx(arrow, abs=1) for arrow in wanted]


def check_zoom_and_pan(lanes):
    page = lanes.page

    def turn_wheel():
        page.do("mouse.move", *lanes.point("flusher", 2))
        page.do("keyboard.down", "Control")
        page.do("mouse.wheel", 0, -200)
        page.do("keyboard.up", "Control")

    start, end = until_window_changes(page, turn_wheel)
    assert end - start < 9 and (2 - start) / (end - start) == pytest.approx(0.2, abs=0.01)
    page.visit("view=timeline&window=1-5")
    assert until_window_changes(page, lambda: page.click("#zoom-in")) == [2, 4]
    assert until_window_changes(page, lambda: page.press("ArrowLeft")) == [1.8, 3.8]
    lanes.window = 1.8, 3.8
    assert lanes.labels("flusher") == ["750 ms · Log.sync · wal.log"]
    assert lanes.colours("flusher", 1.8, 3.8) == {"disk": 0.4, "idle": 0.6}
    axis = page.bounds("#lanes").y + 12
    ends = [(lanes.point("flusher", time)[0], axis) for time in (3, 2)]
    assert until_window_changes(page, lambda: page.drag(*ends)) == pytest.approx([2.8, 4.8],
                                                                                 abs=0.01)
    page.click("text=Show all of the time")
    lanes.window = 0, 10


def check_selection(lanes):
    page = lanes.page
    page.drag(lanes.point("handler-1", 1.9), lanes.point("handler-1", 2.9))
    assert "Selection 1.9 s – 2.9 s × from 14:30:02.150 UTC" in page.text("#ranges")
    page.click("text=Flame graph of the selection")
    assert page.graph()[2] == [("app.Handler.put", 80), ("app.Handler.parse", 20)]
    page.press("4")
    page.click("text=Compare with another range")
    page.drag(lanes.point("flusher", 4), lanes.point("flusher", 5))
    assert page.state().items() >= {"range": "1.9-2.9", "baseline": "4-5",
                                    "threads": "thread:handler-1 tid=11"}.items()
    page.drag(lanes.point("flusher", 6), lanes.point("cruncher", 7))
    assert page.state()["range"] == "6-7" and "threads" not in page.state()


def test_colours_and_chain_of_wakers(lanes, page):
    check_colours(lanes)
    assert re.match(r"Findings Show all cpu: \d+%.* disk: .*Longest waits that were not idle "
                    r"800 ms handler-1", page.text("#columns"))
    check_chain(lanes)
    page.click("text=Show only these threads")
    assert lanes.names()[2:] == ["handler-1 tid=11", "appender tid=13", "flusher tid=14"]
    page.press("Escape")
    lanes.click("handler-2", 3)
    assert re.fullmatch(r"handler-2 .* Idle .* ← Woken by cruncher tid=15 Queue.offer main",
                        page.text("#columns"))
    lanes.click("handler-2", 9)
    assert re.search("at least 3.20 s .* The recording ended first", page.text("#columns"))
    lanes.click("JVM pauses", 8.2)
    assert page.text("#columns").startswith(
        "JVM pause 500 ms · Garbage collection Allocation Failure Last thread to stop Index.merge")


def test_zoom_pan_and_selection(lanes):
    check_zoom_and_pan(lanes)
    check_selection(lanes)


def test_pools_search_and_keys(lanes, page):
    lanes.click("handler-*")
    assert lanes.names()[-2:] == ["▸ handler-* (2)", "▸ io-* (30)"]
    lanes.click("handler-*", 6.4)
    assert lanes.names()[-2] == "handler-2 tid=12", "what is picked shows in a closed pool"
    lanes.click("io-*")
    assert "io-105 tid=105" in lanes.names()

    page.visit("view=timeline")
    for text, names in (("io-12[01]", ["▾ io-* (30)", "io-120 tid=120", "io-121 tid=121"]),
                        (r"wal\.log", ["flusher tid=14"]),
                        ("Handler.parse", ["▾ handler-* (2)", "handler-1 tid=11"])):
        page.do("fill", "#search", text)
        assert lanes.names()[2:] == names
    assert "Matches in 1 of 35 threads" in page.text("#ranges")
    assert lanes.colours("handler-1", 1.9, 2.9) == {"cpu": 0.2, "idle": 0.8}
    page.press("Escape", "ArrowDown", "ArrowDown", "ArrowDown", "Enter")
    assert page.text("#columns").startswith("flusher tid=14 Waited 750 ms")
    page.press("Escape")
    page.click(".picks button")
    assert window(page) == [1.2, 3.6]
    page.visit("view=timeline&pick=s99999&window=5000-9000&pools=x&chain=1")
    assert len(lanes.names()) == 9


def with_operations(html):
    """The page as it is with the JSON of `--view slow`."""
    text = json.dumps(json.dumps({"operations": OPERATIONS})).replace("<", r"\u003c")
    path = html.with_name("slow.html")
    path.write_text(re.sub(r'^(<script id="profile".*?"operations":)""', lambda m: m[1] + text,
                           html.read_text(), flags=re.M))
    return path


def test_slow_operations(page, html):
    lanes = Lanes(page.open(with_operations(html)), (0, 10))
    assert lanes.colours("Slow operations (2)", 1, 6) == {"disk": 0.2, "cpu": 0.1}
    assert "Slowest operations 1.00 s handler-1 tid=11 · wal.log" in page.text("#columns")
    lanes.click("Slow operations", 2.5)
    assert page.text("#picked").startswith("Slow operation at 14:30:02.150 × 1.00 s in handler-1")
    assert page.text("#columns") == (
        f"800 ms · Disk, behind another thread In flusher tid=14 On {LOG} 1 kernel frame <b> "
        "200 ms · CPU app.Handler.parse")
    page.click("text=Flame graph of that time")
    assert page.graph()[2] == [("app.Handler.put", 80), ("app.Handler.parse", 20)]


def test_causes_suit_all_eyes_and_back_keeps_the_theme(lanes, page):
    for _ in "light", "dark":
        assert colours.least_difference([page.colour(name) for name in CAUSES]) > 15
        assert colours.contrast(page.colour("idle"), page.colour("page")) < 1.2
        page.click("#theme")
    page.press("1", "d")
    page.do("goBack")
    page.wait_for("#timeline-view")
    assert colours.luminance(page.colour("page")) < 0.1 and page.state()["theme"] == "dark"


def test_holder_that_sleeps(page, host):
    """Its sleep is its only wait, and so would pass for idle but for the thread behind it."""
    scene = Scene(seconds=1)
    wall, holder = scene.event("wall", "nanoseconds"), scene.thread(1, "holder")
    scene.add(scene.stack("main", "pg_sleep", "libc.so.6!nanosleep", "do_nanosleep_[k]"), [0.1],
              wall, holder, 8 * 10**8, 0.8, state="sleeping", waker_context="hardirq")
    scene.add(scene.stack("main", "commit"), [0.91], wall, holder, 10**7, state="running")
    scene.add(scene.stack("main", "update", *FUTEX), [0.1], wall, scene.thread(2, "waiter"),
              81 * 10**7, 0.81, state="sleeping", on_lock="futex", waker=holder)
    host.kcollect("convert", scene.write(host.work / "in.kcr"), "-o", "out.html")
    lanes = Lanes(page.open(host.work / "out.html"), (0, 1))
    assert lanes.colours("holder", 0.1, 0.9) == {"sleep": 1}
    lanes.click("waiter", 0.5)
    assert "Meanwhile holder tid=1 Waited 800 ms · Sleep In pg_sleep" in page.text("#columns")


@pytest.mark.thorough
def test_polled_waits_have_no_lengths(page, host):
    scene = Scene(seconds=1)
    scene.say("source", "perf")
    scene.add(scene.stack("vfs_fsync_[k]", "io_schedule_[k]"), [0.1],
              scene.event("offcpu", "nanoseconds"), scene.thread(1, "db"), 8 * 10**8, 0.8,
              state="uninterruptible")
    host.kcollect("convert", scene.write(host.work / "in.kcr"), "-o", "out.html")
    lanes = Lanes(page.open(host.work / "out.html", "view=timeline"), (0, 1))
    assert lanes.labels("db") == [] and "Longest" not in page.text("#columns")
    lanes.click("db", 0.5)
    assert page.text("#columns").startswith("db tid=1 Waiting, as polling found · Disk")


@pytest.mark.thorough
def test_local_time(page, html):
    lanes = Lanes(page.open(html, timezoneId="Asia/Kolkata"), (0, 10))
    page.click("text=Show local time")
    assert lanes.ticks()[0] == "20:00:02"


@pytest.mark.thorough
def test_idle_recording_opens_on_its_findings(page, host):
    scene = Scene(seconds=10)
    scene.add(scene.stack("main", *TAKE), [0], scene.event("wall", "nanoseconds"),
              scene.thread(1, "worker"), 10**10, 10, state="sleeping")
    host.kcollect("convert", scene.write(host.work / "in.kcr"), "-o", "out.html")
    assert "The target is idle." in page.open(host.work / "out.html").text("#findings-view")
    assert page.shows("#findings-view")
    page.press("4")
    assert page.text("#cause-legend") == "Time, by its cause: Idle The target is idle."


@pytest.mark.thorough
def test_main_flows_in_firefox(html, tmp_path):
    with firefox() as page:
        lanes = Lanes(page.open(html), (0, 10))
        assert "Firefox" in page.evaluate("navigator.userAgent")
        for check in check_colours, check_chain, check_zoom_and_pan, check_selection:
            check(lanes)

        page.visit("threadState=running").zoom("app.Index.merge")
        assert "Zoom app.Index.merge × 95.2% · 5.00 s, 500 samples" in page.text("#caption")
        page.do("goBack")
        page.until("!location.hash.includes('zoom')")
        page.do("fill", "#search", r"(\w+\.?)+parse")
        assert page.text("#matched") == "3.8% matched"
        page.click("#views >> text=Call tree")
        assert [row[0] for row in page.rows("#tree tbody")] == [
            "100%", "100%", "95.2%", "3.8%", "0.95%"]
        page.click("#views >> text=Functions")
        page.click("#functions td.name")
        assert page.rows("#callers") == [["3.8%", "200 ms", "main"]]
        page.visit("range=5-10&baseline=0-5&threadState=running&compare=amounts")
        assert page.box("app.Index.merge").texts == ["+5.00 s", "app.Index.merge"]
        assert page.do("complaints") == []

        (tmp_path / "cut.html").write_text(html.read_text()[:-5000])
        page.open(tmp_path / "cut.html", shows="body")
        assert "cut short" in page.text("body")
