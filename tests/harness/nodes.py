# SPDX-License-Identifier: GPL-2.0-only
"""Start Node's releases on the workloads, and read their JavaScript frames."""

import collections
import re
import shutil

from deps import conda
from deps.cache import CHECKOUT

WORKLOADS = CHECKOUT / "tests/workloads"
RELEASES = (18, 20, 22, 24)
UNKNOWN = "[unknown method]"
JAVASCRIPT = re.compile(r"(.*?)(?::(\d+))?_\[([01ji])\]")
Frame = collections.namedtuple("Frame", "name line tier")


def node(release=None):
    """conda-forge's build of a release, which has V8 in a library; or else the host's Node."""
    return conda.program("node", str(release), "nodejs") if release else shutil.which("node")


def start(lab, program, workload, *args, flags=()):
    job = lab.start(program, *flags, WORKLOADS / workload, *args)
    job.expect("^ready$", timeout=300)
    return job


def start_server(lab, program, path="/", flags=(), pause=()):
    """A server, with a client that has had its first answer."""
    server = lab.start(program, *flags, WORKLOADS / "server.js")
    start(lab, program, "server.js", server.expect(r"^port (\d+)$", timeout=300)[1], path, *pause)
    return server


def line_of(workload, comment):
    lines = (WORKLOADS / workload).read_text().split("\n")
    return next(i for i, line in enumerate(lines, 1) if line.endswith(f"// {comment}"))


def javascript(stack):
    """The JavaScript frames of a stack, root first.

    Native code that was inlined has the same suffix as JavaScript, but a native caller.
    """
    frames, in_javascript = [], False
    for frame in stack:
        match = JAVASCRIPT.fullmatch(frame)
        in_javascript = bool(match) and (match[3] != "i" or in_javascript)
        if in_javascript:
            frames.append(Frame(match[1], int(match[2] or 0), match[3]))
        elif frame == UNKNOWN:
            frames.append(Frame(UNKNOWN, 0, ""))
    return frames


def names(stack):
    return [frame.name for frame in javascript(stack)]


def named_share(profile):
    """The percentage of the JavaScript frames that have a name."""
    named = unnamed = 0
    for stack, count in profile.stacks.items():
        named += count * sum(name != UNKNOWN for name in names(stack))
        unnamed += count * sum(frame.startswith(("[anon]", UNKNOWN)) for frame in stack)
    return 100 * named / (named + unnamed)
