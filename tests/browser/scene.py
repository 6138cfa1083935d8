# SPDX-License-Identifier: GPL-2.0-only
"""Profiles whose every sample is known, with times and threads, which collapsed text lacks."""

import re

from deps.cache import call
from harness.lab import built

# As enum kc_frame_kind and enum kc_weight_unit number them.
KINDS = {None: 0, "k": 1, "j": 2, "1": 3, "0": 4, "i": 5}
MARKER = 8
UNITS = {"count": 0, "nanoseconds": 1, "bytes": 2}
MICROSECONDS, WEIGHT = 1, 2
# As enum kc_value_type numbers them. Other attributes are strings.
TYPES = {"lock": 0, "size": 0, "unfreed": 0, "waker": 2, "holder": 2, "waker_stack": 3,
         "holder_stack": 3, "release_stack": 3, "slow": 0, "call_under": 0}
FRAME = re.compile(r"(?:(lib[\w.]+)!)?(.*?)(?:_\[(\w)\])?(?:@(.*):(\d+))?", re.DOTALL)


class Scene:
    """A script for scene.c: lines of a verb and its fields. Rows are numbered as they appear."""

    def __init__(self, target="", seconds=0):
        self.lines = []
        self.rows = {"event": {}, "thread": {None: 0}, "frame": {None: 0}, "stack": {None: 0},
                     "attribute": {None: 0}}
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
        tally = MICROSECONDS if name in ("offcpu", "wall", "lock") else WEIGHT
        return self.row("event", name, UNITS[unit], tally)

    def thread(self, tid, name):
        return self.row("thread", tid, name)

    def stack(self, *frames, parent=0):
        """Frames are root first: perhaps LIBRARY!, as in collapsed text, perhaps @FILE:LINE."""
        for text in frames:
            binary, name, kind, file, line = FRAME.fullmatch(text).groups()
            number = MARKER if name == "[lost]" else KINDS[kind]
            frame = self.row("frame", number, name, file or "", line or 0, binary or "")
            parent = self.row("stack", parent, frame)
        return parent

    def attributes(self, **attributes):
        rest = 0
        for key, value in attributes.items():
            rest = self.row("attribute", rest, key, TYPES.get(key, 1), value)
        return rest

    def add(self, stack, times, event=0, thread=0, weight=1, seconds=0, **attributes):
        """Add a sample at each time, in seconds."""
        rest = self.attributes(**attributes)
        for time in times:
            self.say("sample", event, thread, stack, round(time * 1e9), weight, rest,
                     round(seconds * 1e9))

    def write(self, path, flavour="build/asan"):
        call(built(f"{flavour}/tests/browser/scene"), path, stdin="".join(self.lines))
        return path
