# SPDX-License-Identifier: GPL-2.0-only
"""Read the collector's progress line and quality summary."""

import re

NUMBER = r"(\d[\d,]*)"


def _number(pattern, text):
    match = re.search(pattern, text)
    assert match, f"no {pattern!r} in:\n{text}"
    return int(match[1].replace(",", ""))


def samples(stderr):
    """How many samples arrived. Collapsed text gives their weight instead."""
    return _number(rf"{NUMBER} samples", stderr)


def lost(stderr):
    return _number(rf"{NUMBER} lost", stderr)


def after_progress(output):
    """What a terminal still shows of a collector's output."""
    return "\n".join(line.rsplit("\r", 1)[-1] for line in output.split("\r\n"))


def await_samples(job, least):
    """Wait until the progress line shows so many samples, and return how many."""
    def shown():
        counts = re.findall(rf"{NUMBER} samples", job.stdout)
        return int(counts[-1].replace(",", "")) if counts else 0

    job.until(lambda: shown() >= least, f"{least} samples")
    return shown()
