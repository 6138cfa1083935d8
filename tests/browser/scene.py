# SPDX-License-Identifier: GPL-2.0-only
"""Profiles whose every sample is known, with times and threads, which collapsed text lacks."""

import re

from deps.cache import call
from harness.lab import built

# As enum kc_frame_kind and enum kc_weight_unit number them.
KINDS = {None: 0, "k": 1, "j": 2, "1": 3, "0": 4, "i": 5}
UNITS = {"count": 0, "nanoseconds": 1, "bytes": 2}
FRAME = re.compile(r"(.*?)(?:_\[(\w)\])?(?:@(.*):(\d+))?", re.DOTALL)


class Scene:
    """A script for scene.c: lines of a verb and its fields. Rows are numbered as they appear."""

    def __init__(self, target="", seconds=0):
        self.lines = []
        self.rows = {"event": {}, "thread": {None: 0}, "frame": {None: 0}, "stack": {None: 0}}
        self.say("target", target)
        self.say("duration", round(seconds * 1e9))

    def say(self, *fields):
        self.lines.append("\t".join(map(str, fields)) + "\n")

    def row(self, table, *fields):
        rows = self.rows[table]
        if fields not in rows:
            rows[fields] = len(rows)
            self.say(table, *fields)
        return rows[fields]

    def event(self, name, unit):
        return self.row("event", name, UNITS[unit])

    def thread(self, tid, name):
        return self.row("thread", tid, name)

    def stack(self, *frames, parent=0):
        """Frames are root first, spelled as in collapsed text, then perhaps @FILE:LINE."""
        for text in frames:
            name, kind, file, line = FRAME.fullmatch(text).groups()
            frame = self.row("frame", KINDS[kind], name, file or "", line or 0)
            parent = self.row("stack", parent, frame)
        return parent

    def add(self, stack, times, event=0, thread=0, weight=1, state=""):
        """Add a sample at each time, in seconds."""
        for time in times:
            self.say("sample", event, thread, stack, round(time * 1e9), weight, state)

    def write(self, path, flavour="build/asan"):
        call(built(f"{flavour}/tests/browser/scene"), path, stdin="".join(self.lines))
        return path
