# SPDX-License-Identifier: GPL-2.0-only
"""Reads what the page's timeline has drawn, and points at it."""

from types import SimpleNamespace

CAUSES = ("cpu gc safepoint disk page-fault network lock sleep runqueue throttled unknown idle"
          .split())
# Counts the pixels of each colour in a rectangle. Stripes have paler pixels, which are left out.
COUNT_PIXELS = """(() => {
    // Chromium warns if the page's own canvas is read often.
    const copy = new OffscreenCanvas(lanes.width, lanes.height).getContext("2d"), counts = {};
    copy.drawImage(lanes, 0, 0);
    const { data } = copy.getImageData(%d, %d, %d, %d);
    for (let at = 0; at < data.length; at += 4) {
        const colour = data[at] << 16 | data[at + 1] << 8 | data[at + 2];
        if (data[at + 3] === 255)
            counts[colour] = (counts[colour] ?? 0) + 1;
    }
    return counts;
})()"""


class Lanes:
    """Times are in seconds. `window` is the time that the timeline is known to show."""

    def __init__(self, page, window):
        self.page, self.window = page, window

    def rows(self):
        """The boxes of the names in view, from the top. Their texts are the name and CPU use."""
        boxes = self.page.evaluate(
            "lanes.boxes.filter((box) => !box.x && box.texts.length && box.width < lanes.width)")
        return sorted((SimpleNamespace(**box) for box in boxes), key=lambda box: box.y)

    def names(self):
        return [box.texts[0] for box in self.rows()]

    def row(self, name):
        found = [box for box in self.rows() if box.texts[0].lstrip("▸▾ ").startswith(name)]
        assert found, f"no {name} among {self.names()}"
        return found[0]

    def ticks(self):
        return [box.texts[0] for box in self.page.boxes("lanes") if box.y == 5 and box.texts]

    def labels(self, name):
        row = self.row(name)
        return [box.label for box in self.page.boxes("lanes")
                if box.x > 0 and box.texts and row.y <= box.y < row.y + row.height]

    def _x_of(self, seconds, row, canvas):
        start, end = self.window
        return row.width + (canvas.width - row.width) * (seconds - start) / (end - start)

    def point(self, name, seconds=None):
        """A time in a row, or else the row's name."""
        row, canvas = self.row(name), self.page.bounds("#lanes")
        x = 20 if seconds is None else self._x_of(seconds, row, canvas)
        return canvas.x + x, canvas.y + row.y + row.height / 2

    def click(self, name, seconds=None):
        self.page.do("mouse.click", *self.point(name, seconds))

    def colours(self, name, start, end):
        """Each cause's share of the lowest line of pixels in a row, which labels leave alone."""
        row, canvas = self.row(name), self.page.bounds("#lanes")
        first, last = (round(self._x_of(time, row, canvas)) for time in (start, end))
        counts = self.page.evaluate(COUNT_PIXELS % (first, row.y + row.height - 3, last - first, 1))
        shares = {cause: counts.get(str(int(colour[1:], 16)), 0) / (last - first)
                  for cause, colour in self.page.colours(CAUSES).items()}
        return {cause: round(share, 1) for cause, share in shares.items() if share > 0.05}
