# SPDX-License-Identifier: GPL-2.0-only
"""Flame graphs as pictures: their boxes, words and colours."""

import re
from types import SimpleNamespace
from xml.etree import ElementTree

from browser.page import chromium
from harness import kcr

WIDTH = 1180
SVG = "{http://www.w3.org/2000/svg}"
GREY = "#e3e5ea"


class Picture:
    """`boxes` are by name, with their left edges and widths in percent, and the root's row 0."""

    def __init__(self, path):
        self.root = ElementTree.parse(path).getroot()
        self.heading = [text.text for text in self.root.findall(f"{SVG}text")]
        self.boxes = {}
        for group in self.root.findall(f"{SVG}g"):
            title, rect, *texts = group
            name, details = title.text[:-1].rsplit(" (", 1)
            bottom = self.boxes["all"].y if self.boxes else int(rect.get("y"))
            self.boxes[name] = SimpleNamespace(
                details=details, y=int(rect.get("y")), row=(bottom - int(rect.get("y"))) // 17,
                left=round((int(rect.get("x")) - 10) * 100 / WIDTH), colour=rect.get("fill"),
                width=round(int(rect.get("width")) * 100 / WIDTH),
                texts=[text.text for text in texts], dashed="stroke-dasharray" in rect.attrib)

    def places(self):
        return {name: (box.row, box.left, box.width) for name, box in self.boxes.items()}


def draw(host, *texts, options=()):
    """One collapsed text, or the difference of two."""
    names = ["before", "after"][:len(texts)]
    for name, text in zip(names, texts):
        (host.work / name).write_text(text, "utf-8", "surrogateescape")
    host.kcollect("diff" if len(texts) > 1 else "convert", *names, "-o", "out.svg", *options)
    return Picture(host.work / "out.svg")


def test_boxes_rest_on_their_callers_with_the_widest_first(host):
    picture = draw(host, "main;a_[j] 10\nmain;a_[0] 10\nmain;b;k_[k] 30\nmain;b 20\nmain 5\nz 25\n")
    assert picture.places() == {"all": (0, 0, 100), "main": (1, 0, 75), "z": (1, 75, 25),
                                "b": (2, 0, 50), "a": (2, 50, 20), "k": (3, 0, 30)}
    assert picture.boxes["b"].texts == ["b", "50.0%"]
    assert len({picture.boxes[name].colour for name in "abk"}) == 3
    assert picture.heading[-3:] == ["native", "kernel", "JIT-compiled or interpreted"]


def test_heading_says_what_was_recorded_lost_and_filtered(host):
    job = host.kcollect("convert", kcr.broker().save(host.work / "in.kcr"), "-o", "out.svg")
    picture = Picture(host.work / "out.svg")
    assert picture.heading[:2] == [
        "server", "cpu: 10.00 s in 1000 samples, 3 lost (0.3% of the time); recorded for 4.00 s "
        "from 2023-11-14T22:13:20.000Z on example"]
    assert picture.boxes["deflate"].details == "1.00 s, 10.00%"
    assert "the picture has only the event 'cpu'" in job.stderr

    host.kcollect("convert", "in.kcr", "-o", "out.svg", "--title", "A & B", "--threads",
                  "--thread", "net-1")
    picture = Picture(host.work / "out.svg")
    assert picture.heading[0] == "A & B" and "Note: filters kept 250 of 1050" in picture.heading
    assert picture.places()["[net-1 tid=101]"] == (1, 0, 100)


def test_what_is_too_small_to_draw_does_not_look_like_its_callers_own_cost(host):
    narrow = "".join(f"main;f{i} 1\n" for i in range(2000))
    assert draw(host, narrow + "main 2000\n").places() == {
        "all": (0, 0, 100), "main": (1, 0, 100), "[more]": (2, 0, 50)}
    deep = ";".join(f"f{i}" for i in range(3000))
    assert draw(host, f"main 99\n{deep} 1\n").places()["[more]"] == (6, 99, 1)
    assert draw(host, f"{deep} 1\n").places()["[more]"] == (501, 0, 100)


