# SPDX-License-Identifier: GPL-2.0-only
"""The page's call tree, folds, searches and zooms, and its pages of leaks and differences."""

import json
import re

import pytest

from browser.scene import Scene
from deps.cache import CHECKOUT, call

MS = 10**6
START = ("clone3", "start_thread", "thread_native_entry", "Thread::call_run",
         "JavaThread::thread_main_inner", "thread_entry", "JavaCalls::call_virtual",
         "JavaCalls::call_helper", "call_stub", "java.lang.Thread.run_[0]")
PARSE = "org.apache.kafka.common.requests.AbstractRequest.parseRequest"
# The elements that are cut off, by the window or by an ancestor that cannot be scrolled to them.
CUT_OFF = """[...document.querySelectorAll("button:not(.name), select, .who, #inspector h3")]
    .filter((element) => {
        const { left, right } = element.getBoundingClientRect();
        let cut = element.scrollWidth > element.clientWidth + 1 && !element.matches("select");
        for (let outer = element; outer = outer.parentElement;) {
            const box = outer.getBoundingClientRect();
            cut ||= getComputedStyle(outer).overflowX !== "visible" && right > box.right + 1;
        }
        return element.checkVisibility() && (cut || left < 0 || right > innerWidth);
    }).map((element) => element.textContent)"""


@pytest.fixture(scope="module")
def broker(tmp_path_factory):
    """100 CPU samples of 10 ms, a wait for a lock, and leaks."""
    scene = Scene("broker", seconds=10)
    cpu, lock = scene.event("cpu", "nanoseconds"), scene.event("lock", "nanoseconds")
    one, two = scene.thread(1, "worker-1"), scene.thread(2, "worker-2")
    holder = scene.thread(3, "kafka-scheduler-log-flusher-for-partition-events-17")
    serve = *START, "app.Server.serve_[j]"
    send = *serve, "app.Buffer.flush_[i]", "write", "sys_write_[k]"
    for frames, count, thread in (
        ((*serve, f"{PARSE}_[j]@AbstractRequest.java:12"), 30, one),
        ((*send, "tcp_send_[k]"), 24, one),
        ((*send, "tcp_send_[k]"), 16, two),
        ((*send, "schedule_[k]", "__schedule_[k]", "finish_task_switch.isra.0_[k]"), 10, two),
        (("server+0x12a0", "__libc_start_main", "main", "log", "write"), 20, holder),
    ):
        scene.add(scene.stack(*frames), [i / 10 for i in range(count)], cpu, thread, 10 * MS)
    scene.add(scene.stack(*serve), [5], lock, one, 800 * MS, 0.8, lock_kind="monitor", lock=0x7f00,
              lock_class="kafka.log.UnifiedLog$LogSegments", holder=holder, holder_source="read",
              holder_state="uninterruptible", holder_stack=scene.stack("main", "log"))
    leaks = scene.event("nativemem", "bytes")
    scene.add(scene.stack("main", "cache", "malloc"), [1, 3], leaks, one, 4096, size=64, unfreed=1)
    scene.add(scene.stack("main", "reply", "malloc"), [9], leaks, one, 8192, size=8192, unfreed=1)
    return scene.write(tmp_path_factory.mktemp("analysis") / "broker.html")


def labels(page):
    return [[label for label, _ in row] for row in page.graph()]


def test_usual_folds_and_shades(page, broker):
    graph = page.open(broker).graph()
    assert graph[1:3] == [[("[thread start]", 100)], [("app.Server.serve", 80), ("main", 20)]]
    assert graph[-1] == [("tcp_send", 40), ("[scheduler]", 10)]
    assert page.text("#measure").startswith("CPU time")
    page.click("#folds >> text=Thread start")
    page.click("#folds >> text=Scheduler")
    assert [row[0] for row in labels(page)[1:11]] == [*START[:-1], "java.lang.Thread.run"]
    assert labels(page)[-2][0] == "__schedule"
    native = [box for box in page.boxes() if box.colour == page.colour("native")]
    assert len({box.opacity for box in native}) >= 3
    assert len({box.opacity for box in native if box.label == "write"}) == 1


def test_folding_and_grouping_keep_the_zoom(page, broker):
    page.open(broker).zoom("write")
    for fold in "Inlined", "Thread start", "Kernel", "Inlined", "Thread start":
        page.click(f"#folds >> text={fold}")
        assert page.text("#caption").startswith("Zoom write × 50.0%"), fold
    page.do("selectOption", "#group", "thread")
    assert page.text("#caption").startswith("Zoom write × 50.0%")
    assert page.graph()[1] == [("[worker-2 tid=2]", 52), ("[worker-1 tid=1]", 48)]
    page.zoom("[kernel]")
    page.click("#folds >> text=Kernel")
    assert page.text("#caption").startswith("Zoom sys_write × 26.0%")
    page.do("selectOption", "#group", "none")
    assert page.text("#caption").startswith("Zoom sys_write × 50.0%")

    page.visit("reverse=1").zoom("app.Buffer.flush")
    page.do("selectOption", "#group", "pool")
    page.click("#folds >> text=Thread start")
    assert page.text("#caption").startswith("Zoom app.Buffer.flush × 40.0%")


