# SPDX-License-Identifier: GPL-2.0-only
"""The HTML page in Chromium, on profiles whose every figure is known."""

import random
import re
from collections import Counter

import pytest

from browser import colours
from browser.scene import Scene

RUN = "main", "app.Server.run_[j]"
TICK = 10_000_000
WHOLE = [
    [("all", 100)],
    [("main", 100)],
    [("app.Server.run", 70), ("collect", 30)],
    [("app.Server.parse", 40), ("app.Server.send", 20), ("app.Server.log", 10), ("mark", 30)],
    [("app.Buffer.flush", 20), ("write", 10), ("mark", 30)],
    [("write", 20), ("sys_write", 10)],
    [("sys_write", 20)],
    [("tcp_send", 20)],
]
HOSTILE = ["</script><script>alert(1)</script>", "<!--<script>", "<img src=x onerror=alert(1)>",
           "\"'\\&amp;`${x}`", "{{script}}", "foo<[u8; 2]>", "__proto__", "日本語🔥", "all"]


def evenly(count, start, end):
    return [start + (end - start) * (i + 0.5) / count for i in range(count)]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """1,000 samples in 10 s. Halfway, logging ends, parsing falls and collection begins."""
    scene = Scene("java (pid 7)", seconds=10)
    cpu, offcpu = scene.event("cpu", "nanoseconds"), scene.event("offcpu", "nanoseconds")
    alloc = scene.event("alloc", "bytes")
    scene.event("lock", "nanoseconds")
    one, two = scene.thread(11, "worker-1"), scene.thread(12, "worker-2")
    collector = scene.thread(13, "GC Thread#0")
    send = scene.stack(*RUN, "app.Server.send_[j]", "app.Buffer.flush_[i]", "write",
                       "sys_write_[k]", "tcp_send_[k]")
    for stack, times, thread in (
        (scene.stack(*RUN, "app.Server.parse_[j]@Server.java:10"), evenly(300, 0, 5), one),
        (scene.stack(*RUN, "app.Server.parse_[0]@Server.java:20"), evenly(100, 5, 10), one),
        (send, evenly(200, 0, 10), two),
        (scene.stack(*RUN, "app.Server.log_[1]", "write", "sys_write_[k]"), evenly(100, 0, 5), one),
        (scene.stack("main", "collect", "mark", "mark"), evenly(300, 5, 10), collector),
    ):
        scene.add(stack, times, cpu, thread, TICK)
    scene.add(send, [1], offcpu, two, 6_000_000_000, state="sleeping")
    scene.add(scene.stack("main", "sync"), [2, 3], offcpu, one, 1_000_000_000,
              state="uninterruptible")
    scene.add(send, [1, 2, 3], alloc, two, 1 << 20)
    scene.say("note", "the clock was slow", "wind it up")
    return scene.write(tmp_path_factory.mktemp("viewer") / "server.html")


def convert(host, text, *options):
    (host.work / "in.collapsed").write_text(text)
    host.kcollect("convert", "in.collapsed", "-o", "out.html", *options)
    return host.work / "out.html"


def difference(host, before, after):
    (host.work / "old.collapsed").write_text(before)
    (host.work / "new.collapsed").write_text(after)
    host.kcollect("diff", "old.collapsed", "new.collapsed", "-o", "diff.html")
    return host.work / "diff.html"


def test_widths_colours_and_legend(page, server):
    assert page.open(server).graph() == WHOLE
    for label, kind in {"main": "native", "app.Server.parse": "jit", "app.Server.log": "c1",
                        "app.Buffer.flush": "inlined", "tcp_send": "kernel"}.items():
        assert page.box(label).colour == page.colour(kind)
    assert page.text("#legend") == ("JIT-compiled 30.0% Inlined C1-compiled Interpreted 10.0% "
                                    "Native 30.0% Kernel 30.0%")
    assert page.hover("app.Server.parse") == (
        "app.Server.parse Total 40.0% ± 3.0% · 4.00 s, 400 samples "
        "Self 40.0% ± 3.0% · 4.00 s, 400 samples Code JIT-compiled · 75.0% Interpreted · 25.0% "
        "Source Server.java:10 · 75.0% Server.java:20 · 25.0%")