def test_names_lose_their_least_telling_parts_first(host):
    java = "org.apache.kafka.storage.internals.log.LogSegment.append"
    cases = [
        (java, "_[j]", 440, java),
        (java + "1", "_[j]", 130, "LogSegment.append1"),
        (java + "2", "_[j]", 100, "…gment.append2"),
        (java + "3", "_[j]", 42, "appe…"),
        ("java/util/concurrent/Pool.run", "_[j]", 70, "Pool.run"),
        ("kudu::Map<a::b, c<d>>::Find(e::f const&)", "", 80, "Map::Find"),
        ("go.etcd.io/bbolt.(*Tx).Commit", "", 100, "(*Tx).Commit"),
        ("finish_task_switch.isra.0", "_[k]", 80, "finish_tas…"),
    ]
    rest = WIDTH - sum(pixels for _, _, pixels, _ in cases)
    picture = draw(host, "".join(f"{name}{suffix} {pixels}\n" for name, suffix, pixels, _ in cases)
                   + f"rest {rest}\n")
    assert [picture.boxes[name].texts[0] for name, *_ in cases] == [case[-1] for case in cases]


def test_diff_colours_real_changes_and_keeps_what_has_gone(host):
    picture = draw(host, "m;same 400\nm;gone 200\nm;up 100\nm;down 300\n",
                   "m;same 810\nm;new 400\nm;up 590\nm;down 200\n")
    boxes = picture.boxes
    assert {name: (box.width, box.texts[1:]) for name, box in boxes.items()} == {
        "all": (100, []), "m": (100, []), "same": (40, []), "gone": (10, ["-20.0%"]),
        "new": (10, ["+20.0%"]), "up": (20, ["+19.5%"]), "down": (20, ["-20.0%"])}
    warm = {name: box.colour[1:3] > box.colour[5:] for name, box in boxes.items()
            if box.colour != GREY}
    assert warm == {"new": True, "up": True, "gone": False, "down": False}
    assert [name for name, box in boxes.items() if box.dashed] == ["gone"]
    assert boxes["up"].details == "10.00% before, 29.50% after"
    assert picture.heading[1:3] == ["Before: before, 1000 samples", "After: after, 2000 samples"]


def test_diff_without_numbers_of_samples_says_that_it_tests_nothing(host):
    picture = draw(host, "a 1.5\nb 8.5\n", "a 5.5\nb 4.5\n")
    assert picture.boxes["a"].colour != GREY == picture.boxes["all"].colour
    assert any("may be chance" in line for line in picture.heading)


def test_empty_profile_is_a_picture_too(host):
    assert list(draw(host, "a 1\n", options=("--include", "b")).boxes) == ["all"]


ODD = ["</text><script>alert(1)</script>&amp", "]]>\uffff\udcff\x1b", "日本語の関数" * 40, "W" * 70000]


def test_names_stay_text(host):
    picture = draw(host, "".join(f"{name} 1\n" for name in ODD), options=("--title", "<\x01\udcff"))
    assert {element.tag[len(SVG):] for element in picture.root.iter()} == {
        "svg", "g", "title", "rect", "text"}
    assert {ODD[0], "]]>\ufffd\\xff\\x1b"} < picture.boxes.keys()
    assert picture.heading[0] == r"<\x01\xff"
    assert (host.work / "out.svg").stat().st_size < 5000


def test_in_a_browser_all_text_stays_inside_its_box(host):
    names = [*ODD, *(f"app.SomeLongClassName{i}.someLongMethodName_[j]" for i in range(30))]
    draw(host, "".join(f"main;{name} {34 - i}\n" for i, name in enumerate(names)) +
         "".join(f"main;{ODD[0]};{name} 9\n" for name in ODD), options=("--title", "W" * 300))
    with chromium() as page:
        page.do("open", (host.work / "out.svg").as_uri(), "", {}, False)
        room = page.evaluate(re.sub(r"\s+", " ", """
            [...document.querySelectorAll("text")].map(text => {
                const outer = text.parentNode.querySelector("rect").getBBox();
                const inner = text.getBBox(), next = text.nextSibling?.getBBox?.();
                return (next ? next.x : outer.x + outer.width) - inner.x - inner.width;
            })"""))
    assert len(room) > 20 and min(room) >= 0
