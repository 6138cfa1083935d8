# SPDX-License-Identifier: GPL-2.0-only
"""Start the Java workloads, and read their profiles."""

import re

from deps import jdk
from deps.cache import CHECKOUT
from harness.collapsed import Profile
from harness.lab import java_classes
from vm.arch import AARCH64

SOURCES = CHECKOUT / "tests/workloads"
JAVA_FRAME = re.compile(r"(.*)_\[[01ij]\]")
# How javac is run for the figures on complete stacks.
JAVAC_MODES = {"cold": (), "-Xint": ("-Xint",), "6 MB code cache": ("-XX:ReservedCodeCacheSize=6m",)}


def command(lab, release, *args):
    """An arm64 guest has release 17 alone."""
    java = "java" if lab.arch == AARCH64 else jdk.home(release) / "bin/java"
    return java, "-cp", java_classes(), *args


def start(lab, release, *args):
    job = lab.start(*command(lab, release, *args))
    job.expect("^ready$")
    return job


def start_javac(lab, release, mode):
    return start(lab, release, *JAVAC_MODES[mode], "Javac", "-d", lab.work,
                 *sorted(SOURCES.glob("*.java")))


def jcmd(lab, release, job, *args):
    return lab.run(jdk.home(release) / "bin/jcmd", job.pid, *args).stdout


def record(lab, job, samples, *options):
    hz = 1999 if lab.is_host else 499
    return lab.profile_at_least(samples, "--pid", job.pid, "-F", hz, "-d", "2s", *options)


def java_frames(stack):
    """Without the marks of how they were run."""
    return tuple(match[1] for frame in stack if (match := JAVA_FRAME.fullmatch(frame)))


def java_only(profile):
    """The profile of Java frames alone, for samples that have any."""
    result = Profile({})
    result.stderr = profile.stderr
    for stack, count in profile.stacks.items():
        if frames := java_frames(stack):
            result.stacks[frames] += count
    return result


def line_of(source, tag):
    lines = (SOURCES / source).read_text().split("\n")
    return 1 + next(i for i, line in enumerate(lines) if line.endswith(f"// @{tag}"))