def test_zoom_and_back(page, server):
    page.open(server, reducedMotion="no-preference").zoom("collect")
    page.until("flame.boxes.length === 5 && flame.boxes[4].x === 0")
    assert page.graph() == [[(name, 100)] for name in ("all", "main", "collect", "mark", "mark")]
    assert "Of the zoom 100%" in page.hover("mark")
    assert "Zoom collect × 30.0% · 3.00 s, 300 samples" in page.text("#caption")
    page.do("goBack")
    page.until("flame.boxes[3].x === Math.round(0.7 * flame.width)")
    assert page.graph() == WHOLE


def test_search(page, server):
    page.open(server).press("/")
    page.do("keyboard.type", "WRITE|mark")
    assert page.text("#matched") == "30.0% matched"
    page.do("fill", "#search", "^(write|mark)$")
    assert page.text("#matched") == "60.0% matched"
    assert Counter(box.label for box in page.boxes() if box.colour == page.colour("match")) == {
        "write": 2, "mark": 2}
    for position, share in enumerate(("mark × 30.0%", "write × 20.0%", "write × 10.0%"), 1):
        page.press("Enter")
        assert share in page.text("#caption")
        assert page.text("#matched").endswith(f"{position} of 3")
    page.click("[aria-label='Clear: Zoom']")
    for text, answer in (("server.PARSE", "No match"), ("server.parse", "40.0% matched"),
                         ("(", "Bad regex: Unterminated group")):
        page.do("fill", "#search", text)
        assert page.text("#matched") == answer


def test_match_too_narrow_to_draw(page, host):
    page.open(convert(host, "main;wide 99999\nmain;tiny;needle 1\nmain;also 1\n"), "search=needle")
    assert page.text("#matched") == "<0.01% matched"
    assert [box.colour for box in page.boxes()].count(page.colour("match")) == 1
    page.click("#next-match")
    assert page.graph()[-2:] == [[("tiny", 100)], [("needle", 100)]]


def test_match_out_of_sight(page, host):
    page.open(convert(host, "main;" + "deep;" * 100 + "needle 1\nmain;wide 3\n"), "search=needle")
    mark, = (box for box in page.boxes() if box.colour == page.colour("match"))
    assert (mark.x, mark.y) == (page.box("deep").x, 0)


def test_crowd_of_narrow_functions(page, host):
    page.open(convert(host, "main;wide 3000\n" + "".join(f"main;f{i} 1\n" for i in range(3000))))
    assert page.graph()[2] == [("wide", 50), ("3,000 narrower functions", 50)]
    assert "Total 50.0%" in page.hover("3,000 narrower functions")


def test_long_names_lose_their_start(page, host):
    package, long = "a." * 200, "X" * 400
    page.open(convert(host, f"{package}Queue.send_[j];{package}{long}Filter.send_[j];"
                            f"ns::Map<{long}, ns::Key>::find;read{long} 1\n"))
    java, long_class, template, plain = (row[0][0] for row in page.graph()[1:])
    assert (java, template) == ("Queue.send", "Map::find")
    assert re.fullmatch("…X+Filter.send", long_class) and re.fullmatch("readX+…", plain)


def test_reverse_and_flip(page, server):
    page.open(server).click("#reverse")
    assert page.graph()[1:4] == [
        [("app.Server.parse", 40), ("mark", 30), ("tcp_send", 20), ("sys_write", 10)],
        [("app.Server.run", 40), ("mark", 30), ("sys_write", 20), ("write", 10)],
        [("main", 40), ("collect", 30), ("write", 20), ("app.Server.log", 10)]]
    assert page.box("all").y < page.box("mark").y
    page.click("#flip")
    assert page.box("all").y > page.box("mark").y


