# SPDX-License-Identifier: GPL-2.0-only
"""Ask the Firefox Profiler's own reader about a file, through the daemon of its command line.

Its `load` command gives up on a daemon that takes half a second to start, and each of its other
commands starts Node anew. So this starts the daemon itself, and sends what those commands send.
"""

import contextlib
import json
import os
import socket
import subprocess
import tempfile
import time

from deps import npm
from harness.nodes import node

TIMEOUT = 300


class Reader:
    def __init__(self, stream):
        self.stream = stream

    def send(self, **message):
        print(json.dumps(message), file=self.stream, flush=True)
        reply = json.loads(self.stream.readline())
        assert reply["type"] != "error", reply
        return reply

    def ask(self, command, subcommand, **options):
        return self.send(type="command", command={"command": command, "subcommand": subcommand,
                                                  **options})["result"]

    def tracks(self):
        """In the order of the file."""
        return sorted(self.ask("thread", "list")["threads"], key=lambda row: row["threadIndex"])

    def handles(self, names):
        found = [row["threadHandle"] for row in self.tracks() if row["name"] in names]
        assert found, self.tracks()
        return found

    def each(self, subcommand, names, **options):
        """Ask about each track with one of these names. Taken together, they lose their weights."""
        return [self.ask("thread", subcommand, thread=handle, **options)
                for handle in self.handles(names)]

    def functions(self, *names):
        """Each function's own and total weight."""
        sums = {}
        for answer in self.each("functions", names):
            for row in answer["functions"]:
                own, total = sums.get(row["name"], (0, 0))
                sums[row["name"]] = (round(own + row["selfSamples"], 6),
                                     round(total + row["totalSamples"], 6))
        return sums

    def categories(self, *names):
        """The weight of each category in one track, or its number of samples in several."""
        answer = self.ask("thread", "samples", thread=",".join(self.handles(names)))
        return {row["name"]: round(row["samples"], 6)
                for row in answer["categoryBreakdown"]["categories"]}

    def markers(self, name):
        """Each has its attributes in `data`."""
        [answer] = self.each("markers", [name], markerFilters={"list": True})
        return answer["flatMarkers"]


@contextlib.contextmanager
def reading(path):
    program = npm.node_modules(npm.FIREFOX_PROFILER) / ".bin/profiler-cli"
    with tempfile.TemporaryDirectory(dir="/tmp") as folder, socket.socket(socket.AF_UNIX) as peer:
        daemon = subprocess.Popen([node(24), program, "--daemon", path, "--session", "test"],
                                  env=os.environ | {"PROFILER_CLI_SESSION_DIR": folder,
                                                    "PROFILER_CLI_NO_SYMBOLICATE": "1"})
        deadline = time.monotonic() + TIMEOUT

        def wait():
            assert daemon.poll() is None and time.monotonic() < deadline, "the reader did not start"
            time.sleep(0.05)

        try:
            while peer.connect_ex(f"{folder}/test.sock"):
                wait()
            peer.settimeout(TIMEOUT)
            reader = Reader(peer.makefile("rw", encoding="utf-8"))
            while reader.send(type="status")["type"] != "ready":
                wait()
            yield reader
        finally:
            daemon.kill()
            daemon.wait()
