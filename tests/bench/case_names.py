# SPDX-License-Identifier: GPL-2.0-only
"""Seconds to give a profile of HotSpot's compiler its names, lines and inlined frames"""

import os
import re
import time

from deps.cache import RigError, cached, call
from deps.debian import bookworm
from harness import summary
from harness.collapsed import Profile
from harness.lab import built

NEEDS_GUEST = False
PACKAGES = ("openjdk-17-jre-headless", "openjdk-17-dbg")
HOME = "usr/lib/jvm/java-17-openjdk-amd64"
# Nearly all of its time is in libjvm.so.
ARGUMENTS = ("-Xcomp", "-XX:-TieredCompilation", "-version")
HZ = 999
LEAST_DWARF = 100e6
OFFLINE = {"DEBUGINFOD_URLS": ""}


def unpack(root):
    """The debug file goes beside the library, under its link's name, where both tools look."""
    bookworm("amd64").unpack(PACKAGES, root)
    library = root / HOME / "lib/server/libjvm.so"
    build_id = re.search(r"Build ID: (\w+)", call("readelf", "-n", library))[1]
    link = re.search(r"\]\s+(\S+)", call("readelf", "-p", ".gnu_debuglink", library))[1]
    os.link(root / f"usr/lib/debug/.build-id/{build_id[:2]}/{build_id[2:]}.debug",
            library.with_name(link))
    (root / "debug-file").symlink_to(library.with_name(link))


def dwarf_bytes(path):
    sizes = re.findall(r"\.debug_\w+\s+PROGBITS\s+\w+ \w+ (\w+)", call("readelf", "-SW", path))
    return sum(int(size, 16) for size in sizes)


def timed(*command):
    """By the clock, since perf leaves the work to children whose CPU time it never collects."""
    start = time.monotonic()
    return call(*command, env=OFFLINE), time.monotonic() - start


def with_kcollect(java, work):
    """A replay does all that a run does after sampling, unwinding included."""
    collector = built("build/kcollect")
    call(collector, "--source", "perf", "-F", HZ, "--save-raw", work / "raw", "-o", "/dev/null",
         "--", java, *ARGUMENTS)
    said, seconds = timed(collector, "--replay", work / "raw", "--lines", "-o", work / "out.folded")
    if Profile.read(work / "out.folded").share(re.compile(r".*::.*:\d+_\[i\]")) < 50:
        raise RigError(f"kcollect found few inlined frames:\n{said}")
    return summary.samples(said), seconds


def with_perf(java, work):
    """It adds inlined frames only to stacks that it has unwound itself."""
    said = call("perf", "record", "-N", "-e", "cpu-clock", "-F", HZ, "--call-graph", "dwarf",
                "-o", work / "data", "--", java, *ARGUMENTS, env=OFFLINE)
    report, seconds = timed("perf", "report", "-i", work / "data", "--stdio", "--no-children",
                            "--inline", "-g", "caller,srcline")
    if not re.search(r"\.hpp:\d+ \(inlined\)", report):
        raise RigError(f"perf found no inlined frames:\n{report[-4000:]}")
    return summary.samples(said), seconds


def run(lab):
    root = cached("openjdk-17-dbg", PACKAGES, unpack)
    if (size := dwarf_bytes(root / "debug-file")) < LEAST_DWARF:
        raise RigError(f"libjvm.so has only {size:,} bytes of DWARF")
    yield f"{size / 1e6:.0f} MB of DWARF on disk", "samples", "seconds"
    for title, tool in (("kcollect", with_kcollect), ("perf report", with_perf)):
        samples, seconds = tool(root / HOME / "bin/java", lab.work)
        yield title, f"{samples}", f"{seconds:.2f}"