def test_search_and_table_follow_the_zoom(page, broker):
    page.open(broker, "search=^write$").zoom("app.Server.serve")
    assert page.text("#matched") == "62.5% of the zoom, 70.0% of all"
    page.press("2")
    assert page.rows("#functions tbody") == [["0%", "0", "50.0%", "500 ms", "write"]]
    assert re.match("Zoom app.Server.serve .* Only these samples", page.text("#caption"))
    page.click("[aria-label='Clear: Zoom']")
    assert page.rows("#functions tbody") == [["20.0%", "200 ms", "70.0%", "700 ms", "write"]]


def test_search_finds_what_is_folded_or_pasted(page, broker):
    page.open(broker, "fold=inlined.kernel")
    for text, answer, marked in (
        ("tcp_send", "40.0% matched, with folded frames", ["[kernel]"]),
        ("Buffer.flush", "50.0% matched, with folded frames", ["app.Server.serve"]),
        ("call_stub", "80.0% matched, with folded frames", ["[thread start]"]),
        ("sys_write_[k]", "50.0% matched, with folded frames", ["[kernel]"]),
        (r"^main$|serve_\[j\]$", "100% matched", ["app.Server.serve", "main"]),
        ("parseRequest:12_[j]", "30.0% matched", ["AbstractRequest.parseRequest"]),
        ("main_[k]", "No match", []),
        (r"(\w+\.?)+Exception", "No match", []),
        (r"^(\w+\.?)+Request$", "30.0% matched", ["AbstractRequest.parseRequest"]),
        (r"(a)+\1", "Bad regex: Back-references are not supported", []),
        ("(a{999}){999}", "Bad regex: Too many repetitions", []),
    ):
        page.do("fill", "#search", text)
        assert page.text("#matched") == answer, text
        assert [box.label for box in page.boxes() if box.colour == page.colour("match")] == marked


def test_regex_equals_the_engines_own():
    counts = call("node", CHECKOUT / "tests/browser/regex_check.mjs",
                  CHECKOUT / "user/format/html/viewer/regex.js")
    assert min(map(int, counts.split())) > 2000


def test_drop_and_fold_a_function(page, broker):
    page.open(broker).hover("write")
    page.press("x")
    assert page.text("#caption").startswith("Dropped write × 100% · 300 ms, 30 samples")
    assert labels(page)[2:] == [["app.Server.serve"], [PARSE]]
    page.click("[aria-label='Clear: Dropped']")
    page.zoom("app.Server.serve")
    page.click("text=Fold into callers")
    assert page.graph()[2] == [("app.Buffer.flush", 50), ("AbstractRequest.parseRequest", 30),
                               ("main", 20)]


def test_call_tree(page, broker):
    def rows():
        return [(row[0], row[2], row[4].split()[0]) for row in page.rows("#tree tbody")]

    page.open(broker).click("#views >> text=Call tree")
    assert rows() == [
        ("100%", "0%", "▾all"), ("100%", "0%", "▾[thread"), ("80.0%", "0%", "▾Server.serve"),
        ("50.0%", "0%", "▾Buffer.flush"), ("50.0%", "0%", "▾write"), ("50.0%", "0%", "▾sys_write"),
        ("40.0%", "40.0%", "tcp_send"), ("10.0%", "10.0%", "[scheduler]"),
        ("30.0%", "30.0%", "AbstractRequest.parseRequest"), ("20.0%", "0%", "▸main")]
    page.click("#tree td[title='app.Server.serve']")
    page.press("ArrowLeft", "ArrowDown", "ArrowRight")
    assert [row[2] for row in rows()[2:]] == ["▸Server.serve", "▾main", "▸log"]
    page.press("Enter")
    assert [row[2] for row in rows()] == ["▾main", "▾log", "write"]
    page.click("#tree-actions >> text=Drop its samples")
    assert "800 ms" in page.text("#caption")
    page.visit("view=tree&search=^log$")
    assert page.text("#tree .match") == "▸log"


def test_callers_are_a_few_tabs_away(page, broker):
    page.open(broker, "view=functions").click("#functions td[title=write]")
    page.press("Tab")
    assert page.evaluate("document.activeElement.textContent") == "Graph of its callers"
    page.press("Shift+Tab", "ArrowRight", "ArrowDown", "Enter")
    assert page.text("#function h2") == "log"


