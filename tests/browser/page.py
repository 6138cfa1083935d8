# SPDX-License-Identifier: GPL-2.0-only
"""The viewer in a browser. Tests use the pointer and the keyboard, and read what was drawn."""

import contextlib
import json
import os
import shutil
import subprocess
import time
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import parse_qsl

from deps import npm
from deps.cache import RigError

WINDOW = {"width": 1280, "height": 800}


class Page:
    def __init__(self, driver):
        self.driver = driver

    def do(self, method, *args):
        """Call a method of Playwright's page, such as `click` or `mouse.move`."""
        print(json.dumps([method, *args]), file=self.driver.stdin, flush=True)
        reply = json.loads(self.driver.stdout.readline() or '{"error": "the browser is gone"}')
        if "error" in reply:
            raise RigError(reply["error"])
        return reply["result"]

    def open(self, path, fragment="", watch=True, shows="#app", **options):
        """The options are those of a Playwright context."""
        self.do("open", Path(path).as_uri(), fragment,
                {"viewport": WINDOW, "reducedMotion": "reduce", **options}, watch)
        self.wait_for(shows)
        return self

    def visit(self, fragment=""):
        """Show another view of the same page, which is much cheaper than opening it again."""
        self.evaluate(f"""history.pushState(null, "", {json.dumps("#" + fragment)});
                          dispatchEvent(new PopStateEvent("popstate"))""")
        return self

    def state(self):
        """The fields of the URL's fragment."""
        return dict(parse_qsl(self.evaluate("location.hash.slice(1)")))

    def evaluate(self, expression):
        return self.do("evaluate", expression)

    def until(self, expression):
        """Playwright's own way of waiting is against the page's security policy."""
        deadline = time.monotonic() + 60
        while not self.evaluate(expression):
            assert time.monotonic() < deadline, f"never true: {expression}"
            time.sleep(0.05)

    def wait_for(self, selector):
        self.until(f"document.querySelector({json.dumps(selector)}).checkVisibility()")

    def ask(self, selector, member):
        return self.evaluate(f"document.querySelector({json.dumps(selector)}).{member}")

    def text(self, selector):
        """What shows of an element, with single spaces."""
        return " ".join(self.ask(selector, "innerText").split())

    def shows(self, selector):
        return self.ask(selector, "checkVisibility()")

    def click(self, selector):
        self.do("click", selector)

    def press(self, *keys):
        for key in keys:
            self.do("keyboard.press", key)

    def rows(self, selector):
        """The text of each cell of each row."""
        return self.evaluate(f"[...document.querySelectorAll({json.dumps(selector + ' tr')})]"
                             ".map(row => [...row.cells].map(cell => cell.textContent))")

    def bounds(self, selector):
        return SimpleNamespace(**self.ask(selector, "getBoundingClientRect().toJSON()"))

    def colour(self, name):
        return self.evaluate(f"getComputedStyle(document.body).getPropertyValue('--{name}')")

    def colours(self, names):
        return dict(zip(names, self.evaluate(
            f"{json.dumps(names)}.map((name) => "
            "getComputedStyle(document.body).getPropertyValue('--' + name))")))

    def boxes(self, canvas="flame"):
        """The rectangles on a canvas, in the order of drawing."""
        return [SimpleNamespace(**box, label=(box["texts"] or [""])[-1])
                for box in self.evaluate(f"{canvas}.boxes")]

    def box(self, label):
        """The first with this label."""
        boxes = self.boxes()
        found = [box for box in boxes if box.label == label]
        assert found, f"no {label} among {[box.label for box in boxes]}"
        return found[0]

    def graph(self):
        """From the root outwards, each row's labels with their percentages of the width."""
        rows, full = {}, self.bounds("#flame").width
        for box in self.boxes():
            rows.setdefault(box.y, []).append((box.label, round((box.width + 1) / full * 100)))
        return list(rows.values())

    def point_at(self, label):
        box, canvas = self.box(label), self.bounds("#flame")
        return canvas.x + box.x + box.width / 2, canvas.y + box.y + box.height / 2

    def hover(self, label):
        """Return the tooltip."""
        self.do("mouse.move", *self.point_at(label))
        return self.text("#tooltip")

    def zoom(self, label):
        self.do("mouse.click", *self.point_at(label))

    def drag(self, start, end):
        self.do("mouse.move", *start)
        self.do("mouse.down")
        self.do("mouse.move", *end)
        self.do("mouse.up")

    def drag_time(self, start, end):
        """Drag over the heatmap, between two fractions of its width."""
        canvas = self.bounds("#heatmap")
        self.drag((canvas.x + canvas.width * start + 2, canvas.y + 20),
                  (canvas.x + canvas.width * end - 2, canvas.y + 30))

    def options(self, menu):
        return self.evaluate(f"[...document.querySelector('{menu}').options].map((o) => o.text)")


@contextlib.contextmanager
def launch(name, command, group):
    """Yield a Page, which shows one file at a time."""
    program = os.environ.get(name.upper()) or shutil.which(command)
    if not program:
        raise RigError(f"{command} is missing: run tests/deps/install {group}")
    with subprocess.Popen(["node", Path(__file__).with_name("driver.js"), name, program], text=True,
                          env=os.environ | {"NODE_PATH": str(npm.node_modules())},
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as driver:
        yield Page(driver)


def chromium():
    return launch("chromium", "chromium", "browser")


def firefox():
    return launch("firefox", "firefox-esr", "thorough")