def test_merged_calls(page, server):
    page.open(server).hover("write")
    page.press("m")
    assert page.graph() == [[("write", 100)], [("sys_write", 100)], [("tcp_send", 67)]]
    page.press("r")
    assert page.graph()[1] == [("app.Buffer.flush", 67), ("app.Server.log", 33)]


def test_function_table(page, server):
    page.open(server).click("#views >> text=Functions")
    assert page.rows("#functions tbody")[:2] == [
        ["40.0%", "4.00 s", "40.0%", "4.00 s", "Server.parse app"],
        ["30.0%", "3.00 s", "30.0%", "3.00 s", "mark"]]
    for heading, first in (("Total", "main"), ("Function", "Buffer.flush app"),
                           ("Function", "write")):
        page.click(f"#functions th >> text={heading}")
        assert page.rows("#functions tbody")[0][-1] == first
    assert page.ask("td[title='app.Server.log'] .swatch", "style.backgroundColor") == "var(--c1)"
    page.click("#functions td[title=write]")
    assert page.rows("#callers") == [["20.0%", "2.00 s", "Buffer.flush app"],
                                     ["10.0%", "1.00 s", "Server.log app"]]
    assert page.rows("#callees") == [["30.0%", "3.00 s", "sys_write"]]
    page.do("fill", "#search", "parse")
    assert len(page.rows("#functions tbody")) == 1
    page.click("#functions td.name")
    assert page.rows("#lines") == [["30.0%", "3.00 s", "Server.java:10"],
                                   ["10.0%", "1.00 s", "Server.java:20"]]
    page.click("text=Graph of its callers")
    assert page.graph() == [[("app.Server.parse", 100)], [("app.Server.run", 100)], [("main", 100)]]


def test_table_equals_a_plain_count(page, host):
    """On random stacks that are full of recursion."""
    chance = random.Random(5)
    stacks = [(chance.choices("abcdefghijklmnop", k=chance.randint(1, 12)), chance.randint(1, 9))
              for _ in range(100)]
    own, total, calls = Counter(), Counter(), Counter()
    for frames, count in stacks:
        own[frames[-1]] += count
        total.update(dict.fromkeys(frames, count))
        calls.update(dict.fromkeys((b for a, b in zip(frames, frames[1:]) if a == "a"), count))
    text = "".join(f"{';'.join(frames)} {count}\n" for frames, count in stacks)
    page.open(convert(host, text), "view=functions").click("td[title=a]")
    assert {row[4]: (int(row[1]), int(row[3])) for row in page.rows("#functions tbody")} == {
        name: (own[name], total[name]) for name in total}
    page.click("#callees button")
    assert {row[2]: int(row[1]) for row in page.rows("#callees")} == calls


def test_time_range(page, server):
    page.open(server).drag_time(0.5, 1)
    assert "Selection 5 s – 10 s" in page.text("#ranges")
    assert page.graph()[2] == [("collect", 60), ("app.Server.run", 40)]
    page.click("text=Magnify")
    page.drag_time(0, 0.4)
    assert "Selection 5 s – 7 s" in page.text("#ranges")
    assert "200 samples" in page.text("#caption")
    page.press("Escape")
    assert page.graph() == WHOLE


def test_heatmap_shows_when_matches_ran(page, server):
    page.open(server, "search=collect")
    lit = [box.x for box in page.boxes("heatmap") if box.colour == page.colour("match")]
    width = page.bounds("#heatmap").width
    assert min(lit) == pytest.approx(width / 2, abs=1) and max(lit) > 0.9 * width


def test_two_ranges_compared(page, server):
    page.open(server).drag_time(0.5, 1)
    page.click("text=Compare with another range")
    page.drag_time(0, 0.5)
    assert page.box("collect").texts == ["+60.0%", "collect"]
    assert page.box("app.Server.parse").texts == ["−40.0%", "app.Server.parse"]
    assert page.box("app.Server.send").colour == page.colour("noise")
    assert "Baseline 60.0% · 3.00 s, 300 samples Selection 20.0%" in page.hover("app.Server.parse")
    compared = page.graph()
    page.click("[aria-label='Clear: Selection']")
    assert page.graph() == compared, "a baseline alone is compared with the rest"