def test_leaks_have_counts_and_ages(page, broker):
    page.open(broker, "event=nativemem")
    assert page.text("#measure").startswith("Leaks: bytes that were allocated during the recording")
    assert "count 129 · mean age 4.50 s · oldest 9.00 s" in page.text("#caption")
    assert "Count 128 Mean age 8.00 s Oldest 9.00 s" in page.hover("cache")
    page.press("2")
    page.click("#functions th >> text=Mean age")
    assert [row[4:] for row in page.rows("#functions tbody")] == [
        ["128", "8.00 s", "9.00 s", "cache"], ["129", "4.50 s", "9.00 s", "main"],
        ["129", "4.50 s", "9.00 s", "malloc"], ["1", "1.00 s", "1.00 s", "reply"]]
    page.visit("event=nativemem&range=2-10&reverse=1")
    assert "Count 64 Mean age 7.00 s Oldest 7.00 s" in page.hover("cache")


def recording(path, seconds, **events):
    """Each event maps its functions to their numbers of samples of 10 µs."""
    scene = Scene(seconds=seconds)
    for name, counts in events.items():
        for function, count in counts.items():
            scene.add(scene.stack("main", function), [0] * count, scene.event(name, "nanoseconds"),
                      weight=10_000)
    return scene.write(path)


def test_difference_in_time(page, host):
    """The function takes longer, and yet has a smaller share."""
    before = recording(host.work / "a.kcr", 1, cpu={"parse": 4200, "send": 1800}, wall={"x": 1},
                       lock={"put": 100, "get": 100})
    after = recording(host.work / "b.kcr", 2, lock={"put": 300, "get": 100},
                      cpu={"parse": 5100, "send": 8400})
    host.kcollect("diff", before, after, "-o", "diff.html")
    assert page.open(host.work / "diff.html").box("parse").texts[0] == "−32.2%"
    assert page.text("#mismatch") == "Only before has wall."
    page.do("selectOption", "#compare", {"label": "Compare time"})
    box = page.box("parse")
    assert (box.texts[0], box.colour) == ("+9.00 ms", page.colour("grew-1"))
    # 1.96 * sqrt(4200 + 5100) samples
    assert "+9.00 ms (+21.4%) · beyond the noise of ± 1.89 ms" in page.hover("parse")
    assert page.text("#caption").startswith("60.0 ms → 135 ms (+125%)")
    assert page.text("#mismatch").endswith("The lengths differ: 1.00 s and 2.00 s.")
    assert page.options("#event") == ["cpu", "lock"]
    page.do("selectOption", "#event", "lock")
    page.press("2")
    assert [row[:2] + row[4:] for row in page.rows("#functions tbody")[:2]] == [
        ["3.00 ms", "+2.00 ms", "put"], ["1.00 ms", "0", "get"]]

    host.kcollect("diff", before, recording(host.work / "c.kcr", 1, offcpu={"parse": 1}), "-o",
                  "diff.html")
    assert page.open(host.work / "diff.html").text("#mismatch").startswith(
        "The events differ: before is cpu (nanoseconds), after is offcpu (nanoseconds).")


@pytest.mark.parametrize("mark", ["<div><p>", *(
    pytest.param(mark, marks=pytest.mark.thorough)
    for mark in ("--page:", '"tables":', "class Flame"))])
def test_truncated_file(page, broker, tmp_path, mark):
    text = broker.read_text()
    (tmp_path / "cut.html").write_text(text[:text.index(mark)])
    page.open(tmp_path / "cut.html", shows="body")
    assert re.match("The profile cannot be shown. .* cut short", page.text("body"))
    page.do("complaints")


def test_nothing_is_cut_off_at_420_pixels(page, broker):
    page.open(broker, "event=lock&range=4-6")
    page.do("setViewportSize", {"width": 420, "height": 800})
    try:
        page.until("flame.width < 420")
        page.zoom("app.Server.serve")
        assert "kafka-scheduler-log-flusher-for-partition-events-17" in page.text("#meanwhile")
        for key in "12534":
            page.press(key)
            assert page.evaluate(CUT_OFF) == [], key
            assert page.evaluate("document.documentElement.scrollWidth") == 420
        page.click(".picks button")
        assert "kafka-scheduler" in page.text("#columns") and page.evaluate(CUT_OFF) == []
    finally:
        page.do("setViewportSize", {"width": 1280, "height": 800})


@pytest.mark.thorough
def test_leak_figures_equal_the_reports(page, host):
    scene = Scene(seconds=60)
    leaks = scene.event("nativemem", "bytes")
    for i in range(1, 200):
        scene.add(scene.stack("main", f"site{i % 3}", "malloc"), [i * 7 % 59], leaks,
                  weight=4096 + i, size=1 + i * i % 500, unfreed=1)
    path = scene.write(host.work / "leaks.kcr")
    sites = json.loads(host.kcollect("report", path, "--view", "memory", "--json").stdout)["sites"]
    page.open(scene.write(host.work / "leaks.html"), "view=functions&search=site")
    assert {row[7]: row[4:7] for row in page.rows("#functions tbody")} == {
        site["site"]: [f"{site['objects']:,}", *(f"{site[key] / 1e9:.1f} s"
                                                 for key in ("mean_age", "oldest"))]
        for site in sites}