def test_differential_graph(page, host):
    before = "main;steady 3000\nmain;wobbly 2000\nmain;less 3000\nmain;gone 2000\n"
    after = "main;steady 300\nmain;wobbly 210\nmain;less 190\nmain;added 300\n"
    page.open(difference(host, before, after))
    assert page.text("#title") == "old.collapsed → new.collapsed"
    for label, colour in {"steady": "noise", "wobbly": "noise", "less": "shrank-2",
                          "gone": "shrank-3", "added": "grew-3"}.items():
        box = page.box(label)
        assert (box.colour, box.hatched) == (page.colour(colour), label == "gone")
    assert "−20.0%, removed" in page.hover("gone")
    # 1.96 * sqrt(0.2 * 0.8 / 10000 + 0.21 * 0.79 / 1000)
    assert "+1.0% · within the noise of ± 2.6%" in page.hover("wobbly")
    page.do("selectOption", "#width", "new")
    assert page.graph()[2] == [("added", 30), ("steady", 30), ("wobbly", 21), ("less", 19)]
    page.click("#views >> text=Functions")
    assert [row[1::3] for row in page.rows("#functions tbody")[:3]] == [
        ["+30.0%", "added"], ["−20.0%", "gone"], ["−11.0%", "less"]]


def test_events_and_attributes(page, server):
    page.open(server).do("selectOption", "#event", "alloc")
    assert "3.00 MiB, 3 samples" in page.text("#caption")
    page.do("selectOption", "#event", "offcpu")
    page.do("selectOption", "#group", "by:state")
    assert page.graph()[1] == [("[state: sleeping]", 75), ("[state: uninterruptible]", 25)]
    page.do("selectOption", "#event", "lock")
    assert page.text("#nothing").startswith("No samples of lock")


def test_threads_and_pools(page, server):
    page.open(server).do("selectOption", "#group", "pool")
    assert page.graph()[1] == [("[worker-*]", 70), ("[GC Thread#*]", 30)]
    page.do("selectOption", "#group", "thread")
    page.do("selectOption", "#threads", {"label": "worker-* · 2 threads · 70.0%"})
    assert page.graph()[1] == [("[worker-1 tid=11]", 71), ("[worker-2 tid=12]", 29)]
    page.do("selectOption", "#threads", "thread:GC Thread#0 tid=13")
    assert "300 samples" in page.text("#caption")
    page.drag_time(0, 0.5)
    assert page.text("#nothing").startswith("No samples match")
    page.click("text=Clear the filters")
    assert "1,000 samples" in page.text("#caption")


def test_folding(page, server):
    page.open(server).click("#folds >> text=Kernel")
    assert page.graph()[5:] == [[("write", 20), ("[kernel]", 10)], [("[kernel]", 20)]]
    page.click("#folds >> text=Inlined")
    assert page.graph()[4:] == [[("write", 20), ("write", 10), ("mark", 30)],
                                [("[kernel]", 20), ("[kernel]", 10)]]
    page.click("#folds >> text=Native")
    assert page.graph()[1:3] == [[("[native]", 100)], [("app.Server.run", 70)]]


def test_quality(page, server):
    page.open(server)
    assert page.do("title") == "java (pid 7) · kcollect"
    assert page.text("#summary").startswith("1,006 samples in 10.00 s, 0 lost")
    page.click("text=1 warning")
    assert "the clock was slow; wind it up" in page.text("#details-view")
    assert "offcpu 8.00 s, 3 samples, 0 lost" in page.text("#details-view")


def test_keyboard(page, server):
    page.open(server, permissions=["clipboard-read", "clipboard-write"])
    page.press("ArrowUp", "ArrowUp", "ArrowRight", "c")
    assert page.text("#tooltip").startswith("collect Total 30.0%")
    assert page.evaluate("navigator.clipboard.readText()") == "collect"
    page.press("Enter")
    assert page.graph()[2] == [("collect", 100)]
    page.press("Backspace")
    assert "Zoom main" in page.text("#caption")
    page.press("Escape", "?")
    assert page.graph() == WHOLE and page.shows("#help")
    page.press("Escape")
    page.do("focus", "#heatmap")
    page.press("ArrowRight", "ArrowRight", "Shift+ArrowRight")
    assert "Selection 0.1 s – 0.3 s" in page.text("#ranges")
    page.press("2")
    page.do("focus", "#functions tbody tr")
    page.press("ArrowDown", "Enter")
    assert page.text("#function h2") == "sys_write"


def test_url_holds_the_view(page, server):
    page.open(server).drag_time(0, 0.5)
    page.do("selectOption", "#group", "thread")
    page.click("#folds >> text=Kernel")
    page.zoom("[worker-1 tid=11]")
    page.press("i", "d")
    page.do("fill", "#search", "log|&=#%")
    seen = page.boxes(), page.text("#app")
    page.open(server, page.do("url").partition("#")[2])
    assert (page.boxes(), page.text("#app")) == seen


def test_nonsense_in_url(page, server):
    page.open(server, "zoom=x.y&range=9-1&baseline=a&event=%zz&merge=?&view=x&window=0-1e300"
                      "&group=x&fold=constructor.marker&sort=-&width=1&function=__proto__"
                      "&drop=..x&keep=x&pick=s9e9&case=-1&compare=amounts&pools=%2B&clock=x")
    assert page.graph() == WHOLE


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_colours_suit_all_eyes(page, server, scheme):
    page.open(server, colorScheme=scheme)
    assert (colours.luminance(page.colour("page")) < 0.1) == (scheme == "dark")
    assert page.box("main").colour == page.colour("native")
    kinds = "native kernel jit inlined c1 interpreted marker".split()
    for names in (kinds, ["noise", "grew-1", "shrank-1"], ["noise", "grew-3", "shrank-3"]):
        fills = [page.colour(name) for name in names]
        assert colours.least_difference(fills) > 10, names
        assert min(colours.contrast(fill, page.colour("label")) for fill in fills) >= 4.5, names
    page.click("#theme")
    assert (colours.luminance(page.colour("page")) < 0.1) == (scheme == "light")


def test_names_stay_text(page, tmp_path):
    scene = Scene(HOSTILE[0], seconds=1)
    event = scene.event(HOSTILE[2], "count")
    scene.add(scene.stack(*(f"{name}@{name}:1" for name in HOSTILE)), [0.5], event,
              scene.thread(1, HOSTILE[2]), state=HOSTILE[1])
    scene.say("note", HOSTILE[0], HOSTILE[2])
    page.open(scene.write(tmp_path / "hostile.html"), "group=thread")
    assert [row[0][0] for row in page.graph()] == ["all", f"[{HOSTILE[2]} tid=1]", *HOSTILE]
    assert page.text("#title") == HOSTILE[0]
    assert page.hover(HOSTILE[2]).endswith(f"Source {HOSTILE[2]}:1")
    page.do("fill", "#search", "<[u8; 2")
    assert page.text("#matched") == "100% matched as plain text"
    page.do("fill", "#search", "")
    page.click("#views >> text=Functions")
    assert {row[-1] for row in page.rows("#functions tbody")} > set(HOSTILE)
    page.click("#notes")
    assert f"{HOSTILE[0]}; {HOSTILE[2]}" in page.text("#details-view")
    assert page.evaluate("[document.scripts.length, document.images.length]") == [3, 0]
    assert (tmp_path / "hostile.html").read_bytes().isascii()


def test_policy_lets_no_other_script_run(page, server, tmp_path):
    altered = tmp_path / "altered.html"
    altered.write_text(server.read_text().replace("<body>", "<body><script>ran = 1</script>"))
    assert page.open(altered).evaluate("'ran' in window") is False
    assert "Content Security Policy" in "".join(page.do("complaints"))


def test_columns_of_many_pieces(page, host):
    """Random weights are stored plain, and a column of 100,000 is inflated in several steps."""
    chance, scene = random.Random(1), Scene(seconds=5000)
    scene.event("cpu", "count")
    stacks, sums = [scene.stack(name) for name in "abc"], Counter()
    for i in range(100_000):
        which, weight = chance.randrange(3), chance.randrange(1, 1 << 32)
        scene.add(stacks[which], [i / 20], weight=weight)
        sums["abc"[which]] += weight * (i >= 60_000)
    page.open(scene.write(host.work / "large.html"), "range=3000-5000")
    for name, weight in sums.items():
        assert f"{weight:,}" in page.hover(name)


def test_five_thousand_frames(page, host):
    page.open(convert(host, ";".join(f"f{i}" for i in range(5000)) + " 3\nf0;f1 1\n"))
    assert page.graph()[1:4] == [[("f0", 100)], [("f1", 100)], [("f2", 75)]]
    assert re.fullmatch(r"↑ 4,9\d\d more rows", page.text("#deeper"))
    page.click("#deeper")
    page.until("flame.boxes[0].texts[0] !== 'all'")
    page.hover("f40")
    page.do("mouse.wheel", 0, -1_000_000)
    page.until("flame.boxes.at(-1).texts[0] === 'f4999'")
    assert not page.shows("#deeper")
    page.zoom("f4990")
    page.do("reload")
    page.wait_for("#app")
    assert page.graph()[-1] == [("f4999", 100)] and "Zoom f4990" in page.text("#caption")
    page.press("Escape", "r")
    assert page.graph()[1] == [("f4999", 75), ("f1", 25)]
    page.press("2")
    assert page.text("#listing-end") == "200 of 5,000. Show more"


def test_narrow_window_and_fine_pixels(page, server):
    page.open(server, viewport={"width": 380, "height": 700}, deviceScaleFactor=2)
    assert page.evaluate("flame.width") == 2 * page.bounds("#flame").width
    assert page.graph()[2] == WHOLE[2]
    assert page.bounds("#flame").height > 300
    for key in "123":
        page.press(key)
        assert page.evaluate("document.documentElement.scrollWidth") == 380
    page.press("1")
    page.do("setViewportSize", {"width": 1280, "height": 800})
    page.until("flame.width > 2000")
    assert page.graph() == WHOLE


def test_empty_states(page, host, tmp_path):
    page.open(Scene().write(tmp_path / "empty.html"))
    assert page.text("#nothing").startswith("No samples The target may have been idle")
    page.press("2", "3", "1", "ArrowUp", "r", "n")
    page.open(convert(host, "main 1\n", "--title", "Mine"), "range=1-2")
    assert page.text("#title") == "Mine"
    assert page.text("#overview").startswith("No timeline")
    assert page.graph() == [[("all", 100)], [("main", 100)]]


def test_browser_without_native_base64(page, server):
    page.open(server, locale="en-GB")  # With settings of its own, it gets a tab of its own.
    page.do("addInitScript", "delete Uint8Array.fromBase64")
    page.do("reload")
    page.wait_for("#app")
    assert page.evaluate("'fromBase64' in Uint8Array") is False
    assert page.graph() == WHOLE


def test_damaged_page(page, server, tmp_path):
    damaged = tmp_path / "damaged.html"
    damaged.write_text(re.sub("<div><p>....", "<div><p>", server.read_text(), count=1))
    page.open(damaged, shows="body")
    page.until("startup.innerText.startsWith('The profile cannot be shown')")
    assert page.do("complaints")


def test_recording_equals_its_collapsed_text(page, host):
    target = host.start_workload("split")
    profile = host.profile("--pid", target.pid, "-F", 499, "-d", "1s", "-o", "out.html")
    page.open(host.work / "out.html", "search=^sixty$")
    shown = float(page.text("#matched").partition("%")[0])
    assert shown == pytest.approx(profile.share("sixty"), abs=0.5)
    assert page.hover("sixty").endswith("/split")
    assert page.shows("#heatmap")
